#include "importers/vtune/allocations.h"

#include "formats/vtune/allocations.h"
#include "importers/vtune/callsites.h"

struct sender {
	struct tl_callsites callsites;
	uint32_t event;
};

static struct tl_error *survey(void *context, const struct tl_dicer_allocation *allocation)
{
	struct tl_result *result = context;
	result->allocations++;
	if (!result->raw_samples)
		tl_clock_observe(tl_builder_clock(result->builder), allocation->time);
	return NULL;
}

struct tl_error *tl_result_survey_allocations(struct tl_result *result)
{
	TL_TRY(tl_result_survive(result, result->database,
				 tl_dicer_read_allocations(&result->dicer, survey, result)));
	if (!result->allocations || !result->raw_samples)
		return NULL;
	return tl_result_note(result, TL_EVIDENCE_NOTE, NULL,
			      "the allocations are timed by another clock than the raw samples, so "
			      "their times are left out");
}

static struct tl_error *send_one(void *context, const struct tl_dicer_allocation *allocation)
{
	struct sender *sender = context;
	struct tl_callsites *callsites = &sender->callsites;
	struct tl_result *result = callsites->result;
	const struct tl_dicer_thread *thread = allocation->thread;
	struct tl_raw_sample raw = {
		.stamp = result->raw_samples ? 0 : allocation->time,
		.position = allocation->time,
		.period = allocation->bytes,
		.pid = thread ? thread->pid : TL_NO_PID,
		.tid = thread ? thread->tid : TL_NO_PID,
		.cpu = TL_NO_CPU,
		.event = sender->event,
		.mode = TL_MODE_USER,
	};
	TL_TRY(tl_callsites_walk(callsites, allocation->callsite, TL_NO_ADDRESS));
	return tl_builder_named_sample(result->builder, &raw, callsites->stack, callsites->depth,
				       callsites->cut);
}

struct tl_error *tl_result_send_allocations(struct tl_result *result)
{
	struct tl_event event = { .name = "alloc_space", .unit = "bytes", .summed = true };
	if (!result->allocations)
		return NULL;
	/* Raw samples that are held back would not outlast a flush among named ones. */
	if (result->raw_samples)
		TL_TRY(tl_builder_flush(result->builder));
	TL_TRY(tl_builder_event(result->builder, &event));
	struct sender sender = { .callsites = { .result = result }, .event = event.id };
	struct tl_error *err = tl_dicer_read_allocations(&result->dicer, send_one, &sender);
	tl_callsites_free(&sender.callsites);
	return tl_result_survive_again(err);
}
