/* A function's instructions beside their source lines and samples. */
#pragma once

#include "analyzer/subject.h"

#define TL_ANNOTATE_DETAIL (TL_DETAIL_NAMES | TL_DETAIL_LINES | TL_DETAIL_LISTINGS)

struct tl_annotation {
	const char *function, *symbol, *module;
	int64_t samples;
	double percent;	     /* of all that pass the filter */
	const char *missing; /* why there are no rows, or NULL */
	bool has_lines, has_text, is_generated;
	double loop_percent;   /* of the function, in the rows whose `hot_loop` is set */
	struct tl_table table; /* a row for each instruction; it also holds the texts above */
};

/* The hottest first. */
struct tl_annotations {
	struct tl_annotation *items;
	size_t count, capacity;
	size_t left_out; /* for the limit's sake */
};

/* Annotates at most `limit` functions that have samples and, unless it is NULL, this `name` or
 * symbol. `annotations` is to be freed on failure too. */
struct tl_error *tl_annotate(const struct tl_subject *subject, const char *name, size_t limit,
			     struct tl_annotations *annotations);
void tl_annotations_free(struct tl_annotations *annotations);
