#include "formats/uprof/database.h"

#include "base/text.h"
#include "formats/store/vfs.h"
#include "formats/uprof/report.h"
#include "model/model.h"

#include <inttypes.h>

#define EVENT_PREFIX "event#0x"
#define SAMPLE_TABLE "UnifiedSampleSeries"

enum {
	MAX_CALLERS = 1 << 24,
	FIRST_VALUE = 7, /* among the columns of a row */
};

static struct tl_error *name_at(struct tl_uprof_database *database, const struct tl_query *row,
				int column, uint32_t *name)
{
	const char *text = tl_query_text(row, column);
	return tl_names_intern(&database->names, text && *text ? text : NULL, name);
}

static struct tl_error *add_module(struct tl_uprof_database *database, const struct tl_query *row)
{
	struct tl_uprof_module *module =
		tl_map_intern(&database->modules, &(int64_t){ tl_query_integer(row, 0) }, NULL);
	if (!module)
		return tl_error_nomem();
	module->size = (uint64_t)tl_query_integer(row, 1);
	return name_at(database, row, 2, &module->path);
}

static struct tl_error *add_load(struct tl_uprof_database *database, const struct tl_query *row)
{
	uint64_t address = (uint64_t)tl_query_integer(row, 0);
	struct tl_uprof_load *load = tl_map_intern(&database->loads, &address, NULL);
	if (!load)
		return tl_error_nomem();
	load->module = tl_query_integer(row, 1);
	return NULL;
}

static struct tl_error *add_function(struct tl_uprof_database *database, const struct tl_query *row)
{
	struct tl_uprof_function *function =
		tl_map_intern(&database->functions, &(int64_t){ tl_query_integer(row, 0) }, NULL);
	if (!function)
		return tl_error_nomem();
	function->module = tl_query_integer(row, 1);
	function->offset = (uint64_t)tl_query_integer(row, 2);
	function->size = (uint64_t)tl_query_integer(row, 3);
	char *printed = strdup(tl_query_text_or(row, 4, ""));
	if (!printed)
		return tl_error_nomem();
	/* What follows an @ is the symbol's version, unless it is the mark of a stub. */
	char *version = strchr(printed, '@');
	if (version && strcmp(version, "@plt") != 0)
		*version = '\0';
	const char *name = tl_uprof_function_name(printed);
	bool is_named = *name && !tl_starts_with(name, "0x");
	struct tl_error *err =
		tl_names_intern(&database->names, is_named ? name : NULL, &function->name);
	free(printed);
	return err;
}

static struct tl_error *add_task(struct tl_uprof_database *database, const struct tl_query *row)
{
	int32_t key[2] = { (int32_t)tl_query_integer(row, 0), (int32_t)tl_query_integer(row, 1) };
	struct tl_uprof_task *task = tl_map_intern(&database->tasks, key, NULL);
	return task ? name_at(database, row, 2, &task->name) : tl_error_nomem();
}

/* The rows come by stack and depth. A depth that is there already is passed over. */
static struct tl_error *add_caller(struct tl_uprof_database *database, const struct tl_query *row)
{
	int64_t key[2] = { tl_query_integer(row, 0), tl_query_integer(row, 1) };
	if (database->callers.count == MAX_CALLERS)
		return tl_error_new(TL_E_UNSUPPORTED, "its stacks have more than %s frames",
				    tl_grouped(MAX_CALLERS).text);
	struct tl_uprof_stack *stack = tl_map_intern(&database->stacks, key, NULL);
	if (!stack)
		return tl_error_nomem();
	if (!stack->count)
		stack->first = database->callers.count;
	if (stack->first + stack->count != database->callers.count ||
	    tl_query_integer(row, 2) <= (int64_t)stack->count)
		return NULL;
	stack->is_cut = stack->count == TL_UPROF_MAX_DEPTH;
	if (stack->is_cut)
		return NULL;
	struct tl_uprof_place caller = { .function = tl_query_integer(row, 3),
					 .offset = (uint64_t)tl_query_integer(row, 4) };
	TL_TRY(tl_vec_push(&database->callers, caller));
	stack->count++;
	return NULL;
}

