/* How long a recording lasted, and how much of that its threads spent on a CPU. */
#pragma once

#include "analyzer/summary/places.h"

#include <math.h>

/* Seconds, and NaN where they are not known. */
struct tl_cpu_use {
	double elapsed, cpu;
	double sampled;	 /* what `cpu` was gathered over, if that is well beyond `elapsed` */
	double estimate; /* of `cpu`, from the rate at which cycles were sampled */
	double spin, overhead, wait, dram_gb_per_second;
	/* CPUs in use, as far as the data allows. */
	double least_busy, most_busy;
	bool is_of_machine;   /* all processes were recorded */
	bool is_of_some_cpus; /* but only on the CPUs that were chosen */
	bool lacks_kernel;    /* time in the kernel was not recorded */
	bool is_partial;      /* samples were lost, skipped or left out */
};

extern const struct tl_cpu_use tl_unknown_cpu_use;

/* `running` is what switches show, or NaN. */
struct tl_cpu_use tl_cpu_use_of(const struct tl_stored_trace *trace, const struct tl_places *places,
				double running);

/* A property; NaN if the trace lacks it. */
double tl_stated_number(const struct tl_stored_trace *trace, const char *key);

/* NaN if either is not known. */
static inline double tl_cpus_busy(const struct tl_cpu_use *use, double cpu_seconds)
{
	if (use->sampled > 0)
		return cpu_seconds / use->sampled;
	return use->elapsed > 0 ? cpu_seconds / use->elapsed : NAN;
}
