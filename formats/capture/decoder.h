/* Reads a segment, and checks all that its users rely on. */
#pragma once

#include <zstd.h>

#include "base/source.h"
#include "formats/capture/header.h"
#include "formats/capture/segment.h"

/* Zeroed, it is ready. */
struct tl_decoder {
	bool skips_times; /* of samples, with their CPUs */
	ZSTD_DCtx *zstd;
	struct tl_bytes packed, plain;
	struct tl_segment segment; /* the last one read */
};

/* `*fault` says what is wrong with it, or is NULL. `offset` is that of the header. */
struct tl_error *tl_decode_segment(struct tl_decoder *decoder, const struct tl_source *source,
				   uint64_t offset, const struct tl_segment_header *header,
				   const char **fault);
void tl_decoder_free(struct tl_decoder *decoder);
