#include "analyzer/questions/hotspots.h"
#include "analyzer/remedies.h"

#include "analyzer/all_events.h"
#include "analyzer/derived.h"
#include "analyzer/doctor/doctor.h"
#include "analyzer/empty_selection.h"
#include "analyzer/warnings.h"

enum {
	MAX_OTHER_EVENTS = 6,
	UNNAMED_PERCENT_WORTH_A_HINT = 20
};

struct own_options {
	bool all_events;
};

static void release_hotspots(void *hotspots)
{
	tl_table_free(&((struct tl_hotspots *)hotspots)->table);
}

struct tl_error *tl_hold_hotspots(struct tl_document *document, const struct tl_subject *subject,
				  bool inclusive, const struct tl_hotspots **hotspots)
{
	struct tl_hotspots *held = tl_document_hold(document, sizeof *held, release_hotspots);
	*hotspots = held;
	return held ? tl_hotspots(subject, inclusive, held) : tl_error_nomem();
}

void tl_mention_unverified_names(struct tl_document *document, const struct tl_hotspots *hotspots)
{
	if (hotspots->has_unverified_names)
		tl_add_sentence(document, "Some names are unverified: their files could not be "
					  "checked against a build id.");
}

static void add_heading(struct tl_document *document, const struct tl_subject *subject,
			const struct tl_hotspots *hotspots)
{
	const struct tl_stored_event *event = subject->event;
	if (hotspots->is_derived) {
		tl_add_heading(document, "%s: %.3f s %s", event->name,
			       (double)hotspots->period / 1e9, tl_derived_meaning(event->id));
		return;
	}
	if (event->is_summed) {
		tl_add_heading(document, "%s: %s", event->name,
			       tl_amount_of(event, hotspots->period).text);
		return;
	}
	struct tl_text *line = &document->draft;
	tl_text_format(line, "%s: %s", event->name, tl_grouped(hotspots->samples).text);
	if (!tl_filter_is_empty(subject->filter))
		tl_text_format(line, " of %s", tl_grouped(event->samples).text);
	tl_text_format(line, " sample%s, ", tl_plural(event->samples));
	tl_text_add(line, tl_amount_of(event, hotspots->period).text);
	tl_add_heading(document, "%s", tl_take_draft(document));
}

void tl_add_other_events(struct tl_document *document, const struct tl_subject *subject)
{
	const struct tl_stored_trace *trace = subject->trace;
	size_t others = 0;
	tl_open_short_list(document, "other_events");
	for (size_t i = 0; i < trace->events.count; i++) {
		const struct tl_stored_event *event = &trace->events.items[i];
		if (event->id == subject->event->id || !tl_can_be_ranked(event))
			continue;
		tl_add_item(document, tl_string(event->name));
		if (others++ < MAX_OTHER_EVENTS) {
			tl_text_separate(&document->draft, ", ");
			tl_text_add(&document->draft, event->name);
		}
	}
	tl_close(document);
	if (!others)
		return;
	if (others > MAX_OTHER_EVENTS)
		tl_text_format(&document->draft, " and %zu more", others - MAX_OTHER_EVENTS);
	const char *names = tl_take_draft(document);
	tl_add_sentence(document, "Other events (--event): %s", names);
	/* A sheet has no other place to say which event was chosen for it. */
	if (!subject->request->event) {
		tl_add_warning(document, "these rows are of %s. Other events (--event): %s",
			       subject->event->name, names);
		tl_only_for(document, TL_FOR_SHEETS);
	}
}

