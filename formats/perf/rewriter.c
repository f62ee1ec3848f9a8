#include "formats/perf/rewriter.h"

#include "base/room.h"

enum {
	PIPE_HEADER = 16,
	FILE_HEADER = 104,
	ATTR_ENTRY = TL_PERF_KEPT_ATTR + 16,
	BUFFERED = TL_ROOM(1 << 20, 1024),
	EMPTY_TAIL = 512
};

#define MAGIC 0x32454c4946524550U /* "PERFILE2", in little-endian order */

static void put(struct tl_perf_rewriter *rewriter, uint64_t value, size_t size)
{
	tl_bytes_fixed(&rewriter->buffer,
		       rewriter->file->big_endian ? __builtin_bswap64(value) >> (64 - 8 * size)
						  : value,
		       size);
}

static uint64_t position(const struct tl_perf_rewriter *rewriter)
{
	return rewriter->written + rewriter->buffer.count;
}

static struct tl_error *drain(struct tl_perf_rewriter *rewriter)
{
	TL_TRY(tl_bytes_check(&rewriter->buffer));
	TL_TRY(tl_write_at(rewriter->fd, rewriter->written, rewriter->buffer.items,
			   rewriter->buffer.count));
	rewriter->written += rewriter->buffer.count;
	rewriter->buffer.count = 0;
	return NULL;
}

static struct tl_error *copy(struct tl_perf_rewriter *rewriter, const struct tl_source *source,
			     uint64_t offset, uint64_t size)
{
	for (size_t got = 1; size && got; offset += got, size -= got) {
		TL_TRY(drain(rewriter));
		if (!tl_bytes_grow(&rewriter->buffer, BUFFERED))
			return tl_error_nomem();
		TL_TRY(tl_source_read(source, offset, rewriter->buffer.items,
				      (size_t)TL_MIN(size, (uint64_t)BUFFERED), &got));
		rewriter->buffer.count = got;
	}
	return NULL;
}

static int by_event(const void *left, const void *right)
{
	const struct tl_perf_id *a = left, *b = right;
	return a->event != b->event ? TL_ORDER(a->event, b->event) : TL_ORDER(a->key, b->key);
}

static void put_attr(struct tl_perf_rewriter *rewriter, const struct tl_perf_attr *attr)
{
	/* perf refuses a file over a tracepoint whose format is lost, but not over a dummy. */
	bool is_orphan = attr->type == TL_PERF_TRACEPOINT &&
			 !rewriter->file->features[TL_PERF_FEATURE_TRACING_DATA].size;
	put(rewriter, is_orphan ? TL_PERF_SOFTWARE : attr->type, 4);
	/* An older perf refuses a longer attribute, and needs nothing from its end. */
	put(rewriter, TL_PERF_KEPT_ATTR, 4);
	put(rewriter, is_orphan ? TL_PERF_DUMMY_EVENT : attr->config, 8);
	tl_bytes_add(&rewriter->buffer, attr->bytes + 16, TL_PERF_KEPT_ATTR - 16);
}

static struct tl_error *put_events(struct tl_perf_rewriter *rewriter)
{
	const struct tl_perf_events *events = &rewriter->file->events;
	struct tl_perf_id *ids = calloc((size_t)events->ids.count + 1, sizeof *ids);
	if (!ids)
		return tl_error_nomem();
	for (size_t i = 0; i < events->ids.count; i++)
		ids[i] = events->ids.items[i];
	qsort(ids, events->ids.count, sizeof *ids, by_event);
	for (size_t event = 0, end = 0; event < events->attrs.count; event++) {
		size_t first = end;
		while (end < events->ids.count && ids[end].event == event)
			end++;
		put_attr(rewriter, &events->attrs.items[event]);
		put(rewriter, FILE_HEADER + events->attrs.count * ATTR_ENTRY + 8 * first, 8);
		put(rewriter, 8 * (end - first), 8);
	}
	for (size_t i = 0; i < events->ids.count; i++)
		put(rewriter, ids[i].key, 8);
	free(ids);
	return NULL;
}

struct tl_error *tl_perf_rewrite_begin(struct tl_perf_rewriter *rewriter)
{
	rewriter->written = rewriter->file->piped ? PIPE_HEADER : FILE_HEADER;
	if (!rewriter->file->piped)
		TL_TRY(put_events(rewriter));
	rewriter->data_start = position(rewriter);
	return NULL;
}

static void put_record(struct tl_perf_rewriter *rewriter, const struct tl_perf_record *record,
		       const unsigned char *body, size_t size)
{
	put(rewriter, record->type, 4);
	put(rewriter, record->misc, 2);
	put(rewriter, size, 2);
	tl_bytes_add(&rewriter->buffer, body, size - TL_PERF_RECORD_HEADER);
}

