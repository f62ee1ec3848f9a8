#include "analyzer/intervals.h"

#include "analyzer/amount.h"
#include "analyzer/choose.h"
#include "analyzer/rates.h"
#include "analyzer/topdown/measurements.h"

#include <math.h>

enum {
	EVENTS_FOR_PEOPLE = 6,
	MAX_CELLS = 1 << 19
};

struct intervals {
	struct tl_measurements measurements;
	const struct tl_stored_event *only; /* or NULL */
	const struct tl_stored_event *task_clock;
	struct tl_sheet sheet;
	bool has_rate[TL_CORE_COUNT][TL_RATE_COUNT];
	size_t events; /* that have a column */
	bool lacks_counts;
};

bool tl_is_counted(const struct tl_stored_trace *trace)
{
	for (size_t i = 0; i < trace->events.count && !trace->samples; i++)
		if (trace->events.items[i].is_counter)
			return true;
	return false;
}

/* Counted on a CPU, not for a program, a clock also runs while that is idle. */
static struct tl_error *find_task_clock(const struct tl_subject *subject,
					struct intervals *intervals)
{
	const struct tl_stored_trace *trace = subject->trace;
	const char *command = tl_trace_property(trace, "command");
	if (command && (strstr(command, "system wide") || strstr(command, " -a ")))
		return NULL;
	for (size_t i = 0; i < trace->events.count && !intervals->task_clock; i++)
		if (tl_starts_with(trace->events.items[i].name, "task-clock") &&
		    tl_seconds_in(trace->events.items[i].unit) > 0)
			intervals->task_clock = &trace->events.items[i];
	if (!intervals->task_clock)
		return NULL;
	struct tl_query query = tl_query_with(subject->db,
					      "SELECT 1 FROM counter WHERE event_id = ? AND (scope "
					      "GLOB 'CPU[0-9]*' OR scope GLOB '[SN][0-9]*')",
					      intervals->task_clock->id);
	if (tl_query_next(&query))
		intervals->task_clock = NULL;
	return tl_query_finish(&query);
}

static struct tl_error *find_rates(struct intervals *intervals)
{
	TL_TRY(tl_rates_define(&intervals->sheet));
	for (enum tl_core core = 0; core < TL_CORE_COUNT; core++) {
		TL_TRY(tl_measurements_enter(&intervals->measurements, 0, core, &intervals->sheet));
		for (size_t i = 0; i < TL_RATE_COUNT; i++)
			intervals->has_rate[core][i] =
				!isnan(tl_sheet_value(&intervals->sheet, tl_known_rates[i].name));
	}
	return NULL;
}

static bool is_shown(const struct intervals *intervals, const struct tl_stored_event *event)
{
	return intervals->only ? event == intervals->only : event->state != TL_NOT_SUPPORTED;
}

static void add_rate_columns(const struct intervals *intervals, enum tl_core core,
			     struct tl_table *table)
{
	for (size_t i = 0; i < TL_RATE_COUNT; i++) {
		const char *name = tl_known_rates[i].name, *title = tl_known_rates[i].heading;
		if (!intervals->has_rate[core][i])
			continue;
		if (core) {
			name = tl_arena_format(&table->strings, "%s/%s", tl_core_name(core), name);
			title = tl_arena_format(&table->strings, "%s %s", tl_core_name(core),
						title);
		}
		tl_table_add_column(table, name, title, TL_COLUMN_RATIO);
	}
}

/* An event may be counted twice, or be called as a column is. */
static struct tl_error *add_event_column(struct intervals *intervals,
					 const struct tl_stored_event *event,
					 struct tl_names *taken, struct tl_table *table)
{
	const char *name = event->name, *title = name;
	uint32_t id;
	if (tl_names_find(taken, name))
		name = tl_arena_format(&table->strings, "%s #%lld", name, (long long)event->id);
	if (event->unit)
		title = tl_arena_format(&table->strings, "%s, %s", title, event->unit);
	tl_table_add_column(table, name, intervals->events++ < EVENTS_FOR_PEOPLE ? title : NULL,
			    event->unit && strcmp(event->unit, "ns") != 0 ? TL_COLUMN_RATIO
									  : TL_COLUMN_COUNT);
	return tl_names_intern(taken, name, &id);
}

static struct tl_error *add_columns(struct intervals *intervals, struct tl_table *table)
{
	const struct tl_stored_trace *trace = intervals->measurements.trace;
	tl_table_add_column(table, "from", NULL, TL_COLUMN_RATIO);
	tl_measurements_add_columns(&intervals->measurements, table);
	tl_table_add_column(table, "cpus_in_use", intervals->task_clock ? "CPUs in use" : NULL,
			    TL_COLUMN_RATIO);
	for (enum tl_core core = 0; core < TL_CORE_COUNT; core++)
		add_rate_columns(intervals, core, table);
	struct tl_names taken = { 0 };
	struct tl_error *err = NULL;
	uint32_t id;
	for (size_t i = 0; i < table->columns.count && !err; i++)
		err = tl_names_intern(&taken, table->columns.items[i].name, &id);
	for (size_t i = 0; i < trace->events.count && !err; i++)
		if (is_shown(intervals, &trace->events.items[i]))
			err = add_event_column(intervals, &trace->events.items[i], &taken, table);
	tl_names_free(&taken);
	return tl_error_first(err, tl_table_check(table));
}

