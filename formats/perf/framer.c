#include "formats/perf/framer.h"

#include "base/room.h"

#include <ctype.h>

enum {
	RUN = 3, /* records in a row that end a search */
	LOOKAHEAD = (RUN + 1) * (TL_PERF_MAX_RECORD + 1),
	READ_SIZE =
		TL_ROOM(128 << 10, 4096), /* small enough to stay in the cache until it is parsed */
	CAPACITY = LOOKAHEAD + READ_SIZE,
	MAX_MESSAGES = 16 << 10,
	GLANCES = 128,
	MAX_HIPERF_EXCESS = 8 * 66,
	MAX_CUT_TRACE = 1 << 30,
};

static struct tl_cursor bytes_at(const struct tl_perf_framer *framer, size_t at)
{
	return tl_cursor_over(framer->buffer + at, framer->end - at, framer->big_endian);
}

static void advance(struct tl_perf_framer *framer, size_t size)
{
	framer->next += size;
	framer->offset += size;
}

static struct tl_error *report(struct tl_perf_framer *framer, enum tl_perf_damage_kind kind,
			       uint64_t offset, uint64_t size)
{
	struct tl_perf_damage damage = { .kind = kind, .offset = offset, .size = size };
	return framer->visitor.damage(framer->visitor.context, &damage);
}

static bool time_is_near(const struct tl_perf_framer *framer, uint64_t time)
{
	return tl_perf_time_is_near(time, framer->last_time);
}

static inline enum tl_perf_verdict judge_sample(const struct tl_perf_framer *framer, size_t at,
						struct tl_perf_record *record)
{
	struct tl_perf_sample *sample = &record->sample;
	if (tl_perf_sample_decode(framer->events, framer->buffer + at, record->size,
				  framer->big_endian, sample) != TL_PERF_WHOLE_SAMPLE)
		return TL_PERF_BAD;
	uint64_t fields = sample->attr->sample_type;
	/* hiperf appends the id of a stack, or leaves the room of the registers that it removed. */
	if (sample->size != record->size && framer->events->dialect == TL_DIALECT_HIPERF &&
	    record->size % 8 == 0 && record->size - sample->size <= MAX_HIPERF_EXCESS)
		return TL_PERF_DOUBTFUL;
	if (sample->size != record->size)
		return fields > TL_PERF_KNOWN_FIELDS && record->size % 8 == 0 ? TL_PERF_DOUBTFUL
									      : TL_PERF_BAD;
	if (!(fields & TL_PERF_HAS_TIME))
		return sample->ip ? TL_PERF_SOUND : TL_PERF_DOUBTFUL;
	return time_is_near(framer, sample->time) || (sample->time && !framer->last_time)
		       ? TL_PERF_SOUND
		       : TL_PERF_DOUBTFUL;
}

/* Whether a payload that runs past the end is hardware trace whose beginning can be read. */
static bool is_cut_trace(const struct tl_perf_framer *framer, const struct tl_perf_record *record)
{
	uint64_t size = tl_perf_record_payload(record);
	return record->type == TL_PERF_AUXTRACE && framer->ends_with_file && size % 8 == 0 &&
	       size <= MAX_CUT_TRACE;
}

/* Reads the record at `at`. One that is not wholly in the buffer is bad. */
static inline enum tl_perf_verdict judge(const struct tl_perf_framer *framer, size_t at,
					 struct tl_perf_record *record)
{
	struct tl_cursor bytes = bytes_at(framer, at);
	record->type = tl_cursor_u32(&bytes);
	record->misc = tl_cursor_u16(&bytes);
	record->size = tl_cursor_u16(&bytes);
	/* Field by field: a copy of the whole struct stalls on the stores just made to it. */
	record->body.next = bytes.next;
	record->body.left = bytes.left;
	record->body.big_endian = framer->big_endian;
	record->body.overrun = false;
	if (record->size < TL_PERF_RECORD_HEADER || record->size > framer->end - at)
		return TL_PERF_BAD;
	record->body.left = record->size - TL_PERF_RECORD_HEADER;
	if (record->type == TL_PERF_SAMPLE)
		return judge_sample(framer, at, record);
	if (tl_perf_record_payload(record) > framer->limit - framer->offset &&
	    !is_cut_trace(framer, record))
		return TL_PERF_BAD;
	return tl_perf_record_judge(framer->events, record);
}

