#include "formats/capture/writer.h"

#include <time.h>
#include <unistd.h>

#include "base/hash.h"
#include "formats/capture/encoder.h"
#include "formats/capture/gather.h"

/* Larger segments repeat fewer stacks; smaller ones need less memory, and lose less to damage. */
enum {
	SEGMENT_SAMPLES = 1 << 19,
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
	uint32_t forgotten_locations, forgotten_stacks, highest_location;
	bool skipping; /* a trace that is not wanted */

	TL_VEC(bool) sampled_functions;

	struct tl_gatherer gatherer;
	struct tl_encoder encoder;
};

static struct writer *writer_of(struct tl_sink *sink)
{
	return (struct writer *)sink;
}

static size_t held(const struct writer *writer, enum tl_capture_table table)
{
	return writer->held.tables[table].count;
}

static struct tl_error *own_bytes(struct writer *writer, enum tl_capture_table table, void *row)
{
	for (const struct tl_field *field = tl_capture_tables[table].fields; field->name; field++) {
		if (field->type == TL_FIELD_STRING)
			TL_TRY(tl_names_keep(&writer->strings, tl_field_at(field, row)));
		if (field->type != TL_FIELD_BLOB)
			continue;
		struct tl_dump *blob = tl_field_at(field, row);
		blob->bytes = (const unsigned char *)tl_arena_copy_n(
			&writer->blobs, (const char *)blob->bytes, blob->size);
		writer->blob_bytes += blob->size;
	}
	return tl_arena_check(&writer->blobs);
}

static struct tl_error *hold(struct writer *writer, enum tl_capture_table table, const void *row)
{
	if (writer->skipping)
		return NULL;
	TL_TRY(tl_segment_add(&writer->held, table, row));
	return own_bytes(writer, table,
			 tl_segment_row(&writer->held, table, held(writer, table) - 1));
}

