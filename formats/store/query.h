/*
 * A thin layer over SQLite statements. The first failure ends the rows and is kept for
 * tl_query_finish, and a loop's body may put its own failure in `err` to the same effect.
 */
#pragma once

#include "base/error.h"
#include "base/value.h"

#include <sqlite3.h>

struct tl_query {
	sqlite3 *db;
	sqlite3_stmt *statement;
	struct tl_error *err;
};

struct tl_query tl_query_start(sqlite3 *db, const char *sql);
struct tl_query tl_query_start_(sqlite3 *db, const char *sql, const int64_t *parameters,
				size_t count);
/* The same, with integer parameters. */
#define tl_query_with(db, sql, ...)                                                                \
	tl_query_start_(db, sql, (const int64_t[]){ __VA_ARGS__ },                                 \
			sizeof((const int64_t[]){ __VA_ARGS__ }) / sizeof(int64_t))

bool tl_query_next(struct tl_query *query);
struct tl_error *tl_query_finish(struct tl_query *query);

/* Texts and blobs live until the next row. */
struct tl_value tl_query_value(const struct tl_query *query, int column);

static inline int64_t tl_query_integer(const struct tl_query *query, int column)
{
	return sqlite3_column_int64(query->statement, column);
}

static inline int64_t tl_query_integer_or(const struct tl_query *query, int column, int64_t if_null)
{
	sqlite3_value *value = sqlite3_column_value(query->statement, column);
	return sqlite3_value_type(value) == SQLITE_NULL ? if_null : sqlite3_value_int64(value);
}

static inline double tl_query_real(const struct tl_query *query, int column)
{
	return sqlite3_column_double(query->statement, column);
}

static inline const char *tl_query_text(const struct tl_query *query, int column)
{
	return (const char *)sqlite3_column_text(query->statement, column);
}

static inline const char *tl_query_text_or(const struct tl_query *query, int column,
					   const char *if_null)
{
	const char *text = tl_query_text(query, column);
	return text ? text : if_null;
}

/* The connection's last failure. */
TL_NEVER_NULL struct tl_error *tl_sql_error(sqlite3 *db);
struct tl_error *tl_sql_run(sqlite3 *db, const char *sql);
/* The first column of the first row, or 0. */
struct tl_error *tl_sql_integer(sqlite3 *db, const char *sql, int64_t *value);
