/* A distribution of latencies, exact up to 255 cycles and to within 1% above. */
#pragma once

#include <stdint.h>

enum {
	TL_LATENCY_BINS = 128 * 26
};

struct tl_latencies {
	int64_t count;
	int64_t bins[TL_LATENCY_BINS];
};

void tl_latencies_add(struct tl_latencies *latencies, uint32_t cycles, int64_t count);
/* The smallest latency that `percent` of them do not exceed. There must be some. */
int64_t tl_latencies_percentile(const struct tl_latencies *latencies, int percent);
/* How many are at least `from` and below `to`, which are powers of two. */
int64_t tl_latencies_between(const struct tl_latencies *latencies, uint64_t from, uint64_t to);