/* Whether the bytes at `at` could be a record that runs past the end of the buffer. */
static bool runs_past_end(const struct tl_perf_framer *framer, size_t at)
{
	struct tl_cursor bytes = bytes_at(framer, at);
	uint32_t type = tl_peek_u32(bytes, 0);
	return bytes.left < TL_PERF_RECORD_HEADER ||
	       ((tl_perf_type_is_known(type) || tl_simpleperf_has_type(type)) &&
		tl_peek_u16(bytes, 6) > bytes.left);
}

/* The length of the whole lines of text at `at`, as `2>&1` leaves them in a pipe. */
static size_t messages_at(const struct tl_perf_framer *framer, size_t at)
{
	size_t length = 0,
	       most = framer->piped ? TL_MIN(framer->end - at, (size_t)MAX_MESSAGES) : 0;
	for (size_t i = 0; i < most; i++) {
		unsigned char byte = framer->buffer[at + i];
		if (byte >= 0x7f || (byte < ' ' && !isspace(byte)))
			break;
		/* Followed by a zero, this is the first byte of an MMAP2 record. */
		if (byte == '\n' && (i + 1 == most || framer->buffer[at + i + 1]))
			length = i + 1;
	}
	return length >= TL_PERF_RECORD_HEADER ? length : 0;
}

static bool run_starts_at(const struct tl_perf_framer *framer, size_t at, int length)
{
	for (; length > 0 && !runs_past_end(framer, at); length--) {
		struct tl_perf_record record;
		if (judge(framer, at, &record) == TL_PERF_BAD)
			return messages_at(framer, at) != 0;
		if (tl_perf_record_payload(&record))
			break;
		at += record.size;
	}
	return true;
}

static bool record_follows(const struct tl_perf_framer *framer, size_t at)
{
	return tl_peek_u32(bytes_at(framer, at), 0) == TL_PERF_SAMPLE ||
	       run_starts_at(framer, at, 1);
}

static inline struct tl_error *deliver(struct tl_perf_framer *framer, struct tl_perf_record *record)
{
	record->offset = framer->offset;
	record->decompressed = framer->decompressed;
	if (record->type == TL_PERF_SAMPLE) {
		framer->last_time = record->sample.time;
	} else {
		framer->payload_left = tl_perf_record_payload(record);
		framer->payload_of = record->type;
	}
	TL_TRY(framer->visitor.record(framer->visitor.context, record));
	advance(framer, record->size);
	return NULL;
}

/* Reads a sample whose size and fields disagree, if what follows shows which of them is right. */
static struct tl_error *salvage_sample(struct tl_perf_framer *framer, struct tl_perf_record *record,
				       bool *salvaged)
{
	size_t at = framer->next, left = framer->end - at, stated = record->size;
	struct tl_perf_sample *sample = &record->sample;
	enum tl_perf_decoded decoded = tl_perf_sample_decode(
		framer->events, framer->buffer + at, TL_MIN(left, (size_t)TL_PERF_MAX_RECORD),
		framer->big_endian, sample);
	if (decoded == TL_PERF_NO_SAMPLE ||
	    (sample->attr->sample_type & TL_PERF_HAS_TIME && framer->last_time &&
	     !time_is_near(framer, sample->time)))
		return NULL;
	if (decoded == TL_PERF_WHOLE_SAMPLE && run_starts_at(framer, at + sample->size, 2) &&
	    (sample->size == left || !runs_past_end(framer, at + sample->size))) {
		record->size = sample->size;
		TL_TRY(report(framer, TL_PERF_WRONG_SIZE, framer->offset, record->size));
	} else if (stated <= left &&
		   tl_perf_sample_decode(framer->events, framer->buffer + at, stated,
					 framer->big_endian, sample) != TL_PERF_NO_SAMPLE &&
		   run_starts_at(framer, at + stated, 2)) {
		sample->chain_length = sample->data_source = 0;
		TL_TRY(report(framer, TL_PERF_BROKEN_TAIL, framer->offset, stated));
	} else {
		return NULL;
	}
	*salvaged = true;
	return deliver(framer, record);
}

