#include "formats/store/writer.h"

#include <inttypes.h>

#include "base/text.h"
#include "formats/store/rollups.h"
#include "formats/store/row_queue.h"
#include "formats/store/thinner.h"

/* Of an event's readings, those that say for how long they ran. */
struct running {
	int64_t readings;
	double sum;
};

struct writer {
	struct tl_sink sink;
	struct tl_row_queue *queue;

	/* The rest is the queue's, except while that is drained. It has its own cache lines. */
	char gap[128];
	const char *file_name;
	struct tl_row_writer rows;
	struct tl_names trace_names;

	/* The open trace. Its row and those of its events and modules wait for its end. */
	struct tl_trace trace;
	TL_VEC(struct tl_event) events;
	TL_VEC(struct running) running; /* by event */
	TL_VEC(struct tl_module) modules;
	struct tl_names strings;

	/* The open chunk. */
	int64_t before_chunk[TL_TABLE_COUNT];
	struct tl_rollups rollups;
	struct tl_thinner thinner;
};

static struct writer *writer_of(struct tl_sink *sink)
{
	return (struct writer *)sink;
}

static struct tl_error *written(const struct writer *writer, struct tl_error *err)
{
	return err ? tl_error_wrap(err, "%s", writer->file_name) : NULL;
}

static void begin_chunk(struct writer *writer)
{
	for (enum tl_table_id table = 0; table < TL_TABLE_COUNT; table++)
		writer->before_chunk[table] = tl_bulk_count(writer->rows.bulk, table);
}

/* --trace picks by name, so no two may share one. */
static struct tl_error *name_trace(struct writer *writer, const char *name)
{
	struct tl_text unique = { 0 };
	tl_text_add(&unique, name);
	if (tl_names_find(&writer->trace_names, name))
		tl_text_format(&unique, "#%" PRId64, tl_row_writer_trace(&writer->rows).integer);
	writer->trace.name = tl_text_string(&unique);
	struct tl_error *err = tl_names_keep(&writer->trace_names, &writer->trace.name);
	return tl_error_first(err, tl_text_finish(&unique));
}

static struct tl_error *begin_trace(struct tl_sink *sink, const char *name, const char *format)
{
	struct writer *writer = writer_of(sink);
	TL_TRY(tl_row_queue_drain(writer->queue));
	tl_row_writer_begin_trace(&writer->rows);
	begin_chunk(writer);
	writer->trace = (struct tl_trace){ .format = format, .complete = true };
	TL_TRY(tl_names_keep(&writer->strings, &writer->trace.format));
	return name_trace(writer, name);
}

static struct tl_error *hold_event(struct writer *writer, struct tl_event event)
{
	event.totals = (struct tl_event_totals){ 0 };
	TL_TRY(tl_row_keep_texts(TL_TABLE_EVENT, &event, &writer->strings));
	TL_TRY(tl_vec_push(&writer->running, (struct running){ 0 }));
	return tl_vec_push(&writer->events, event);
}

static struct tl_error *hold_module(struct writer *writer, struct tl_module module)
{
	if (module.id > writer->modules.count)
		TL_TRY(tl_vec_resize(&writer->modules, module.id));
	return tl_row_update(TL_TABLE_MODULE, &writer->modules.items[module.id - 1], &module,
			     &writer->strings.arena);
}

static void add_reading(struct writer *writer, const struct tl_counter *counter)
{
	struct tl_event_totals *totals = &writer->events.items[counter->event - 1].totals;
	struct running *running = &writer->running.items[counter->event - 1];
	totals->has_readings = true;
	totals->state = TL_MAX(totals->state, counter->state);
	totals->count += counter->state == TL_COUNTED ? counter->value : 0;
	running->sum += counter->running;
	running->readings += counter->running > 0;
}

static struct tl_error *add_row(struct writer *writer, enum tl_table_id table, const void *row)
{
	if (table == TL_TABLE_EVENT)
		return hold_event(writer, *(const struct tl_event *)row);
	if (table == TL_TABLE_MODULE)
		return hold_module(writer, *(const struct tl_module *)row);
	if (table == TL_TABLE_COUNTER)
		add_reading(writer, row);
	if (table == TL_TABLE_EVIDENCE &&
	    tl_evidence_is_damage(((const struct tl_evidence *)row)->kind))
		writer->trace.complete = false;
	return tl_write_rows(&writer->rows, table, row, 1);
}

static struct tl_error *add_stacks(struct writer *writer, const struct tl_stack *stacks,
				   size_t count)
{
	TL_TRY(tl_rollups_add_stacks(&writer->rollups, stacks, count));
	return tl_store_keeps_stacks(writer->sink.detail)
		       ? tl_write_rows(&writer->rows, TL_TABLE_STACK, stacks, count)
		       : NULL;
}

static struct tl_error *add_samples(struct writer *writer, const struct tl_sample *samples,
				    size_t count)
{
	if (tl_rollups_are_full(&writer->rollups))
		TL_TRY(tl_rollups_write(&writer->rollups, &writer->rows, writer->events.items));
	TL_TRY(tl_rollups_add_samples(&writer->rollups, samples, count));
	if (writer->sink.detail & TL_DETAIL_SAMPLES)
		return tl_write_rows(&writer->rows, TL_TABLE_SAMPLE, samples, count);
	if (writer->sink.detail & TL_DETAIL_TIMES)
		TL_TRY(tl_thinner_add(&writer->thinner, &writer->rows, samples, count));
	return writer->sink.detail & TL_DETAIL_ACCESSES
		       ? tl_write_accesses(&writer->rows, samples, count)
		       : NULL;
}

