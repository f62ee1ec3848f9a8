/*
 * A hash table whose entries lie in one array, in the order of insertion, so an entry's position
 * is a dense id and iteration is deterministic. An entry is a struct whose first member is `key`;
 * a key has no padding. A zeroed map is empty. An insertion may move the entries.
 */
#pragma once

#include "base/hash.h"

#include <stdbool.h>

struct tl_map {
	void *entries;
	uint32_t count;
	uint32_t mask;
	uint32_t *slots; /* 0, or the hash's bits above `mask` with the entry's position + 1 */
};

#define TL_MAP(type)                                                                               \
	union {                                                                                    \
		struct tl_map core;                                                                \
		struct {                                                                           \
			type *items;                                                               \
			uint32_t count;                                                            \
		};                                                                                 \
	}

bool tl_map_grow(struct tl_map *map, size_t key_size, size_t entry_size);
void tl_map_clear_(struct tl_map *map);
void tl_map_free_(struct tl_map *map);

/* The slot that holds `key`, or the empty one where it belongs. */
static inline uint32_t *tl_map_slot(const struct tl_map *map, uint32_t hash, const void *key,
				    size_t key_size, size_t entry_size)
{
	for (uint32_t at = hash & map->mask;; at = (at + 1) & map->mask) {
		uint32_t slot = map->slots[at];
		if (!slot || ((slot ^ hash) <= map->mask &&
			      !memcmp((char *)map->entries + ((slot & map->mask) - 1) * entry_size,
				      key, key_size)))
			return &map->slots[at];
	}
}

static inline void *tl_map_find_(const struct tl_map *map, const void *key, size_t key_size,
				 size_t entry_size)
{
	if (!map->count)
		return NULL;
	uint32_t slot = *tl_map_slot(map, tl_hash_key(key, key_size), key, key_size, entry_size);
	return slot ? (char *)map->entries + ((slot & map->mask) - 1) * entry_size : NULL;
}

static inline __attribute__((always_inline)) void *
tl_map_intern_(struct tl_map *map, const void *key, bool *added, size_t key_size, size_t entry_size)
{
	if (map->count >= map->mask / 2 && !tl_map_grow(map, key_size, entry_size))
		return NULL;
	uint32_t hash = tl_hash_key(key, key_size);
	uint32_t *slot = tl_map_slot(map, hash, key, key_size, entry_size);
	if (added)
		*added = !*slot;
	if (*slot)
		return (char *)map->entries + ((*slot & map->mask) - 1) * entry_size;
	char *entry = (char *)map->entries + map->count * entry_size;
	memset(entry, 0, entry_size);
	memcpy(entry, key, key_size);
	*slot = (hash & ~map->mask) | ++map->count;
	return entry;
}

/* Starts loading the key's slot or, once that has had time to arrive, its entry. */
static inline void tl_map_prefetch_(const struct tl_map *map, const void *key, bool entry,
				    size_t key_size, size_t entry_size)
{
	if (!map->count)
		return;
	const uint32_t *slot = &map->slots[tl_hash_key(key, key_size) & map->mask];
	if (!entry)
		__builtin_prefetch(slot);
	else if (*slot)
		__builtin_prefetch((char *)map->entries + ((*slot & map->mask) - 1) * entry_size);
}

#define TL_MAP_SIZES(m) sizeof((m)->items->key), sizeof(*(m)->items)

/* The entry with the key at `key_pointer`, or NULL. */
#define tl_map_find(m, key_pointer)                                                                \
	((__typeof__((m)->items))tl_map_find_(&(m)->core, key_pointer, TL_MAP_SIZES(m)))
/* The same, adding a zeroed entry if there is none. NULL means no memory. `added` may be NULL. */
#define tl_map_intern(m, key_pointer, added)                                                       \
	((__typeof__((m)->items))tl_map_intern_(&(m)->core, key_pointer, added, TL_MAP_SIZES(m)))
#define tl_map_prefetch(m, key_pointer, entry)                                                     \
	tl_map_prefetch_(&(m)->core, key_pointer, entry, TL_MAP_SIZES(m))
#define tl_map_position(m, entry) ((uint32_t)((entry) - (m)->items))
#define tl_map_clear(m) tl_map_clear_(&(m)->core)
#define tl_map_free(m) tl_map_free_(&(m)->core)
