#include "formats/capture/sender.h"

#include <inttypes.h>
#include <stdio.h>

enum {
	BATCH = 256
};

static uint32_t sink_id(const struct tl_segment_sender *sender, enum tl_capture_table table,
			uint32_t id)
{
	if (table >= TL_CAPTURE_LOCATION)
		return id ? id + (table == TL_CAPTURE_LOCATION ? sender->locations : sender->stacks)
			  : 0;
	/* A table that the sink has no use for has no ids. */
	return id && id <= sender->ids[table].count ? sender->ids[table].items[id - 1] : 0;
}

static void *translated(const struct tl_segment_sender *sender, struct tl_segment *segment,
			enum tl_capture_table table, size_t position)
{
	void *row = tl_segment_row(segment, table, position);
	for (const struct tl_field *field = tl_capture_tables[table].fields; field->name; field++)
		if (field->refers_to)
			tl_field_set(field, row,
				     sink_id(sender, field->refers_to,
					     (uint32_t)tl_field_get(field, row)));
	return row;
}

/* For the tables whose rows start with an id. */
static struct tl_error *send_named_row(struct tl_segment_sender *sender,
				       enum tl_capture_table table, void *row)
{
	struct tl_sink *sink = sender->sink;
	uint32_t *id = row;
	bool added;
	struct tl_sent_row *sent = tl_map_intern(&sender->sent[table], id, &added);
	if (!sent)
		return tl_error_nomem();
	*id = tl_map_position(&sender->sent[table], sent) + 1;
	TL_TRY(tl_vec_push(&sender->ids[table], *id));
	if (table == TL_CAPTURE_MODULE) {
		const struct tl_module *module = row;
		added |= sent->state != module->symbols;
		sent->state = module->symbols;
	}
	return !added			      ? NULL
	       : table == TL_CAPTURE_EVENT    ? sink->event(sink, row)
	       : table == TL_CAPTURE_THREAD   ? sink->thread(sink, row)
	       : table == TL_CAPTURE_MODULE   ? sink->module(sink, row)
	       : table == TL_CAPTURE_FUNCTION ? sink->function(sink, row)
					      : sink->line(sink, row);
}

static struct tl_error *send_property(struct tl_segment_sender *sender,
				      const struct tl_capture_property *property)
{
	uint32_t known = sender->properties.map.count, id;
	TL_TRY(tl_names_intern(&sender->properties, property->key, &id));
	return id > known ? sender->sink->property(sender->sink, property->key, property->value)
			  : NULL;
}

static struct tl_error *send_listing(struct tl_segment_sender *sender, struct tl_segment *segment,
				     const struct tl_capture_listing *row)
{
	struct tl_sent_row *function = &sender->sent[TL_CAPTURE_FUNCTION].items[row->function - 1];
	if (function->state)
		return NULL;
	function->state = true;
	for (uint32_t i = 0; i < row->mark_count; i++)
		translated(sender, segment, TL_CAPTURE_MARK, row->first_mark + i);
	return sender->sink->listing(
		sender->sink,
		&(struct tl_listing){
			row->function, row->machine, row->address, row->code.bytes, row->code.size,
			row->mark_count ? tl_segment_row(segment, TL_CAPTURE_MARK, row->first_mark)
					: NULL,
			row->mark_count });
}

static struct tl_error *send_row(struct tl_segment_sender *sender, struct tl_segment *segment,
				 enum tl_capture_table table, size_t position)
{
	struct tl_sink *sink = sender->sink;
	void *row = translated(sender, segment, table, position);
	const struct tl_capture_log *log = row;
	switch (table) {
	case TL_CAPTURE_PROPERTY:
		return send_property(sender, row);
	case TL_CAPTURE_LISTING:
		return send_listing(sender, segment, row);
	case TL_CAPTURE_LOCATION:
		((struct tl_location *)row)->id = sender->locations + (uint32_t)position + 1;
		return sink->location(sink, row);
	case TL_CAPTURE_STACK:
		((struct tl_stack *)row)->id = sender->stacks + (uint32_t)position + 1;
		return sink->stack(sink, row);
	case TL_CAPTURE_ACCESS:
		return NULL; /* goes with its sample */
	case TL_CAPTURE_MAPPING:
		return sink->mapping(sink, row);
	case TL_CAPTURE_COUNTER:
		return sink->counter(sink, row);
	case TL_CAPTURE_LOG:
		return sink->log(sink, &(struct tl_log_part){ log->file, log->offset,
							      log->text.bytes, log->text.size });
	case TL_CAPTURE_EVIDENCE:
		((struct tl_evidence *)row)->inherited = true;
		return sink->evidence(sink, row);
	default:
		return send_named_row(sender, table, row);
	}
}

