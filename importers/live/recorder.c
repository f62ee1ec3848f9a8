#include "importers/live/recorder.h"

#include <sys/utsname.h>

#include "formats/perf/constants.h"
#include "importers/host.h"
#include "importers/live/running.h"
#include "importers/perf/fields.h"
#include "importers/perf/raw_sample.h"
#include "importers/perf/sideband.h"
#include "symbols/identity.h"

typedef struct tl_error *record_user(struct tl_recorder *recorder,
				     const struct tl_perf_record *record, uint64_t time);

static struct tl_error *describe(struct tl_recorder *recorder, const char *command,
				 struct tl_sink *sink, struct tl_facts *facts)
{
	const struct tl_perf_events *events = &recorder->counters.events;
	TL_TRY(tl_facts_add(facts, "tool.name", "tracelite"));
	TL_TRY(tl_facts_add(facts, "tool.version", TL_VERSION));
	TL_TRY(tl_facts_add(facts, "command", command));
	TL_TRY(tl_facts_add(facts, "time.clock", "perf"));
	TL_TRY(tl_facts_add_start(facts, time(NULL)));
	TL_TRY(tl_machine_facts(facts));
	TL_TRY(tl_host_facts(facts));
	recorder->machine = tl_perf_machine(tl_facts_find(facts, "cpu.arch"), events);
	TL_TRY(tl_builder_begin(recorder->builder, recorder->name, "tracelite"));
	TL_TRY(tl_facts_send(facts, sink));
	for (size_t i = 0; i < events->attrs.count; i++) {
		struct tl_event event;
		TL_TRY(tl_perf_describe_event(&events->attrs.items[i], &recorder->counters.names,
					      &event));
		TL_TRY(tl_perf_name_fields(&recorder->counters.tracepoints, &events->attrs.items[i],
					   &recorder->counters.names, &event));
		TL_TRY(tl_builder_event(recorder->builder, &event));
	}
	return NULL;
}

static struct tl_error *create_scheduler(struct tl_recorder *recorder)
{
	struct utsname host;
	struct tl_perf_scheduling scheduling = {
		.events = &recorder->counters.events,
		.big_endian = TL_HOST_IS_BIG_ENDIAN,
		.tracepoints = &recorder->counters.tracepoints,
		.has_switch_records = true,
		.hides_preemption = uname(&host) == 0 && strverscmp(host.release, "4.17") < 0,
	};
	return tl_perf_scheduler_create(recorder->builder, scheduling, &recorder->scheduler);
}

struct tl_error *tl_recorder_open(struct tl_recorder *recorder, const struct tl_sampling *sampling,
				  const char *name, const char *command,
				  struct tl_symbol_inputs *symbol_inputs, struct tl_sink *sink)
{
	*recorder = (struct tl_recorder){ .locator = { .inputs = symbol_inputs,
						       .upload = &recorder->no_upload,
						       .recorded_here = true },
					  .tally.damage.sink = sink,
					  .name = name };
	TL_TRY(tl_counters_open(&recorder->counters, sampling));
	TL_TRY(tl_builder_create(sink, &recorder->locator, &recorder->builder));
	struct tl_builder *builder = recorder->builder;
	struct tl_facts facts = { 0 };
	struct tl_error *err = describe(recorder, command, sink, &facts);
	tl_facts_free(&facts);
	TL_TRY(err);
	tl_builder_expect_chains(
		builder, TL_HOST_IS_BIG_ENDIAN,
		(size_t)tl_host_number("/proc/sys/kernel/perf_event_max_stack", 127));
	if (!recorder->counters.lacks_kernel)
		TL_TRY(tl_note_running_kernel(builder));
	/* What is mapped from now on comes as a record, so nothing falls between the two. */
	if (!sampling->starts_at_exec || !sampling->pid_count) {
		tl_counters_enable(&recorder->counters, true);
		TL_TRY(tl_note_running_processes(builder, sampling->pids, sampling->pid_count));
	}
	TL_TRY(tl_builder_start(builder, UINT64_MAX));
	if (sampling->waits)
		TL_TRY(create_scheduler(recorder));
	return tl_builder_flush(builder);
}

/* Visits each ring's records up to the first that is later than `until`. */
static struct tl_error *visit_records(struct tl_recorder *recorder, uint64_t until,
				      record_user *use, bool remove)
{
	const struct tl_perf_events *events = &recorder->counters.events;
	for (size_t i = 0; i < recorder->counters.rings.list.count; i++) {
		struct tl_ring *ring = &recorder->counters.rings.list.items[i];
		struct tl_bytes *records = &ring->records;
		size_t at = 0;
		for (struct tl_perf_record record; at < records->count; at += record.size) {
			struct tl_cursor c = tl_cursor_over(
				records->items + at, records->count - at, TL_HOST_IS_BIG_ENDIAN);
			record.type = tl_cursor_u32(&c);
			record.misc = tl_cursor_u16(&c);
			record.size = TL_MAX(tl_peek_u16(c, 0), TL_PERF_RECORD_HEADER);
			tl_cursor_skip(&c, 2);
			record.body = tl_cursor_take(&c, record.size - TL_PERF_RECORD_HEADER);
			bool is_sample = record.type == TL_PERF_SAMPLE;
			if (c.overrun ||
			    (is_sample
				     ? tl_perf_sample_decode(events, records->items + at,
							     record.size, c.big_endian,
							     &record.sample) != TL_PERF_WHOLE_SAMPLE
				     : tl_perf_record_judge(events, &record) == TL_PERF_BAD))
				continue;
			uint64_t time = is_sample ? record.sample.time
						  : tl_perf_record_time(events, &record);
			if (time > until)
				break;
			ring->last_time = time;
			TL_TRY(use(recorder, &record, time));
		}
		if (remove && at) {
			records->count -= TL_MIN(at, records->count);
			memmove(records->items, records->items + at, records->count);
		}
	}
	return NULL;
}

