#include "importers/perf/fields.h"

/* NULL unless the event's samples have fields whose layout is known. */
static const struct tl_tracepoint *layout_of_fields(const struct tl_tracepoints *tracepoints,
						    const struct tl_perf_attr *attr)
{
	if (attr->type != TL_PERF_TRACEPOINT || !(attr->sample_type & TL_PERF_HAS_RAW))
		return NULL;
	return tl_tracepoint_with_id(tracepoints, attr->config);
}

struct tl_error *tl_perf_name_fields(const struct tl_tracepoints *tracepoints,
				     const struct tl_perf_attr *attr, struct tl_arena *strings,
				     struct tl_event *event)
{
	const struct tl_tracepoint *tracepoint = layout_of_fields(tracepoints, attr);
	if (!tracepoint)
		return NULL;
	struct tl_text names = { 0 };
	tl_tracepoint_add_names(tracepoint, &names);
	event->fields = tl_arena_copy(strings, tl_text_string(&names));
	return tl_error_first(tl_text_finish(&names), tl_arena_check(strings));
}

struct tl_error *tl_perf_read_fields(const struct tl_tracepoints *tracepoints,
				     const struct tl_perf_sample *sample, struct tl_text *buffer,
				     struct tl_raw_sample *raw)
{
	const struct tl_tracepoint *tracepoint = layout_of_fields(tracepoints, sample->attr);
	if (!tracepoint)
		return NULL;
	tl_text_clear(buffer);
	tl_tracepoint_add_values(tracepoint, sample->raw, buffer);
	raw->payload = buffer->bytes;
	return tl_text_check(buffer);
}
