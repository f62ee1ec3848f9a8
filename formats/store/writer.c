#include "formats/store/writer.h"

#include "base/names.h"
#include "base/vec.h"
#include "formats/store/bulk.h"
#include "formats/store/chunk.h"

#include <inttypes.h>
#include <zstd.h>

/* Memory budgets. At the first, the rollups are begun anew; at the second, the chunk. */
enum {
	MAX_TOTALS = 250000,
	MAX_STACKS = 500000
};
/* Up to about this many, prefetching them costs more than it saves. */
enum {
	TOTALS_IN_CACHE = 16000
};

struct total {
	struct total_key {
		uint32_t event, thread, mode;
		uint32_t place; /* a stack, or for a leaf total a location */
	} key;
	int64_t samples, period;
};

struct access_total {
	struct access_key {
		uint32_t event, latency, level, flags;
	} key;
	int64_t samples;
};

struct event_total {
	struct tl_event event;
	int64_t samples, period;
	int64_t readings, timed_readings;
	enum tl_count_state state;
	double count, running;
};

struct writer {
	struct tl_sink sink;
	const char *file_name;
	struct tl_bulk *bulk;
	struct tl_names trace_names;
	ZSTD_CCtx *compressor;
	TL_VEC(char) packed;

	/* The open trace. Its row and those of its events and modules wait for its end. */
	bool in_trace, complete;
	const char *name, *format;
	struct tl_arena strings;
	TL_VEC(struct event_total) events;
	TL_VEC(struct tl_module) modules;
	struct tl_names module_strings, sources;
	int64_t before_trace[TL_TABLE_COUNT]; /* row counts, which turn its ids into the store's */

	/* The open chunk. */
	int64_t before_chunk[TL_TABLE_COUNT];
	size_t flushed_stacks; /* of this trace */
	TL_VEC(uint32_t) stack_locations;
	TL_MAP(struct total) stack_totals, leaf_totals;
	TL_MAP(struct access_total) access_totals;
};

#define ADD_ROW(writer, table, ...) written(writer, tl_bulk_row((writer)->bulk, table, __VA_ARGS__))

static struct tl_error *written(const struct writer *writer, struct tl_error *err)
{
	return err ? tl_error_wrap(err, "%s", writer->file_name) : NULL;
}

static struct writer *writer_of(struct tl_sink *sink)
{
	return (struct writer *)sink;
}

static struct tl_value reference(const struct writer *writer, enum tl_store_table table,
				 uint32_t id)
{
	return tl_integer_if(id != 0, writer->before_trace[table] + id);
}

static struct tl_value trace_id(const struct writer *writer)
{
	return reference(writer, TL_TABLE_TRACE, writer->in_trace);
}

/* Addresses keep their 64 bits, so the kernel's are negative. */
static struct tl_value bits(uint64_t value)
{
	return tl_integer((int64_t)value);
}

static struct tl_value unless_zero(uint64_t value)
{
	return tl_integer_if(value != 0, (int64_t)TL_MIN(value, (uint64_t)INT64_MAX));
}

static struct tl_value unless_negative(int64_t value)
{
	return tl_integer_if(value >= 0, value);
}

static void count_rows(const struct writer *writer, int64_t *counts)
{
	for (enum tl_store_table table = 0; table < TL_TABLE_COUNT; table++)
		counts[table] = tl_bulk_count(writer->bulk, table);
}

static struct tl_error *begin_trace(struct tl_sink *sink, const char *name, const char *format)
{
	struct writer *writer = writer_of(sink);
	count_rows(writer, writer->before_trace);
	count_rows(writer, writer->before_chunk);
	writer->in_trace = writer->complete = true;
	/* --trace picks by name, so no two may share one. */
	if (tl_names_find(&writer->trace_names, name))
		name = tl_arena_format(&writer->strings, "%s#%" PRId64, name,
				       trace_id(writer).integer);
	writer->format = tl_arena_copy(&writer->strings, format);
	TL_TRY(tl_arena_check(&writer->strings));
	uint32_t id;
	TL_TRY(tl_names_intern(&writer->trace_names, name, &id));
	writer->name = tl_names_text(&writer->trace_names, id);
	return NULL;
}

