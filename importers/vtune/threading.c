#include "importers/vtune/threading.h"

#include "builder/finished_wait.h"
#include "formats/vtune/threading.h"
#include "importers/vtune/callsites.h"

#include <stdio.h>

static struct tl_error *add_seconds(struct tl_result *result, const char *key, double ticks)
{
	char seconds[64];
	snprintf(seconds, sizeof seconds, "%.6f", ticks * TL_DICER_TICK_NS / 1e9);
	return tl_facts_add(&result->facts, key, seconds);
}

static struct tl_error *survey_wait(void *context, const struct tl_dicer_wait *wait)
{
	tl_clock_observe(context, wait->begin);
	tl_clock_observe(context, wait->end);
	return NULL;
}

struct tl_error *tl_result_survey_threading(struct tl_result *result)
{
	struct tl_dicer *dicer = &result->dicer;
	struct tl_dicer_lost_time time;
	TL_TRY(tl_result_survive(result, result->database, tl_dicer_read_lost_time(dicer, &time)));
	if (time.is_known) {
		TL_TRY(add_seconds(result, "time.spin", time.spin));
		TL_TRY(add_seconds(result, "time.overhead", time.overhead));
	}
	return tl_result_survive(
		result, result->database,
		tl_dicer_read_waits(dicer, survey_wait, tl_builder_clock(result->builder)));
}

/* Named as its samples' thread is. */
static struct tl_error *identify(const struct tl_result *result,
				 const struct tl_dicer_thread *thread, uint32_t *id)
{
	if (!thread)
		return tl_builder_named_thread(result->builder, TL_NO_PID, TL_NO_PID, NULL, NULL,
					       id);
	const char *process = tl_names_text(&result->dicer.names, thread->process_name);
	return tl_builder_named_thread(result->builder, thread->pid, thread->tid,
				       thread->tid == thread->pid
					       ? process
					       : tl_names_text(&result->dicer.names, thread->name),
				       process, id);
}

static struct tl_error *send_wait(void *context, const struct tl_dicer_wait *row)
{
	struct tl_callsites *callsites = context;
	struct tl_result *result = callsites->result;
	struct tl_finished_wait wait = {
		.stamp = row->begin,
		/* One that lacks its beginning, or ends before it, comes out absurdly long. */
		.duration = row->begin
				    ? (int64_t)((double)(row->end - row->begin) * TL_DICER_TICK_NS +
						0.5)
				    : INT64_MAX,
		.count = row->count > 0 && row->count <= UINT32_MAX ? (uint32_t)row->count : 0,
		.object = row->object,
	};
	TL_TRY(identify(result, row->thread, &wait.thread));
	if (tl_map_find(&result->dicer.callsites, &row->callsite)) {
		TL_TRY(tl_callsites_walk(callsites, row->callsite, TL_NO_ADDRESS));
		wait.frames = callsites->stack;
		wait.frame_count = callsites->depth;
		wait.cut = callsites->cut;
	}
	return tl_builder_finished_wait(result->builder, &wait);
}

struct tl_error *tl_result_send_waits(struct tl_result *result)
{
	struct tl_callsites callsites = { .result = result };
	struct tl_error *err = tl_dicer_read_waits(&result->dicer, send_wait, &callsites);
	tl_callsites_free(&callsites);
	return tl_result_survive_again(err);
}
