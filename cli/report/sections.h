/* The sections of a report, in their order. Each prints itself in every format. */
#pragma once

#include "cli/report/report.h"

struct page {
	const struct report *report;
	const struct renderer *renderer; /* NULL for JSON */
	const struct tl_stored_trace *traces;
	size_t count, shown, position;
	size_t flame_bytes;	   /* for each trace */
	const struct study *study; /* of the trace at `position` */
	struct json json;
};

struct section {
	const char *key, *title;
	struct tl_error *(*print)(struct page *page);
	enum part needs; /* PART_COUNT for none */
	bool is_comparison;
};

/* The last of each has no key. */
extern const struct section upload_sections[], trace_sections[];

/* NULL if the section can be printed. */
const char *why_missing(const struct page *page, const struct section *section);
