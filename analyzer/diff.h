/* How the shares of two recordings differ, and which differences are more than sampling noise. */
#pragma once

#include "analyzer/hotspots.h"
#include "base/text.h"

struct tl_diff {
	size_t rows, significant; /* before the limit */
	double worst;		  /* the largest significant rise, in percentage points */
	struct tl_table table;	  /* the significant changes first, each part by size */
};

/* Both have all their rows, by the same keys. `diff->table` is to be freed on failure too. */
struct tl_error *tl_diff(const struct tl_hotspots *before, const struct tl_hotspots *after,
			 bool inclusive, size_t limit, struct tl_diff *diff);

/* A function's name without what differs from build to build. */
struct tl_value tl_stable_name(const char *function, struct tl_text *scratch);
