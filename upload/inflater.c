#include "upload/inflater.h"

#include <string.h>

#define GZIP_MAGIC "\x1f\x8b\x08"

enum {
	WITH_GZIP_HEADER = 16
};

enum tl_compression tl_compression_of(struct tl_cursor head)
{
	if (tl_cursor_starts_with(head, GZIP_MAGIC))
		return TL_GZIP;
	return tl_cursor_starts_with(head, "\3757zXZ") ? TL_XZ : TL_OTHER_COMPRESSION;
}

struct tl_error *tl_inflater_begin(struct tl_inflater *inflater, enum tl_compression compression)
{
	bool is_ready = true;
	inflater->compression = compression;
	if (compression == TL_GZIP)
		is_ready = inflateInit2(&inflater->gzip, MAX_WBITS + WITH_GZIP_HEADER) == Z_OK;
	else if (compression == TL_XZ)
		is_ready = lzma_stream_decoder(&inflater->xz, UINT64_MAX, LZMA_CONCATENATED) ==
			   LZMA_OK;
	return is_ready ? NULL : tl_error_nomem();
}

static struct tl_error *fetch(struct tl_inflater *inflater, const struct tl_source *source,
			      size_t *got)
{
	TL_TRY(tl_source_read(source, inflater->at, inflater->input, sizeof inflater->input, got));
	inflater->at += *got;
	return NULL;
}

/* Files that were joined are one. Anything else that follows is padding. */
static struct tl_error *begin_next_gzip(struct tl_inflater *inflater,
					const struct tl_source *source)
{
	char magic[sizeof GZIP_MAGIC - 1];
	size_t got;
	TL_TRY(tl_source_read(source, inflater->at - inflater->gzip.avail_in, magic, sizeof magic,
			      &got));
	inflater->has_ended = !got || memcmp(magic, GZIP_MAGIC, got) != 0;
	inflateReset(&inflater->gzip);
	return NULL;
}

static struct tl_error *read_gzip(struct tl_inflater *inflater, const struct tl_source *source,
				  void *buffer, size_t size, size_t *got)
{
	z_stream *stream = &inflater->gzip;
	stream->next_out = buffer;
	stream->avail_out = (uInt)size;
	while (stream->avail_out && !inflater->has_ended) {
		if (!stream->avail_in) {
			size_t fetched;
			TL_TRY(fetch(inflater, source, &fetched));
			stream->next_in = inflater->input;
			stream->avail_in = (uInt)fetched;
		}
		int status = inflate(stream, Z_NO_FLUSH);
		if (status == Z_MEM_ERROR)
			return tl_error_nomem();
		if (status == Z_STREAM_END) {
			TL_TRY(begin_next_gzip(inflater, source));
		} else if (status != Z_OK) {
			inflater->has_ended = true;
			inflater->is_cut = status == Z_BUF_ERROR;
			inflater->damage = stream->msg ? stream->msg : "truncated gzip input";
		}
	}
	*got = size - stream->avail_out;
	return NULL;
}

/* liblzma cannot go on after a block that fails its check, though the later ones may be sound. */
static struct tl_error *try_xz_unchecked(struct tl_inflater *inflater)
{
	inflater->repeated = inflater->xz.total_out;
	inflater->at = inflater->xz.avail_in = 0;
	inflater->has_ended = false;
	return lzma_stream_decoder(&inflater->xz, UINT64_MAX,
				   LZMA_CONCATENATED | LZMA_IGNORE_CHECK) == LZMA_OK
		       ? NULL
		       : tl_error_nomem();
}

static struct tl_error *read_xz(struct tl_inflater *inflater, const struct tl_source *source,
				void *buffer, size_t size, size_t *got)
{
	lzma_stream *stream = &inflater->xz;
	for (*got = 0; *got < size && !inflater->has_ended;) {
		if (!stream->avail_in) {
			TL_TRY(fetch(inflater, source, &stream->avail_in));
			stream->next_in = inflater->input;
		}
		size_t room = (size_t)TL_MIN((uint64_t)(size - *got),
					     inflater->repeated ? inflater->repeated : UINT64_MAX);
		stream->next_out = (uint8_t *)buffer + *got;
		stream->avail_out = room;
		lzma_ret status = lzma_code(stream, stream->avail_in ? LZMA_RUN : LZMA_FINISH);
		if (status == LZMA_MEM_ERROR)
			return tl_error_nomem();
		if (inflater->repeated)
			inflater->repeated -= room - stream->avail_out;
		else
			*got += room - stream->avail_out;
		inflater->has_ended = status != LZMA_OK;
		if (status == LZMA_OK || status == LZMA_STREAM_END || inflater->damage)
			continue;
		inflater->is_cut = status == LZMA_BUF_ERROR;
		inflater->damage = inflater->is_cut ? "truncated xz input" : "corrupt xz input";
		if (status == LZMA_DATA_ERROR)
			TL_TRY(try_xz_unchecked(inflater));
	}
	return NULL;
}

struct tl_error *tl_inflater_read(struct tl_inflater *inflater, const struct tl_source *source,
				  void *buffer, size_t size, size_t *got)
{
	return (inflater->compression == TL_GZIP ? read_gzip : read_xz)(inflater, source, buffer,
									size, got);
}

void tl_inflater_end(struct tl_inflater *inflater)
{
	inflateEnd(&inflater->gzip);
	lzma_end(&inflater->xz);
}
