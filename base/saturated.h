/* For a total over traces, each of whose counts may nearly fill an int64_t. */
#pragma once

#include <stdint.h>

/* Neither is negative. */
static inline int64_t tl_saturated_sum(int64_t a, int64_t b)
{
	return a > INT64_MAX - b ? INT64_MAX : a + b;
}