#define CALLERS_IN(table)                                                                          \
	"SELECT callstackId, processId, depth, functionId, offset FROM " table " ORDER BY 1, 2, 3"

/* The two databases name some tables differently, and either may lack any. */
static const struct {
	struct tl_error *(*add)(struct tl_uprof_database *database, const struct tl_query *row);
	const char *sql;
} tables[] = {
	{ add_module, "SELECT id, size, path FROM Module" },
	{ add_load, "SELECT loadAddress, moduleId FROM ModuleInstance" },
	{ add_function, "SELECT id, moduleId, startOffset, size, name FROM Function" },
	{ add_task, "SELECT id, -1, name FROM Process" },
	{ add_task, "SELECT processId, threadId, threadName FROM ProcessThread" },
	{ add_task, "SELECT processId, threadId, threadName FROM Thread" },
	{ add_caller, CALLERS_IN("CallstackFrame") },
	{ add_caller, CALLERS_IN("Callstack") },
};

struct tl_error *tl_uprof_database_open(struct tl_uprof_database *database,
					const struct tl_source *source)
{
	TL_TRY(tl_foreign_open(source, &database->patience, &database->db));
	database->is_cut = tl_vfs_accept_cut(database->db);
	/* A schema that cannot be read is damage, not another kind of database. */
	struct tl_query schema = tl_query_start(database->db, "SELECT 1 FROM sqlite_master");
	TL_TRY(tl_foreign_finish(&schema));
	if (tl_foreign_understands(database->db, "SELECT moduleRVA FROM " SAMPLE_TABLE))
		database->content = TL_UPROF_SAMPLES;
	else if (tl_foreign_understands(database->db, "SELECT objAddress FROM ThreadState"))
		database->content = TL_UPROF_WAITS;
	return NULL;
}

struct tl_error *tl_uprof_database_content(const struct tl_source *source,
					   enum tl_uprof_content *content)
{
	struct tl_uprof_database database = { 0 };
	struct tl_error *err = tl_uprof_database_open(&database, source);
	*content = database.content;
	tl_uprof_database_close(&database);
	return err;
}

static struct tl_error *find_events(struct tl_uprof_database *database)
{
	struct tl_query query = tl_query_start(database->db, "SELECT * FROM " SAMPLE_TABLE);
	for (int i = 0; !query.err && i < sqlite3_column_count(query.statement); i++) {
		const char *name = sqlite3_column_name(query.statement, i);
		if (!name || !tl_starts_with(name, EVENT_PREFIX))
			continue;
		uint64_t id = strtoull(name + strlen(EVENT_PREFIX), NULL, 16);
		query.err = database->events.count < TL_UPROF_MAX_COLUMNS
				    ? tl_vec_push(&database->events, id)
				    : tl_error_new(TL_E_UNSUPPORTED, "it has more than %d events",
						   TL_UPROF_MAX_COLUMNS);
	}
	return tl_foreign_finish(&query);
}

struct tl_error *tl_uprof_database_load(struct tl_uprof_database *database)
{
	struct tl_error *err = database->content == TL_UPROF_SAMPLES ? find_events(database) : NULL;
	for (size_t i = 0; i < TL_COUNT(tables); i++) {
		if (!tl_foreign_understands(database->db, tables[i].sql))
			continue;
		struct tl_query query = tl_query_start(database->db, tables[i].sql);
		while (tl_query_next(&query))
			query.err = tables[i].add(database, &query);
		err = tl_error_first(err, tl_foreign_finish(&query));
	}
	return err;
}

/* From a query's first five columns. */
static struct tl_uprof_moment moment_at(const struct tl_uprof_database *database,
					const struct tl_query *row)
{
	int64_t key[2] = { tl_query_integer(row, 4), tl_query_integer(row, 1) };
	return (struct tl_uprof_moment){ .time = (uint64_t)tl_query_integer(row, 0),
					 .pid = (int32_t)tl_query_integer_or(row, 1, TL_NO_PID),
					 .tid = (int32_t)tl_query_integer_or(row, 2, TL_NO_PID),
					 .leaf.function = tl_query_integer(row, 3),
					 .stack = tl_map_find(&database->stacks, key) };
}

