/*
 * For a recorder that times the calls in which threads block, and so knows neither when they ran
 * nor who woke them.
 */
#pragma once

#include "builder/builder.h"

struct tl_finished_wait {
	uint32_t thread; /* from tl_builder_named_thread */
	/* Of its beginning, which the clock must have seen before the start; 0 if it is not known.
	 */
	uint64_t stamp;
	int64_t duration; /* nanoseconds */
	uint32_t count;	  /* of the waits that it stands for; 0 if that is not known */
	/* Innermost first. There may be none. */
	const struct tl_frame *frames;
	size_t frame_count;
	enum tl_cut cut;
	/* Each may be NULL. Without a call, the stack's outermost frame in the runtime stands in.
	 */
	const char *call, *syscall, *object;
};

/* After the start, in any order. Counts as evidence one whose duration is absurd. */
struct tl_error *tl_builder_finished_wait(struct tl_builder *builder,
					  const struct tl_finished_wait *wait);
