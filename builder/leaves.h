/*
 * Samples added up by where they were taken, for a sink that has no use for stacks, threads or
 * single samples. Locations and stacks are made only when the sums are sent.
 */
#pragma once

#include "base/room.h"
#include "builder/placer.h"

struct tl_leaf {
	struct tl_leaf_key {
		struct tl_place place;
		uint32_t event, mode;
	} key;
	uint64_t samples, period;
};

/* A shortcut from an address to its sum, with what is still to be added to that. */
struct tl_recent_leaf {
	uint64_t ip;
	uint64_t context; /* a hash of the event, the mode and all that decides what `ip` means */
	uint64_t period;
	uint32_t samples;
	uint32_t sum; /* its position + 1, or 0 */
};

struct tl_waiting_leaf {
	struct tl_leaf_key key;
	uint64_t period, ip, context;
};

enum {
	TL_RECENT_LEAF_BITS = TL_ROOM(13, 3),
	TL_LEAF_BATCH = TL_ROOM(64, 4)
};

/* Zeroed but for the first, it is ready. */
struct tl_leaves {
	struct tl_placer *placer;
	TL_MAP(struct tl_leaf) sums;
	struct tl_recent_leaf *recent;
	/* The others wait for a batch, so that its cache misses overlap. */
	struct tl_waiting_leaf waiting[TL_LEAF_BATCH];
	size_t waiting_count;
};

static inline bool tl_leaves_suffice(unsigned detail)
{
	return !(detail & TL_DETAIL_ALL &
		 ~(unsigned)(TL_DETAIL_NAMES | TL_DETAIL_LINES | TL_DETAIL_LOGS |
			     TL_DETAIL_MAPPINGS));
}

struct tl_error *tl_leaves_start(struct tl_leaves *leaves);
struct tl_error *tl_leaves_add_slowly(struct tl_leaves *leaves, const struct tl_moment *moment,
				      uint64_t context, const struct tl_raw_sample *raw,
				      uint64_t period);
/* Sends and forgets the sums, if any, and flushes the placer's frames. */
struct tl_error *tl_leaves_flush(struct tl_leaves *leaves);
void tl_leaves_free(struct tl_leaves *leaves);

static inline struct tl_recent_leaf *tl_recent_leaf(const struct tl_leaves *leaves, uint64_t ip,
						    uint64_t context)
{
	return &leaves->recent[tl_hash_step(context, ip) >> (64 - TL_RECENT_LEAF_BITS)];
}

/* `context` is a hash of all that decides what the sample's address means. */
static inline struct tl_error *tl_leaves_add(struct tl_leaves *leaves,
					     const struct tl_moment *moment, uint64_t context,
					     const struct tl_raw_sample *raw, uint64_t period)
{
	context += (uint64_t)raw->event << 32 | raw->mode;
	struct tl_recent_leaf *recent = tl_recent_leaf(leaves, raw->ip, context);
	if (recent->ip != raw->ip || recent->context != context || !recent->sum ||
	    recent->samples == UINT32_MAX)
		return tl_leaves_add_slowly(leaves, moment, context, raw, period);
	recent->samples++;
	recent->period += period;
	return NULL;
}
