#include "formats/capture/writer.h"

#include <time.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/room.h"
#include "base/saturated.h"
#include "base/spool.h"
#include "formats/capture/encoder.h"
#include "formats/capture/gather.h"

/* Larger segments repeat fewer stacks; smaller ones need less memory, and lose less to damage. */
enum {
	SEGMENT_SAMPLES = TL_ROOM(1 << 19, 16),
	SEGMENT_MAPPINGS = TL_ROOM(1 << 16, 2),
	SEGMENT_BYTES = 16 << 20
};

struct writer {
	struct tl_sink sink;
	struct tl_capture_target target;
	struct tl_segment_header header;
	struct tl_capture_totals totals;

	/* The trace so far, less what is written and will not be needed again. */
	struct tl_segment held;
	struct tl_names strings;
	struct tl_arena blobs;
	uint64_t blob_bytes;
	struct tl_source early_mappings; /* whole segments of them, which wait for their modules */
	uint32_t forgotten[TL_TABLE_COUNT], highest_location;
	bool skipping; /* a trace that is not wanted */

	TL_VEC(bool) sampled_functions;

	struct tl_gatherer gatherer;
	struct tl_encoder encoder;
};

static struct writer *writer_of(struct tl_sink *sink)
{
	return (struct writer *)sink;
}

static size_t held(const struct writer *writer, enum tl_table_id table)
{
	return writer->held.tables[table].count;
}

static struct tl_error *hold(struct writer *writer, enum tl_table_id table, const void *rows,
			     size_t count);

/* Makes a field of a held row independent of the sender's memory. */
static struct tl_error *own(struct writer *writer, const struct tl_field *field, void *row)
{
	const char *pointer = tl_field_pointer(field, row);
	size_t position = held(writer, field->refers_to);
	switch (field->type) {
	case TL_FIELD_TEXT:
		TL_TRY(tl_names_keep(&writer->strings, &pointer));
		tl_field_point(field, row, pointer);
		return NULL;
	case TL_FIELD_BYTES:
		writer->blob_bytes += tl_field_get(field, row);
		tl_field_point(field, row,
			       tl_arena_copy_n(&writer->blobs, pointer, tl_field_get(field, row)));
		return tl_arena_check(&writer->blobs);
	case TL_FIELD_PART:
		tl_field_set(field, row, position + 1);
		return hold(writer, field->refers_to, pointer, 1);
	default:
		memcpy((char *)row + field->pointer, &(uintptr_t){ position }, sizeof(uintptr_t));
		return hold(writer, field->refers_to, pointer, tl_field_get(field, row));
	}
}

/* Turns ids that a flush forgets into positions among the held rows. */
TL_SPECIALISED void make_positions(struct writer *writer, const struct tl_field *field,
				   unsigned char *rows, size_t count, size_t row_size)
{
	uint32_t forgotten = writer->forgotten[field->refers_to], highest = 0;
	for (size_t i = 0; i < count; i++) {
		uint32_t *id = (uint32_t *)(rows + i * row_size + field->offset);
		*id -= *id ? forgotten : 0;
		highest = TL_MAX(highest, *id);
	}
	if (field->refers_to == TL_TABLE_LOCATION)
		writer->highest_location = TL_MAX(writer->highest_location, highest);
}

TL_SPECIALISED bool is_pointer(const struct tl_field *field)
{
	return field->coding == TL_CODING_BYTES || field->type == TL_FIELD_PART ||
	       field->type == TL_FIELD_LIST;
}

TL_SPECIALISED struct tl_error *hold_rows(struct writer *writer, enum tl_table_id id,
					  const void *rows, size_t count)
{
	const struct tl_table_def *table = &tl_tables[id];
	struct tl_rows *all = &writer->held.tables[id];
	if (all->count + count > all->capacity)
		TL_TRY(tl_segment_reserve(&writer->held, id, all->count + count));
	unsigned char *copies =
		memcpy(tl_row_at(id, all->items, all->count), rows, count * table->row_size);
	all->count += count;
#pragma GCC unroll 16
	for (size_t position = 0; position < table->field_count; position++) {
		const struct tl_field *field = &table->fields[position];
		if (field->kept == TL_IN_STORE)
			continue;
		if (field->type == TL_FIELD_REFERENCE &&
		    tl_tables[field->refers_to].ids == TL_FORGOTTEN_IDS)
			make_positions(writer, field, copies, count, table->row_size);
		for (size_t i = 0; is_pointer(field) && i < count; i++)
			if (tl_field_pointer(field, copies + i * table->row_size))
				TL_TRY(own(writer, field, copies + i * table->row_size));
	}
	return NULL;
}

