#include "formats/perf/scout.h"

/* In a call chain, before the cookie of its user part. */
#define CONTEXT_DEFERRED ((uint64_t)-640)

enum {
	LEAST_SAMPLE = TL_PERF_RECORD_HEADER + 3 * 8,
	ALIGNMENT = 8
};

size_t tl_perf_scouted_size(size_t block_size)
{
	return sizeof(struct tl_perf_scouted) +
	       block_size / LEAST_SAMPLE * sizeof(struct tl_perf_glance);
}

/* Consumes nothing unless a sample begins at the cursor. */
static size_t scout_run(const struct tl_perf_events *events, struct tl_cursor *rest,
			enum tl_perf_scouting depth, struct tl_perf_glance *glances, size_t most)
{
	struct tl_perf_sample first;
	if (tl_peek_u32(*rest, 0) != TL_PERF_SAMPLE ||
	    tl_perf_sample_decode(events, rest->next, rest->left, false, &first) ==
		    TL_PERF_NO_SAMPLE)
		return 0;
	return depth == TL_PERF_SCOUT_TIMES
		       ? tl_perf_time_run(events, rest, first.time, glances, most)
		       : tl_perf_glance_at_simple_run(events, rest, first.time, glances, most);
}

/* Spares the thread that keeps the order a look at the chain. */
static void study_chain(struct tl_perf_glance *sample, bool makes_digest)
{
	size_t size = (size_t)8 * sample->chain_length;
	sample->may_be_deferred =
		size >= 16 && tl_peek_u64(tl_cursor_over(sample->chain + size - 16, 8, false), 0) ==
				      CONTEXT_DEFERRED;
	if (size && makes_digest)
		sample->chain_digest = tl_digest_of(sample->chain, size);
}

void tl_perf_scout(const struct tl_perf_events *events, struct tl_cursor block,
		   enum tl_perf_scouting depth, struct tl_perf_scouted *scouted)
{
	struct tl_perf_glance *glances = scouted->glances,
			      *end = glances + block.left / LEAST_SAMPLE;
	scouted->run_count = 0;
	while (block.left >= LEAST_SAMPLE && glances < end &&
	       scouted->run_count < TL_PERF_SCOUTED_RUNS) {
		struct tl_perf_run run = { .start = block.next, .glances = glances };
		run.count = scout_run(events, &block, depth, glances, (size_t)(end - glances));
		if (!run.count) {
			/* After a run, the sizes in the headers are likely to be true. */
			size_t size = scouted->run_count ? tl_peek_u16(block, 6) : 0;
			tl_cursor_skip(&block, TL_MAX(size, (size_t)ALIGNMENT));
			continue;
		}
		run.end = block.next;
		scouted->runs[scouted->run_count++] = run;
		glances += run.count;
	}
	if (depth == TL_PERF_SCOUT_TIMES)
		return;
	for (struct tl_perf_glance *sample = scouted->glances; sample < glances; sample++)
		study_chain(sample, depth == TL_PERF_SCOUT_DIGESTS);
}

const struct tl_perf_run *tl_perf_trail_at(struct tl_perf_trail *trail, const unsigned char *place)
{
	struct tl_perf_run *run = &trail->current;
	while (!run->count || run->end <= place) {
		if (trail->next == trail->end)
			return NULL;
		*run = *trail->next++;
	}
	for (; run->start < place; run->count--)
		run->start += run->glances++->size;
	return run->start == place ? run : NULL;
}
