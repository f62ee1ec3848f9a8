#include "importers/vtune/finalized.h"

#include "base/text.h"
#include "importers/tb7/tb7.h"
#include "importers/vtune/callsites.h"
#include "importers/vtune/rows.h"

struct sender {
	struct tl_result *result;
	bool wants_counts;
	TL_VEC(uint32_t) event_ids; /* by position in the database */
	struct tl_callsites callsites;
};

struct tl_error *tl_result_open_database(struct tl_result *result)
{
	struct tl_file *file = tl_result_find(result, NULL, "sqlite-db/dicer.db");
	if (!file)
		return NULL;
	TL_TRY(tl_file_open(file, &result->database_source));
	struct tl_error *err = tl_dicer_open(&result->dicer, &result->database_source);
	result->database = result->dicer.is_usable ? file : NULL;
	TL_TRY(tl_result_survive(result, file, err));
	return result->dicer.is_cut ? tl_result_note(result, TL_EVIDENCE_TRUNCATED, file,
						     "the database is cut short")
				    : NULL;
}

struct tl_error *tl_result_lend_names(struct tl_result *result)
{
	const struct tl_dicer *dicer = &result->dicer;
	for (uint32_t i = 0; i < dicer->attributes.count; i++) {
		const struct tl_dicer_attributes *attributes = &dicer->attributes.items[i];
		const struct tl_dicer_callsite *callsite =
			tl_map_find(&dicer->callsites, &attributes->callsite);
		if (!callsite || (!callsite->function && !callsite->file))
			continue;
		TL_TRY(tl_builder_name_address(result->builder, attributes->ip,
					       tl_names_text(&dicer->names, callsite->function),
					       tl_names_text(&dicer->names, callsite->module)));
		TL_TRY(tl_builder_line_of_address(result->builder, attributes->ip,
						  tl_names_text(&dicer->names, callsite->file),
						  callsite->line));
	}
	return NULL;
}

static bool is_sampled(const struct tl_dicer *dicer, const struct tl_dicer_event *event)
{
	return dicer->user_mode || event->sample_after;
}

static struct tl_error *survey_sample(void *context, const struct tl_dicer_sample *sample)
{
	struct tl_result *result = context;
	const struct tl_dicer_event *event =
		tl_map_find(&result->dicer.events, &sample->attributes->event);
	if (event && is_sampled(&result->dicer, event)) {
		result->finalized_samples++;
		tl_clock_observe(tl_builder_clock(result->builder), sample->time);
	}
	return NULL;
}

struct tl_error *tl_result_survey_finalized(struct tl_result *result)
{
	const struct tl_dicer *dicer = &result->dicer;
	tl_builder_clock(result->builder)->nanoseconds_per_tick = TL_DICER_TICK_NS;
	tl_builder_clock(result->builder)->unusable = false;
	for (uint32_t i = 0; i < dicer->threads.count; i++) {
		const struct tl_dicer_thread *thread = &dicer->threads.items[i];
		if (thread->tid != thread->pid)
			TL_TRY(tl_builder_name_thread(result->builder, 0, thread->tid,
						      tl_names_text(&dicer->names, thread->name)));
		TL_TRY(tl_builder_name_thread(result->builder, 0, thread->pid,
					      tl_names_text(&dicer->names, thread->process_name)));
	}
	return tl_result_read_rows(result, survey_sample, result);
}

static struct tl_error *send_events(struct sender *sender)
{
	struct tl_result *result = sender->result;
	const struct tl_dicer *dicer = &result->dicer;
	bool hybrid = false;
	for (uint32_t i = 1; i < dicer->events.count; i++)
		hybrid |= dicer->events.items[i].core_type &&
			  dicer->events.items[i].core_type != dicer->events.items[0].core_type;
	for (uint32_t i = 0; i < dicer->events.count; i++) {
		const struct tl_dicer_event *listed = &dicer->events.items[i];
		const char *name = tl_names_text(&dicer->names, listed->name),
			   *core_type = tl_names_text(&dicer->names, listed->core_type);
		struct tl_event event = { .name = hybrid && core_type
							  ? tl_hybrid_event_name(&result->strings,
										 core_type, name)
							  : name,
					  .sample_after = listed->sample_after,
					  .scale = listed->turns };
		if (dicer->user_mode)
			event = (struct tl_event){ .name = "cpu-time", .unit = "ns" };
		TL_TRY(tl_arena_check(&result->strings));
		if (dicer->user_mode && i)
			event.id = sender->event_ids.items[0];
		else if (is_sampled(dicer, listed) ? result->finalized_samples != 0
						   : sender->wants_counts)
			TL_TRY(tl_builder_event(result->builder, &event));
		TL_TRY(tl_vec_push(&sender->event_ids, event.id));
	}
	return NULL;
}

static struct tl_error *send_sample(void *context, const struct tl_dicer_sample *sample)
{
	struct sender *sender = context;
	struct tl_result *result = sender->result;
	const struct tl_dicer_event *event =
		tl_map_find(&result->dicer.events, &sample->attributes->event);
	uint32_t id =
		event ? sender->event_ids.items[tl_map_position(&result->dicer.events, event)] : 0;
	if (!id)
		return NULL;
	if (!is_sampled(&result->dicer, event)) {
		result->has_counts = true;
		return tl_builder_count(result->builder,
					&(struct tl_counter){ .event = id,
							      .state = TL_COUNTED,
							      .value = (double)sample->count,
							      .time = TL_NO_TIME });
	}
	/* The builder multiplies by the number of turns, which the stored count includes. */
	double period = result->dicer.user_mode ? (double)sample->duration * TL_DICER_TICK_NS
						: (double)sample->count / TL_MAX(event->turns, 1.0);
	struct tl_raw_sample raw = {
		.stamp = sample->time,
		.position = sample->time,
		.period = (uint64_t)TL_MIN(period + 0.5, 1e19),
		.pid = sample->thread ? sample->thread->pid : TL_NO_PID,
		.tid = sample->thread ? sample->thread->tid : TL_NO_PID,
		.cpu = sample->attributes->cpu,
		.event = id,
		.mode = sample->attributes->ip >> 63 ? TL_MODE_KERNEL : TL_MODE_USER,
	};
	struct tl_callsites *callsites = &sender->callsites;
	TL_TRY(tl_callsites_walk(callsites, sample->attributes->callsite, sample->attributes->ip));
	return tl_builder_named_sample(result->builder, &raw, callsites->stack, callsites->depth,
				       callsites->cut);
}

static struct tl_error *send_all(struct sender *sender)
{
	struct tl_result *result = sender->result;
	TL_TRY(send_events(sender));
	/* The first pass has noted any damage. */
	size_t noted = result->evidence.count;
	TL_TRY(tl_result_read_rows(result, send_sample, sender));
	result->evidence.count = noted;
	return NULL;
}

struct tl_error *tl_result_send_finalized(struct tl_result *result)
{
	struct sender sender = { .result = result,
				 .wants_counts = !result->has_counts,
				 .callsites = { .result = result } };
	struct tl_error *err = send_all(&sender);
	tl_vec_free(&sender.event_ids);
	tl_callsites_free(&sender.callsites);
	return err;
}
