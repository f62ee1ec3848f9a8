/* A builder's insides, which its source files share. */
#pragma once

#include "base/room.h"
#include "builder/builder.h"
#include "builder/census.h"
#include "builder/chains.h"
#include "builder/leaves.h"
#include "builder/phases.h"
#include "builder/placer.h"

enum {
	TL_SAMPLE_BATCH = TL_ROOM(64, 4),
	TL_RECENT_THREADS = TL_ROOM(1024, 8)
};

struct tl_recent_thread {
	int32_t pid, tid;
	uint32_t id;
	/* A hash of all that decides what its addresses mean; 0 in an unused slot. */
	uint64_t context;
	uint64_t kernel_context; /* the same for addresses in the kernel, which all threads share */
	uint64_t cgroup;
	struct tl_moment moment;
	enum tl_runtime runtime;
	bool is_in_census;
};

struct tl_thread_entry {
	uint32_t key[6]; /* pid, tid, their names, the cgroup's path, and padding */
};

struct tl_cgroup_entry {
	uint64_t key; /* its id */
	uint32_t path;
};

/* A sample waits for its batch, so that the batch's cache misses overlap. */
struct tl_waiting_sample {
	struct tl_digest digest;
	uint64_t position, ip, cgroup;
	enum tl_sample_role role;
	int32_t pid, tid;
	uint32_t chain_start, chain_length;  /* in `chains` */
	const unsigned char *borrowed_chain; /* in place of that */
};

struct tl_event_scale {
	struct tl_implied_access implied;
	double scale; /* 0 if the periods stay as they are */
	uint64_t sum; /* of the periods, to keep it from overflowing */
};

struct tl_builder {
	struct tl_history history;
	struct tl_modules modules;
	struct tl_clock clock;
	struct tl_placer placer;
	bool big_endian_chains, has_monotonic_stamps;

	struct tl_sink *sink;
	struct tl_frames frames;
	TL_VEC(struct tl_event_scale) events;
	uint64_t absurd_periods, absurd_counts;
	struct tl_census census;
	TL_MAP(struct tl_thread_entry) threads;
	TL_MAP(struct tl_cgroup_entry) cgroups;
	struct tl_recent_thread recent[TL_RECENT_THREADS];
	struct tl_cached_stack *cache;
	size_t cache_sets; /* a power of two */
	struct tl_sample batch[TL_SAMPLE_BATCH];
	struct tl_access accesses[TL_SAMPLE_BATCH];
	struct tl_waiting_sample waiting[TL_SAMPLE_BATCH];
	struct tl_chains chains;
	struct tl_unwinder unwinder;
	struct tl_dump dumps[TL_SAMPLE_BATCH];
	struct tl_bytes dump_bytes;
	struct tl_payload payloads[TL_SAMPLE_BATCH];
	struct tl_bytes payload_texts;
	size_t batched;
	bool has_started,
		adds_up; /* the latter into `leaves`, in place of the cache and the batch */
	struct tl_leaves leaves;
	struct tl_phases phases;
};

/* The thread's id, for the name that it had then. Sends its row if that is new. */
struct tl_error *tl_builder_thread_at(struct tl_builder *builder, int32_t pid, int32_t tid,
				      uint64_t position, uint32_t *id);
/* Sends the samples that wait for their batch to fill. */
struct tl_error *tl_builder_send_batch(struct tl_builder *builder);
