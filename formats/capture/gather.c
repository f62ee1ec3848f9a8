#include "formats/capture/gather.h"

static uint32_t take_slowly(struct tl_gatherer *gatherer, enum tl_capture_table table, uint32_t id);

/* The segment's number for a row of the trace. */
static inline uint32_t take(struct tl_gatherer *gatherer, enum tl_capture_table table, uint32_t id)
{
	uint32_t place = id ? gatherer->places[table].items[id - 1] : 0;
	return place || !id ? place : take_slowly(gatherer, table, id);
}

/* Any reference to its own table must have been taken. */
static uint32_t copy_row(struct tl_gatherer *gatherer, enum tl_capture_table table, size_t position)
{
	if (gatherer->err ||
	    (gatherer->err = tl_segment_add(&gatherer->segment, table,
					    tl_segment_row(gatherer->trace, table, position))))
		return 0;
	size_t count = gatherer->segment.tables[table].count;
	void *row = tl_segment_row(&gatherer->segment, table, count - 1);
	for (const struct tl_field *field = tl_capture_tables[table].fields; field->name; field++)
		if (field->refers_to)
			tl_field_set(field, row,
				     take(gatherer, field->refers_to,
					  (uint32_t)tl_field_get(field, row)));
	return (uint32_t)count;
}

static uint32_t outer_of(const struct tl_segment *trace, enum tl_capture_table table, uint32_t id)
{
	const void *row = tl_segment_row(trace, table, id - 1);
	return table == TL_CAPTURE_STACK  ? ((const struct tl_stack *)row)->parent
	       : table == TL_CAPTURE_LINE ? ((const struct tl_line *)row)->caller
					  : 0;
}

/* Outermost first, without a recursion as deep as the stack. */
static uint32_t take_slowly(struct tl_gatherer *gatherer, enum tl_capture_table table, uint32_t id)
{
	uint32_t *places = gatherer->places[table].items;
	size_t before = gatherer->path.count;
	for (uint32_t at = id; at && !places[at - 1] && !gatherer->err;
	     at = outer_of(gatherer->trace, table, at))
		gatherer->err = tl_vec_push(&gatherer->path, at);
	while (gatherer->path.count > before) {
		uint32_t at = gatherer->path.items[--gatherer->path.count];
		places[at - 1] = copy_row(gatherer, table, at - 1);
	}
	return places[id - 1];
}

static struct tl_error *take_samples(struct tl_gatherer *gatherer, size_t first, size_t count)
{
	struct tl_rows *rows = &gatherer->segment.tables[TL_CAPTURE_SAMPLE];
	if (!count)
		return NULL;
	if (count > rows->capacity)
		TL_TRY(tl_vec_grow(&rows->items, &rows->capacity, count,
				   sizeof(struct tl_capture_sample)));
	rows->count = count;
	const struct tl_capture_sample *from =
		tl_segment_row(gatherer->trace, TL_CAPTURE_SAMPLE, first);
	struct tl_capture_sample *to = tl_segment_row(&gatherer->segment, TL_CAPTURE_SAMPLE, 0);
	for (size_t i = 0; i < count; i++) {
		to[i] = from[i];
		to[i].event = take(gatherer, TL_CAPTURE_EVENT, from[i].event);
		to[i].thread = take(gatherer, TL_CAPTURE_THREAD, from[i].thread);
		to[i].stack = take(gatherer, TL_CAPTURE_STACK, from[i].stack);
		to[i].access = take(gatherer, TL_CAPTURE_ACCESS, from[i].access);
		to[i].dump = take(gatherer, TL_CAPTURE_DUMP, from[i].dump);
	}
	return NULL;
}

static void take_all(struct tl_gatherer *gatherer, enum tl_capture_table table)
{
	for (size_t i = 0; i < gatherer->trace->tables[table].count; i++)
		take(gatherer, table, (uint32_t)i + 1);
}

struct tl_error *tl_gather(struct tl_gatherer *gatherer, const struct tl_segment *trace,
			   const struct tl_selection *selection)
{
	tl_segment_clear(&gatherer->segment);
	gatherer->trace = trace;
	gatherer->err = NULL;
	for (enum tl_capture_table table = 0; table < TL_CAPTURE_SAMPLE; table++) {
		gatherer->places[table].count = 0;
		TL_TRY(tl_vec_resize(&gatherer->places[table], trace->tables[table].count));
	}
	take_all(gatherer, TL_CAPTURE_TRACE);
	take_all(gatherer, TL_CAPTURE_PROPERTY);
	if (selection->all_events)
		take_all(gatherer, TL_CAPTURE_EVENT);
	/* A dump names modules by their paths. */
	if (selection->all_modules || trace->tables[TL_CAPTURE_DUMP].count)
		take_all(gatherer, TL_CAPTURE_MODULE);
	size_t first = selection->first[TL_CAPTURE_SAMPLE];
	TL_TRY(take_samples(gatherer, first, selection->end[TL_CAPTURE_SAMPLE] - first));
	for (enum tl_capture_table table = TL_CAPTURE_SAMPLE + 1; table < TL_CAPTURE_TABLES;
	     table++) {
		for (size_t i = selection->first[table]; i < selection->end[table]; i++) {
			const struct tl_capture_listing *listing =
				table == TL_CAPTURE_LISTING ? tl_segment_row(trace, table, i)
							    : NULL;
			copy_row(gatherer, table, i);
			for (uint32_t mark = 0; listing && mark < listing->mark_count; mark++)
				copy_row(gatherer, TL_CAPTURE_MARK, listing->first_mark + mark);
		}
	}
	return gatherer->err;
}

void tl_gatherer_free(struct tl_gatherer *gatherer)
{
	tl_segment_free(&gatherer->segment);
	for (size_t i = 0; i < TL_COUNT(gatherer->places); i++)
		tl_vec_free(&gatherer->places[i]);
	tl_vec_free(&gatherer->path);
}
