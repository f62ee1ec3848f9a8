#include "analyzer/questions/symbols.h"

#include "analyzer/amount.h"
#include "analyzer/empty_selection.h"
#include "analyzer/modules.h"
#include "analyzer/question.h"

static void release_list(void *list)
{
	tl_table_free(&((struct tl_module_list *)list)->table);
}

static struct tl_error *list_modules(const struct tl_subject *subject, struct tl_document *document)
{
	struct tl_module_list *list = tl_document_hold(document, sizeof *list, release_list);
	if (!list)
		return tl_error_nomem();
	TL_TRY(tl_list_modules(subject, list));
	tl_add_chosen(document, subject);
	if (subject->event && subject->event->is_summed)
		tl_add_heading(document, "Function names, by share of %s", subject->event->name);
	else
		tl_add_heading(document, "%s of %s samples have a function name",
			       tl_grouped(list->named_samples).text,
			       tl_grouped(list->samples).text);
	tl_add_fact(document, "samples", NULL, tl_integer(list->samples));
	tl_add_fact(document, "named_samples", NULL, tl_integer(list->named_samples));
	tl_add_fact(document, "stacks_waiting_for_binaries", NULL,
		    tl_integer(list->cut_for_binary));
	tl_add_table(document, "rows", NULL, TL_FOR_ALL_FORMATS, &list->table);
	tl_add_rows_left(document, &list->table, list->modules);
	if (list->cut_for_binary)
		tl_add_sentence(
			document,
			"%s stacks cannot be unwound further until their binaries are given.",
			tl_grouped(list->cut_for_binary).text);
	return list->samples ? NULL : tl_explain_empty_selection(document, subject);
}

static struct tl_error *answer(const struct tl_subject *subject, struct tl_document *document)
{
	struct tl_subject chosen = *subject;
	/* Such a trace's events each count the same rows. */
	if (tl_trace_property(subject->trace, TL_WEIGHED_PROPERTY) || tl_is_summed(subject->trace))
		TL_TRY(tl_choose_event(subject->trace, NULL, &chosen.event));
	return list_modules(&chosen, document);
}

static struct tl_needs needs(const struct tl_request *request)
{
	return (struct tl_needs){ .detail = TL_MODULES_DETAIL };
}

static const struct tl_option options[] = {
	{ .name = "--add",
	  .argument = "PATH",
	  .parse = tl_parse_another_word,
	  .field = TL_OWN(struct tl_symbols_options, added),
	  .help = "add names from these binaries to the store; may be repeated",
	  .only_in_command = true },
	{ 0 },
};

const struct tl_question tl_symbols_question = {
	.name = "symbols",
	.usage = { .operands = "INPUT",
		   .min_operands = 1,
		   .max_operands = 1,
		   .options = options,
		   .option_sets = TL_OPTIONS_SELECTION | TL_OPTIONS_FORMAT | TL_OPTIONS_ROWS,
		   .summary = "which modules have names, and why others have none",
		   .description =
			   "Lists each module with its share of the samples, its build id, and the "
			   "file that named it or the reason why none did. With --add, it names a "
			   "store's addresses and finishes its stacks for good.",
		   .examples = "  tracelite symbols perf.data\n"
			       "  tracelite symbols perf.data --symbols app-dbgsym.deb --kallsyms "
			       "kallsyms.txt\n"
			       "  tracelite symbols store.db --add customer-binaries/\n" },
	.defaults = &(const struct tl_symbols_options){ .added.count = 0 },
	.options_size = sizeof(struct tl_symbols_options),
	.needs = needs,
	.about = TL_ABOUT_TRACE,
	.obstacle = tl_lacks_samples,
	.answer = answer,
};
