/* How long work tells its caller that it advances, and learns that it should stop. */
#pragma once

#include "base/error.h"

#include <signal.h>
#include <stdint.h>

struct tl_progress {
	/* `total` is 0 where it is not known. May be NULL. */
	void (*report)(struct tl_progress *progress, const char *activity, uint64_t done,
		       uint64_t total);
	volatile sig_atomic_t cancelled;
};

/* `progress` may be NULL. */
static inline struct tl_error *tl_progress_step(struct tl_progress *progress, const char *activity,
						uint64_t done, uint64_t total)
{
	if (!progress)
		return NULL;
	if (progress->cancelled)
		return tl_error_new(TL_E_CANCELLED, "interrupted");
	if (progress->report)
		progress->report(progress, activity, done, total);
	return NULL;
}
