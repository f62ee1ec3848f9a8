/* Finds the segments in a capture's files, and the stretches between them that are none. */
#pragma once

#include "base/progress.h"
#include "base/source.h"
#include "base/vec.h"
#include "formats/capture/header.h"

struct tl_index_entry {
	uint32_t file; /* the caller's number for it */
	uint64_t offset, size;
	enum {
		TL_ENTRY_SEGMENT,
		TL_ENTRY_GARBAGE,
		TL_ENTRY_CUT
	} kind;
	struct tl_segment_header header; /* of a segment */
};

struct tl_capture_index {
	struct tl_index_entry *items;
	size_t count, capacity;
};

/* Adds the file's entries in their order. Refuses a newer major version. */
struct tl_error *tl_capture_index_file(struct tl_capture_index *index,
				       const struct tl_source *source, uint32_t file,
				       struct tl_progress *progress);
