#include "analyzer/scan.h"

#include <stdio.h>

/* Deeper than any recorder's. It bounds the walk up a stack in a store that was tampered with. */
enum {
	MAX_DEPTH = 16384,
	ROWS_PER_REPORT = 1 << 16
};

/* The columns of the query over chunks: each is a first id, followed by the last. */
enum {
	FUNCTIONS = 0,
	LOCATIONS = 2,
	STACKS = 4,
	SAMPLES = 6,
	STACK_TOTALS = 8,
	LEAF_TOTALS = 10,
	ACCESSES = 12
};

/* The columns of a query over weights. */
enum {
	MODE,
	PLACE,
	THREAD,
	EVENT,
	COUNT,
	PERIOD,
	CPU,
	TIME
};
enum {
	ADDRESS = THREAD + 1,
	LATENCY,
	KIND,
	DATA_MODULE = TIME + 1,
	DATA_OFFSET,
	DATA_LOCATION
};

struct source {
	int range;
	const char *select;
};

#define WEIGHTS(place, thread, count)                                                              \
	"SELECT mode, " place ", " thread ", event_id, " count ", period"
#define ACCESS_ROWS(cpu_and_time)                                                                  \
	"SELECT mode, stack_id, thread_id, address, latency, level << 8 | flags, " cpu_and_time    \
	", module_id, offset, location_id FROM access"
#define OF_SAMPLE(column) "(SELECT " column " FROM sample WHERE id = sample_id)"

static const struct source samples = { SAMPLES, WEIGHTS("stack_id", "thread_id",
							"1") ", cpu, time FROM sample" };
static const struct source stack_totals = { STACK_TOTALS, WEIGHTS("stack_id", "thread_id",
								  "samples") " FROM stack_total" };
static const struct source leaf_totals = { LEAF_TOTALS, WEIGHTS("location_id", "0",
								"samples") " FROM leaf_total" };
static const struct source accesses = { ACCESSES, ACCESS_ROWS("0, 0") };
/* Only the columns LATENCY and KIND are read of this one. */
static const struct source bare_accesses = {
	ACCESSES, "SELECT 0, 0, 0, 0, latency, level << 8 | flags FROM access"
};
static const struct source timed_accesses = { ACCESSES, ACCESS_ROWS(OF_SAMPLE("cpu") ", " OF_SAMPLE(
								"time")) };

static struct tl_query rows_of(const struct tl_scan *scan, const struct tl_query *chunk, int range,
			       const char *select, int64_t event)
{
	char sql[512];
	snprintf(sql, sizeof sql, "%s WHERE id BETWEEN ?1 AND ?2%s%s ORDER BY id", select,
		 event ? " AND event_id = ?3" : "",
		 range == ACCESSES && scan->only_hitm ? " AND flags & 2" : "");
	const int64_t parameters[] = { tl_query_integer(chunk, range),
				       tl_query_integer(chunk, range + 1), event };
	return tl_query_start_(scan->db, sql, parameters, event ? 3 : 2);
}

static struct tl_error *add_location(struct tl_scan *scan, const struct tl_query *row)
{
	const struct tl_catalog *catalog = &scan->catalog;
	struct tl_scan_location location = { .offset = (uint64_t)tl_query_integer(row, 2),
					     .function = TL_NO_POSITION };
	int64_t function = tl_query_integer(row, 3);
	TL_TRY(tl_expect_next_id(&scan->first_location, scan->locations.count,
				 tl_query_integer(row, 0)));
	if (!tl_position_of(tl_query_integer(row, 1), catalog->first_module, catalog->modules.count,
			    &location.module) ||
	    (function && !tl_position_of(function, catalog->first_function,
					 catalog->functions.count, &location.function)))
		return tl_inconsistent_store();
	return tl_vec_push(&scan->locations, location);
}

static struct tl_error *read_locations(struct tl_scan *scan, const struct tl_query *chunk)
{
	scan->locations.count = 0;
	struct tl_query query =
		rows_of(scan, chunk, LOCATIONS,
			"SELECT id, module_id, offset, function_id FROM location", 0);
	while (tl_query_next(&query))
		query.err = add_location(scan, &query);
	return tl_query_finish(&query);
}