/* Unlike other texts, these are many and of no use once written, so they go with the blobs. */
static struct tl_error *hold_payloads(struct writer *writer, const struct tl_payload *payloads,
				      size_t count)
{
	struct tl_rows *all = &writer->held.tables[TL_TABLE_PAYLOAD];
	if (all->count + count > all->capacity)
		TL_TRY(tl_segment_reserve(&writer->held, TL_TABLE_PAYLOAD, all->count + count));
	for (size_t i = 0; i < count; i++) {
		struct tl_payload *copy = tl_row_at(TL_TABLE_PAYLOAD, all->items, all->count++);
		copy->json = tl_arena_copy(&writer->blobs, payloads[i].json);
		writer->blob_bytes += strlen(payloads[i].json);
	}
	return tl_arena_check(&writer->blobs);
}

static struct tl_error *hold(struct writer *writer, enum tl_table_id table, const void *rows,
			     size_t count)
{
	if (!count)
		return NULL;
	switch (table) {
	case TL_TABLE_SAMPLE:
		return hold_rows(writer, TL_TABLE_SAMPLE, rows, count);
	case TL_TABLE_PAYLOAD:
		return hold_payloads(writer, rows, count);
	case TL_TABLE_STACK:
		return hold_rows(writer, TL_TABLE_STACK, rows, count);
	case TL_TABLE_LOCATION:
		return hold_rows(writer, TL_TABLE_LOCATION, rows, count);
	default:
		return hold_rows(writer, table, rows, count);
	}
}

/* Halves the selection until its segments are small enough. Only the last gets `closing`. */
static struct tl_error *write_selection(struct writer *writer, struct tl_selection selection,
					bool closing)
{
	struct tl_trace *trace = held(writer, TL_TABLE_TRACE)
					 ? tl_segment_row(&writer->held, TL_TABLE_TRACE, 0)
					 : NULL;
	struct tl_segment_header header = writer->header;
	if (trace)
		trace->ended = closing;
	header.trace = trace ? (uint32_t)writer->totals.traces : 0;
	header.flags = (closing && !trace ? TL_SEGMENT_IS_LAST : 0) |
		       (writer->target.max_segment ? TL_SEGMENT_IS_SPLIT : 0);
	selection.all_events = !writer->target.drops_unused_events;
	selection.all_modules = closing && !writer->target.keeps_sample;
	TL_TRY(tl_gather(&writer->gatherer, &writer->held, &selection));
	TL_TRY(tl_encode_segment(&writer->encoder, &writer->gatherer, header));
	const struct tl_bytes *bytes = &writer->encoder.result;
	if (bytes->count &&
	    (!writer->target.max_segment || bytes->count <= writer->target.max_segment)) {
		writer->header.sequence++;
		return writer->target.write(writer->target.context, bytes->items, bytes->count);
	}
	struct tl_selection front = selection;
	size_t rows = 0;
	for (enum tl_table_id table = 0; table < TL_TABLE_COUNT; table++) {
		size_t count = selection.end[table] - selection.first[table];
		/* The odd rows go to either side in turn. */
		selection.first[table] = front.end[table] =
			front.first[table] + (count + 1 - rows % 2) / 2;
		rows += count;
	}
	if (rows < 1U + !closing)
		return tl_error_new(
			TL_E_LIMIT,
			"a part cannot be made smaller than %zu bytes; give a larger --split",
			bytes->count);
	TL_TRY(write_selection(writer, front, false));
	return write_selection(writer, selection, closing);
}

/* Content that refers to more than events: to threads, code or stacks. */
static bool tells_of_processes(enum tl_table_id table)
{
	TL_EACH_FIELD (field, table)
		if (field->type == TL_FIELD_REFERENCE && field->refers_to != TL_TABLE_EVENT)
			return tl_is_content(table);
	return false;
}