static struct tl_error *add_rates(struct intervals *intervals, uint32_t row, enum tl_core core,
				  struct tl_table *table)
{
	if (!memchr(intervals->has_rate[core], true, TL_RATE_COUNT))
		return NULL;
	TL_TRY(tl_measurements_enter(&intervals->measurements, row, core, &intervals->sheet));
	for (size_t i = 0; i < TL_RATE_COUNT; i++) {
		double rate = tl_sheet_value(&intervals->sheet, tl_known_rates[i].name);
		if (intervals->has_rate[core][i])
			tl_table_add(table, tl_real_if(isfinite(rate), rate));
	}
	return NULL;
}

static struct tl_error *add_row(struct intervals *intervals, uint32_t row, struct tl_table *table)
{
	const struct tl_measurements *measurements = &intervals->measurements;
	const struct tl_stored_trace *trace = measurements->trace;
	const struct tl_stored_event *clock = intervals->task_clock;
	struct tl_interval interval = tl_measurements_interval(measurements, row);
	double cpus = clock ? tl_measurements_count(measurements, row, clock) *
				      tl_seconds_in(clock->unit) * 1e9 /
				      ((double)interval.to - (double)interval.from)
			    : NAN;
	tl_table_add(table, tl_real((double)interval.from / 1e9));
	tl_measurements_add_cells(measurements, row, table);
	tl_table_add(table, tl_real_if(isfinite(cpus), cpus));
	for (enum tl_core core = 0; core < TL_CORE_COUNT; core++)
		TL_TRY(add_rates(intervals, row, core, table));
	for (size_t i = 0; i < trace->events.count; i++) {
		if (!is_shown(intervals, &trace->events.items[i]))
			continue;
		double count = tl_measurements_count(measurements, row, &trace->events.items[i]);
		intervals->lacks_counts |= isnan(count);
		tl_table_add(table, tl_count_value(count));
	}
	return NULL;
}

static void add_notes(struct tl_document *document, const struct intervals *intervals)
{
	if (intervals->lacks_counts)
		tl_add_sentence(document,
				"An event without a number was not counted in that "
				"interval: the program did not run, or the event had no turn.");
	if (intervals->events > EVENTS_FOR_PEOPLE)
		tl_add_sentence(document,
				"%zu more events; --event picks one, and CSV and JSON have all.",
				intervals->events - EVENTS_FOR_PEOPLE);
}

static struct tl_error *write_up(struct tl_document *document, const struct tl_subject *subject,
				 struct intervals *intervals)
{
	size_t rows = intervals->measurements.rows;
	struct tl_table *table = tl_new_table(document);
	if (!rows)
		return tl_obstruct(&document->obstacle, TL_OBSTACLE_FILTERED_OUT,
				   "no interval passes the filters");
	TL_TRY(find_task_clock(subject, intervals));
	TL_TRY(find_rates(intervals));
	TL_TRY(add_columns(intervals, table));
	size_t shown = subject->limit ? TL_MIN(rows, subject->limit) : rows;
	if (shown * table->columns.count > MAX_CELLS)
		return tl_obstruct(
			&document->obstacle, TL_OBSTACLE_TOO_LARGE,
			"its intervals have more than %s values; narrow them with "
			"--time or --event, or query the view `counters` with `tracelite sql`",
			tl_grouped(MAX_CELLS).text);
	for (uint32_t row = 1; row <= shown; row++)
		TL_TRY(add_row(intervals, row, table));
	tl_add_chosen(document, subject);
	tl_add_heading(
		document, "Counts in each interval, up to %.2f s",
		(double)tl_measurements_interval(&intervals->measurements, (uint32_t)rows).to /
			1e9);
	tl_add_table(document, "intervals", NULL, TL_FOR_ALL_FORMATS, table);
	tl_add_rows_left(document, table, rows);
	add_notes(document, intervals);
	return tl_table_check(table);
}

struct tl_error *tl_add_intervals(struct tl_document *document, const struct tl_subject *subject,
				  const char *wanted)
{
	struct intervals intervals = { 0 };
	TL_TRY(tl_measurements_obstacle(subject, true, &document->obstacle));
	if (document->obstacle.kind)
		return NULL;
	if (wanted)
		TL_TRY(tl_choose_event(subject->trace, wanted, &intervals.only));
	struct tl_error *err =
		tl_measurements_read(&intervals.measurements, subject,
				     TL_MEASURE_BY_INTERVAL | TL_MEASURE_EVERY_INTERVAL);
	if (!err)
		err = write_up(document, subject, &intervals);
	tl_sheet_free(&intervals.sheet);
	tl_measurements_free(&intervals.measurements);
	return err;
}
