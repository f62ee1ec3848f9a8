#include "analyzer/topdown/measurements.h"

#include "base/text.h"

#include <math.h>

/* Twice this is about 3, the most samples that 95% confidence allows for where none was seen. */
#define DEVIATION_OF_NO_SAMPLES 1.5

enum {
	IDLE_PID = 0
};

struct tl_counted_row {
	int64_t key[2]; /* time, and the scope's name among the entities */
	int64_t start;
};

static struct tl_error *add(struct tl_measurements *measurements, uint32_t row, int64_t event,
			    double count, int64_t samples)
{
	const struct tl_stored_trace *trace = measurements->trace;
	uint32_t key[2] = { row };
	if (!trace->events.count ||
	    !tl_position_of(event, trace->events.items->id, trace->events.count, &key[1]))
		return tl_inconsistent_store();
	struct tl_measurement *entry = tl_map_intern(&measurements->entries, key, NULL);
	if (!entry)
		return tl_error_nomem();
	entry->count += count;
	entry->samples += samples;
	measurements->rows = TL_MAX(measurements->rows, row);
	return NULL;
}

static struct tl_error *begin_chunk(struct tl_scan *scan)
{
	return tl_grouping_begin_chunk(&((struct tl_measurements *)scan->context)->grouping);
}

static struct tl_error *visit(struct tl_scan *scan, const struct tl_weight *weight)
{
	struct tl_measurements *measurements = scan->context;
	if (measurements->without_idle && weight->thread->pid == IDLE_PID) {
		measurements->idle_samples += weight->samples;
		return NULL;
	}
	TL_TRY(add(measurements, 0, weight->event, (double)weight->period, weight->samples));
	if (!measurements->grouping.keys.count)
		return NULL;
	uint32_t circumstance, group;
	TL_TRY(tl_grouping_circumstance(&measurements->grouping, weight, &circumstance));
	TL_TRY(tl_grouping_find(&measurements->grouping, circumstance, weight->location, &group));
	return add(measurements, group + 1, weight->event, (double)weight->period, weight->samples);
}

/* --time selects an interval by its middle. */
static struct tl_error *add_reading(struct tl_measurements *measurements,
				    const struct tl_filter *filter, const struct tl_query *reading,
				    struct tl_interval interval)
{
	int64_t middle = interval.from + (interval.to - interval.from) / 2;
	bool is_counted = tl_query_value(reading, 3).type != TL_NULL;
	int64_t event = tl_query_integer(reading, 0),
		time = tl_query_integer_or(reading, 1, TL_NO_TIME), cpu;
	const char *scope = tl_query_text(reading, 2);
	if (time == TL_NO_TIME && (measurements->by_interval || filter->timed))
		return tl_error_new(
			TL_E_NO_ANSWER,
			"its counts have no intervals; record with `perf stat -I 1000`");
	if (!scope && (measurements->by_scope || filter->cpus.count))
		return tl_error_new(TL_E_NO_ANSWER,
				    "its counts are not per CPU; record with `perf stat -a -A`");
	if (!scope || !tl_parse_integer(scope + strspn(scope, "CPU"), &cpu))
		cpu = TL_NO_CPU;
	if (!tl_numbers_allow(&filter->cpus, cpu) ||
	    (filter->timed && (middle < filter->from || middle >= filter->to)))
		return NULL;
	if (is_counted)
		TL_TRY(add(measurements, 0, event, tl_query_real(reading, 3), 1));
	if (!measurements->by_interval && !measurements->by_scope)
		return NULL;
	uint32_t name;
	TL_TRY(tl_names_intern(&measurements->scan.entities.names,
			       measurements->by_scope ? scope : NULL, &name));
	int64_t key[2] = { measurements->by_interval ? time : 0, name };
	struct tl_counted_row *row = tl_map_intern(&measurements->counted_rows, key, NULL);
	if (!row)
		return tl_error_nomem();
	row->start = interval.from;
	measurements->rows = (uint32_t)measurements->counted_rows.count;
	return is_counted ? add(measurements, tl_map_position(&measurements->counted_rows, row) + 1,
				event, tl_query_real(reading, 3), 1)
			  : NULL;
}