static void filter_phases(struct writer *writer)
{
	const struct tl_segment *rows = &writer->held;
	size_t kept = 0;
	for (size_t i = 0; i < held(writer, TL_TABLE_PHASE); i++) {
		struct tl_phase *phase = tl_segment_row(rows, TL_TABLE_PHASE, i);
		const struct tl_thread *waker =
			phase->waker ? tl_segment_row(rows, TL_TABLE_THREAD, phase->waker - 1)
				     : NULL;
		if (writer->target.keeps_phase(
			    writer->target.context, phase,
			    tl_segment_row(rows, TL_TABLE_THREAD, phase->thread - 1), waker))
			memmove(tl_segment_row(rows, TL_TABLE_PHASE, kept++), phase, sizeof *phase);
	}
	writer->held.tables[TL_TABLE_PHASE].count = kept;
}

static int64_t held_samples(const struct writer *writer)
{
	uint64_t count = 0;
	for (size_t i = 0; i < held(writer, TL_TABLE_SAMPLE); i++)
		count += tl_sample_count(tl_segment_row(&writer->held, TL_TABLE_SAMPLE, i));
	return (int64_t)count;
}

static struct tl_error *apply_filter(struct writer *writer)
{
	const struct tl_segment *rows = &writer->held;
	size_t kept = 0;
	bool keeps_dump = false;
	int64_t before = held_samples(writer);
	TL_TRY(tl_vec_resize(&writer->sampled_functions, held(writer, TL_TABLE_FUNCTION) + 1));
	for (size_t i = 0; i < held(writer, TL_TABLE_SAMPLE); i++) {
		const struct tl_sample *row = tl_segment_row(rows, TL_TABLE_SAMPLE, i);
		const struct tl_stack *stack = tl_segment_row(rows, TL_TABLE_STACK, row->stack - 1);
		const struct tl_location *leaf =
			tl_segment_row(rows, TL_TABLE_LOCATION, stack->location - 1);
		if (!writer->target.keeps_sample(
			    writer->target.context, row,
			    tl_segment_row(rows, TL_TABLE_EVENT, row->event - 1),
			    tl_segment_row(rows, TL_TABLE_THREAD, row->thread - 1),
			    tl_segment_row(rows, TL_TABLE_MODULE, leaf->module - 1)))
			continue;
		writer->sampled_functions.items[leaf->function ? leaf->function : leaf->unnamed] =
			true;
		keeps_dump |= row->dump != NULL;
		memmove(tl_segment_row(rows, TL_TABLE_SAMPLE, kept++), row, sizeof *row);
	}
	writer->held.tables[TL_TABLE_SAMPLE].count = kept;
	writer->totals.left_out =
		tl_saturated_sum(writer->totals.left_out, before - held_samples(writer));
	if (!keeps_dump) /* else all modules go along */
		writer->held.tables[TL_TABLE_DUMP].count = 0;
	kept = 0;
	for (size_t i = 0; i < held(writer, TL_TABLE_LISTING); i++) {
		const struct tl_listing *listing = tl_segment_row(rows, TL_TABLE_LISTING, i);
		if (writer->sampled_functions.items[listing->function])
			memmove(tl_segment_row(rows, TL_TABLE_LISTING, kept++), listing,
				sizeof *listing);
	}
	writer->held.tables[TL_TABLE_LISTING].count = kept;
	filter_phases(writer);
	/* Any other such rows would tell of the processes that were left out. */
	for (enum tl_table_id table = 0; table < TL_TABLE_COUNT; table++)
		if (table != TL_TABLE_SAMPLE && table != TL_TABLE_LISTING &&
		    table != TL_TABLE_PHASE && tells_of_processes(table))
			writer->held.tables[table].count = 0;
	return NULL;
}

static struct tl_error *write_mappings_at(struct writer *writer, uint64_t offset)
{
	struct tl_rows *rows = &writer->held.tables[TL_TABLE_MAPPING];
	size_t size;
	TL_TRY(tl_segment_reserve(&writer->held, TL_TABLE_MAPPING, SEGMENT_MAPPINGS));
	TL_TRY(tl_source_read(&writer->early_mappings, offset, rows->items,
			      SEGMENT_MAPPINGS * sizeof(struct tl_mapping), &size));
	rows->count = size / sizeof(struct tl_mapping);
	return write_selection(
		writer, (struct tl_selection){ .end[TL_TABLE_MAPPING] = rows->count }, false);
}

