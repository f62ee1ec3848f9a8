/* A trace's threads, modules and functions in memory, with their names as small ids. */
#pragma once

#include "analyzer/filter.h"
#include "base/names.h"
#include "formats/store/query.h"

struct tl_catalog_thread {
	int32_t pid, tid;
	uint32_t name, process_name;
	bool passes; /* the filter */
};

struct tl_catalog_module {
	uint32_t name;
	bool has_file;	 /* its locations are offsets, not addresses */
	bool unverified; /* its names come from a file whose build id could not be checked */
	bool passes;
};

struct tl_catalog_function {
	uint32_t name, symbol;
};

/* A trace's rows have consecutive ids, so each array is indexed by the id less the first. */
struct tl_catalog {
	struct tl_names names;
	TL_VEC(struct tl_catalog_thread) threads;
	TL_VEC(struct tl_catalog_module) modules;
	TL_VEC(struct tl_catalog_function) functions;
	int64_t first_thread, first_module, first_function;
};

/* These add to a zeroed catalog. */
struct tl_error *tl_catalog_read_threads(struct tl_catalog *catalog, sqlite3 *db, int64_t trace,
					 const struct tl_filter *filter);
struct tl_error *tl_catalog_read_modules(struct tl_catalog *catalog, sqlite3 *db, int64_t trace,
					 const struct tl_filter *filter);
struct tl_error *tl_catalog_read_functions(struct tl_catalog *catalog, sqlite3 *db, int64_t first,
					   int64_t last);
void tl_catalog_free(struct tl_catalog *catalog);

/* For a store whose rows do not fit together. */
TL_NEVER_NULL struct tl_error *tl_inconsistent_store(void);
/* Checks that `id` follows the `count` rows from `*first`, and sets that if there are none. */
struct tl_error *tl_expect_next_id(int64_t *first, size_t count, int64_t id);

/* Turns `id` into a position among the `count` rows from `first`. False if it is not there. */
static inline bool tl_position_of(int64_t id, int64_t first, size_t count, uint32_t *position)
{
	*position = (uint32_t)((uint64_t)id - (uint64_t)first);
	return (uint64_t)id - (uint64_t)first < count;
}
