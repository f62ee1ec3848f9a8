/*
 * The formulas of metrics: arithmetic, comparisons, `A if C else B`, min, max and d_ratio, as in
 * Intel's and perf's files. A value that cannot be had is NaN, and spreads. Two functions are ours:
 * first(A, B, ...) is the first that can be had, and has(A) is whether A can.
 */
#pragma once

#include "base/vec.h"

#include <stdint.h>

struct tl_expressions {
	TL_VEC(struct tl_term) terms;
};

struct tl_binding {
	/* Gives a name in a formula its number, for `value`. */
	struct tl_error *(*bind)(void *context, const char *name, uint32_t *variable);
	double (*value)(void *context, uint32_t variable);
	void *context;
};

/* `*formula` is never 0. */
struct tl_error *tl_expression_parse(struct tl_expressions *expressions, const char *text,
				     const struct tl_binding *binding, uint32_t *formula);
double tl_expression_value(const struct tl_expressions *expressions, uint32_t formula,
			   const struct tl_binding *binding);
void tl_expressions_free(struct tl_expressions *expressions);