/* Halves the selection until its segments are small enough. Only the last gets `closing`. */
static struct tl_error *write_selection(struct writer *writer, struct tl_selection selection,
					bool closing)
{
	struct tl_capture_trace *trace =
		held(writer, TL_CAPTURE_TRACE) ? tl_segment_row(&writer->held, TL_CAPTURE_TRACE, 0)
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
	TL_TRY(tl_encode_segment(&writer->encoder, &writer->gatherer.segment, header));
	const struct tl_bytes *bytes = &writer->encoder.result;
	if (bytes->count &&
	    (!writer->target.max_segment || bytes->count <= writer->target.max_segment)) {
		writer->header.sequence++;
		return writer->target.write(writer->target.context, bytes->items, bytes->count);
	}
	struct tl_selection front = selection;
	size_t rows = 0;
	for (enum tl_capture_table table = TL_CAPTURE_SAMPLE; table < TL_CAPTURE_TABLES; table++) {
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

static struct tl_error *apply_filter(struct writer *writer)
{
	const struct tl_segment *rows = &writer->held;
	size_t kept = 0;
	TL_TRY(tl_vec_resize(&writer->sampled_functions, held(writer, TL_CAPTURE_FUNCTION) + 1));
	for (size_t i = 0; i < held(writer, TL_CAPTURE_SAMPLE); i++) {
		const struct tl_capture_sample *row = tl_segment_row(rows, TL_CAPTURE_SAMPLE, i);
		const struct tl_stack *stack =
			tl_segment_row(rows, TL_CAPTURE_STACK, row->stack - 1);
		const struct tl_location *leaf =
			tl_segment_row(rows, TL_CAPTURE_LOCATION, stack->location - 1);
		if (!writer->target.keeps_sample(
			    writer->target.context,
			    &(struct tl_sample){
				    .time = row->time, .cpu = row->cpu, .mode = row->mode },
			    tl_segment_row(rows, TL_CAPTURE_EVENT, row->event - 1),
			    tl_segment_row(rows, TL_CAPTURE_THREAD, row->thread - 1),
			    tl_segment_row(rows, TL_CAPTURE_MODULE, leaf->module - 1)))
			continue;
		writer->sampled_functions.items[leaf->function] = true;
		memmove(tl_segment_row(rows, TL_CAPTURE_SAMPLE, kept++), row, sizeof *row);
	}
	writer->totals.left_out += (int64_t)(held(writer, TL_CAPTURE_SAMPLE) - kept);
	writer->held.tables[TL_CAPTURE_SAMPLE].count = kept;
	kept = 0;
	for (size_t i = 0; i < held(writer, TL_CAPTURE_LISTING); i++) {
		const struct tl_capture_listing *listing =
			tl_segment_row(rows, TL_CAPTURE_LISTING, i);
		if (writer->sampled_functions.items[listing->function])
			memmove(tl_segment_row(rows, TL_CAPTURE_LISTING, kept++), listing,
				sizeof *listing);
	}
	writer->held.tables[TL_CAPTURE_LISTING].count = kept;
	return NULL;
}

static struct tl_error *write_held(struct writer *writer, bool closing)
{
	struct tl_selection all = { 0 };
	size_t rows = 0;
	/* A first segment that is small lets a reader find the second, should it be damaged. */
	if (!writer->header.sequence && held(writer, TL_CAPTURE_TRACE))
		TL_TRY(write_selection(writer, all, false));
	if (writer->target.keeps_sample)
		TL_TRY(apply_filter(writer));
	for (enum tl_capture_table table = TL_CAPTURE_SAMPLE; table < TL_CAPTURE_TABLES; table++)
		rows += all.end[table] = held(writer, table);
	writer->totals.samples += (int64_t)held(writer, TL_CAPTURE_SAMPLE);
	if (rows || closing)
		TL_TRY(write_selection(writer, all, closing));
	for (enum tl_capture_table table = TL_CAPTURE_ACCESS; table < TL_CAPTURE_TABLES; table++)
		writer->held.tables[table].count = 0;
	tl_arena_free(&writer->blobs);
	writer->blob_bytes = 0;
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
	writer->forgotten_locations = writer->forgotten_stacks = writer->highest_location = 0;
	return hold(writer, TL_CAPTURE_TRACE, &(struct tl_capture_trace){ name, format });
}

static struct tl_error *add_property(struct tl_sink *sink, const char *key, const char *value)
{
	return hold(writer_of(sink), TL_CAPTURE_PROPERTY,
		    &(struct tl_capture_property){ key, value });
}

#define HOLD_AS_IT_IS(thing, table)                                                                \
	static struct tl_error *add_##thing(struct tl_sink *sink, const struct tl_##thing *row)    \
	{                                                                                          \
		return hold(writer_of(sink), table, row);                                          \
	}

HOLD_AS_IT_IS(event, TL_CAPTURE_EVENT)
HOLD_AS_IT_IS(thread, TL_CAPTURE_THREAD)
HOLD_AS_IT_IS(mapping, TL_CAPTURE_MAPPING)
HOLD_AS_IT_IS(function, TL_CAPTURE_FUNCTION)
HOLD_AS_IT_IS(line, TL_CAPTURE_LINE)
HOLD_AS_IT_IS(location, TL_CAPTURE_LOCATION)
HOLD_AS_IT_IS(counter, TL_CAPTURE_COUNTER)
HOLD_AS_IT_IS(evidence, TL_CAPTURE_EVIDENCE)

static struct tl_error *add_module(struct tl_sink *sink, const struct tl_module *module)
{
	struct writer *writer = writer_of(sink);
	if (module->id > held(writer, TL_CAPTURE_MODULE))
		return hold(writer, TL_CAPTURE_MODULE, module);
	struct tl_module *known = tl_segment_row(&writer->held, TL_CAPTURE_MODULE, module->id - 1);
	*known = *module;
	return tl_module_keep(known, &writer->strings);
}

static struct tl_error *add_listing(struct tl_sink *sink, const struct tl_listing *listing)
{
	struct writer *writer = writer_of(sink);
	TL_TRY(hold(writer, TL_CAPTURE_LISTING,
		    &(struct tl_capture_listing){ listing->function,
						  listing->machine,
						  listing->address,
						  { listing->code, listing->size },
						  (uint32_t)listing->mark_count,
						  (uint32_t)held(writer, TL_CAPTURE_MARK) }));
	for (size_t i = 0; i < listing->mark_count; i++)
		TL_TRY(hold(writer, TL_CAPTURE_MARK, &listing->marks[i]));
	return NULL;
}

static uint32_t held_location(struct writer *writer, uint32_t id)
{
	id -= id ? writer->forgotten_locations : 0;
	writer->highest_location = TL_MAX(writer->highest_location, id);
	return id;
}

static struct tl_error *add_stack(struct tl_sink *sink, const struct tl_stack *stack)
{
	struct writer *writer = writer_of(sink);
	struct tl_stack row = { 0, stack->parent ? stack->parent - writer->forgotten_stacks : 0,
				held_location(writer, stack->location), stack->cut };
	return writer->skipping ? NULL : tl_segment_add(&writer->held, TL_CAPTURE_STACK, &row);
}

static struct tl_error *hold_extras(struct writer *writer, const struct tl_sample *sample,
				    struct tl_capture_sample *row)
{
	if (sample->access) {
		struct tl_access access = *sample->access;
		access.location = held_location(writer, access.location);
		access.offset = access.flags & TL_ACCESS_SHARED ? access.offset : 0;
		TL_TRY(tl_segment_add(&writer->held, TL_CAPTURE_ACCESS, &access));
		row->access = (uint32_t)held(writer, TL_CAPTURE_ACCESS);
	}
	if (sample->dump) {
		TL_TRY(hold(writer, TL_CAPTURE_DUMP, sample->dump));
		row->dump = (uint32_t)held(writer, TL_CAPTURE_DUMP);
	}
	return NULL;
}

static struct tl_error *add_samples(struct tl_sink *sink, const struct tl_sample *samples,
				    size_t count)
{
	struct writer *writer = writer_of(sink);
	size_t before = held(writer, TL_CAPTURE_SAMPLE);
	if (writer->skipping || !count)
		return NULL;
	TL_TRY(tl_segment_resize(&writer->held, TL_CAPTURE_SAMPLE, before + count));
	struct tl_capture_sample *row = tl_segment_row(&writer->held, TL_CAPTURE_SAMPLE, before);
	for (const struct tl_sample *sample = samples; sample < samples + count; sample++, row++) {
		*row = (struct tl_capture_sample){
			sample->time,		sample->period,
			sample->thread,		sample->stack - writer->forgotten_stacks,
			.event = sample->event, .cpu = sample->cpu,
			.mode = sample->mode
		};
		if (sample->access || sample->dump)
			TL_TRY(hold_extras(writer, sample, row));
	}
	sink->wants_flush =
		before + count >= SEGMENT_SAMPLES || writer->blob_bytes >= SEGMENT_BYTES;
	/* A replayed trace has its names already, and cannot be asked to flush. */
	return sink->wants_flush && writer->highest_location <= held(writer, TL_CAPTURE_LOCATION)
		       ? write_held(writer, false)
		       : NULL;
}

static struct tl_error *add_log(struct tl_sink *sink, const struct tl_log_part *part)
{
	struct writer *writer = writer_of(sink);
	TL_TRY(hold(writer, TL_CAPTURE_LOG,
		    &(struct tl_capture_log){
			    part->file, part->offset, { part->bytes, (size_t)part->size } }));
	bool waits_for_names = held(writer, TL_CAPTURE_SAMPLE) ||
			       held(writer, TL_CAPTURE_MAPPING) || held(writer, TL_CAPTURE_LISTING);
	return writer->blob_bytes >= SEGMENT_BYTES && !waits_for_names ? write_held(writer, false)
								       : NULL;
}

static struct tl_error *flush(struct tl_sink *sink)
{
	struct writer *writer = writer_of(sink);
	TL_TRY(write_held(writer, false));
	writer->forgotten_locations += (uint32_t)held(writer, TL_CAPTURE_LOCATION);
	writer->forgotten_stacks += (uint32_t)held(writer, TL_CAPTURE_STACK);
	writer->held.tables[TL_CAPTURE_LOCATION].count =
		writer->held.tables[TL_CAPTURE_STACK].count = writer->highest_location = 0;
	return NULL;
}

static struct tl_error *end_trace(struct tl_sink *sink, const struct tl_trace_totals *totals)
{
	struct writer *writer = writer_of(sink);
	if (!writer->skipping) {
		((struct tl_capture_trace *)tl_segment_row(&writer->held, TL_CAPTURE_TRACE, 0))
			->totals = *totals;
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
		.property = add_property,
		.event = add_event,
		.thread = add_thread,
		.module = add_module,
		.mapping = add_mapping,
		.function = add_function,
		.line = add_line,
		.listing = add_listing,
		.location = add_location,
		.stack = add_stack,
		.samples = add_samples,
		.counter = add_counter,
		.log = add_log,
		.evidence = add_evidence,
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
	tl_vec_free(&writer->sampled_functions);
	tl_gatherer_free(&writer->gatherer);
	tl_encoder_free(&writer->encoder);
	free(writer);
}
