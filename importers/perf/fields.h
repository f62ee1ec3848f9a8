/* Gives tracepoints' events the names of their fields, and their samples the values. */
#pragma once

#include "builder/raw_sample.h"
#include "formats/perf/sample.h"
#include "formats/perf/tracepoints.h"

struct tl_error *tl_perf_name_fields(const struct tl_tracepoints *tracepoints,
				     const struct tl_perf_attr *attr, struct tl_arena *strings,
				     struct tl_event *event);
/* The payload lies in `buffer`, until the next call. */
struct tl_error *tl_perf_read_fields(const struct tl_tracepoints *tracepoints,
				     const struct tl_perf_sample *sample, struct tl_text *buffer,
				     struct tl_raw_sample *raw);
