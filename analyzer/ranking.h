/* Picks the first few of many rows without sorting them all. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct tl_ranking {
	uint32_t *rows; /* the caller frees it */
	size_t count;
};

/* Orders the rows 0 to `count` - 1 by `compare`, and keeps `limit` of them; 0 keeps all. */
struct tl_error *tl_rank(size_t count, size_t limit,
			 int (*compare)(const void *a, const void *b, void *context), void *context,
			 struct tl_ranking *ranking);
