#include "analyzer/derived.h"

#include "analyzer/devices.h"
#include "analyzer/waits/tally.h"

#define RECORD_BOTH "`perf record -g -e cpu-clock -e context-switches/period=1/ --switch-events`"

static const struct tl_stored_event events[] = {
	{ .id = TL_EVENT_OFF_CPU, .name = "off-cpu", .unit = "ns" },
	{ .id = TL_EVENT_WALL, .name = "wall", .unit = "ns" },
};

const struct tl_stored_event *tl_derived_event(const char *name)
{
	for (size_t i = 0; name && i < TL_COUNT(events); i++)
		if (strcmp(events[i].name, name) == 0)
			return &events[i];
	return NULL;
}

unsigned tl_derived_detail(const char *name)
{
	/* The scheduler's frames are known by their names. */
	return tl_derived_event(name)
		       ? TL_DETAIL_PHASES | TL_DETAIL_CALLERS | TL_DETAIL_THREADS | TL_DETAIL_NAMES
		       : 0U;
}

const char *tl_derived_meaning(int64_t event)
{
	return event == TL_EVENT_WALL ? "on and off the CPU" : "off the CPU";
}

static struct tl_error *add_if_running(struct tl_scan *scan, const struct tl_weight *weight)
{
	double *sum = scan->context;
	if (scan->phases ? weight->phase.state == TL_STATE_RUNNING : weight->thread->tid != 0)
		*sum += (double)weight->period;
	return NULL;
}

/* The period of an event outside the idle task, or with no event the time that threads ran. */
static struct tl_error *add_up_running(const struct tl_subject *subject, int64_t event, double *sum)
{
	*sum = 0;
	struct tl_scan scan = { .db = subject->db,
				.trace = subject->trace->id,
				.event = event,
				.phases = !event,
				.filter = &tl_no_filter,
				.detail = TL_DETAIL_THREADS,
				.progress = subject->progress,
				.visit = add_if_running,
				.context = sum };
	struct tl_error *err = tl_scan_run(&scan);
	tl_scan_free(&scan);
	return err;
}

/* Leaves `*nanoseconds` at 0 if nothing tells how long a cycle took. */
static struct tl_error *time_a_cycle(const struct tl_subject *subject, int64_t event,
				     double *nanoseconds)
{
	double running, cycles;
	TL_TRY(add_up_running(subject, 0, &running));
	TL_TRY(add_up_running(subject, event, &cycles));
	if (cycles > 0)
		*nanoseconds = running / cycles;
	return NULL;
}

struct tl_error *tl_derive(struct tl_subject *subject, const struct tl_stored_event *event,
			   const struct tl_stored_event *clock, struct tl_obstacle *obstacle)
{
	const struct tl_stored_trace *trace = subject->trace;
	bool has_switches = tl_trace_property(trace, "waits.switches");
	const struct tl_device_recorder *recorder = tl_device_recorder_of(trace);
	if (!has_switches && recorder)
		return tl_obstruct(obstacle, TL_OBSTACLE_NOT_RECORDED,
				   "--event %s needs whole waits, and none were recorded. %s",
				   event->name, recorder->without_waits);
	bool has_sums = tl_trace_property(trace, "waits.sums");
	if (!has_switches && !has_sums && !tl_has_timed_calls(trace))
		return tl_obstruct(obstacle, TL_OBSTACLE_NOT_RECORDED,
				   "--event %s needs context switches, and none were recorded; "
				   "record with " RECORD_BOTH,
				   event->name);
	if (tl_has_timed_calls(trace) && subject->filter->cpus.count)
		return tl_obstruct(obstacle, TL_OBSTACLE_NOT_RECORDED,
				   "its waits have no CPUs, so --cpu cannot select among them");
	if (!has_switches && has_sums && (subject->filter->timed || subject->filter->cpus.count))
		return tl_obstruct(obstacle, TL_OBSTACLE_NOT_RECORDED,
				   "its waits were added up while recording, so --time and --cpu "
				   "cannot select among them");
	if (event->id == TL_EVENT_WALL) {
		struct tl_cpu_time time = { .event = clock ? clock->id : 0 };
		if (clock && tl_is_timed(clock))
			time.nanoseconds_each = 1;
		else if (clock)
			TL_TRY(time_a_cycle(subject, clock->id, &time.nanoseconds_each));
		if (time.nanoseconds_each <= 0)
			return tl_obstruct(obstacle, TL_OBSTACLE_NOT_RECORDED,
					   "--event wall needs samples that measure time on the "
					   "CPU; use --event off-cpu, or record with " RECORD_BOTH);
		subject->cpu_time = time;
	}
	subject->event = event;
	return NULL;
}
