#include "cli/batch/result.h"

#include <stdio.h>
#include <sys/stat.h>

enum {
	LAYOUT = 1,
	SUMMARISED_FUNCTIONS = 20
};

#define ADD_ROW(rows, table, ...)                                                                  \
	add_row(rows, table, (const struct tl_value[]){ __VA_ARGS__ },                             \
		sizeof((const struct tl_value[]){ __VA_ARGS__ }) / sizeof(struct tl_value))

struct tl_error *save_result(const char *folder, const char *name, const struct result *result)
{
	struct tl_bytes out = { 0 };
	tl_bytes_varint(&out, LAYOUT);
	tl_bytes_varint(&out, result->fingerprint);
	tl_bytes_varint(&out, result->report_size);
	tl_bytes_varint(&out, result->complete);
	put_value(&out, tl_string(result->failure));
	tl_bytes_add(&out, result->rows.next, result->rows.left);
	struct tl_error *err =
		save_state(path_in(folder, RESULTS "/%s", stem_of(name).text).text, &out);
	tl_bytes_free(&out);
	return err;
}

struct tl_error *load_result(const char *folder, const char *name, struct tl_bytes *memory,
			     struct result *result)
{
	*result = (struct result){ 0 };
	TL_TRY(load_state(path_in(folder, RESULTS "/%s", stem_of(name).text).text, memory));
	struct tl_cursor c = tl_cursor_over(memory->items, memory->count, false);
	if (tl_cursor_varint(&c) != LAYOUT)
		return NULL;
	result->fingerprint = tl_cursor_varint(&c);
	result->report_size = tl_cursor_varint(&c);
	result->complete = tl_cursor_varint(&c);
	struct tl_value failure = take_value(&c);
	result->failure = failure.type == TL_TEXT ? failure.bytes : NULL;
	result->rows = c;
	result->exists = !c.overrun;
	return NULL;
}

struct path report_path(const char *name)
{
	return path_in(REPORTS, "%s.html", stem_of(name).text);
}

const char *why_not_done(const char *folder, const char *name, const struct result *result)
{
	struct stat status;
	if (!result->exists || result->failure)
		return result->exists ? result->failure
				      : "its shard stopped before it got this far";
	bool is_there = stat(path_in(folder, "%s", report_path(name).text).text, &status) == 0 &&
			(uint64_t)status.st_size == result->report_size;
	return is_there ? NULL : "its report was removed or changed; run the batch again";
}

static void add_row(struct tl_bytes *rows, enum summary_table table, const struct tl_value *values,
		    size_t count)
{
	tl_bytes_varint(rows, table);
	tl_bytes_varint(rows, count);
	for (size_t i = 0; i < count; i++)
		put_value(rows, values[i]);
}

struct tl_error *add_trace_rows(void *rows, const struct study *study)
{
	const struct tl_stored_trace *trace = study->question.trace;
	const struct tl_table *functions = &study->functions.table;
	size_t ranked = study->missing[PART_HOTSPOTS]
				? 0
				: TL_MIN(tl_table_rows(functions), (size_t)SUMMARISED_FUNCTIONS);
	const char *cpu = tl_trace_property(trace, "cpu.name");
	struct tl_value name = tl_string(trace->name),
			event = tl_string(ranked ? study->event->name : NULL);
	ADD_ROW(rows, SUMMARY_TRACES, name, tl_string(trace->format), tl_boolean(trace->complete),
		tl_integer(trace->samples), tl_integer(trace->lost),
		tl_real_if(trace->duration != TL_NO_TIME, (double)trace->duration / 1e9),
		tl_string(tl_trace_property(trace, "tool.name")),
		tl_string(cpu ? cpu : tl_trace_property(trace, "cpu.id")),
		tl_string(tl_trace_property(trace, "host.name")),
		tl_string(tl_trace_property(trace, "os.release")), event,
		ranked ? tl_table_cell(functions, 0, "function") : TL_NULL_VALUE);
	for (size_t i = 0; i < trace->properties.count; i++)
		ADD_ROW(rows, SUMMARY_PROPERTIES, name, tl_string(trace->properties.items[i].key),
			tl_string(trace->properties.items[i].value));
	for (size_t row = 0; row < ranked; row++)
		ADD_ROW(rows, SUMMARY_HOTSPOTS, name, event, tl_integer((int64_t)row + 1),
			tl_table_cell(functions, row, "function"),
			tl_table_cell(functions, row, "module"),
			tl_table_cell(functions, row, "samples"),
			tl_table_cell(functions, row, "percent"));
	return tl_bytes_check(rows);
}

void add_finding_rows(struct tl_bytes *rows, const struct tl_findings *findings)
{
	for (size_t i = 0; i < findings->list.count; i++) {
		const struct tl_finding *finding = &findings->list.items[i];
		ADD_ROW(rows, SUMMARY_FINDINGS, tl_string(finding->kind->id),
			tl_string(tl_severity_names[finding->severity]),
			tl_string(finding->summary),
			tl_string(finding->listed ? finding->evidence->text : NULL),
			tl_string(finding->cause ? finding->cause->id : NULL));
	}
}