/* One whose later fields are damaged keeps its fixed ones, and the rest become empty. */
static void put_sample(struct tl_perf_rewriter *rewriter, const struct tl_perf_record *record)
{
	const struct tl_perf_file *file = rewriter->file;
	const struct tl_perf_attr *attr = record->sample.attr;
	const unsigned char *start = record->body.next - TL_PERF_RECORD_HEADER;
	struct tl_perf_sample sample;
	rewriter->samples++;
	if (tl_perf_sample_decode(&file->events, start, record->size, file->big_endian, &sample) ==
	    TL_PERF_WHOLE_SAMPLE) {
		put_record(rewriter, record, record->body.next, record->size);
		return;
	}
	unsigned char emptied[UINT8_MAX + EMPTY_TAIL] = { 0 };
	memcpy(emptied, start, attr->layout.end);
	tl_perf_sample_decode(&file->events, emptied, sizeof emptied, file->big_endian, &sample);
	/* Raw data and its size together fill a word. */
	if (attr->sample_type & TL_PERF_HAS_RAW)
		emptied[attr->layout.end + sample.totals.left +
			(attr->sample_type & TL_PERF_HAS_CALLCHAIN ? 8 : 0) +
			(file->big_endian ? 3 : 0)] = 4;
	put_record(rewriter, record, emptied + TL_PERF_RECORD_HEADER, (sample.size + 7) / 8 * 8);
}

struct tl_error *tl_perf_rewrite_record(struct tl_perf_rewriter *rewriter,
					const struct tl_perf_record *record,
					const struct tl_source *source)
{
	uint64_t payload = tl_perf_record_payload(record);
	/* perf gives up at a type that it does not know. */
	if (!tl_perf_type_is_known(record->type) || record->type > TL_PERF_FINISHED_INIT ||
	    (payload &&
	     (record->decompressed ||
	      payload > source->size - TL_MIN(source->size, record->offset + record->size))) ||
	    (record->type == TL_PERF_FINISHED_ROUND && rewriter->joins_files))
		return NULL;
	if (record->type == TL_PERF_SAMPLE)
		put_sample(rewriter, record);
	else
		put_record(rewriter, record, record->body.next, record->size);
	TL_TRY(copy(rewriter, source, record->offset + record->size, payload));
	return rewriter->buffer.count >= BUFFERED ? drain(rewriter) : NULL;
}

struct tl_error *tl_perf_rewrite_cut_trace(struct tl_perf_rewriter *rewriter,
					   const struct tl_perf_record *record,
					   const struct tl_source *source, uint64_t size)
{
	size_t padding = -size % 8;
	put(rewriter, record->type, 4);
	put(rewriter, record->misc, 2);
	put(rewriter, record->size, 2);
	put(rewriter, size + padding, 8);
	tl_bytes_add(&rewriter->buffer, record->body.next + 8, record->body.left - 8);
	TL_TRY(copy(rewriter, source, record->offset + record->size, size));
	while (padding--)
		put(rewriter, 0, 1);
	return NULL;
}

/* Returns a bit for each. The ones left out describe the old file's layout. */
static uint64_t kept_features(const struct tl_perf_file *file)
{
	uint64_t kept = 0;
	for (unsigned feature = 0; feature < TL_COUNT(file->features); feature++)
		kept |= (uint64_t)(file->features[feature].offset != 0) << feature;
	return kept & ~(uint64_t)(1 << TL_PERF_FEATURE_AUXTRACE_INDEX |
				  1 << TL_PERF_FEATURE_DIRECTORY | 1 << TL_PERF_FEATURE_COMPRESSED);
}

struct tl_error *tl_perf_rewrite_end(struct tl_perf_rewriter *rewriter,
				     const struct tl_source *source)
{
	const struct tl_perf_file *file = rewriter->file;
	/* perf takes a size of 0 for a killed recording. */
	if (position(rewriter) == rewriter->data_start)
		put_record(rewriter, &(struct tl_perf_record){ .type = TL_PERF_FINISHED_ROUND },
			   NULL, TL_PERF_RECORD_HEADER);
	uint64_t kept = kept_features(file), data_size = position(rewriter) - rewriter->data_start;
	uint64_t at = position(rewriter) + 16 * (uint64_t)__builtin_popcountll(kept);
	for (uint64_t left = kept; left; left &= left - 1) {
		put(rewriter, at, 8);
		put(rewriter, file->features[__builtin_ctzll(left)].size, 8);
		at += file->features[__builtin_ctzll(left)].size;
	}
	for (uint64_t left = kept; left; left &= left - 1)
		TL_TRY(copy(rewriter, source, file->features[__builtin_ctzll(left)].offset,
			    file->features[__builtin_ctzll(left)].size));
	TL_TRY(drain(rewriter));
	const uint64_t header[FILE_HEADER / 8] = { MAGIC,
						   file->piped ? PIPE_HEADER : FILE_HEADER,
						   ATTR_ENTRY,
						   FILE_HEADER,
						   file->events.attrs.count * ATTR_ENTRY,
						   rewriter->data_start,
						   data_size,
						   0,
						   0,
						   kept };
	rewriter->written = 0;
	for (size_t i = 0; i < header[1] / 8; i++)
		put(rewriter, header[i], 8);
	return drain(rewriter);
}

void tl_perf_rewriter_free(struct tl_perf_rewriter *rewriter)
{
	tl_bytes_free(&rewriter->buffer);
}