static struct tl_error *send_samples(struct tl_segment_sender *sender,
				     const struct tl_segment *segment)
{
	unsigned detail = sender->sink->detail;
	const struct tl_capture_sample *rows =
		(const void *)segment->tables[TL_CAPTURE_SAMPLE].items;
	const struct tl_stack *stacks = (const void *)segment->tables[TL_CAPTURE_STACK].items;
	size_t count = segment->tables[TL_CAPTURE_SAMPLE].count;
	struct tl_sample batch[BATCH];
	for (size_t i = 0; i < count; i++) {
		const struct tl_capture_sample *row = &rows[i];
		struct tl_sample *sample = &batch[i % BATCH];
		sample->time = row->time;
		sample->event = sender->ids[TL_CAPTURE_EVENT].items[row->event - 1];
		/* Only a forged capture has periods whose sum would overflow. */
		uint64_t *sum = &sender->sent[TL_CAPTURE_EVENT].items[sample->event - 1].period;
		*sum += sample->period = row->period <= INT64_MAX - *sum ? row->period : 0;
		sample->thread = sink_id(sender, TL_CAPTURE_THREAD, row->thread);
		sample->stack =
			sender->stacks +
			(detail & TL_DETAIL_CALLERS ? row->stack : stacks[row->stack - 1].location);
		sample->cpu = row->cpu;
		sample->mode = row->mode;
		sample->access =
			row->access && detail & TL_DETAIL_ANY_MEMORY
				? tl_segment_row(segment, TL_CAPTURE_ACCESS, row->access - 1)
				: NULL;
		sample->dump = row->dump && detail & TL_DETAIL_DUMPS
				       ? tl_segment_row(segment, TL_CAPTURE_DUMP, row->dump - 1)
				       : NULL;
		sender->with_callers += stacks[row->stack - 1].parent || row->dump;
		sender->with_accesses += row->access != 0;
		sender->with_dumps += row->dump != 0;
		sender->last_time = TL_MAX(sender->last_time, TL_MIN(row->time, INT64_MAX - 1) + 1);
		if ((i + 1) % BATCH == 0 || i + 1 == count)
			TL_TRY(sender->sink->samples(sender->sink, batch, i % BATCH + 1));
	}
	return NULL;
}

struct tl_error *tl_send_segment(struct tl_segment_sender *sender, struct tl_segment *segment)
{
	static const struct {
		enum tl_capture_table table;
		unsigned detail; /* any of which needs it */
	} order[] = {
		{ TL_CAPTURE_PROPERTY },
		{ TL_CAPTURE_EVENT },
		{ TL_CAPTURE_THREAD, TL_DETAIL_THREADS },
		{ TL_CAPTURE_MODULE },
		{ TL_CAPTURE_MAPPING, TL_DETAIL_MAPPINGS },
		{ TL_CAPTURE_FUNCTION, TL_DETAIL_NAMES | TL_DETAIL_LINES | TL_DETAIL_LISTINGS },
		{ TL_CAPTURE_LINE, TL_DETAIL_LINES | TL_DETAIL_LISTINGS },
		{ TL_CAPTURE_LISTING, TL_DETAIL_LISTINGS },
		{ TL_CAPTURE_LOCATION },
		{ TL_CAPTURE_STACK, TL_DETAIL_CALLERS },
		{ TL_CAPTURE_ACCESS, TL_DETAIL_ANY_MEMORY },
		{ TL_CAPTURE_COUNTER },
		{ TL_CAPTURE_LOG, TL_DETAIL_LOGS },
		{ TL_CAPTURE_EVIDENCE },
	};
	struct tl_sink *sink = sender->sink;
	uint32_t locations = (uint32_t)segment->tables[TL_CAPTURE_LOCATION].count;
	if (sender->locations > INT32_MAX || sender->stacks > INT32_MAX)
		return tl_error_new(TL_E_LIMIT, "the trace has more than 2^31 distinct frames");
	for (size_t i = 0; i < TL_COUNT(sender->ids); i++)
		sender->ids[i].count = 0;
	for (size_t i = 0; i < TL_COUNT(order); i++)
		for (size_t row = 0; (!order[i].detail || order[i].detail & sink->detail) &&
				     row < segment->tables[order[i].table].count;
		     row++)
			TL_TRY(send_row(sender, segment, order[i].table, row));
	/* Where callers are of no use, each location is a stack. */
	for (uint32_t i = 1; !(sink->detail & TL_DETAIL_CALLERS) && i <= locations; i++)
		TL_TRY(sink->stack(
			sink, &(struct tl_stack){ sender->stacks + i, 0, sender->locations + i }));
	TL_TRY(send_samples(sender, segment));
	sender->locations += locations;
	sender->stacks += sink->detail & TL_DETAIL_CALLERS
				  ? (uint32_t)segment->tables[TL_CAPTURE_STACK].count
				  : locations;
	return segment->tables[TL_CAPTURE_TRACE].count ? sink->flush(sink) : NULL;
}

static struct tl_error *send_count(struct tl_segment_sender *sender, const char *key,
				   uint64_t count)
{
	char text[24];
	snprintf(text, sizeof text, "%" PRIu64, count);
	return count ? send_property(sender, &(struct tl_capture_property){ key, text }) : NULL;
}

struct tl_error *tl_send_census(struct tl_segment_sender *sender)
{
	TL_TRY(send_count(sender, "samples.with_callers", sender->with_callers));
	TL_TRY(send_count(sender, "samples.memory", sender->with_accesses));
	return send_count(sender, "stacks.dumps", sender->with_dumps);
}

void tl_segment_sender_reset(struct tl_segment_sender *sender)
{
	tl_names_free(&sender->properties);
	for (size_t i = 0; i < TL_COUNT(sender->ids); i++) {
		tl_map_free(&sender->sent[i]);
		tl_vec_free(&sender->ids[i]);
	}
	*sender = (struct tl_segment_sender){ sender->sink };
}