static struct tl_error *add_property(struct tl_sink *sink, const char *key, const char *value)
{
	struct writer *writer = writer_of(sink);
	return ADD_ROW(writer, TL_TABLE_PROPERTY, trace_id(writer), tl_string(key),
		       tl_string(value));
}

static struct tl_error *add_event(struct tl_sink *sink, const struct tl_event *event)
{
	struct writer *writer = writer_of(sink);
	struct event_total total = { .event = *event };
	total.event.name = tl_arena_copy(&writer->strings, event->name);
	total.event.encoding = tl_arena_copy(&writer->strings, event->encoding);
	total.event.unit = tl_arena_copy(&writer->strings, event->unit);
	TL_TRY(tl_arena_check(&writer->strings));
	return tl_vec_push(&writer->events, total);
}

static struct tl_error *add_thread(struct tl_sink *sink, const struct tl_thread *thread)
{
	struct writer *writer = writer_of(sink);
	return ADD_ROW(writer, TL_TABLE_THREAD, trace_id(writer), unless_negative(thread->pid),
		       unless_negative(thread->tid), tl_string(thread->name),
		       tl_string(thread->process_name));
}

static struct tl_error *add_module(struct tl_sink *sink, const struct tl_module *module)
{
	struct writer *writer = writer_of(sink);
	if (module->id > writer->modules.count)
		TL_TRY(tl_vec_resize(&writer->modules, module->id));
	writer->modules.items[module->id - 1] = *module;
	return tl_module_keep(&writer->modules.items[module->id - 1], &writer->module_strings);
}

static struct tl_error *write_modules(struct writer *writer)
{
	for (size_t i = 0; i < writer->modules.count; i++) {
		const struct tl_module *module = &writer->modules.items[i];
		TL_TRY(ADD_ROW(
			writer, TL_TABLE_MODULE, trace_id(writer), tl_string(module->name),
			tl_string(module->path), tl_string(module->build_id),
			tl_string(module->anchor), tl_string(tl_symbols_name(module->symbols)),
			tl_string(module->symbol_file), tl_integer(module->kind),
			tl_boolean(module->guest), bits(module->address), bits(module->size)));
	}
	return NULL;
}

static struct tl_error *add_mapping(struct tl_sink *sink, const struct tl_mapping *mapping)
{
	struct writer *writer = writer_of(sink);
	return ADD_ROW(writer, TL_TABLE_MAPPING,
		       reference(writer, TL_TABLE_MODULE, mapping->module),
		       unless_negative(mapping->pid), bits(mapping->address), bits(mapping->size),
		       bits(mapping->offset), tl_boolean(mapping->shared),
		       unless_negative(mapping->time), unless_negative(mapping->until));
}

static struct tl_error *add_function(struct tl_sink *sink, const struct tl_function *function)
{
	struct writer *writer = writer_of(sink);
	return ADD_ROW(writer, TL_TABLE_FUNCTION,
		       reference(writer, TL_TABLE_MODULE, function->module),
		       tl_string(function->name), tl_string(function->symbol),
		       bits(function->offset), bits(function->size));
}

static struct tl_error *add_line(struct tl_sink *sink, const struct tl_line *line)
{
	struct writer *writer = writer_of(sink);
	uint32_t known = writer->sources.map.count, source;
	TL_TRY(tl_names_intern(&writer->sources, line->file, &source));
	if (source > known)
		TL_TRY(ADD_ROW(writer, TL_TABLE_SOURCE, trace_id(writer), tl_string(line->file)));
	return ADD_ROW(writer, TL_TABLE_LINE, reference(writer, TL_TABLE_SOURCE, source),
		       unless_zero(line->number),
		       reference(writer, TL_TABLE_FUNCTION, line->inlined),
		       reference(writer, TL_TABLE_LINE, line->caller));
}