static struct tl_error *read_counts(struct tl_measurements *measurements,
				    const struct tl_subject *subject)
{
	const struct tl_filter *filter = subject->filter;
	measurements->by_scope = tl_keys_have(&subject->keys, TL_KEY_CPU);
	/* An interval in which an event of its core type was not counted would skew the sums. */
	struct tl_query query = tl_query_with(
		subject->db,
		"WITH own AS NOT MATERIALIZED (SELECT c.*, "
		"(e.name LIKE 'cpu_atom/%') + 2 * (e.name LIKE 'cpu_lowpower/%') AS kind "
		"FROM counter c JOIN event e ON e.id = c.event_id "
		"WHERE e.trace_id = ?1 AND (c.value NOT NULL OR ?2 AND c.time NOT NULL)), "
		"seen AS (SELECT time, kind, count(DISTINCT event_id) AS events FROM own "
		"WHERE time NOT NULL GROUP BY time, kind), "
		"most AS (SELECT kind, max(events) AS events FROM seen GROUP BY kind) "
		"SELECT event_id, time, scope, value, (time, kind) IN (SELECT time, kind FROM seen "
		"JOIN most USING (kind) WHERE seen.events < most.events) "
		"FROM own ORDER BY id",
		subject->trace->id, measurements->every_interval);
	for (int64_t start = 0, end = 0; tl_query_next(&query);) {
		int64_t time = tl_query_integer(&query, 1);
		start = time > end ? end : start;
		end = TL_MAX(time, end);
		if (tl_query_integer(&query, 4) && !measurements->every_interval)
			measurements->has_partial_intervals = true;
		else
			query.err = add_reading(measurements, filter, &query,
						(struct tl_interval){ .from = start, .to = end });
	}
	return tl_query_finish(&query);
}

static unsigned usual_exclusions(const struct tl_measurements *measurements)
{
	size_t events_with[TL_EXCLUSION_SETS] = { 0 };
	for (size_t i = 0; i < measurements->names.count; i++) {
		const struct tl_stored_event *event = &measurements->trace->events.items[i];
		const struct tl_event_name *name = &measurements->names.items[i];
		/* Software events and other PMUs count either way, whatever the core was limited
		 * to. */
		if (!event->unit && !strchr(name->text, '/') &&
		    (event->samples || event->state == TL_COUNTED))
			events_with[name->exclusions]++;
	}
	unsigned usual = 0;
	for (unsigned set = 1; set < TL_EXCLUSION_SETS; set++)
		usual = events_with[set] > events_with[usual] ? set : usual;
	return usual;
}

static bool names_threads(const struct tl_filter *filter)
{
	return tl_filter_detail(filter) & TL_DETAIL_THREADS;
}

struct tl_error *tl_measurements_obstacle(const struct tl_subject *subject, bool by_interval,
					  struct tl_obstacle *obstacle)
{
	const struct tl_filter *filter = subject->filter;
	bool sampled = subject->trace->samples != 0;
	bool needs_samples = subject->keys.count > tl_keys_have(&subject->keys, TL_KEY_CPU) ||
			     names_threads(filter) || filter->modes || filter->modules.count;
	if (!sampled && needs_samples)
		return tl_obstruct_trace(obstacle, TL_OBSTACLE_NOT_RECORDED,
					 "holds counts, which can be told apart only by interval "
					 "and CPU; record samples for the rest");
	if (sampled && by_interval)
		return tl_obstruct_trace(
			obstacle, TL_OBSTACLE_NOT_RECORDED,
			"holds samples, which have no intervals; pick a stretch with --time");
	return NULL;
}

struct tl_error *tl_measurements_read(struct tl_measurements *measurements,
				      const struct tl_subject *subject, unsigned measuring)
{
	const struct tl_stored_trace *trace = subject->trace;
	*measurements =
		(struct tl_measurements){ .trace = trace,
					  .sampled = trace->samples != 0,
					  .by_interval = measuring & TL_MEASURE_BY_INTERVAL,
					  .every_interval = measuring & TL_MEASURE_EVERY_INTERVAL };
	for (size_t i = 0; i < trace->events.count; i++)
		TL_TRY(tl_vec_push(&measurements->names,
				   tl_event_name_of(trace->events.items[i].name)));
	measurements->exclusions = usual_exclusions(measurements);
	if (!measurements->sampled)
		return read_counts(measurements, subject);
	measurements->scan = tl_subject_scan(subject, measurements);
	measurements->scan.event = 0;
	measurements->without_idle =
		measuring & TL_MEASURE_WITHOUT_IDLE && !names_threads(subject->filter);
	if (measurements->without_idle)
		measurements->scan.detail |= TL_DETAIL_THREADS;
	measurements->scan.begin_chunk = begin_chunk;
	measurements->scan.visit = visit;
	measurements->grouping =
		(struct tl_grouping){ .keys = subject->keys, .scan = &measurements->scan };
	return tl_scan_run(&measurements->scan);
}

