/* map.events: which events a driverless collection asked perf for, and which took turns. */
#pragma once

#include "base/arena.h"
#include "base/source.h"
#include "base/vec.h"

struct tl_mapped_event {
	int64_t index;
	const char *pmu, *name;
	const char *core_type; /* on a hybrid CPU; else NULL */
	unsigned groups;       /* that it is in */
	unsigned pmu_groups;   /* that there are for its PMU */
};

struct tl_event_map {
	TL_VEC(struct tl_mapped_event) events;
	struct tl_arena strings;
};

/* Fills a zeroed map. */
struct tl_error *tl_event_map_read(const struct tl_source *source, struct tl_event_map *map);
void tl_event_map_free(struct tl_event_map *map);
