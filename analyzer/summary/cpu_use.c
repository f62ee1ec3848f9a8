#include "analyzer/summary/cpu_use.h"

#include "analyzer/devices.h"
#include "base/text.h"

/* Cycles a second. No CPU that is at work runs outside these. */
#define SLOWEST_CLOCK 0.4e9
#define FASTEST_CLOCK 6.5e9
#define LONGER_THAN_THE_RUN 1.05

enum {
	SAMPLES_FOR_AN_ESTIMATE = 100,
	COUNTERS = 4 /* that every PMU has: more events take turns */
};

const struct tl_cpu_use tl_unknown_cpu_use = {
	.elapsed = NAN,
	.cpu = NAN,
	.sampled = NAN,
	.estimate = NAN,
	.spin = NAN,
	.overhead = NAN,
	.wait = NAN,
	.dram_gb_per_second = NAN,
	.least_busy = NAN,
	.most_busy = NAN,
};

double tl_stated_number(const struct tl_stored_trace *trace, const char *key)
{
	const char *text = tl_trace_property(trace, key);
	char *end;
	double value = text ? strtod(text, &end) : NAN;
	return text && end != text && !*end && isfinite(value) && value >= 0 ? value : NAN;
}

static double first_known(double a, double b)
{
	return isnan(a) ? b : a;
}

/* Of perf record's short options without a value, which may stand together, as in -ga. */
static size_t switches_in(const char *option)
{
	return strspn(option + 1, "abBdginNPqRsTvW");
}

static bool is_option_of(const char *option, char letter, const char *long_form)
{
	if (tl_starts_with(option, "--"))
		return tl_starts_with(option, long_form);
	return memchr(option + 1, letter, switches_in(option) + 1);
}

static bool takes_next_word(const char *option, size_t length)
{
	static const char *const with_value[] = { "affinity",
						  "branch-filter",
						  "call-graph",
						  "cgroup",
						  "clang-opt",
						  "clang-path",
						  "clockid",
						  "control",
						  "count",
						  "cpu",
						  "delay",
						  "event",
						  "filter",
						  "freq",
						  "max-size",
						  "mmap-flush",
						  "mmap-pages",
						  "num-thread-synthesize",
						  "off-cpu-thresh",
						  "output",
						  "pfm-events",
						  "pid",
						  "proc-map-timeout",
						  "realtime",
						  "setup-filter",
						  "switch-max-files",
						  "switch-output-event",
						  "synth",
						  "tid",
						  "uid",
						  "vmlinux" };
	if (!tl_starts_with(option, "--"))
		return 1 + switches_in(option) + 1 == length;
	/* perf takes any start of a name that is not ambiguous. */
	for (size_t i = 0; i < TL_COUNT(with_value); i++)
		if (strncmp(with_value[i], option + 2, length - 2) == 0)
			return true;
	return false;
}

/* A word with blanks stands in single quotes. */
static size_t length_of_word(const char *word)
{
	const char *end = *word == '\'' ? strstr(word + 1, "' ") : NULL;
	return end ? (size_t)(end + 1 - word) : strcspn(word, " ");
}

/* perf's options end at the program's name: the -C of `perf record make -C src` is make's. */
static bool has_option(const char *command, char letter, const char *long_form)
{
	bool is_recording = false, is_value = false;
	for (const char *word = command; *word && !tl_starts_with(word, "-- ");) {
		size_t length = length_of_word(word);
		bool is_option = word[*word == '\''] == '-' && !is_value;
		if (is_option && *word == '-' && is_option_of(word, letter, long_form))
			return true;
		if (!is_option && is_recording && !is_value)
			return false;
		is_recording |= tl_starts_with(word, "record ");
		is_value = is_option && *word == '-' && takes_next_word(word, length);
		word += length + strspn(word + length, " ");
	}
	return false;
}

/* A device's recorder has a --cpu that only narrows a recording, and a --cpu-limit. */
static bool is_by_perf_with(const struct tl_stored_trace *trace, char letter, const char *long_form)
{
	const char *command = tl_trace_property(trace, "command");
	bool is_of_perf = strcmp(trace->format, "perf") == 0 ||
			  strcmp(trace->format, "report") == 0 ||
			  strcmp(trace->format, "script") == 0;
	return command && is_of_perf && !tl_device_recorder_of(trace) &&
	       has_option(command, letter, long_form);
}

static bool is_of_machine(const struct tl_stored_trace *trace)
{
	const char *command = tl_trace_property(trace, "command");
	if (!command)
		return false;
	if (tl_starts_with(command, "system wide") || tl_starts_with(command, "CPU(s)"))
		return true;
	if (tl_device_recorder_of(trace))
		return strstr(command, " -a ") || tl_ends_with(command, " -a");
	return is_by_perf_with(trace, 'a', "--all-cpus");
}

/* Of the whole machine, these clocks run whether a CPU is idle or not. */
static double counted_seconds(const struct tl_stored_trace *trace, struct tl_cpu_use *use)
{
	for (size_t i = 0; i < trace->events.count && !use->is_of_machine; i++) {
		const struct tl_stored_event *event = &trace->events.items[i];
		if (event->is_counter && event->state == TL_COUNTED &&
		    tl_starts_with(event->name, "task-clock"))
			return event->count /
			       (event->unit && strcmp(event->unit, "ns") == 0 ? 1e9 : 1e3);
	}
	return NAN;
}

static double reference_seconds(const struct tl_stored_trace *trace, double cycles)
{
	double hertz = tl_stated_number(trace, "cpu.mhz") * 1e6;
	return cycles > 0 && hertz >= SLOWEST_CLOCK ? cycles / hertz : NAN;
}

