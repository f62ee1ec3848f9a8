#include "formats/perf/sample.h"

#include "model/model.h"

enum {
	BRANCH_ENTRY = 24,
	ABI_64 = 2,
	PREFETCH_DISTANCE = 1024
};

/* Decoding for one shape takes only such samples, and compiles to far less code. */
enum shape {
	ANY,
	BARE,
	PLAIN
};

/* Without this, a prefetch for writing is compiled as one for reading. */
#ifdef __x86_64__
#define PREFETCHES_TO_WRITE __attribute__((target("prfchw")))
#else
#define PREFETCHES_TO_WRITE
#endif

#define INLINE static inline __attribute__((always_inline))

static uint64_t words_for(uint64_t bits)
{
	return (uint64_t)__builtin_popcountll(bits);
}

INLINE uint64_t optional(struct tl_cursor *c, uint64_t present)
{
	return present ? tl_cursor_u64(c) : 0;
}

INLINE struct tl_cursor take_totals(struct tl_cursor *c, uint64_t format)
{
	struct tl_cursor start = *c;
	uint64_t members = format & TL_PERF_READ_GROUP ? tl_cursor_u64(c) : 1;
	tl_cursor_skip_array(c, words_for(format & (TL_PERF_READ_ENABLED | TL_PERF_READ_RUNNING)),
			     8);
	tl_cursor_skip_array(c, members,
			     8 + 8 * words_for(format & (TL_PERF_READ_ID | TL_PERF_READ_LOST)));
	return tl_cursor_take(&start, c->overrun ? 0 : start.left - c->left);
}

INLINE const unsigned char *take_registers(struct tl_cursor *c, uint64_t mask)
{
	uint64_t abi = tl_cursor_u64(c); /* 0 where there was no such context */
	const unsigned char *registers = abi ? tl_cursor_skip_array(c, words_for(mask), 8) : NULL;
	return abi == ABI_64 ? registers : NULL;
}

/* The fields after the raw part. Their order is not that of their bits. */
INLINE struct tl_cursor decode_tail(struct tl_cursor c, struct tl_perf_sample *sample)
{
	const struct tl_perf_attr *attr = sample->attr;
	uint64_t fields = attr->sample_type;
	if (fields & TL_PERF_HAS_BRANCH_STACK) {
		uint64_t branches = tl_cursor_u64(&c);
		optional(&c, attr->branch_type & TL_PERF_BRANCH_HW_INDEX);
		sample->branches =
			tl_cursor_take(&c, TL_MIN(branches, (uint64_t)UINT32_MAX) * BRANCH_ENTRY);
		tl_cursor_skip_array(&c, branches,
				     attr->branch_type & TL_PERF_BRANCH_COUNTERS ? 8 : 0);
	}
	sample->registers =
		fields & TL_PERF_HAS_REGS_USER ? take_registers(&c, attr->user_registers) : NULL;
	if (fields & TL_PERF_HAS_STACK_USER) {
		sample->dump_size = tl_cursor_u64(&c);
		sample->dump = tl_cursor_skip(&c, sample->dump_size);
		sample->dump_filled = optional(&c, sample->dump_size);
	}
	sample->weight = optional(&c, fields & (TL_PERF_HAS_WEIGHT | TL_PERF_HAS_WEIGHT_STRUCT));
	if (fields & TL_PERF_HAS_WEIGHT_STRUCT)
		sample->weight &= UINT32_MAX;
	sample->data_source = optional(&c, fields & TL_PERF_HAS_DATA_SRC);
	optional(&c, fields & TL_PERF_HAS_TRANSACTION);
	if (fields & TL_PERF_HAS_REGS_INTR)
		take_registers(&c, attr->interrupt_registers);
	sample->physical_address = optional(&c, fields & TL_PERF_HAS_PHYS_ADDR);
	sample->cgroup = optional(&c, fields & TL_PERF_HAS_CGROUP);
	optional(&c, fields & TL_PERF_HAS_DATA_PAGE_SIZE);
	optional(&c, fields & TL_PERF_HAS_CODE_PAGE_SIZE);
	if (fields & TL_PERF_HAS_AUX)
		tl_cursor_skip(&c, tl_cursor_u64(&c));
	return c;
}

/* The fixed fields are checked together, which lets the compiler drop each read's own check. */
INLINE struct tl_cursor word_at(struct tl_cursor record, uint8_t offset)
{
	return tl_cursor_over(record.next + offset, 8, record.big_endian);
}

INLINE uint64_t field_or(struct tl_cursor record, uint8_t offset, uint64_t if_absent)
{
	return offset ? tl_peek_u64(word_at(record, offset), 0) : if_absent;
}

