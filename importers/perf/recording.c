#include "importers/perf/recording.h"

#include "formats/perf/stream.h"
#include "importers/perf/sideband.h"
#include "importers/upload/directory.h"

#include <inttypes.h>

/* `perf record --threads` says so in its header. VTune does not, but its parts are compressed. */
static struct tl_error *continues(const struct tl_perf_recording *recording,
				  const struct tl_file *sibling, bool *yes)
{
	unsigned char bytes[TL_PERF_RECORD_HEADER];
	size_t got;
	TL_TRY(tl_file_head(sibling, bytes, sizeof bytes, &got));
	struct tl_cursor head = tl_cursor_over(bytes, got, recording->file.big_endian);
	*yes = !tl_perf_probe(head) && (recording->file.in_directory || !got ||
					tl_perf_type_is_known(tl_peek_u32(head, 0)));
	return NULL;
}

static struct tl_error *claim_parts(struct tl_perf_recording *recording, const struct tl_file *main)
{
	struct tl_file_range siblings =
		tl_upload_with_prefix(recording->import->upload, main->name);
	TL_TRY(tl_vec_push(&recording->parts, main));
	for (struct tl_file *sibling = siblings.first; sibling != siblings.end; sibling++) {
		bool belongs = false;
		if (!sibling->claimed && tl_is_numbered_sibling(sibling->name, main->name))
			TL_TRY(continues(recording, sibling, &belongs));
		sibling->claimed |= belongs;
		if (belongs)
			TL_TRY(tl_vec_push(&recording->parts, sibling));
	}
	return NULL;
}

struct tl_error *tl_perf_recording_open(struct tl_perf_recording *recording,
					struct tl_import *import, struct tl_file *main,
					struct tl_normalizer *normalizer)
{
	*recording = (struct tl_perf_recording){ .import = import,
						 .normalizer = normalizer,
						 .tally.damage.sink = import->sink };
	struct tl_source source;
	TL_TRY(tl_file_open(main, &source));
	struct tl_error *err = tl_perf_file_read(&source, &recording->file);
	tl_source_close(&source);
	TL_TRY(err);
	normalizer->big_endian_chains = recording->file.big_endian;
	return claim_parts(recording, main);
}

static struct tl_error *read_parts(struct tl_perf_recording *recording,
				   struct tl_perf_visitor visitor, bool second_pass)
{
	const struct tl_perf_file *file = &recording->file;
	uint64_t size = 0;
	for (size_t i = 0; i < recording->parts.count; i++)
		size += recording->parts.items[i]->bytes.size;
	struct tl_perf_stream stream = {
		.big_endian = file->big_endian,
		.piped = file->piped,
		.events = &file->events,
		.visitor = visitor,
		.progress = recording->import->progress,
		.activity = "reading",
		/* The first pass is about a quarter of the work. */
		.work_before = second_pass ? size / 3 : 0,
		.work_total = second_pass ? size + size / 3 : 4 * size,
	};
	recording->records = 0;
	for (size_t i = 0; i < recording->parts.count; i++) {
		struct tl_source source;
		recording->part = recording->parts.items[i];
		TL_TRY(tl_file_open(recording->part, &source));
		stream.source = &source;
		stream.start = i ? 0 : file->data_start;
		stream.end = i ? recording->part->bytes.size : file->data_end;
		struct tl_error *err = tl_perf_stream_read(&stream);
		tl_source_close(&source);
		TL_TRY(err);
		stream.work_before += recording->part->bytes.size;
	}
	return NULL;
}

/* Unless every record has a time stamp, the file's order is the only one there is. */
static bool has_time_order(const struct tl_perf_events *events)
{
	const struct tl_perf_attr *first = events->attrs.items;
	return !first || (first->sample_id_all && first->sample_type & TL_PERF_HAS_TIME);
}

/* Lets the running kernel's symbols load while the records are read. */
static struct tl_error *expect_kernel(struct tl_perf_recording *recording)
{
	const struct tl_modules *modules = &recording->normalizer->modules;
	if (!modules->entries.count || !(recording->import->sink->detail & TL_DETAIL_NAMES))
		return NULL;
	struct tl_binary newest = *tl_modules_binary(modules, modules->entries.count);
	if (newest.kind != TL_BINARY_KERNEL)
		return NULL;
	recording->expects_kernel = true;
	tl_perf_find_kernel_build_id(&recording->file.metadata, &newest);
	return tl_locator_expect_kernel(recording->import->locator, &newest);
}

