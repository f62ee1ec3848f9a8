#include "analyzer/amount.h"
#include "analyzer/doctor/checks.h"

#include "analyzer/topdown/event_name.h"
#include "analyzer/topdown/reported.h"
#include "base/text.h"

#include <stdio.h>

enum {
	USUAL_THROTTLES = 20,
	SAMPLES_PER_HARMLESS_THROTTLE = 200,
	ENOUGH_NANOSECONDS_PER_GROUP = 50000000,
};

static struct tl_error *check_losses(const struct tl_stored_trace *trace,
				     struct tl_findings *findings)
{
	for (size_t i = 0; i < trace->evidence.count; i++) {
		const struct tl_evidence *evidence = &trace->evidence.items[i];
		if (evidence->kind == TL_EVIDENCE_LOST && !evidence->count)
			TL_TRY(tl_report(findings, "lost-samples", TL_WARNING,
					 "Samples were lost while recording.", "%s: %s",
					 trace->name, evidence->detail));
	}
	if (!trace->lost)
		return NULL;
	double percent = tl_trace_lost_percent(trace);
	if (trace->is_reported && !tl_trace_samples(trace))
		return tl_report(findings, "lost-samples", percent >= 1 ? TL_WARNING : TL_NOTE,
				 "Samples were lost while recording.", "%s: %s lost", trace->name,
				 tl_grouped(trace->lost).text);
	char summary[96];
	snprintf(summary, sizeof summary, "%s of the samples were lost while recording.",
		 tl_is_tiny_share(percent) ? "Below 0.1%" : tl_share(percent).text);
	return tl_report(findings, "lost-samples", percent >= 1 ? TL_WARNING : TL_NOTE, summary,
			 "%s: %s lost, %s kept", trace->name, tl_grouped(trace->lost).text,
			 tl_grouped(tl_trace_recorded_samples(trace)).text);
}

static struct tl_error *check_throttling(const struct tl_stored_trace *trace,
					 struct tl_findings *findings)
{
	int64_t count = (int64_t)tl_trace_evidence_count(trace, TL_EVIDENCE_THROTTLED);
	int64_t kept = tl_trace_recorded_samples(trace);
	bool harmful = count > USUAL_THROTTLES && count > kept / SAMPLES_PER_HARMLESS_THROTTLE;
	if (!count)
		return NULL;
	return tl_report(
		findings, "throttled", harmful ? TL_WARNING : TL_NOTE,
		harmful ? "The kernel paused sampling often, so busy phases are under-counted."
			: "The kernel paused sampling a few times, which is common.",
		"%s: %s pause%s in %s samples", trace->name, tl_grouped(count).text,
		tl_plural(count), tl_grouped(kept).text);
}

static struct tl_error *check_multiplexing(const struct tl_stored_trace *trace,
					   struct tl_findings *findings)
{
	double most = 0;
	size_t count = 0;
	for (size_t i = 0; i < trace->events.count; i++) {
		const struct tl_stored_event *event = &trace->events.items[i];
		/* On a hybrid CPU, an event also rests while the program runs
		 * on the other cores. */
		bool took_turns = event->scale > 1.01 && (trace->samples || event->is_counter) &&
				  !(event->is_counter && tl_event_name_of(event->name).core);
		count += took_turns;
		most = took_turns ? TL_MAX(most, event->scale) : most;
	}
	if (!count)
		return NULL;
	bool brief = trace->duration != TL_NO_TIME &&
		     (double)trace->duration / most < ENOUGH_NANOSECONDS_PER_GROUP;
	return tl_report(findings, "multiplexed", brief ? TL_WARNING : TL_NOTE,
			 brief ? "The run was too short for its events to take turns, so their "
				 "counts are rough."
			       : NULL,
			 "%s: %zu of %zu events took turns, some for only %.1f%% of the time",
			 trace->name, count, trace->events.count, 100 / most);
}

/* A weighed trace's events are columns of the same samples. */
static int64_t drawn_samples(const struct tl_stored_trace *trace)
{
	return trace->events.count && tl_trace_property(trace, TL_WEIGHED_PROPERTY)
		       ? trace->events.items->samples
		       : trace->samples;
}

bool tl_has_few_samples(const struct tl_stored_trace *trace)
{
	int64_t samples = drawn_samples(trace);
	return samples && samples < TL_FEW_SAMPLES && !tl_is_summed(trace);
}

