/* The built-in formulas and the CPUs that they are for. All of it is data; see docs/topdown.md. */
#pragma once

#include "analyzer/topdown/event_name.h"

#include <stdbool.h>

/* One way to get level 1, and what deeper nodes go with it. */
struct tl_recipe {
	const char *name;
	const char *events; /* that level 1 needs, as `perf stat -e` takes them */
	/* "name = formula" each, ending in NULL. Shares are fractions. */
	const char *const *formulas[3];
	bool unambiguous; /* every CPU with these events has this level 1 */
};

struct tl_cpu {
	const char *name; /* for --cpu-model */
	const char *vendor;
	unsigned family;    /* or an Arm part number */
	const char *models; /* such as "42,45,96-127"; for Arm, variant * 16 + revision */
	const char *pmu;    /* the start of what perf or VTune call it */
	enum tl_core core;  /* on a hybrid CPU */
	int width;	    /* slots per cycle */
	const struct tl_recipe *recipes[3];
};

struct tl_node {
	const char *name, *parent, *title;
	const char *advice; /* what it means as the bottleneck, and what to try */
	bool of_cycles;	    /* a share of clock cycles, not of slots */
};

/* Each ends in an entry without a name. Nodes stand before their children. */
extern const struct tl_cpu tl_cpus[];
extern const struct tl_node tl_nodes[];
/* For a CPU that is not known. Ends in NULL. */
extern const struct tl_recipe *const tl_all_recipes[];
/* Formulas that hold on every CPU, unless a recipe has its own. */
extern const char *const tl_common_formulas[];
/* The name of a formula, and what to say where it is true. */
extern const char *const tl_contradictions[][2], *const tl_caveats[][2];

/* `id` and `pmu` are the trace's properties, and may be NULL. NULL if the CPU is not known. */
const struct tl_cpu *tl_cpu_identify(const char *id, const char *pmu, enum tl_core core);
/* For a hybrid CPU's name, the row of `core`. */
const struct tl_cpu *tl_cpu_named(const char *name, enum tl_core core);
