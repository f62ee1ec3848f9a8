/* What is counted whatever the sink's detail, so that triage need not import more than leaves. */
#pragma once

#include "base/map.h"
#include "model/runtime.h"
#include "model/sink.h"

/* Where a user stack ended. */
enum tl_stack_ending {
	TL_ENDING_OTHER, /* at its root, for all that is known */
	TL_ENDING_FULL_DUMP,
	TL_ENDING_SHORT_DUMP, /* the kernel copied less than it was asked to */
	TL_ENDING_NO_RULES,
	TL_ENDING_ASTRAY, /* frame pointers gave no caller, or one that is no code */
	TL_ENDING_LIMIT,  /* on the length of the kernel's chains */
	TL_ENDING_COUNT
};

struct tl_runtime_process {
	struct tl_runtime_key {
		int32_t pid;
		uint32_t runtime;
	} key;
};

/* What a sample may have. */
enum tl_trait {
	TL_TRAIT_ACCESS = 1 << 0,
	TL_TRAIT_CALLERS = 1 << 1,
	TL_TRAIT_USER_STACK = 1 << 2,
	TL_TRAIT_SHORT_CHAIN = 1 << 3,
	TL_TRAIT_DUMP = 1 << 4,
	TL_TRAIT_FULL_DUMP = 1 << 5,
	TL_TRAIT_SETS = 1 << 6
};

struct tl_census {
	uint64_t samples;
	uint64_t samples_with[TL_TRAIT_SETS]; /* by sets of traits: one addition for a sample */
	/* Only some user stacks are judged, each for the `skipped` + 1 that end with it. */
	struct {
		uint64_t met, count, skipped;
		uint64_t endings[TL_ENDING_COUNT];
	} judged;
	TL_MAP(struct tl_runtime_process) processes;
	uint32_t processes_of[TL_RUNTIME_COUNT];
	uint64_t samples_of[TL_RUNTIME_COUNT];
};

/* Counts a user stack, and tells whether it is one of those, which lie ever further apart. */
static inline bool tl_census_judges_next(struct tl_census *census)
{
	return !(census->judged.met++ & census->judged.skipped);
}

void tl_census_add_ending(struct tl_census *census, enum tl_stack_ending ending);
struct tl_error *tl_census_add_process(struct tl_census *census, int32_t pid,
				       enum tl_runtime runtime);
/* As properties. */
struct tl_error *tl_census_send(const struct tl_census *census, struct tl_sink *sink);
void tl_census_free(struct tl_census *census);
