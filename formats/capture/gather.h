/* Makes a segment of some rows of a trace, with just the rows that they refer to. */
#pragma once

#include "formats/capture/segment.h"

/* Positions from 0 in each table from TL_CAPTURE_SAMPLE on. */
struct tl_selection {
	size_t first[TL_CAPTURE_TABLES], end[TL_CAPTURE_TABLES];
	bool all_events, all_modules; /* and not only those that are referred to */
};

/* Zeroed, it is ready. */
struct tl_gatherer {
	struct tl_segment segment;
	const struct tl_segment *trace;
	struct tl_places {
		uint32_t *items; /* where each row of the trace is in the segment, from 1 */
		size_t count, capacity;
	} places[TL_CAPTURE_SAMPLE];
	TL_VEC(uint32_t) path;
	struct tl_error *err;
};

/* Always takes the trace's own row, and its properties. */
struct tl_error *tl_gather(struct tl_gatherer *gatherer, const struct tl_segment *trace,
			   const struct tl_selection *selection);
void tl_gatherer_free(struct tl_gatherer *gatherer);
