#include "formats/store/reader.h"

#include <zstd.h>

#include "base/vec.h"
#include "formats/store/chunk.h"

enum {
	ROWS_PER_REPORT = 1 << 16
};

/* The rows of one table that may be referred to. */
struct ids {
	int64_t first;
	uint32_t count, forgotten;
};

struct event_state {
	uint64_t period;
	enum tl_count_state state; /* of its readings that have no value */
};

struct reader {
	sqlite3 *db;
	struct tl_sink *sink;
	struct tl_progress *progress;
	bool inconsistent;
	uint64_t rows;
	struct trace {
		struct ids events, threads, modules, functions, lines, locations, stacks;
	} ids;
	TL_VEC(struct event_state) events;
	struct tl_query accesses, dumps; /* each stands on the row of a sample still to come */
	bool has_access, has_dump;
	TL_VEC(struct tl_mark) marks;
	unsigned char unpacked[TL_MAX(TL_LOG_PART_SIZE, TL_MAX_DUMP)];
};

typedef struct tl_error *row_sender(struct reader *reader, const struct tl_query *row);

static struct tl_error *send_rows(struct reader *reader, struct tl_query query, row_sender *send)
{
	while (tl_query_next(&query)) {
		query.err = send(reader, &query);
		if (!query.err && ++reader->rows % ROWS_PER_REPORT == 0)
			query.err = tl_progress_step(reader->progress, "reading", 0, 0);
	}
	return tl_query_finish(&query);
}

/* Sends a thing, unless building it met a wrong id. */
#define SEND(reader, member, thing)                                                                \
	((reader)->inconsistent ? tl_inconsistent_store()                                          \
				: (reader)->sink->member((reader)->sink, thing))

static uint32_t next_id(struct reader *reader, struct ids *ids, const struct tl_query *row)
{
	int64_t id = tl_query_integer(row, 0);
	ids->first = ids->count ? ids->first : id;
	reader->inconsistent |=
		(uint64_t)id - (uint64_t)ids->first != ids->count || ids->count == INT32_MAX;
	return ++ids->count;
}

static uint32_t required(struct reader *reader, const struct ids *ids, const struct tl_query *row,
			 int column)
{
	uint32_t position;
	reader->inconsistent |=
		!tl_position_of(tl_query_integer(row, column), ids->first, ids->count, &position) ||
		position < ids->forgotten;
	return position + 1;
}

static uint32_t optional(struct reader *reader, const struct ids *ids, const struct tl_query *row,
			 int column)
{
	return tl_query_integer(row, column) ? required(reader, ids, row, column) : 0;
}

static uint64_t bits(const struct tl_query *row, int column)
{
	return (uint64_t)tl_query_integer(row, column);
}

static uint8_t below(struct reader *reader, uint64_t limit, const struct tl_query *row, int column)
{
	reader->inconsistent |= bits(row, column) >= limit;
	return (uint8_t)bits(row, column);
}

static int64_t or_none(const struct tl_query *row, int column)
{
	int64_t value = tl_query_integer_or(row, column, -1);
	return TL_MAX(value, -1);
}

static struct tl_error *send_property(struct reader *reader, const struct tl_query *row)
{
	return reader->sink->property(reader->sink, tl_query_text_or(row, 0, ""),
				      tl_query_text_or(row, 1, ""));
}

static struct tl_error *send_event(struct reader *reader, const struct tl_query *row)
{
	struct tl_event event = { next_id(reader, &reader->ids.events, row),
				  tl_query_text_or(row, 1, "?"),
				  tl_query_text(row, 2),
				  tl_query_text(row, 3),
				  bits(row, 4),
				  bits(row, 5),
				  tl_query_real(row, 6) };

	bool unsupported =
		strcmp(tl_query_text_or(row, 7, ""), tl_count_state_name(TL_NOT_SUPPORTED)) == 0;
	TL_TRY(tl_vec_push(
		&reader->events,
		(struct event_state){ .state = unsupported ? TL_NOT_SUPPORTED : TL_NOT_COUNTED }));
	return SEND(reader, event, &event);
}

static struct tl_error *send_thread(struct reader *reader, const struct tl_query *row)
{
	struct tl_thread thread = { next_id(reader, &reader->ids.threads, row),
				    (int32_t)or_none(row, 1), (int32_t)or_none(row, 2),
				    tl_query_text(row, 3), tl_query_text(row, 4) };
	return SEND(reader, thread, &thread);
}

