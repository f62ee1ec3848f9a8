#include "base/readahead.h"

#include "base/room.h"
#include "base/threads.h"

#include <stdlib.h>

enum {
	BLOCK = TL_ROOM(256 << 10, 4096),
	SLOTS = 16,
	HELD = 2,
	/* Waking a thread costs as much as a block, so it gets several to do. */
	WORTH_WAKING = 8,
	BLOCKS_WORTH_A_THREAD = TL_ROOM(64, 1),
	MAX_HELPERS = 4,
	CACHE_LINE = 64
};

struct tl_readahead {
	const struct tl_source *source;
	const struct tl_scout *scout;
	uint64_t start, end, block_count;
	size_t block_size, slot_count, slot_size;
	size_t bytes_at; /* in a slot's memory, which begins with the notes */
	unsigned char *memory;
	struct tl_helper helpers[MAX_HELPERS];

	pthread_mutex_t lock; /* of the rest, but for the slots that are being filled */
	pthread_cond_t has_room, has_block;
	struct slot {
		struct tl_block block;
		struct tl_error *err;
		bool is_filled;
	} slots[SLOTS];
	uint64_t claimed, taken;
	bool stopping;
};

/* How many blocks may be claimed now. The one before the last taken is still in use. */
static uint64_t room(const struct tl_readahead *reader)
{
	return TL_MIN(reader->block_count, reader->taken + reader->slot_count - HELD) -
	       reader->claimed;
}

static void fill(struct tl_readahead *reader, uint64_t number)
{
	struct slot *slot = &reader->slots[number % reader->slot_count];
	unsigned char *memory = reader->memory + number % reader->slot_count * reader->slot_size;
	uint64_t at = reader->start + number * reader->block_size;
	slot->block = (struct tl_block){ .bytes = memory + reader->bytes_at };
	slot->err = tl_source_read(reader->source, at, slot->block.bytes,
				   (size_t)TL_MIN((uint64_t)reader->block_size, reader->end - at),
				   &slot->block.size);
	slot->block.is_last = slot->err || slot->block.size < reader->block_size;
	if (reader->scout && !slot->err) {
		reader->scout->study(reader->scout->context, &slot->block, memory);
		slot->block.notes = memory;
	}
}

/* Is called with the lock, and lets go of it meanwhile. */
static void claim_and_fill(struct tl_readahead *reader)
{
	uint64_t number = reader->claimed++;
	pthread_mutex_unlock(&reader->lock);
	fill(reader, number);
	pthread_mutex_lock(&reader->lock);
	reader->slots[number % reader->slot_count].is_filled = true;
}

static void *keep_filling(void *context)
{
	struct tl_readahead *reader = context;
	pthread_mutex_lock(&reader->lock);
	while (!reader->stopping) {
		if (room(reader)) {
			claim_and_fill(reader);
			pthread_cond_signal(&reader->has_block);
		} else {
			pthread_cond_wait(&reader->has_room, &reader->lock);
		}
	}
	pthread_mutex_unlock(&reader->lock);
	return NULL;
}

static size_t whole_lines(size_t size)
{
	return (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

struct tl_error *tl_readahead_create(const struct tl_source *source, uint64_t start, uint64_t end,
				     size_t headroom, const struct tl_scout *scout,
				     struct tl_readahead **result)
{
	struct tl_readahead *reader = *result = malloc(sizeof *reader);
	if (!reader)
		return tl_error_nomem();
	size_t block_size = tl_handover_size(BLOCK);
	uint64_t block_count = (end - start) / block_size + 1;
	size_t spare = block_count > BLOCKS_WORTH_A_THREAD ? tl_spare_helpers() : 0;
	size_t most_read = (size_t)TL_MIN((uint64_t)block_size, end - start) + 1;
	headroom = (size_t)TL_MIN((uint64_t)headroom, end - start);
	size_t bytes_at =
		whole_lines(headroom + (spare && scout ? scout->notes_size(block_size) : 0));
	*reader = (struct tl_readahead){
		.source = source,
		.scout = spare ? scout : NULL,
		.start = start,
		.end = end,
		.block_count = block_count,
		.block_size = block_size,
		.slot_count = spare ? SLOTS : HELD + 1,
		.slot_size = bytes_at + whole_lines(most_read),
		.bytes_at = bytes_at,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_room = PTHREAD_COND_INITIALIZER,
		.has_block = PTHREAD_COND_INITIALIZER,
	};
	size_t slots_used = (size_t)TL_MIN((uint64_t)reader->slot_count, block_count);
	reader->memory = aligned_alloc(CACHE_LINE, slots_used * reader->slot_size);
	if (!reader->memory)
		return tl_error_nomem();
	/* The other half is for the threads that take what is made of the blocks. */
	for (size_t i = 0; i < TL_MIN((spare + 1) / 2, (size_t)MAX_HELPERS); i++)
		tl_helper_start(&reader->helpers[i], keep_filling, reader);
	return NULL;
}

struct tl_error *tl_readahead_next(struct tl_readahead *reader, struct tl_block *block)
{
	pthread_mutex_lock(&reader->lock);
	struct slot *slot = &reader->slots[reader->taken % reader->slot_count];
	while (!slot->is_filled) {
		if (room(reader))
			claim_and_fill(reader);
		else
			pthread_cond_wait(&reader->has_block, &reader->lock);
	}
	struct tl_error *err = slot->err;
	*block = slot->block;
	*slot = (struct slot){ 0 };
	reader->taken++;
	if (room(reader) >= WORTH_WAKING)
		pthread_cond_broadcast(&reader->has_room);
	pthread_mutex_unlock(&reader->lock);
	return err;
}

void tl_readahead_destroy(struct tl_readahead *reader)
{
	if (!reader)
		return;
	pthread_mutex_lock(&reader->lock);
	reader->stopping = true;
	pthread_cond_broadcast(&reader->has_room);
	pthread_mutex_unlock(&reader->lock);
	for (size_t i = 0; i < MAX_HELPERS; i++)
		tl_helper_join(&reader->helpers[i]);
	for (size_t i = 0; i < SLOTS; i++)
		tl_error_free(reader->slots[i].err);
	free(reader->memory);
	free(reader);
}
