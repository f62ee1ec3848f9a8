/* What a JIT compiler says about the code that it made: a perf map, or a jitdump. */
#pragma once

#include "base/source.h"

/* `name` is borrowed. */
typedef struct tl_error *tl_jit_visitor(void *context, uint64_t address, uint64_t size,
					const char *name);

/* Tells the two formats apart by content. What cannot be read is skipped. */
struct tl_error *tl_jit_read(const struct tl_source *source, tl_jit_visitor *visit, void *context);
