/* Decoding SAMPLE records. */
#pragma once

#include "formats/perf/events.h"

/* Fields that the event lacks are 0, or -1 for pid, tid and cpu. Pointers lead into the record. */
struct tl_perf_sample {
	const struct tl_perf_attr *attr;
	uint64_t id, ip, time, period;
	int32_t pid, tid, cpu;
	uint8_t mode;
	uint64_t address, physical_address, weight, data_source, cgroup;
	const unsigned char *chain; /* u64 entries in the file's byte order */
	size_t chain_length;
	uint64_t dump_size, dump_filled; /* of the user stack */
	const unsigned char *dump;
	/* A u64 for each bit of the event's mask; NULL unless they are of a 64-bit task. */
	const unsigned char *registers;
	struct tl_cursor raw;	   /* empty unless the event has such a part */
	struct tl_cursor branches; /* meaningful only if the event has them */
	struct tl_cursor totals;   /* PERF_SAMPLE_READ */
	size_t size;		   /* that the fields add up to, with the header */
};

enum tl_perf_decoded {
	TL_PERF_NO_SAMPLE,
	TL_PERF_HEAD_ONLY, /* the fixed fields make sense, but a later length does not */
	TL_PERF_WHOLE_SAMPLE,
};

/* `record` starts at the header, whose size is not consulted. */
enum tl_perf_decoded tl_perf_sample_decode(const struct tl_perf_events *events,
					   const unsigned char *record, size_t size,
					   bool big_endian, struct tl_perf_sample *sample);

/* A sample in brief: enough to count it and to follow the scheduler, and all of a plain one. */
struct tl_perf_glance {
	const struct tl_perf_attr *attr;
	uint64_t time;
	uint16_t size;
	/* The rest is not set for one who asked only for times. */
	uint16_t raw_size, chain_length;
	uint8_t mode;
	bool may_be_deferred; /* false once a scout has seen that its chain ends in no cookie */
	uint64_t id, ip, period;
	int32_t pid, tid, cpu;
	const unsigned char *raw, *chain;
	struct tl_digest chain_digest; /* its low half is 0 unless a scout has made it */
};

/* Field by field: for a whole struct of this size, compilers use slow string instructions. */
static inline void tl_perf_glance_at(const struct tl_perf_sample *sample,
				     struct tl_perf_glance *restrict glance)
{
	glance->attr = sample->attr;
	glance->time = sample->time;
	glance->id = sample->id;
	glance->ip = sample->ip;
	glance->period = sample->period;
	glance->pid = sample->pid;
	glance->tid = sample->tid;
	glance->cpu = sample->cpu;
	glance->size = (uint16_t)sample->size;
	glance->raw_size = (uint16_t)sample->raw.left;
	glance->chain_length = (uint16_t)sample->chain_length;
	glance->mode = sample->mode;
	glance->raw = sample->raw.left ? sample->raw.next : NULL;
	glance->chain = sample->chain;
	glance->may_be_deferred = true;
	glance->chain_digest.low = 0;
}

enum {
	TL_PERF_GLANCES_AHEAD = 20
};

static inline __attribute__((always_inline)) void tl_perf_prefetch(const void *line, bool to_write)
{
	if (to_write)
		__builtin_prefetch(line, 1);
	else
		__builtin_prefetch(line);
}

/* For one who goes through `count` of them: they may lie in another CPU's cache. */
static inline __attribute__((always_inline)) void
tl_perf_times_prefetch(const struct tl_perf_glance *glances, size_t count, bool to_write)
{
	if (count > TL_PERF_GLANCES_AHEAD)
		tl_perf_prefetch(&glances[TL_PERF_GLANCES_AHEAD], to_write);
}

static inline __attribute__((always_inline)) void
tl_perf_glances_prefetch(const struct tl_perf_glance *glances, size_t count, bool to_write)
{
	tl_perf_times_prefetch(glances, count, to_write);
	if (count > TL_PERF_GLANCES_AHEAD)
		tl_perf_prefetch(&glances[TL_PERF_GLANCES_AHEAD].raw, to_write);
}

/* Within about a minute. CPUs' buffers are written in turn, so neighbours can be seconds apart. */
static inline bool tl_perf_time_is_near(uint64_t time, uint64_t other)
{
	const uint64_t near = (uint64_t)1 << 36;
	return time && time - other + near < 2 * near;
}

/*
 * Consumes up to `most` records, and stops before one that is not a sample, is to be read whole,
 * has a size other than that of its fields, or is not near in time to the one before it.
 */
size_t tl_perf_glance_at_run(const struct tl_perf_events *events, struct tl_cursor *records,
			     uint64_t time_before, struct tl_perf_glance *glances, size_t most);

/* The same, of plain or of bare samples in a little-endian file. */
size_t tl_perf_glance_at_simple_run(const struct tl_perf_events *events, struct tl_cursor *records,
				    uint64_t time_before, struct tl_perf_glance *glances,
				    size_t most);
/* Of any samples in such a file, only the events, times and sizes. */
size_t tl_perf_time_run(const struct tl_perf_events *events, struct tl_cursor *records,
			uint64_t time_before, struct tl_perf_glance *glances, size_t most);

/* The running totals that a sample carries for its event's group. */
struct tl_perf_totals {
	struct tl_cursor next;
	uint64_t read_format, left;
};

struct tl_perf_totals tl_perf_totals_of(const struct tl_perf_sample *sample);
/* `*id` is left alone if the totals have none. */
bool tl_perf_totals_next(struct tl_perf_totals *totals, uint64_t *value, uint64_t *id);

/* 0 for the sums of `perf record --off-cpu`, whose times are made up only to sort last. */
static inline uint64_t tl_perf_real_time(const struct tl_perf_attr *attr, uint64_t time)
{
	return time >> 32 == UINT32_MAX && tl_perf_is_bpf_output(attr) ? 0 : time;
}

static inline bool tl_perf_pid_is_plausible(int32_t pid)
{
	return pid >= -1 && pid <= TL_PERF_MAX_PID;
}
