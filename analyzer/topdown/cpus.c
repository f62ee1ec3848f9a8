/* Finding a CPU's row in the table of recipes.c. */
#include "analyzer/topdown/recipes.h"

#include "base/text.h"

#include <stdlib.h>
#include <strings.h>

enum {
	ARM_IMPLEMENTER = 0x41
};

static bool is_listed(const char *list, unsigned long number)
{
	for (char *end; *list; list = end + (*end == ',')) {
		unsigned long first = strtoul(list, &end, 10),
			      last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
		if (number >= first && number <= last)
			return true;
	}
	return false;
}

/* "GenuineIntel,6,63,2", "GenuineIntel-6-3F-2" with a hex model, or Arm's MIDR register. */
static bool has_id(const struct tl_cpu *cpu, const char *id)
{
	char *end;
	if (tl_starts_with(id, "0x")) {
		unsigned long long midr = strtoull(id, NULL, 16);
		return midr >> 24 == ARM_IMPLEMENTER && (midr >> 4 & 0xfff) == cpu->family &&
		       is_listed(cpu->models, (midr >> 16 & 0xf0) | (midr & 15));
	}
	const char *separator = tl_starts_with(id, cpu->vendor) ? id + strlen(cpu->vendor) : "";
	return *separator && strtoul(separator + 1, &end, 10) == cpu->family && *end &&
	       is_listed(cpu->models, strtoul(end + 1, NULL, *separator == '-' ? 16 : 10));
}

/* Events without a core type on a hybrid CPU are from one whose E-cores are off. */
static bool is_for(const struct tl_cpu *cpu, enum tl_core core)
{
	return cpu->core == TL_CORE_ANY || cpu->core == (core == TL_CORE_ANY ? TL_CORE_P : core);
}

const struct tl_cpu *tl_cpu_identify(const char *id, const char *pmu, enum tl_core core)
{
	for (const struct tl_cpu *cpu = tl_cpus; id && cpu->name; cpu++)
		if (is_for(cpu, core) && has_id(cpu, id))
			return cpu;
	for (const struct tl_cpu *cpu = tl_cpus; pmu && cpu->name; cpu++)
		if (is_for(cpu, core) && cpu->pmu && tl_starts_with(pmu, cpu->pmu))
			return cpu;
	return NULL;
}

const struct tl_cpu *tl_cpu_named(const char *name, enum tl_core core)
{
	for (const struct tl_cpu *cpu = tl_cpus; name && cpu->name; cpu++)
		if (is_for(cpu, core) && strcasecmp(name, cpu->name) == 0)
			return cpu;
	return NULL;
}