static struct tl_error *send_module(struct reader *reader, const struct tl_query *row)
{
	struct tl_module module = {
		.id = next_id(reader, &reader->ids.modules, row),
		.name = tl_query_text_or(row, 1, TL_UNKNOWN_MODULE),
		.path = tl_query_text(row, 2),
		.build_id = tl_query_text(row, 3),
		.anchor = tl_query_text(row, 4),
		.symbols = tl_symbols_named(tl_query_text_or(row, 5, "")),
		.symbol_file = tl_query_text(row, 6),
		.kind = below(reader, TL_BINARY_KIND_COUNT, row, 7),
		.guest = bits(row, 8),
		.address = bits(row, 9),
		.size = bits(row, 10),
	};
	return SEND(reader, module, &module);
}

static struct tl_error *send_mapping(struct reader *reader, const struct tl_query *row)
{
	struct tl_mapping mapping = { (int32_t)or_none(row, 0),
				      required(reader, &reader->ids.modules, row, 1),
				      bits(row, 2),
				      bits(row, 3),
				      bits(row, 4),
				      or_none(row, 5),
				      or_none(row, 6),
				      bits(row, 7) };
	return SEND(reader, mapping, &mapping);
}

static struct tl_error *send_function(struct reader *reader, const struct tl_query *row)
{
	struct tl_function function = { next_id(reader, &reader->ids.functions, row),
					required(reader, &reader->ids.modules, row, 1),
					tl_query_text_or(row, 2, "?"),
					tl_query_text(row, 3),
					bits(row, 4),
					bits(row, 5) };
	return SEND(reader, function, &function);
}

static struct tl_error *send_line(struct reader *reader, const struct tl_query *row)
{
	struct tl_line line = { .inlined = optional(reader, &reader->ids.functions, row, 1),
				.caller = optional(reader, &reader->ids.lines, row, 2),
				.number = (uint32_t)bits(row, 3),
				.file = tl_query_text(row, 4) };
	line.id = next_id(reader, &reader->ids.lines, row);
	reader->inconsistent |= !line.inlined != !line.caller;
	return SEND(reader, line, &line);
}

static struct tl_error *send_listing(struct reader *reader, const struct tl_query *row)
{
	struct tl_arena strings = { 0 };
	struct tl_query marks = tl_query_with(reader->db,
					      "SELECT address, line_id, text, target FROM mark "
					      "WHERE id BETWEEN ? AND ? ORDER BY id LIMIT ?",
					      tl_query_integer(row, 4), tl_query_integer(row, 5),
					      2 * (int64_t)tl_query_value(row, 3).size);
	reader->marks.count = 0;
	while (tl_query_next(&marks))
		marks.err = tl_vec_push(
			&reader->marks,
			(struct tl_mark){ bits(&marks, 0),
					  optional(reader, &reader->ids.lines, &marks, 1),
					  tl_arena_copy(&strings, tl_query_text(&marks, 2)),
					  tl_arena_copy(&strings, tl_query_text(&marks, 3)) });
	struct tl_value code = tl_query_value(row, 3);
	struct tl_listing listing = { required(reader, &reader->ids.functions, row, 0),
				      (uint32_t)bits(row, 1),
				      bits(row, 2),
				      (const unsigned char *)code.bytes,
				      code.size,
				      reader->marks.items,
				      reader->marks.count };
	reader->inconsistent |= code.type != TL_BLOB || !code.size || code.size > TL_MAX_LISTING;
	struct tl_error *err = tl_error_first(tl_query_finish(&marks), tl_arena_check(&strings));
	err = err ? err : SEND(reader, listing, &listing);
	tl_arena_free(&strings);
	return err;
}

static struct tl_error *send_location(struct reader *reader, const struct tl_query *row)
{
	struct tl_location location = { next_id(reader, &reader->ids.locations, row),
					required(reader, &reader->ids.modules, row, 1),
					optional(reader, &reader->ids.functions, row, 2),
					optional(reader, &reader->ids.lines, row, 3),
					(int32_t)or_none(row, 4),
					bits(row, 5) };
	return SEND(reader, location, &location);
}

static struct tl_error *send_stack(struct reader *reader, const struct tl_query *row)
{
	struct tl_stack stack = { .parent = optional(reader, &reader->ids.stacks, row, 1),
				  .location = required(reader, &reader->ids.locations, row, 2),
				  .cut = below(reader, TL_CUT_COUNT, row, 3) };
	stack.id = next_id(reader, &reader->ids.stacks, row);
	return SEND(reader, stack, &stack);
}

static size_t unpack(struct reader *reader, const struct tl_query *row, int column, size_t limit)
{
	struct tl_value packed = tl_query_value(row, column);
	size_t size = ZSTD_decompress(reader->unpacked, limit, packed.bytes, packed.size);
	reader->inconsistent |= ZSTD_isError(size);
	return size;
}

