#include "pipeline/pack.h"

#include "analyzer/choose.h"
#include "analyzer/filter_names.h"
#include "analyzer/narrowing.h"
#include "pipeline/redactor.h"

/* What is kept of one of the upload's traces. */
struct kept {
	bool trace;
	uint32_t event;		 /* its id, if one was chosen and the trace has it */
	struct tl_filter filter; /* settled for its names */
};

struct selector {
	struct tl_relay relay; /* sees the input before anything is left out */
	const struct tl_packing *packing;
	TL_VEC(struct kept) kept; /* by trace, if the upload was surveyed */
	struct tl_inventory inventory;
	const struct tl_stored_trace *chosen; /* of the inventory, or NULL for all */
	bool in_trace;
	size_t traces_begun;
	struct kept current;
	struct tl_text advice;		/* on mistyped names, from the survey */
	bool kept_a_row, dropped_a_row; /* of a reported table */
};

/* A new store numbers its traces from 1, in the order in which they are sent. */
static struct kept *kept_of(const struct selector *selector, const struct tl_stored_trace *trace)
{
	return &selector->kept.items[trace->id - 1];
}

static bool cuts_down(const struct tl_packing *packing)
{
	return packing->event || !tl_filter_is_empty(packing->filter);
}

/* A trace that lacks the event keeps no samples. It is an error only if all lack it. */
static struct tl_error *choose_events(struct selector *selector,
				      const struct tl_inventory *inventory)
{
	const char *wanted = selector->packing->event;
	bool is_anywhere = false;
	for (size_t i = 0; i < inventory->traces.count; i++)
		is_anywhere |= kept_of(selector, &inventory->traces.items[i])->trace &&
			       tl_has_event(&inventory->traces.items[i], wanted);
	for (size_t i = 0; i < inventory->traces.count; i++) {
		const struct tl_stored_trace *trace = &inventory->traces.items[i];
		const struct tl_stored_event *event;
		if (!kept_of(selector, trace)->trace ||
		    (is_anywhere && !tl_has_event(trace, wanted)))
			continue;
		TL_TRY(tl_choose_event(trace, wanted, &event));
		kept_of(selector, trace)->event = (uint32_t)(event - trace->events.items) + 1;
	}
	return NULL;
}

static struct tl_error *keep(struct selector *selector, const struct tl_stored_trace *trace)
{
	struct kept kept = { .trace = !selector->chosen || selector->chosen == trace,
			     .filter = *selector->packing->filter };
	sqlite3 *db = selector->inventory.db;
	TL_TRY(tl_filter_settle(&kept.filter, db, trace->id));
	if (kept.trace && !selector->advice.length)
		TL_TRY(tl_filter_suggest(&kept.filter, db, trace->id, &selector->advice));
	*kept_of(selector, trace) = kept;
	return NULL;
}

static struct tl_error *choose_among(struct selector *selector,
				     const struct tl_inventory *inventory)
{
	const struct tl_stored_trace *chosen = NULL;
	if (selector->packing->trace || !inventory->traces.count)
		TL_TRY(tl_choose_trace(inventory, selector->packing->trace, &chosen));
	selector->chosen = chosen;
	TL_TRY(tl_vec_resize(&selector->kept, inventory->traces.count));
	for (size_t i = 0; i < inventory->traces.count; i++)
		TL_TRY(keep(selector, &inventory->traces.items[i]));
	return selector->packing->event ? choose_events(selector, inventory) : NULL;
}

/* A name or number means what it does to a question only once all the others are known. */
static struct tl_error *choose(struct selector *selector, struct tl_upload *upload,
			       const struct tl_load_options *options)
{
	struct tl_loaded loaded;
	struct tl_error *err = tl_survey(upload, options, &loaded);
	if (!err)
		err = tl_inventory_read(loaded.db, &selector->inventory);
	if (!err)
		err = tl_error_wrap(choose_among(selector, &selector->inventory), "%s",
				    upload->name);
	selector->inventory.db = NULL;
	tl_loaded_close(&loaded);
	return err;
}

static struct tl_error *write_segment(void *context, const void *segment, size_t size)
{
	const struct tl_packing *packing = ((const struct selector *)context)->packing;
	return packing->write(packing->context, segment, size);
}

static bool keeps_trace(void *context, const char *name)
{
	return ((const struct selector *)context)->current.trace;
}

static bool keeps_sample(void *context, const struct tl_sample *sample,
			 const struct tl_event *event, const struct tl_thread *thread,
			 const struct tl_module *module)
{
	const struct selector *selector = context;
	const struct tl_filter *filter = &selector->current.filter;
	return (!selector->packing->event || event->id == selector->current.event) &&
	       tl_filter_allows_sample(filter, sample->mode, sample->cpu, sample->time) &&
	       tl_filter_allows_thread(filter, thread) &&
	       tl_filter_allows_module(filter, module->name, module->path);
}

/* Phases belong to no event, mode or module. */
static bool keeps_phase(void *context, struct tl_phase *phase, const struct tl_thread *thread,
			const struct tl_thread *waker)
{
	const struct tl_packing *packing = ((const struct selector *)context)->packing;
	const struct tl_filter *filter = &((const struct selector *)context)->current.filter;
	if (waker && !tl_filter_allows_thread(filter, waker)) {
		phase->waker = 0;
		phase->woken_by = TL_WOKEN_BY_UNKNOWN;
	}
	return !packing->event && !filter->modes && !filter->modules.count &&
	       tl_filter_allows_thread(filter, thread) &&
	       tl_numbers_allow(&filter->cpus, phase->cpu) &&
	       (!filter->timed || tl_phase_cut(phase, filter->from, filter->to));
}

