/* Turns a segment into bytes: column by column, and each byte of the numbers apart. */
#pragma once

#include <zstd.h>

#include "formats/capture/gather.h"
#include "formats/capture/header.h"

/* Zeroed, it is ready. */
struct tl_encoder {
	ZSTD_CCtx *zstd;
	TL_VEC(uint64_t) values;
	struct tl_bytes plain;
	uint64_t size; /* of what has been packed */
	struct tl_bytes result;
};

/* Fills in the version, sizes and checksum of `header`, and leaves both in `encoder->result`.
 * That is empty if the segment is past the format's limits. */
struct tl_error *tl_encode_segment(struct tl_encoder *encoder, const struct tl_gatherer *rows,
				   struct tl_segment_header header);
void tl_encoder_free(struct tl_encoder *encoder);
