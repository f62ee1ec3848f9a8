/* What a batch makes of all its inputs together: summary.db and index.html. */
#pragma once

#include <sqlite3.h>

#include "cli/batch/shard.h"

/* `missing` is a sentence about shards that have not finished, or NULL. */
struct tl_error *write_summary(const char *folder, const struct input_list *list,
			       const char *missing);

/* In index.c. Prints the page from a summary. */
struct tl_error *print_index(sqlite3 *db, const char *missing);
