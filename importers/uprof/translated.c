#include "importers/uprof/translated.h"

#include "base/text.h"
#include "builder/finished_wait.h"
#include "importers/kernel_paths.h"

#include <inttypes.h>
#include <stdio.h>

/* How the numbers in an event's column become samples. */
struct column {
	uint32_t event;
	double interval;
	bool holds_periods;
};

struct known_frame {
	struct tl_uprof_place key;
	struct tl_frame frame;
};

struct sender {
	struct tl_session *session;
	const struct tl_uprof_database *tables;
	struct column columns[TL_UPROF_MAX_COLUMNS];
	TL_MAP(struct known_frame) known;
	struct tl_frame frames[1 + TL_UPROF_MAX_DEPTH];
	size_t depth;
	enum tl_cut cut;
	uint32_t thread;
};

static struct tl_error *count_row(void *context, const struct tl_uprof_row *row)
{
	struct tl_session_database *database = context;
	bool has_sample = false;
	for (size_t i = 0; i < database->tables.events.count; i++)
		has_sample |= row->values[i] != 0;
	database->rows += has_sample;
	return NULL;
}

static struct tl_error *count_wait(void *context, const struct tl_uprof_wait *wait)
{
	((struct tl_session_database *)context)->rows++;
	return NULL;
}

static struct tl_error *load(struct tl_session *session, struct tl_session_database *database,
			     const struct tl_file *file)
{
	struct tl_uprof_database *tables = &database->tables;
	database->file = file;
	TL_TRY(tl_file_open(file, &database->source));
	TL_TRY(tl_uprof_database_open(tables, &database->source));
	struct tl_error *err = tl_uprof_database_load(tables);
	if (!err || err->code != TL_E_NOMEM)
		err = tl_error_first(err,
				     database == &session->cpu
					     ? tl_uprof_read_rows(tables, count_row, database)
					     : tl_uprof_read_waits(tables, count_wait, database));
	database->is_damaged = err || tables->is_cut;
	if (tables->is_cut && (!err || err->code == TL_E_CORRUPT)) {
		tl_error_free(err);
		return tl_session_note(session, TL_EVIDENCE_TRUNCATED, file,
				       "cut short: the rows before the cut are kept");
	}
	return tl_session_survive(session, TL_EVIDENCE_CORRUPT, file, err);
}

struct tl_error *tl_session_open_database(struct tl_session *session, const struct tl_file *file)
{
	struct tl_source source;
	enum tl_uprof_content content;
	if (!file->bytes.size)
		return tl_session_note(session, TL_EVIDENCE_UNREADABLE, file, "it is empty");
	TL_TRY(tl_file_open(file, &source));
	struct tl_error *err = tl_uprof_database_content(&source, &content);
	tl_source_close(&source);
	struct tl_session_database *database =
		content == TL_UPROF_SAMPLES ? &session->cpu : &session->os;
	if (err || content == TL_UPROF_NOTHING || database->file)
		return tl_session_survive(session, TL_EVIDENCE_UNREADABLE, file, err);
	return load(session, database, file);
}

static struct tl_error *make_symtabs(struct tl_session *session)
{
	const struct tl_uprof_database *tables = &session->cpu.tables;
	TL_TRY(tl_vec_resize(&session->symtabs, tables->modules.count));
	for (uint32_t i = 0; i < tables->functions.count; i++) {
		const struct tl_uprof_function *function = &tables->functions.items[i];
		const struct tl_uprof_module *module =
			tl_map_find(&tables->modules, &function->module);
		if (!module || !function->name || function->size > UINT32_MAX)
			continue;
		struct tl_symtab **symtab =
			&session->symtabs.items[tl_map_position(&tables->modules, module)];
		if (!*symtab)
			TL_TRY(tl_symtab_create(symtab));
		struct tl_symbol symbol = { .offset = function->offset,
					    .name = tl_names_text(&tables->names, function->name),
					    .size = (uint32_t)function->size,
					    .rank = TL_RANK_GLOBAL };
		TL_TRY(tl_vec_push(&(*symtab)->symbols, symbol));
	}
	for (size_t i = 0; i < session->symtabs.count; i++)
		if (session->symtabs.items[i])
			tl_symtab_seal(session->symtabs.items[i]);
	return NULL;
}

/* uProf knows the vDSO by the file that it took its names from. */
static bool is_same_module(const struct tl_binary *binary, const char *path)
{
	const char *name = tl_base_name(path);
	if (binary->kind == TL_BINARY_KERNEL)
		return tl_starts_with(name, TL_KERNEL_MODULE);
	return strcmp(binary->name, "[vdso]") == 0 ? strstr(name, "vdso") != NULL
						   : strcmp(binary->name, name) == 0;
}

