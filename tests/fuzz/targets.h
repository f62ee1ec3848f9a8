/* One entry for each parser that we wrote. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* libFuzzer's entry. The environment's FUZZ_TARGET chooses the parser. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
