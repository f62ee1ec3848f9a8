#include "analyzer/listing.h"
#include "analyzer/remedies.h"
#include "analyzer/report/chapter.h"

enum {
	MAX_NAMESAKES = 8, /* overloads, and copies in several modules, share a name */
	IN_A_REPORT = 3	   /* for each trace; if there are more traces than that, one */
};

struct own_options {
	bool whole;
};

static void release_annotations(void *annotations)
{
	tl_annotations_free(annotations);
}

static struct tl_error *answer(const struct tl_subject *subject, struct tl_document *document)
{
	const struct own_options *own = subject->options;
	const char *wanted = subject->request->operands.items[1], *name;
	struct tl_annotations *annotations =
		tl_document_hold(document, sizeof *annotations, release_annotations);
	if (!annotations)
		return tl_error_nomem();
	TL_TRY(tl_choose_function(subject, wanted, &document->memory, &name));
	/* A symbol picks one of several overloads. */
	TL_TRY(tl_annotate(subject, strstr(name, wanted) ? name : wanted, MAX_NAMESAKES,
			   annotations));
	if (!annotations->count)
		return tl_obstruct(
			&document->obstacle, TL_OBSTACLE_NO_SAMPLES,
			"no sample of %s%s fell in the code of %s itself; `tracelite calltree "
			"--inline --focus` shows what it calls, and with --callers where it was "
			"inlined",
			subject->event->name,
			tl_filter_is_empty(subject->filter) ? "" : " that passes the filters",
			name);
	if (annotations->items->missing)
		return tl_obstruct(&document->obstacle, TL_OBSTACLE_NOT_RECORDED,
				   "cannot annotate %s: %s", name, annotations->items->missing);
	if (annotations->left_out)
		tl_add_warning(
			document,
			"only the hottest %d of %zu functions of this name are shown; choose "
			"others with --module, or by the symbol that `hotspots --no-demangle` "
			"shows",
			MAX_NAMESAKES, MAX_NAMESAKES + annotations->left_out);
	tl_add_chosen(document, subject);
	return tl_add_listings(document, annotations, own->whole);
}

static bool shows_code_of(const struct tl_annotations *annotations, size_t count,
			  const char *module)
{
	for (size_t i = 0; i < count; i++)
		if (!annotations->items[i].missing &&
		    strcmp(annotations->items[i].module, module) == 0)
			return true;
	return false;
}

/* Only functions with a name can be listed, and they need not be the hottest code. */
static struct tl_error *name_modules(const struct tl_subject *subject,
				     const struct tl_annotations *annotations,
				     struct tl_document *document)
{
	const struct tl_document *hotspots;
	TL_TRY(tl_chapter_section(subject->chapter, "hotspots", &hotspots));
	for (size_t i = 0; i < annotations->count; i++) {
		const struct tl_annotation *listed = &annotations->items[i];
		if (listed->missing || shows_code_of(annotations, i, listed->module))
			continue;
		tl_text_separate(&document->draft, " and ");
		tl_text_add(&document->draft, listed->module);
	}
	tl_add_sentence(document, "This is code of %s, from the hottest functions that are known.",
			tl_take_draft(document));
	/* A report that stands in for the samples need not name modules. */
	const struct tl_part *ranked = tl_document_find(hotspots, "modules");
	if (!ranked || !tl_table_rows(ranked->rows.table))
		return NULL;
	const struct tl_table *modules = ranked->rows.table;
	const char *hottest = tl_table_cell(modules, 0, "module").bytes;
	if (!shows_code_of(annotations, annotations->count, hottest))
		tl_add_sentence(document,
				"The hottest module is %s (%s), and none of its code is shown.",
				hottest, tl_share(tl_table_cell(modules, 0, "percent").real).text);
	return NULL;
}

static struct tl_error *fill_source(const struct tl_subject *subject, struct tl_document *document)
{
	size_t most = subject->chapter->plan->traces.count > IN_A_REPORT ? 1 : IN_A_REPORT;
	struct tl_annotations *annotations =
		tl_document_hold(document, sizeof *annotations, release_annotations);
	if (!annotations)
		return tl_error_nomem();
	TL_TRY(tl_annotate(subject, NULL, most, annotations));
	if (!annotations->count) {
		enum tl_remedy remedy;
		TL_TRY(tl_best_remedy(subject, &remedy));
		return tl_obstruct(&document->obstacle, TL_OBSTACLE_NOT_RECORDED,
				   "no sampled function has a name; %s",
				   tl_remedy_words[remedy].brief);
	}
	for (size_t i = 0; i < annotations->count; i++) {
		if (annotations->items[i].missing)
			continue;
		TL_TRY(name_modules(subject, annotations, document));
		return tl_add_listings(document, annotations, false);
	}
	return tl_obstruct(&document->obstacle, TL_OBSTACLE_NOT_RECORDED,
			   "for %.100s, the hottest function that is known, %s",
			   annotations->items->function, annotations->items->missing);
}

static struct tl_needs needs(const struct tl_request *request)
{
	/* Without the callers, one's name could be taken for a part of another function's. */
	return (struct tl_needs){ .detail = TL_ANNOTATE_DETAIL | TL_DETAIL_CALLERS,
				  .listed_function = request->operands.items[1] };
}

static const struct tl_option options[] = {
	{ .name = "--all",
	  .parse = tl_parse_switch,
	  .field = TL_OWN(struct own_options, whole),
	  .help = "also show long stretches without samples" },
	{ 0 },
};

static const struct tl_section sections[] = {
	/* Not all lines: only the listed functions' are needed. */
	{ .name = "source",
	  .title = "Source",
	  .place = 100,
	  .detail = TL_DETAIL_NAMES | TL_DETAIL_LISTINGS,
	  TL_BUILDS_ON_HOTSPOTS,
	  .fill = fill_source },
	{ 0 },
};

const struct tl_question tl_annotate_question = {
	.name = "annotate",
	.usage = { .operands = "INPUT FUNCTION",
		   .min_operands = 2,
		   .max_operands = 2,
		   .options = options,
		   .option_sets = TL_OPTIONS_SELECTION | TL_OPTIONS_FORMAT | TL_OPTIONS_EVENT,
		   .summary = "a function's source and instructions, with their samples",
		   .description =
			   "Disassembles a function beside its source lines. FUNCTION is a name as "
			   "hotspots shows it, a symbol, or a part of only one name. A sample "
			   "usually lands one instruction after the one that was slow.",
		   .examples = "  tracelite annotate perf.data parse_order\n"
			       "  tracelite annotate store.db parse_order --source-map "
			       "/build/app=$HOME/app\n" },
	.defaults = &(const struct own_options){ 0 },
	.options_size = sizeof(struct own_options),
	.needs = needs,
	.about = TL_ABOUT_EVENT,
	.answer = answer,
	.sections = sections,
};