static struct tl_error *take_rows(void *context, enum tl_table_id table, const void *rows,
				  size_t count)
{
	struct writer *writer = context;
	if (table == TL_TABLE_SAMPLE)
		return written(writer, add_samples(writer, rows, count));
	if (table == TL_TABLE_STACK)
		return written(writer, add_stacks(writer, rows, count));
	for (size_t i = 0; i < count; i++)
		TL_TRY(written(writer, add_row(writer, table, tl_row_at(table, rows, i))));
	return NULL;
}

static struct tl_error *add_rows(struct tl_sink *sink, enum tl_table_id table, const void *rows,
				 size_t count)
{
	struct writer *writer = writer_of(sink);
	/* Names follow the samples, so the disk can take those meanwhile. */
	if (table == TL_TABLE_FUNCTION) {
		TL_TRY(tl_row_queue_drain(writer->queue));
		tl_bulk_sync_ahead(writer->rows.bulk);
	}
	return tl_row_queue_add(writer->queue, table, rows, count);
}

static struct tl_error *end_chunk(struct writer *writer)
{
	TL_TRY(tl_thinner_flush(&writer->thinner, &writer->rows));
	TL_TRY(tl_rollups_write(&writer->rollups, &writer->rows, writer->events.items));
	struct tl_ranged_tables ranged = tl_ranged_tables(&tl_store_schema);
	struct tl_value row[TL_MAX_STORE_COLUMNS] = { tl_row_writer_trace(&writer->rows) };
	bool empty = true;
	for (size_t i = 0; i < ranged.count; i++) {
		int64_t before = writer->before_chunk[ranged.items[i]],
			last = tl_bulk_count(writer->rows.bulk, ranged.items[i]);
		row[1 + 2 * i] = tl_integer_if(last > before, before + 1);
		row[2 + 2 * i] = tl_integer_if(last > before, last);
		empty &= last == before;
	}
	begin_chunk(writer);
	tl_rollups_end_chunk(&writer->rollups);
	return empty ? NULL
		     : tl_bulk_add(writer->rows.bulk, TL_TABLE_CHUNK, row, 1 + 2 * ranged.count);
}

static struct tl_error *flush(struct tl_sink *sink)
{
	TL_TRY(tl_row_queue_drain(writer_of(sink)->queue));
	return written(writer_of(sink), end_chunk(writer_of(sink)));
}

static struct tl_error *write_held_rows(struct writer *writer)
{
	for (size_t i = 0; i < writer->events.count; i++) {
		const struct running *running = &writer->running.items[i];
		if (running->readings)
			writer->events.items[i].scale = (double)running->readings / running->sum;
		writer->trace.samples += writer->events.items[i].totals.samples;
	}
	TL_TRY(tl_write_rows(&writer->rows, TL_TABLE_MODULE, writer->modules.items,
			     writer->modules.count));
	TL_TRY(tl_write_rows(&writer->rows, TL_TABLE_EVENT, writer->events.items,
			     writer->events.count));
	return tl_write_rows(&writer->rows, TL_TABLE_TRACE, &writer->trace, 1);
}

static struct tl_error *end_trace(struct tl_sink *sink, const struct tl_trace_totals *totals)
{
	struct writer *writer = writer_of(sink);
	TL_TRY(flush(sink));
	writer->trace.totals = *totals;
	TL_TRY(written(writer, write_held_rows(writer)));
	tl_row_writer_end_trace(&writer->rows);
	writer->events.count = writer->running.count = writer->modules.count = 0;
	writer->rollups.flushed_stacks = 0;
	writer->thinner.seen = 0;
	tl_names_free(&writer->strings);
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
	writer->rows.detail = detail;
	writer->sink = (struct tl_sink){ .detail = detail,
					 .begin_trace = begin_trace,
					 .rows = add_rows,
					 .flush = flush,
					 .end_trace = end_trace };
	writer->queue = tl_row_queue_create(take_rows, writer);
	struct tl_error *err = writer->queue
				       ? written(writer, tl_bulk_create(fd, &writer->rows.bulk))
				       : tl_error_nomem();
	if (err)
		tl_store_writer_destroy(&writer->sink);
	else
		*result = &writer->sink;
	return err;
}

void tl_store_writer_expect_sync(struct tl_sink *sink)
{
	tl_bulk_expect_sync(writer_of(sink)->rows.bulk);
}

struct tl_error *tl_store_writer_finish(struct tl_sink *sink, uint64_t *size)
{
	TL_TRY(tl_row_queue_drain(writer_of(sink)->queue));
	return written(writer_of(sink), tl_bulk_finish(writer_of(sink)->rows.bulk, size));
}

void tl_store_writer_destroy(struct tl_sink *sink)
{
	struct writer *writer = writer_of(sink);
	if (!writer)
		return;
	tl_row_queue_destroy(writer->queue);
	tl_row_writer_free(&writer->rows);
	tl_rollups_free(&writer->rollups);
	tl_map_free(&writer->thinner.open);
	tl_names_free(&writer->trace_names);
	tl_names_free(&writer->strings);
	tl_vec_free(&writer->events);
	tl_vec_free(&writer->running);
	tl_vec_free(&writer->modules);
	free(writer);
}