INLINE bool decode_head(struct tl_cursor record, enum shape shape, struct tl_perf_sample *sample)
{
	const struct tl_perf_attr *attr = sample->attr;
	const struct tl_perf_layout *at = &attr->layout;
	if (record.left < at->end || (shape == BARE && !at->is_bare) ||
	    (shape == PLAIN && !at->is_plain))
		return false;
	if (shape != ANY && (!at->tid || !at->time || (shape == BARE ? !at->cpu : !at->ip)))
		__builtin_unreachable();
	sample->id = field_or(record, at->id, 0);
	sample->ip = field_or(record, at->ip, 0);
	sample->time = field_or(record, at->time, 0);
	sample->address = field_or(record, at->address, 0);
	sample->period = field_or(record, at->period, attr->by_frequency ? 1 : attr->rate);
	sample->pid = at->tid ? (int32_t)tl_peek_u32(word_at(record, at->tid), 0) : -1;
	sample->tid = at->tid ? (int32_t)tl_peek_u32(word_at(record, at->tid), 4) : -1;
	sample->cpu = at->cpu ? (int32_t)tl_peek_u32(word_at(record, at->cpu), 0) : -1;
	return tl_perf_pid_is_plausible(sample->pid) && tl_perf_pid_is_plausible(sample->tid) &&
	       sample->cpu >= -1 && sample->cpu <= INT16_MAX;
}

INLINE enum tl_perf_decoded decode(const struct tl_perf_events *events, struct tl_cursor record,
				   enum shape shape, struct tl_perf_sample *sample)
{
	if (record.left < TL_PERF_RECORD_HEADER + events->id_offset)
		return TL_PERF_NO_SAMPLE;
	sample->attr =
		tl_perf_event_with_id(events, field_or(record, (uint8_t)events->id_offset, 0));
	sample->mode = tl_peek_u16(word_at(record, 0), 4) & TL_PERF_MISC_MODE;
	if (!sample->attr || sample->mode >= TL_MODE_COUNT || !decode_head(record, shape, sample))
		return TL_PERF_NO_SAMPLE;
	/* Made anew: a copy of a cursor goes through memory, and stalls there. */
	size_t head = sample->attr->layout.end;
	struct tl_cursor c =
		tl_cursor_over(record.next + head, record.left - head, record.big_endian);
	uint64_t fields = shape == BARE ? TL_PERF_HAS_RAW : sample->attr->sample_type;
	if (shape == PLAIN)
		fields &= TL_PERF_HAS_CALLCHAIN;
	sample->chain = NULL;
	sample->totals.left = sample->branches.left = sample->raw.left = sample->chain_length = 0;
	sample->dump_size = sample->weight = sample->data_source = sample->physical_address = 0;
	sample->cgroup = 0;
	sample->registers = sample->dump = NULL;
	if (fields & TL_PERF_HAS_READ)
		sample->totals = take_totals(&c, sample->attr->read_format);
	if (fields & TL_PERF_HAS_CALLCHAIN) {
		uint64_t length = tl_cursor_u64(&c);
		sample->chain = tl_cursor_skip_array(&c, length, 8);
		sample->chain_length = c.overrun ? 0 : (size_t)length;
	}
	if (fields & TL_PERF_HAS_RAW)
		sample->raw = tl_cursor_take(&c, tl_cursor_u32(&c));
	if (fields & TL_PERF_TAIL_FIELDS)
		c = decode_tail(c, sample);
	sample->size = record.left - c.left;
	return c.overrun ? TL_PERF_HEAD_ONLY : TL_PERF_WHOLE_SAMPLE;
}

enum tl_perf_decoded tl_perf_sample_decode(const struct tl_perf_events *events,
					   const unsigned char *record, size_t size,
					   bool big_endian, struct tl_perf_sample *sample)
{
	/* Two copies, so that neither tests the byte order at each field. */
	return big_endian ? decode(events, tl_cursor_over(record, size, true), ANY, sample)
			  : decode(events, tl_cursor_over(record, size, false), ANY, sample);
}

