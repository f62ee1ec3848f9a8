#include "analyzer/derived.h"
#include "analyzer/empty_selection.h"
#include "analyzer/flames.h"
#include "analyzer/report/chapter.h"
#include "analyzer/warnings.h"

#define USUAL_MIN_PERCENT 1.0

struct own_options {
	bool callers;
	const char *focus;
	double min_percent;
};

static void add_tree(struct tl_document *document, const struct tl_tree *tree, double min_percent)
{
	tl_add_fact(document, "samples", NULL, tl_integer(tree->scan.total_samples));
	tl_add_fact(document, "period", NULL, tl_integer(tree->scan.total_period));
	tl_add_cut_stacks(document, tree->scan.cut_samples);
	struct tl_part part = { .kind = TL_PART_TREE,
				.audience = TL_FOR_ALL_FORMATS,
				.name = "roots",
				.calls = { .tree = tree, .min_percent = min_percent } };
	tl_add_part(document, part);
}

static struct tl_error *answer(const struct tl_subject *subject, struct tl_document *document)
{
	const struct own_options *own = subject->options;
	struct tl_tree *tree = tl_new_tree(document);
	if (!tree)
		return tl_error_nomem();
	*tree = (struct tl_tree){ .inverted = own->callers,
				  .folds_recursion = true,
				  .marks_cuts = true,
				  .least_percent = own->min_percent };
	if (own->focus)
		TL_TRY(tl_choose_function(subject, own->focus, &document->memory, &tree->focus));
	TL_TRY(tl_tree_build(tree, subject));
	tl_warn_of_stacks(document, subject, tree->scan.total_samples, tree->has_callers,
			  tree->scan.cut_samples);
	tl_warn_of_unaccounted(document, subject, tree->scan.unaccounted, tree->scan.total_period);
	tl_warn_of_switches(document, subject->event);
	tl_add_chosen(document, subject);
	if (tl_is_derived(subject->event->id))
		tl_add_heading(document, "%s: %.3f s %s", subject->event->name,
			       (double)tree->scan.total_period / 1e9,
			       tl_derived_meaning(subject->event->id));
	else if (subject->event->is_summed)
		tl_add_heading(document, "%s: %s", subject->event->name,
			       tl_amount_of(subject->event, tree->scan.total_period).text);
	else
		tl_add_heading(document, "%s: %s sample%s", subject->event->name,
			       tl_grouped(tree->scan.total_samples).text,
			       tl_plural(tree->scan.total_samples));
	add_tree(document, tree, own->min_percent);
	return tree->scan.total_samples ? NULL : tl_explain_empty_selection(document, subject);
}

static struct tl_error *fill_stacks(const struct tl_subject *subject, struct tl_document *document)
{
	struct tl_tree *tree = tl_new_tree(document);
	if (!tree)
		return tl_error_nomem();
	TL_TRY(tl_flame_tree_build(tree, subject));
	const struct tl_scan *scan = &tree->scan;
	int64_t cut = scan->total_samples - scan->cut_samples[TL_CUT_NONE];
	if (cut)
		tl_add_sentence(
			document, "%s of %s stacks are cut short, and lack their outer callers%s.",
			tl_grouped(cut).text, tl_grouped(scan->total_samples).text,
			scan->cut_samples[TL_CUT_BINARY] ? "; unwinding them needs the binaries"
							 : "");
	else if (!tree->has_callers)
		tl_add_sentence(document,
				"These samples have no call stacks, so there is one level.");
	/* Where a flame graph cannot be drawn, the tree stands for it. */
	add_tree(document, tree, TL_MAX(USUAL_MIN_PERCENT, tree->least_percent));
	tl_only_for(document, ~(unsigned)TL_FOR_PAGES);
	if (!tl_document_is_for(document, TL_FOR_PAGES))
		return NULL;
	return tl_add_flames(document, subject, tree, subject->chapter->plan->flame_bytes);
}

static struct tl_error *prepare(struct tl_request *request)
{
	return tl_request_keys_or(request, TL_KEY_FUNCTION);
}

static struct tl_needs needs(const struct tl_request *request)
{
	return (struct tl_needs){ .detail = TL_DETAIL_CALLERS | tl_keys_detail(&request->keys) };
}

static const struct tl_option options[] = {
	{ .name = "--callers",
	  .parse = tl_parse_switch,
	  .field = TL_OWN(struct own_options, callers),
	  .help = "from each sampled function out to its callers" },
	{ .name = "--focus",
	  .argument = "FUNCTION",
	  .parse = tl_parse_word,
	  .field = TL_OWN(struct own_options, focus),
	  .help = "only what this function calls, or with --callers what calls it" },
	{ .name = "--min-percent",
	  .argument = "PERCENT",
	  .parse = tl_parse_percent,
	  .field = TL_OWN(struct own_options, min_percent),
	  .help = "leave out smaller branches (default 1)" },
	{ 0 },
};

static const struct tl_section sections[] = {
	{ .name = "stacks",
	  .title = "Flame graph",
	  .place = 40,
	  .detail = TL_DETAIL_NAMES | TL_DETAIL_CALLERS | TL_DETAIL_THREADS,
	  TL_BUILDS_ON_HOTSPOTS,
	  .fill = fill_stacks },
	{ 0 },
};

const struct tl_question tl_calltree_question = {
	.name = "calltree",
	.usage = { .operands = "INPUT",
		   .min_operands = 1,
		   .max_operands = 1,
		   .options = options,
		   .option_sets = TL_OPTIONS_SELECTION | TL_OPTIONS_FORMAT | TL_OPTIONS_DEMANGLE |
				  TL_OPTIONS_EVENT | TL_OPTIONS_INLINE,
		   .summary = "who calls what, and what that costs",
		   .description = "Shows the call stacks as a tree. A function that directly calls "
				  "itself is shown once, and no sample counts twice.",
		   .examples = "  tracelite calltree perf.data\n"
			       "  tracelite calltree perf.data --callers --focus malloc\n"
			       "  tracelite calltree perf.data --focus main --inline --min-percent "
			       "5\n" },
	.defaults = &(const struct own_options){ .min_percent = USUAL_MIN_PERCENT },
	.options_size = sizeof(struct own_options),
	.prepare = prepare,
	.needs = needs,
	.about = TL_ABOUT_STACKS,
	.answer = answer,
	.sections = sections,
};