static const struct tl_measurement *entry_of(const struct tl_measurements *measurements,
					     uint32_t row, size_t event)
{
	return tl_map_find(&measurements->entries, ((uint32_t[]){ row, (uint32_t)event }));
}

double tl_measurements_count(const struct tl_measurements *measurements, uint32_t row,
			     const struct tl_stored_event *event)
{
	const struct tl_measurement *entry =
		entry_of(measurements, row, (size_t)(event - measurements->trace->events.items));
	return entry ? entry->count : NAN;
}

struct tl_interval tl_measurements_interval(const struct tl_measurements *measurements,
					    uint32_t row)
{
	const struct tl_counted_row *counted = &measurements->counted_rows.items[row - 1];
	return (struct tl_interval){ .from = counted->start, .to = counted->key[0] };
}

bool tl_measurements_have(const struct tl_measurements *measurements, enum tl_core core)
{
	for (size_t i = 0; i < measurements->names.count; i++) {
		const struct tl_measurement *entry = entry_of(measurements, 0, i);
		if (measurements->names.items[i].core == core && entry && entry->count > 0)
			return true;
	}
	return false;
}

bool tl_measurements_mix_cores(const struct tl_measurements *measurements)
{
	const char *first = NULL;
	for (size_t i = 0; i < measurements->names.count; i++) {
		const struct tl_event_name *name = &measurements->names.items[i];
		const struct tl_measurement *entry = entry_of(measurements, 0, i);
		if (name->core || !*name->core_pmu || !entry || entry->count <= 0)
			continue;
		if (first && strcmp(first, name->core_pmu) != 0)
			return true;
		first = name->core_pmu;
	}
	return false;
}

/* Without them, its samples do not tell how often it occurred. */
static bool is_printed_without_periods(const struct tl_stored_trace *trace,
				       const struct tl_stored_event *event)
{
	return event->period <= event->samples && strcmp(trace->format, "script") == 0;
}

struct tl_error *tl_measurements_enter(const struct tl_measurements *measurements, uint32_t row,
				       enum tl_core core, struct tl_sheet *sheet)
{
	tl_sheet_forget_measurements(sheet);
	for (size_t i = 0; i < measurements->names.count; i++) {
		const struct tl_stored_event *event = &measurements->trace->events.items[i];
		const struct tl_measurement *entry = entry_of(measurements, row, i);
		if (measurements->names.items[i].core != core ||
		    event->is_counter == measurements->sampled ||
		    measurements->names.items[i].exclusions != measurements->exclusions ||
		    is_printed_without_periods(measurements->trace, event))
			continue;
		double per_sample = event->samples
					    ? (double)event->period / (double)event->samples
					    : (double)event->sample_after * fmax(event->scale, 1);
		double deviation = 0;
		if (measurements->sampled)
			deviation = entry ? entry->count / sqrt((double)entry->samples)
					  : DEVIATION_OF_NO_SAMPLES * per_sample;
		/* An event that was set up and never sampled is about 0,
		 * if its period bounds it. */
		if (entry || deviation > 0)
			TL_TRY(tl_sheet_measure(sheet, measurements->names.items[i].text,
						entry ? entry->count : 0, deviation));
	}
	return NULL;
}

void tl_measurements_add_columns(const struct tl_measurements *measurements, struct tl_table *table)
{
	if (measurements->sampled)
		tl_grouping_add_columns(&measurements->grouping, table);
	if (measurements->by_interval)
		tl_table_add_column(table, "time", "Until", TL_COLUMN_RATIO);
	if (measurements->by_scope)
		tl_table_add_column(table, "cpu", "CPU", TL_COLUMN_NAME);
}

void tl_measurements_add_cells(const struct tl_measurements *measurements, uint32_t row,
			       struct tl_table *table)
{
	if (measurements->sampled)
		tl_grouping_add_cells(&measurements->grouping, row - 1, table);
	if (measurements->by_interval)
		tl_table_add(
			table,
			tl_real((double)measurements->counted_rows.items[row - 1].key[0] / 1e9));
	if (measurements->by_scope)
		tl_table_add(table,
			     tl_string(tl_names_text(
				     &measurements->scan.entities.names,
				     (uint32_t)measurements->counted_rows.items[row - 1].key[1])));
}

void tl_measurements_free(struct tl_measurements *measurements)
{
	tl_vec_free(&measurements->names);
	tl_map_free(&measurements->entries);
	tl_map_free(&measurements->counted_rows);
	tl_grouping_free(&measurements->grouping);
	tl_scan_free(&measurements->scan);
}
