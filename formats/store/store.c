#include "formats/store/store.h"

#include "base/cursor.h"
#include "formats/store/schema.h"
#include "formats/store/vfs.h"

enum {
	APPLICATION_ID_OFFSET = 68,
	LOCK_PATIENCE_MS = 30000
};

bool tl_store_probe(const unsigned char *head, size_t size)
{
	struct tl_cursor header = tl_cursor_over(head, size, true);
	return tl_cursor_starts_with(header, "SQLite format 3") &&
	       tl_peek_u32(header, APPLICATION_ID_OFFSET) == TL_STORE_APPLICATION_ID;
}

static struct tl_error *harden(sqlite3 *db)
{
	sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0);
	sqlite3_busy_timeout(db, LOCK_PATIENCE_MS);
	return tl_sql_run(db, "PRAGMA cell_size_check = ON");
}

static struct tl_error *close_on_failure(struct tl_error *err, sqlite3 **db)
{
	if (err) {
		sqlite3_close(*db);
		*db = NULL;
	}
	return err;
}

static struct tl_error *open_path(const char *path, bool writable, sqlite3 **db)
{
	/* A relative path gets "./", so that SQLite cannot take it for a URI or ":memory:". */
	char *plain = sqlite3_mprintf("%s%s", *path == '/' ? "" : "./", path);
	if (!plain)
		return tl_error_nomem();
	int status = sqlite3_open_v2(
		plain, db,
		SQLITE_OPEN_NOMUTEX | (writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY),
		NULL);
	sqlite3_free(plain);
	if (status != SQLITE_OK)
		return tl_sql_error(*db);
	TL_TRY(harden(*db));
	return tl_schema_check(*db);
}

struct tl_error *tl_store_open_path(const char *path, bool writable, sqlite3 **db)
{
	*db = NULL;
	struct tl_error *err = open_path(path, writable, db);
	if (err && *db && sqlite3_extended_errcode(*db) == SQLITE_READONLY_ROLLBACK) {
		/* A writer was killed. Undoing its half of a transaction takes write access. */
		tl_error_free(close_on_failure(err, db));
		err = open_path(path, true, db);
	}
	return close_on_failure(err, db);
}

struct tl_error *tl_database_open(const struct tl_source *source, sqlite3 **db)
{
	*db = NULL;
	struct tl_error *err = tl_vfs_open(source, false, db);
	return close_on_failure(err ? err : harden(*db), db);
}

struct tl_error *tl_store_open_source(const struct tl_source *source, bool writable, sqlite3 **db)
{
	*db = NULL;
	struct tl_error *err = tl_vfs_open(source, writable, db);
	if (!err)
		err = harden(*db);
	return close_on_failure(err ? err : tl_schema_check(*db), db);
}

struct tl_error *tl_store_check_pages(sqlite3 *db)
{
	struct tl_query check = tl_query_start(db, "PRAGMA quick_check(3)");
	if (tl_query_next(&check) && strcmp(tl_query_text_or(&check, 0, ""), "ok") != 0)
		check.err = tl_error_new(TL_E_CORRUPT, "the database is damaged: %s",
					 tl_query_text_or(&check, 0, ""));
	return tl_query_finish(&check);
}
