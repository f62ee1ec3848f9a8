/*
 * Every version of every address space. A version is the id of the region that was mapped last,
 * and 0 is the empty space. Versions never change, so a fork shares its parent's at no cost.
 *
 * A region links to the version that it was laid over. Once such a chain is long, it is folded
 * into a persistent search tree, which the many processes with few mappings never need.
 */
#pragma once

#include "base/vec.h"
#include "symbols/region.h"

#include <stdbool.h>
#include <stdint.h>

struct tl_spaces {
	TL_VEC(struct tl_region) regions;
	TL_VEC(struct tl_space_node) nodes;
	uint32_t first_private_node; /* nodes of the tree being built may be changed in place */
};

/* Registers a region, which belongs to no space until it is laid. */
struct tl_error *tl_spaces_add(struct tl_spaces *spaces, const struct tl_region *region,
			       uint32_t *id);
/* Makes region `id` the version that follows `version`. It hides what it overlaps. */
struct tl_error *tl_spaces_lay(struct tl_spaces *spaces, uint32_t id, uint32_t version);
/* NULL if nothing is mapped there. */
const struct tl_region *tl_spaces_find(const struct tl_spaces *spaces, uint32_t version,
				       uint64_t address);

/* Addresses that all lie in one region of a version, or all in none. */
struct tl_stretch {
	uint64_t first, last;
	uint32_t version, region;
};

struct tl_stretch tl_spaces_stretch(const struct tl_spaces *spaces, uint32_t version,
				    uint64_t address);
void tl_spaces_free(struct tl_spaces *spaces);

static inline struct tl_region *tl_spaces_region(const struct tl_spaces *spaces, uint32_t id)
{
	return &spaces->regions.items[id - 1];
}

/* As tl_spaces_find, for addresses that tend to lie near the one before. `*recent` starts zeroed.
 */
static inline const struct tl_region *tl_spaces_find_near(const struct tl_spaces *spaces,
							  uint32_t version, uint64_t address,
							  struct tl_stretch *recent)
{
	if (recent->version != version || address < recent->first || address > recent->last)
		*recent = tl_spaces_stretch(spaces, version, address);
	const struct tl_region *region =
		recent->region ? tl_spaces_region(spaces, recent->region) : NULL;
	return region && region->module ? region : NULL;
}
