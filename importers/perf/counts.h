/* The counts in a `perf stat record` file. */
#pragma once

#include "formats/perf/file.h"
#include "importers/raw.h"

/* The file has running totals, and a counter has what was added in one round. */
struct tl_perf_count {
	struct tl_perf_count_key {
		uint32_t event, cpu, thread;
	} key;
	uint64_t now[3], sent[3]; /* value, time enabled, time running */
};

struct tl_perf_counts {
	TL_MAP(struct tl_perf_count) totals;
	TL_VEC(uint32_t) in_round;
	bool has_intervals;
};

/* Takes in a STAT or STAT_ROUND record. NULL ends a round that the file left open. */
struct tl_error *tl_perf_counts_add(struct tl_perf_counts *counts, const struct tl_raw *raw,
				    const struct tl_perf_events *events,
				    const struct tl_perf_record *record);
/* perf writes nothing for an event that the machine lacks. This says so of each. */
struct tl_error *tl_perf_counts_mark_absent(const struct tl_perf_counts *counts,
					    const struct tl_raw *raw);
void tl_perf_counts_free(struct tl_perf_counts *counts);
