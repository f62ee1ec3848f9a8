/* Distinct locations and the call tree over them, with their names looked up once, in bulk. */
#pragma once

#include "builder/namer.h"

struct tl_location_entry {
	struct tl_place key;
	uint32_t function, unnamed, line; /* looked up at the flush, unless they are set before */
};

struct tl_stack_entry {
	uint32_t key[2]; /* parent, or for a root what tl_stack_root gives; location */
};

struct tl_frames {
	struct tl_sink *sink;
	struct tl_modules *modules;
	struct tl_namer namer;
	struct tl_names recorded_names;
	TL_MAP(struct tl_location_entry) locations;
	TL_MAP(struct tl_stack_entry) stacks;
	TL_VEC(uint32_t) hits; /* by stack, to find the functions that deserve listings */
	uint32_t flushed_locations, flushed_stacks;
};

/* The three are borrowed. */
void tl_frames_init(struct tl_frames *frames, struct tl_sink *sink, struct tl_modules *modules,
		    struct tl_locator *locator);
struct tl_error *tl_frames_location(struct tl_frames *frames, const struct tl_place *place,
				    uint32_t *id);

/* What a stack is before its first frame. */
static inline uint32_t tl_stack_root(enum tl_cut cut)
{
	return 0U - cut;
}

static inline bool tl_stack_is_root(uint32_t stack)
{
	return 0U - stack < TL_CUT_COUNT;
}

/* Extends `*stack` by a call to `location`. */
struct tl_error *tl_frames_push(struct tl_frames *frames, uint32_t location, uint32_t *stack);
/* Sends samples whose stacks were made here. */
struct tl_error *tl_frames_send(struct tl_frames *frames, const struct tl_sample *samples,
				size_t count);
/* Looks up as much about them as the sink wants. */
struct tl_error *tl_frames_name(struct tl_frames *frames, struct tl_location_entry *locations,
				uint32_t count);
/* Sends a location that is named already, and a stack of it alone. `frames` must hold none. */
struct tl_error *tl_frames_send_leaf(struct tl_frames *frames,
				     const struct tl_location_entry *location, uint32_t *stack);
/* Names and sends the locations, flushes the sink, and forgets all ids. */
struct tl_error *tl_frames_flush(struct tl_frames *frames);
void tl_frames_free(struct tl_frames *frames);

/* Whether the memory budget is used up. */
static inline bool tl_frames_are_full(const struct tl_frames *frames)
{
	return frames->stacks.count >= 400000 || frames->locations.count >= 250000 ||
	       frames->sink->wants_flush;
}
