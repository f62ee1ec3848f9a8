/* From the inputs that a user names to a store: a saved one, or a temporary one for a question. */
#pragma once

#include "formats/store/query.h"
#include "importers/upload/upload.h"

struct tl_paths {
	const char *const *items;
	size_t count;
};

struct tl_load_options {
	struct tl_paths symbols;
	struct tl_limits limits;
	struct tl_progress *progress;
	bool takes_anything; /* as in struct tl_import */
};

struct tl_loaded {
	sqlite3 *db;
	bool was_stored;	 /* the input is itself the store */
	struct tl_source file;	 /* behind `db`, if it has no path */
	struct tl_upload upload; /* likewise */
};

/*
 * Opens the inputs as one store, with at least `detail` (enum tl_detail). A lone store is opened
 * where it lies. `loaded` is to be closed on failure too.
 */
struct tl_error *tl_load(struct tl_paths inputs, unsigned detail,
			 const struct tl_load_options *options, struct tl_loaded *loaded);
/* The same in full detail, into the empty file `fd`, which `name` stands for in messages. */
struct tl_error *tl_load_into(int fd, const char *name, struct tl_paths inputs,
			      const struct tl_load_options *options, struct tl_loaded *loaded);
void tl_loaded_close(struct tl_loaded *loaded);