struct tl_error *tl_uprof_read_rows(struct tl_uprof_database *database, tl_uprof_row_visitor *visit,
				    void *context)
{
	struct tl_text sql = { 0 };
	tl_text_add(&sql, "SELECT windowId * 1000000, processId, threadId, functionId, callsiteId, "
			  "moduleRVA, coreId");
	for (size_t i = 0; i < database->events.count; i++)
		tl_text_format(&sql, ", [" EVENT_PREFIX "%" PRIx64 "]", database->events.items[i]);
	tl_text_add(&sql, " FROM " SAMPLE_TABLE);
	int64_t patience = database->patience;
	uint64_t values[TL_UPROF_MAX_COLUMNS];
	struct tl_query query = tl_query_start(database->db, tl_text_string(&sql));
	while (tl_query_next(&query)) {
		int64_t cpu = tl_query_integer_or(&query, 6, TL_NO_CPU);
		struct tl_uprof_row row = { .moment = moment_at(database, &query),
					    .cpu = cpu >= 0 && cpu <= INT16_MAX ? (int32_t)cpu
										: TL_NO_CPU,
					    .values = values };
		row.moment.leaf.offset = (uint64_t)tl_query_integer(&query, 5);
		for (size_t i = 0; i < database->events.count; i++) {
			int64_t value = tl_query_integer(&query, FIRST_VALUE + (int)i);
			values[i] = (uint64_t)TL_MAX(value, 0);
		}
		query.err = visit(context, &row);
	}
	database->patience = patience;
	return tl_error_first(tl_text_finish(&sql), tl_foreign_finish(&query));
}

static struct tl_error *visit_waits(struct tl_uprof_database *database, const char *sql,
				    tl_uprof_wait_visitor *visit, void *context)
{
	if (!tl_foreign_understands(database->db, sql))
		return NULL;
	struct tl_query query = tl_query_start(database->db, sql);
	while (tl_query_next(&query)) {
		int64_t duration = tl_query_integer(&query, 5),
			object = tl_query_integer(&query, 6);
		struct tl_uprof_wait wait = { .moment = moment_at(database, &query),
					      .duration = (uint64_t)duration,
					      .object = object == -1 ? 0 : (uint64_t)object,
					      .kind = tl_query_integer(&query, 7) };
		const struct tl_uprof_function *function =
			tl_map_find(&database->functions, &wait.moment.leaf.function);
		wait.moment.leaf.offset =
			function ? function->offset : (uint32_t)wait.moment.leaf.function;
		if (duration > 0)
			query.err = visit(context, &wait);
	}
	return tl_foreign_finish(&query);
}

struct tl_error *tl_uprof_read_waits(struct tl_uprof_database *database,
				     tl_uprof_wait_visitor *visit, void *context)
{
	/* Type 0 creates a thread, and type 7 is a sleep, which is among the system calls too. */
	static const char states[] =
		"SELECT startTime, processId, threadId, functionId, callstackId, duration, "
		"objAddress, objType FROM ThreadState WHERE objType > 0 AND objType != 7";
	/* Only sleeps and waits: any other call may have spent its time on the CPU. */
	static const char calls[] = "SELECT startTime, processId, threadId, sysId, callstackId, "
				    "duration, -1, -1 FROM SysCall WHERE type IN (1, 8)";
	int64_t patience = database->patience;
	struct tl_error *err = visit_waits(database, calls, visit, context);
	if (!err || err->code == TL_E_CORRUPT)
		err = tl_error_first(err, visit_waits(database, states, visit, context));
	database->patience = patience;
	return err;
}

void tl_uprof_database_close(struct tl_uprof_database *database)
{
	sqlite3_close(database->db);
	tl_names_free(&database->names);
	tl_map_free(&database->modules);
	tl_map_free(&database->loads);
	tl_map_free(&database->functions);
	tl_map_free(&database->stacks);
	tl_vec_free(&database->callers);
	tl_map_free(&database->tasks);
	tl_vec_free(&database->events);
}
