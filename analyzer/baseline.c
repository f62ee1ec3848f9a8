#include "analyzer/baseline.h"

#include "analyzer/choose.h"
#include "analyzer/intervals.h"
#include "analyzer/reported.h"
#include "analyzer/request/request.h"
#include "analyzer/secondary.h"
#include "analyzer/warnings.h"

enum {
	UNNAMED_PERCENT_WORTH_A_WARNING = 10,
	LOST_PERCENT_THAT_MATTERS = 1
};

struct tl_error *tl_side_read(const struct tl_subject *subject, struct tl_side *side,
			      struct tl_obstacle *obstacle)
{
	struct tl_subject all_rows = *subject;
	all_rows.limit = 0;
	/* Totals overlap, so they cannot be joined afterwards. */
	all_rows.keys.spans_builds = subject->request->inclusive;
	TL_TRY(tl_hotspots(&all_rows, subject->request->inclusive, &side->hotspots));
	if (side->hotspots.is_reported ? !side->hotspots.groups : !side->hotspots.samples)
		return tl_found_no_samples(subject, obstacle);
	side->lacks_samples = !subject->trace->complete ||
			      (subject->trace->lost &&
			       tl_trace_lost_percent(subject->trace) >= LOST_PERCENT_THAT_MATTERS);
	side->input = subject->input;
	side->is_cpu_time = tl_is_cpu_time(subject->event);
	side->amount = tl_amount_of(subject->event, side->hotspots.period);
	side->unit = tl_arena_copy(&side->hotspots.table.strings, subject->event->unit);
	side->trace = tl_arena_copy(&side->hotspots.table.strings, subject->trace->name);
	side->event = tl_arena_copy(&side->hotspots.table.strings, subject->event->name);
	struct tl_text text = { 0 };
	if (side->hotspots.is_reported)
		tl_describe_reported(subject->event, &text);
	side->report = tl_arena_copy(&side->hotspots.table.strings, text.bytes);
	TL_TRY(tl_text_finish(&text));
	return tl_table_check(&side->hotspots.table);
}

void tl_warn_of_side(struct tl_document *document, const struct tl_subject *subject,
		     const struct tl_side *side)
{
	const struct tl_hotspots *hotspots = &side->hotspots;
	double unnamed = hotspots->unnamed_percent;
	if (subject->request->inclusive)
		tl_warn_of_stacks(document, subject, hotspots->samples, hotspots->has_callers,
				  hotspots->cut_samples);
	tl_warn_of_unaccounted(document, subject, hotspots->unaccounted, hotspots->period);
	if (hotspots->reported.unlisted_percent > 0)
		tl_add_warning(document,
			       "%s has no rows for %s, so a row that it lacks may be among those",
			       subject->input, tl_share(hotspots->reported.unlisted_percent).text);
	if (unnamed >= UNNAMED_PERCENT_WORTH_A_WARNING && hotspots->is_reported)
		tl_add_warning(document, "%.0f%% of %s has no name and is lumped together", unnamed,
			       subject->input);
	else if (unnamed >= UNNAMED_PERCENT_WORTH_A_WARNING &&
		 !tl_keys_have(&subject->keys, TL_KEY_ADDRESS))
		tl_add_warning(document,
			       "%.0f%% of the samples in %s have no name and are lumped together; "
			       "`tracelite doctor` says what would name them, or for one build use "
			       "--by address",
			       unnamed, subject->input);
}

void tl_side_free(struct tl_side *side)
{
	tl_table_free(&side->hotspots.table);
}

static struct tl_error *choose(struct tl_subject *subject, const char *wanted_trace,
			       struct tl_baseline *baseline, struct tl_document *document)
{
	TL_TRY(tl_subject_choose_trace(subject, wanted_trace, document));
	baseline->complete = tl_subject_is_complete(subject);
	return NULL;
}

static struct tl_error *read_samples(struct tl_subject *subject, struct tl_baseline *baseline,
				     struct tl_document *document)
{
	TL_TRY(tl_subject_choose_ranked_event(subject, &document->obstacle));
	if (!document->obstacle.kind)
		TL_TRY(tl_side_read(subject, &baseline->side, &document->obstacle));
	return tl_obstacle_to_error(&document->obstacle);
}

struct tl_error *tl_baseline_read(struct tl_subject *subject, struct tl_baseline *baseline,
				  struct tl_document *document)
{
	subject->is_baseline = true;
	TL_TRY(choose(subject, subject->request->baseline_trace, baseline, document));
	if (tl_is_counted(subject->trace))
		return tl_counts_read(subject, &baseline->counts);
	TL_TRY(read_samples(subject, baseline, document));
	tl_warn_of_side(document, subject, &baseline->side);
	return NULL;
}

static struct tl_error *keep_warnings(const struct tl_document *document, struct tl_text *text)
{
	for (size_t i = 0; i < document->parts.count; i++) {
		if (document->parts.items[i].kind != TL_PART_WARNING)
			continue;
		tl_text_separate(text, "\n");
		tl_text_add(text, document->parts.items[i].value.bytes);
	}
	return tl_text_check(text);
}

struct tl_error *tl_baseline_read_for_report(struct tl_subject *subject,
					     struct tl_baseline *baseline,
					     struct tl_document *document)
{
	/* A single --trace is meant for the report's own input, unless there is a choice here too.
	 */
	const struct tl_request *request = subject->request;
	bool is_meant =
		request->trace_words.count > 1 || tl_count_main_traces(subject->inventory) > 1;
	const char *wanted = is_meant ? request->baseline_trace : NULL;
	struct tl_subject functions = tl_subject_by(subject, TL_KEY_FUNCTION, 0);
	TL_TRY(choose(&functions, wanted, baseline, document));
	TL_TRY(read_samples(&functions, baseline, document));
	tl_warn_of_side(document, &functions, &baseline->side);
	TL_TRY(keep_warnings(document, &baseline->doubts));
	if (!tl_document_is_for(document, TL_FOR_PAGES) || baseline->side.report)
		return NULL;
	return tl_flame_baseline_read(&functions, &baseline->flames);
}

void tl_describe_baseline(struct tl_document *document, const struct tl_baseline *baseline)
{
	if (baseline->doubts.length)
		tl_add_fact(document, NULL, baseline->complete ? "Baseline" : "Baseline damage",
			    tl_string(tl_text_string(&baseline->doubts)));
}

void tl_baseline_free(struct tl_baseline *baseline)
{
	tl_text_free(&baseline->doubts);
	tl_side_free(&baseline->side);
	tl_counts_free(&baseline->counts);
	tl_map_free(&baseline->flames.paths);
}
