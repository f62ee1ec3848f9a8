/* Turns the call sites of a finalized result's database into the builder's frames. */
#pragma once

#include "importers/vtune/result.h"

enum {
	TL_MAX_CALLSITE_DEPTH = 1024
};

struct tl_callsites {
	struct tl_result *result;      /* set by the caller, who zeroes the rest */
	TL_VEC(struct tl_frame) known; /* by call site; module 0 until it is needed */
	struct tl_frame stack[TL_MAX_CALLSITE_DEPTH];
	size_t depth;
	enum tl_cut cut;
};

/* Fills `stack`, innermost first. Where there is no such call site, it is the bare `address`. */
struct tl_error *tl_callsites_walk(struct tl_callsites *callsites, int64_t leaf, uint64_t address);
void tl_callsites_free(struct tl_callsites *callsites);
