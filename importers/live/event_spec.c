#include "importers/live/event_spec.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"

#define CACHE_READS(cache, result)                                                                 \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct {
	const char *name;
	uint32_t type;
	uint64_t config;
} known[] = {
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ "cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES },
	{ "cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
	{ "branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
	{ "L1-dcache-loads", CACHE_READS(L1D, ACCESS) },
	{ "L1-dcache-load-misses", CACHE_READS(L1D, MISS) },
	{ "LLC-loads", CACHE_READS(LL, ACCESS) },
	{ "LLC-load-misses", CACHE_READS(LL, MISS) },
	{ "dTLB-loads", CACHE_READS(DTLB, ACCESS) },
	{ "dTLB-load-misses", CACHE_READS(DTLB, MISS) },
	{ "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
	{ "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
	{ "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
};

static struct tl_error *parse_name(const char *spec, size_t length, struct perf_event_attr *attr)
{
	for (size_t i = 0; i < TL_COUNT(known); i++) {
		attr->type = known[i].type;
		attr->config = known[i].config;
		if (strlen(known[i].name) == length &&
		    strncasecmp(spec, known[i].name, length) == 0)
			return NULL;
	}
	char *end = NULL;
	attr->type = PERF_TYPE_RAW;
	attr->config =
		*spec == 'r' && isxdigit((unsigned char)spec[1]) ? strtoull(spec + 1, &end, 16) : 0;
	if (end == spec + length)
		return NULL;
	struct tl_text message = { 0 };
	tl_text_format(&message, "unknown event \"%s\"; choose from ", spec);
	for (size_t i = 0; i < TL_COUNT(known); i++)
		tl_text_format(&message, "%s, ", known[i].name);
	tl_text_add(&message, "or a raw code such as r01c2");
	return tl_text_to_error(&message, TL_E_USAGE);
}

struct tl_error *tl_parse_event_spec(const char *spec, struct perf_event_attr *attr)
{
	size_t length = strcspn(spec, ":");
	const char *modifiers = spec + length + (spec[length] == ':');
	TL_TRY(parse_name(spec, length, attr));
	if (modifiers[strspn(modifiers, "ukp")])
		return tl_error_new(TL_E_USAGE,
				    "\"%s\": after the colon come u for user code, k for the "
				    "kernel, and p for precision",
				    spec);
	attr->exclude_user = strchr(modifiers, 'k') && !strchr(modifiers, 'u');
	attr->exclude_kernel = strchr(modifiers, 'u') && !strchr(modifiers, 'k');
	attr->exclude_hv = strpbrk(modifiers, "uk") != NULL;
	for (const char *at = modifiers; *at; at++)
		attr->precise_ip += *at == 'p' && attr->precise_ip < 3;
	return NULL;
}
