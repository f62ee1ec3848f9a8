/* A user's own query. It can read the store and nothing else. */
#pragma once

#include "analyzer/table.h"
#include "base/names.h"
#include "formats/store/query.h"

struct tl_sql {
	sqlite3 *db;
	struct tl_names added_views;
	bool uses_added_view;
	int64_t checks_left;
	struct tl_query query;
	struct tl_table page; /* the current rows */
	bool more;
};

/* Reads the first page. `sql` is to be freed on failure too. */
struct tl_error *tl_sql_start(struct tl_sql *sql, sqlite3 *db, const char *text);
/* Replaces the page by the next one, so that a result of any size takes little memory. */
struct tl_error *tl_sql_turn_page(struct tl_sql *sql);
void tl_sql_free(struct tl_sql *sql);
