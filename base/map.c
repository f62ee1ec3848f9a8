#include "base/map.h"

#include "base/pages.h"

#include <stdlib.h>

bool tl_map_grow(struct tl_map *map, size_t key_size, size_t entry_size)
{
	if (map->mask > UINT32_MAX / 4)
		return false;
	uint32_t mask = map->mask ? map->mask * 2 + 1 : 31;
	void *entries = reallocarray(map->entries, mask / 2, entry_size);
	if (!entries)
		return false;
	map->entries = entries;
	uint32_t *slots = tl_pages_alloc((size_t)mask + 1, sizeof *slots);
	if (!slots)
		return false;
	free(map->slots);
	map->slots = slots;
	map->mask = mask;
	for (uint32_t i = 0; i < map->count; i++) {
		uint32_t hash = tl_hash_key((char *)entries + i * entry_size, key_size);
		uint32_t at = hash & mask;
		while (slots[at])
			at = (at + 1) & mask;
		slots[at] = (hash & ~mask) | (i + 1);
	}
	return true;
}

void tl_map_clear_(struct tl_map *map)
{
	if (map->count)
		memset(map->slots, 0, ((size_t)map->mask + 1) * sizeof *map->slots);
	map->count = 0;
}

void tl_map_free_(struct tl_map *map)
{
	free(map->entries);
	free(map->slots);
	*map = (struct tl_map){ 0 };
}
