/*
 * Decodes the samples in a block without knowing where its records begin, so that
 * any thread can. The framer takes them only from a place where it too finds a record to begin, and
 * from there on they are what it would have decoded itself.
 */
#pragma once

#include "formats/perf/sample.h"

enum {
	TL_PERF_SCOUTED_RUNS = 1024
};

/* How much a scout makes out of each sample. */
enum tl_perf_scouting {
	TL_PERF_SCOUT_NOTHING,
	TL_PERF_SCOUT_TIMES,
	TL_PERF_SCOUT_FIELDS, /* from here on, only of plain and bare samples */
	TL_PERF_SCOUT_DIGESTS,
};

struct tl_perf_scouted {
	uint64_t edition; /* of the events that it was made with; for the caller to set */
	size_t run_count;
	struct tl_perf_run {
		const unsigned char *start, *end;
		const struct tl_perf_glance *glances;
		size_t count;
	} runs[TL_PERF_SCOUTED_RUNS];
	struct tl_perf_glance glances[];
};

size_t tl_perf_scouted_size(size_t block_size);
void tl_perf_scout(const struct tl_perf_events *events, struct tl_cursor block,
		   enum tl_perf_scouting depth, struct tl_perf_scouted *scouted);

/* The runs of a block that have not been passed yet. Zeroed, it has none. */
struct tl_perf_trail {
	struct tl_perf_run current;
	const struct tl_perf_run *next, *end;
};

static inline struct tl_perf_trail tl_perf_trail_of(const struct tl_perf_scouted *scouted)
{
	return (struct tl_perf_trail){ .next = scouted->runs,
				       .end = scouted->runs + scouted->run_count };
}

/* The rest of a run from the sample at `place`, or NULL. Places must come in order. */
const struct tl_perf_run *tl_perf_trail_at(struct tl_perf_trail *trail, const unsigned char *place);
