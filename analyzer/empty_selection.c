#include "analyzer/empty_selection.h"

struct recorded {
	bool pids, tids, comms, cpus, modes;
};

static struct tl_error *visit(struct tl_scan *scan, const struct tl_weight *weight)
{
	struct recorded *recorded = scan->context;
	const struct tl_thread_entity *thread = weight->thread;
	recorded->pids |= thread && thread->pid != TL_NO_PID;
	recorded->tids |= thread && thread->tid != TL_NO_PID;
	recorded->comms |= thread && (thread->name || thread->process_name);
	recorded->cpus |= weight->cpu != TL_NO_CPU;
	recorded->modes |= weight->mode != TL_MODE_UNKNOWN;
	return NULL;
}

static const char *first_blind(const struct tl_filter *filter, struct recorded recorded)
{
	if (filter->pids.count && !recorded.pids)
		return "the samples have no process ids, so --pid cannot select among them";
	if (filter->tids.count && !recorded.tids)
		return "the samples have no thread ids, so --tid cannot select among them";
	if (filter->comms.count && !recorded.comms)
		return "the samples have no thread names, so --comm cannot select among them";
	if (filter->cpus.count && !recorded.cpus)
		return "the samples have no CPUs, so --cpu cannot select among them";
	if (filter->modes && !recorded.modes)
		return "the samples have no modes, so --mode cannot select among them";
	return NULL;
}

struct tl_error *tl_find_blind_filter(const struct tl_subject *subject, const char **reason)
{
	struct recorded recorded = { 0 };
	struct tl_scan scan = { .db = subject->db,
				.trace = subject->trace->id,
				.event = subject->event ? subject->event->id : 0,
				.filter = &tl_no_filter,
				.detail = tl_filter_detail(subject->filter),
				.progress = subject->progress,
				.visit = visit,
				.context = &recorded };
	*reason = NULL;
	if (tl_is_derived(scan.event) || tl_filter_is_empty(subject->filter))
		return NULL;
	struct tl_error *err = tl_scan_run(&scan);
	if (scan.total_samples)
		*reason = first_blind(subject->filter, recorded);
	tl_scan_free(&scan);
	return err;
}

struct tl_error *tl_explain_empty_selection(struct tl_document *document,
					    const struct tl_subject *subject)
{
	const char *reason;
	TL_TRY(tl_find_blind_filter(subject, &reason));
	if (reason)
		tl_add_warning(document, "%s", reason);
	if (subject->event && !subject->event->samples && !tl_is_derived(subject->event->id))
		tl_add_sentence(document, "This event has no samples.");
	else if (tl_filter_is_empty(subject->filter))
		tl_add_sentence(document, "No whole wait was recorded.");
	else
		tl_add_sentence(document, "No sample passes the filters.");
	return NULL;
}
