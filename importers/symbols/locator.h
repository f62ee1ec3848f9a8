/* Decides which file, if any, may name a module's addresses. A wrong name is worse than none. */
#pragma once

#include "importers/symbols/kallsyms.h"
#include "importers/symbols/shelf.h"

struct tl_locator {
	/* Set by the caller, who zeroes the rest. The uploads are borrowed. */
	const struct tl_upload *given; /* with --symbols */
	size_t given_count;
	const struct tl_upload *upload; /* that holds the trace */
	struct timespec trace_saved;
	struct tl_progress *progress;

	bool shelved;
	struct tl_shelf shelf;
	struct tl_kallsyms *kallsyms;
	struct tl_arena paths;
};

/* Says that the symbols of `kernel` will be asked for. */
struct tl_error *tl_locator_expect_kernel(struct tl_locator *locator,
					  const struct tl_binary *kernel);
/* Sets the binary's status, and its table if one is found. Neither may outlive the locator. */
struct tl_error *tl_locator_load(struct tl_locator *locator, struct tl_binary *binary);
void tl_locator_free(struct tl_locator *locator);
