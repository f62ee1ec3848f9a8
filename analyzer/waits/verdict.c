#include "analyzer/waits/verdict.h"

#include "analyzer/choose.h"
#include "analyzer/hotspots.h"
#include "analyzer/quoted_name.h"
#include "analyzer/waits/crowd.h"

#include <stdio.h>

enum {
	MAX_CHAIN = 5,
	/* Each stands for one part in so many. */
	NEGLIGIBLE_PART = 10,
	NOTABLE_PART = 20,
	STARVED_PART = 4,
};

struct chain {
	const struct tl_subject *subject;
	const struct tl_wait_tally *chosen, *all;
	struct tl_text *text;
	struct tl_waits_verdict *verdict;
	struct tl_thread_key threads[MAX_CHAIN];
	size_t length;
	bool is_starved;
};

static struct tl_short_text duration(int64_t time)
{
	struct tl_short_text words;
	if (time >= 10000000)
		snprintf(words.text, sizeof words.text, "%.2f s", tl_in_seconds(time));
	else
		snprintf(words.text, sizeof words.text, "%.3g ms", (double)time / 1e6);
	return words;
}

static bool is_on_chain(const struct chain *chain, const struct tl_thread_times *thread)
{
	for (size_t i = 0; thread && i < chain->length; i++)
		if (chain->threads[i].tid == thread->key.tid)
			return true;
	return false;
}

/* Among a thread's waits for those on the chain, or else among its others. May be NULL. */
static const struct tl_holdup *own_holdup(const struct chain *chain,
					  const struct tl_thread_times *thread, bool leads_back)
{
	const struct tl_wait_tally *all = chain->all;
	const struct tl_holdup *best = NULL;
	for (size_t i = 0; i < all->holdups.count; i++) {
		const struct tl_holdup *holdup = &all->holdups.items[i];
		if (&all->threads.items[holdup->key.thread] == thread &&
		    is_on_chain(chain, tl_waker_of(all, all, holdup)) == leads_back &&
		    (!best || tl_weighted_time(holdup) > tl_weighted_time(best)))
			best = holdup;
	}
	return best;
}

static const char *name_in(const struct tl_wait_tally *tally, const struct tl_thread_times *thread)
{
	return tl_wait_name(tally, thread->name);
}

/* `thread` is one of `tally`. Its id tells it from others of the same name. */
static void say_thread(struct chain *chain, const struct tl_wait_tally *tally,
		       const struct tl_thread_times *thread)
{
	const char *name = name_in(tally, thread);
	bool is_shared = false;
	for (size_t i = 0; name && i < chain->all->threads.count; i++) {
		const struct tl_thread_times *other = &chain->all->threads.items[i];
		const char *other_name = name_in(chain->all, other);
		is_shared |= other->key.tid != thread->key.tid && other_name &&
			     strcmp(name, other_name) == 0;
	}
	if (!name)
		tl_text_format(chain->text, "thread %d", thread->key.tid);
	else if (is_shared)
		tl_text_format(chain->text, "%s (%d)", name, thread->key.tid);
	else
		tl_text_add(chain->text, name);
}

static bool is_named_lock(const struct tl_holdup *holdup)
{
	return holdup->key.object && holdup->key.awaited == TL_AWAITS_LOCK;
}

static void say_place(struct chain *chain, const struct tl_wait_tally *tally,
		      const struct tl_holdup *holdup, size_t threads)
{
	const char *function = tl_wait_name(tally, holdup->key.function),
		   *call = tl_wait_name(tally, holdup->key.call), *verb = "wait";
	bool has_waker = holdup->key.waker != TL_NO_POSITION;
	if (tl_has_only_syscalls(chain->subject->trace))
		verb = "spend";
	else if (holdup->key.awaited == TL_AWAITS_TIME && !has_waker)
		verb = "sleep";
	tl_text_format(chain->text, " %s%s %s", verb, threads == 1 ? "s" : "",
		       duration(holdup->time).text);
	if (tl_is_on_object(&holdup->key))
		tl_text_format(chain->text, " on %s`%s`%s",
			       is_named_lock(holdup) ? "the contended lock " : "",
			       tl_wait_name(tally, holdup->key.object),
			       function || call ? ", longest" : "");
	if (function || call)
		tl_add_quoted_name(chain->text, " in ", function ? function : call);
	if (function && call && !has_waker) {
		tl_add_quoted_name(chain->text, " (", call);
		tl_text_add(chain->text, ")");
	}
	if (holdup->key.is_uninterruptible && !has_waker)
		tl_text_add(chain->text, " uninterruptibly, as for a disk");
}

static void say_wait(struct chain *chain, const struct tl_holdup *holdup)
{
	say_place(chain, chain->all, holdup, 1);
	if (holdup->key.waker != TL_NO_POSITION) {
		tl_text_add(chain->text, " for ");
		say_thread(chain, chain->all, &chain->all->threads.items[holdup->key.waker]);
	}
}