static struct tl_error *add_stack(struct tl_scan *scan, const struct tl_query *row)
{
	struct tl_scan_stack stack = { .parent = TL_NO_POSITION };
	int64_t parent = tl_query_integer(row, 1);
	TL_TRY(tl_expect_next_id(&scan->first_stack, scan->stacks.count, tl_query_integer(row, 0)));
	/* A parent comes before its children, so there can be no cycle. */
	if ((parent &&
	     !tl_position_of(parent, scan->first_stack, scan->stacks.count, &stack.parent)) ||
	    !tl_position_of(tl_query_integer(row, 2), scan->first_location, scan->locations.count,
			    &stack.location))
		return tl_inconsistent_store();
	return tl_vec_push(&scan->stacks, stack);
}

static struct tl_error *check_depths(const struct tl_scan *scan)
{
	uint16_t *depths = calloc(scan->stacks.count + 1, sizeof *depths);
	if (!depths)
		return tl_error_nomem();
	bool sane = true;
	for (size_t i = 0; i < scan->stacks.count && sane; i++) {
		uint32_t parent = scan->stacks.items[i].parent;
		depths[i] = parent == TL_NO_POSITION ? 0 : depths[parent] + 1;
		sane = depths[i] < MAX_DEPTH;
	}
	free(depths);
	return sane ? NULL : tl_inconsistent_store();
}

static struct tl_error *read_stacks(struct tl_scan *scan, const struct tl_query *chunk)
{
	scan->stacks.count = 0;
	struct tl_query query =
		rows_of(scan, chunk, STACKS, "SELECT id, parent_id, location_id FROM stack", 0);
	while (tl_query_next(&query))
		query.err = add_stack(scan, &query);
	TL_TRY(tl_query_finish(&query));
	return check_depths(scan);
}

static bool read_access(const struct tl_scan *scan, const struct tl_query *row,
			struct tl_access *access)
{
	int64_t kind = tl_query_integer(row, KIND);
	*access = (struct tl_access){ .latency = (uint32_t)tl_query_integer(row, LATENCY),
				      .level = (uint8_t)(kind >> 8),
				      .flags = (uint8_t)kind,
				      .location = TL_NO_POSITION };
	if (!(scan->detail & TL_DETAIL_DATA))
		return access->level < TL_LEVEL_COUNT;
	int64_t location = tl_query_integer(row, DATA_LOCATION);
	access->address = (uint64_t)tl_query_integer(row, ADDRESS);
	access->offset = kind & TL_ACCESS_SHARED ? (uint64_t)tl_query_integer(row, DATA_OFFSET) : 0;
	return access->level < TL_LEVEL_COUNT &&
	       tl_position_of(tl_query_integer(row, DATA_MODULE), scan->catalog.first_module,
			      scan->catalog.modules.count, &access->module) &&
	       (!location || tl_position_of(location, scan->first_location, scan->locations.count,
					    &access->location));
}

static bool read_weight(const struct tl_scan *scan, const struct source *source,
			const struct tl_query *row, struct tl_weight *weight)
{
	if (source == &bare_accesses) {
		*weight = (struct tl_weight){ .samples = 1 };
		return read_access(scan, row, &weight->access);
	}
	const struct tl_catalog *catalog = &scan->catalog;
	int64_t mode = tl_query_integer(row, MODE), place = tl_query_integer(row, PLACE);
	bool single = scan->detail & TL_DETAIL_SAMPLES, is_access = source->range == ACCESSES;
	*weight = (struct tl_weight){
		.event = scan->event || is_access ? scan->event : tl_query_integer(row, EVENT),
		.mode = mode > 0 && mode < TL_MODE_COUNT ? (enum tl_mode)mode : TL_MODE_UNKNOWN,
		.stack = TL_NO_POSITION,
		.cpu = single ? (int32_t)tl_query_integer_or(row, CPU, TL_NO_CPU) : TL_NO_CPU,
		.time = single && scan->filter->timed ? tl_query_integer_or(row, TIME, TL_NO_TIME)
						      : TL_NO_TIME,
		.samples = single || is_access ? 1 : tl_query_integer(row, COUNT),
		.period = is_access ? 0 : tl_query_integer(row, PERIOD),
	};
	if (is_access && !read_access(scan, row, &weight->access))
		return false;
	if (source == &leaf_totals)
		return tl_position_of(place, scan->first_location, scan->locations.count,
				      &weight->location);
	if (!tl_position_of(place, scan->first_stack, scan->stacks.count, &weight->stack))
		return false;
	weight->location = scan->stacks.items[weight->stack].location;
	if (!(scan->detail & TL_DETAIL_THREADS))
		return true;
	uint32_t thread;
	if (!tl_position_of(tl_query_integer(row, THREAD), catalog->first_thread,
			    catalog->threads.count, &thread))
		return false;
	weight->thread = &catalog->threads.items[thread];
	return true;
}

