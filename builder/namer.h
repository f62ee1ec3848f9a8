/* Looks up what a module's files say about its offsets, and keeps the open ones within a budget. */
#pragma once

#include "base/room.h"
#include "builder/dictionary.h"
#include "builder/jit_owners.h"
#include "symbols/modules.h"
#include "symbols/sources.h"

struct tl_place {
	uint64_t offset;
	uint32_t module;
	int32_t pid;
	uint32_t name; /* in the frames' `recorded_names`, if the recording names the function */
	uint32_t line; /* in the dictionary, if the recording itself tells it */
};

/* In a place's `name`: the other bits are what tl_jit_names_at gave at the sample's time. */
#define TL_PLACE_BY_TIME (1U << 31)

enum {
	TL_RECENT_FUNCTIONS = TL_ROOM(4096, 4)
};

/* Spares the hashing of a name for all but one of a function's addresses. */
struct tl_recent_function {
	const char *symbol; /* NULL for code without a name */
	uint64_t offset, size;
	uint32_t module, id;
};

struct tl_namer {
	/* Set by the caller, with the own fields of the last two, who zeroes the rest. */
	struct tl_modules *modules;
	struct tl_locator *locator;
	struct tl_dictionary dictionary;
	struct tl_jit_owners jit;

	uint64_t cached_bytes;
	struct tl_recent_function *recent;
	struct tl_sources sources;
	TL_VEC(struct tl_mark) marks;
};

/* Lookups in a module stand between these two. */
struct tl_error *tl_namer_enter(struct tl_namer *namer, uint32_t module);
void tl_namer_leave(struct tl_namer *namer, uint32_t module);

/* Each gives 0 if it finds none. */
struct tl_error *tl_namer_function(struct tl_namer *namer, const struct tl_place *place,
				   uint32_t *function);
/* For code without a name: the function that the unwind information puts around it. */
struct tl_error *tl_namer_unnamed(struct tl_namer *namer, uint32_t module, uint64_t offset,
				  uint32_t *function);
bool tl_namer_is_unnamed(const struct tl_namer *namer, uint32_t function);
/* A `*line` that is set stays, unless it may lack inlined functions that are known now. */
struct tl_error *tl_namer_line(struct tl_namer *namer, uint32_t module, uint64_t offset,
			       uint32_t *line);

/* The source of a line of the dictionary, or NULL. */
struct tl_error *tl_namer_text(struct tl_namer *namer, uint32_t module, uint32_t line,
			       const char **text);

/* Sends a function's listing and marks it listed, if its code is there. */
struct tl_error *tl_namer_list(struct tl_namer *namer, uint32_t function);
/* The same for generated code, of which `place` is an address. */
struct tl_error *tl_namer_list_generated(struct tl_namer *namer, uint32_t function,
					 const struct tl_place *place);

void tl_namer_free(struct tl_namer *namer);
