/* A vendor's metric file: Intel's perfmon JSON, Arm's telemetry JSON, or perf's. */
#pragma once

#include "analyzer/topdown/nodes.h"
#include "analyzer/topdown/sheet.h"

/* Its shares come out as fractions, under `cell` in a sheet. */
struct tl_vendor_metric {
	const char *cell, *formula, *unit;
	struct tl_node node; /* of which any metric has the name */
	bool is_node, unreadable;
	enum tl_core core;
	double scale;
	const struct json_t *source;
};

struct tl_vendor_file {
	struct json_t *root;
	TL_VEC(struct tl_vendor_metric) metrics;
	struct tl_names cells;	 /* of the metrics */
	const char *cpu_id;	 /* if the file names its CPU */
	size_t unreadable;	 /* formulas */
	const char *first_fault; /* of those */
	struct tl_arena strings;
};

/* Fills a zeroed `file`, which is to be freed on failure too. */
struct tl_error *tl_vendor_read(const char *path, struct tl_vendor_file *file);
struct tl_error *tl_vendor_define(const struct tl_vendor_file *file, enum tl_core core,
				  struct tl_sheet *sheet);
void tl_vendor_free(struct tl_vendor_file *file);

static inline bool tl_vendor_metric_is_for(const struct tl_vendor_metric *metric, enum tl_core core)
{
	return metric->core == TL_CORE_ANY || core == TL_CORE_ANY || metric->core == core;
}
