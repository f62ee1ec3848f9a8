#include "formats/capture/segment.h"

#define FIELD(name, member, kind, ...)                                                             \
	{                                                                                          \
		name, offsetof(ROW, member), sizeof(((ROW *)0)->member), kind, __VA_ARGS__         \
	}
#define NUMBER(member, coding) FIELD(#member, member, TL_FIELD_UNSIGNED, TL_CODING_##coding)
#define SIGNED(member, coding) FIELD(#member, member, TL_FIELD_SIGNED, TL_CODING_##coding)
#define FLAG(member) FIELD(#member, member, TL_FIELD_BOOL, TL_CODING_PLAIN)
#define REAL(member) FIELD(#member, member, TL_FIELD_REAL, TL_CODING_PLAIN)
#define CHOICE(member, count)                                                                      \
	FIELD(#member, member, TL_FIELD_UNSIGNED, TL_CODING_PLAIN, .limit = (count))
#define STRING(member, needed)                                                                     \
	FIELD(#member, member, TL_FIELD_STRING, TL_CODING_BYTES, .required = (needed))
#define BLOB(member, most)                                                                         \
	FIELD(#member, member, TL_FIELD_BLOB, TL_CODING_BYTES, .limit = (most) + 1)
#define REFERENCE(member, table, needed)                                                           \
	FIELD(#member, member, TL_FIELD_UNSIGNED, TL_CODING_NOVEL, TL_CAPTURE_##table, needed)
#define FORMAT(name, ...)                                                                          \
	{                                                                                          \
		name, sizeof(ROW), (const struct tl_field[])                                       \
		{                                                                                  \
			__VA_ARGS__,                                                               \
			{                                                                          \
				0                                                                  \
			}                                                                          \
		}                                                                                  \
	}

enum {
	OPTIONAL,
	NEEDED
};

/* clang-format off */
const struct tl_table_format tl_capture_tables[TL_CAPTURE_TABLES] = {
#define ROW struct tl_capture_trace
	FORMAT("trace", STRING(name, NEEDED), STRING(format, NEEDED), FLAG(ended),
	       FIELD("duration", totals.duration, TL_FIELD_SIGNED, TL_CODING_PLAIN),
	       FIELD("lost", totals.lost, TL_FIELD_UNSIGNED, TL_CODING_PLAIN)),
#undef ROW
#define ROW struct tl_capture_property
	FORMAT("property", STRING(key, NEEDED), STRING(value, NEEDED)),
#undef ROW
#define ROW struct tl_event
	FORMAT("event", NUMBER(id, DELTA), STRING(name, NEEDED), STRING(encoding, OPTIONAL),
	       STRING(unit, OPTIONAL), NUMBER(frequency, PLAIN), NUMBER(sample_after, PLAIN),
	       REAL(scale)),
#undef ROW
#define ROW struct tl_thread
	FORMAT("thread", NUMBER(id, DELTA), SIGNED(pid, DELTA), SIGNED(tid, DELTA),
	       STRING(name, OPTIONAL), STRING(process_name, OPTIONAL)),
#undef ROW
#define ROW struct tl_module
	FORMAT("module", NUMBER(id, DELTA), STRING(name, NEEDED), STRING(path, OPTIONAL),
	       STRING(build_id, OPTIONAL), STRING(anchor, OPTIONAL),
	       CHOICE(symbols, TL_SYMBOLS_COUNT), STRING(symbol_file, OPTIONAL),
	       CHOICE(kind, TL_BINARY_KIND_COUNT), FLAG(guest), NUMBER(address, PLAIN),
	       NUMBER(size, PLAIN)),
#undef ROW
#define ROW struct tl_function
	FORMAT("function", NUMBER(id, DELTA), REFERENCE(module, MODULE, NEEDED),
	       STRING(name, NEEDED), STRING(symbol, OPTIONAL), NUMBER(offset, PLAIN),
	       NUMBER(size, PLAIN)),
#undef ROW
#define ROW struct tl_line
	FORMAT("line", NUMBER(id, DELTA), REFERENCE(inlined, FUNCTION, OPTIONAL),
	       REFERENCE(caller, LINE, OPTIONAL), NUMBER(number, PLAIN), STRING(file, OPTIONAL)),
#undef ROW
#define ROW struct tl_location
	FORMAT("location", REFERENCE(module, MODULE, NEEDED),
	       REFERENCE(function, FUNCTION, OPTIONAL), REFERENCE(line, LINE, OPTIONAL),
	       SIGNED(pid, PLAIN), NUMBER(offset, PLAIN)),
#undef ROW
#define ROW struct tl_stack
	FORMAT("stack", REFERENCE(parent, STACK, OPTIONAL), REFERENCE(location, LOCATION, NEEDED),
	       CHOICE(cut, TL_CUT_COUNT)),
#undef ROW
#define ROW struct tl_access
	FORMAT("access", NUMBER(address, DELTA), NUMBER(latency, PLAIN),
	       CHOICE(level, TL_LEVEL_COUNT), NUMBER(flags, PLAIN),
	       REFERENCE(module, MODULE, NEEDED), REFERENCE(location, LOCATION, OPTIONAL),
	       NUMBER(offset, PLAIN)),
#undef ROW
#define ROW struct tl_dump
	FORMAT("dump", { "bytes", 0, sizeof(ROW), TL_FIELD_BLOB, TL_CODING_BYTES,
			 .limit = TL_MAX_DUMP + 1 }),
#undef ROW
#define ROW struct tl_mark
	FORMAT("mark", NUMBER(address, DELTA), REFERENCE(line, LINE, OPTIONAL),
	       STRING(text, OPTIONAL), STRING(target, OPTIONAL)),
#undef ROW
#define ROW struct tl_capture_sample
	FORMAT("sample", SIGNED(time, DELTA), NUMBER(period, DELTA), REFERENCE(event, EVENT, NEEDED),
	       REFERENCE(thread, THREAD, NEEDED), REFERENCE(stack, STACK, NEEDED),
	       REFERENCE(access, ACCESS, OPTIONAL), REFERENCE(dump, DUMP, OPTIONAL),
	       SIGNED(cpu, PLAIN), CHOICE(mode, TL_MODE_COUNT)),
#undef ROW
#define ROW struct tl_capture_listing
	FORMAT("listing", REFERENCE(function, FUNCTION, NEEDED), NUMBER(machine, PLAIN),
	       NUMBER(address, PLAIN), BLOB(code, TL_MAX_LISTING), NUMBER(mark_count, PLAIN)),
#undef ROW
#define ROW struct tl_mapping
	FORMAT("mapping", SIGNED(pid, DELTA), REFERENCE(module, MODULE, NEEDED),
	       NUMBER(address, DELTA), NUMBER(size, PLAIN), NUMBER(offset, PLAIN),
	       SIGNED(time, DELTA), SIGNED(until, DELTA), FLAG(shared)),
#undef ROW
#define ROW struct tl_counter
	FORMAT("counter", REFERENCE(event, EVENT, NEEDED), CHOICE(state, TL_COUNTED + 1),
	       REAL(value), REAL(running), SIGNED(time, DELTA), STRING(scope, OPTIONAL)),
#undef ROW
#define ROW struct tl_capture_log
	FORMAT("log", STRING(file, NEEDED), NUMBER(offset, PLAIN), BLOB(text, TL_LOG_PART_SIZE)),
#undef ROW
#define ROW struct tl_evidence
	FORMAT("evidence", CHOICE(kind, TL_EVIDENCE_KIND_COUNT), STRING(file, OPTIONAL),
	       STRING(detail, NEEDED), NUMBER(offset, PLAIN), NUMBER(size, PLAIN),
	       NUMBER(count, PLAIN), FLAG(timed), SIGNED(time, DELTA)),
};
/* clang-format on */

struct tl_error *tl_segment_resize(struct tl_segment *segment, enum tl_capture_table table,
				   size_t count)
{
	struct tl_rows *rows = &segment->tables[table];
	return tl_vec_resize_(&rows->items, &rows->count, &rows->capacity, count,
			      tl_capture_tables[table].row_size);
}

struct tl_error *tl_segment_add(struct tl_segment *segment, enum tl_capture_table table,
				const void *row)
{
	struct tl_rows *rows = &segment->tables[table];
	size_t size = tl_capture_tables[table].row_size;
	if (rows->count == rows->capacity)
		TL_TRY(tl_vec_grow(&rows->items, &rows->capacity, rows->count + 1, size));
	memcpy(rows->items + rows->count++ * size, row, size);
	return NULL;
}

void tl_segment_clear(struct tl_segment *segment)
{
	for (size_t i = 0; i < TL_CAPTURE_TABLES; i++)
		segment->tables[i].count = 0;
}

void tl_segment_free(struct tl_segment *segment)
{
	for (size_t i = 0; i < TL_CAPTURE_TABLES; i++)
		tl_vec_free(&segment->tables[i]);
}