static struct tl_error *note_time(struct tl_recorder *recorder, const struct tl_perf_record *record,
				  uint64_t time)
{
	recorder->latest = TL_MAX(recorder->latest, time);
	return NULL;
}

static struct tl_error *note_change(struct tl_recorder *recorder,
				    const struct tl_perf_record *record, uint64_t time)
{
	struct tl_builder *builder = recorder->builder;
	uint32_t known = tl_builder_modules(builder)->entries.count;
	if (record->type == TL_PERF_SAMPLE || record->type == TL_PERF_SWITCH ||
	    record->type == TL_PERF_SWITCH_CPU_WIDE) {
		/* Times that were sent must keep their origin. */
		tl_clock_observe(tl_builder_clock(builder), TL_MAX(time, recorder->origin));
		return NULL;
	}
	TL_TRY(tl_perf_note_change(builder, record, time));
	return tl_identify_new_modules(tl_builder_modules(builder), known);
}

static struct tl_error *send_record(struct tl_recorder *recorder,
				    const struct tl_perf_record *record, uint64_t time)
{
	if (recorder->scheduler && record->type != TL_PERF_SAMPLE)
		TL_TRY(tl_perf_scheduler_record(recorder->scheduler, record));
	if (record->type != TL_PERF_SAMPLE)
		return tl_perf_tally_record(&recorder->tally, recorder->name, record,
					    tl_builder_clock(recorder->builder), time);
	struct tl_perf_raw_sample converted;
	tl_perf_raw_sample(record, recorder->machine, &converted);
	converted.raw.position = time;
	converted.raw.event =
		(uint32_t)(record->sample.attr - recorder->counters.events.attrs.items) + 1;
	TL_TRY(tl_perf_read_fields(&recorder->counters.tracepoints, &record->sample,
				   &recorder->payload, &converted.raw));
	if (recorder->scheduler)
		TL_TRY(tl_perf_scheduler_sample(recorder->scheduler, record, &converted.raw));
	return tl_builder_sample(recorder->builder, &converted.raw);
}

static struct tl_error *send_round(struct tl_recorder *recorder, uint64_t until)
{
	clock_gettime(CLOCK_REALTIME, &recorder->locator.trace_saved);
	recorder->locator.jit_round++;
	TL_TRY(tl_rings_collect(&recorder->counters.rings));
	TL_TRY(visit_records(recorder, until, note_change, false));
	recorder->origin = tl_builder_clock(recorder->builder)->clusters->first;
	TL_TRY(tl_builder_catch_up(recorder->builder));
	return visit_records(recorder, until, send_record, true);
}

struct tl_error *tl_recorder_advance(struct tl_recorder *recorder)
{
	/* The rings are read in turn. Only a second reading has all that is older than the first's
	 * newest. */
	TL_TRY(tl_rings_collect(&recorder->counters.rings));
	TL_TRY(visit_records(recorder, UINT64_MAX, note_time, false));
	TL_TRY(send_round(recorder, recorder->latest));
	return tl_builder_flush(recorder->builder);
}

/* After the last record of a ring that was full, no wait is certain. */
static struct tl_error *mark_untold_losses(struct tl_recorder *recorder)
{
	const struct tl_rings *rings = &recorder->counters.rings;
	for (size_t i = 0; i < rings->list.count; i++) {
		struct tl_turn gap = { .stamp = rings->list.items[i].last_time,
				       .kind = TL_TURN_GAP_BEGINS };
		if (tl_ring_may_hide_a_loss(&rings->list.items[i]))
			TL_TRY(tl_builder_turns(recorder->builder, &gap, 1));
	}
	return NULL;
}

struct tl_error *tl_recorder_finish(struct tl_recorder *recorder)
{
	tl_counters_enable(&recorder->counters, false);
	TL_TRY(send_round(recorder, UINT64_MAX));
	if (recorder->scheduler)
		TL_TRY(mark_untold_losses(recorder));
	TL_TRY(tl_perf_tally_finish(&recorder->tally, recorder->name, &(struct tl_perf_file){ 0 }));
	return tl_builder_finish(
		recorder->builder,
		(struct tl_ending){ .file = recorder->name,
				    .lost = tl_perf_tally_lost(&recorder->tally) });
}

void tl_recorder_close(struct tl_recorder *recorder)
{
	tl_perf_scheduler_destroy(recorder->scheduler);
	tl_text_free(&recorder->payload);
	tl_counters_close(&recorder->counters);
	tl_builder_destroy(recorder->builder);
	tl_locator_free(&recorder->locator);
}
