#include "analyzer/doctor/checks.h"

#include "analyzer/remedies.h"
#include "base/text.h"

#define BROKEN_STACKS "broken-stacks"
#define USE_FRAME_POINTERS "build with -fno-omit-frame-pointer and record with -g"

/* In percent. Stacks of two frames may be whole, so it takes more of those. */
enum {
	MOST_CUT = 50,
	MOST_SHORT = 75
};

#define CUT_SHORT "Most call stacks are cut short, and lack their outer callers."

enum {
	FULL_DUMP,
	SHORT_DUMP,
	NO_RULES,
	ASTRAY,
	LIMIT,
	ENDING_COUNT
};

static const struct ending {
	const char *property, *place;
	const char *summary, *fix; /* NULL for the usual one */
} endings[ENDING_COUNT] = {
	[FULL_DUMP] = { "stacks.ending.full_dump", "with their stack dump, which is full",
			CUT_SHORT,
			"Record with the largest stack dumps, --call-graph dwarf,65528. If that is "
			"still too little, " USE_FRAME_POINTERS "." },
	[SHORT_DUMP] = { "stacks.ending.short_dump",
			 "where the kernel stopped copying, at a stack page that was not in memory",
			 CUT_SHORT,
			 "A larger dump does not get past an unused buffer on the "
			 "stack: " USE_FRAME_POINTERS "." },
	[NO_RULES] = { "stacks.ending.no_rules", "in code without unwind information", CUT_SHORT,
		       NULL },
	[ASTRAY] = { "stacks.ending.astray",
		     "within two frames, or go on at an address that is no code" },
	[LIMIT] = { "stacks.ending.limit", "at the kernel's limit on frames", CUT_SHORT,
		    "Run sudo sysctl kernel.perf_event_max_stack=1024, and record again." },
};

static double number(const struct tl_stored_trace *trace, const char *key)
{
	return (double)tl_trace_number(trace, key, 0);
}

static bool is_most(double part, double whole, int percent)
{
	return whole >= TL_FEW_SAMPLES && part * 100 > whole * percent;
}

static bool has_short_chains(const struct tl_stored_trace *trace)
{
	return is_most(number(trace, "stacks.short"), number(trace, "stacks.user"), MOST_SHORT);
}

/* The commonest bad ending, if most stacks have one. `*percent` gets its share. */
static const struct ending *usual_ending(const struct tl_stored_trace *trace, double *percent)
{
	const struct ending *usual = endings;
	double cut = 0;
	for (const struct ending *ending = endings; ending < endings + ENDING_COUNT; ending++) {
		cut += number(trace, ending->property);
		if (number(trace, ending->property) > number(trace, usual->property))
			usual = ending;
	}
	double all = cut + number(trace, "stacks.ending.other");
	if (!is_most(cut, all, usual == &endings[ASTRAY] ? MOST_SHORT : MOST_CUT))
		return NULL;
	*percent = 100 * number(trace, usual->property) / all;
	return usual;
}

bool tl_has_broken_stacks(const struct tl_stored_trace *trace)
{
	double percent;
	return has_short_chains(trace) || usual_ending(trace, &percent);
}

const char *tl_why_stacks_end_early(const struct tl_stored_trace *trace)
{
	if (number(trace, endings[SHORT_DUMP].property) >
	    number(trace, endings[FULL_DUMP].property))
		return "the kernel stopped copying at a stack page that was not in "
		       "memory; " USE_FRAME_POINTERS;
	if (number(trace, endings[LIMIT].property) > 0)
		return "the recorder kept no more of them; raise kernel.perf_event_max_stack";
	if (strcmp(trace->format, "vtune") == 0 || strcmp(trace->format, "uprof") == 0)
		return "they are deeper than the recorder or tracelite keeps";
	return "the recorder kept no more of them; with DWARF, record with `--call-graph "
	       "dwarf,65528`";
}

struct tl_error *tl_check_stacks(const struct tl_stored_trace *trace, struct tl_findings *findings)
{
	/* A compiler's flags do nothing for generated code. */
	const char *fix = tl_remedy_words[tl_main_runtime(trace)].fix_for_stacks;
	double percent;
	const struct ending *ending = usual_ending(trace, &percent);
	if (has_short_chains(trace)) {
		TL_TRY(tl_report(findings, BROKEN_STACKS, TL_WARNING, NULL,
				 "%s: %s of %s user stacks have at most two frames", trace->name,
				 tl_grouped(tl_trace_number(trace, "stacks.short", 0)).text,
				 tl_grouped(tl_trace_number(trace, "stacks.user", 0)).text));
		return tl_prescribe(findings, BROKEN_STACKS, fix);
	}
	if (!ending)
		return NULL;
	TL_TRY(tl_report(findings, BROKEN_STACKS, TL_WARNING, ending->summary,
			 "%s: about %.0f%% of the user stacks end %s (judged by %s of them)",
			 trace->name, percent, ending->place,
			 tl_grouped(tl_trace_number(trace, "stacks.judged", 0)).text));
	if (!fix && ending == &endings[NO_RULES])
		fix = "A larger dump does not help: " USE_FRAME_POINTERS ".";
	return tl_prescribe(findings, BROKEN_STACKS, ending->fix ? ending->fix : fix);
}
