#include "analyzer/devices.h"
#include "analyzer/doctor/doctor.h"
#include "analyzer/question.h"
#include "analyzer/waits/batch_rows.h"
#include "analyzer/waits/tables.h"
#include "analyzer/waits/verdict.h"

#define RECORD_SYSCALLS "perf record -e raw_syscalls:sys_enter -e raw_syscalls:sys_exit -- COMMAND"

/* By enum tl_wait_key. */
static const char *const key_names[] = { "function", "call",	"thread", "process", "state",
					 "waker",    "syscall", "object", NULL };

struct own_options {
	unsigned keys; /* a bit for each enum tl_wait_key; none without --by */
	bool inclusive;
};

static bool has(const struct tl_subject *subject, const char *property)
{
	return tl_trace_property(subject->trace, property);
}

static struct tl_error *lacks_waits(const struct tl_subject *subject, struct tl_obstacle *obstacle,
				    const char *cause)
{
	const struct tl_device_recorder *recorder = tl_device_recorder_of(subject->trace);
	tl_text_add(&obstacle->brief, cause);
	if (tl_is_of_vtune(subject->trace))
		return tl_obstruct(obstacle, TL_OBSTACLE_NOT_RECORDED,
				   "%s. Record with `vtune -collect threading -- COMMAND`, and "
				   "send the finalized result",
				   cause);
	if (strcmp(subject->trace->format, "uprof") == 0)
		return tl_obstruct(obstacle, TL_OBSTACLE_NOT_RECORDED,
				   "%s. Record with `AMDuProfCLI collect --config threading -o DIR "
				   "COMMAND`, and send the session after `AMDuProfCLI report`",
				   cause);
	if (recorder)
		return tl_obstruct(obstacle, TL_OBSTACLE_NOT_RECORDED, "%s. %s", cause,
				   recorder->without_waits);
	return tl_obstruct(obstacle, TL_OBSTACLE_NOT_RECORDED,
			   "%s. Record with `tracelite record --waits -o waits.tlc -- COMMAND` or "
			   "`" TL_RECORD_WAIT_STACKS "`",
			   cause);
}

static struct tl_error *find_obstacle(const struct tl_subject *subject,
				      struct tl_obstacle *obstacle)
{
	const struct own_options *own = subject->options;
	if (!has(subject, "waits.recorded"))
		return lacks_waits(subject, obstacle, "no waits were recorded");
	if (own->keys >> TL_WAITS_BY_OBJECT & 1 && !has(subject, "waits.objects"))
		return tl_obstruct(obstacle, TL_OBSTACLE_NOT_RECORDED,
				   "--by object: this recording does not say which lock or file a "
				   "thread waited for, as VTune's and uProf's threading analyses "
				   "do; --by function,call shows "
				   "where it waited");
	if (subject->filter->cpus.count && tl_has_timed_calls(subject->trace))
		return tl_obstruct(obstacle, TL_OBSTACLE_FILTERED_OUT,
				   "its waits have no CPUs, so --cpu cannot select among them");
	if (subject->filter->modes)
		return tl_obstruct(obstacle, TL_OBSTACLE_FILTERED_OUT,
				   "--mode selects samples, and a wait has no mode");
	return NULL;
}

static struct tl_error *found_nothing(const struct tl_subject *subject,
				      const struct tl_wait_tally *tally,
				      struct tl_obstacle *obstacle)
{
	if (tally->has_phases || !tally->scan.visited)
		return lacks_waits(subject, obstacle,
				   "no wait was recorded from its beginning to its end");
	if (subject->filter->timed && has(subject, "waits.sums"))
		return tl_obstruct(obstacle, TL_OBSTACLE_FILTERED_OUT,
				   "no wait passes the filters; the sums of `perf record "
				   "--off-cpu` have no times for --time");
	return tl_obstruct(obstacle, TL_OBSTACLE_FILTERED_OUT, "no wait passes the filters");
}

