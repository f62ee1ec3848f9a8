#include "formats/perf/stream.h"

#include <pthread.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/readahead.h"
#include "base/room.h"

/* More garbage than this from the decompressor means that it will not recover. */
#define MAX_DECOMPRESSED_GARBAGE TL_ROOM((uint64_t)64 << 20, 1024)

struct reader {
	const struct tl_perf_stream *stream;
	struct tl_readahead *blocks;
	struct tl_scout scout;
	pthread_rwlock_t events_lock;
	uint64_t edition; /* of the events */
	struct tl_perf_framer outer, inner;
	/* All compressed records continue one zstd stream, which cannot be entered midway. */
	ZSTD_DStream *zstd;
	bool zstd_broken;
	/* zstd has no checksum here, and copies damage into all that follows. */
	bool output_is_wrong;
	uint64_t broken_at, broken_until;
	bool reported_cut, is_damaged;
};

static struct tl_error *pass_on(struct reader *reader, const struct tl_perf_damage *damage)
{
	reader->is_damaged = true;
	/* A cut shows at several layers. */
	if (damage->kind == TL_PERF_CUT && reader->reported_cut)
		return NULL;
	reader->reported_cut |= damage->kind == TL_PERF_CUT;
	return reader->stream->visitor.damage(reader->stream->visitor.context, damage);
}

static void study(void *context, const struct tl_block *block, void *notes)
{
	struct reader *reader = context;
	struct tl_perf_scouted *scouted = notes;
	pthread_rwlock_rdlock(&reader->events_lock);
	scouted->edition = reader->edition;
	tl_perf_scout(reader->stream->events, tl_cursor_over(block->bytes, block->size, false),
		      reader->stream->visitor.scouting, scouted);
	pthread_rwlock_unlock(&reader->events_lock);
}

/* The recorder's own records may change the events, which outdates what was scouted with them. */
static struct tl_error *visit(struct reader *reader, const struct tl_perf_record *record)
{
	const struct tl_perf_visitor *visitor = &reader->stream->visitor;
	if (record->type < TL_PERF_ATTR || record->type == TL_PERF_FINISHED_ROUND)
		return visitor->record(visitor->context, record);
	pthread_rwlock_wrlock(&reader->events_lock);
	reader->edition++;
	reader->outer.trail = (struct tl_perf_trail){ 0 };
	struct tl_error *err = visitor->record(visitor->context, record);
	pthread_rwlock_unlock(&reader->events_lock);
	return err;
}

static struct tl_error *inner_record(void *context, const struct tl_perf_record *record)
{
	struct reader *reader = context;
	return reader->output_is_wrong ? NULL : visit(reader, record);
}

static struct tl_error *outer_glances(void *context, const struct tl_perf_glance *glances,
				      size_t count)
{
	const struct reader *reader = context;
	return reader->stream->visitor.glances(reader->stream->visitor.context, glances, count);
}

static struct tl_error *inner_glances(void *context, const struct tl_perf_glance *glances,
				      size_t count)
{
	const struct reader *reader = context;
	return reader->output_is_wrong ? NULL : outer_glances(context, glances, count);
}

static struct tl_error *inner_damage(void *context, const struct tl_perf_damage *damage)
{
	struct reader *reader = context;
	struct tl_perf_damage marked = *damage;
	marked.decompressed = true;
	if (reader->output_is_wrong || (damage->kind == TL_PERF_CUT && reader->zstd_broken))
		return NULL;
	if (damage->kind != TL_PERF_CUT) {
		reader->output_is_wrong = true;
		marked.kind = TL_PERF_UNDECODABLE;
	}
	return pass_on(reader, &marked);
}

static struct tl_error *break_zstd(struct reader *reader, uint64_t offset)
{
	reader->zstd_broken = true;
	reader->broken_at = reader->broken_until = offset;
	return tl_perf_framer_feed(&reader->inner, 0, true);
}

static struct tl_error *report_undecodable(struct reader *reader)
{
	struct tl_perf_damage damage = { .kind = TL_PERF_UNDECODABLE,
					 .offset = reader->broken_at,
					 .size = reader->broken_until - reader->broken_at };
	reader->zstd_broken = false;
	return damage.size ? pass_on(reader, &damage) : NULL;
}

static struct tl_error *decompress(struct reader *reader, struct tl_cursor data)
{
	ZSTD_inBuffer input = { .src = data.next, .size = data.left };
	for (bool more = true; more;) {
		unsigned char *room;
		ZSTD_outBuffer output = { 0 };
		TL_TRY(tl_progress_step(reader->stream->progress, reader->stream->activity,
					reader->stream->work_before + reader->outer.offset -
						reader->stream->start,
					reader->stream->work_total));
		TL_TRY(tl_perf_framer_room(&reader->inner, &room, &output.size));
		output.dst = room;
		size_t status = ZSTD_decompressStream(reader->zstd, &output, &input);
		if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
			return tl_error_nomem();
		TL_TRY(tl_perf_framer_feed(&reader->inner, output.pos, false));
		if (ZSTD_isError(status) || reader->output_is_wrong ||
		    (reader->inner.searching &&
		     reader->inner.offset - reader->inner.search_start > MAX_DECOMPRESSED_GARBAGE))
			return break_zstd(reader, reader->outer.offset);
		more = input.pos < input.size || output.pos == output.size;
	}
	return NULL;
}

