/* How two recordings differ, and which differences are more than sampling noise. */
#pragma once

#include "analyzer/baseline.h"

struct tl_diff_options {
	bool inclusive;
	bool absolute; /* judges costs, not shares. Both sides must have periods, of one unit */
	size_t limit;
};

struct tl_diff {
	size_t rows, significant; /* before the limit */
	bool lacks_counts;	  /* a printed table gives too few for a test of noise */
	/* The largest significant rise: of a share in points, of a cost in percent. May be
	 * infinite. */
	double worst;
	struct tl_table table; /* the significant changes first, each part by size */
};

/* Both have all their rows, by the same keys. `diff->table` is to be freed on failure too. */
struct tl_error *tl_diff(const struct tl_side *before, const struct tl_side *after,
			 struct tl_diff_options options, struct tl_diff *diff);

/* Whether the rows have the periods that they are ranked by. */
bool tl_knows_costs(const struct tl_hotspots *hotspots);
