#include "analyzer/hotspots.h"

#include "analyzer/ranking.h"
#include "analyzer/reported.h"

struct sum {
	int64_t samples, period;
};

struct tally {
	struct tl_scan scan;
	struct tl_grouping grouping;
	bool inclusive, has_callers;
	TL_VEC(struct sum) self;
	TL_VEC(struct sum) total;
	TL_VEC(uint32_t) counted_for; /* the last weight, so that recursion counts once */
	uint32_t weights;
};

static struct tl_error *begin_chunk(struct tl_scan *scan)
{
	return tl_grouping_begin_chunk(&((struct tally *)scan->context)->grouping);
}

static struct tl_error *find_group(struct tally *tally, uint32_t circumstance, uint32_t location,
				   uint32_t *group)
{
	TL_TRY(tl_grouping_find(&tally->grouping, circumstance, location, group));
	if (*group < tally->self.count)
		return NULL;
	TL_TRY(tl_vec_push(&tally->self, (struct sum){ 0 }));
	if (!tally->inclusive)
		return NULL;
	TL_TRY(tl_vec_push(&tally->total, (struct sum){ 0 }));
	return tl_vec_push(&tally->counted_for, 0);
}

static void add(struct sum *sum, const struct tl_weight *weight)
{
	sum->samples += weight->samples;
	sum->period += weight->period;
}

static struct tl_error *visit(struct tl_scan *scan, const struct tl_weight *weight)
{
	struct tally *tally = scan->context;
	uint32_t circumstance, group;
	TL_TRY(tl_grouping_circumstance(&tally->grouping, weight, &circumstance));
	TL_TRY(find_group(tally, circumstance, weight->location, &group));
	add(&tally->self.items[group], weight);
	if (!tally->inclusive)
		return NULL;
	if (++tally->weights == 0) {
		memset(tally->counted_for.items, 0, tally->counted_for.count * sizeof(uint32_t));
		tally->weights = 1;
	}
	tally->has_callers |= scan->stacks.nodes.items[weight->stack].parent != TL_NO_POSITION;
	for (uint32_t at = weight->stack; at != TL_NO_POSITION;
	     at = scan->stacks.nodes.items[at].parent) {
		TL_TRY(find_group(tally, circumstance, scan->stacks.nodes.items[at].location,
				  &group));
		if (tally->counted_for.items[group] != tally->weights)
			add(&tally->total.items[group], weight);
		tally->counted_for.items[group] = tally->weights;
	}
	return NULL;
}

static int compare_sums(const struct sum *a, const struct sum *b)
{
	return a->period != b->period ? TL_ORDER(b->period, a->period)
				      : TL_ORDER(b->samples, a->samples);
}

static int hottest_first(const void *left, const void *right, void *context)
{
	const struct tally *tally = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	int order =
		tally->inclusive ? compare_sums(&tally->total.items[a], &tally->total.items[b]) : 0;
	order = order ? order : compare_sums(&tally->self.items[a], &tally->self.items[b]);
	return order ? order : tl_grouping_compare(&tally->grouping, a, b);
}

static void add_sum(const struct tl_scan *scan, const struct sum *sum, struct tl_table *table)
{
	tl_table_add(table, tl_real(tl_scan_percent(scan, sum->samples, sum->period)));
	tl_table_add(table, tl_scan_seconds(scan, sum->period));
	tl_table_add(table, tl_integer(sum->samples));
	tl_table_add(table, tl_integer(sum->period));
}