struct tl_error *tl_session_lend_names(struct tl_session *session)
{
	const struct tl_uprof_database *tables = &session->cpu.tables;
	TL_TRY(make_symtabs(session));
	size_t count;
	const struct tl_region *regions = tl_builder_regions(session->builder, &count);
	for (size_t i = 0; i < count; i++) {
		const struct tl_uprof_load *load = tl_map_find(&tables->loads, &regions[i].first);
		const struct tl_uprof_module *module =
			load ? tl_map_find(&tables->modules, &load->module) : NULL;
		if (!module || !module->path || !regions[i].module)
			continue;
		struct tl_binary *binary =
			tl_modules_binary(tl_builder_modules(session->builder), regions[i].module);
		struct tl_recorded_symbols symbols = {
			.symtab = session->symtabs.items[tl_map_position(&tables->modules, module)],
			.bias = 0 - regions[i].offset
		};
		if (symbols.symtab && !binary->recorded->symtab &&
		    is_same_module(binary, tl_names_text(&tables->names, module->path)))
			binary->recorded[0] = symbols;
	}
	return NULL;
}

/* Counting the rows has noted any damage. */
static struct tl_error *unless_noted(struct tl_session *session, struct tl_error *err)
{
	size_t noted = session->evidence.count;
	err = tl_session_survive(session, TL_EVIDENCE_CORRUPT, NULL, err);
	session->evidence.count = noted;
	return err;
}

static struct tl_error *time_row(void *context, const struct tl_uprof_row *row)
{
	struct tl_session *session = context;
	tl_clock_observe(tl_builder_clock(session->builder), session->origin + row->moment.time);
	return NULL;
}

static struct tl_error *time_wait(void *context, const struct tl_uprof_wait *wait)
{
	struct tl_session *session = context;
	struct tl_clock *clock = tl_builder_clock(session->builder);
	uint64_t stamp = session->origin + wait->moment.time;
	tl_clock_observe(clock, stamp);
	if (wait->duration < TL_CLOCK_MAX_GAP)
		tl_clock_observe(clock, stamp + wait->duration);
	return NULL;
}

struct tl_error *tl_session_survey_times(struct tl_session *session)
{
	const struct tl_clock *clock = tl_builder_clock(session->builder);
	uint64_t start = session->description.start;
	session->origin =
		tl_clock_believes(clock, start) ? start : TL_MAX(clock->clusters->first, 1U);
	if (session->cpu.rows && !session->raw_samples)
		TL_TRY(unless_noted(session,
				    tl_uprof_read_rows(&session->cpu.tables, time_row, session)));
	return session->os.rows ? unless_noted(session, tl_uprof_read_waits(&session->os.tables,
									    time_wait, session))
				: NULL;
}

static const char *function_at(const struct tl_uprof_database *tables, struct tl_uprof_place place)
{
	const struct tl_uprof_function *function = tl_map_find(&tables->functions, &place.function);
	return function ? tl_names_text(&tables->names, function->name) : NULL;
}

static const char *path_at(const struct tl_uprof_database *tables, struct tl_uprof_place place)
{
	const struct tl_uprof_module *module =
		tl_map_find(&tables->modules, &(int64_t){ tl_uprof_module_of(place) });
	return module ? tl_names_text(&tables->names, module->path) : NULL;
}

static enum tl_mode mode_of(const char *path)
{
	if (!path)
		return TL_MODE_UNKNOWN;
	return tl_is_kernel_code(path) ? TL_MODE_KERNEL : TL_MODE_USER;
}

static struct tl_error *add_frame(struct sender *sender, struct tl_uprof_place place)
{
	struct known_frame *known = tl_map_intern(&sender->known, &place, NULL);
	if (!known)
		return tl_error_nomem();
	if (!known->frame.module) {
		const char *path = path_at(sender->tables, place);
		struct tl_frame_name name = { .function = function_at(sender->tables, place),
					      .path = path && tl_is_kernel_image(path)
							      ? TL_KERNEL_MODULE
							      : path,
					      .offset = place.offset };
		TL_TRY(tl_builder_frame(sender->session->builder, &name, &known->frame));
	}
	sender->frames[sender->depth++] = known->frame;
	return NULL;
}

static const char *task_name(const struct tl_uprof_database *tables, int32_t pid, int32_t tid)
{
	int32_t key[2] = { pid, tid };
	const struct tl_uprof_task *task = tl_map_find(&tables->tasks, key);
	return task ? tl_names_text(&tables->names, task->name) : NULL;
}

/* Sets the sender's frames and thread. */
static struct tl_error *enter(struct sender *sender, const struct tl_uprof_moment *moment)
{
	const struct tl_uprof_database *tables = sender->tables;
	sender->depth = 0;
	sender->cut = moment->stack && moment->stack->is_cut ? TL_CUT_DEPTH : TL_CUT_NONE;
	TL_TRY(add_frame(sender, moment->leaf));
	for (size_t i = 0; moment->stack && i < moment->stack->count; i++)
		TL_TRY(add_frame(sender, tables->callers.items[moment->stack->first + i]));
	return tl_builder_named_thread(sender->session->builder, moment->pid, moment->tid,
				       task_name(tables, moment->pid, moment->tid),
				       task_name(tables, moment->pid, TL_NO_PID), &sender->thread);
}