/* Only a record that is hard to get by chance ends a search. */
static bool ends_search(const struct tl_perf_framer *framer, size_t at)
{
	struct tl_perf_record record;
	uint32_t type = tl_peek_u32(bytes_at(framer, at), 0);
	if (type > TL_PERF_LAST_RECORDER_TYPE || !tl_perf_type_is_known(type))
		return false;
	enum tl_perf_verdict verdict = judge(framer, at, &record);
	if (verdict == TL_PERF_SOUND && type == TL_PERF_AUXTRACE && !record.misc)
		return true;
	if (verdict == TL_PERF_BAD || (verdict == TL_PERF_DOUBTFUL && type != TL_PERF_SAMPLE) ||
	    tl_perf_record_payload(&record))
		return false;
	if (record.type == TL_PERF_SAMPLE && framer->last_time &&
	    time_is_near(framer, record.sample.time))
		return true;
	size_t after = at + record.size;
	return (after == framer->end || !runs_past_end(framer, after)) &&
	       run_starts_at(framer, after, RUN - 1);
}

/* A size that is too large may still end at a later record. Then others lie inside this one. */
static size_t true_size(const struct tl_perf_framer *framer, const struct tl_perf_record *record)
{
	for (size_t size = TL_PERF_RECORD_HEADER; size < record->size; size += 8)
		if (ends_search(framer, framer->next + size))
			return size;
	return record->size;
}

/* Deals with a record that does not vouch for itself. */
static struct tl_error *examine(struct tl_perf_framer *framer, struct tl_perf_record *record,
				enum tl_perf_verdict verdict)
{
	size_t at = framer->next, left = framer->end - at;
	size_t size = verdict == TL_PERF_DOUBTFUL && record->type != TL_PERF_SAMPLE
			      ? true_size(framer, record)
			      : record->size;
	if (size < record->size) {
		record->size = size;
		record->body.left = size - TL_PERF_RECORD_HEADER;
		verdict = tl_perf_record_judge(framer->events, record);
		if (verdict != TL_PERF_BAD)
			TL_TRY(report(framer, TL_PERF_WRONG_SIZE, framer->offset, size));
	}
	if (verdict != TL_PERF_BAD && record_follows(framer, at + record->size))
		return deliver(framer, record);
	bool salvaged = false;
	if (record->type == TL_PERF_SAMPLE)
		TL_TRY(salvage_sample(framer, record, &salvaged));
	if (salvaged)
		return NULL;
	size_t messages = messages_at(framer, at);
	if (messages && run_starts_at(framer, at + messages, 1)) {
		advance(framer, messages);
		return report(framer, TL_PERF_MESSAGES, framer->offset - messages, messages);
	}
	framer->may_be_cut = runs_past_end(framer, at) || tl_perf_record_payload(record);
	if (tl_perf_type_is_compressed(record->type) && record->size > left) {
		/* The whole blocks in what is left of it can still be decoded. */
		record->size = left;
		TL_TRY(deliver(framer, record));
		return report(framer, TL_PERF_CUT, framer->offset, 0);
	}
	framer->searching = true;
	framer->search_start = framer->offset;
	advance(framer, 1);
	return NULL;
}

static struct tl_error *search(struct tl_perf_framer *framer)
{
	size_t at = framer->next, stop = framer->ended ? framer->end : framer->end - LOOKAHEAD + 1;
	while (at < stop && !ends_search(framer, at))
		at++;
	advance(framer, at - framer->next);
	if (at == stop && !framer->ended)
		return NULL;
	framer->searching = false;
	return report(framer, at == stop && framer->may_be_cut ? TL_PERF_CUT : TL_PERF_GARBAGE,
		      framer->search_start, framer->offset - framer->search_start);
}