void tl_hotspots_add_columns(struct tl_table *table, bool inclusive,
			     struct tl_hotspot_titles titles)
{
	if (inclusive) {
		tl_table_add_column(table, "total_percent", "Total", TL_COLUMN_SHARE);
		tl_table_add_seconds(table, "total_seconds", titles.seconds);
		tl_table_add_column(table, "total_samples", titles.samples, TL_COLUMN_COUNT);
		tl_table_add_column(table, "total_period", titles.period, TL_COLUMN_COUNT);
	}
	tl_table_add_column(table, "percent", inclusive ? "Self" : "Share",
			    inclusive ? TL_COLUMN_PERCENT : TL_COLUMN_SHARE);
	tl_table_add_seconds(table, "seconds", inclusive ? NULL : titles.seconds);
	tl_table_add_column(table, "samples", inclusive ? NULL : titles.samples, TL_COLUMN_COUNT);
	tl_table_add_column(table, "period", inclusive ? NULL : titles.period, TL_COLUMN_COUNT);
}

static struct tl_error *fill_table(struct tally *tally, const struct tl_subject *subject,
				   struct tl_hotspots *answer)
{
	struct tl_table *table = &answer->table;
	const char *samples = answer->is_derived || answer->is_summed ? NULL : "Samples",
		   *amount = answer->is_summed && !answer->has_seconds
				     ? tl_amount_title(subject->event)
				     : NULL,
		   *seconds = answer->has_seconds ? "Time" : NULL;
	tl_hotspots_add_columns(table, tally->inclusive,
				(struct tl_hotspot_titles){
					.samples = samples, .seconds = seconds, .period = amount });
	tl_grouping_add_columns(&tally->grouping, table);
	struct tl_ranking ranking;
	TL_TRY(tl_rank(tally->self.count, subject->limit, hottest_first, tally, &ranking));
	for (size_t i = 0; i < ranking.count; i++) {
		uint32_t group = ranking.rows[i];
		if (tally->inclusive)
			add_sum(&tally->scan, &tally->total.items[group], table);
		add_sum(&tally->scan, &tally->self.items[group], table);
		tl_grouping_add_cells(&tally->grouping, group, table);
		answer->has_unverified_names |= tally->grouping.groups.items[group].key.unverified;
	}
	free(ranking.rows);
	return tl_table_check(table);
}

struct tl_error *tl_hotspots(const struct tl_subject *subject, bool inclusive,
			     struct tl_hotspots *answer)
{
	if (subject->event && subject->event->is_reported)
		return tl_reported_hotspots(subject, inclusive, answer);
	struct tally tally = { .inclusive = inclusive };
	tally.scan = tl_subject_scan(subject, &tally);

	tally.scan.detail |= inclusive ? TL_DETAIL_CALLERS : 0;
	tally.scan.begin_chunk = begin_chunk;
	tally.scan.visit = visit;
	tally.grouping = (struct tl_grouping){ .keys = subject->keys, .scan = &tally.scan };
	struct tl_error *err = tl_scan_run(&tally.scan);
	*answer = (struct tl_hotspots){ .samples = tally.scan.total_samples,
					.period = tally.scan.total_period,
					.is_derived = tl_is_derived(tally.scan.event),
					.is_summed = subject->event && subject->event->is_summed,
					.has_seconds = tl_scan_has_seconds(&tally.scan),
					.unaccounted = tally.scan.unaccounted,
					.groups = tally.self.count,
					.has_callers = tally.has_callers };
	memcpy(answer->cut_samples, tally.scan.cut_samples, sizeof answer->cut_samples);
	struct sum unnamed = { 0 };
	for (size_t group = 0; tl_keys_show_code(&subject->keys) && group < tally.self.count;
	     group++) {
		const struct tl_group_key *key = &tally.grouping.groups.items[group].key;
		if (key->function || key->file)
			continue;
		unnamed.samples += tally.self.items[group].samples;
		unnamed.period += tally.self.items[group].period;
	}
	if (unnamed.samples)
		answer->unnamed_percent =
			tl_scan_percent(&tally.scan, unnamed.samples, unnamed.period);
	if (!err)
		err = fill_table(&tally, subject, answer);
	tl_vec_free(&tally.self);
	tl_vec_free(&tally.total);
	tl_vec_free(&tally.counted_for);
	tl_grouping_free(&tally.grouping);
	tl_scan_free(&tally.scan);
	return err;
}
