/*
 * Rules that recognise a line of a log. A pattern is phrases joined by " ... ", which must occur in
 * that order, as whole words, in any letter case and with any spacing. "|" separates the choices
 * for a phrase, "^" at its start ties it to the line's, and "*" at its end lets the word go on.
 * Matching takes linear time.
 */
#pragma once

#include "analyzer/doctor/findings.h"

struct tl_rule {
	const char *id;
	enum tl_severity severity;
	const char *match, *unless; /* in lower case; `unless` may be NULL */
	bool only_context;	    /* it adds evidence to a finding, but does not make one */
	const struct tl_finding_kind *kind; /* filled in when the rule is loaded */
};

enum {
	TL_RULE_GATES = 4096
};

struct tl_rules {
	/* By a hash of four letters: a bit for the rules (position modulo 64) that can start so. */
	uint64_t gates[TL_RULE_GATES];
	uint64_t ungated; /* those that can start with a shorter phrase */
	TL_VEC(struct tl_rule) list;
	struct tl_arena strings;
};

/* Ends in an entry without an id. */
extern const struct tl_rule tl_built_in_rules[];

/* Fills zeroed `rules` with the built-in ones. */
struct tl_error *tl_rules_init(struct tl_rules *rules);
/* Adds those of a file; docs/triage.md has its format. */
struct tl_error *tl_rules_read(struct tl_rules *rules, const char *path);
/* `line` is at most TL_LINE_PIECE long. `number` is 0 for a message that is no line of a file. */
struct tl_error *tl_rules_apply(const struct tl_rules *rules, const char *file, uint64_t number,
				const char *line, struct tl_findings *findings);
void tl_rules_free(struct tl_rules *rules);
