/* One perf recording on its way into a normalizer: the main file and any that continue it. */
#pragma once

#include "importers/importer.h"
#include "importers/normalize/normalizer.h"
#include "importers/perf/tally.h"

struct tl_perf_total {
	uint64_t key[2]; /* id and tid */
	uint64_t value;
};

struct tl_perf_recording {
	struct tl_import *import;
	struct tl_normalizer *normalizer;
	struct tl_perf_file file;
	TL_VEC(const struct tl_file *) parts; /* the main file is first */
	struct tl_perf_tally tally;
	TL_VEC(uint32_t) event_ids; /* the sink's, by attribute */

	const struct tl_file *part; /* being read */
	uint64_t records; /* read in this pass: the order of a recording without time stamps */
	bool in_time_order, expects_kernel;
	TL_MAP(struct tl_perf_total) totals;
};

/* The steps, in this order. `recording` is to be freed if any fails. */
struct tl_error *tl_perf_recording_open(struct tl_perf_recording *recording,
					struct tl_import *import, struct tl_file *main,
					struct tl_normalizer *normalizer);
/* The first pass. Only this and opening can refuse the recording; they send nothing. */
struct tl_error *tl_perf_recording_survey(struct tl_perf_recording *recording);
struct tl_error *tl_perf_recording_send_properties(const struct tl_perf_recording *recording);
/* Fills `event` for an attribute, with any text that it has to make in `strings`. */
struct tl_error *tl_perf_recording_describe(const struct tl_perf_recording *recording, size_t attr,
					    struct tl_arena *strings, struct tl_event *event);
/* The second pass, once `event_ids` is filled and the normalizer is started. */
struct tl_error *tl_perf_recording_send_samples(struct tl_perf_recording *recording);
void tl_perf_recording_free(struct tl_perf_recording *recording);
