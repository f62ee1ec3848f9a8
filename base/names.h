/* Each distinct string once, with a dense id from 1. Id 0 is NULL. A zeroed set is empty. */
#pragma once

#include "base/arena.h"
#include "base/map.h"

struct tl_name {
	struct tl_digest key;
	const char *text;
};

struct tl_names {
	TL_MAP(struct tl_name) map;
	struct tl_arena arena;
};

struct tl_error *tl_names_intern(struct tl_names *names, const char *text, uint32_t *id);
/* Points `*text`, which may be NULL, to the set's own copy of it. */
struct tl_error *tl_names_keep(struct tl_names *names, const char **text);
/* 0 if the set lacks `text`. */
uint32_t tl_names_find(const struct tl_names *names, const char *text);
void tl_names_free(struct tl_names *names);

/* The text lives as long as the set. */
static inline const char *tl_names_text(const struct tl_names *names, uint32_t id)
{
	return id ? names->map.items[id - 1].text : NULL;
}