/* NULL if no event shows where CPU time went. */
static const struct tl_stored_event *cpu_event(const struct tl_stored_trace *trace)
{
	const struct tl_stored_event *busiest = NULL;
	for (const struct tl_stored_event *event = trace->events.items;
	     event < tl_vec_end(&trace->events); event++)
		if (event->samples > (busiest ? busiest->samples : 0) && tl_measures_time(event))
			busiest = event;
	return busiest;
}

static struct tl_filter times_of(const struct tl_filter *filter)
{
	return (struct tl_filter){ .timed = filter->timed, .from = filter->from, .to = filter->to };
}

static struct tl_error *say_work(struct chain *chain, const struct tl_thread_times *thread)
{
	int64_t tid = thread->key.tid;
	struct tl_filter filter = times_of(chain->subject->filter);
	filter.tids = (struct tl_numbers){ .items = &tid, .count = 1 };
	struct tl_subject samples = tl_subject_by(chain->subject, TL_KEY_FUNCTION, 1);
	samples.filter = &filter;
	samples.event = cpu_event(samples.trace);
	struct tl_hotspots hottest = { 0 };
	struct tl_error *err = samples.event ? tl_hotspots(&samples, false, &hottest) : NULL;
	if (!err && hottest.samples)
		tl_add_quoted_name(chain->text, " computes in ",
				   tl_table_cell(&hottest.table, 0, "function").bytes);
	else
		tl_text_format(chain->text, " runs for %s", duration(thread->running).text);
	tl_table_free(&hottest.table);
	return err;
}

/* Says what `thread` does while the last one on the chain waits `time` for it, and so on. */
static struct tl_error *follow(struct chain *chain, const struct tl_thread_times *thread,
			       int64_t time)
{
	while (thread && chain->length < MAX_CHAIN) {
		if (!tl_thread_lifetime(thread)) {
			tl_text_add(chain->text, ", whose own time was not recorded");
			return NULL;
		}
		chain->threads[chain->length++] = thread->key;
		const struct tl_holdup *holdup = own_holdup(chain, thread, false),
				       *back = own_holdup(chain, thread, true);
		int64_t busy = thread->running + thread->runnable,
			elsewhere = holdup ? holdup->time : 0;
		tl_text_add(chain->text, ", which");
		if (back && busy + elsewhere < time / NOTABLE_PART) {
			tl_text_add(chain->text, " in turn");
			say_wait(chain, back);
			return NULL;
		}
		if (!holdup || busy >= elsewhere ||
		    (busy >= time / 2 && (double)busy >= tl_weighted_time(holdup))) {
			TL_TRY(say_work(chain, thread));
			if (thread->runnable > thread->running && !chain->is_starved)
				tl_text_format(chain->text, " and lacks a CPU for %s",
					       duration(thread->runnable).text);
			return NULL;
		}
		say_wait(chain, holdup);
		thread = tl_waker_of(chain->all, chain->all, holdup);
		time = holdup->time;
	}
	return NULL;
}

/* The words before the name of a crowd's waker. */
static const char *for_whom(const struct tl_crowd *crowd)
{
	int64_t nearly_all = crowd->waits.time - crowd->waits.time / NEGLIGIBLE_PART;
	if (crowd->for_waker >= nearly_all)
		return " for ";
	if (crowd->for_waker_or_own >= nearly_all)
		return crowd->is_waker_own ? " for each other, such as " : " for each other and ";
	return crowd->for_waker > crowd->waits.time / 2 ? ", mostly for " : ", partly for ";
}

static struct tl_error *say_crowd(struct chain *chain, const struct tl_crowd *crowd)
{
	const struct tl_wait_tally *chosen = chain->chosen;
	const struct tl_holdup *waits = &crowd->waits;
	const struct tl_thread_times *thread = &chosen->threads.items[waits->key.thread];
	chain->threads[chain->length++] = thread->key;
	if (crowd->threads > 1 && thread->name && !tl_is_on_object(&waits->key))
		tl_text_format(chain->text, "%zu threads like %s", crowd->threads,
			       name_in(chosen, thread));
	else if (crowd->threads > 1)
		tl_text_format(chain->text, "%zu threads", crowd->threads);
	else
		say_thread(chain, chosen, thread);
	say_place(chain, chosen, waits, crowd->threads);
	if (waits->key.waker == TL_NO_POSITION) {
		chain->verdict->lacks_wakers =
			waits->key.awaited != TL_AWAITS_TIME && !waits->key.is_uninterruptible &&
			!tl_has_timed_calls(chain->subject->trace) &&
			!tl_trace_property(chain->subject->trace, "waits.wakers");
		if (chain->verdict->lacks_wakers)
			tl_text_add(chain->text, ", but the recording does not say for whom");
		return NULL;
	}
	tl_text_add(chain->text, for_whom(crowd));
	say_thread(chain, chosen, &chosen->threads.items[waits->key.waker]);
	const struct tl_thread_times *waker = tl_waker_of(chosen, chain->all, waits);
	/* Their waits for each other are told already. */
	if (crowd->is_waker_own && waker->running) {
		tl_text_add(chain->text, ", which");
		return say_work(chain, waker);
	}
	return follow(chain, waker, crowd->for_waker / (int64_t)crowd->threads);
}

