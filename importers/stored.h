/* Imports what tracelite itself wrote, and adds the names that have become available since. */
#pragma once

#include <sqlite3.h>

#include "importers/importer.h"

bool tl_stored_probe(const struct tl_import *import, const struct tl_file *file,
		     struct tl_cursor head);
struct tl_error *tl_stored_import(struct tl_import *import, struct tl_file *file);

struct tl_error *tl_open_store_file(const struct tl_file *file, sqlite3 **db);

/* Runs `replay` with the import's sink, behind a resolver if there may be something to add. */
struct tl_error *tl_replay_with_names(struct tl_import *import,
				      struct tl_error *(*replay)(void *context,
								 struct tl_sink *sink),
				      void *context);
