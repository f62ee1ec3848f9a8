#include "formats/store/query.h"

struct tl_error *tl_sql_error(sqlite3 *db)
{
	switch (sqlite3_errcode(db)) {
	case SQLITE_NOMEM:
		return tl_error_nomem();
	case SQLITE_INTERRUPT:
		return tl_error_new(TL_E_CANCELLED, "interrupted");
	case SQLITE_CORRUPT:
	case SQLITE_NOTADB:
		return tl_error_new(TL_E_CORRUPT, "the database is cut short or damaged (%s)",
				    sqlite3_errmsg(db));
	case SQLITE_BUSY:
		return tl_error_new(
			TL_E_OS, "another process is using the store; try again when it is done");
	case SQLITE_IOERR:
	case SQLITE_FULL:
	case SQLITE_CANTOPEN:
	case SQLITE_READONLY: {
		int cause = sqlite3_system_errno(db);
		return tl_error_new(TL_E_OS, "%s%s%s", sqlite3_errmsg(db), cause ? ": " : "",
				    cause ? strerror(cause) : "");
	}
	default:
		return tl_error_new(TL_E_NO_ANSWER, "%s", sqlite3_errmsg(db));
	}
}

struct tl_error *tl_sql_run(sqlite3 *db, const char *sql)
{
	return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK ? NULL : tl_sql_error(db);
}

struct tl_error *tl_sql_integer(sqlite3 *db, const char *sql, int64_t *value)
{
	struct tl_query query = tl_query_start(db, sql);
	*value = tl_query_next(&query) ? tl_query_integer(&query, 0) : 0;
	return tl_query_finish(&query);
}

struct tl_query tl_query_start_(sqlite3 *db, const char *sql, const int64_t *parameters,
				size_t count)
{
	struct tl_query query = { .db = db };
	if (sqlite3_prepare_v2(db, sql, -1, &query.statement, NULL) != SQLITE_OK)
		query.err = tl_sql_error(db);
	for (size_t i = 0; i < count && !query.err; i++)
		sqlite3_bind_int64(query.statement, (int)i + 1, parameters[i]);
	return query;
}

struct tl_query tl_query_start(sqlite3 *db, const char *sql)
{
	return tl_query_start_(db, sql, NULL, 0);
}

bool tl_query_next(struct tl_query *query)
{
	if (query->err)
		return false;
	int status = sqlite3_step(query->statement);
	if (status != SQLITE_ROW && status != SQLITE_DONE)
		query->err = tl_sql_error(query->db);
	return status == SQLITE_ROW;
}

struct tl_error *tl_query_finish(struct tl_query *query)
{
	struct tl_error *err = query->err;
	sqlite3_finalize(query->statement);
	*query = (struct tl_query){ 0 };
	return err;
}

struct tl_value tl_query_value(const struct tl_query *query, int column)
{
	struct tl_value value = TL_NULL_VALUE;
	int type = sqlite3_column_type(query->statement, column);
	if (type == SQLITE_INTEGER)
		return tl_integer(tl_query_integer(query, column));
	if (type == SQLITE_FLOAT)
		return tl_real(sqlite3_column_double(query->statement, column));
	if (type != SQLITE_NULL) {
		value.type = type == SQLITE_TEXT ? TL_TEXT : TL_BLOB;
		value.bytes = type == SQLITE_TEXT ? tl_query_text(query, column)
						  : sqlite3_column_blob(query->statement, column);
		value.size =
			value.bytes ? (uint32_t)sqlite3_column_bytes(query->statement, column) : 0;
		value.bytes = value.bytes ? value.bytes : "";
	}
	return value;
}
