/* Worker processes that take one task at a time, each under a limit of time and memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/progress.h"

struct pool {
	size_t workers, tasks;
	double seconds;
	uint64_t bytes;
	struct tl_progress *progress; /* only asked whether to stop */

	/* Runs in a worker. `*was_current` says that there was nothing to do. */
	struct tl_error *(*work)(void *context, size_t task, bool *was_current);
	/* Runs here, as each task ends. `failure` is NULL if it was done. */
	struct tl_error *(*finish)(void *context, size_t task, const char *failure,
				   bool was_current);
	void *context;
};

struct tl_error *pool_run(const struct pool *pool);
