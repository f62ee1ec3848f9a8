/*
 * Where the rows of a recording go: to a writer, or to a stage that passes them on.
 *
 * Each row is sent once, in the order of its table's ids. A stack is sent before anything uses
 * it. Locations, lines, functions and modules may follow their first use, up to the next flush,
 * so that names can be looked up in bulk. A module may be sent again, once more is known of it.
 * After a flush no earlier stack or location is used again, so both sides can forget them.
 * A listing follows its function and lines. An event's periods add up to less than 2^63, and so do
 * the counts of a trace's samples.
 */
#pragma once

#include "base/error.h"
#include "model/model.h"

/* What the receiver will use. Without any, samples add up by event, mode and leaf address. */
enum tl_detail {
	TL_DETAIL_NAMES = 1 << 0,
	TL_DETAIL_CALLERS = 1 << 1,
	TL_DETAIL_THREADS = 1 << 2,
	TL_DETAIL_SAMPLES = 1 << 3, /* each sample by itself */
	TL_DETAIL_MAPPINGS = 1 << 4,
	TL_DETAIL_LOGS = 1 << 5,
	TL_DETAIL_ACCESSES = 1 << 6, /* each memory sample by itself */
	TL_DETAIL_DATA = 1 << 7,     /* the addresses of those, and what lies there */
	TL_DETAIL_LINES = 1 << 8,    /* with inlined functions */
	TL_DETAIL_LISTINGS = 1 << 9,
	TL_DETAIL_DUMPS = 1 << 10,
	TL_DETAIL_LEVELS = 1 << 11, /* memory samples added up by level, flags and latency */
	TL_DETAIL_PHASES = 1 << 12, /* added up, unless each sample is wanted by itself */
	TL_DETAIL_FIELDS = 1 << 13, /* of tracepoints; only with each sample by itself */
	TL_DETAIL_TIMES = 1 << 14,  /* samples with their times; close ones may be added up */
	TL_DETAIL_ANY_MEMORY = TL_DETAIL_ACCESSES | TL_DETAIL_LEVELS,
	TL_DETAIL_ALL = 0xffff,
	/* Takes away: the samples of tracepoints that have no stacks may be left out. */
	TL_DETAIL_NO_BARE_TRACEPOINTS = 1 << 16,
	/* Takes away: one location may stand for all of its function and line. */
	TL_DETAIL_NO_ADDRESSES = 1 << 20,
	/* It holds all rows until a flush, so the sender spends time to keep less memory. */
	TL_DETAIL_THRIFT = 1 << 21,
};

struct tl_sink {
	unsigned detail;
	bool wants_flush; /* what it holds until the next flush fills its memory budget */

	struct tl_error *(*begin_trace)(struct tl_sink *sink, const char *name, const char *format);
	/* Outside a trace there are only logs and evidence, about the upload as a whole. */
	struct tl_error *(*rows)(struct tl_sink *sink, enum tl_table_id table, const void *rows,
				 size_t count);
	struct tl_error *(*flush)(struct tl_sink *sink);
	/* Implies a flush. */
	struct tl_error *(*end_trace)(struct tl_sink *sink, const struct tl_trace_totals *totals);
};

#define TL_TABLE_CASE(name, type) , struct type : TL_TABLE_##name
/* The table that rows of this type belong to. */
#define TL_TABLE_OF(rows) _Generic(*(rows)TL_EACH_TABLE(TL_TABLE_CASE, TL_NO_CASE))

#define tl_sink_rows(sink, items, count) (sink)->rows(sink, TL_TABLE_OF(items), items, count)
/* Takes a pointer to one row. */
#define tl_sink_row(sink, ...) tl_sink_rows(sink, (__VA_ARGS__), 1)

static inline struct tl_error *tl_sink_property(struct tl_sink *sink, const char *key,
						const char *value)
{
	return tl_sink_row(sink, &(struct tl_property){ .key = key, .value = value });
}

/* The same for a count, of which 0 is not worth a row. */
struct tl_error *tl_sink_count(struct tl_sink *sink, const char *key, uint64_t count);
