/*
 * A stopped walk as bytes, to be taken up when its binary arrives. It carries the mappings that
 * the rest of the stack points into, so it needs nothing else. docs/store.md has the layout.
 */
#pragma once

#include "base/bytes.h"
#include "symbols/unwind/unwinder.h"

enum {
	TL_DUMP_REGIONS = 48
};

struct tl_resumed {
	struct tl_frame_state state;
	size_t count;
	struct tl_region regions[TL_DUMP_REGIONS]; /* the caller finds their modules */
	struct tl_resumed_module {
		const char *path, *build_id; /* empty if there is none */
	} modules[TL_DUMP_REGIONS];
};

/* What a dump calls a module: its path, or else its name. The unknown module is "". */
const char *tl_dump_path(const char *path, const char *name);
/* Appends to `out`. */
void tl_dump_save(const struct tl_frame_state *state, struct tl_memory_map map,
		  const struct tl_modules *modules, struct tl_bytes *out);
/* False if it is damaged. `resumed` points into the dump. */
bool tl_dump_load(const struct tl_dump *dump, struct tl_resumed *resumed);
struct tl_memory_map tl_resumed_map(const struct tl_resumed *resumed);