static struct tl_error *pass_payload(struct tl_perf_framer *framer)
{
	struct tl_cursor piece = bytes_at(framer, framer->next);
	piece.left = (size_t)TL_MIN(framer->payload_left, (uint64_t)piece.left);
	framer->payload_left -= piece.left;
	advance(framer, piece.left);
	if (framer->payload_of == TL_PERF_AUXTRACE && framer->visitor.hardware_trace)
		return framer->visitor.hardware_trace(framer->visitor.context, piece,
						      !framer->payload_left);
	if (framer->payload_of != TL_PERF_TRACING_DATA || !framer->visitor.tracing_data)
		return NULL;
	return framer->visitor.tracing_data(framer->visitor.context, piece, !framer->payload_left);
}

static const struct tl_perf_run *scouted_run(struct tl_perf_framer *framer)
{
	const struct tl_perf_run *run =
		tl_perf_trail_at(&framer->trail, framer->buffer + framer->next);
	return run && time_is_near(framer, run->glances->time) ? run : NULL;
}

/* Passes the sound samples that come next, if any. */
static struct tl_error *glance(struct tl_perf_framer *framer)
{
	struct tl_perf_glance glances[GLANCES];
	for (size_t count = GLANCES; count == GLANCES;) {
		const struct tl_perf_run *run = scouted_run(framer);
		if (run) {
			framer->last_time = run->glances[run->count - 1].time;
			advance(framer, (size_t)(run->end - run->start));
			return framer->visitor.glances(framer->visitor.context, run->glances,
						       run->count);
		}
		struct tl_cursor records = bytes_at(framer, framer->next);
		count = tl_perf_glance_at_run(framer->events, &records, framer->last_time, glances,
					      GLANCES);
		if (!count)
			break;
		framer->last_time = glances[count - 1].time;
		TL_TRY(framer->visitor.glances(framer->visitor.context, glances, count));
		advance(framer, framer->end - framer->next - records.left);
	}
	return NULL;
}

static struct tl_error *read_records(struct tl_perf_framer *framer)
{
	while (framer->next < framer->end || framer->searching) {
		size_t left = framer->end - framer->next;
		bool sees_enough = framer->ended || left >= LOOKAHEAD;
		if (framer->payload_left) {
			TL_TRY(pass_payload(framer));
			continue;
		}
		struct tl_perf_record record;
		enum tl_perf_verdict verdict =
			framer->searching ? TL_PERF_BAD : judge(framer, framer->next, &record);
		if (verdict == TL_PERF_SOUND) {
			TL_TRY(deliver(framer, &record));
			if (framer->visitor.glances && record.type == TL_PERF_SAMPLE &&
			    !record.sample.attr->is_read_whole)
				TL_TRY(glance(framer));
		} else if (!sees_enough) {
			break;
		} else {
			TL_TRY(framer->searching ? search(framer)
						 : examine(framer, &record, verdict));
		}
	}
	return NULL;
}

struct tl_error *tl_perf_framer_room(struct tl_perf_framer *framer, unsigned char **room,
				     size_t *size)
{
	if (!framer->buffer)
		framer->buffer = framer->own_buffer = malloc(CAPACITY);
	if (!framer->buffer)
		return tl_error_nomem();
	if (framer->next) {
		framer->end -= framer->next;
		memmove(framer->buffer, framer->buffer + framer->next, framer->end);
		framer->next = 0;
	}
	*room = framer->buffer + framer->end;
	*size = READ_SIZE;
	return NULL;
}

struct tl_error *tl_perf_framer_feed(struct tl_perf_framer *framer, size_t size, bool last)
{
	framer->end += size;
	framer->ended = last;
	TL_TRY(read_records(framer));
	return last && framer->payload_left ? report(framer, TL_PERF_CUT, framer->offset, 0) : NULL;
}

struct tl_error *tl_perf_framer_borrow(struct tl_perf_framer *framer, unsigned char *bytes,
				       size_t size, bool last)
{
	_Static_assert((int)LOOKAHEAD <= (int)TL_PERF_FRAMER_HEADROOM, "what is left must fit");
	size_t left = framer->end - framer->next;
	if (left)
		memcpy(bytes - left, framer->buffer + framer->next, left);
	framer->buffer = bytes - left;
	framer->next = 0;
	framer->end = left;
	return tl_perf_framer_feed(framer, size, last);
}

void tl_perf_framer_free(struct tl_perf_framer *framer)
{
	free(framer->own_buffer);
	framer->buffer = framer->own_buffer = NULL;
}