/* perf does not say by how much it fell short. */
static bool may_take_turns(const struct tl_stored_trace *trace, const struct tl_places *places)
{
	size_t hardware = 0;
	for (size_t i = 0; i < trace->events.count; i++)
		hardware += trace->events.items[i].samples && !trace->events.items[i].is_software &&
			    trace->events.items[i].scale <= 0;
	bool is_of_perf = strcmp(trace->format, "perf") == 0 || strcmp(trace->format, "uprof") == 0;
	return is_of_perf && hardware > COUNTERS * places->kinds_of_core;
}

/* On an idle machine the kernel keeps the rate up by sampling ever fewer cycles. */
static double estimate(const struct tl_places *places, const struct tl_cpu_use *use)
{
	if (!places->main_event->frequency || use->is_of_machine || use->is_partial ||
	    places->samples < SAMPLES_FOR_AN_ESTIMATE)
		return NAN;
	double seconds = (double)places->samples / (double)places->main_event->frequency,
	       clock = (double)places->period / seconds;
	return clock >= 2 * SLOWEST_CLOCK && clock <= FASTEST_CLOCK ? seconds : NAN;
}

static bool lacks_samples(const struct tl_stored_trace *trace)
{
	int64_t recorded = tl_trace_recorded_samples(trace);
	const char *command = tl_trace_property(trace, "command");
	/* A stated run goes on where damage has taken the samples. */
	if (!trace->complete && tl_trace_property(trace, "time.elapsed"))
		return true;
	/* With --control, another program turns the events off and on. */
	return (command && strstr(command, " --control")) ||
	       (recorded - trace->samples + trace->lost) * 20 > recorded ||
	       tl_trace_evidence_count(trace, TL_EVIDENCE_THROTTLED) ||
	       tl_trace_evidence_count(trace, TL_EVIDENCE_CORRUPT);
}

/* The clocks of a whole machine also run while it is idle. */
static void use_reported(const struct tl_stored_trace *trace, const struct tl_stored_event *event,
			 struct tl_cpu_use *use)
{
	use->is_partial = trace->lost * 20 > trace->reported_samples ||
			  tl_trace_evidence_count(trace, TL_EVIDENCE_TRUNCATED) ||
			  tl_trace_evidence_count(trace, TL_EVIDENCE_CORRUPT);
	if (event->unit && event->whole.period && !use->is_of_machine)
		use->cpu = (double)event->whole.period / 1e9;
}

static void use_samples(const struct tl_stored_trace *trace, const struct tl_places *places,
			struct tl_cpu_use *use)
{
	use->lacks_kernel = tl_event_name_of(places->main_event->name).exclusions & TL_NO_KERNEL;
	use->is_partial = lacks_samples(trace) || may_take_turns(trace, places) ||
			  tl_event_name_of(places->main_event->name).exclusions & TL_NO_USER;
	if (trace->is_reported) {
		use_reported(trace, places->main_event, use);
		return;
	}
	use->cpu = places->main_event->unit ? (double)places->period / 1e9
					    : reference_seconds(trace, places->reference_cycles);
	/* A sample that was printed without its period counts as one event, and bounds no time. */
	if (!isnan(use->cpu) || (places->samples && places->period <= places->samples))
		return;
	use->estimate = estimate(places, use);
	use->least_busy = tl_cpus_busy(
		use, first_known(use->estimate, (double)places->period / FASTEST_CLOCK));
	use->most_busy = tl_cpus_busy(
		use, first_known(use->estimate, (double)places->period / SLOWEST_CLOCK));
}

struct tl_cpu_use tl_cpu_use_of(const struct tl_stored_trace *trace, const struct tl_places *places,
				double running)
{
	struct tl_cpu_use use = tl_unknown_cpu_use;
	use.elapsed = first_known(tl_stated_number(trace, "time.elapsed"),
				  trace->duration > 0 ? (double)trace->duration / 1e9 : NAN);
	use.spin = tl_stated_number(trace, "time.spin");
	use.overhead = tl_stated_number(trace, "time.overhead");
	use.wait = tl_stated_number(trace, "time.wait");
	use.dram_gb_per_second = tl_stated_number(trace, "dram.gb_per_second");
	use.is_of_some_cpus = is_by_perf_with(trace, 'C', "--cpu");
	use.is_of_machine = use.is_of_some_cpus || places->idle_samples ||
			    places->idle_percent > 0 || is_of_machine(trace);
	use.cpu = first_known(tl_stated_number(trace, "time.cpu"),
			      first_known(running, counted_seconds(trace, &use)));
	if (isnan(use.cpu) && places->measures_time &&
	    (!tl_places_are_summed(places) || tl_is_timed(places->main_event)))
		use_samples(trace, places, &use);
	if (isnan(use.cpu) && !trace->samples)
		use.cpu = reference_seconds(trace, places->reference_cycles);
	/* A driver samples the machine before the program starts, and after it has ended. */
	if (use.is_of_machine && !tl_trace_property(trace, "time.cpu") &&
	    (double)trace->duration / 1e9 > use.elapsed * LONGER_THAN_THE_RUN)
		use.sampled = (double)trace->duration / 1e9;
	/* VTune's elapsed time is also that of its pauses, and of the samples that were cut off. */
	use.is_partial |= tl_trace_property(trace, "time.paused") ||
			  (!trace->complete && strcmp(trace->format, "vtune") == 0);
	/* A few samples lie closer together than the time that they stand for. */
	if (use.cpu > use.elapsed && places->samples && places->samples < SAMPLES_FOR_AN_ESTIMATE &&
	    !tl_trace_property(trace, "time.elapsed") && isnan(running))
		use.elapsed = NAN;
	if (!isnan(use.cpu))
		use.least_busy = use.most_busy = tl_cpus_busy(&use, use.cpu);
	if (use.is_partial)
		use.most_busy = NAN;
	return use;
}