static struct tl_error *survey_record(void *context, const struct tl_perf_record *record)
{
	struct tl_perf_recording *recording = context;
	recording->records++;
	if (record->type == TL_PERF_SAMPLE) {
		tl_clock_observe(&recording->normalizer->clock, record->sample.time);
		return NULL;
	}
	if (record->type >= TL_PERF_ATTR)
		return tl_perf_file_add_record(&recording->file, record);
	const struct tl_perf_events *events = &recording->file.events;
	TL_TRY(tl_perf_note_change(recording->normalizer, record,
				   has_time_order(events) ? tl_perf_record_time(events, record)
							  : recording->records));
	return recording->expects_kernel ? NULL : expect_kernel(recording);
}

static struct tl_error *ignore_damage(void *context, const struct tl_perf_damage *damage)
{
	return NULL;
}

static struct tl_error *survey_parts(struct tl_perf_recording *recording)
{
	TL_TRY(read_parts(recording,
			  (struct tl_perf_visitor){ survey_record, ignore_damage, recording },
			  false));
	return tl_perf_metadata_describe_events(&recording->file.metadata, &recording->file.events);
}

struct tl_error *tl_perf_recording_survey(struct tl_perf_recording *recording)
{
	struct tl_perf_file *file = &recording->file;
	/* perf never names the idle task. */
	TL_TRY(tl_history_name(&recording->normalizer->history, 0, 0, "swapper"));
	TL_TRY(survey_parts(recording));
	if (!file->events.attrs.count)
		return tl_error_new(TL_E_CORRUPT,
				    "a perf.data stream that describes no event, and no sample can "
				    "be read without one; ask for the file again");
	recording->in_time_order = has_time_order(&file->events);
	TL_TRY(tl_vec_resize(&recording->event_ids, file->events.attrs.count));
	return tl_perf_assign_build_ids(&recording->normalizer->modules, &file->metadata);
}

struct tl_error *tl_perf_recording_send_properties(const struct tl_perf_recording *recording)
{
	static const char *const clocks[] = { [0] = "realtime",
					      [1] = "monotonic",
					      [4] = "monotonic-raw",
					      [7] = "boottime",
					      [11] = "tai" };
	struct tl_sink *sink = recording->import->sink;
	const struct tl_perf_metadata *metadata = &recording->file.metadata;
	TL_TRY(sink->property(sink, "tool.name", "perf"));
	for (size_t i = 0; i < metadata->properties.count; i++)
		TL_TRY(sink->property(sink, metadata->properties.items[i].key,
				      metadata->properties.items[i].value));
	size_t clock = (size_t)recording->file.events.attrs.items->clock;
	return sink->property(sink, "time.clock",
			      clock < TL_COUNT(clocks) && clocks[clock] ? clocks[clock] : "perf");
}

struct tl_error *tl_perf_recording_describe(const struct tl_perf_recording *recording, size_t index,
					    struct tl_arena *strings, struct tl_event *event)
{
	const struct tl_perf_attr *attr = &recording->file.events.attrs.items[index];
	struct tl_text derived = { 0 };
	tl_perf_attr_derive_name(attr, &derived);
	*event = (struct tl_event){
		.name = attr->name ? attr->name : tl_arena_copy(strings, tl_text_string(&derived)),
		.encoding = tl_arena_format(strings,
					    "type=%" PRIu32 ",config=0x%" PRIx64
					    ",config1=0x%" PRIx64 ",precise=%u",
					    attr->type, attr->config, attr->config1, attr->precise),
		.unit = attr->type == TL_PERF_SOFTWARE && attr->config <= 1 ? "ns" : NULL,
		.frequency = attr->by_frequency ? attr->rate : 0,
		.sample_after = attr->by_frequency ? 0 : attr->rate,
	};
	strings->failed |= derived.failed;
	tl_text_free(&derived);
	return tl_arena_check(strings);
}

