/* A list of findings, with one for each id however often it is found. A zeroed list is empty. */
#pragma once

#include "analyzer/doctor/rules.h"
#include "base/arena.h"
#include "base/vec.h"

#include <stdint.h>

#define TL_WHAT_TO_SEND                                                                            \
	"the recording (perf.data, or the whole result folder), the command that made it, "        \
	"and all that the profiler printed"

enum {
	TL_MAX_EVIDENCE = 8
};

/* Where evidence comes from. A log may be about any trace of its ticket. */
struct tl_origin {
	int64_t trace; /* 0 for a log, or for several traces */
	struct tl_setup setup;
	bool only_software;
};

struct tl_finding {
	const char *id;
	enum tl_severity severity;
	const char *summary;
	const struct tl_rule
		*rule; /* whose words it takes, if a line of a log is its best evidence */
	struct tl_origin origin;
	int64_t count; /* of pieces of evidence, listed or not */
	struct tl_clue {
		const char *text;
		uint64_t shape; /* equal for repeats */
		int64_t repeats;
	} evidence[TL_MAX_EVIDENCE];
	size_t listed;
	/* What the evidence itself calls for. It replaces the kind's fix, unless that is kept. */
	const char *own_fix;
	bool keeps_usual_fix;
	bool only_context; /* nothing but what could support it was found */

	/* Once the list is arranged: */
	const struct tl_finding_kind *kind, *cause;
	const char *fix;
};

/* The runs of profilers that logs show. */
struct tl_runs {
	int64_t finished, unfinished;
	const struct tl_profiler *tool; /* if the finished ones have one in common */
};

struct tl_findings {
	TL_VEC(struct tl_finding) list;
	struct tl_origin origin; /* of what is reported next */
	struct tl_setup ticket;	 /* for a finding whose own evidence does not tell */
	struct tl_runs runs;
	size_t traces; /* that were checked */
	size_t tables; /* those of them that are only printed tables */
	bool of_host;  /* a machine was, instead */
	struct tl_arena strings;
};

/* `summary` may be NULL. The most severe report's stands. The format gives the evidence. */
struct tl_error *tl_report(struct tl_findings *findings, const char *id, enum tl_severity severity,
			   const char *summary, const char *format, ...) TL_PRINTF(5, 6);
/* Adds to the fix of a finding that was reported. NULL stands for the usual one of its kind. */
struct tl_error *tl_prescribe(struct tl_findings *findings, const char *id, const char *fix);
/* For a line of a log. `unlisted` others like it were only counted. */
struct tl_error *tl_report_line(struct tl_findings *findings, const struct tl_rule *rule,
				struct tl_clue clue, int64_t unlisted);
/* Gives each its words, and puts the worst first, and each cause before its symptoms. */
void tl_findings_arrange(struct tl_findings *findings, const struct tl_rules *rules);
/* Instead, for a caller without rules: gives each its built-in summary, if it has no better one. */
struct tl_error *tl_findings_summarise(struct tl_findings *findings);
void tl_findings_free(struct tl_findings *findings);
