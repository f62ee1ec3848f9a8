#include "importers/perf/perf.h"

#include "importers/perf/recording.h"

static struct tl_error *send_trace(struct tl_perf_recording *recording, const char *name,
				   struct tl_arena *strings)
{
	struct tl_sink *sink = recording->import->sink;
	TL_TRY(tl_perf_recording_survey(recording));
	/* `perf record --threads` writes a directory, and that is what its user calls the trace. */
	bool is_directory = recording->file.in_directory && tl_ends_with(name, "/data");
	const char *trace_name =
		tl_arena_copy_n(strings, name, strlen(name) - (is_directory ? strlen("/data") : 0));
	TL_TRY(tl_arena_check(strings));
	TL_TRY(sink->begin_trace(sink, trace_name, "perf"));
	TL_TRY(tl_perf_recording_send_properties(recording));
	for (size_t i = 0; i < recording->event_ids.count; i++) {
		struct tl_event event;
		TL_TRY(tl_perf_recording_describe(recording, i, strings, &event));
		TL_TRY(tl_normalizer_event(recording->normalizer, &event));
		recording->event_ids.items[i] = event.id;
	}
	TL_TRY(tl_normalizer_start(recording->normalizer));
	TL_TRY(tl_perf_recording_send_samples(recording));
	return tl_normalizer_finish(recording->normalizer, name,
				    tl_perf_tally_lost(&recording->tally));
}

struct tl_error *tl_perf_import(struct tl_import *import, struct tl_file *file)
{
	struct tl_normalizer *normalizer;
	TL_TRY(tl_normalizer_create(import->sink, import->locator, &normalizer));
	struct tl_perf_recording recording;
	struct tl_arena strings = { 0 };
	struct tl_error *err = tl_perf_recording_open(&recording, import, file, normalizer);
	if (!err)
		err = send_trace(&recording, file->name, &strings);
	tl_arena_free(&strings);
	tl_perf_recording_free(&recording);
	tl_normalizer_destroy(normalizer);
	return err;
}
