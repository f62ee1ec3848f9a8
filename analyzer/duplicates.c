#include "analyzer/duplicates.h"

#include <inttypes.h>

#include "base/map.h"
#include "base/text.h"

enum {
	MAX_WARNINGS = 5
};

struct recording {
	struct tl_digest key;
	const char *name;
};

struct search {
	TL_MAP(struct recording) seen;
	struct tl_text description;
	size_t found;
};

/* What a copy, a capture and a store of one recording agree on. False if that is too little. */
static bool describe(const struct tl_stored_trace *trace, struct tl_text *text)
{
	bool has_data = trace->samples != 0;
	tl_text_clear(text);
	tl_text_format(text, "%s %" PRId64 " %" PRId64, trace->format, trace->duration,
		       tl_trace_number(trace, "time.origin", 0));
	for (size_t i = 0; i < trace->events.count; i++) {
		const struct tl_stored_event *event = &trace->events.items[i];
		tl_text_format(text, " %s %" PRId64 " %" PRId64 " %a", event->name,
			       tl_event_samples(event), tl_event_period(event), event->count);
		has_data |= event->count > 0 || event->whole.period;
	}
	return has_data;
}

/* `document` is NULL for traces that are only to be remembered. */
static struct tl_error *look_through(struct search *search, const struct tl_inventory *inventory,
				     struct tl_document *document)
{
	for (size_t i = 0; i < inventory->traces.count; i++) {
		const struct tl_stored_trace *trace = &inventory->traces.items[i];
		if (!describe(trace, &search->description))
			continue;
		TL_TRY(tl_text_check(&search->description));
		struct tl_digest key =
			tl_digest_of(search->description.bytes, search->description.length);
		bool is_new;
		struct recording *recording = tl_map_intern(&search->seen, &key, &is_new);
		if (!recording)
			return tl_error_nomem();
		if (is_new)
			recording->name = trace->name;
		if (is_new || !document || search->found++ >= MAX_WARNINGS)
			continue;
		/* Without times, two runs of the same length can agree in all of that. */
		if (trace->samples && trace->duration == TL_NO_TIME)
			tl_add_warning(document,
				       "%s has the same totals as %s in the store; if it is a "
				       "copy, a sum over all traces counts it twice",
				       trace->name, recording->name);
		else
			tl_add_warning(document,
				       "%s is already in the store as %s; it is there twice now, "
				       "so a sum over all traces counts it twice",
				       trace->name, recording->name);
	}
	return NULL;
}

struct tl_error *tl_warn_of_duplicates(struct tl_document *document,
				       const struct tl_inventory *existing,
				       const struct tl_inventory *added)
{
	struct search search = { 0 };
	struct tl_error *err = look_through(&search, existing, NULL);
	if (!err)
		err = look_through(&search, added, document);
	if (search.found > MAX_WARNINGS)
		tl_add_warning(document, "so are %zu more traces", search.found - MAX_WARNINGS);
	tl_map_free(&search.seen);
	tl_text_free(&search.description);
	return err;
}
