#include "builder/clock.h"

void tl_clock_observe_slowly(struct tl_clock *clock, uint64_t stamp)
{
	struct tl_clock_cluster *cluster = clock->clusters, *last = cluster + TL_CLOCK_CLUSTERS - 1;
	while (cluster < last && cluster->count && !tl_clock_cluster_is_near(cluster, stamp))
		cluster++;
	if (!tl_clock_cluster_is_near(cluster, stamp)) {
		clock->crowded_out += cluster->count;
		*cluster = (struct tl_clock_cluster){ .first = stamp, .last = stamp };
	}
	tl_clock_cluster_add(cluster, stamp);
	for (; cluster > clock->clusters && cluster[0].count > cluster[-1].count; cluster--) {
		struct tl_clock_cluster fuller = cluster[0];
		cluster[0] = cluster[-1];
		cluster[-1] = fuller;
	}
}

uint64_t tl_clock_outliers(const struct tl_clock *clock)
{
	uint64_t count = clock->crowded_out;
	for (int i = 1; i < TL_CLOCK_CLUSTERS; i++)
		count += clock->clusters[i].count;
	return count;
}
