#include "analyzer/amount.h"

#include "analyzer/choose.h"

#include <math.h>
#include <stdio.h>

static bool is_in(const struct tl_stored_event *event, const char *unit)
{
	return event->unit && strcmp(event->unit, unit) == 0;
}

bool tl_is_cpu_time(const struct tl_stored_event *event)
{
	return tl_is_timed(event) && tl_measures_time(event);
}

/* Where a text prints none, each sample has the period 1. */
static bool lacks_periods(const struct tl_stored_event *event)
{
	return event->samples && !event->is_summed &&
	       (!event->period || (event->period == event->samples && tl_measures_time(event)));
}

struct tl_amount tl_amount_of(const struct tl_stored_event *event, int64_t period)
{
	struct tl_amount amount;
	char *text = amount.text;
	size_t size = sizeof amount.text;
	struct tl_short_text number = tl_grouped(period);
	if (lacks_periods(event))
		snprintf(text, size, "without periods");
	else if (tl_is_timed(event))
		snprintf(text, size, "%.*f s%s", period > 0 && period < 1000000 ? 9 : 3,
			 (double)period / 1e9, tl_is_cpu_time(event) ? " of CPU time" : "");
	else if (is_in(event, "bytes"))
		snprintf(text, size, "%s", tl_byte_size((uint64_t)period).text);
	else if (is_in(event, "count"))
		snprintf(text, size, "a count of %s", number.text);
	else if (event->unit)
		snprintf(text, size, "%s %.60s", number.text, event->unit);
	else if (event->is_summed)
		snprintf(text, size, "%s, in a unit that the file does not state", number.text);
	else
		snprintf(text, size, "about %s events", number.text);
	return amount;
}

struct tl_value tl_count_value(double count)
{
	bool is_whole = fabs(count) < 9e18 && floor(count) == count;
	return is_whole ? tl_integer((int64_t)count) : tl_real_if(isfinite(count), count);
}

const char *tl_amount_title(const struct tl_stored_event *event)
{
	if (is_in(event, "bytes"))
		return "Bytes";
	return is_in(event, "count") ? "Count" : "Weight";
}

bool tl_is_summed(const struct tl_stored_trace *trace)
{
	for (size_t i = 0; i < trace->events.count; i++)
		if (!trace->events.items[i].is_summed)
			return false;
	return trace->events.count;
}