static struct tl_error *add_listing(struct tl_sink *sink, const struct tl_listing *listing)
{
	struct writer *writer = writer_of(sink);
	int64_t before = tl_bulk_count(writer->bulk, TL_TABLE_MARK);
	for (size_t i = 0; i < listing->mark_count; i++) {
		const struct tl_mark *mark = &listing->marks[i];
		TL_TRY(ADD_ROW(writer, TL_TABLE_MARK, bits(mark->address),
			       reference(writer, TL_TABLE_LINE, mark->line), tl_string(mark->text),
			       tl_string(mark->target)));
	}
	return ADD_ROW(writer, TL_TABLE_LISTING,
		       reference(writer, TL_TABLE_FUNCTION, listing->function),
		       tl_integer(listing->machine), bits(listing->address),
		       tl_blob(listing->code, listing->size),
		       tl_integer_if(listing->mark_count, before + 1),
		       tl_integer_if(listing->mark_count, before + (int64_t)listing->mark_count));
}

static struct tl_error *add_location(struct tl_sink *sink, const struct tl_location *location)
{
	struct writer *writer = writer_of(sink);
	return ADD_ROW(writer, TL_TABLE_LOCATION,
		       reference(writer, TL_TABLE_MODULE, location->module), bits(location->offset),
		       unless_negative(location->pid),
		       reference(writer, TL_TABLE_FUNCTION, location->function),
		       reference(writer, TL_TABLE_LINE, location->line));
}

/* Without these details every question is answered from the leaf totals. */
static bool keeps_stacks(const struct writer *writer)
{
	return writer->sink.detail &
	       (TL_DETAIL_CALLERS | TL_DETAIL_THREADS | TL_DETAIL_SAMPLES | TL_DETAIL_ACCESSES);
}

static struct tl_error *add_stack(struct tl_sink *sink, const struct tl_stack *stack)
{
	struct writer *writer = writer_of(sink);
	TL_TRY(tl_vec_push(&writer->stack_locations, stack->location));
	sink->wants_flush = writer->stack_locations.count >= MAX_STACKS;
	if (!keeps_stacks(writer))
		return NULL;
	return ADD_ROW(writer, TL_TABLE_STACK, reference(writer, TL_TABLE_STACK, stack->parent),
		       reference(writer, TL_TABLE_LOCATION, stack->location),
		       unless_zero(stack->cut));
}

static struct tl_error *write_access_totals(struct writer *writer)
{
	for (uint32_t i = 0; i < writer->access_totals.count; i++) {
		const struct access_total *total = &writer->access_totals.items[i];
		TL_TRY(ADD_ROW(writer, TL_TABLE_ACCESS_TOTAL,
			       reference(writer, TL_TABLE_EVENT, total->key.event),
			       unless_zero(total->key.latency), tl_integer(total->key.level),
			       tl_integer(total->key.flags), tl_integer(total->samples)));
	}
	tl_map_clear(&writer->access_totals);
	return NULL;
}

