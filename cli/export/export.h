/* Other tools' formats. Each prints a call tree to standard output. A new one is a file here and a
 * row in commands/export.c. */
#pragma once

#include "analyzer/tree.h"
#include "base/text.h"

struct exported_sample {
	int64_t time, period;
	uint32_t node;
	int32_t cpu;
};

struct export
{
	const struct tl_stored_trace *trace;
	const struct tl_stored_event *event;
	bool by_samples;			/* else weights are periods */
	struct tl_tree tree;			/* its roots are threads */
	TL_VEC(struct exported_sample) samples; /* for a format that has each by itself */
};

static inline int64_t own_weight(const struct export *export, uint32_t node)
{
	return export->by_samples ? export->tree.nodes.items[node].samples
				  : export->tree.nodes.items[node].period;
}

static inline int64_t total_weight(const struct export *export, uint32_t node)
{
	return export->by_samples ? export->tree.nodes.items[node].total_samples
				  : export->tree.nodes.items[node].total_period;
}

struct tl_error *print_folded(struct export *export);
struct tl_error *print_perf_script(struct export *export);
struct tl_error *print_pprof(struct export *export);
struct tl_error *print_speedscope(struct export *export);
struct tl_error *print_svg(struct export *export);