static struct tl_access access_at(struct reader *reader, const struct tl_query *row)
{
	return (struct tl_access){ bits(row, 1),
				   (uint32_t)bits(row, 2),
				   below(reader, TL_LEVEL_COUNT, row, 3),
				   (uint8_t)bits(row, 4),
				   required(reader, &reader->ids.modules, row, 5),
				   optional(reader, &reader->ids.locations, row, 6),
				   bits(row, 7) };
}

static struct tl_error *send_sample(struct reader *reader, const struct tl_query *row)
{
	struct tl_sample sample = { or_none(row, 1),
				    bits(row, 2),
				    required(reader, &reader->ids.events, row, 3),
				    required(reader, &reader->ids.threads, row, 4),
				    required(reader, &reader->ids.stacks, row, 5),
				    (int16_t)or_none(row, 6),
				    below(reader, TL_MODE_COUNT, row, 7) };
	struct tl_access access;
	struct tl_dump dump = { reader->unpacked };
	if (reader->has_access && bits(&reader->accesses, 0) == bits(row, 0)) {
		access = access_at(reader, &reader->accesses);
		sample.access = &access;
		reader->has_access = tl_query_next(&reader->accesses);
	}
	if (reader->has_dump && bits(&reader->dumps, 0) == bits(row, 0)) {
		dump.size = unpack(reader, &reader->dumps, 1, TL_MAX_DUMP);
		sample.dump = &dump;
		reader->has_dump = tl_query_next(&reader->dumps);
	}
	if (reader->inconsistent || sample.period > INT64_MAX ||
	    (reader->events.items[sample.event - 1].period += sample.period) > INT64_MAX)
		return tl_inconsistent_store();
	return reader->sink->samples(reader->sink, &sample, 1);
}

static struct tl_error *send_samples(struct reader *reader, const struct tl_chunk *chunk)
{
	reader->accesses = tl_chunk_rows(reader->db, chunk, TL_RANGE_ACCESSES,
					 "SELECT sample_id, address, latency, level, flags, "
					 "module_id, location_id, offset FROM access",
					 "");
	reader->dumps = tl_chunk_rows(reader->db, chunk, TL_RANGE_DUMPS,
				      "SELECT sample_id, zstd FROM dump", "");
	reader->has_access =
		reader->sink->detail & TL_DETAIL_ANY_MEMORY && tl_query_next(&reader->accesses);
	reader->has_dump = reader->sink->detail & TL_DETAIL_DUMPS && tl_query_next(&reader->dumps);
	struct tl_error *err = send_rows(reader,
					 tl_chunk_rows(reader->db, chunk, TL_RANGE_SAMPLES,
						       "SELECT id, time, period, event_id, "
						       "thread_id, stack_id, cpu, mode FROM sample",
						       ""),
					 send_sample);
	err = tl_error_first(err, tl_query_finish(&reader->accesses));
	return tl_error_first(err, tl_query_finish(&reader->dumps));
}

static struct tl_error *send_chunk(void *context, const struct tl_chunk *chunk)
{
	static const struct {
		enum tl_range range;
		row_sender *send;
		const char *select;
	} tables[] = {
		{ TL_RANGE_FUNCTIONS, send_function,
		  "SELECT id, module_id, name, symbol, offset, size FROM function" },
		{ TL_RANGE_LINES, send_line,
		  "SELECT id, inlined_id, caller_id, number, "
		  "(SELECT path FROM source WHERE source.id = source_id) FROM line" },
		{ TL_RANGE_LISTINGS, send_listing,
		  "SELECT function_id, machine, address, code, first_mark, last_mark FROM "
		  "listing" },
		{ TL_RANGE_LOCATIONS, send_location,
		  "SELECT id, module_id, function_id, line_id, pid, offset FROM location" },
		{ TL_RANGE_STACKS, send_stack,
		  "SELECT id, parent_id, location_id, cut FROM stack" },
	};
	struct reader *reader = context;
	for (size_t i = 0; i < TL_COUNT(tables); i++)
		TL_TRY(send_rows(
			reader,
			tl_chunk_rows(reader->db, chunk, tables[i].range, tables[i].select, ""),
			tables[i].send));
	TL_TRY(send_samples(reader, chunk));
	reader->ids.locations.forgotten = reader->ids.locations.count;
	reader->ids.stacks.forgotten = reader->ids.stacks.count;
	return reader->sink->flush(reader->sink);
}

static struct tl_error *send_counter(struct reader *reader, const struct tl_query *row)
{
	struct tl_counter counter = { required(reader, &reader->ids.events, row, 0),
				      TL_COUNTED,
				      tl_query_real(row, 1),
				      tl_query_real(row, 2),
				      or_none(row, 3),
				      tl_query_text(row, 4) };
	if (!reader->inconsistent && tl_query_value(row, 1).type == TL_NULL)
		counter.state = reader->events.items[counter.event - 1].state;
	return SEND(reader, counter, &counter);
}

