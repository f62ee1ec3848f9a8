#include "formats/tb7/samples.h"

#include "model/model.h"

#define END_MARK "end data section"
/* Hours of ticks. Each CPU's samples are written in turn, so they are not in time order. */
#define NEAR_IN_TIME ((uint64_t)1 << 45)

enum {
	BUFFER_SIZE = 128 << 10,
	CPU_NUMBER = 0xfff, /* the bits above it are flags */
	IS_64_BIT = 1 << 29,
	PID_IS_RAW = 1 << 30, /* else the field is an index into a table of processes */
	MAX_SELECTOR = 0x400
};

struct reader {
	const struct tl_tb7_file *file;
	const struct tl_tb7_visitor *visitor;
	uint32_t id_limit;
	uint64_t last_stamp;
	uint64_t next;	   /* the offset to read at */
	uint64_t last_end; /* of a sample; anything from there to `next` is being skipped */
	bool ended;
};

static inline bool decode(const struct reader *reader, struct tl_cursor record,
			  struct tl_tb7_sample *sample)
{
	uint16_t selector = tl_peek_u16(record, 24);
	sample->event = tl_peek_u32(record, 0);
	sample->ip = tl_peek_u64(record, 8) &
		     (tl_peek_u32(record, 36) & IS_64_BIT ? UINT64_MAX : UINT32_MAX);
	sample->in_kernel = (selector & 3) == 0;
	sample->cpu = tl_peek_u16(record, 26) & CPU_NUMBER;
	sample->tid = (int32_t)tl_peek_u32(record, 28);
	sample->pid =
		tl_peek_u32(record, 36) & PID_IS_RAW ? (int32_t)tl_peek_u32(record, 32) : TL_NO_PID;
	sample->stamp = tl_peek_u64(record, 40);
	return sample->event < reader->id_limit && selector && selector < MAX_SELECTOR &&
	       sample->stamp && sample->stamp >> 62 == 0;
}

static bool are_near(uint64_t a, uint64_t b)
{
	return a - b + NEAR_IN_TIME < 2 * NEAR_IN_TIME;
}

/* A sample is believed if the one before or after it was taken at about the same time. */
static inline bool sample_at(const struct reader *reader, const unsigned char *bytes, size_t left,
			     struct tl_tb7_sample *sample)
{
	size_t size = reader->file->samples.record_size;
	if (!decode(reader, tl_cursor_over(bytes, size, false), sample))
		return false;
	if (reader->last_stamp ? are_near(sample->stamp, reader->last_stamp)
			       : reader->next == reader->file->samples.offset)
		return true;
	struct tl_tb7_sample following;
	return left >= 2 * size &&
	       decode(reader, tl_cursor_over(bytes + size, size, false), &following) &&
	       are_near(sample->stamp, following.stamp);
}

static struct tl_error *report_skipped(const struct reader *reader)
{
	const struct tl_tb7_visitor *visitor = reader->visitor;
	/* Without a table entry, the search for the first sample crosses sound bytes. */
	bool looking_for_start = reader->file->unfinished && !reader->last_stamp;
	if (reader->next == reader->last_end || !visitor->skipped || looking_for_start)
		return NULL;
	return visitor->skipped(visitor->context, reader->last_end,
				reader->next - reader->last_end);
}

/* Reads while at least `reserve` bytes are left. */
static struct tl_error *read_buffer(struct reader *reader, const unsigned char *bytes, size_t left,
				    size_t reserve)
{
	while (left >= reserve) {
		struct tl_tb7_sample sample;
		size_t step = 1;
		if (sample_at(reader, bytes, left, &sample)) {
			step = reader->file->samples.record_size;
			sample.record = tl_cursor_over(bytes, step, false);
			sample.offset = reader->next;
			TL_TRY(report_skipped(reader));
			TL_TRY(reader->visitor->sample(reader->visitor->context, &sample));
			reader->last_stamp = sample.stamp;
			reader->last_end = reader->next + step;
		} else if (*bytes == 'e' &&
			   tl_cursor_starts_with(tl_cursor_over(bytes, left, false), END_MARK)) {
			reader->ended = true;
			break;
		}
		reader->next += step;
		bytes += step;
		left -= step;
	}
	return NULL;
}

static struct tl_error *read_all(struct reader *reader, unsigned char *buffer,
				 struct tl_progress *progress)
{
	const struct tl_tb7_section *samples = &reader->file->samples;
	uint64_t end = samples->offset + samples->size;
	while (!reader->ended) {
		size_t got;
		TL_TRY(tl_progress_step(progress, "reading", reader->next - samples->offset,
					samples->size));
		TL_TRY(tl_source_read(reader->file->source, reader->next, buffer,
				      (size_t)TL_MIN(end - reader->next, (uint64_t)BUFFER_SIZE),
				      &got));
		reader->ended = got < BUFFER_SIZE;
		TL_TRY(read_buffer(reader, buffer, got,
				   (size_t)samples->record_size * (reader->ended ? 1 : 2)));
	}
	return report_skipped(reader);
}

struct tl_error *tl_tb7_read_samples(const struct tl_tb7_file *file,
				     const struct tl_tb7_visitor *visitor,
				     struct tl_progress *progress)
{
	struct reader reader = { .file = file,
				 .visitor = visitor,
				 .next = file->samples.offset,
				 .last_end = file->samples.offset };
	for (size_t i = 0; i < file->events.count; i++)
		reader.id_limit = TL_MAX(reader.id_limit, file->events.items[i].id + 1);
	if (file->tables_damaged)
		reader.id_limit = TL_TB7_MAX_EVENTS;
	unsigned char *buffer =
		malloc((size_t)TL_MIN(file->samples.size, (uint64_t)BUFFER_SIZE) + 1);
	struct tl_error *err = buffer ? read_all(&reader, buffer, progress) : tl_error_nomem();
	free(buffer);
	return err;
}
