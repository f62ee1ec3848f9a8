/*
 * Decodes a gzip or xz file. libarchive's own filters drop up to 64 KiB of good output at a break,
 * and that for gzip does not look at the checksum.
 */
#pragma once

#include "base/cursor.h"
#include "base/room.h"
#include "base/source.h"

#include <lzma.h>
#include <zlib.h>

enum tl_compression {
	TL_OTHER_COMPRESSION,
	TL_GZIP,
	TL_XZ
};

enum tl_compression tl_compression_of(struct tl_cursor head);

/* Zeroed before the first use. */
struct tl_inflater {
	enum tl_compression compression;
	z_stream gzip;
	lzma_stream xz;
	uint64_t at;	   /* of the next byte to fetch */
	uint64_t repeated; /* bytes of output that a second try has still to pass over */
	bool has_ended, is_cut;
	const char *damage; /* what is wrong with it, or NULL */
	unsigned char input[TL_ROOM(64 << 10, 4096)];
};

/* For any other compression it does nothing, and cannot be read. */
struct tl_error *tl_inflater_begin(struct tl_inflater *inflater, enum tl_compression compression);
/* `*got` is less than `size` only at the end, which damage is too. */
struct tl_error *tl_inflater_read(struct tl_inflater *inflater, const struct tl_source *source,
				  void *buffer, size_t size, size_t *got);
/* Harmless on a zeroed one. */
void tl_inflater_end(struct tl_inflater *inflater);
