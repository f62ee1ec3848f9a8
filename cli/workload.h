/* The command that `record` runs. It is held back until the kernel is ready to sample it. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

/* Zeroed, there is none. */
struct workload {
	const char *name;
	pid_t pid;	/* 0 once it has ended */
	int go, report; /* pipes, while it is held back */
	int status;	/* as a shell gives it */
};

/* `words` ends in NULL. The command gets `signals` as its mask. */
struct tl_error *workload_fork(struct workload *workload, char *const *words,
			       const sigset_t *signals);
struct tl_error *workload_release(struct workload *workload);
bool workload_has_ended(struct workload *workload);
/* Sends the signal, waits a few seconds, and then kills it. */
void workload_stop(struct workload *workload, int signal_number);
