/* The harnesses that the fuzzer runs. seeds.py says which one each target uses. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

#include <stdlib.h>

/*
 * libFuzzer's entry. The environment's FUZZ_HARNESS chooses among those below, and FUZZ_IMPORTER
 * may name the one importer that is offered an upload.
 */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/*
 * Those up to `archive`, in uploads.c, take an upload: a line "--file NAME" begins each file of it
 * but the first, which is called "a". The others, in parsers.c, call one parser.
 */
#define EACH_HARNESS(X)                                                                            \
	X(import)                                                                                  \
	X(threads)                                                                                 \
	X(segment)                                                                                 \
	X(store)                                                                                   \
	X(pack)                                                                                    \
	X(dump)                                                                                    \
	X(repair)                                                                                  \
	X(archive)                                                                                 \
	X(tracepoints)                                                                             \
	X(spe)                                                                                     \
	X(go)                                                                                      \
	X(metrics)                                                                                 \
	X(logs)                                                                                    \
	X(rules)                                                                                   \
	X(expression)

#define DECLARE_HARNESS(name) void fuzz_##name(struct tl_cursor input);
EACH_HARNESS(DECLARE_HARNESS)

bool is_upload_spool(int fd);

static inline void must(struct tl_error *err)
{
	if (err)
		abort();
}
