#include "analyzer/counts_diff.h"

#include <math.h>

#include "analyzer/amount.h"
#include "analyzer/statistics.h"

/* Lengths that are further apart than this share make the change per second worth a column. */
#define ALIKE_LENGTHS 0.02

/* That `perf stat -r` takes. */
enum {
	FEWEST_RUNS = 2,
	MOST_RUNS = 100
};

enum finding {
	UNTESTED,
	UNSURE,
	NOISE,
	MORE,
	LESS
};

static const char *const verdicts[] = { NULL, "unsure", "noise", "more", "less" };

struct comparison {
	const struct tl_counts *before, *after;
	struct tl_document *document;
	size_t compared, tested, significant;
	struct tl_rise worst;
};

/* Stands in for what one run lacks. */
static const struct tl_count missing = { .absence = "not recorded" };

struct pair {
	const struct tl_count *before, *after;
};

static struct pair pair_for(const struct tl_count *before, const struct tl_count_map *after)
{
	const struct tl_count *found = tl_map_find(&after->map, &before->key);
	return (struct pair){ .before = before, .after = found ? found : &missing };
}

static bool has_value(const struct tl_count *count)
{
	return !count->absence;
}

static bool is_comparable(struct pair pair)
{
	return has_value(pair.before) && has_value(pair.after) &&
	       strcmp(pair.before->unit ? pair.before->unit : "",
		      pair.after->unit ? pair.after->unit : "") == 0;
}

static bool is_testable(struct pair pair)
{
	return is_comparable(pair) && pair.before->deviation > 0 && pair.after->deviation > 0 &&
	       !pair.before->has_gaps && !pair.after->has_gaps;
}

static struct tl_estimate estimate_of(const struct tl_counts *counts, const struct tl_count *count,
				      double if_unknown)
{
	return (struct tl_estimate){ .value = count->value,
				     .deviation = count->deviation,
				     .runs = counts->runs > 1 ? (double)counts->runs : if_unknown };
}

/* `runs` stands in where perf does not say how many there were. */
static bool differs(const struct comparison *comparison, struct pair pair, double runs)
{
	double chance = tl_chance_of_estimates(estimate_of(comparison->before, pair.before, runs),
					       estimate_of(comparison->after, pair.after, runs));
	return chance * (double)comparison->tested < TL_FALSE_ALARMS;
}

static enum finding test(const struct comparison *comparison, struct pair pair)
{
	if (!is_testable(pair))
		return UNTESTED;
	if (differs(comparison, pair, FEWEST_RUNS))
		return pair.after->value > pair.before->value ? MORE : LESS;
	return differs(comparison, pair, MOST_RUNS) ? UNSURE : NOISE;
}

static bool knows_lengths(const struct comparison *comparison)
{
	return comparison->before->seconds > 0 && comparison->after->seconds > 0;
}

static bool lengths_differ(const struct comparison *comparison)
{
	return knows_lengths(comparison) &&
	       fabs(comparison->after->seconds / comparison->before->seconds - 1) > ALIKE_LENGTHS;
}

static struct tl_value value_of(const struct tl_count *count)
{
	if (!has_value(count))
		return TL_NULL_VALUE;
	return count->unit ? tl_real(count->value) : tl_count_value(count->value);
}

static struct tl_value running_of(const struct tl_count *count)
{
	return has_value(count) && count->running > 0 ? tl_real(100 * count->running)
						      : TL_NULL_VALUE;
}

static void add_caveat(struct tl_text *note, const char *side, const struct tl_count *count)
{
	bool is_scaled = has_value(count) && count->running > 0 && count->running < 0.9995;
	if (has_value(count) && !is_scaled && !count->has_gaps)
		return;
	tl_text_separate(note, "; ");
	tl_text_format(note, "%s: ", side);
	if (!has_value(count))
		tl_text_add(note, count->absence);
	else if (is_scaled)
		tl_text_format(note, "scaled up from %.3g%% of the time%s", 100 * count->running,
			       count->has_gaps ? ", with gaps" : "");
	else
		tl_text_add(note, "counted with gaps");
}

static struct tl_value note_on(struct tl_document *document, struct pair pair)
{
	if (pair.before->absence && pair.before->absence == pair.after->absence)
		return tl_string(pair.before->absence);
	add_caveat(&document->draft, "before", pair.before);
	add_caveat(&document->draft, "after", pair.after);
	if (has_value(pair.before) && has_value(pair.after) && !is_comparable(pair)) {
		tl_text_separate(&document->draft, "; ");
		tl_text_add(&document->draft, "the units differ");
	}
	const char *note = tl_take_draft(document);
	return tl_string(*note ? note : NULL);
}

static struct tl_table *new_table(const struct comparison *comparison, bool of_ratios)
{
	enum tl_column_kind kind = of_ratios ? TL_COLUMN_RATIO : TL_COLUMN_COUNT;
	const struct tl_column columns[] = {
		{ "before", "Before", kind },
		{ "after", "After", kind },
		{ "unit", of_ratios ? NULL : "" },
		{ "growth_percent", "Change %", TL_COLUMN_CHANGE },
		{ "per_second_growth_percent",
		  !of_ratios && lengths_differ(comparison) ? "Per second %" : NULL,
		  TL_COLUMN_CHANGE },
		{ "significant" },
		{ "verdict", !of_ratios && comparison->tested ? "" : NULL },
		{ "before_running_percent" },
		{ "after_running_percent" },
		{ "event", of_ratios ? "Ratio" : "Event" },
		{ "note", "" },
	};
	struct tl_table *table = tl_new_table(comparison->document);
	tl_table_add_columns(table, columns, TL_COUNT(columns));
	return table;
}

