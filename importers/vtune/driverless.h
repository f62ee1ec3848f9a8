/* What VTune adds to the files of the perf that it runs where it has no driver. */
#pragma once

#include "importers/vtune/result.h"

/* Gives a surveyed .perf file's events their names and scales, from map.events. */
struct tl_error *tl_result_scale_events(struct tl_result *result, struct tl_raw *raw);
/* Sends the events and counts of a .stat.perf file. */
struct tl_error *tl_result_send_counts(struct tl_result *result, const struct tl_file *file);
