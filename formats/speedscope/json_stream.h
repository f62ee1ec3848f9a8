/*
 * Walks JSON of any size in flat memory, and up to a cut; jansson, which decodes the strings here,
 * can do neither. After damage every call reads nothing, so a parser checks once.
 */
#pragma once

#include "base/room.h"
#include "base/source.h"
#include "base/text.h"

struct tl_json_stream {
	const struct tl_source *source; /* set by the caller, who zeroes the rest */
	struct tl_error *err;
	bool is_damaged, is_cut; /* a cut is damage too */
	struct tl_text text;	 /* the last key or string */

	uint64_t start; /* of the window */
	size_t at, size;
	unsigned char window[TL_ROOM(1 << 14, 256)];
};

static inline uint64_t tl_json_offset(const struct tl_json_stream *json)
{
	return json->start + json->at;
}

/* Also forgets damage. */
void tl_json_seek(struct tl_json_stream *json, uint64_t offset);
/* Consumes the opening `[` or `{`, or else skips the value and returns false. */
bool tl_json_enter(struct tl_json_stream *json, char bracket);
/* Whether the array has another value, which is to be consumed next. */
bool tl_json_next_item(struct tl_json_stream *json);
/* The object's next key, whose value is to be consumed next, or NULL. It lasts until a string. */
const char *tl_json_next_key(struct tl_json_stream *json);
/* These three consume any value. One of another type gives "" or NAN. */
const char *tl_json_string(struct tl_json_stream *json);
double tl_json_number(struct tl_json_stream *json);
void tl_json_skip(struct tl_json_stream *json);
/* Consumes any value too. */
bool tl_json_is_true(struct tl_json_stream *json);
/* Frees it, and returns what kept it from reading. */
struct tl_error *tl_json_finish(struct tl_json_stream *json);
