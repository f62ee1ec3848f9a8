#include "analyzer/thread_states.h"

#include "analyzer/ranking.h"

enum kind {
	RUNNING,
	RUNNABLE,
	BLOCKED,
	UNACCOUNTED,
	KINDS
};

static const char marks[KINDS] = {
	[RUNNING] = '#', [RUNNABLE] = '+', [BLOCKED] = '.', [UNACCOUNTED] = '?'
};

struct times {
	double of[KINDS]; /* nanoseconds */
};

struct thread {
	int32_t key[2]; /* pid and tid */
	uint32_t name;	/* its last */
	uint32_t row;	/* + 1, if it is shown */
	struct times times;
};

/* One scan ranks the threads, and a second fills in only those that are shown. */
struct tally {
	struct tl_stretches stretches;
	int64_t end;
	TL_MAP(struct thread) threads;
	struct tl_ranking ranking;
	TL_VEC(struct times) cells; /* by row and stretch; the first row is of all threads */
};

bool tl_has_thread_states(const struct tl_stored_trace *trace)
{
	return tl_trace_property(trace, "waits.switches");
}

static enum kind kind_of(enum tl_state state)
{
	switch (state) {
	case TL_STATE_RUNNING:
		return RUNNING;
	case TL_STATE_PREEMPTED:
		return RUNNABLE;
	case TL_STATE_UNACCOUNTED:
	case TL_STATE_IN_SYSCALL:
		return UNACCOUNTED;
	default:
		return BLOCKED;
	}
}

static struct thread *thread_of(struct tally *tally, const struct tl_weight *weight)
{
	int32_t key[2] = { weight->thread->pid, weight->thread->tid };
	return tl_map_intern(&tally->threads, key, NULL);
}

static struct tl_error *add_to_totals(struct tl_scan *scan, const struct tl_weight *weight)
{
	struct tally *tally = scan->context;
	if (weight->time < 0)
		return NULL;
	struct thread *thread = thread_of(tally, weight);
	if (!thread)
		return tl_error_nomem();
	int64_t runnable = TL_MAX(weight->phase.runnable, 0);
	thread->name = weight->thread->name;
	thread->times.of[kind_of(weight->phase.state)] += (double)(weight->period - runnable);
	thread->times.of[RUNNABLE] += (double)runnable;
	tally->end = TL_MAX(tally->end, weight->time + weight->period);
	return NULL;
}

static double width_of(const struct tl_stretches *stretches)
{
	return (double)(stretches->to - stretches->from) / (double)stretches->count;
}

static void spread(struct tally *tally, size_t row, enum kind kind, int64_t from, int64_t to)
{
	const struct tl_stretches *stretches = &tally->stretches;
	double width = width_of(stretches), begin = (double)(from - stretches->from),
	       end = (double)(to - stretches->from);
	size_t first = (size_t)TL_MIN(TL_MAX(begin / width, 0), (double)stretches->count);
	struct times *cells = tally->cells.items + row * stretches->count;
	for (size_t i = first; i < stretches->count && (double)i * width < end; i++)
		cells[i].of[kind] +=
			TL_MIN(end, (double)(i + 1) * width) - TL_MAX(begin, (double)i * width);
}

static struct tl_error *add_to_cells(struct tl_scan *scan, const struct tl_weight *weight)
{
	struct tally *tally = scan->context;
	if (weight->time < 0)
		return NULL;
	const struct thread *thread = thread_of(tally, weight);
	if (!thread)
		return tl_error_nomem();
	int64_t end = weight->time + weight->period,
		woken = end - TL_MAX(weight->phase.runnable, 0);
	enum kind kind = kind_of(weight->phase.state);
	if (kind == RUNNING || kind == UNACCOUNTED)
		spread(tally, 0, kind, weight->time, end);
	if (thread->row) {
		spread(tally, thread->row, kind, weight->time, woken);
		spread(tally, thread->row, RUNNABLE, woken, end);
	}
	return NULL;
}

static int busiest_first(const void *left, const void *right, void *context)
{
	const struct thread *threads = context, *a = &threads[*(const uint32_t *)left],
			    *b = &threads[*(const uint32_t *)right];
	int order = TL_ORDER(b->times.of[RUNNING], a->times.of[RUNNING]);
	return order ? order : TL_ORDER(a->key[1], b->key[1]);
}

static char mark_of(const struct times *cell)
{
	enum kind most = RUNNING;
	for (enum kind kind = RUNNABLE; kind < KINDS; kind++)
		if (cell->of[kind] > cell->of[most])
			most = kind;
	if (cell->of[most] <= 0)
		return ' ';
	return marks[most];
}

