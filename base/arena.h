/* Many small allocations that end together. A zeroed arena is empty. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

struct tl_arena {
	struct tl_arena_block *newest;
	size_t used, size; /* of the newest block */
	bool failed; /* an allocation returned NULL: a caller may make several and check once */
};

/* Zeroed and aligned for any type. */
void *tl_arena_alloc(struct tl_arena *arena, size_t count, size_t size);
/* These two return NULL for a NULL text. */
char *tl_arena_copy(struct tl_arena *arena, const char *text);
char *tl_arena_copy_n(struct tl_arena *arena, const char *text, size_t length);
char *tl_arena_format(struct tl_arena *arena, const char *format, ...) TL_PRINTF(2, 3);
void tl_arena_free(struct tl_arena *arena);

static inline struct tl_error *tl_arena_check(const struct tl_arena *arena)
{
	return arena->failed ? tl_error_nomem() : NULL;
}
