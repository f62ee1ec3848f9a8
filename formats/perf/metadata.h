/* What a recording says about itself, in feature sections or in a pipe's records. */
#pragma once

#include "base/arena.h"
#include "base/bytes.h"
#include "formats/perf/records.h"
#include "formats/perf/tracepoints.h"

struct tl_perf_property {
	const char *key, *value;
};

struct tl_perf_binary {
	const char *path;
	struct tl_build_id build_id;
	bool guest;
};

/* An event's entry in EVENT_DESC, or a name that EVENT_UPDATE gave it. */
struct tl_perf_description {
	const char *name;
	struct tl_cursor attr, ids;
	bool by_position; /* may stand for the event at its own position, should the ids not tell */
};

struct tl_perf_metadata {
	struct tl_arena arena;
	TL_VEC(struct tl_perf_property) properties;
	TL_VEC(struct tl_perf_binary) binaries;
	TL_VEC(struct tl_perf_description) descriptions;
	struct tl_tracepoints tracepoints;
	struct tl_bytes tracing_data; /* of a pipe, until it is whole */
	uint32_t seen_features;
	unsigned unknown_features, damaged_features;
};

/* Consumes a length and a string that ends within it. Nonsense is an overrun, and reads as empty.
 */
const char *tl_perf_take_string(struct tl_cursor *bytes);
/* `key` is borrowed. An empty value is left out. */
struct tl_error *tl_perf_metadata_add_property(struct tl_perf_metadata *metadata, const char *key,
					       const char *value);
/* Whether a feature's content is worth loading. */
bool tl_perf_feature_is_used(uint64_t feature);
/* A section that makes no sense is counted, not an error. */
struct tl_error *tl_perf_metadata_add_feature(struct tl_perf_metadata *metadata, uint64_t feature,
					      struct tl_cursor content);
/* Takes in a FEATURE, BUILD_ID or EVENT_UPDATE record. */
struct tl_error *tl_perf_metadata_add_record(struct tl_perf_metadata *metadata,
					     const struct tl_perf_record *record);
/* Takes in the next piece of what follows a TRACING_DATA record. */
struct tl_error *tl_perf_metadata_add_tracing_data(struct tl_perf_metadata *metadata,
						   struct tl_cursor piece, bool is_last);
/* Gives the events their names, and any ids that they lack. If there are none, defines them. */
struct tl_error *tl_perf_metadata_describe_events(struct tl_perf_metadata *metadata,
						  struct tl_perf_events *events);
/* NULL if it was not recorded. */
const char *tl_perf_metadata_property(const struct tl_perf_metadata *metadata, const char *key);
void tl_perf_metadata_free(struct tl_perf_metadata *metadata);