static struct tl_error *begin_trace(struct tl_sink *sink, const char *name, const char *format)
{
	struct selector *selector = (struct selector *)sink;
	struct tl_sink *next = selector->relay.next;
	size_t position = selector->traces_begun++;
	selector->in_trace = true;
	selector->current = position < selector->kept.count
				    ? selector->kept.items[position]
				    : (struct kept){ .trace = !selector->kept.count,
						     .filter = *selector->packing->filter };
	TL_TRY(next->begin_trace(next, name, format));
	struct tl_evidence note = { .kind = TL_EVIDENCE_NOTE,
				    .detail = "was cut down by filters when it was packed" };
	return cuts_down(selector->packing) ? tl_sink_row(next, &note) : NULL;
}

static struct tl_error *end_trace(struct tl_sink *sink, const struct tl_trace_totals *totals)
{
	((struct selector *)sink)->in_trace = false;
	return tl_relay_next(sink)->end_trace(tl_relay_next(sink), totals);
}

static bool keeps_note(const struct selector *selector, const char *file)
{
	if (selector->in_trace)
		return selector->current.trace;
	return !selector->chosen || tl_file_goes_with(&selector->inventory, selector->chosen, file);
}

static struct tl_error *add_evidence(struct selector *selector, const struct tl_evidence *evidence)
{
	if (!keeps_note(selector, evidence->file))
		return NULL;
	if (tl_evidence_is_damage(evidence->kind))
		selector->packing->on_damage(selector->packing->context, evidence);
	return tl_relay_rows(&selector->relay.sink, TL_TABLE_EVIDENCE, evidence, 1);
}

static struct tl_error *add_reported(struct selector *selector, const struct tl_reported *rows,
				     size_t count)
{
	for (const struct tl_reported *row = rows; row < rows + count && selector->current.trace;
	     row++) {
		bool is_whole = tl_reported_is_whole(row),
		     passes =
			     (!selector->packing->event || row->event == selector->current.event) &&
			     (is_whole ||
			      tl_filter_allows_reported(&selector->current.filter, row));
		selector->kept_a_row |= passes && !is_whole;
		selector->dropped_a_row |= !passes;
		if (passes)
			TL_TRY(tl_relay_rows(&selector->relay.sink, TL_TABLE_REPORTED, row, 1));
	}
	return NULL;
}

static struct tl_error *add_rows(struct tl_sink *sink, enum tl_table_id table, const void *rows,
				 size_t count)
{
	struct selector *selector = (struct selector *)sink;
	if (table == TL_TABLE_REPORTED)
		return add_reported(selector, rows, count);
	if (table != TL_TABLE_EVIDENCE && table != TL_TABLE_LOG)
		return tl_relay_rows(sink, table, rows, count);
	const struct tl_log_part *logs = rows;
	for (size_t i = 0; i < count; i++) {
		if (table == TL_TABLE_EVIDENCE)
			TL_TRY(add_evidence(selector, (const struct tl_evidence *)rows + i));
		else if (keeps_note(selector, logs[i].file))
			TL_TRY(tl_relay_rows(sink, table, &logs[i], 1));
	}
	return NULL;
}

static struct tl_error *send_selection(struct selector *selector, struct tl_upload *upload,
				       struct tl_load_options options, struct tl_sink *writer,
				       struct tl_capture_totals *totals)
{
	const struct tl_packing *packing = selector->packing;
	struct tl_redactor redactor = tl_redactor_for(writer);
	if (packing->trace || packing->event || packing->filter->comms.count ||
	    packing->filter->modules.count)
		TL_TRY(choose(selector, upload, &options));
	selector->relay = tl_relay_to(packing->redact ? &redactor.relay.sink : writer);
	selector->relay.sink.detail |= TL_DETAIL_THRIFT;
	selector->relay.sink.begin_trace = begin_trace;
	selector->relay.sink.rows = add_rows;
	selector->relay.sink.end_trace = end_trace;
	options.takes_logs = !packing->redact;
	TL_TRY(tl_send(upload, &options, &selector->relay.sink));
	TL_TRY(tl_capture_writer_finish(writer, totals));
	if ((totals->left_out || selector->dropped_a_row) && !selector->kept_a_row &&
	    !totals->samples && !totals->phases)
		return tl_error_new(TL_E_NO_ANSWER, "%s: no sample passes the filters%s%s",
				    upload->name, selector->advice.length ? ": " : "",
				    tl_text_string(&selector->advice));
	return NULL;
}

struct tl_error *tl_pack(struct tl_upload *upload, const struct tl_load_options *options,
			 const struct tl_packing *packing, struct tl_capture_totals *totals)
{
	struct selector selector = { .packing = packing };
	struct tl_capture_target target = { .write = write_segment,
					    .max_segment = packing->max_segment,
					    .keeps_trace = keeps_trace,
					    .keeps_sample =
						    cuts_down(packing) ? keeps_sample : NULL,
					    .keeps_phase = keeps_phase,
					    .context = &selector,
					    .drops_unused_events = packing->event != NULL };
	struct tl_sink *writer;
	TL_TRY(tl_capture_writer_create(&target, &writer));
	struct tl_error *err = send_selection(&selector, upload, *options, writer, totals);
	tl_capture_writer_destroy(writer);
	tl_vec_free(&selector.kept);
	tl_text_free(&selector.advice);
	tl_inventory_free(&selector.inventory);
	return err;
}
