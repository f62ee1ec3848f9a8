/* Trees, outlines and activity, as the formats show them that have only tables to do it with. */
#pragma once

#include "render/style.h"

enum tl_branches {
	TL_BRANCHES_NONE,
	TL_BRANCHES_ASCII,
	TL_BRANCHES_UNICODE
};

struct tl_error *tl_draw_tree(struct tl_renderer *renderer, const struct tl_part *part,
			      enum tl_branches branches);
/* `step` stands before a title once for each level below the first. */
struct tl_error *tl_draw_outline(struct tl_renderer *renderer, const struct tl_part *part,
				 const char *step);

/* The highest cell, and at least 1. */
int64_t tl_busiest_cell(const struct tl_activity *activity);
/* From 0, which only an empty cell has, to `full`. */
int tl_bar_height(int64_t cell, int64_t busiest, int full);
/* A line of marks for each row. */
tl_part_printer tl_draw_activity;
/* A row for each group and bucket, as a spreadsheet wants it. */
tl_part_printer tl_list_activity;