static void add_threads(struct tl_document *document, const struct tally *tally,
			const struct tl_names *names)
{
	const struct tl_stretches *stretches = &tally->stretches;
	struct tl_table *table = tl_new_table(document);
	tl_table_add_column(table, "states",
			    tl_arena_format(&table->strings, "%.3f s to %.3f s",
					    (double)stretches->from / 1e9,
					    (double)stretches->to / 1e9),
			    TL_COLUMN_CODE);
	tl_table_add_column(table, "running", "Running", TL_COLUMN_SECONDS);
	TL_TABLE_ADD_NAMES(table, "runnable", "blocked", "unaccounted", "pid");
	tl_table_add_column(table, "tid", "TID", TL_COLUMN_PLAIN);
	tl_table_add_column(table, "name", "Thread", TL_COLUMN_NAME);
	for (size_t row = 0; row < tally->ranking.count; row++) {
		const struct thread *thread = &tally->threads.items[tally->ranking.rows[row]];
		for (size_t i = 0; i < stretches->count; i++)
			tl_text_format(
				&document->draft, "%c",
				mark_of(&tally->cells.items[thread->row * stretches->count + i]));
		tl_table_add(table, tl_string(tl_take_draft(document)));
		for (enum kind kind = RUNNING; kind < KINDS; kind++)
			tl_table_add(table, tl_real(thread->times.of[kind] / 1e9));
		TL_TABLE_ADD(table, tl_integer(thread->key[0]), tl_integer(thread->key[1]),
			     tl_string(tl_names_text(names, thread->name)));
	}
	tl_add_table(document, "threads", "Thread states", TL_FOR_PEOPLE | TL_FOR_PROGRAMS, table);
	tl_add_rows_left(document, table, tally->threads.count);
	tl_add_sentence(document,
			"Each mark is the main state in %.3g s: `#` running, `+` runnable, `.` "
			"blocked, `?` unaccounted for.",
			width_of(stretches) / 1e9);
}

static void add_cpus(struct tl_document *document, const struct tally *tally)
{
	double most = 0, sum = 0, unaccounted = 0;
	tl_open_short_list(document, "cpus_in_use");
	for (size_t i = 0; i < tally->stretches.count; i++) {
		double cpus = tally->cells.items[i].of[RUNNING] / width_of(&tally->stretches);
		tl_add_item(document, tl_real(cpus));
		tl_text_format(&document->draft, "%c",
			       "0123456789*"[(size_t)TL_MIN(cpus + 0.5, 10)]);
		most = TL_MAX(most, cpus);
		sum += cpus;
		unaccounted += tally->cells.items[i].of[UNACCOUNTED];
	}
	tl_close(document);
	tl_add_fact(document, "unaccounted", NULL, tl_real(unaccounted / 1e9));
	/* Threads may have run in that time. */
	bool may_be_more = unaccounted > 0.01 * sum * width_of(&tally->stretches);
	struct tl_table *table = tl_new_table(document);
	tl_table_add_column(table, "cpus", may_be_more ? "CPUs in use, at least" : "CPUs in use",
			    TL_COLUMN_CODE);
	tl_table_add(table, tl_string(tl_take_draft(document)));
	tl_add_table(document, "cpus", NULL, TL_FOR_PEOPLE, table);
	tl_add_sentence(
		document,
		"These threads kept %s%.2f CPUs busy on average, and %.2f in the busiest stretch.",
		may_be_more ? "at least " : "", sum / (double)tally->stretches.count, most);
	if (may_be_more)
		tl_add_sentence(document, "%.3f s of their time are unaccounted for.",
				unaccounted / 1e9);
}

static struct tl_error *count_and_add(struct tl_document *document, struct tally *tally,
				      struct tl_scan *scan, size_t limit)
{
	struct tl_scan again = *scan;
	TL_TRY(tl_scan_run(scan));
	if (!tally->stretches.to)
		tally->stretches.to = tally->end;
	if (!tally->threads.count || tally->stretches.to <= tally->stretches.from)
		return NULL;
	TL_TRY(tl_rank(tally->threads.count, limit, busiest_first, tally->threads.items,
		       &tally->ranking));
	for (uint32_t row = 0; row < tally->ranking.count; row++)
		tally->threads.items[tally->ranking.rows[row]].row = row + 1;
	TL_TRY(tl_vec_resize(&tally->cells, (tally->ranking.count + 1) * tally->stretches.count));
	again.visit = add_to_cells;
	struct tl_error *err = tl_scan_run(&again);
	tl_scan_free(&again);
	TL_TRY(err);
	add_threads(document, tally, &scan->entities.names);
	add_cpus(document, tally);
	return NULL;
}

struct tl_error *tl_add_thread_states(struct tl_document *document,
				      const struct tl_subject *subject,
				      struct tl_stretches stretches, bool *found)
{
	struct tally tally = { .stretches = stretches };
	/* A running thread has no stack to go by, and would seem idle. */
	struct tl_filter filter = *subject->filter;
	filter.modules.count = 0;
	struct tl_scan scan = { .db = subject->db,
				.trace = subject->trace->id,
				.filter = &filter,
				.phases = true,
				.progress = subject->progress,
				.visit = add_to_totals,
				.context = &tally };
	struct tl_error *err = count_and_add(document, &tally, &scan, subject->limit);
	*found = tally.ranking.count;
	if (*found && (subject->filter->modules.count || filter.modes))
		tl_add_sentence(document, "--module and --mode select samples, not thread states.");
	tl_scan_free(&scan);
	tl_map_free(&tally.threads);
	tl_vec_free(&tally.cells);
	free(tally.ranking.rows);
	return err;
}