static struct tl_error *add_hints(struct tl_document *document, const struct tl_subject *subject,
				  const struct tl_hotspots *hotspots)
{
	double unnamed = hotspots->unnamed_percent;
	tl_mention_unverified_names(document, hotspots);
	if (unnamed < UNNAMED_PERCENT_WORTH_A_HINT)
		return NULL;
	enum tl_remedy remedy;
	TL_TRY(tl_best_remedy(subject, &remedy));
	bool of_functions = tl_table_cell(&hotspots->table, 0, "function").type == TL_TEXT;
	if (remedy != TL_REMEDY_BINARIES && of_functions)
		tl_add_sentence(
			document,
			"%.0f%% of the samples have no function name: %s. See `tracelite doctor`.",
			unnamed, tl_remedy_words[remedy].brief);
	else if (tl_trace_property(subject->trace, TL_WEIGHED_PROPERTY) ||
		 strcmp(subject->trace->format, "script") == 0)
		tl_add_sentence(document, "For %.0f%%, the file has no %s.", unnamed,
				of_functions ? "function name" : "source line");
	else if (of_functions && tl_main_runtime(subject->trace) == TL_RUNTIME_PYTHON)
		tl_add_sentence(document,
				"%.0f%% of the samples have no function name. Give the debug files "
				"of the interpreter and its extensions with --symbols; %s.",
				unnamed, tl_remedy_words[TL_RUNTIME_PYTHON].brief);
	else if (of_functions)
		tl_add_sentence(document,
				"%.0f%% of the samples have no function name. Try --by module, or "
				"give the recorded binaries with --symbols.",
				unnamed);
	else
		tl_add_sentence(document,
				"%.0f%% of the samples have no source line. Give binaries built "
				"with -g, or their debug files, with --symbols.",
				unnamed);
	return NULL;
}

static struct tl_error *rank_one_event(const struct tl_subject *subject,
				       struct tl_document *document)
{
	bool inclusive = subject->request->inclusive;
	const struct tl_hotspots *hotspots;
	TL_TRY(tl_hold_hotspots(document, subject, inclusive, &hotspots));
	bool is_answered = false;
	if (!inclusive)
		TL_TRY(tl_let_report_answer(subject, hotspots, tl_rank_reported, document,
					    &is_answered));
	if (is_answered)
		return NULL;
	if (inclusive)
		tl_warn_of_stacks(document, subject, hotspots->samples, hotspots->has_callers,
				  hotspots->cut_samples);
	tl_warn_of_unaccounted(document, subject, hotspots->unaccounted, hotspots->period);
	tl_warn_of_switches(document, subject->event);
	tl_add_chosen(document, subject);
	add_heading(document, subject, hotspots);
	tl_add_other_events(document, subject);
	tl_add_fact(document, "samples", NULL, tl_integer(hotspots->samples));
	tl_add_fact(document, "period", NULL, tl_integer(hotspots->period));
	tl_add_fact(document, "unit", NULL, tl_string(subject->event->unit));
	tl_add_fact(document, "summed", NULL, tl_boolean(hotspots->is_summed));
	if (inclusive)
		tl_add_cut_stacks(document, hotspots->cut_samples);
	tl_add_table(document, "rows", NULL, TL_FOR_ALL_FORMATS, &hotspots->table);
	if (!hotspots->samples) {
		tl_only_for(document, TL_FOR_SHEETS | TL_FOR_PROGRAMS);
		return tl_explain_empty_selection(document, subject);
	}
	tl_add_rows_left(document, &hotspots->table, hotspots->groups);
	return add_hints(document, subject, hotspots);
}

static void release_all_events(void *all)
{
	tl_table_free(&((struct tl_all_events *)all)->table);
}

static struct tl_error *rank_all_events(const struct tl_subject *subject,
					struct tl_document *document)
{
	struct tl_all_events *all = tl_document_hold(document, sizeof *all, release_all_events);
	if (!all)
		return tl_error_nomem();
	TL_TRY(tl_all_events(subject, all));
	if (tl_trace_property(subject->trace, TL_WEIGHED_PROPERTY))
		tl_add_heading(document, "Shares of each event, ranked by %s",
			       subject->event->name);
	else
		tl_add_heading(document, "Shares of each event, ranked by %s: %s sample%s in all",
			       subject->event->name, tl_grouped(all->samples).text,
			       tl_plural(all->samples));
	tl_add_fact(document, "trace", NULL, tl_string(subject->trace->name));
	tl_add_fact(document, "event", NULL, tl_string("all"));
	tl_add_fact(document, "ranked_by", NULL, tl_string(subject->event->name));
	tl_add_fact(document, "samples", NULL, tl_integer(all->samples));
	tl_add_table(document, "rows", NULL, TL_FOR_ALL_FORMATS, &all->table);
	tl_add_rows_left(document, &all->table, all->groups);
	return all->samples ? NULL : tl_explain_empty_selection(document, subject);
}

static struct tl_error *answer(const struct tl_subject *subject, struct tl_document *document)
{
	const struct own_options *own = subject->options;
	if (subject->event->is_reported && own->all_events)
		return tl_obstruct(&document->obstacle, TL_OBSTACLE_UNSUPPORTED,
				   "a printed table is ranked one event at a time; `tracelite "
				   "info` lists them");
	if (subject->event->is_reported)
		return tl_rank_reported(subject, document);
	return own->all_events ? rank_all_events(subject, document)
			       : rank_one_event(subject, document);
}

