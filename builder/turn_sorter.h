/* Puts any number of turns in the order of their stamps, in flat memory. Ties keep their order. */
#pragma once

#include "base/room.h"
#include "base/vec.h"
#include "builder/turn.h"

enum {
	TL_TURNS_PER_BLOCK = TL_ROOM(1 << 19, 128)
};

/* Turns that are in order. Those of a saved block are read into `buffer`, part by part. */
struct tl_turn_run {
	struct tl_turn *next, *end, *buffer;
	uint32_t saved_left;
	uint32_t order;
};

/* Zeroed, it is empty. Each full block is sorted, and waits in a temporary file. */
struct tl_turn_sorter {
	struct tl_turn *block;
	size_t count, left_over; /* in the block: all, and those that the last draining left */
	TL_VEC(struct tl_turn) scratch;
	TL_VEC(struct tl_turn_run) runs; /* of the block; the last one has no end yet */
	size_t saved_blocks;
	uint64_t saved_bytes;
	bool has_file;
	int fd;
};

typedef struct tl_error *tl_turn_visitor(void *context, const struct tl_turn *turns, size_t count);

/* Begins an empty run, with room for at least one turn. */
struct tl_error *tl_turn_sorter_begin_run(struct tl_turn_sorter *sorter);

static inline struct tl_error *tl_turn_sorter_add(struct tl_turn_sorter *sorter,
						  const struct tl_turn *turn)
{
	if (!sorter->count || sorter->count == TL_TURNS_PER_BLOCK ||
	    turn->stamp < sorter->block[sorter->count - 1].stamp)
		TL_TRY(tl_turn_sorter_begin_run(sorter));
	sorter->block[sorter->count++] = *turn;
	return NULL;
}

/* Hands over the turns before `stamp`, if that is worth it. No such turn may be added later. */
struct tl_error *tl_turn_sorter_drain_before(struct tl_turn_sorter *sorter, uint64_t stamp,
					     tl_turn_visitor *visit, void *context);
/* Hands over all that are left. To be called once. */
struct tl_error *tl_turn_sorter_drain(struct tl_turn_sorter *sorter, tl_turn_visitor *visit,
				      void *context);
void tl_turn_sorter_free(struct tl_turn_sorter *sorter);
