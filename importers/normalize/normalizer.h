/*
 * Turns a recorder's raw samples into the sink's. An importer goes over its input twice: first to
 * fill `history`, `modules` and `clock`, and then, after tl_normalizer_start, for the samples.
 */
#pragma once

#include "base/cursor.h"
#include "importers/normalize/chains.h"
#include "importers/normalize/frames.h"
#include "importers/normalize/history.h"

enum {
	TL_SAMPLE_BATCH = 64,
	TL_RECENT_THREADS = 1024
};

struct tl_raw_sample {
	uint64_t stamp; /* 0 if it has none */
	uint64_t
		position; /* in the history: the stamp, unless the recording is ordered otherwise */
	uint64_t ip, period;
	int32_t pid, tid, cpu;
	uint32_t event;
	enum tl_mode mode;
	/* Return addresses and context markers as perf has them, innermost first: u64 each. */
	const unsigned char *chain;
	size_t chain_length;
	const struct tl_access *access; /* of a memory sample */
	bool has_dump, dump_is_full;	/* of the user stack */
	/* With TL_DETAIL_CALLERS, either may give the user part of the chain. */
	const struct tl_frame_state *user_state;
	const struct tl_cursor *calls; /* branch records */
};

struct tl_recent_thread {
	int32_t pid, tid;
	uint32_t id;
	uint64_t context; /* a hash of all that decides what its addresses mean; 0 in an unused slot
			   */
	struct tl_moment moment;
};

struct tl_thread_entry {
	uint32_t key[4]; /* pid, tid and their names */
};

/* A sample waits for its batch, so that the batch's cache misses overlap. */
struct tl_waiting_sample {
	struct tl_digest digest;
	uint64_t position, ip;
	int32_t pid, tid;
	uint32_t chain_start, chain_length; /* in `chains` */
};

/* The recorder's own name for the function at an address. */
struct tl_known_address {
	uint64_t key;
	uint32_t function, module; /* in `frames.recorded_names`; the module may be 0 */
};

struct tl_event_scale {
	double scale; /* 0 if the periods stay as they are */
	uint64_t sum; /* of the periods, to keep it from overflowing */
};

struct tl_normalizer {
	struct tl_history history;
	struct tl_modules modules;
	struct tl_clock clock;
	TL_MAP(struct tl_known_address) known_addresses;
	bool big_endian_chains;
	size_t max_chain; /* the recorder's limit on addresses, or 0 */

	struct tl_sink *sink;
	struct tl_frames frames;
	uint32_t unknown_module;
	TL_VEC(struct tl_event_scale) events;
	uint64_t absurd_periods;
	/* Counted whatever the sink's detail, so that triage need not import more than leaves. */
	struct {
		uint64_t accesses, with_callers, user_stacks, short_stacks, dumps, full_dumps;
	} census;
	TL_MAP(struct tl_thread_entry) threads;
	struct tl_recent_thread recent[TL_RECENT_THREADS];
	struct tl_cached_stack *cache;
	TL_VEC(uint32_t) callers;
	struct tl_sample batch[TL_SAMPLE_BATCH];
	struct tl_access accesses[TL_SAMPLE_BATCH];
	struct tl_waiting_sample waiting[TL_SAMPLE_BATCH];
	struct tl_chains chains;
	struct tl_unwinder unwinder;
	struct tl_dump dumps[TL_SAMPLE_BATCH];
	struct tl_bytes dump_bytes;
	size_t batched;
};

struct tl_error *tl_normalizer_create(struct tl_sink *sink, struct tl_locator *locator,
				      struct tl_normalizer **result);
/* Gives the event the next id, and sends it. Its samples' periods get multiplied by its scale. */
struct tl_error *tl_normalizer_event(struct tl_normalizer *normalizer, struct tl_event *event);
struct tl_error *tl_normalizer_start(struct tl_normalizer *normalizer);
struct tl_error *tl_normalizer_sample(struct tl_normalizer *normalizer,
				      const struct tl_raw_sample *raw);
/* For a sample that comes with its frames, innermost first. Not to be mixed with the above. */
struct tl_error *tl_normalizer_placed_sample(struct tl_normalizer *normalizer,
					     const struct tl_raw_sample *raw,
					     const struct tl_place *places, size_t count);
/* For a live source: takes in the changes that were noted since the start, or the last call. */
struct tl_error *tl_normalizer_catch_up(struct tl_normalizer *normalizer);
/* Sends all that is held back, with its names. */
struct tl_error *tl_normalizer_flush(struct tl_normalizer *normalizer);
/* Ends the sink's trace. `file` is what evidence of absurd values is about. */
struct tl_error *tl_normalizer_finish(struct tl_normalizer *normalizer, const char *file,
				      uint64_t lost);
void tl_normalizer_destroy(struct tl_normalizer *normalizer);