/* They come before the samples, but modules do not, so they cannot be written at once. */
static struct tl_error *set_mappings_aside(struct writer *writer)
{
	struct tl_rows *rows = &writer->held.tables[TL_TABLE_MAPPING];
	TL_TRY(tl_spool_add(&writer->early_mappings, rows->items,
			    rows->count * sizeof(struct tl_mapping)));
	rows->count = 0;
	return NULL;
}

static struct tl_error *write_early_mappings(struct writer *writer)
{
	TL_TRY(set_mappings_aside(writer));
	for (uint64_t offset = 0; offset < writer->early_mappings.size;
	     offset += SEGMENT_MAPPINGS * sizeof(struct tl_mapping))
		TL_TRY(write_mappings_at(writer, offset));
	tl_vec_free(&writer->held.tables[TL_TABLE_MAPPING]);
	tl_source_close(&writer->early_mappings);
	writer->early_mappings = (struct tl_source){ 0 };
	return NULL;
}

static struct tl_error *write_held(struct writer *writer, bool closing)
{
	struct tl_selection all = { 0 };
	size_t rows = 0;
	/* A first segment that is small lets a reader find the second, should it be damaged. */
	if (!writer->header.sequence && held(writer, TL_TABLE_TRACE))
		TL_TRY(write_selection(writer, all, false));
	if (writer->target.keeps_sample)
		TL_TRY(apply_filter(writer));
	if (writer->early_mappings.size)
		TL_TRY(write_early_mappings(writer));
	for (enum tl_table_id table = 0; table < TL_TABLE_COUNT; table++)
		if (tl_is_content(table))
			rows += all.end[table] = held(writer, table);
	writer->totals.samples = tl_saturated_sum(writer->totals.samples, held_samples(writer));
	writer->totals.phases += (int64_t)held(writer, TL_TABLE_PHASE);
	if (rows || closing)
		TL_TRY(write_selection(writer, all, closing));
	for (enum tl_table_id table = 0; table < TL_TABLE_COUNT; table++)
		if (!tl_tables[table].ids && table != TL_TABLE_TRACE && table != TL_TABLE_PROPERTY)
			writer->held.tables[table].count = 0;
	tl_arena_free(&writer->blobs);
	writer->blob_bytes = 0;
	/* Before the next segment is written, the sender needs the room to look up its names. */
	tl_gatherer_free(&writer->gatherer);
	tl_encoder_free(&writer->encoder);
	writer->sink.wants_flush = false;
	return NULL;
}

static struct tl_error *begin_trace(struct tl_sink *sink, const char *name, const char *format)
{
	struct writer *writer = writer_of(sink);
	TL_TRY(write_held(writer, false));
	writer->skipping = writer->target.keeps_trace &&
			   !writer->target.keeps_trace(writer->target.context, name);
	writer->totals.traces += !writer->skipping;
	memset(writer->forgotten, 0, sizeof writer->forgotten);
	writer->highest_location = 0;
	return writer->skipping ? NULL
				: hold(writer, TL_TABLE_TRACE,
				       &(struct tl_trace){ .name = name, .format = format }, 1);
}

/* For modules, which may be sent again, and functions: the texts of both seldom repeat. */
static struct tl_error *hold_by_id(struct writer *writer, enum tl_table_id table, const void *row)
{
	struct tl_rows *all = &writer->held.tables[table];
	uint32_t id = *(const uint32_t *)row;
	if (id > all->count)
		TL_TRY(tl_vec_resize_(&all->items, &all->count, &all->capacity, id,
				      tl_tables[table].row_size));
	return tl_row_update(table, tl_row_at(table, all->items, id - 1), row,
			     &writer->strings.arena);
}

/* Whether a held row refers to one that is still to come, as it may until a flush. */
static bool waits_for_names(const struct writer *writer)
{
	for (enum tl_table_id table = 0; table < TL_TABLE_COUNT; table++)
		if (held(writer, table) && tells_of_processes(table))
			return true;
	return false;
}