static struct tl_error *write_totals(struct writer *writer)
{
	for (uint32_t i = 0; i < writer->stack_totals.count; i++) {
		const struct total *total = &writer->stack_totals.items[i];
		if (keeps_stacks(writer))
			TL_TRY(ADD_ROW(writer, TL_TABLE_STACK_TOTAL,
				       reference(writer, TL_TABLE_EVENT, total->key.event),
				       reference(writer, TL_TABLE_THREAD, total->key.thread),
				       tl_integer(total->key.mode),
				       reference(writer, TL_TABLE_STACK, total->key.place),
				       tl_integer(total->samples), tl_integer(total->period)));
		struct total_key key = {
			.event = total->key.event,
			.mode = total->key.mode,
			.place = writer->stack_locations
					 .items[total->key.place - 1 - writer->flushed_stacks]
		};
		struct total *leaf = tl_map_intern(&writer->leaf_totals, &key, NULL);
		if (!leaf)
			return tl_error_nomem();
		leaf->samples += total->samples;
		leaf->period += total->period;
	}
	for (uint32_t i = 0; i < writer->leaf_totals.count; i++) {
		const struct total *leaf = &writer->leaf_totals.items[i];
		writer->events.items[leaf->key.event - 1].samples += leaf->samples;
		writer->events.items[leaf->key.event - 1].period += leaf->period;
		TL_TRY(ADD_ROW(writer, TL_TABLE_LEAF_TOTAL,
			       reference(writer, TL_TABLE_EVENT, leaf->key.event),
			       tl_integer(leaf->key.mode),
			       reference(writer, TL_TABLE_LOCATION, leaf->key.place),
			       tl_integer(leaf->samples), tl_integer(leaf->period)));
	}
	tl_map_clear(&writer->stack_totals);
	tl_map_clear(&writer->leaf_totals);
	return write_access_totals(writer);
}

/* The blob lives until the next call. */
static struct tl_error *compress(struct writer *writer, const void *bytes, size_t size,
				 struct tl_value *blob)
{
	if (!writer->compressor && !(writer->compressor = ZSTD_createCCtx()))
		return tl_error_nomem();
	TL_TRY(tl_vec_reserve(&writer->packed, ZSTD_compressBound(size)));
	size = ZSTD_compressCCtx(writer->compressor, writer->packed.items, writer->packed.capacity,
				 bytes, size, 1);
	*blob = tl_blob(writer->packed.items, size);
	return ZSTD_isError(size) ? tl_error_nomem() : NULL;
}

static struct tl_error *write_dump(struct writer *writer, const struct tl_dump *dump)
{
	struct tl_value blob;
	TL_TRY(compress(writer, dump->bytes, dump->size, &blob));
	return ADD_ROW(writer, TL_TABLE_DUMP,
		       tl_integer(tl_bulk_count(writer->bulk, TL_TABLE_SAMPLE)), blob);
}

static struct tl_error *write_sample(struct writer *writer, const struct tl_sample *sample)
{
	const struct tl_access *access = sample->access;
	struct tl_value event = reference(writer, TL_TABLE_EVENT, sample->event),
			thread = reference(writer, TL_TABLE_THREAD, sample->thread),
			stack = reference(writer, TL_TABLE_STACK, sample->stack);
	bool has_row = writer->sink.detail & TL_DETAIL_SAMPLES;
	if (has_row)
		TL_TRY(ADD_ROW(writer, TL_TABLE_SAMPLE, event, thread, tl_integer(sample->mode),
			       stack, unless_negative(sample->time), unless_negative(sample->cpu),
			       bits(sample->period)));
	if (has_row && sample->dump)
		TL_TRY(write_dump(writer, sample->dump));
	if (!access || !(writer->sink.detail & TL_DETAIL_ACCESSES))
		return NULL;
	return ADD_ROW(writer, TL_TABLE_ACCESS,
		       tl_integer_if(has_row, tl_bulk_count(writer->bulk, TL_TABLE_SAMPLE)), event,
		       thread, tl_integer(sample->mode), stack, bits(access->address),
		       unless_zero(access->latency), tl_integer(access->level),
		       tl_integer(access->flags),
		       reference(writer, TL_TABLE_MODULE, access->module),
		       tl_integer_if(access->flags & TL_ACCESS_SHARED, (int64_t)access->offset),
		       reference(writer, TL_TABLE_LOCATION, access->location));
}

static struct tl_error *count_access(struct writer *writer, const struct tl_sample *sample)
{
	const struct tl_access *access = sample->access;
	struct access_key key = { sample->event, access->latency, access->level, access->flags };
	struct access_total *total = tl_map_intern(&writer->access_totals, &key, NULL);
	if (!total)
		return tl_error_nomem();
	total->samples++;
	return NULL;
}

static struct total_key key_of(const struct tl_sample *sample)
{
	return (struct total_key){ sample->event, sample->thread, sample->mode, sample->stack };
}

