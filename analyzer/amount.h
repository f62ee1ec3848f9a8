/* What an event's periods are amounts of. */
#pragma once

#include "analyzer/inventory.h"

/* Its periods are nanoseconds, on a CPU or not. */
static inline bool tl_is_timed(const struct tl_stored_event *event)
{
	return event->unit && strcmp(event->unit, "ns") == 0;
}

bool tl_is_cpu_time(const struct tl_stored_event *event);

struct tl_amount {
	char text[128];
};

/* "1.250 s of CPU time", "about 9,000 events", "1.2 MiB" */
struct tl_amount tl_amount_of(const struct tl_stored_event *event, int64_t period);
/* A counter's value: an integer if it is whole, and null if it is no number. */
struct tl_value tl_count_value(double count);

/* Of a column of a summed event's periods, and of their sum. */
const char *tl_amount_title(const struct tl_stored_event *event);
/* Whether no event of the trace tells how many samples were drawn. */
bool tl_is_summed(const struct tl_stored_trace *trace);