static struct tl_error *add_rows(struct tl_sink *sink, enum tl_table_id table, const void *rows,
				 size_t count)
{
	struct writer *writer = writer_of(sink);
	if (writer->skipping)
		return NULL;
	if (table == TL_TABLE_MODULE || table == TL_TABLE_FUNCTION) {
		for (size_t i = 0; i < count; i++)
			TL_TRY(hold_by_id(writer, table, tl_row_at(table, rows, i)));
		return NULL;
	}
	if (table == TL_TABLE_MAPPING && count && held(writer, table) >= SEGMENT_MAPPINGS)
		TL_TRY(set_mappings_aside(writer));
	TL_TRY(hold(writer, table, rows, count));
	if (table == TL_TABLE_LOG && writer->blob_bytes >= SEGMENT_BYTES &&
	    !waits_for_names(writer))
		return write_held(writer, false);
	if (table != TL_TABLE_SAMPLE && table != TL_TABLE_PHASE)
		return NULL;
	sink->wants_flush =
		held(writer, table) >= SEGMENT_SAMPLES || writer->blob_bytes >= SEGMENT_BYTES;
	/* A replayed trace has its names already, and cannot be asked to flush. */
	return sink->wants_flush && writer->highest_location <= held(writer, TL_TABLE_LOCATION)
		       ? write_held(writer, false)
		       : NULL;
}

static struct tl_error *flush(struct tl_sink *sink)
{
	struct writer *writer = writer_of(sink);
	TL_TRY(write_held(writer, false));
	for (enum tl_table_id table = 0; table < TL_TABLE_COUNT; table++) {
		if (tl_tables[table].ids != TL_FORGOTTEN_IDS)
			continue;
		writer->forgotten[table] += (uint32_t)held(writer, table);
		writer->held.tables[table].count = 0;
	}
	writer->highest_location = 0;
	return NULL;
}

static struct tl_error *end_trace(struct tl_sink *sink, const struct tl_trace_totals *totals)
{
	struct writer *writer = writer_of(sink);
	if (!writer->skipping) {
		((struct tl_trace *)tl_segment_row(&writer->held, TL_TABLE_TRACE, 0))->totals =
			*totals;
		TL_TRY(write_held(writer, true));
	}
	tl_segment_clear(&writer->held);
	tl_names_free(&writer->strings);
	writer->skipping = false;
	writer->sampled_functions.count = 0;
	return NULL;
}

static uint64_t new_capture_id(void)
{
	struct {
		struct timespec now;
		uint64_t process;
	} seed = { .process = (uint64_t)getpid() };
	clock_gettime(CLOCK_REALTIME, &seed.now);
	return tl_digest_of(&seed, sizeof seed).low;
}

struct tl_error *tl_capture_writer_create(const struct tl_capture_target *target,
					  struct tl_sink **result)
{
	struct writer *writer = calloc(1, sizeof *writer);
	*result = writer ? &writer->sink : NULL;
	if (!writer)
		return tl_error_nomem();
	writer->target = *target;
	writer->header.capture = new_capture_id();
	writer->sink = (struct tl_sink){
		/* Mappings would tell of the processes that a filter leaves out. */
		.detail = TL_DETAIL_ALL & ~(target->keeps_sample ? TL_DETAIL_MAPPINGS : 0U),
		.begin_trace = begin_trace,
		.rows = add_rows,
		.flush = flush,
		.end_trace = end_trace,
	};
	return NULL;
}

struct tl_error *tl_capture_writer_finish(struct tl_sink *sink, struct tl_capture_totals *totals)
{
	*totals = writer_of(sink)->totals;
	return write_held(writer_of(sink), true);
}

void tl_capture_writer_destroy(struct tl_sink *sink)
{
	struct writer *writer = writer_of(sink);
	if (!writer)
		return;
	tl_segment_free(&writer->held);
	tl_names_free(&writer->strings);
	tl_arena_free(&writer->blobs);
	tl_source_close(&writer->early_mappings);
	tl_vec_free(&writer->sampled_functions);
	tl_gatherer_free(&writer->gatherer);
	tl_encoder_free(&writer->encoder);
	free(writer);
}