static struct tl_error *outer_record(void *context, const struct tl_perf_record *record)
{
	struct reader *reader = context;
	if (record->type == TL_PERF_SAMPLE || !tl_perf_type_is_compressed(record->type))
		return visit(reader, record);
	struct tl_cursor data = record->body;
	if (record->type == TL_PERF_COMPRESSED2) {
		uint64_t size = tl_cursor_u64(&data);
		data.left = (size_t)TL_MIN(size, (uint64_t)data.left);
	}
	if (!reader->zstd)
		reader->zstd = ZSTD_createDStream();
	if (!reader->zstd)
		return tl_error_nomem();
	if (reader->zstd_broken && tl_cursor_starts_with(data, "\x28\xb5\x2f\xfd")) {
		TL_TRY(report_undecodable(reader));
		reader->output_is_wrong = false;
		ZSTD_DCtx_reset(reader->zstd, ZSTD_reset_session_only);
	}
	if (!reader->zstd_broken)
		TL_TRY(decompress(reader, data));
	reader->broken_until = reader->outer.offset + record->size;
	return NULL;
}

static struct tl_error *outer_tracing_data(void *context, struct tl_cursor piece, bool is_last)
{
	const struct reader *reader = context;
	const struct tl_perf_visitor *visitor = &reader->stream->visitor;
	return visitor->tracing_data ? visitor->tracing_data(visitor->context, piece, is_last)
				     : NULL;
}

static struct tl_error *outer_hardware_trace(void *context, struct tl_cursor piece, bool is_last)
{
	const struct reader *reader = context;
	return reader->stream->visitor.hardware_trace(reader->stream->visitor.context, piece,
						      is_last);
}

static struct tl_error *outer_damage(void *context, const struct tl_perf_damage *damage)
{
	struct reader *reader = context;
	TL_TRY(pass_on(reader, damage));
	/* With a piece missing, zstd would copy from the wrong history and so invent samples. */
	if (damage->kind == TL_PERF_GARBAGE && damage->size > TL_PERF_RECORD_HEADER &&
	    reader->zstd && !reader->zstd_broken)
		return break_zstd(reader, damage->offset + damage->size);
	return NULL;
}

static struct tl_error *read_all(struct reader *reader)
{
	const struct tl_perf_stream *stream = reader->stream;
	uint64_t at = stream->start;
	bool is_scouted = stream->visitor.scouting && !stream->big_endian;
	reader->scout = (struct tl_scout){ .study = study,
					   .notes_size = tl_perf_scouted_size,
					   .context = reader };
	TL_TRY(tl_readahead_create(stream->source, at, reader->outer.limit, TL_PERF_FRAMER_HEADROOM,
				   is_scouted ? &reader->scout : NULL, &reader->blocks));
	for (struct tl_block block = { 0 }; !block.is_last; at += block.size) {
		TL_TRY(tl_progress_step(stream->progress, stream->activity,
					stream->work_before + at - stream->start,
					stream->work_total));
		TL_TRY(tl_readahead_next(reader->blocks, &block));
		const struct tl_perf_scouted *scouted = block.notes;
		reader->outer.trail = scouted && scouted->edition == reader->edition
					      ? tl_perf_trail_of(scouted)
					      : (struct tl_perf_trail){ 0 };
		TL_TRY(tl_perf_framer_borrow(&reader->outer, block.bytes, block.size,
					     block.is_last));
	}
	if (at < stream->end)
		TL_TRY(pass_on(reader,
			       &(struct tl_perf_damage){ .kind = TL_PERF_CUT, .offset = at }));
	if (reader->zstd_broken)
		return report_undecodable(reader);
	return reader->zstd ? tl_perf_framer_feed(&reader->inner, 0, true) : NULL;
}

void tl_perf_decoder_reset(struct tl_perf_decoder *decoder)
{
	ZSTD_freeDStream(decoder->state);
	decoder->state = NULL;
}

struct tl_error *tl_perf_stream_read(const struct tl_perf_stream *stream)
{
	struct tl_perf_decoder own = { 0 }, *decoder = stream->decoder ? stream->decoder : &own;
	struct reader reader = { .stream = stream,
				 .events_lock = PTHREAD_RWLOCK_INITIALIZER,
				 .zstd = decoder->state };
	reader.inner = (struct tl_perf_framer){
		.events = stream->events,
		.visitor = { .record = inner_record,
			     .glances = stream->visitor.glances ? inner_glances : NULL,
			     .damage = inner_damage,
			     .context = &reader },
		.big_endian = stream->big_endian,
		.decompressed = true,
		.limit = UINT64_MAX,
	};
	reader.outer = (struct tl_perf_framer){
		.events = stream->events,
		.visitor = { .record = outer_record,
			     .glances = stream->visitor.glances ? outer_glances : NULL,
			     .damage = outer_damage,
			     .tracing_data = outer_tracing_data,
			     .hardware_trace =
				     stream->visitor.hardware_trace ? outer_hardware_trace : NULL,
			     .context = &reader },
		.big_endian = stream->big_endian,
		.piped = stream->piped,
		.offset = stream->start,
		.ends_with_file = stream->end >= stream->source->size,
		.limit = TL_MAX(stream->start, TL_MIN(stream->end, stream->source->size)),
	};
	struct tl_error *err = read_all(&reader);
	decoder->state = reader.zstd;
	if (decoder == &own || reader.is_damaged)
		tl_perf_decoder_reset(decoder);
	tl_readahead_destroy(reader.blocks);
	tl_perf_framer_free(&reader.outer);
	tl_perf_framer_free(&reader.inner);
	return err;
}