/* The compiler drops the fields that a glance leaves out. */
INLINE size_t glance_at_run(const struct tl_perf_events *events, struct tl_cursor *records,
			    bool big_endian, enum shape shape, bool only_times, uint64_t time,
			    struct tl_perf_glance *glances, size_t most)
{
	const unsigned char *next = records->next;
	size_t left = records->left, count = 0;
	for (; count < most && left >= TL_PERF_RECORD_HEADER; count++) {
		struct tl_cursor header = tl_cursor_over(next, TL_PERF_RECORD_HEADER, big_endian);
		size_t size = tl_peek_u16(header, 6);
		struct tl_perf_sample sample;
		if (left > PREFETCH_DISTANCE + 64) {
			__builtin_prefetch(next + PREFETCH_DISTANCE);
			__builtin_prefetch(next + PREFETCH_DISTANCE + 64);
		}
		if (tl_peek_u32(header, 0) != TL_PERF_SAMPLE || size > left ||
		    decode(events, tl_cursor_over(next, size, big_endian), shape, &sample) !=
			    TL_PERF_WHOLE_SAMPLE ||
		    sample.attr->is_read_whole || sample.size != size ||
		    !tl_perf_time_is_near(sample.time, time))
			break;
		if (only_times) {
			tl_perf_times_prefetch(&glances[count], most - count, true);
			glances[count].attr = sample.attr;
			glances[count].time = sample.time;
			glances[count].size = (uint16_t)size;
		} else {
			if (shape != ANY)
				tl_perf_glances_prefetch(&glances[count], most - count, true);
			tl_perf_glance_at(&sample, &glances[count]);
		}
		time = sample.time;
		next += size;
		left -= size;
	}
	tl_cursor_skip(records, records->left - left);
	return count;
}

PREFETCHES_TO_WRITE static __attribute__((noinline)) size_t
glance_at_bare_run(const struct tl_perf_events *events, struct tl_cursor *records,
		   uint64_t time_before, struct tl_perf_glance *glances, size_t most)
{
	return glance_at_run(events, records, false, BARE, false, time_before, glances, most);
}

PREFETCHES_TO_WRITE static __attribute__((noinline)) size_t
glance_at_plain_run(const struct tl_perf_events *events, struct tl_cursor *records,
		    uint64_t time_before, struct tl_perf_glance *glances, size_t most)
{
	return glance_at_run(events, records, false, PLAIN, false, time_before, glances, most);
}

size_t tl_perf_glance_at_simple_run(const struct tl_perf_events *events, struct tl_cursor *records,
				    uint64_t time_before, struct tl_perf_glance *glances,
				    size_t most)
{
	size_t count = glance_at_bare_run(events, records, time_before, glances, most);
	return count ? count : glance_at_plain_run(events, records, time_before, glances, most);
}

PREFETCHES_TO_WRITE size_t tl_perf_time_run(const struct tl_perf_events *events,
					    struct tl_cursor *records, uint64_t time_before,
					    struct tl_perf_glance *glances, size_t most)
{
	size_t count =
		glance_at_run(events, records, false, BARE, true, time_before, glances, most);
	if (!count)
		count = glance_at_run(events, records, false, PLAIN, true, time_before, glances,
				      most);
	return count ? count
		     : glance_at_run(events, records, false, ANY, true, time_before, glances, most);
}

size_t tl_perf_glance_at_run(const struct tl_perf_events *events, struct tl_cursor *records,
			     uint64_t time_before, struct tl_perf_glance *glances, size_t most)
{
	if (records->big_endian)
		return glance_at_run(events, records, true, ANY, false, time_before, glances, most);
	size_t count = tl_perf_glance_at_simple_run(events, records, time_before, glances, most);
	return count ? count
		     : glance_at_run(events, records, false, ANY, false, time_before, glances,
				     most);
}

struct tl_perf_totals tl_perf_totals_of(const struct tl_perf_sample *sample)
{
	struct tl_perf_totals totals = { .next = sample->totals,
					 .read_format = sample->attr->read_format,
					 .left = sample->totals.left != 0 };
	if (totals.left && totals.read_format & TL_PERF_READ_GROUP) {
		totals.left = tl_cursor_u64(&totals.next);
		tl_cursor_skip_array(&totals.next,
				     words_for(totals.read_format &
					       (TL_PERF_READ_ENABLED | TL_PERF_READ_RUNNING)),
				     8);
		totals.read_format &= ~(uint64_t)(TL_PERF_READ_ENABLED | TL_PERF_READ_RUNNING);
	}
	return totals;
}

bool tl_perf_totals_next(struct tl_perf_totals *totals, uint64_t *value, uint64_t *id)
{
	if (!totals->left)
		return false;
	totals->left--;
	*value = tl_cursor_u64(&totals->next);
	optional(&totals->next, totals->read_format & TL_PERF_READ_ENABLED);
	optional(&totals->next, totals->read_format & TL_PERF_READ_RUNNING);
	if (totals->read_format & TL_PERF_READ_ID)
		*id = tl_cursor_u64(&totals->next);
	optional(&totals->next, totals->read_format & TL_PERF_READ_LOST);
	return !totals->next.overrun;
}
