/*
 * Reads a stretch of a source in order. If it is long, other threads fetch the next blocks, and
 * the caller does too whenever it would have to wait.
 */
#pragma once

#include "base/source.h"

struct tl_readahead;

struct tl_block {
	unsigned char *bytes; /* with room before them for `headroom` of the earlier ones */
	size_t size;
	bool is_last;
	const void *notes; /* what the scout found in it; NULL unless threads share the work */
};

/* Looks at each block on the thread that fetched it, in no order. */
struct tl_scout {
	void (*study)(void *context, const struct tl_block *block, void *notes);
	size_t (*notes_size)(size_t block_size);
	void *context;
};

/* The source and any scout are borrowed. `*result` is to be destroyed on failure too. */
struct tl_error *tl_readahead_create(const struct tl_source *source, uint64_t start, uint64_t end,
				     size_t headroom, const struct tl_scout *scout,
				     struct tl_readahead **result);
/* A block lasts until the next but one is asked for. None is to be asked for after the last. */
struct tl_error *tl_readahead_next(struct tl_readahead *reader, struct tl_block *block);
void tl_readahead_destroy(struct tl_readahead *reader);
