#include "analyzer/activity.h"

#include "analyzer/ranking.h"
#include "analyzer/slices.h"

/* A phase lasts while its function has at least this share of what the bucket's top one has. */
#define STILL_NEAR_THE_TOP 0.6

struct cell {
	uint32_t key[2]; /* group and bucket */
	int64_t samples;
};

struct cells {
	struct tl_grouping grouping;
	TL_MAP(struct cell) map;
};

struct top {
	uint32_t function;
	int64_t samples;
};

struct tally {
	struct tl_scan scan;
	struct tl_activity *activity;
	struct cells rows, functions;
	TL_VEC(int64_t) row_totals;
	TL_VEC(struct top) tops; /* by bucket */
};

static uint32_t bucket_of(const struct tl_activity *activity, int64_t time)
{
	double place = (double)(time - activity->from) / (double)(activity->to - activity->from) *
		       (double)activity->buckets.count;
	return (uint32_t)TL_MIN(TL_MAX(place, 0), (double)activity->buckets.count - 1);
}

static int64_t samples_in(const struct cells *cells, uint32_t group, size_t bucket)
{
	uint32_t key[2] = { group, (uint32_t)bucket };
	const struct cell *cell = tl_map_find(&cells->map, key);
	return cell ? cell->samples : 0;
}

static struct tl_error *begin_chunk(struct tl_scan *scan)
{
	struct tally *tally = scan->context;
	if (tally->activity->slices)
		TL_TRY(tl_slices_begin_chunk(tally->activity->slices, scan));
	TL_TRY(tl_grouping_begin_chunk(&tally->rows.grouping));
	return tl_grouping_begin_chunk(&tally->functions.grouping);
}

static struct tl_error *count(struct cells *cells, const struct tl_weight *weight, uint32_t bucket)
{
	uint32_t circumstance, key[2] = { 0, bucket };
	TL_TRY(tl_grouping_circumstance(&cells->grouping, weight, &circumstance));
	TL_TRY(tl_grouping_find(&cells->grouping, circumstance, weight->location, &key[0]));
	struct cell *cell = tl_map_intern(&cells->map, key, NULL);
	if (!cell)
		return tl_error_nomem();
	cell->samples += weight->samples;
	return NULL;
}

static struct tl_error *visit(struct tl_scan *scan, const struct tl_weight *weight)
{
	struct tally *tally = scan->context;
	if (weight->time < 0) {
		tally->activity->untimed_samples += weight->samples;
		return NULL;
	}
	uint32_t bucket = bucket_of(tally->activity, weight->time);
	tally->activity->samples += weight->samples;
	tally->activity->buckets.items[bucket].samples += weight->samples;
	if (tally->activity->slices)
		TL_TRY(tl_slices_add(tally->activity->slices, weight, bucket));
	TL_TRY(count(&tally->rows, weight, bucket));
	return count(&tally->functions, weight, bucket);
}

static struct tl_error *read_gaps(const struct tl_subject *subject, struct tl_activity *activity)
{
	struct tl_query query = tl_query_with(
		subject->db,
		"SELECT time, kind = 'lost', count FROM evidence WHERE trace_id = ? AND "
		"kind IN ('lost', 'throttled') AND time >= ? AND (time < ? OR ?) AND count BETWEEN "
		"1 AND 1 << 40",
		subject->trace->id, activity->from, activity->to,
		activity->to > subject->trace->duration);
	while (tl_query_next(&query)) {
		struct tl_bucket *bucket =
			&activity->buckets.items[bucket_of(activity, tl_query_integer(&query, 0))];
		int64_t *sum = tl_query_integer(&query, 1) ? &bucket->lost : &bucket->throttled;
		*sum += *sum < INT64_MAX / 2 / TL_MAX_BUCKETS ? tl_query_integer(&query, 2) : 0;
	}
	return tl_query_finish(&query);
}

static int busiest_first(const void *left, const void *right, void *context)
{
	const struct tally *tally = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	int order = TL_ORDER(tally->row_totals.items[b], tally->row_totals.items[a]);
	return order ? order : tl_grouping_compare(&tally->rows.grouping, a, b);
}

static struct tl_error *fill_rows(struct tally *tally, size_t limit)
{
	struct tl_activity *activity = tally->activity;
	activity->groups = tally->rows.grouping.groups.count;
	TL_TRY(tl_vec_resize(&tally->row_totals, activity->groups));
	for (uint32_t i = 0; i < tally->rows.map.count; i++)
		tally->row_totals.items[tally->rows.map.items[i].key[0]] +=
			tally->rows.map.items[i].samples;
	tl_table_add_column(&activity->rows, "samples", "Samples", TL_COLUMN_COUNT);
	tl_grouping_add_columns(&tally->rows.grouping, &activity->rows);
	struct tl_ranking ranking;
	TL_TRY(tl_rank(activity->groups, limit, busiest_first, tally, &ranking));
	struct tl_error *err =
		tl_vec_reserve(&activity->cells, ranking.count * activity->buckets.count);
	for (size_t i = 0; i < ranking.count && !err; i++) {
		tl_table_add(&activity->rows, tl_integer(tally->row_totals.items[ranking.rows[i]]));
		tl_grouping_add_cells(&tally->rows.grouping, ranking.rows[i], &activity->rows);
		for (size_t bucket = 0; bucket < activity->buckets.count; bucket++)
			activity->cells.items[activity->cells.count++] =
				samples_in(&tally->rows, ranking.rows[i], bucket);
	}
	free(ranking.rows);
	return tl_error_first(err, tl_table_check(&activity->rows));
}

static double seconds_at(const struct tl_activity *activity, size_t bucket)
{
	return ((double)activity->from + (double)(activity->to - activity->from) * (double)bucket /
						 (double)activity->buckets.count) /
	       1e9;
}

