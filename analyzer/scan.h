/*
 * Visits the samples of a trace that pass a filter, from the smallest table that has the detail
 * asked for. It goes chunk by chunk, so its memory does not grow with the trace.
 */
#pragma once

#include "analyzer/catalog.h"
#include "base/progress.h"
#include "formats/model/sink.h"

#define TL_NO_POSITION UINT32_MAX

/* Locations and stacks are known by their positions in the current chunk. */
struct tl_scan_location {
	uint64_t offset;
	uint32_t module, function; /* positions in the catalog; there may be no function */
};

struct tl_scan_stack {
	uint32_t parent, location; /* a root has no parent */
};

/* One sample, or several that are alike in the detail asked for. */
struct tl_weight {
	int64_t event;
	const struct tl_catalog_thread *thread; /* with TL_DETAIL_THREADS */
	uint32_t location;
	uint32_t stack; /* with TL_DETAIL_CALLERS */
	enum tl_mode mode;
	int32_t cpu;  /* with TL_DETAIL_SAMPLES */
	int64_t time; /* where the filter asks about it */
	int64_t samples, period;
	/* With TL_DETAIL_ACCESSES, which visits only memory samples, without their events and
	 * periods. The ids in it are positions. */
	struct tl_access access;
};

struct tl_scan {
	/* Set by the caller, who zeroes the rest. */
	sqlite3 *db;
	int64_t trace;
	int64_t event; /* 0 for all */
	const struct tl_filter *filter;
	unsigned detail;
	/* These two go with TL_DETAIL_ACCESSES, where each column read counts. */
	bool only_hitm;
	bool without_code; /* the visitor uses nothing of a weight but its access */
	struct tl_progress *progress;
	/* Called once a chunk's locations and stacks are read. May be NULL. */
	struct tl_error *(*begin_chunk)(struct tl_scan *scan);
	struct tl_error *(*visit)(struct tl_scan *scan, const struct tl_weight *weight);
	void *context;

	struct tl_catalog catalog;
	TL_VEC(struct tl_scan_location) locations;
	TL_VEC(struct tl_scan_stack) stacks;
	int64_t first_location, first_stack;
	uint64_t visited;
	int64_t total_samples, total_period; /* of all that was visited; neither has overflowed */
};

/* The catalog stays until the scan is freed, which it is to be on failure too. */
struct tl_error *tl_scan_run(struct tl_scan *scan);
void tl_scan_free(struct tl_scan *scan);
