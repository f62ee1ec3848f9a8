#include "formats/model/relay.h"

#define PASS_ON(member, type)                                                                      \
	static struct tl_error *pass_##member(struct tl_sink *sink, const struct type *thing)      \
	{                                                                                          \
		return tl_relay_next(sink)->member(tl_relay_next(sink), thing);                    \
	}

PASS_ON(event, tl_event)
PASS_ON(thread, tl_thread)
PASS_ON(module, tl_module)
PASS_ON(mapping, tl_mapping)
PASS_ON(function, tl_function)
PASS_ON(line, tl_line)
PASS_ON(listing, tl_listing)
PASS_ON(location, tl_location)
PASS_ON(stack, tl_stack)
PASS_ON(counter, tl_counter)
PASS_ON(log, tl_log_part)
PASS_ON(evidence, tl_evidence)
PASS_ON(end_trace, tl_trace_totals)

static struct tl_error *begin_trace(struct tl_sink *sink, const char *name, const char *format)
{
	return tl_relay_next(sink)->begin_trace(tl_relay_next(sink), name, format);
}

static struct tl_error *property(struct tl_sink *sink, const char *key, const char *value)
{
	return tl_relay_next(sink)->property(tl_relay_next(sink), key, value);
}

static struct tl_error *samples(struct tl_sink *sink, const struct tl_sample *items, size_t count)
{
	struct tl_error *err = tl_relay_next(sink)->samples(tl_relay_next(sink), items, count);
	sink->wants_flush = tl_relay_next(sink)->wants_flush;
	return err;
}

static struct tl_error *flush(struct tl_sink *sink)
{
	sink->wants_flush = false;
	return tl_relay_next(sink)->flush(tl_relay_next(sink));
}

struct tl_relay tl_relay_to(struct tl_sink *next)
{
	return (struct tl_relay){ {
					  .detail = next->detail,
					  .begin_trace = begin_trace,
					  .property = property,
					  .event = pass_event,
					  .thread = pass_thread,
					  .module = pass_module,
					  .mapping = pass_mapping,
					  .function = pass_function,
					  .line = pass_line,
					  .listing = pass_listing,
					  .location = pass_location,
					  .stack = pass_stack,
					  .samples = samples,
					  .counter = pass_counter,
					  .log = pass_log,
					  .evidence = pass_evidence,
					  .flush = flush,
					  .end_trace = pass_end_trace,
				  },
				  next };
}