static struct tl_error *fill_phases(struct tally *tally)
{
	static const struct tl_column columns[] = { { "from", "From", TL_COLUMN_SECONDS },
						    { "to", "To", TL_COLUMN_SECONDS },
						    { "samples", "Samples", TL_COLUMN_COUNT },
						    { "percent", "Of these", TL_COLUMN_PERCENT },
						    { "function", "Top function", TL_COLUMN_NAME },
						    { "module", "Module", TL_COLUMN_NAME } };
	struct tl_activity *activity = tally->activity;
	TL_TRY(tl_vec_resize(&tally->tops, activity->buckets.count));
	struct top *tops = tally->tops.items;
	for (uint32_t i = 0; i < tally->functions.map.count; i++) {
		const struct cell *cell = &tally->functions.map.items[i];
		struct top *top = &tops[cell->key[1]];
		if (cell->samples > top->samples ||
		    (cell->samples == top->samples &&
		     tl_grouping_compare(&tally->functions.grouping, cell->key[0], top->function) <
			     0))
			*top = (struct top){ .function = cell->key[0], .samples = cell->samples };
	}
	tl_table_add_columns(&activity->phases, columns, TL_COUNT(columns));
	for (size_t first = 0, end = 0; first < activity->buckets.count; first = end) {
		int64_t own = 0, all = 0;
		for (; end < activity->buckets.count && !tops[first].samples == !tops[end].samples;
		     end++) {
			int64_t samples = samples_in(&tally->functions, tops[first].function, end);
			if ((double)samples < STILL_NEAR_THE_TOP * (double)tops[end].samples)
				break;
			own += samples;
			all += activity->buckets.items[end].samples;
		}
		struct tl_label label = { 0 };
		if (all)
			tl_grouping_label(&tally->functions.grouping, tops[first].function, &label);
		TL_TABLE_ADD(&activity->phases, tl_real(seconds_at(activity, first)),
			     tl_real(seconds_at(activity, end)), tl_integer(all),
			     tl_real_if(all, 100 * (double)own / (double)TL_MAX(all, 1)),
			     tl_string(label.function), tl_string(label.module));
	}
	return tl_table_check(&activity->phases);
}

static int64_t end_of(const struct tl_stored_trace *trace)
{
	return TL_MIN(trace->duration, INT64_MAX - 1) + 1;
}

static struct tl_activity stretch_of(const struct tl_subject *subject)
{
	const struct tl_filter *filter = subject->filter;
	int64_t end = end_of(subject->trace);
	return (struct tl_activity){ .from = filter->timed ? filter->from : 0,
				     .to = filter->timed ? TL_MIN(filter->to, end) : end };
}

struct tl_error *tl_lacks_times(const struct tl_subject *subject, struct tl_obstacle *obstacle)
{
	int64_t end = end_of(subject->trace);
	struct tl_activity stretch = stretch_of(subject);
	if (tl_trace_property(subject->trace, TL_WEIGHED_PROPERTY))
		return tl_obstruct(
			obstacle, TL_OBSTACLE_NOT_RECORDED,
			"it holds stacks with weights, and no times; ask for the recording itself");
	if (end <= 0)
		return tl_obstruct(obstacle, TL_OBSTACLE_NOT_RECORDED,
				   "its samples have no times; record with `perf record -T`, and "
				   "Arm SPE with ts_enable=1");
	if (stretch.to <= stretch.from)
		return tl_obstruct(obstacle, TL_OBSTACLE_FILTERED_OUT,
				   "it ends after %.3f s, before --time begins", (double)end / 1e9);
	return NULL;
}

static struct tl_error *tally_up(const struct tl_subject *subject, size_t buckets,
				 struct tally *tally)
{
	TL_TRY(tl_vec_resize(&tally->activity->buckets, buckets));
	TL_TRY(tl_scan_run(&tally->scan));
	if (tally->activity->slices)
		TL_TRY(tl_slices_finish(tally->activity->slices));
	TL_TRY(read_gaps(subject, tally->activity));
	TL_TRY(fill_rows(tally, subject->limit));
	return fill_phases(tally);
}

struct tl_error *tl_activity_read(const struct tl_subject *subject, size_t buckets,
				  struct tl_activity *activity)
{
	struct tl_slices *slices = activity->slices;
	*activity = stretch_of(subject);
	activity->slices = slices;
	struct tally tally = { .scan = tl_subject_scan(subject, &tally), .activity = activity };
	tally.rows.grouping = (struct tl_grouping){ .keys = subject->keys, .scan = &tally.scan };
	tally.functions.grouping =
		(struct tl_grouping){ .keys = { .items = { TL_KEY_FUNCTION },
						.count = 1,
						.mangled = subject->keys.mangled },
				      .scan = &tally.scan };
	tally.scan.detail |= TL_TIMELINE_DETAIL;
	tally.scan.with_times = true;
	tally.scan.begin_chunk = begin_chunk;
	tally.scan.visit = visit;
	struct tl_error *err = tally_up(subject, buckets, &tally);
	tl_grouping_free(&tally.rows.grouping);
	tl_grouping_free(&tally.functions.grouping);
	tl_map_free(&tally.rows.map);
	tl_map_free(&tally.functions.map);
	tl_vec_free(&tally.row_totals);
	tl_vec_free(&tally.tops);
	tl_scan_free(&tally.scan);
	return err;
}

void tl_activity_free(struct tl_activity *activity)
{
	tl_vec_free(&activity->buckets);
	tl_vec_free(&activity->cells);
	tl_table_free(&activity->rows);
	tl_table_free(&activity->phases);
}