static bool passes(const struct tl_scan *scan, const struct tl_weight *weight)
{
	const struct tl_filter *filter = scan->filter;
	return (!weight->thread || weight->thread->passes) &&
	       (!filter->modes || filter->modes >> weight->mode & 1) &&
	       scan->catalog.modules.items[scan->locations.items[weight->location].module].passes &&
	       tl_numbers_allow(&filter->cpus, weight->cpu) &&
	       (!filter->timed || (weight->time >= filter->from && weight->time < filter->to));
}

static struct tl_error *visit_row(struct tl_scan *scan, const struct source *source,
				  const struct tl_query *row)
{
	struct tl_weight weight;
	if (!read_weight(scan, source, row, &weight) || weight.samples < 0 || weight.period < 0)
		return tl_inconsistent_store();
	if (++scan->visited % ROWS_PER_REPORT == 0)
		TL_TRY(tl_progress_step(scan->progress, "adding up", 0, 0));
	if (source != &bare_accesses && !passes(scan, &weight))
		return NULL;
	if (__builtin_add_overflow(scan->total_samples, weight.samples, &scan->total_samples) ||
	    (scan->event &&
	     __builtin_add_overflow(scan->total_period, weight.period, &scan->total_period)))
		return tl_inconsistent_store();
	return scan->visit(scan, &weight);
}

static struct tl_error *scan_chunk(struct tl_scan *scan, const struct tl_query *chunk)
{
	const struct source *source = scan->detail & TL_DETAIL_SAMPLES ? &samples
				      : scan->detail & (TL_DETAIL_CALLERS | TL_DETAIL_THREADS)
					      ? &stack_totals
					      : &leaf_totals;
	if (scan->detail & TL_DETAIL_ACCESSES)
		source = scan->detail & TL_DETAIL_SAMPLES ? &timed_accesses : &accesses;
	if (source == &accesses && scan->without_code && !(scan->detail & TL_DETAIL_DATA) &&
	    tl_filter_is_empty(scan->filter))
		source = &bare_accesses;
	TL_TRY(tl_catalog_read_functions(&scan->catalog, scan->db,
					 tl_query_integer(chunk, FUNCTIONS),
					 tl_query_integer(chunk, FUNCTIONS + 1)));
	TL_TRY(read_locations(scan, chunk));
	if (source != &leaf_totals)
		TL_TRY(read_stacks(scan, chunk));
	if (scan->begin_chunk)
		TL_TRY(scan->begin_chunk(scan));
	struct tl_query query = rows_of(scan, chunk, source->range, source->select, scan->event);
	while (tl_query_next(&query))
		query.err = visit_row(scan, source, &query);
	return tl_query_finish(&query);
}

struct tl_error *tl_scan_run(struct tl_scan *scan)
{
	scan->detail |= tl_filter_detail(scan->filter);
	if (scan->detail & TL_DETAIL_THREADS)
		TL_TRY(tl_catalog_read_threads(&scan->catalog, scan->db, scan->trace,
					       scan->filter));
	TL_TRY(tl_catalog_read_modules(&scan->catalog, scan->db, scan->trace, scan->filter));
	struct tl_query chunks =
		tl_query_with(scan->db,
			      "SELECT first_function, last_function, first_location, "
			      "last_location, first_stack, last_stack, first_sample, last_sample, "
			      "first_stack_total, last_stack_total, first_leaf_total, "
			      "last_leaf_total, first_access, last_access FROM chunk WHERE "
			      "trace_id = ? ORDER BY id",
			      scan->trace);
	int64_t last_seen[ACCESSES / 2 + 1] = { 0 };
	while (tl_query_next(&chunks)) {
		/* Chunks that overlapped would count samples twice. */
		for (int range = 0; range <= ACCESSES && !chunks.err; range += 2) {
			int64_t last = tl_query_integer(&chunks, range + 1);
			if (last && tl_query_integer(&chunks, range) <= last_seen[range / 2])
				chunks.err = tl_inconsistent_store();
			last_seen[range / 2] = TL_MAX(last, last_seen[range / 2]);
		}
		if (!chunks.err)
			chunks.err = scan_chunk(scan, &chunks);
	}
	tl_vec_free(&scan->locations);
	tl_vec_free(&scan->stacks);
	return tl_query_finish(&chunks);
}

void tl_scan_free(struct tl_scan *scan)
{
	tl_catalog_free(&scan->catalog);
}
