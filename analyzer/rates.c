#include "analyzer/rates.h"

#include "analyzer/topdown/sheet.h"

#include <math.h>

static const struct rate {
	const char *name, *title, *formula;
} rates[] = {
	{ "ipc", "instructions per cycle", "instructions / cycles" },
	{ "branch_miss_percent", "branches mispredicted, %", "100 * branch_misses / branches" },
	{ "cache_miss_percent", "cache references missed, %",
	  "100 * cache_misses / cache_references" },
	{ "l1d_miss_percent", "L1 data loads missed, %",
	  "100 * l1_dcache_load_misses / l1_dcache_loads" },
	{ "llc_miss_percent", "last-level loads missed, %", "100 * llc_load_misses / llc_loads" },
	{ "dtlb_miss_percent", "data TLB loads missed, %", "100 * dtlb_load_misses / dtlb_loads" },
};

static struct tl_error *add_rates(const struct tl_stored_trace *trace, enum tl_core core,
				  struct tl_sheet *sheet, struct tl_table *table)
{
	for (size_t i = 0; i < trace->events.count; i++) {
		const struct tl_stored_event *event = &trace->events.items[i];
		struct tl_event_name name = tl_event_name_of(event->name);
		if (event->state == TL_COUNTED && name.core == core &&
		    name.privilege == tl_event_name_of(trace->events.items->name).privilege)
			TL_TRY(tl_sheet_measure(sheet, name.text, event->count, 0));
	}
	for (const struct rate *rate = rates; rate < rates + TL_COUNT(rates); rate++) {
		TL_TRY(tl_sheet_define(sheet, rate->name, rate->formula, NULL));
		double value = tl_sheet_value(sheet, rate->name);
		if (isnan(value))
			continue;
		const char *title = core ? tl_arena_format(&table->strings, "%s: %s",
							   tl_core_name(core), rate->title)
					 : rate->title;
		TL_TABLE_ADD(table, tl_string(tl_core_name(core)), tl_string(rate->name),
			     tl_real(value), tl_string(title));
	}
	return tl_table_check(table);
}

struct tl_error *tl_rates(const struct tl_stored_trace *trace, struct tl_table *table)
{
	static const struct tl_column columns[] = {
		{ "core" }, { "name" }, { "value", "Rate", TL_COLUMN_RATIO }, { "meaning", "Of" }
	};
	*table = (struct tl_table){ 0 };
	tl_table_add_columns(table, columns, TL_COUNT(columns));
	for (enum tl_core core = 0; core < TL_CORE_COUNT; core++) {
		struct tl_sheet sheet = { 0 };
		struct tl_error *err = add_rates(trace, core, &sheet, table);
		tl_sheet_free(&sheet);
		TL_TRY(err);
	}
	return NULL;
}
