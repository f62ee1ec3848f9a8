/* The one way to write binary output: the cursor's counterpart. Numbers are little-endian. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/error.h"

/* A zeroed one is empty. Without memory it stops growing and sets `failed`. */
struct tl_bytes {
	unsigned char *items;
	size_t count, capacity;
	bool failed;
};

enum {
	TL_MAX_VARINT = 10
};

bool tl_bytes_grow(struct tl_bytes *bytes, size_t more);
void tl_bytes_add(struct tl_bytes *bytes, const void *source, size_t size);
/* The low `size` bytes of `value`. */
void tl_bytes_fixed(struct tl_bytes *bytes, uint64_t value, size_t size);
void tl_bytes_free(struct tl_bytes *bytes);

/* Seven bits a byte, the lowest first; the top bit says that more follow. */
static inline void tl_bytes_varint(struct tl_bytes *bytes, uint64_t value)
{
	if (bytes->capacity - bytes->count < TL_MAX_VARINT && !tl_bytes_grow(bytes, TL_MAX_VARINT))
		return;
	unsigned char *next = bytes->items + bytes->count;
	for (; value >= 0x80; value >>= 7)
		*next++ = (unsigned char)(value | 0x80);
	*next++ = (unsigned char)value;
	bytes->count = (size_t)(next - bytes->items);
}

/* With its NUL. */
static inline void tl_bytes_string(struct tl_bytes *bytes, const char *string)
{
	tl_bytes_add(bytes, string, strlen(string) + 1);
}

static inline struct tl_error *tl_bytes_check(const struct tl_bytes *bytes)
{
	return bytes->failed ? tl_error_nomem() : NULL;
}
