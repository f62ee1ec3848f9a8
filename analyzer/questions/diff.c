#include "analyzer/diff.h"

#include <math.h>

#include "analyzer/counts_diff.h"
#include "analyzer/intervals.h"
#include "analyzer/report/chapter.h"

/* A total that changed by more than this share is worth a hint. */
#define ALIKE_TOTALS 0.1

enum {
	REPORT_ROWS = 40
};

struct own_options {
	bool absolute;
	double fail_above;
};

struct comparison {
	struct tl_side after;
	struct tl_diff diff;
};

static void release_comparison(void *held)
{
	struct comparison *comparison = held;
	tl_side_free(&comparison->after);
	tl_table_free(&comparison->diff.table);
}

static void describe_samples(const struct tl_side *side, struct tl_text *line)
{
	const struct tl_hotspots *hotspots = &side->hotspots;
	tl_text_format(line, "%.600s: ", side->trace);
	if (!hotspots->is_summed)
		tl_text_format(line, "%s sample%s of ", tl_grouped(hotspots->samples).text,
			       tl_plural(hotspots->samples));
	tl_text_format(line, "%.200s, %s", side->event, side->amount.text);
}

static void add_side(struct tl_document *document, const char *name, const char *title,
		     const struct tl_side *side)
{
	const struct tl_hotspots *hotspots = &side->hotspots;
	struct tl_text *line = &document->draft;
	if (hotspots->is_derived)
		tl_text_format(line, "%.600s: %.3f s of %.200s time", side->trace,
			       (double)hotspots->period / 1e9, side->event);
	else if (side->report)
		tl_text_format(line, "%.600s: %s", side->trace, side->report);
	else
		describe_samples(side, line);
	tl_add_fact(document, NULL, title, tl_string(tl_take_draft(document)));
	tl_open_short_group(document, name);
	tl_add_fact(document, "trace", NULL, tl_string(side->trace));
	tl_add_fact(document, "event", NULL, tl_string(side->event));
	tl_add_fact(document, "samples", NULL, tl_hotspots_samples(hotspots));
	tl_add_fact(document, "period", NULL, tl_hotspots_period(hotspots));
	tl_add_fact(document, "reported", NULL, tl_boolean(hotspots->is_reported));
	tl_close(document);
}

static bool have_one_unit(const struct tl_side *before, const struct tl_side *after)
{
	bool units_differ = before->unit && after->unit ? strcmp(before->unit, after->unit) != 0
							: before->unit != after->unit;
	return !units_differ && (strcmp(before->event, after->event) == 0 ||
				 (before->is_cpu_time && after->is_cpu_time));
}

static struct tl_error *check_costs(const struct tl_side *before, const struct tl_side *after,
				    struct tl_document *document)
{
	if (!have_one_unit(before, after) && strcmp(before->event, after->event) == 0)
		return tl_error_new(
			TL_E_NO_ANSWER,
			"--absolute cannot compare these, since their units of %.200s differ",
			before->event);
	if (!have_one_unit(before, after))
		return tl_error_new(
			TL_E_NO_ANSWER,
			"--absolute cannot compare %.200s with %.200s; --event picks one for both",
			before->event, after->event);
	const struct tl_side *sides[] = { before, after };
	for (size_t i = 0; i < TL_COUNT(sides); i++) {
		if (!tl_knows_costs(&sides[i]->hotspots))
			return tl_error_new(
				TL_E_NO_ANSWER,
				"--absolute needs each row's cost, and %s has only shares",
				sides[i]->input);
		if (!sides[i]->hotspots.period)
			return tl_error_new(
				TL_E_NO_ANSWER,
				"--absolute needs periods, and the samples of %s have none",
				sides[i]->input);
		if (sides[i]->lacks_samples)
			tl_add_warning(document, "%s lacks samples, so its costs are too low: %s",
				       sides[i]->input,
				       i ? "falls are unsure, and rises may be hidden"
					 : "rises are unsure, and --fail-above ignores them");
	}
	return NULL;
}