static void add_totals(struct tl_document *document, const struct tl_subject *subject,
		       const struct tl_wait_tally *tally, size_t threads)
{
	bool only_syscalls = tl_has_only_syscalls(subject->trace);
	tl_add_heading(document, "%.3f s %s, in %zu thread%s", tl_in_seconds(tally->waiting),
		       only_syscalls			    ? "inside system calls"
		       : tl_has_timed_calls(subject->trace) ? "of waiting"
							    : "off the CPU",
		       threads, tl_plural((int64_t)threads));
	tl_add_fact(document, "trace", NULL, tl_string(subject->trace->name));
	tl_add_fact(document, "measure", NULL,
		    tl_string(only_syscalls			   ? "syscalls"
			      : tl_has_timed_calls(subject->trace) ? "calls"
								   : "off-cpu"));
	tl_add_fact(document, "seconds", NULL, tl_real(tl_in_seconds(tally->waiting)));
	tl_add_fact(document, "unaccounted", NULL,
		    tl_real_if(tl_knows_running_time(subject) || tally->unaccounted,
			       tl_in_seconds(tally->unaccounted)));
	if (tl_in_seconds(tally->unaccounted) >= 0.0005)
		tl_add_sentence(document,
				"Another %.3f s are unaccounted for: records are lost or missing, "
				"or a wait has no end.",
				tl_in_seconds(tally->unaccounted));
}

static void add_gap(struct tl_document *document, const char *gap, const char *remedy)
{
	tl_text_format(&document->draft, "%s%s", gap, remedy);
	const char *text = tl_take_draft(document);
	tl_add_item(document, tl_string(text));
	tl_add_sentence(document, "%s", text);
	tl_add_warning(document, "%s", text);
	tl_only_for(document, TL_FOR_SHEETS);
}

/* Names what the recording lacks, and the command that records it. */
static void add_gaps(struct tl_document *document, const struct tl_subject *subject,
		     const struct tl_wait_tally *tally)
{
	const struct tl_device_recorder *recorder = tl_device_recorder_of(subject->trace);
	const char *wakers = recorder && recorder->wakers ? recorder->wakers : TL_RECORD_WAKERS;
	tl_open_list(document, "not_recorded");
	if (tl_has_timed_calls(subject->trace)) {
		add_gap(document,
			"The recorder timed the calls that block, so running and runnable time and "
			"wakers are not known. For those, on Linux as root: ",
			wakers);
		tl_close(document);
		return;
	}
	if (tl_has_only_syscalls(subject->trace))
		add_gap(document,
			"Without switches, the time in a call may have been spent on the "
			"CPU. For waits alone: ",
			wakers);
	else if (!has(subject, "waits.switches"))
		add_gap(document,
			"These are sums, without times, counts or wakers. For "
			"those: ",
			wakers);
	else if (!has(subject, "waits.wakers"))
		add_gap(document,
			"Without wakers, a wait that began blocked counts as blocked to "
			"its end. For wakers, usually as root: ",
			wakers);
	if (!has(subject, "waits.stacks"))
		add_gap(document, "The waits have no stacks. For functions: ",
			recorder ? recorder->waits : TL_RECORD_WAIT_STACKS);
	else if (tally->cut_short > tally->waiting / 4)
		add_gap(document,
			"Many stacks end before the program's own functions, as when libc has no "
			"frame pointers. For those, record with ",
			recorder ? "-g." : "perf's --call-graph dwarf.");
	if (tl_waits_go_by(tally, TL_WAITS_BY_SYSCALL) && !tally->has_syscalls)
		add_gap(document,
			"No wait shows its system call. For those, usually as "
			"root: ",
			recorder ? "simpleperf record -a -e "
				   "sched:sched_switch,raw_syscalls:sys_enter,raw_syscalls:sys_exit"
				 : RECORD_SYSCALLS);
	tl_close(document);
}

static unsigned default_keys(const struct tl_subject *subject)
{
	unsigned keys = 1U << TL_WAITS_BY_FUNCTION;
	if (has(subject, "waits.objects"))
		keys |= 1U << TL_WAITS_BY_OBJECT;
	if (has(subject, "waits.stacks"))
		return keys;
	keys |= 1U << TL_WAITS_BY_THREAD;
	return has(subject, "waits.syscalls") ? keys | 1U << TL_WAITS_BY_SYSCALL : keys;
}

static void release_tally(void *tally)
{
	tl_wait_tally_free(tally);
}

