#include "analyzer/warnings.h"

#include "analyzer/choose.h"
#include "analyzer/derived.h"
#include "analyzer/devices.h"
#include "analyzer/doctor/checks.h"
#include "analyzer/filter_names.h"
#include "analyzer/modules.h"
#include "analyzer/request/request.h"
#include "analyzer/topdown/reported.h"

enum {
	MAX_DAMAGE_LINES = 3
};

static void warn_of(struct tl_document *document, const struct tl_evidence_list *list,
		    size_t *count)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct tl_evidence *evidence = &list->items[i];
		if (tl_evidence_is_damage(evidence->kind) && (*count)++ < MAX_DAMAGE_LINES)
			tl_add_warning(document, "%s: %s",
				       evidence->file ? evidence->file : "the input",
				       evidence->detail);
	}
}

void tl_warn_of_damage(struct tl_document *document, const struct tl_inventory *inventory,
		       const struct tl_stored_trace *trace)
{
	size_t count = 0;
	for (size_t i = 0; i < inventory->traces.count; i++)
		if (!trace || trace == &inventory->traces.items[i])
			warn_of(document, &inventory->traces.items[i].evidence, &count);
	warn_of(document, &inventory->evidence, &count);
	if (count > MAX_DAMAGE_LINES)
		tl_add_warning(document, "damaged in %zu more place%s; `tracelite info` lists them",
			       count - MAX_DAMAGE_LINES,
			       tl_plural((int64_t)(count - MAX_DAMAGE_LINES)));
}

/* In a comparison, a warning says which side it is about. */
static const char *side_of(struct tl_document *document, const struct tl_subject *subject)
{
	if (subject->baseline || subject->is_baseline)
		tl_text_format(&document->draft, "%.600s: ", subject->trace->name);
	return tl_take_draft(document);
}

/* NULL unless the event that was asked for is derived from waits. */
static const struct tl_stored_event *derived_event_of(const struct tl_subject *subject)
{
	const char *wanted = subject->request->event;
	const struct tl_stored_event *derived = tl_derived_event(wanted);
	return derived && !tl_has_event(subject->trace, wanted) ? derived : NULL;
}

static bool concerns(const struct tl_finding *finding, const struct tl_subject *subject)
{
	const struct tl_stored_event *derived = derived_event_of(subject);
	bool only_waits = subject->ignores_samples || (derived && derived->id == TL_EVENT_OFF_CPU);
	return finding->severity > TL_NOTE &&
	       !(only_waits && strcmp(finding->id, "few-samples") == 0);
}

static struct tl_error *warn_of_quality(struct tl_document *document,
					const struct tl_subject *subject,
					struct tl_findings *findings)
{
	TL_TRY(tl_check_quality(subject->trace, findings));
	if (subject->request->inclusive)
		TL_TRY(tl_check_stacks(subject->trace, findings));
	TL_TRY(tl_findings_summarise(findings));
	for (size_t i = 0; i < findings->list.count; i++)
		if (concerns(&findings->list.items[i], subject))
			tl_add_warning(document, "%s%s See `tracelite doctor`.",
				       side_of(document, subject), findings->list.items[i].summary);
	return NULL;
}

static struct tl_error *warn_of_spelling(struct tl_document *document,
					 const struct tl_subject *subject)
{
	struct tl_text advice = { 0 };
	struct tl_error *err =
		tl_filter_suggest(subject->filter, subject->db, subject->trace->id, &advice);
	if (advice.length)
		tl_add_warning(document, "%s", tl_text_string(&advice));
	return tl_error_first(err, tl_text_finish(&advice));
}

static struct tl_error *warn_of_cgroups(struct tl_document *document,
					const struct tl_subject *subject)
{
	struct tl_query query = tl_query_with(
		subject->db, "SELECT 1 FROM thread WHERE trace_id = ? AND cgroup NOT NULL LIMIT 1",
		subject->trace->id);
	if (!tl_query_next(&query))
		tl_add_warning(document, "%s names no cgroups; %s", subject->input,
			       tl_trace_property(subject->trace, "capture.redacted")
				       ? "redaction leaves them out"
				       : "record with `perf record --all-cgroups`");
	else if (derived_event_of(subject))
		tl_add_warning(document,
			       "only samples have a cgroup, so the waits are in a row without one");
	return tl_query_finish(&query);
}

static struct tl_error *warn_of_processes(struct tl_document *document,
					  const struct tl_subject *subject)
{
	struct tl_query query = tl_query_with(
		subject->db, "SELECT 1 FROM thread WHERE trace_id = ? AND pid >= 0 LIMIT 1",
		subject->trace->id);
	if (!tl_query_next(&query))
		tl_add_warning(document, "%s names no processes; `perf script -F +pid` prints them",
			       subject->input);
	return tl_query_finish(&query);
}

