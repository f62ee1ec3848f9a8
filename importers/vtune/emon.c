#include "importers/vtune/emon.h"

#include "base/whole_lines.h"
#include "importers/vtune/measures.h"

enum {
	MAX_EVENTS = 4096
};

struct total {
	double count, ticks; /* for which it was counted */
};

struct reading {
	struct tl_names names;
	TL_VEC(struct total) totals; /* in the order of the names */
	bool is_damaged;
};

/* NAME, the clock's ticks, and a count for each CPU or unit. Each field ends in a tab. */
static struct tl_error *read_line(void *context, struct tl_whole_line line)
{
	struct reading *reading = context;
	bool is_whole = !line.is_unended && !line.is_shortened;
	const char *name = tl_next_field(&line.text, '\t');
	int64_t ticks, count;
	double sum = 0;
	if (*name < 'A' || *name > 'Z' ||
	    !tl_parse_integer(tl_next_field(&line.text, '\t'), &ticks) || ticks <= 0)
		return NULL;
	for (const char *field; is_whole && *(field = tl_next_field(&line.text, '\t'));) {
		is_whole = tl_parse_integer(field, &count) && count >= 0;
		sum += is_whole ? (double)count : 0;
	}
	if (!is_whole ||
	    (reading->totals.count == MAX_EVENTS && !tl_names_find(&reading->names, name))) {
		reading->is_damaged = true;
		return NULL;
	}
	uint32_t id;
	TL_TRY(tl_names_intern(&reading->names, name, &id));
	if (id > reading->totals.count)
		TL_TRY(tl_vec_push(&reading->totals, (struct total){ 0 }));
	reading->totals.items[id - 1].count += sum;
	reading->totals.items[id - 1].ticks += (double)ticks;
	return NULL;
}

/* The fixed events are always counted, so the longest time is that of the run. */
static struct tl_error *send_totals(struct tl_result *result, const struct reading *reading)
{
	double ticks = 0, dram_bytes = 0;
	for (size_t i = 0; i < reading->totals.count; i++)
		ticks = TL_MAX(ticks, reading->totals.items[i].ticks);
	for (uint32_t i = 0; i < reading->totals.count; i++) {
		struct total total = reading->totals.items[i];
		struct tl_event event = { .name = tl_names_text(&reading->names, i + 1) };
		TL_TRY(tl_builder_event(result->builder, &event));
		struct tl_counter counter = { .event = event.id,
					      .state = TL_COUNTED,
					      .value = total.count * (ticks / total.ticks),
					      .running =
						      total.ticks < ticks ? total.ticks / ticks : 0,
					      .time = TL_NO_TIME };
		TL_TRY(tl_builder_count(result->builder, &counter));
		dram_bytes += counter.value * tl_dram_bytes_per_count(event.name);
		result->has_counts = true;
	}
	if (!reading->totals.count || !(result->nominal_mhz > 0) || reading->is_damaged)
		return NULL;
	double seconds = ticks / result->nominal_mhz / 1e6;
	result->counted_dram_gb_per_second = dram_bytes / seconds / 1e9;
	return tl_result_add_measure(result, "time.elapsed", seconds);
}

struct tl_error *tl_result_send_emon(struct tl_result *result, const struct tl_file *file)
{
	struct reading reading = { 0 };
	struct tl_source source;
	TL_TRY(tl_file_open(file, &source));
	struct tl_error *err = tl_whole_lines_read(&source, read_line, &reading);
	if (!err)
		err = send_totals(result, &reading);
	if (!err && reading.totals.count)
		err = tl_result_note(result, TL_EVIDENCE_NOTE, file,
				     "no finalized database has the counts, so they are taken from "
				     "the driver's text");
	if (!err && reading.is_damaged)
		err = tl_result_note(result, TL_EVIDENCE_CORRUPT, file,
				     "lines that are cut short or garbled were left out");
	tl_source_close(&source);
	tl_names_free(&reading.names);
	tl_vec_free(&reading.totals);
	return err;
}