static struct tl_error *send_log(struct reader *reader, const struct tl_query *row)
{
	struct tl_log_part part = { tl_query_text_or(row, 0, ""), bits(row, 1), reader->unpacked,
				    unpack(reader, row, 2, TL_LOG_PART_SIZE) };
	return SEND(reader, log, &part);
}

static struct tl_error *send_evidence(struct reader *reader, const struct tl_query *row)
{
	struct tl_evidence evidence = { tl_evidence_named(tl_query_text_or(row, 0, "")),
					tl_query_text(row, 1),
					tl_query_text_or(row, 2, ""),
					bits(row, 3),
					bits(row, 4),
					bits(row, 5),
					or_none(row, 6) >= 0,
					or_none(row, 6),
					true };
	return SEND(reader, evidence, &evidence);
}

/* `trace` is 0 for those about the upload. */
static struct tl_error *send_notes(struct reader *reader, int64_t trace)
{
	if (reader->sink->detail & TL_DETAIL_LOGS)
		TL_TRY(send_rows(
			reader,
			tl_query_with(reader->db,
				      "SELECT name, offset, zstd FROM attachment "
				      "WHERE trace_id IS nullif(?, 0) AND kind = 'log' ORDER BY id",
				      trace),
			send_log));
	return send_rows(reader,
			 tl_query_with(reader->db,
				       "SELECT kind, file, detail, offset, size, count, time "
				       "FROM evidence WHERE trace_id IS nullif(?, 0) ORDER BY id",
				       trace),
			 send_evidence);
}

static struct tl_error *send_trace(struct reader *reader, const struct tl_query *row)
{
	static const struct {
		row_sender *send;
		const char *sql;
	} tables[] = {
		{ send_property, "SELECT key, value FROM property WHERE trace_id = ? ORDER BY id" },
		{ send_event,
		  "SELECT id, name, encoding, unit, frequency, sample_after, scale, state "
		  "FROM event WHERE trace_id = ? ORDER BY id" },
		{ send_thread, "SELECT id, pid, tid, name, process_name FROM thread WHERE trace_id "
			       "= ? ORDER BY id" },
		{ send_module, "SELECT id, name, path, build_id, anchor, symbols, symbol_file, "
			       "kind, guest, address, size "
			       "FROM module WHERE trace_id = ? ORDER BY id" },
	};
	int64_t trace = tl_query_integer(row, 0);
	const struct ids *events = &reader->ids.events, *modules = &reader->ids.modules;
	reader->ids = (struct trace){ 0 };
	reader->events.count = 0;
	TL_TRY(reader->sink->begin_trace(reader->sink, tl_query_text_or(row, 1, "?"),
					 tl_query_text_or(row, 2, "?")));
	for (size_t i = 0; i < TL_COUNT(tables); i++)
		TL_TRY(send_rows(reader, tl_query_with(reader->db, tables[i].sql, trace),
				 tables[i].send));
	if (reader->sink->detail & TL_DETAIL_MAPPINGS)
		TL_TRY(send_rows(
			reader,
			tl_query_with(
				reader->db,
				"SELECT pid, module_id, address, size, offset, time, until, shared "
				"FROM mapping WHERE module_id >= ?1 AND module_id - ?1 < ?2 ORDER "
				"BY id",
				modules->first, modules->count),
			send_mapping));
	TL_TRY(tl_store_visit_chunks(reader->db, trace, send_chunk, reader));
	TL_TRY(send_rows(
		reader,
		tl_query_with(
			reader->db,
			"SELECT event_id, value, running, time, scope "
			"FROM counter WHERE event_id >= ?1 AND event_id - ?1 < ?2 ORDER BY id",
			events->first, events->count),
		send_counter));
	TL_TRY(send_notes(reader, trace));
	return reader->sink->end_trace(reader->sink,
				       &(struct tl_trace_totals){ or_none(row, 3), bits(row, 4) });
}

struct tl_error *tl_store_replay(sqlite3 *db, struct tl_sink *sink, struct tl_progress *progress)
{
	struct reader *reader = calloc(1, sizeof *reader);
	if (!reader)
		return tl_error_nomem();
	reader->db = db;
	reader->sink = sink;
	reader->progress = progress;
	struct tl_error *err = send_rows(
		reader,
		tl_query_start(db,
			       "SELECT id, name, format, duration, lost FROM trace ORDER BY id"),
		send_trace);
	err = err ? err : send_notes(reader, 0);
	tl_vec_free(&reader->events);
	tl_vec_free(&reader->marks);
	free(reader);
	return err;
}
