#include "analyzer/events.h"

#include "analyzer/amount.h"
#include "base/text.h"

static void add_columns(const struct tl_stored_trace *trace, struct tl_table *table)
{
	bool sampled = false, counted = false, multiplexed = false;
	for (size_t i = 0; trace && i < trace->events.count; i++) {
		counted |= trace->events.items[i].is_counter;
		sampled |= !trace->events.items[i].is_counter;
		multiplexed |= trace->events.items[i].scale > 1;
	}
	tl_table_add_column(table, "id", "Id", TL_COLUMN_PLAIN);
	tl_table_add_column(table, "name", "Event", TL_COLUMN_NAME);
	tl_table_add_column(table, "samples", sampled && !tl_is_summed(trace) ? "Samples" : NULL,
			    TL_COLUMN_COUNT);
	tl_table_add_column(table, "period", sampled ? "Period" : NULL, TL_COLUMN_COUNT);
	tl_table_add_column(table, "count", counted ? "Count" : NULL, TL_COLUMN_COUNT);
	tl_table_add_column(table, "unit", NULL, TL_COLUMN_PLAIN);
	tl_table_add_column(table, "running_percent", multiplexed ? "Running" : NULL,
			    TL_COLUMN_PERCENT);
	tl_table_add_column(table, "measured", "Measured", TL_COLUMN_PLAIN);
}

static const char *how_measured(const struct tl_stored_event *event, struct tl_arena *strings)
{
	if (event->is_reported)
		return "as reported";
	if (event->is_counter && event->state == TL_COUNTED && event->unit)
		return tl_arena_format(strings, "counted, in %s", event->unit);
	if (event->is_counter)
		return tl_count_state_name(event->state);
	if (event->is_summed)
		return tl_arena_format(strings, "summed, in %s",
				       event->unit ? event->unit : "no stated unit");
	if (event->frequency)
		return tl_arena_format(strings, "at %s Hz", tl_grouped(event->frequency).text);
	if (event->sample_after)
		return tl_arena_format(strings, "every %s%s", tl_grouped(event->sample_after).text,
				       event->unit ? " ns" : "");
	return event->unit ? tl_arena_format(strings, "in %s", event->unit) : NULL;
}

static void add_cells(const struct tl_stored_event *event, struct tl_table *table)
{
	tl_table_add(table, tl_integer(event->id));
	tl_table_add(table, tl_string(event->name));
	tl_table_add(table, tl_integer_if(tl_event_samples(event) || !event->is_reported,
					  tl_event_samples(event)));
	tl_table_add(table, tl_integer_if(tl_event_period(event) || !event->is_reported,
					  tl_event_period(event)));
	tl_table_add(table,
		     event->state == TL_COUNTED ? tl_count_value(event->count) : TL_NULL_VALUE);
	tl_table_add(table, tl_string(event->unit));
	tl_table_add(table, event->scale > 0 ? tl_real(100 / event->scale) : TL_NULL_VALUE);
	tl_table_add(table, tl_string(how_measured(event, &table->strings)));
}

struct tl_error *tl_list_events(const struct tl_stored_trace *traces, size_t count, bool named,
				struct tl_table *table)
{

	if (named)
		tl_table_add_column(table, "trace", "Trace", TL_COLUMN_NAME);
	add_columns(traces, table);
	for (size_t t = 0; t < count; t++) {
		for (size_t i = 0; i < traces[t].events.count; i++) {
			if (named)
				tl_table_add(table, tl_string(traces[t].name));
			add_cells(&traces[t].events.items[i], table);
		}
	}
	return tl_table_check(table);
}