static uint32_t event_id(const struct tl_perf_recording *recording, const struct tl_perf_attr *attr)
{
	return recording->event_ids.items[attr - recording->file.events.attrs.items];
}

/* A leader's sample carries the group's running totals: each member that advanced has a sample. */
static struct tl_error *send_group(struct tl_perf_recording *recording,
				   const struct tl_perf_sample *sample, struct tl_raw_sample *raw)
{
	struct tl_perf_totals totals = tl_perf_totals_of(sample);
	/* Each CPU has its own id, and an inherited event counts each thread apart. */
	uint64_t key[2] = { sample->id, sample->attr->inherit ? (uint64_t)sample->tid : 0 }, value;
	while (tl_perf_totals_next(&totals, &value, &key[0])) {
		const struct tl_perf_attr *member =
			tl_perf_event_with_id(&recording->file.events, key[0]);
		if (!member)
			continue;
		struct tl_perf_total *last = tl_map_intern(&recording->totals, key, NULL);
		if (!last)
			return tl_error_nomem();
		/* A total that fell was reset, or the one before it was damaged. */
		raw->period = value >= last->value     ? value - last->value
			      : member == sample->attr ? sample->period
						       : 0;
		raw->event = event_id(recording, member);
		last->value = value;
		if (raw->period)
			TL_TRY(tl_normalizer_sample(recording->normalizer, raw));
	}
	return NULL;
}

static struct tl_error *send_record(void *context, const struct tl_perf_record *record)
{
	struct tl_perf_recording *recording = context;
	const struct tl_perf_sample *sample = &record->sample;
	recording->records++;
	if (record->type != TL_PERF_SAMPLE)
		return tl_perf_tally_record(&recording->tally, recording->part->name, record,
					    &recording->normalizer->clock,
					    tl_perf_record_time(&recording->file.events, record));
	struct tl_raw_sample raw = {
		.stamp = sample->time,
		.position = !recording->in_time_order ? recording->records
			    : sample->time	      ? sample->time
						      : UINT64_MAX,
		.ip = sample->ip,
		.period = sample->period,
		.pid = sample->pid,
		.tid = sample->tid,
		.cpu = sample->cpu,
		.event = event_id(recording, sample->attr),
		.mode = record->misc & TL_PERF_MISC_MODE,
		.chain = sample->chain,
		.chain_length = sample->chain_length,
	};
	if (sample->totals.left && sample->attr->read_format & TL_PERF_READ_ID)
		return send_group(recording, sample, &raw);
	return tl_normalizer_sample(recording->normalizer, &raw);
}

static struct tl_error *send_damage(void *context, const struct tl_perf_damage *damage)
{
	struct tl_perf_recording *recording = context;
	uint64_t size = recording->part->bytes.size,
		 end = recording->part == recording->parts.items[0] ? recording->file.data_end : 0;
	return tl_perf_tally_damage(&recording->tally, recording->part->name, damage,
				    end > size ? end - size : 0);
}

struct tl_error *tl_perf_recording_send_samples(struct tl_perf_recording *recording)
{
	const struct tl_file *main = recording->parts.items[0];
	struct tl_damage_log *log = &recording->tally.damage;
	TL_TRY(read_parts(recording,
			  (struct tl_perf_visitor){ send_record, send_damage, recording }, true));
	if (recording->file.in_directory && recording->parts.count == 1 &&
	    !recording->normalizer->clock.clusters->count)
		TL_TRY(tl_damage_add(log, TL_EVIDENCE_TRUNCATED, main->name, 0, 0,
				     "its samples are in numbered files beside it, which are "
				     "missing; ask for the whole directory"));
	if (recording->file.events.attrs.count > 1 && !recording->file.events.id_offset)
		TL_TRY(tl_damage_add(log, TL_EVIDENCE_CORRUPT, main->name, 0, 0,
				     "the samples do not say which event they belong to, and are "
				     "counted for the first"));
	return tl_perf_tally_finish(&recording->tally, main->name, &recording->file,
				    main->bytes.size);
}

void tl_perf_recording_free(struct tl_perf_recording *recording)
{
	tl_perf_file_free(&recording->file);
	tl_vec_free(&recording->parts);
	tl_vec_free(&recording->event_ids);
	tl_map_free(&recording->totals);
}
