#include "importers/uprof/files.h"

#include "base/text.h"
#include "base/words.h"
#include "formats/perf/caperf.h"
#include "importers/logs.h"
#include "importers/probes.h"
#include "importers/uprof/translated.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

enum role {
	OTHER,
	DESCRIPTION,
	RAW,
	DATABASE,
	DUCKDB,
	REPORT,
};

static bool matches(const char *pattern, const char *path)
{
	return fnmatch(pattern, path, FNM_CASEFOLD) == 0;
}

static bool has_uprof_tables(const struct tl_source *source)
{
	enum tl_uprof_content content;
	tl_error_free(tl_uprof_database_content(source, &content));
	return content != TL_UPROF_NOTHING;
}

static enum role role_of(struct tl_cursor head)
{
	if (tl_caperf_probe(head))
		return RAW;
	if (tl_uprof_description_probe(head))
		return DESCRIPTION;
	if (tl_cursor_starts_with(head, "SQLite format 3"))
		return DATABASE;
	if (tl_cursor_starts_with(tl_cursor_at(head, 8), "DUCK"))
		return DUCKDB;
	return tl_is_uprof_report(head) ? REPORT : OTHER;
}

bool tl_session_probe(const struct tl_upload *upload, const struct tl_file *file,
		      struct tl_cursor head)
{
	/* Each rank of an MPI program repeats the description. */
	if (matches("*/sessions/session-*.uprof", file->name) && !tl_lone_file(upload))
		return false;
	return tl_caperf_probe(head) || tl_uprof_description_probe(head) ||
	       (tl_cursor_starts_with(head, "SQLite format 3") &&
		tl_file_holds(file, has_uprof_tables));
}

/* The length of the folder around the first `length` bytes of a name; 0 outside the upload. */
static size_t folder_length(const struct tl_upload *upload, const char *name, size_t length)
{
	const char *slash = memrchr(name, '/', length);
	return slash && (size_t)(slash - name) >= strlen(upload->name) ? (size_t)(slash - name) : 0;
}

static bool holds(const struct tl_upload *upload, const char *name, size_t length, const char *path)
{
	char full[2 * PATH_MAX];
	snprintf(full, sizeof full, "%.*s/%s", (int)length, name, path);
	struct tl_file_range found = tl_upload_with_prefix(upload, full);
	return found.first != found.end && strcmp(found.first->name, full) == 0;
}

/* The length of the name of the session's folder, or 0 if the file stands alone. */
static size_t root_length(const struct tl_upload *upload, const struct tl_file *file,
			  enum role role)
{
	static const char *const landmarks[] = { "session.uprof", "cpu.db", "os.db" };
	const char *name = file->name;
	size_t folder = folder_length(upload, name, strlen(name));
	if (role == RAW && folder >= 3 && matches("cpu/*", name + folder - 3) &&
	    (folder == 3 || name[folder - 4] == '/')) {
		size_t parent = folder_length(upload, name, folder);
		return parent ? parent : folder;
	}
	for (size_t i = 0; folder && i < TL_COUNT(landmarks); i++)
		if (role == RAW ? holds(upload, name, folder, landmarks[i])
				: strcmp(name + folder + 1, landmarks[i]) == 0)
			return folder;
	return 0;
}

static bool is_log(const char *path)
{
	return tl_starts_with(path, ".log/") || tl_starts_with(path, ".error/");
}

/* Binaries are left for the locator, and the user's own files for the other importers. */
static bool is_bookkeeping(const char *path)
{
	static const char *const patterns[] = {
		"cpu/*.ri",    "cpu/*.ums",	   "os/*",	  ".config/*", "metadata/*",
		"smc/*",       "sessions/*.uprof", "openmp/*",	  "mpi/*",     "*/bin.index",
		"*/src.index", "callstack.db",	   "timeline.db", "openmp.db", "mpitrace.db",
		NULL
	};
	return tl_is_one_of(path, patterns) || is_log(path);
}

/* What is left of a file may not show what it was, but its place does. */
static enum role role_by_place(const char *path)
{
	if (strcmp(path, "session.uprof") == 0)
		return DESCRIPTION;
	if (strcmp(path, "cpu.db") == 0 || strcmp(path, "os.db") == 0)
		return DATABASE;
	return matches("cpu/*.caperf", path) ? RAW : OTHER;
}

static struct tl_error *find_role(const struct tl_file *file, enum role *role)
{
	unsigned char head[TL_PROBE_SIZE];
	size_t got;
	TL_TRY(tl_file_head(file, head, sizeof head, &got));
	*role = role_of(tl_cursor_over(head, got, false));
	return NULL;
}

static struct tl_error *take(struct tl_session *session, struct tl_file *file, enum role role)
{
	file->claimed = true;
	switch (role) {
	case DESCRIPTION:
		return tl_session_describe(session, file);
	case RAW:
		return tl_vec_push(&session->raw_files, file);
	case DATABASE:
		return tl_session_open_database(session, file);
	case DUCKDB:
		session->has_duckdb = true;
		return NULL;
	default:
		return tl_session_read_report(session, file);
	}
}

static struct tl_error *consider(struct tl_session *session, struct tl_file *file)
{
	const char *path = file->name + strlen(session->name) + 1;
	bool is_on_top = !strchr(path, '/');
	session->has_agent_samples |= matches("cpu/*.ums", path);
	session->has_agent_waits |= matches("os/*.umt", path);
	file->claimed |= is_bookkeeping(path);
	if (file->claimed || (!is_on_top && !tl_starts_with(path, "cpu/")))
		return NULL;
	enum role role, expected = role_by_place(path);
	TL_TRY(find_role(file, &role));
	/* Only its place makes a database the session's. */
	role = role == DATABASE ? OTHER : role;
	if (role == OTHER && expected == RAW) {
		file->claimed = true;
		return tl_session_note(session, TL_EVIDENCE_UNREADABLE, file, "%s",
				       file->bytes.size ? "its header is damaged" : "it is empty");
	}
	role = role == OTHER ? expected : role;
	/* Under other names they may be of another session. */
	bool belongs = role == RAW ? root_length(session->import->upload, file, RAW) ==
					     strlen(session->name)
		       : role == REPORT ? strcmp(path, "report.csv") == 0
					: role != OTHER && expected != OTHER;
	return belongs ? take(session, file, role) : NULL;
}

struct tl_error *tl_session_gather(struct tl_session *session, struct tl_file *file)
{
	const struct tl_upload *upload = session->import->upload;
	enum role role;
	TL_TRY(find_role(file, &role));
	size_t length = root_length(upload, file, role);
	session->name = file->name;
	if (!length)
		return take(session, file, role);
	const char *prefix = tl_arena_copy_n(&session->strings, file->name, length + 1);
	session->name = tl_arena_copy_n(&session->strings, file->name, length);
	TL_TRY(tl_arena_check(&session->strings));
	session->files = tl_upload_with_prefix(upload, prefix);
	file->claimed = false;
	for (struct tl_file *next = session->files.first; next != session->files.end; next++)
		TL_TRY(consider(session, next));
	file->claimed = true;
	return NULL;
}

struct tl_error *tl_session_send_logs(struct tl_session *session)
{
	for (const struct tl_file *file = session->files.first; file != session->files.end; file++)
		if (file->bytes.size && is_log(file->name + strlen(session->name) + 1))
			TL_TRY(tl_send_log(session->import, file));
	return NULL;
}
