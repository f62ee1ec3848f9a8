#include "formats/store/merge.h"

#include "base/text.h"
#include "formats/store/schema.h"

#include <stdio.h>

enum {
	ROWS_PER_REPORT = 1 << 14
};

struct merge {
	sqlite3 *into, *from;
	struct tl_progress *progress;
	int64_t last_id[TL_TABLE_COUNT]; /* in `into`, before the merge */
	uint64_t rows_done, rows_total;
};

static struct tl_error *last_id(sqlite3 *db, enum tl_store_table table, int64_t *id)
{
	char sql[64];
	snprintf(sql, sizeof sql, "SELECT max(id) FROM %s", tl_schema_table_name(table));
	TL_TRY(tl_sql_integer(db, sql, id));
	if (*id < 0 || *id > INT64_MAX / 64)
		return tl_error_new(TL_E_CORRUPT, "the store has impossible ids");
	return NULL;
}

/* The table whose ids a column holds, or TL_TABLE_COUNT. */
static enum tl_store_table target_of(const char *column)
{
	const char *clause = strstr(column, "REFERENCES "), *end = strchr(column, '\n');
	for (enum tl_store_table table = 0;
	     clause && (!end || clause < end) && table < TL_TABLE_COUNT; table++) {
		const char *name = tl_schema_table_name(table),
			   *named = clause + strlen("REFERENCES ");
		if (tl_starts_with(named, name) && strchr(",\n)", named[strlen(name)]))
			return table;
	}
	return TL_TABLE_COUNT;
}

/*
 * Builds the statement that inserts a row with its ids moved past those that `into` has. It reads
 * our own definition, a column on each line: a store's views could stand in for SQLite's pragmas.
 */
static struct tl_error *build_insert(const struct merge *merge, enum tl_store_table table,
				     struct tl_text *insert)
{
	const char *column = strchr(tl_schema_table_sql(table), '\n');
	tl_text_format(insert, "INSERT INTO %s VALUES (? + %lld", tl_schema_table_name(table),
		       (long long)merge->last_id[table]);
	while ((column = strchr(column + 1, '\n')) && column[1] != ')') {
		enum tl_store_table target = target_of(column + 1);
		tl_text_add(insert, ", ?");
		if (target < TL_TABLE_COUNT)
			tl_text_format(insert, " + %lld", (long long)merge->last_id[target]);
	}
	tl_text_add(insert, ")");
	return tl_text_check(insert);
}

static struct tl_error *copy_rows(struct merge *merge, enum tl_store_table table,
				  const char *insert_sql)
{
	char select[64];
	snprintf(select, sizeof select, "SELECT * FROM %s", tl_schema_table_name(table));
	struct tl_query insert = tl_query_start(merge->into, insert_sql);
	struct tl_query rows = tl_query_start(merge->from, select);
	int columns = sqlite3_column_count(rows.statement);
	while (!insert.err && tl_query_next(&rows)) {
		for (int i = 0; i < columns; i++)
			sqlite3_bind_value(insert.statement, i + 1,
					   sqlite3_column_value(rows.statement, i));
		tl_query_next(&insert);
		sqlite3_reset(insert.statement);
		if (merge->rows_done++ % ROWS_PER_REPORT == 0)
			rows.err = tl_progress_step(merge->progress, "adding to the store",
						    merge->rows_done, merge->rows_total);
	}
	return tl_error_first(tl_query_finish(&insert), tl_query_finish(&rows));
}

static struct tl_error *copy_tables(struct merge *merge)
{
	for (enum tl_store_table table = 0; table < TL_TABLE_COUNT; table++) {
		int64_t rows;
		TL_TRY(last_id(merge->into, table, &merge->last_id[table]));
		TL_TRY(last_id(merge->from, table, &rows));
		merge->rows_total += (uint64_t)rows;
	}
	for (enum tl_store_table table = 0; table < TL_TABLE_COUNT; table++) {
		struct tl_text insert = { 0 };
		struct tl_error *err = build_insert(merge, table, &insert);
		if (!err)
			err = copy_rows(merge, table, insert.bytes);
		tl_text_free(&insert);
		TL_TRY(err);
	}
	/* --trace picks by name, so no two may share one. */
	struct tl_query rename =
		tl_query_with(merge->into,
			      "UPDATE trace SET name = name || '#' || id WHERE id > ?1 AND name IN "
			      "(SELECT name FROM trace WHERE id <= ?1)",
			      merge->last_id[TL_TABLE_TRACE]);
	tl_query_next(&rename);
	TL_TRY(tl_query_finish(&rename));
	return tl_progress_step(merge->progress, "adding to the store", merge->rows_total,
				merge->rows_total);
}

static struct tl_error *end_transaction(sqlite3 *into, struct tl_error *err)
{
	if (!err)
		err = tl_sql_run(into, "COMMIT");
	if (err) {
		sqlite3_exec(into, "ROLLBACK", NULL, NULL, NULL);
		/* After a write error, SQLite plays back and removes the journal
		 * at the next read. */
		sqlite3_exec(into, "PRAGMA user_version", NULL, NULL, NULL);
	}
	return err;
}

struct tl_error *tl_store_merge(sqlite3 *into, sqlite3 *from, struct tl_progress *progress)
{
	TL_TRY(tl_store_begin_rewrite(into));
	return end_transaction(into, copy_tables(&(struct merge){ into, from, progress }));
}

struct tl_error *tl_store_begin_rewrite(sqlite3 *store)
{
	return tl_sql_run(store, "BEGIN IMMEDIATE");
}

struct tl_error *tl_store_rewrite(sqlite3 *store, sqlite3 *from, struct tl_progress *progress)
{
	struct tl_error *err = NULL;
	for (enum tl_store_table table = 0; table < TL_TABLE_COUNT && !err; table++) {
		char sql[64];
		snprintf(sql, sizeof sql, "DELETE FROM %s", tl_schema_table_name(table));
		err = tl_sql_run(store, sql);
	}
	return end_transaction(store,
			       err ? err : copy_tables(&(struct merge){ store, from, progress }));
}