static void say_starvation(struct chain *chain)
{
	tl_text_format(chain->text,
		       "%s are runnable without a CPU for %s and run for %s, so there are too "
		       "few CPUs or a quota limits them",
		       chain->length ? "; threads" : "Threads",
		       duration(chain->chosen->runnable).text,
		       duration(chain->chosen->running).text);
}

static const char *cause_of(const struct tl_holdup *waits)
{
	if (waits->key.awaited == TL_AWAITS_LOCK)
		return "lock";
	if (waits->key.waker != TL_NO_POSITION)
		return "other-thread";
	if (waits->key.awaited == TL_AWAITS_TIME)
		return "sleep";
	return waits->key.is_uninterruptible ? "disk" : "blocked";
}

/* One thread that waits for another's work is no more than that work. */
static bool holds_up(const struct tl_waits_verdict *verdict, double running)
{
	return verdict->importance > 1.5 * running;
}

void tl_weigh_waits(struct tl_waits_verdict *verdict, double running, bool is_all)
{
	verdict->matters = verdict->importance > running / STARVED_PART;
	verdict->outweighs_running = is_all && holds_up(verdict, running);
}

/* `crowd` is NULL if none is held up. */
static void weigh(const struct chain *chain, const struct tl_crowd *crowd)
{
	struct tl_waits_verdict *verdict = chain->verdict;
	double running = (double)chain->chosen->running;
	verdict->importance = crowd ? crowd->importance : 0;
	verdict->is_contended = crowd && is_named_lock(&crowd->waits);
	verdict->is_starved = chain->is_starved;
	tl_weigh_waits(verdict, running, tl_knows_running_time(chain->subject));
	verdict->matters |= chain->is_starved;
	verdict->outweighs_running |=
		chain->is_starved && (double)chain->chosen->runnable > running;
	if (chain->is_starved && !holds_up(verdict, running))
		verdict->cause = "too-few-cpus";
	else if (crowd)
		verdict->cause = cause_of(&crowd->waits);
}

/* Stands in for the threads' lifetimes, where only their waits are known. */
static int64_t length_of_run(const struct tl_subject *subject)
{
	const struct tl_filter *filter = subject->filter;
	int64_t end = TL_MAX(subject->trace->duration, 0);
	return filter->timed ? TL_MAX(TL_MIN(end, filter->to) - filter->from, 0) : end;
}

static struct tl_error *explain(struct chain *chain)
{
	const struct tl_wait_tally *chosen = chain->chosen;
	int64_t span =
		tl_has_timed_calls(chain->subject->trace) ? length_of_run(chain->subject) : 0;
	for (size_t i = 0; i < chosen->threads.count; i++)
		span = TL_MAX(span, tl_thread_lifetime(&chosen->threads.items[i]));
	struct tl_crowd crowd;
	TL_TRY(tl_find_main_crowd(chosen, chain->all, span, span / NOTABLE_PART, &crowd));
	/* Of a wait and a lack of CPUs, one that is dwarfed by the other is not worth the words. */
	chain->is_starved =
		tl_knows_running_time(chain->subject) && chosen->runnable > span / NOTABLE_PART &&
		chosen->runnable > (chosen->running + chosen->runnable) / STARVED_PART &&
		chosen->runnable > TL_MIN(crowd.waits.time, span) / STARVED_PART;
	bool is_held_up = crowd.threads &&
			  (!chain->is_starved || crowd.importance * STARVED_PART >=
							 (double)TL_MIN(chosen->runnable, span));
	weigh(chain, is_held_up ? &crowd : NULL);
	if (is_held_up)
		TL_TRY(say_crowd(chain, &crowd));
	if (chain->is_starved) {
		say_starvation(chain);
	} else if (!is_held_up) {
		tl_text_format(chain->text, "No recorded wait stands out among %s in all",
			       duration(chosen->waiting).text);
		if (tl_knows_running_time(chain->subject))
			tl_text_format(chain->text, ", and threads run for %s",
				       duration(chosen->running).text);
	}
	if (chosen->unaccounted > (chosen->running + chosen->waiting) / NOTABLE_PART)
		tl_text_format(chain->text, "; %s are unaccounted for",
			       duration(chosen->unaccounted).text);
	tl_text_add(chain->text, ".");
	return tl_text_check(chain->text);
}

struct tl_error *tl_explain_waits(const struct tl_subject *subject,
				  const struct tl_wait_tally *chosen, struct tl_text *sentence,
				  struct tl_waits_verdict *verdict)
{
	struct chain chain = { .subject = subject,
			       .chosen = chosen,
			       .all = chosen,
			       .text = sentence,
			       .verdict = verdict };
	struct tl_filter others = *subject->filter, times = times_of(subject->filter);
	others.timed = false;
	if (tl_filter_is_empty(&others) || !tl_trace_property(subject->trace, "waits.wakers"))
		return explain(&chain);
	struct tl_subject everyone = *subject;
	struct tl_wait_tally all = { 0 };
	everyone.filter = &times;
	chain.all = &all;
	struct tl_error *err = tl_tally_waits(&everyone, &all);
	if (!err)
		err = explain(&chain);
	tl_wait_tally_free(&all);
	return err;
}