static struct tl_error *add_tables(struct tl_document *document, const struct tl_subject *subject,
				   struct tl_wait_tally *tally)
{
	const struct own_options *own = subject->options;
	struct tl_table *rows = tl_new_table(document), *threads = tl_new_table(document);
	size_t thread_count;
	TL_TRY(tl_list_wait_rows(subject, tally, rows));
	TL_TRY(tl_list_thread_times(subject, tally, threads, &thread_count));
	tl_add_waits_for_batch(document, subject, rows);
	add_totals(document, subject, tally, thread_count);
	tl_add_table(document, "threads", NULL, TL_FOR_PEOPLE | TL_FOR_PROGRAMS, threads);
	tl_add_rows_left(document, threads, thread_count);
	tl_add_table(document, "rows", NULL, TL_FOR_ALL_FORMATS, rows);
	/* By thread alone, they would only repeat the table above. */
	if (!own->keys && !has(subject, "waits.stacks") && !has(subject, "waits.syscalls") &&
	    !has(subject, "waits.objects"))
		tl_only_for(document, TL_FOR_SHEETS | TL_FOR_PROGRAMS);
	else
		tl_add_rows_left(document, rows, tally->rows.count);
	return NULL;
}

static struct tl_error *answer(const struct tl_subject *subject, struct tl_document *document)
{
	const struct own_options *own = subject->options;
	struct tl_wait_tally *tally = tl_document_hold(document, sizeof *tally, release_tally);
	if (!tally)
		return tl_error_nomem();
	tally->keys = own->keys ? own->keys : default_keys(subject);
	tally->inclusive = own->inclusive;
	TL_TRY(tl_tally_waits(subject, tally));
	if (!tally->rows.count && !tally->running)
		return found_nothing(subject, tally, &document->obstacle);
	TL_TRY(add_tables(document, subject, tally));
	add_gaps(document, subject, tally);
	struct tl_waits_verdict weighed = { 0 };
	TL_TRY(tl_explain_waits(subject, tally, &document->draft, &weighed));
	const char *verdict = tl_take_draft(document);
	tl_add_named_sentence(document, "verdict", verdict);
	if (tally->has_only_calls ? weighed.is_contended : tally->waiting > tally->running)
		tl_text_add(&document->headline, verdict);
	return NULL;
}

static struct tl_error *prospects(struct tl_checkup *checkup)
{
	bool recorded = has(&checkup->subject, "waits.recorded");
	tl_add_prospect(checkup, "waits", recorded, recorded ? "" : "no context switches");
	return NULL;
}

static struct tl_error *prepare(struct tl_request *request)
{
	struct own_options *own = request->own;
	own->inclusive = request->inclusive;
	for (size_t i = 0; i < request->by.count; i++) {
		size_t key;
		TL_TRY(tl_error_wrap(tl_parse_choice(request->by.items[i], key_names, &key),
				     "--by"));
		own->keys |= 1U << key;
	}
	return NULL;
}

static struct tl_needs needs(const struct tl_request *request)
{
	return (struct tl_needs){ .detail = TL_WAITS_DETAIL | TL_DETAIL_NO_BARE_TRACEPOINTS |
					    tl_keys_detail(&request->keys) };
}

static const struct tl_option options[] = {
	{ TL_BY_OPTION,
	  .help = "function (default), call, thread, process, state, waker, syscall, object",
	  .choices = "function call thread process state waker syscall object" },
	{ .name = "--inclusive",
	  .parse = tl_parse_switch,
	  .field = TL_SHARED(inclusive),
	  .help = "also count the waits of what each function calls" },
	{ 0 },
};

static const struct tl_section sections[] = {
	{ .name = "waits", .title = "Waits", .place = 65, .detail = TL_WAITS_DETAIL, .limit = 15 },
	{ 0 },
};

const struct tl_question tl_waits_question = {
	.name = "waits",
	.usage = { .operands = "INPUT",
		   .min_operands = 1,
		   .max_operands = 1,
		   .options = options,
		   .option_sets = TL_OPTIONS_QUESTION | TL_OPTIONS_INLINE,
		   .summary = "why a program is slow while its CPU is idle",
		   .description = "Shows each thread's time running, runnable and blocked, where "
				  "it waited, and which thread holds the others up. It needs a "
				  "recording of context switches, as `tracelite record --waits` "
				  "makes, or a threading analysis of VTune or uProf.",
		   .examples = "  tracelite waits perf.data\n"
			       "  tracelite waits perf.data --by waker --comm client\n"
			       "  tracelite waits perf.data --by thread,syscall --time 2-5\n" },
	.defaults = &(const struct own_options){ 0 },
	.options_size = sizeof(struct own_options),
	.prepare = prepare,
	.needs = needs,
	.about = TL_ABOUT_TRACE,
	.ignores_samples = true,
	.obstacle = find_obstacle,
	.answer = answer,
	.sections = sections,
	.prospects = prospects,
	.hardware = TL_HARDWARE_ANY,
};
