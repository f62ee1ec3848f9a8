/* One cell of a row, in the store or in an answer. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum tl_type {
	TL_NULL,
	TL_BOOLEAN,
	TL_INTEGER,
	TL_REAL,
	TL_TEXT,
	TL_BLOB
};

struct tl_value {
	enum tl_type type;
	uint32_t size; /* of a text or blob */
	union {
		int64_t integer;
		double real;
		const char *bytes; /* borrowed; a text also ends in NUL */
	};
};

#define TL_NULL_VALUE ((struct tl_value){ .type = TL_NULL })

static inline struct tl_value tl_integer(int64_t integer)
{
	return (struct tl_value){ .type = TL_INTEGER, .integer = integer };
}

static inline struct tl_value tl_integer_if(bool known, int64_t integer)
{
	return known ? tl_integer(integer) : TL_NULL_VALUE;
}

static inline struct tl_value tl_boolean(bool truth)
{
	return (struct tl_value){ .type = TL_BOOLEAN, .integer = truth };
}

static inline struct tl_value tl_real(double real)
{
	return (struct tl_value){ .type = TL_REAL, .real = real };
}

static inline struct tl_value tl_real_if(bool known, double real)
{
	return known ? tl_real(real) : TL_NULL_VALUE;
}

/* A NULL string is the null value. */
static inline struct tl_value tl_string(const char *string)
{
	if (!string)
		return TL_NULL_VALUE;
	return (struct tl_value){ .type = TL_TEXT,
				  .size = (uint32_t)strlen(string),
				  .bytes = string };
}

static inline struct tl_value tl_blob(const void *bytes, size_t size)
{
	return (struct tl_value){ .type = TL_BLOB, .size = (uint32_t)size, .bytes = bytes };
}