static struct tl_error *add_samples(struct tl_sink *sink, const struct tl_sample *samples,
				    size_t count)
{
	struct writer *writer = writer_of(sink);
	const struct tl_sample *end = samples + count;
	if (TL_MAX(writer->stack_totals.count, writer->access_totals.count) >= MAX_TOTALS)
		TL_TRY(write_totals(writer));
	for (int stage = 0; stage < 2 && writer->stack_totals.count > TOTALS_IN_CACHE; stage++) {
		for (const struct tl_sample *sample = samples; sample < end; sample++) {
			struct total_key key = key_of(sample);
			tl_map_prefetch(&writer->stack_totals, &key, stage);
		}
	}
	for (const struct tl_sample *sample = samples; sample < end; sample++) {
		struct total_key key = key_of(sample);
		struct total *total = tl_map_intern(&writer->stack_totals, &key, NULL);
		if (!total)
			return tl_error_nomem();
		total->samples++;
		total->period += (int64_t)sample->period;
		if (sample->access)
			TL_TRY(count_access(writer, sample));
	}
	if (!(sink->detail & (TL_DETAIL_SAMPLES | TL_DETAIL_ACCESSES)))
		return NULL;
	for (const struct tl_sample *sample = samples; sample < end; sample++)
		TL_TRY(write_sample(writer, sample));
	return NULL;
}

static struct tl_error *add_counter(struct tl_sink *sink, const struct tl_counter *counter)
{
	struct writer *writer = writer_of(sink);
	struct event_total *total = &writer->events.items[counter->event - 1];
	bool counted = counter->state == TL_COUNTED;
	total->readings++;
	total->state = TL_MAX(total->state, counter->state);
	total->count += counted ? counter->value : 0;
	total->running += counter->running;
	total->timed_readings += counter->running > 0;
	return ADD_ROW(writer, TL_TABLE_COUNTER, reference(writer, TL_TABLE_EVENT, counter->event),
		       unless_negative(counter->time), tl_string(counter->scope),
		       tl_real_if(counted, counter->value),
		       tl_real_if(counter->running > 0, counter->running));
}

static struct tl_error *add_log(struct tl_sink *sink, const struct tl_log_part *part)
{
	struct writer *writer = writer_of(sink);
	struct tl_value blob;
	TL_TRY(compress(writer, part->bytes, part->size, &blob));
	return ADD_ROW(writer, TL_TABLE_ATTACHMENT, trace_id(writer), tl_string("log"),
		       tl_string(part->file), bits(part->offset), bits(part->size), blob);
}

static struct tl_error *add_evidence(struct tl_sink *sink, const struct tl_evidence *evidence)
{
	struct writer *writer = writer_of(sink);
	writer->complete &= !tl_evidence_is_damage(evidence->kind);
	return ADD_ROW(writer, TL_TABLE_EVIDENCE, trace_id(writer),
		       tl_string(tl_evidence_name(evidence->kind)), tl_string(evidence->file),
		       tl_integer_if(evidence->size != 0, (int64_t)evidence->offset),
		       unless_zero(evidence->size), unless_zero(evidence->count),
		       unless_negative(evidence->timed ? evidence->time : TL_NO_TIME),
		       tl_string(evidence->detail));
}