/* Stops at an obstacle. */
static struct tl_error *compare(const struct tl_subject *subject, struct comparison *comparison,
				struct tl_document *document)
{
	const struct tl_side *before = &subject->baseline->side;
	const struct own_options *own = subject->options;
	struct tl_diff *diff = &comparison->diff;
	TL_TRY(tl_side_read(subject, &comparison->after, &document->obstacle));
	if (document->obstacle.kind)
		return NULL;
	if (!before->report != !comparison->after.report && !tl_filter_is_empty(subject->filter) &&
	    !own->absolute)
		return tl_error_new(TL_E_NO_ANSWER,
				    "filters change the shares of a recording but not those of a "
				    "printed table, so these cannot be compared");
	if (own->absolute)
		TL_TRY(check_costs(before, &comparison->after, document));
	struct tl_diff_options options = { .inclusive = subject->request->inclusive,
					   .absolute = own->absolute,
					   .limit = subject->limit };
	TL_TRY(tl_diff(before, &comparison->after, options, diff));
	const char *judged = own->absolute ? "costs" : "shares";
	if (strcmp(before->input, subject->input) == 0 &&
	    strcmp(before->trace, subject->trace->name) == 0)
		tl_add_warning(document,
			       "this compares %s with itself; give --trace twice for two traces of "
			       "one input",
			       before->trace);
	if (before->hotspots.is_derived || comparison->after.hotspots.is_derived)
		tl_add_heading(
			document,
			"%zu of %zu %s changed; waits are timed, so there is no test for noise",
			diff->significant, diff->rows, judged);
	else if (before->hotspots.is_summed || comparison->after.hotspots.is_summed)
		tl_add_heading(document,
			       "%zu of %zu %s differ; summed weights allow no test for noise",
			       diff->significant, diff->rows, judged);
	else if (diff->lacks_counts)
		tl_add_heading(
			document,
			"%zu of %zu %s differ; without sample counts there is no test for noise",
			diff->significant, diff->rows, judged);
	else
		tl_add_heading(document, "%zu of %zu %s changed by more than sampling noise",
			       diff->significant, diff->rows, judged);
	add_side(document, "before", "Before", before);
	add_side(document, "after", "After", &comparison->after);
	tl_add_table(document, "rows", NULL, TL_FOR_ALL_FORMATS, &diff->table);
	tl_add_rows_left(document, &diff->table, diff->rows);
	return NULL;
}

static bool events_differ(const struct tl_subject *subject)
{
	return strcmp(subject->baseline->side.event, subject->event->name) != 0;
}

static void hint_at_costs(struct tl_document *document, const struct tl_side *before,
			  const struct tl_side *after)
{
	if (!have_one_unit(before, after) || !tl_knows_costs(&before->hotspots) ||
	    !tl_knows_costs(&after->hotspots) || !before->hotspots.period)
		return;
	double growth = (double)after->hotspots.period / (double)before->hotspots.period - 1;
	if (fabs(growth) > ALIKE_TOTALS)
		tl_add_sentence(document,
				"The total changed by %+.0f%%, so a share may have moved only "
				"because others did; --absolute judges each row's own cost.",
				100 * growth);
}

static struct tl_error *failure(const char *what, double percent, double allowed)
{
	if (percent <= allowed)
		return NULL;
	if (isinf(percent))
		return tl_error_new(TL_E_FOUND,
				    "%.200s rose from nothing, and --fail-above allows %g%%", what,
				    allowed);
	return tl_error_new(TL_E_FOUND, "%.200s rose by %.1f%%, and --fail-above allows %g%%", what,
			    percent, allowed);
}

static struct tl_error *compare_samples(const struct tl_subject *subject,
					struct tl_document *document)
{
	const struct own_options *own = subject->options;
	if (!own->absolute && own->fail_above > 100 && isfinite(own->fail_above))
		return tl_error_new(TL_E_USAGE, "--fail-above: no share rises by more than 100 "
						"points; for a cost, add --absolute");
	struct comparison *comparison =
		tl_document_hold(document, sizeof *comparison, release_comparison);
	if (!comparison)
		return tl_error_nomem();
	TL_TRY(compare(subject, comparison, document));
	if (document->obstacle.kind)
		return NULL;
	tl_warn_of_side(document, subject, &comparison->after);
	if (own->absolute) {
		document->found = failure("a cost", comparison->diff.worst, own->fail_above);
		return NULL;
	}
	hint_at_costs(document, &subject->baseline->side, &comparison->after);
	if (events_differ(subject))
		tl_add_warning(document, "these are shares of different events: %s and %s",
			       subject->baseline->side.event, subject->event->name);
	if (comparison->diff.worst > own->fail_above)
		document->found = tl_error_new(
			TL_E_FOUND, "a share rose by %.1f points, and --fail-above allows %g",
			comparison->diff.worst, own->fail_above);
	return NULL;
}

static void release_counts(void *counts)
{
	tl_counts_free(counts);
}

static struct tl_error *compare_counts(const struct tl_subject *subject,
				       struct tl_document *document)
{
	const struct own_options *own = subject->options;
	struct tl_counts *after = tl_document_hold(document, sizeof *after, release_counts);
	if (!after)
		return tl_error_nomem();
	TL_TRY(tl_counts_read(subject, after));
	struct tl_rise worst;
	TL_TRY(tl_diff_counts(&subject->baseline->counts, after, subject->limit, document, &worst));
	document->found = failure(worst.event, worst.percent, own->fail_above);
	return NULL;
}

static struct tl_error *answer(const struct tl_subject *subject, struct tl_document *document)
{
	bool counted_before = subject->baseline->counts.trace,
	     counted = tl_is_counted(subject->trace);
	if (counted_before && counted)
		return compare_counts(subject, document);
	if (counted_before || counted)
		return tl_error_new(TL_E_NO_ANSWER,
				    "%s counts and the first input %s; compare two runs of `perf "
				    "stat`, or two of `perf record`",
				    counted ? "holds only" : "has no",
				    counted ? "has samples" : "holds nothing else");
	struct tl_subject chosen = *subject;
	TL_TRY(tl_subject_choose_ranked_event(&chosen, &document->obstacle));
	return document->obstacle.kind ? NULL : compare_samples(&chosen, document);
}

