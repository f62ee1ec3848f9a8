/* cpu.db and os.db, where they are SQLite files: the names, stacks, samples and waits of a session.
 */
#pragma once

#include "base/map.h"
#include "base/names.h"
#include "base/vec.h"
#include "formats/store/foreign.h"

enum {
	TL_UPROF_MAX_COLUMNS = 512,
	TL_UPROF_MAX_DEPTH = 1024
};

enum tl_uprof_content {
	TL_UPROF_NOTHING,
	TL_UPROF_SAMPLES,
	TL_UPROF_WAITS
};

/* Texts are ids in `names`, and 0 if unknown. */
struct tl_uprof_module {
	int64_t key;
	uint64_t size;
	uint32_t path;
};

struct tl_uprof_load {
	uint64_t key; /* the address of a module's code, from which its offsets count */
	int64_t module;
};

struct tl_uprof_function {
	int64_t key, module;
	uint64_t offset, size;
	uint32_t name;
};

/* A function need not have a row: its id still tells the module. */
struct tl_uprof_place {
	int64_t function;
	uint64_t offset;
};

struct tl_uprof_stack {
	int64_t key[2];	     /* its id and process */
	size_t first, count; /* in `callers`, innermost first */
	bool is_cut;
};

struct tl_uprof_task {
	int32_t key[2]; /* the pid, and the tid or for a process TL_NO_PID */
	uint32_t name;
};

struct tl_uprof_database {
	sqlite3 *db;
	int64_t patience;
	bool is_cut;
	enum tl_uprof_content content;
	struct tl_names names;
	TL_MAP(struct tl_uprof_module) modules;
	TL_MAP(struct tl_uprof_load) loads;
	TL_MAP(struct tl_uprof_function) functions;
	TL_MAP(struct tl_uprof_stack) stacks;
	TL_VEC(struct tl_uprof_place) callers;
	TL_MAP(struct tl_uprof_task) tasks;
	TL_VEC(uint64_t) events; /* the ids of those that have a column */
};

/* What samples and waits have in common. */
struct tl_uprof_moment {
	uint64_t time; /* nanoseconds from the session's start */
	int32_t pid, tid;
	struct tl_uprof_place leaf;
	const struct tl_uprof_stack *stack; /* may be NULL */
};

struct tl_uprof_row {
	struct tl_uprof_moment moment;
	int32_t cpu;
	const uint64_t *values; /* in the order of `events` */
};

enum tl_uprof_wait_kind {
	TL_UPROF_MUTEX = 1,
	TL_UPROF_CONDITION = 2,
	TL_UPROF_JOIN = 6,
	TL_UPROF_BROADCAST = 8,
	TL_UPROF_SYSTEM_CALL = -1
};

struct tl_uprof_wait {
	struct tl_uprof_moment moment;
	uint64_t duration;
	uint64_t object; /* its address, or 0 */
	int64_t kind;	 /* one of the above, or a number that has not been seen */
};

typedef struct tl_error *tl_uprof_row_visitor(void *context, const struct tl_uprof_row *row);
typedef struct tl_error *tl_uprof_wait_visitor(void *context, const struct tl_uprof_wait *wait);

/* Which of the two the file is, if either. */
struct tl_error *tl_uprof_database_content(const struct tl_source *source,
					   enum tl_uprof_content *content);
/* The zeroed `database` stays in place, and is closed on failure too. */
struct tl_error *tl_uprof_database_open(struct tl_uprof_database *database,
					const struct tl_source *source);
/* Fills the tables. After damage, which is the error, they hold all that could be read. */
struct tl_error *tl_uprof_database_load(struct tl_uprof_database *database);
/* Each of these two visits the same rows every time that it is called. */
struct tl_error *tl_uprof_read_rows(struct tl_uprof_database *database, tl_uprof_row_visitor *visit,
				    void *context);
struct tl_error *tl_uprof_read_waits(struct tl_uprof_database *database,
				     tl_uprof_wait_visitor *visit, void *context);
void tl_uprof_database_close(struct tl_uprof_database *database);

static inline int64_t tl_uprof_module_of(struct tl_uprof_place place)
{
	return place.function >> 32;
}
