/*
 * The one way to read binary input. A read past the end yields zeros and sets `overrun`, which
 * stays set, so a parser reads a whole record and checks once. No alignment is assumed.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define TL_HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

struct tl_cursor {
	const unsigned char *next; /* borrowed */
	size_t left;
	bool big_endian;
	bool overrun;
};

static inline struct tl_cursor tl_cursor_over(const void *bytes, size_t size, bool big_endian)
{
	return (struct tl_cursor){ .next = bytes, .left = size, .big_endian = big_endian };
}

/* Consumes `size` bytes and returns them, or NULL if fewer are left. */
static inline const unsigned char *tl_cursor_skip(struct tl_cursor *c, uint64_t size)
{
	if (__builtin_expect(size > c->left, 0)) {
		c->overrun = true;
		c->left = 0;
		return NULL;
	}
	const unsigned char *bytes = c->next;
	/* An empty cursor may have no address, to which not even 0 can be added. */
	if (size)
		c->next += size;
	c->left -= (size_t)size;
	return bytes;
}

static inline const unsigned char *tl_cursor_skip_array(struct tl_cursor *c, uint64_t count,
							uint64_t size)
{
	uint64_t total;
	return tl_cursor_skip(c, __builtin_mul_overflow(count, size, &total) ? UINT64_MAX : total);
}

/* Consumes `size` bytes and returns a cursor that sees only them. */
static inline struct tl_cursor tl_cursor_take(struct tl_cursor *c, uint64_t size)
{
	struct tl_cursor part = *c;
	tl_cursor_skip(c, size);
	part.left = c->overrun ? 0 : (size_t)size;
	part.overrun = c->overrun;
	return part;
}

/* A copy that starts `offset` bytes further on. */
static inline struct tl_cursor tl_cursor_at(struct tl_cursor c, uint64_t offset)
{
	tl_cursor_skip(&c, offset);
	return c;
}

static inline uint8_t tl_cursor_u8(struct tl_cursor *c)
{
	const unsigned char *bytes = tl_cursor_skip(c, 1);
	return bytes ? *bytes : 0;
}

/* Defines tl_cursor_uN(&cursor), which consumes, and tl_peek_uN(cursor, offset), which does not. */
#define TL_CURSOR_READERS(bits)                                                                    \
	static inline uint##bits##_t tl_cursor_u##bits(struct tl_cursor *c)                        \
	{                                                                                          \
		uint##bits##_t value = 0;                                                          \
		const unsigned char *bytes = tl_cursor_skip(c, sizeof value);                      \
		if (bytes)                                                                         \
			memcpy(&value, bytes, sizeof value);                                       \
		return c->big_endian == TL_HOST_IS_BIG_ENDIAN ? value                              \
							      : __builtin_bswap##bits(value);      \
	}                                                                                          \
	static inline uint##bits##_t tl_peek_u##bits(struct tl_cursor c, uint64_t offset)          \
	{                                                                                          \
		tl_cursor_skip(&c, offset);                                                        \
		return tl_cursor_u##bits(&c);                                                      \
	}

TL_CURSOR_READERS(16)
TL_CURSOR_READERS(32)
TL_CURSOR_READERS(64)

/* The NUL-terminated string at the cursor, or NULL if it has no end. Consumes nothing. */
static inline const char *tl_peek_string(struct tl_cursor c)
{
	return c.next && memchr(c.next, 0, c.left) ? (const char *)c.next : NULL;
}

static inline bool tl_cursor_starts_with(struct tl_cursor c, const char *magic)
{
	size_t size = strlen(magic);
	return c.left >= size && memcmp(c.next, magic, size) == 0;
}

/* Consumes a string with its NUL. One that has no end is an overrun, and reads as empty. */
static inline const char *tl_cursor_string(struct tl_cursor *c)
{
	const char *string = tl_peek_string(*c);
	tl_cursor_skip(c, string ? strlen(string) + 1 : UINT64_MAX);
	return string ? string : "";
}

/* As tl_bytes_varint writes it. */
static inline uint64_t tl_cursor_varint(struct tl_cursor *c)
{
	uint64_t value = 0;
	for (size_t i = 0; i < c->left && i < 10; i++) {
		value |= (uint64_t)(c->next[i] & 0x7f) << 7 * i;
		if (c->next[i] < 0x80) {
			c->next += i + 1;
			c->left -= i + 1;
			return value;
		}
	}
	tl_cursor_skip(c, UINT64_MAX);
	return 0;
}