static struct tl_error *send_event(struct tl_session *session, uint64_t id, struct column *column)
{
	struct tl_uprof_event described = { 0 };
	for (size_t i = 0; i < session->description.events.count && !described.name; i++)
		if (session->description.events.items[i].id == id)
			described = session->description.events.items[i];
	struct tl_event event = {
		.name = described.name ? described.name
				       : tl_arena_format(&session->strings, "event#0x%" PRIx64, id)
	};
	TL_TRY(tl_arena_check(&session->strings));
	if (id == TL_UPROF_TIMER_ID) {
		*column = (struct column){ .interval = TL_MIN(described.interval * 1e6, 1e15) };
		event.name = TL_UPROF_TIMER;
		event.encoding = "type=1,config=0x0";
		event.unit = column->interval > 0 ? "ns" : NULL;
		if (!event.unit)
			TL_TRY(tl_session_note(session, TL_EVIDENCE_NOTE, NULL,
					       "only session.uprof tells the timer's interval, so "
					       "samples cannot be given in seconds"));
	} else {
		*column = (struct column){ .interval = described.interval,
					   .holds_periods = described.by_frequency ||
							    described.interval <= 1 };
		event.frequency = described.by_frequency ? described.frequency : 0;
		event.summed = column->holds_periods && !described.by_frequency;
	}
	event.sample_after = column->holds_periods ? 0 : (uint64_t)column->interval;
	TL_TRY(tl_builder_event(session->builder, &event));
	column->event = event.id;
	return tl_vec_push(&session->events, event);
}

static void weigh(const struct column *column, uint64_t value, struct tl_raw_sample *raw)
{
	raw->event = column->event;
	raw->count = column->holds_periods ? 1 : value;
	raw->period = column->holds_periods || column->interval < 1
			      ? value
			      : (uint64_t)TL_MIN((double)value * column->interval + 0.5, 1e19);
}

static struct tl_error *send_row(void *context, const struct tl_uprof_row *row)
{
	struct sender *sender = context;
	struct tl_builder *builder = sender->session->builder;
	struct tl_raw_sample raw = { .stamp = sender->session->origin + row->moment.time,
				     .pid = row->moment.pid,
				     .tid = row->moment.tid,
				     .cpu = row->cpu,
				     .mode = mode_of(path_at(sender->tables, row->moment.leaf)) };
	struct tl_named_stack stack = { 0 };
	TL_TRY(enter(sender, &row->moment));
	for (size_t i = 0; i < sender->tables->events.count; i++) {
		if (!row->values[i])
			continue;
		if (!tl_builder_has_stack(builder, stack))
			TL_TRY(tl_builder_named_stack(builder, sender->frames, sender->depth,
						      sender->cut, &stack));
		weigh(&sender->columns[i], row->values[i], &raw);
		TL_TRY(tl_builder_stacked_sample(builder, &raw, sender->thread, stack));
	}
	return NULL;
}

struct tl_error *tl_session_send_translated(struct tl_session *session)
{
	struct tl_uprof_database *tables = &session->cpu.tables;
	struct sender sender = { .session = session, .tables = tables };
	for (size_t i = 0; i < tables->events.count; i++)
		TL_TRY(send_event(session, tables->events.items[i], &sender.columns[i]));
	TL_TRY(tl_builder_start(session->builder, 0));
	struct tl_error *err = tl_uprof_read_rows(tables, send_row, &sender);
	tl_map_free(&sender.known);
	return unless_noted(session, err);
}

static const char *kind_of_object(int64_t kind)
{
	switch (kind) {
	case TL_UPROF_MUTEX:
		return "Mutex";
	case TL_UPROF_CONDITION:
	case TL_UPROF_BROADCAST:
		return "CV";
	case TL_UPROF_JOIN:
		return "Thread";
	default:
		return "Object";
	}
}

static struct tl_error *send_wait(void *context, const struct tl_uprof_wait *wait)
{
	struct sender *sender = context;
	const char *call = function_at(sender->tables, wait->moment.leaf);
	char object[32];
	snprintf(object, sizeof object, "%s@0x%" PRIx64, kind_of_object(wait->kind), wait->object);
	TL_TRY(enter(sender, &wait->moment));
	struct tl_finished_wait finished = {
		.thread = sender->thread,
		.stamp = sender->session->origin + wait->moment.time,
		.duration = (int64_t)wait->duration,
		.count = 1,
		.frames = sender->frames,
		.frame_count = sender->depth,
		.call = call,
		.syscall = wait->kind == TL_UPROF_SYSTEM_CALL ? call : NULL,
		.object = wait->object ? object : NULL,
	};
	return tl_builder_finished_wait(sender->session->builder, &finished);
}

struct tl_error *tl_session_send_waits(struct tl_session *session)
{
	if (!session->os.rows)
		return NULL;
	struct sender sender = { .session = session, .tables = &session->os.tables };
	/* Named stacks must not overtake the raw samples that wait for theirs. */
	if (session->raw_samples)
		TL_TRY(tl_builder_flush(session->builder));
	struct tl_error *err = tl_uprof_read_waits(&session->os.tables, send_wait, &sender);
	tl_map_free(&sender.known);
	return unless_noted(session, err);
}