static struct tl_error *flush(struct tl_sink *sink)
{
	static const enum tl_store_table ranged[TL_RANGE_COUNT] = {
		TL_TABLE_FUNCTION,    TL_TABLE_LOCATION,   TL_TABLE_STACK,  TL_TABLE_SAMPLE,
		TL_TABLE_STACK_TOTAL, TL_TABLE_LEAF_TOTAL, TL_TABLE_ACCESS, TL_TABLE_ACCESS_TOTAL,
		TL_TABLE_LINE,	      TL_TABLE_LISTING,	   TL_TABLE_DUMP
	};
	struct writer *writer = writer_of(sink);
	TL_TRY(write_totals(writer));
	struct tl_value row[1 + 2 * TL_COUNT(ranged)] = { trace_id(writer) };
	bool empty = true;
	for (size_t i = 0; i < TL_COUNT(ranged); i++) {
		int64_t before = writer->before_chunk[ranged[i]],
			last = tl_bulk_count(writer->bulk, ranged[i]);
		row[1 + 2 * i] = tl_integer_if(last > before, before + 1);
		row[2 + 2 * i] = tl_integer_if(last > before, last);
		empty &= last == before;
	}
	count_rows(writer, writer->before_chunk);
	writer->flushed_stacks += writer->stack_locations.count;
	writer->stack_locations.count = 0;
	sink->wants_flush = false;
	return empty ? NULL
		     : written(writer,
			       tl_bulk_add(writer->bulk, TL_TABLE_CHUNK, row, TL_COUNT(row)));
}

static struct tl_error *end_trace(struct tl_sink *sink, const struct tl_trace_totals *totals)
{
	struct writer *writer = writer_of(sink);
	TL_TRY(flush(sink));
	TL_TRY(write_modules(writer));
	int64_t samples = 0;
	for (size_t i = 0; i < writer->events.count; i++) {
		const struct event_total *total = &writer->events.items[i];
		const struct tl_event *event = &total->event;
		double scale = total->timed_readings
				       ? (double)total->timed_readings / total->running
				       : event->scale;
		samples += total->samples;
		TL_TRY(ADD_ROW(
			writer, TL_TABLE_EVENT, trace_id(writer), tl_string(event->name),
			tl_string(event->encoding), tl_string(event->unit),
			unless_zero(event->frequency), unless_zero(event->sample_after),
			tl_real_if(scale > 0, scale),
			tl_string(total->readings ? tl_count_state_name(total->state) : NULL),
			tl_real_if(total->state == TL_COUNTED, total->count),
			tl_integer(total->samples), tl_integer(total->period)));
	}
	TL_TRY(ADD_ROW(writer, TL_TABLE_TRACE, tl_string(writer->name), tl_string(writer->format),
		       tl_boolean(writer->complete), tl_integer(samples), bits(totals->lost),
		       unless_negative(totals->duration)));
	writer->in_trace = false;
	writer->events.count = writer->modules.count = writer->flushed_stacks = 0;
	tl_names_free(&writer->module_strings);
	tl_names_free(&writer->sources);
	tl_arena_free(&writer->strings);
	return NULL;
}

struct tl_error *tl_store_writer_create(int fd, const char *name, unsigned detail,
					struct tl_sink **result)
{
	struct writer *writer = calloc(1, sizeof *writer);
	*result = NULL;
	if (!writer)
		return tl_error_nomem();
	writer->file_name = name;
	writer->sink = (struct tl_sink){
		.detail = detail,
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
	struct tl_error *err = written(writer, tl_bulk_create(fd, &writer->bulk));
	if (err)
		free(writer);
	else
		*result = &writer->sink;
	return err;
}

struct tl_error *tl_store_writer_finish(struct tl_sink *sink, uint64_t *size)
{
	return written(writer_of(sink), tl_bulk_finish(writer_of(sink)->bulk, size));
}

void tl_store_writer_destroy(struct tl_sink *sink)
{
	struct writer *writer = writer_of(sink);
	if (!writer)
		return;
	tl_bulk_destroy(writer->bulk);
	tl_names_free(&writer->trace_names);
	tl_arena_free(&writer->strings);
	tl_vec_free(&writer->events);
	tl_vec_free(&writer->modules);
	tl_names_free(&writer->module_strings);
	tl_names_free(&writer->sources);
	ZSTD_freeCCtx(writer->compressor);
	tl_vec_free(&writer->packed);
	tl_vec_free(&writer->stack_locations);
	tl_map_free(&writer->stack_totals);
	tl_map_free(&writer->leaf_totals);
	tl_map_free(&writer->access_totals);
	free(writer);
}