static struct tl_error *warn_of_split_units(struct tl_document *document,
					    const struct tl_subject *subject)
{
	struct tl_query query =
		tl_query_with(subject->db,
			      "SELECT DISTINCT name, missing_unit FROM module WHERE trace_id = ? "
			      "AND missing_unit NOT NULL LIMIT 3",
			      subject->trace->id);
	while (tl_query_next(&query))
		tl_add_warning(document,
			       "inlined functions of %.200s are counted for their callers, since "
			       "%.400s is missing or of another build; give the build's .dwo "
			       "files with --symbols (a .dwp is not read)",
			       tl_query_text_or(&query, 0, "?"), tl_query_text_or(&query, 1, "?"));
	return tl_query_finish(&query);
}

struct tl_error *tl_warn_of_doubts(struct tl_document *document, const struct tl_subject *subject)
{
	const char *vmlinux = subject->request->vmlinux;
	bool mismatched = false;
	/* Of a trace that holds nothing, the damage is told as the reason. */
	if (subject->trace->samples || tl_has_figures(subject->trace))
		tl_warn_of_damage(document, subject->inventory, subject->trace);
	if (vmlinux)
		TL_TRY(tl_kernel_is_mismatched(subject, &mismatched));
	if (mismatched)
		tl_add_warning(document,
			       "%s is not the recorded kernel, and was not used; `tracelite "
			       "symbols` gives the build id to ask for",
			       vmlinux);
	TL_TRY(warn_of_spelling(document, subject));
	if (subject->request->keys.inlined)
		TL_TRY(warn_of_split_units(document, subject));
	if (tl_keys_have(&subject->keys, TL_KEY_CGROUP))
		TL_TRY(warn_of_cgroups(document, subject));
	if (tl_keys_have(&subject->keys, TL_KEY_PROCESS) &&
	    strcmp(subject->trace->format, "script") == 0)
		TL_TRY(warn_of_processes(document, subject));
	struct tl_findings findings = { 0 };
	struct tl_error *err = warn_of_quality(document, subject, &findings);
	tl_findings_free(&findings);
	return err;
}

void tl_warn_of_stacks(struct tl_document *document, const struct tl_subject *subject,
		       int64_t samples, bool has_callers, const int64_t *cut)
{
	const struct tl_stored_trace *trace = subject->trace;
	const struct tl_device_recorder *recorder = tl_device_recorder_of(trace);
	const char *causes[TL_CUT_COUNT] = {
		[TL_CUT_DEPTH] = tl_why_stacks_end_early(trace),
		[TL_CUT_BINARY] = "a binary is missing; `tracelite symbols` says which",
		[TL_CUT_RULES] = "they lead through code without unwind information",
	};
	for (enum tl_cut cause = TL_CUT_DEPTH; cause < TL_CUT_COUNT; cause++)
		if (cut[cause] && (double)cut[cause] >= 0.01 * (double)samples)
			tl_add_warning(
				document,
				"%s%s of %s stacks are cut short, so their outer callers are "
				"not counted: %s",
				side_of(document, subject), tl_grouped(cut[cause]).text,
				tl_grouped(samples).text, causes[cause]);
	if (samples && !has_callers && cut[TL_CUT_NONE] == samples)
		tl_add_warning(document,
			       "%sthese samples have no call stacks, so their callers are "
			       "not counted; record with `%s`",
			       side_of(document, subject),
			       recorder		       ? recorder->samples
			       : tl_is_of_vtune(trace) ? TL_RECORD_VTUNE_STACKS
						       : "perf record -g");
}

void tl_add_cut_stacks(struct tl_document *document, const int64_t *cut)
{
	tl_open_short_group(document, "cut_stacks");
	tl_add_fact(document, "depth", NULL, tl_integer(cut[TL_CUT_DEPTH]));
	tl_add_fact(document, "binary", NULL, tl_integer(cut[TL_CUT_BINARY]));
	tl_add_fact(document, "rules", NULL, tl_integer(cut[TL_CUT_RULES]));
	tl_close(document);
}

void tl_warn_of_switches(struct tl_document *document, const struct tl_stored_event *event)
{
	size_t length = strcspn(event->name, "/:");
	if (tl_starts_with(event->name, "sched:sched_switch") ||
	    tl_starts_with(event->name, "context-switches") ||
	    (length == 2 && tl_starts_with(event->name, "cs")))
		tl_add_warning(document,
			       "%s counts switches, not time; `tracelite waits` shows how long "
			       "threads waited, and where",
			       event->name);
}

void tl_warn_of_unaccounted(struct tl_document *document, const struct tl_subject *subject,
			    double unaccounted, int64_t counted)
{
	if (unaccounted > 0.01 * (double)counted)
		tl_add_warning(document,
			       "%.3f s of the threads' time in %s are unaccounted for, so waits "
			       "may be missing; see `tracelite waits`",
			       unaccounted / 1e9, subject->input);
}