struct tl_error *tl_check_quality(const struct tl_stored_trace *trace, struct tl_findings *findings)
{
	if (tl_has_few_samples(trace))
		TL_TRY(tl_report(findings, "few-samples", TL_WARNING, NULL, "%s: %d sample%s",
				 trace->name, (int)drawn_samples(trace),
				 tl_plural(drawn_samples(trace))));
	int64_t reported = trace->is_reported ? tl_trace_samples(trace) : 0;
	if (reported && reported < TL_FEW_SAMPLES)
		TL_TRY(tl_report(findings, "few-samples", TL_WARNING, NULL,
				 "%s: a report of %d sample%s", trace->name, (int)reported,
				 tl_plural(reported)));
	TL_TRY(check_losses(trace, findings));
	TL_TRY(check_throttling(trace, findings));
	return check_multiplexing(trace, findings);
}

static struct tl_error *check_counters(const struct tl_stored_trace *trace,
				       struct tl_findings *findings)
{
	const char *unsupported = NULL;
	for (size_t i = 0; i < trace->events.count; i++) {
		const struct tl_stored_event *event = &trace->events.items[i];
		struct tl_event_name name = tl_event_name_of(event->name);
		/* The kernel's clock needs no PMU, so what was to be counted is at fault. */
		if (event->is_counter && event->state == TL_NOT_SUPPORTED &&
		    (tl_starts_with(event->name, "cpu-clock") ||
		     tl_starts_with(event->name, "task-clock")))
			return tl_report(
				findings, "unrecognised-error", TL_ERROR,
				"Not even the kernel's clock could be counted: the CPU may not "
				"exist, or the kernel may lack performance events.",
				"%s: %s is <not supported>", trace->name, event->name);
		if (!event->is_counter ||
		    (strcmp(name.text, "cycles") != 0 && strcmp(name.text, "cpu_cycles") != 0))
			continue;
		if (event->state != TL_NOT_SUPPORTED)
			return NULL;
		/* A precise variant can be missing from a PMU that works. */
		unsupported = strpbrk(event->name + strcspn(event->name, ":"), "pP") ? unsupported
										     : event->name;
	}
	if (unsupported)
		return tl_report(findings, "pmu-unavailable", TL_ERROR, NULL,
				 "%s: %s is <not supported>", trace->name, unsupported);
	/* VTune reads the version of Intel's counters, which is 0 on any other maker's CPU. */
	const char *cpu = tl_trace_property(trace, "cpu.name");
	if (tl_trace_property_is(trace, "hypervisor", "None") && (!cpu || !strstr(cpu, "Intel")))
		return NULL;
	return tl_trace_number(trace, "vtune.perfmon_version", -1) == 0
		       ? tl_report(findings, "pmu-unavailable", TL_WARNING, NULL,
				   "%s: PerfmonVersion is 0", trace->name)
		       : NULL;
}

/* The rules for logs pass over a kind of core that counted nothing, as is usual beside another. */
static struct tl_error *check_anything_counted(const struct tl_stored_trace *trace,
					       struct tl_findings *findings)
{
	if (trace->samples || trace->is_reported || tl_has_counts_or_shares(trace))
		return NULL;
	for (size_t i = 0; i < trace->events.count; i++) {
		const struct tl_stored_event *event = &trace->events.items[i];
		if (!event->is_counter || event->state != TL_NOT_COUNTED)
			continue;
		TL_TRY(tl_report(findings, "events-not-counted", TL_WARNING, NULL,
				 "%s: no event has a count", trace->name));
		if (!tl_event_name_of(event->name).core)
			return NULL;
		TL_TRY(tl_prescribe(findings, "events-not-counted", NULL));
		return tl_prescribe(findings, "events-not-counted",
				    "A kind of core counts only while the program runs on it; "
				    "taskset keeps it there.");
	}
	return NULL;
}

static bool meant_to_sample(const struct tl_stored_trace *trace)
{
	if (tl_trace_property(trace, "report.totals_only") || trace->is_reported ||
	    tl_trace_property_is(trace, "result.sampling", "off"))
		return false;
	if (tl_trace_property(trace, "result.failed"))
		return true;
	if (tl_trace_property_is(trace, "analysis", "memory-consumption"))
		return false;
	for (size_t i = 0; i < trace->events.count; i++)
		if (!trace->events.items[i].is_counter)
			return true;
	return !trace->events.count && !tl_has_any_reported_shares(trace);
}