static void add_row(struct comparison *comparison, struct pair pair, bool is_ratio,
		    struct tl_table *table)
{
	const struct tl_count *named =
		has_value(pair.after) || pair.before == &missing ? pair.after : pair.before;
	enum finding finding = test(comparison, pair);
	bool significant = finding == MORE || finding == LESS;
	/* Infinite for what rose from 0. */
	double factor = NAN;
	if (is_comparable(pair))
		factor = pair.after->value == pair.before->value
				 ? 1
				 : pair.after->value / pair.before->value;
	double growth = 100 * (factor - 1), per_second = NAN;
	if (!is_ratio && !named->is_elapsed && knows_lengths(comparison))
		per_second =
			100 *
			(factor * comparison->before->seconds / comparison->after->seconds - 1);
	/* Nothing per second is nothing, however long it lasts. */
	if (factor == 1 && pair.before->value == 0 && !isnan(per_second))
		per_second = 0;
	TL_TABLE_ADD(table, value_of(pair.before), value_of(pair.after), tl_string(named->unit),
		     tl_real_if(isfinite(growth), growth),
		     tl_real_if(isfinite(per_second), per_second),
		     finding >= NOISE ? tl_boolean(significant) : TL_NULL_VALUE,
		     tl_string(verdicts[finding]), running_of(pair.before), running_of(pair.after),
		     tl_string(named->name), note_on(comparison->document, pair));
	comparison->significant += significant;
	if (!is_ratio && finding != NOISE && growth > comparison->worst.percent)
		comparison->worst = (struct tl_rise){ .event = named->name, .percent = growth };
}

static const struct tl_table *compare(struct comparison *comparison,
				      const struct tl_count_map *before,
				      const struct tl_count_map *after, bool of_ratios)
{
	struct tl_table *table = new_table(comparison, of_ratios);
	for (size_t i = 0; i < before->map.count; i++)
		add_row(comparison, pair_for(&before->map.items[i], after), of_ratios, table);
	for (size_t i = 0; i < after->map.count; i++)
		if (!tl_map_find(&before->map, &after->map.items[i].key))
			add_row(comparison, (struct pair){ &missing, &after->map.items[i] },
				of_ratios, table);
	return table;
}

static void add_side(struct tl_document *document, const char *name, const char *title,
		     const struct tl_counts *counts)
{
	tl_text_format(&document->draft, "%.600s", counts->trace);
	if (counts->command)
		tl_text_format(&document->draft, ": %.200s", counts->command);
	if (counts->runs > 0)
		tl_text_format(&document->draft, " (%s runs)", tl_grouped(counts->runs).text);
	tl_add_fact(document, NULL, title, tl_string(tl_take_draft(document)));
	tl_open_short_group(document, name);
	tl_add_fact(document, "trace", NULL, tl_string(counts->trace));
	tl_add_fact(document, "elapsed", NULL, tl_real_if(counts->seconds > 0, counts->seconds));
	tl_add_fact(document, "runs", NULL, tl_integer_if(counts->runs > 0, counts->runs));
	tl_close(document);
}

static void add_heading(const struct comparison *comparison)
{
	if (comparison->tested)
		tl_add_heading(
			comparison->document,
			"%zu of %zu tested counts changed by more than they vary between runs",
			comparison->significant, comparison->tested);
	else
		tl_add_heading(comparison->document, "Counts, without a test for noise; `perf stat "
						     "-r 5` on both sides gives one");
}

static void explain_lengths(const struct comparison *comparison)
{
	if (lengths_differ(comparison))
		tl_add_sentence(
			comparison->document,
			"The runs differ in length. If both did the same work, go by the change; "
			"if both watched a steady load, go by the change per second.");
	else if (!knows_lengths(comparison))
		tl_add_sentence(comparison->document,
				"The length of a run was not recorded, so the counts compare only "
				"if both did the same work.");
}

struct tl_error *tl_diff_counts(const struct tl_counts *before, const struct tl_counts *after,
				size_t limit, struct tl_document *document, struct tl_rise *worst)
{
	static const struct tl_count_map none;
	struct comparison comparison = { .before = before, .after = after, .document = document };
	for (size_t i = 0; i < before->events.map.count; i++) {
		struct pair pair = pair_for(&before->events.map.items[i], &after->events);
		comparison.compared += is_comparable(pair);
		comparison.tested += is_testable(pair);
	}
	bool count_alike = !before->exclusions || !after->exclusions ||
			   before->exclusions == after->exclusions;
	if (!count_alike)
		tl_add_warning(document, "the runs' events have different modifiers, such as :u, "
					 "so those events and the ratios are not compared");
	if (!comparison.compared)
		return tl_error_new(
			TL_E_NO_ANSWER,
			"no event was counted in both runs; `tracelite info` lists each one's");
	const struct tl_table *events =
		compare(&comparison, &before->events, &after->events, false);
	const struct tl_table *ratios = compare(&comparison, count_alike ? &before->ratios : &none,
						count_alike ? &after->ratios : &none, true);
	add_heading(&comparison);
	add_side(document, "before", "Before", before);
	add_side(document, "after", "After", after);
	const struct tl_table *shown = limit ? tl_first_rows(document, events, limit) : events;
	tl_add_table(document, "rows", NULL, TL_FOR_ALL_FORMATS, shown);
	tl_add_rows_left(document, shown, tl_table_rows(events));
	tl_add_table(document, "ratios", NULL,
		     tl_table_rows(ratios) ? TL_FOR_ALL_FORMATS : TL_FOR_PROGRAMS, ratios);
	explain_lengths(&comparison);
	*worst = comparison.worst;
	return NULL;
}
