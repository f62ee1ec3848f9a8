#include "analyzer/memory/latency.h"

/* Like a floating-point number with eight significant bits. */
static uint64_t lowest_in(unsigned bin)
{
	return bin < 256 ? bin : (uint64_t)(128 + bin % 128) << (bin / 128 - 1);
}

void tl_latencies_add(struct tl_latencies *latencies, uint32_t cycles, int64_t count)
{
	unsigned shift = cycles < 256 ? 0 : 24 - (unsigned)__builtin_clz(cycles);
	latencies->bins[128 * shift + (cycles >> shift)] += count;
	latencies->count += count;
}

int64_t tl_latencies_percentile(const struct tl_latencies *latencies, int percent)
{
	unsigned bin = 0;
	for (int64_t seen = latencies->bins[0]; seen * 100 < latencies->count * percent;)
		seen += latencies->bins[++bin];
	return (int64_t)lowest_in(bin);
}

int64_t tl_latencies_between(const struct tl_latencies *latencies, uint64_t from, uint64_t to)
{
	int64_t count = 0;
	for (unsigned bin = 0; bin < TL_LATENCY_BINS; bin++)
		count += lowest_in(bin) >= from && lowest_in(bin) < to ? latencies->bins[bin] : 0;
	return count;
}
