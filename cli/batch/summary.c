#include "cli/batch/summary.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "cli/batch/result.h"
#include "cli/output.h"

static const char schema[] =
	"PRAGMA journal_mode = OFF; PRAGMA user_version = 1; BEGIN;"
	"CREATE TABLE uploads (upload TEXT PRIMARY KEY, status TEXT, reason TEXT, report TEXT, "
	"complete INTEGER);"
	"CREATE TABLE traces (upload TEXT, trace TEXT, format TEXT, complete INTEGER, samples "
	"INTEGER, lost INTEGER, seconds REAL, "
	"tool TEXT, cpu TEXT, host TEXT, kernel TEXT, event TEXT, top_function TEXT);"
	"CREATE TABLE properties (upload TEXT, trace TEXT, key TEXT, value TEXT);"
	"CREATE TABLE findings (upload TEXT, id TEXT, severity TEXT, summary TEXT, evidence TEXT, "
	"caused_by TEXT);"
	"CREATE TABLE hotspots (upload TEXT, trace TEXT, event TEXT, rank INTEGER, function TEXT, "
	"module TEXT, samples INTEGER, percent REAL);"
	"CREATE INDEX traces_by_upload ON traces (upload);"
	"CREATE INDEX findings_by_upload ON findings (upload);";

/* By enum summary_table, and then the uploads' own. */
static const char *const inserts[SUMMARY_TABLES + 1] = {
	"INSERT INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
	"INSERT INTO properties VALUES (?, ?, ?, ?)",
	"INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?)",
	"INSERT INTO hotspots VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
	"INSERT OR IGNORE INTO uploads VALUES (?, ?, ?, ?, ?)",
};

struct summary {
	const char *folder, *missing;
	sqlite3 *db;
	struct tl_query inserts[SUMMARY_TABLES + 1];
	struct tl_bytes memory;
};

static void bind(const struct tl_query *insert, int column, struct tl_value value)
{
	if (value.type == TL_TEXT)
		sqlite3_bind_text(insert->statement, column, value.bytes, (int)value.size,
				  SQLITE_STATIC);
	else if (value.type == TL_REAL)
		sqlite3_bind_double(insert->statement, column, value.real);
	else if (value.type != TL_NULL)
		sqlite3_bind_int64(insert->statement, column, value.integer);
}

/* A failure is kept for tl_query_finish. */
static void insert_row(struct tl_query *insert, const char *upload)
{
	bind(insert, 1, tl_string(upload));
	tl_query_next(insert);
	sqlite3_reset(insert->statement);
	if (insert->statement)
		sqlite3_clear_bindings(insert->statement);
}

static struct tl_error *add_upload(struct summary *summary, const char *name)
{
	struct result result;
	struct path report = report_path(name);
	TL_TRY(load_result(summary->folder, name, &summary->memory, &result));
	const char *failure = why_not_done(summary->folder, name, &result);
	struct tl_query *upload = &summary->inserts[SUMMARY_TABLES];
	bind(upload, 2, tl_string(failure ? "failed" : "done"));
	bind(upload, 3, tl_string(failure));
	bind(upload, 4, tl_string(failure ? NULL : report.text));
	bind(upload, 5, tl_integer_if(!failure, result.complete));
	insert_row(upload, name);
	/* A name may have been given twice. */
	for (struct tl_cursor *rows = &result.rows;
	     !failure && rows->left && sqlite3_changes(summary->db);) {
		uint64_t table = tl_cursor_varint(rows), count = tl_cursor_varint(rows);
		for (uint64_t i = 0; table < SUMMARY_TABLES && i < count && rows->left; i++)
			bind(&summary->inserts[table], (int)i + 2, take_value(rows));
		if (table < SUMMARY_TABLES)
			insert_row(&summary->inserts[table], name);
	}
	return NULL;
}

static struct tl_error *fill(struct summary *summary, const struct input_list *list)
{
	struct tl_error *err = NULL;
	TL_TRY(tl_sql_run(summary->db, schema));
	for (size_t i = 0; i < TL_COUNT(inserts); i++)
		summary->inserts[i] = tl_query_start(summary->db, inserts[i]);
	for (size_t i = 0; i < list->inputs.count && !err; i++)
		err = add_upload(summary, list->inputs.items[i].name);
	for (size_t i = 0; i < TL_COUNT(inserts); i++)
		err = tl_error_first(err, tl_query_finish(&summary->inserts[i]));
	return err ? err : tl_sql_run(summary->db, "COMMIT");
}

static struct tl_error *print(void *context)
{
	const struct summary *summary = context;
	return print_index(summary->db, summary->missing);
}

struct tl_error *write_summary(const char *folder, const struct input_list *list,
			       const char *missing)
{
	struct summary summary = { folder, missing };
	struct path unfinished = path_in(folder, "state/summary.part"),
		    finished = path_in(folder, "summary.db");
	/* Two merges take turns. Where the file system has no locks, they must not overlap. */
	int lock = open(path_in(folder, "state/lock").text, O_CREAT | O_RDWR | O_CLOEXEC, 0666);
	if (lock < 0)
		return tl_error_os("cannot write in %s", folder);
	flock(lock, LOCK_EX);
	unlink(unfinished.text);
	struct tl_error *err = sqlite3_open_v2(unfinished.text, &summary.db,
					       SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
					       "unix-none") == SQLITE_OK
				       ? fill(&summary, list)
				       : tl_sql_error(summary.db);
	err = tl_error_wrap(err, "%s", finished.text);
	err = err ? err
		  : print_to_file(path_in(folder, "index.html").text, true, true, print, &summary);
	sqlite3_close(summary.db);
	if (!err && rename(unfinished.text, finished.text) != 0)
		err = tl_error_os("cannot write %s", finished.text);
	unlink(unfinished.text);
	close(lock);
	tl_bytes_free(&summary.memory);
	return err;
}
