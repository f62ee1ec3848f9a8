/* What became of one input, with its rows for the summary. */
#pragma once

#include "cli/batch/folder.h"
#include "cli/report/report.h"

/* The tables of summary.db, but for `uploads`. Each row also gets its upload's name. */
enum summary_table {
	SUMMARY_TRACES,
	SUMMARY_PROPERTIES,
	SUMMARY_FINDINGS,
	SUMMARY_HOTSPOTS,
	SUMMARY_TABLES
};

struct result {
	bool exists;
	uint64_t fingerprint, report_size;
	bool complete;
	const char *failure;   /* NULL if it is done */
	struct tl_cursor rows; /* for each: its table, the number of its values, and those */
};

struct tl_error *save_result(const char *folder, const char *name, const struct result *result);
/* `result` points into `memory`. */
struct tl_error *load_result(const char *folder, const char *name, struct tl_bytes *memory,
			     struct result *result);

/* Relative to the folder. */
struct path report_path(const char *name);
/* NULL if it is done, and its report is still there. */
const char *why_not_done(const char *folder, const char *name, const struct result *result);

/* These append rows. The first suits a report's `observe`, with a struct tl_bytes. */
struct tl_error *add_trace_rows(void *rows, const struct study *study);
void add_finding_rows(struct tl_bytes *rows, const struct tl_findings *findings);
