#include "base/arena.h"

#include "base/room.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	BLOCK_SIZE = TL_ROOM(32 << 10, 1024)
};

struct tl_arena_block {
	struct tl_arena_block *older;
	alignas(max_align_t) char bytes[];
};

static char *reserve(struct tl_arena *arena, size_t size, size_t alignment)
{
	size_t start = (arena->used + alignment - 1) & ~(alignment - 1);
	if (!arena->newest || start > arena->size || size > arena->size - start) {
		size_t block_size = TL_MAX(size, (size_t)BLOCK_SIZE);
		struct tl_arena_block *block =
			size < SIZE_MAX / 2 ? malloc(sizeof *block + block_size) : NULL;
		if (!block) {
			arena->failed = true;
			return NULL;
		}
		block->older = arena->newest;
		arena->newest = block;
		arena->size = block_size;
		start = 0;
	}
	arena->used = start + size;
	return arena->newest->bytes + start;
}

void *tl_arena_alloc(struct tl_arena *arena, size_t count, size_t size)
{
	size_t total;
	if (__builtin_mul_overflow(count, size, &total))
		total = SIZE_MAX;
	char *bytes = reserve(arena, total, alignof(max_align_t));
	return bytes ? memset(bytes, 0, total) : NULL;
}

char *tl_arena_copy_n(struct tl_arena *arena, const char *text, size_t length)
{
	char *copy = text ? reserve(arena, length + 1, 1) : NULL;
	if (copy) {
		memcpy(copy, text, length);
		copy[length] = '\0';
	}
	return copy;
}

char *tl_arena_copy(struct tl_arena *arena, const char *text)
{
	return text ? tl_arena_copy_n(arena, text, strlen(text)) : NULL;
}

char *tl_arena_format(struct tl_arena *arena, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
	va_end(arguments);
	char *text = reserve(arena, size ? size : SIZE_MAX, 1);
	if (text) {
		va_start(arguments, format);
		vsnprintf(text, size, format, arguments);
		va_end(arguments);
	}
	return text;
}

void tl_arena_free(struct tl_arena *arena)
{
	while (arena->newest) {
		struct tl_arena_block *older = arena->newest->older;
		free(arena->newest);
		arena->newest = older;
	}
	*arena = (struct tl_arena){ 0 };
}
