/* Distinct locations and the call tree over them, with their names looked up once, in bulk. */
#pragma once

#include "importers/normalize/modules.h"
#include "importers/symbols/locator.h"

struct tl_place {
	uint64_t offset;
	uint32_t module;
	int32_t pid;
	uint64_t name; /* in `recorded_names`, if the recording itself names the function */
};

struct tl_location_entry {
	struct tl_place key;
};

struct tl_stack_entry {
	uint32_t key[2]; /* parent and location */
};

struct tl_function_entry {
	uint64_t key[2]; /* module and recorded name; offset */
};

struct tl_frames {
	/* Set by the caller, who zeroes the rest. */
	struct tl_sink *sink;
	struct tl_modules *modules;
	struct tl_locator *locator;

	struct tl_names recorded_names;
	TL_MAP(struct tl_location_entry) locations;
	TL_MAP(struct tl_stack_entry) stacks;
	TL_MAP(struct tl_function_entry) functions;
	uint32_t flushed_locations, flushed_stacks;
	size_t cached_symbols;
};

struct tl_error *tl_frames_location(struct tl_frames *frames, const struct tl_place *place,
				    uint32_t *id);
/* Extends `*stack`, which may be 0, by a call to `location`. */
struct tl_error *tl_frames_push(struct tl_frames *frames, uint32_t location, uint32_t *stack);
/* Names and sends the locations, flushes the sink, and forgets all ids. */
struct tl_error *tl_frames_flush(struct tl_frames *frames);
void tl_frames_free(struct tl_frames *frames);

/* Whether the memory budget is used up. The limits stay just below a doubling of the tables. */
static inline bool tl_frames_are_full(const struct tl_frames *frames)
{
	return frames->stacks.count >= 1000000 || frames->locations.count >= 500000;
}