static struct tl_error *add_flame_graph(const struct tl_subject *subject,
					struct tl_document *document)
{
	if (subject->baseline->side.report)
		return NULL;
	const struct tl_document *stacks;
	TL_TRY(tl_chapter_section(subject->chapter, "stacks", &stacks));
	/* Its colours rest on a test for sampling noise. */
	if (stacks->obstacle.kind || tl_is_derived(subject->event->id) ||
	    subject->event->is_summed || subject->baseline->side.hotspots.is_summed)
		return NULL;
	const struct tl_tree *tree = tl_document_find(stacks, "roots")->calls.tree;
	if (tree->scan.event != subject->event->id) {
		struct tl_tree *of_this_event = tl_new_tree(document);
		if (!of_this_event)
			return tl_error_nomem();
		TL_TRY(tl_flame_tree_build(of_this_event, subject));
		tree = of_this_event;
	}
	unsigned audience = tl_document_narrow(document, TL_FOR_PAGES);
	tl_add_heading(document, "Differential flame graph");
	tl_add_sentence(document,
			"Widths are this recording's. Red has grown, blue has shrunk, and grey is "
			"within sampling noise. What is gone is only in the table.");
	document->audience = audience;
	return tl_add_differential_flame(document, subject, tree, &subject->baseline->flames,
					 subject->chapter->plan->flame_bytes / 4);
}

static struct tl_error *fill_changes(const struct tl_subject *subject, struct tl_document *document)
{
	struct tl_subject functions = tl_subject_by(subject, TL_KEY_FUNCTION, REPORT_ROWS);
	TL_TRY(tl_subject_choose_ranked_event(&functions, &document->obstacle));
	if (document->obstacle.kind)
		return NULL;
	struct comparison *comparison =
		tl_document_hold(document, sizeof *comparison, release_comparison);
	if (!comparison)
		return tl_error_nomem();
	tl_add_fact(document, "complete", NULL, tl_boolean(tl_subject_is_complete(subject)));
	TL_TRY(compare(&functions, comparison, document));
	if (events_differ(&functions))
		tl_add_sentence(
			document,
			"These are shares of different events; `--event` picks one for both.");
	if (document->obstacle.kind || !tl_document_is_for(document, TL_FOR_PAGES))
		return NULL;
	struct tl_subject chosen = *subject;
	chosen.event = functions.event;
	chosen.cpu_time = functions.cpu_time;
	return add_flame_graph(&chosen, document);
}

static struct tl_error *prepare(struct tl_request *request)
{
	return tl_request_keys_or(request, TL_KEY_FUNCTION);
}

static struct tl_needs needs(const struct tl_request *request)
{
	return (struct tl_needs){ .inputs = TL_INPUT_AFTER_BASELINE,
				  .detail =
					  tl_hotspots_detail(&request->keys, request->inclusive) };
}

static const struct tl_option options[] = {
	{ TL_BY_ANY_KEY_OPTION },
	{ TL_INCLUSIVE_OPTION },
	{ .name = "--absolute",
	  .parse = tl_parse_switch,
	  .field = TL_OWN(struct own_options, absolute),
	  .help = "judge each row's own cost, not its share" },
	{ .name = "--fail-above",
	  .argument = "PERCENT",
	  .parse = tl_parse_growth,
	  .field = TL_OWN(struct own_options, fail_above),
	  .help = "exit 3 if a share rose by more points than this beyond noise, or a cost or "
		  "count by more percent" },
	{ 0 },
};

static const struct tl_section sections[] = {
	{ .name = "baseline",
	  .title = "Changes",
	  .place = 110,
	  .detail = TL_DETAIL_NAMES | TL_DETAIL_CALLERS,
	  .needs_baseline = true,
	  .builds_on = "hotspots",
	  .fill = fill_changes },
	{ 0 },
};

const struct tl_question tl_diff_question = {
	.name = "diff",
	.usage = { .operands = "BEFORE AFTER",
		   .min_operands = 2,
		   .max_operands = 2,
		   .compares = true,
		   .options = options,
		   .option_sets = TL_OPTIONS_QUESTION | TL_OPTIONS_EVENT | TL_OPTIONS_INLINE,
		   .summary = "what changed between two recordings",
		   .description = "Compares shares by any key of hotspots, and tells changes from "
				  "sampling noise. Functions, threads and processes are matched by "
				  "name, so the binaries may have been rebuilt. Also compares the "
				  "counts of two runs of perf stat.",
		   .examples = "  tracelite diff before.data after.data\n"
			       "  tracelite diff before.data after.data --by module\n"
			       "  tracelite diff before.data after.data --absolute\n"
			       "  tracelite diff before-stat.txt after-stat.txt\n"
			       "  tracelite diff runs.db runs.db --trace monday.data --trace "
			       "tuesday.data\n"
			       "  tracelite diff main.data branch.data --fail-above 2\n" },
	.defaults = &(const struct own_options){ .fail_above = INFINITY },
	.options_size = sizeof(struct own_options),
	.prepare = prepare,
	.needs = needs,
	.about = TL_ABOUT_TRACE,
	.answer = answer,
	.sections = sections,
};