static const char *remark_on_ranking(const struct tl_checkup *checkup)
{
	if (!checkup->subject.trace->samples)
		return "no samples";
	if (tl_has_few_samples(checkup->subject.trace))
		return "but only roughly, from so few samples";
	if (checkup->named_percent < 50)
		return "by module and thread; most functions have no name";
	return "";
}

/* Empty if they can be used. */
static const char *fault_of_stacks(const struct tl_checkup *checkup)
{
	const struct tl_stored_trace *trace = checkup->subject.trace;
	if (tl_has_broken_stacks(trace))
		return "the call stacks are broken";
	if (tl_trace_property(trace, "stacks.dumps") && checkup->named_percent < 50)
		return tl_main_runtime(trace) ? "most functions have no name"
					      : "unwinding its stacks needs the binaries";
	return tl_trace_property(trace, "samples.with_callers") ? "" : "no call stacks";
}

static struct tl_error *prospects(struct tl_checkup *checkup)
{
	if (checkup->subject.trace->is_reported)
		return tl_add_reported_prospects(checkup);
	const char *fault = fault_of_stacks(checkup);
	tl_add_prospect(checkup, "hotspots", checkup->subject.trace->samples,
			remark_on_ranking(checkup));
	tl_add_prospect(checkup, "hotspots --inclusive", !*fault, fault);
	return NULL;
}

static struct tl_error *prepare(struct tl_request *request)
{
	struct own_options *own = request->own;
	request->keys.takes_fields = true;
	TL_TRY(tl_request_keys_or(request, TL_KEY_FUNCTION));
	own->all_events = request->event && strcmp(request->event, "all") == 0;
	if (!own->all_events)
		return NULL;
	if (request->inclusive)
		return tl_error_new(TL_E_USAGE,
				    "--inclusive is for one event at a time, not for --event all");
	if (request->keys.fields.count)
		return tl_error_new(
			TL_E_USAGE,
			"--by field:NAME is for one event at a time, not for --event all");
	request->event = NULL;
	return NULL;
}

static struct tl_needs needs(const struct tl_request *request)
{
	unsigned detail = tl_hotspots_detail(&request->keys, request->inclusive);
	if (!tl_keys_have(&request->keys, TL_KEY_ADDRESS))
		detail |= TL_DETAIL_NO_ADDRESSES;
	return (struct tl_needs){ .detail = detail };
}

static const struct tl_option options[] = {
	{ TL_BY_ANY_KEY_OPTION },
	{ TL_INCLUSIVE_OPTION },
	{ 0 },
};

static const struct tl_section sections[] = {
	{ .name = "hotspots",
	  .title = "Hotspots",
	  .place = 50,
	  .detail = TL_DETAIL_NAMES,
	  .fill = tl_fill_hotspots_section },
	{ 0 },
};

const struct tl_question tl_hotspots_question = {
	.name = "hotspots",
	.usage = { .operands = "INPUT",
		   .min_operands = 1,
		   .max_operands = 1,
		   .options = options,
		   .option_sets = TL_OPTIONS_QUESTION | TL_OPTIONS_EVENT | TL_OPTIONS_INLINE,
		   .summary = "where the time went",
		   .description =
			   "Ranks functions, modules or threads by their share of one event. With "
			   "--event all, each event gets a column, beside IPC and miss rates. "
			   "--event off-cpu weighs by waits, and wall by waits and CPU time. --by "
			   "field:NAME groups by a tracepoint's field or a pprof label.",
		   .examples = "  tracelite hotspots perf.data\n"
			       "  tracelite hotspots perf.data --inclusive --comm nginx\n"
			       "  tracelite hotspots perf.data --by process,module --time 2-5\n"
			       "  tracelite hotspots perf.data --event sched:sched_switch --by "
			       "field:prev_comm\n"
			       "  tracelite hotspots store.db --event cache-misses --format csv "
			       "--limit 0\n" },
	.defaults = &(const struct own_options){ 0 },
	.options_size = sizeof(struct own_options),
	.prepare = prepare,
	.needs = needs,
	.about = TL_ABOUT_RANKING,
	.answer = answer,
	.sections = sections,
	.prospects = prospects,
	.hardware = TL_HARDWARE_ANY,
};
