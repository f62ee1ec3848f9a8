/*
 * Turns a recorder's time stamps into nanoseconds from the first sample. One damaged stamp must
 * not stretch the trace over years, so stamps are gathered in clusters and the fullest one wins.
 */
#pragma once

#include "model/model.h"

#define TL_CLOCK_CLUSTERS 8
/* 13 days of nanoseconds: a longer silence between samples is not believed. */
#define TL_CLOCK_MAX_GAP ((uint64_t)1 << 50)

struct tl_clock_cluster {
	uint64_t first, last, count;
};

struct tl_clock {
	struct tl_clock_cluster clusters[TL_CLOCK_CLUSTERS]; /* the fullest is first */
	uint64_t crowded_out;	     /* stamps of clusters that made room for another */
	double nanoseconds_per_tick; /* 0 if the stamps are nanoseconds */
	bool unusable;		     /* the stamps give an order, but their rate is not known */
};

void tl_clock_observe_slowly(struct tl_clock *clock, uint64_t stamp);

static inline bool tl_clock_cluster_is_near(const struct tl_clock_cluster *cluster, uint64_t stamp)
{
	return cluster->count &&
	       (stamp < cluster->first
			? cluster->first - stamp <= TL_CLOCK_MAX_GAP
			: stamp <= cluster->last || stamp - cluster->last <= TL_CLOCK_MAX_GAP);
}

static inline void tl_clock_cluster_add(struct tl_clock_cluster *cluster, uint64_t stamp)
{
	cluster->first = stamp < cluster->first ? stamp : cluster->first;
	cluster->last = stamp > cluster->last ? stamp : cluster->last;
	cluster->count++;
}

/* To be called with every sample's stamp, before any is converted. 0 is no stamp. */
static inline void tl_clock_observe(struct tl_clock *clock, uint64_t stamp)
{
	if (stamp && tl_clock_cluster_is_near(clock->clusters, stamp))
		tl_clock_cluster_add(clock->clusters, stamp);
	else if (stamp)
		tl_clock_observe_slowly(clock, stamp);
}

static inline bool tl_clock_believes(const struct tl_clock *clock, uint64_t stamp)
{
	return stamp && !clock->unusable && tl_clock_cluster_is_near(clock->clusters, stamp);
}

/* For a stamp that is believed; 0 for one shortly before the first sample. */
static inline int64_t tl_clock_convert(const struct tl_clock *clock, uint64_t stamp)
{
	uint64_t ticks = stamp > clock->clusters->first ? stamp - clock->clusters->first : 0;
	if (clock->nanoseconds_per_tick == 0)
		return ticks > INT64_MAX ? TL_NO_TIME : (int64_t)ticks;
	double nanoseconds = (double)ticks * clock->nanoseconds_per_tick;
	return nanoseconds < 9e18 ? (int64_t)nanoseconds : TL_NO_TIME;
}

/* TL_NO_TIME for a stamp that is absent or absurd. */
static inline int64_t tl_clock_time(const struct tl_clock *clock, uint64_t stamp)
{
	return tl_clock_believes(clock, stamp) ? tl_clock_convert(clock, stamp) : TL_NO_TIME;
}

static inline int64_t tl_clock_duration(const struct tl_clock *clock)
{
	return tl_clock_time(clock, clock->clusters->last);
}

/* How many of the observed stamps were absurd. */
uint64_t tl_clock_outliers(const struct tl_clock *clock);