bool tl_collection_worked(const struct tl_stored_trace *trace)
{
	return trace->samples || (tl_has_counts_or_shares(trace) && !meant_to_sample(trace));
}

static bool awaits_finalizing(const struct tl_stored_trace *trace)
{
	/* A store of the first release tells only what the result holds. */
	return (tl_trace_property_is(trace, "result.finalized", "no") ||
		tl_trace_property_is(trace, "result.holds", "raw data in a private format")) &&
	       !tl_trace_property(trace, "result.failed");
}

static struct tl_error *report_missing_raw_data(const struct tl_stored_trace *trace,
						struct tl_findings *findings)
{
	bool is_uprof = strcmp(trace->format, "uprof") == 0;
	const char *relief = NULL;
	if (trace->is_reported)
		relief = "The raw data is missing; a report stands in for it.";
	else if (trace->samples)
		relief =
			is_uprof
				? "The raw data is missing; uProf's database stands in for it."
				: "The raw data is missing; the finalized samples stand in for it.";
	return tl_report(findings, "no-raw-data", relief ? TL_NOTE : TL_ERROR, relief,
			 "%s: nothing raw under %s", trace->name, is_uprof ? "cpu/" : "data.N");
}

struct tl_error *tl_check_collection(const struct tl_stored_trace *trace,
				     struct tl_findings *findings)
{
	TL_TRY(check_counters(trace, findings));
	TL_TRY(check_anything_counted(trace, findings));
	for (size_t i = 0; i < trace->evidence.count; i++) {
		const struct tl_evidence *evidence = &trace->evidence.items[i];
		if (evidence->kind == TL_EVIDENCE_COLLECTOR_ERROR)
			TL_TRY(tl_report(findings, "collection-failed",
					 trace->samples ? TL_WARNING : TL_ERROR, NULL, "%s: %s",
					 evidence->file ? evidence->file : trace->name,
					 evidence->detail));
	}
	if (tl_trace_property(trace, "result.failed"))
		TL_TRY(tl_report(findings, "collection-failed", TL_ERROR, NULL,
				 "%s: VTune marked the result as bad", trace->name));
	if (tl_trace_property_is(trace, "result.raw_data", "missing"))
		TL_TRY(report_missing_raw_data(trace, findings));
	if (awaits_finalizing(trace))
		return tl_report(findings, "not-finalized", TL_ERROR, NULL,
				 "%s: raw data in a private format, and no finalized data",
				 trace->name);
	if (!trace->samples && tl_trace_property_is(trace, "result.holds", "a trace of branches"))
		return tl_report(findings, "branch-trace", TL_ERROR, NULL,
				 "%s: the event is cs-etm", trace->name);
	const char *why = tl_trace_property(trace, "why.no_samples");
	if (!trace->samples && meant_to_sample(trace))
		TL_TRY(tl_report(findings, "no-samples", TL_ERROR, NULL, "%s: 0 samples%s%s",
				 trace->name, why ? "; " : "", why ? why : ""));
	return NULL;
}

struct tl_error *tl_check_damage(const struct tl_stored_trace *trace,
				 const struct tl_evidence_list *list, struct tl_findings *findings)
{
	static const char *const ids[] = { [TL_EVIDENCE_TRUNCATED] = "truncated",
					   [TL_EVIDENCE_CORRUPT] = "corrupt",
					   [TL_EVIDENCE_UNFINISHED] = "unfinished-recording",
					   [TL_EVIDENCE_UNREADABLE] = "unreadable-trace" };
	char survivors[64] = "";
	bool has_figures = trace && !trace->samples && tl_has_figures(trace);
	if (trace && !has_figures)
		snprintf(survivors, sizeof survivors, "; %s samples survive",
			 tl_grouped(trace->samples).text);
	for (size_t i = 0; i < list->count; i++) {
		const struct tl_evidence *evidence = &list->items[i];
		bool fatal = trace ? !trace->samples && !has_figures
				   : evidence->kind == TL_EVIDENCE_UNREADABLE;
		if (tl_evidence_is_damage(evidence->kind))
			TL_TRY(tl_report(findings, ids[evidence->kind],
					 fatal ? TL_ERROR : TL_WARNING, NULL, "%s: %s%s",
					 evidence->file ? evidence->file : "the input",
					 evidence->detail, survivors));
	}
	return NULL;
}
