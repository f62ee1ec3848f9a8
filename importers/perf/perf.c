#include "importers/perf/perf.h"

#include "importers/perf/counts.h"
#include "importers/perf/deferred.h"
#include "importers/perf/device.h"
#include "importers/perf/fields.h"
#include "importers/perf/horizon.h"
#include "importers/perf/parts.h"
#include "importers/perf/raw_sample.h"
#include "importers/perf/rotation.h"
#include "importers/perf/scheduler.h"
#include "importers/perf/show.h"
#include "importers/perf/sideband.h"
#include "importers/perf/spe.h"
#include "importers/perf/tally.h"
#include "upload/directory.h"

#include <inttypes.h>

struct running_total {
	uint64_t key[2]; /* id and tid */
	uint64_t value;
	uint64_t fallen_to; /* + 1, if the last reading was lower */
};

struct recording {
	struct tl_raw *raw;
	struct tl_perf_parts parts;
	struct tl_perf_tally tally;
	struct tl_perf_counts counts;
	struct tl_perf_deferred deferred;
	struct tl_perf_device_import device;
	struct tl_perf_scheduler *scheduler; /* NULL if it tells nothing of waits */
	struct tl_perf_horizon horizon;
	struct tl_perf_spe spe;
	struct tl_text payload;

	uint64_t records; /* read in this pass: the order of a recording without time stamps */
	uint64_t records_when_paired;
	uint64_t fallen_totals;
	bool in_time_order, expects_kernel, has_switch_records;
	/* Of a series, in the first pass: whether the file being read, or the one before it, lacks
	 * records; and whether an earlier one said what was running. */
	bool has_gap, follows_gap, knows_processes;
	uint32_t machine; /* whose stack dumps are to be unwound, or 0 */
	TL_MAP(struct running_total) totals;
};

/* Unless every record has a time stamp, the file's order is the only one there is. */
static bool has_time_order(const struct tl_perf_events *events)
{
	const struct tl_perf_attr *first = events->attrs.items;
	return !first || (first->sample_id_all && first->sample_type & TL_PERF_HAS_TIME);
}

/* `perf record -k mono` */
static bool has_monotonic_times(const struct tl_perf_events *events)
{
	for (size_t i = 0; i < events->attrs.count; i++)
		if (events->attrs.items[i].clock != CLOCK_MONOTONIC ||
		    !(events->attrs.items[i].sample_type & TL_PERF_HAS_TIME))
			return false;
	return has_time_order(events);
}

/* Otherwise its samples serve only to follow the scheduler. */
static bool is_wanted_whole(const struct recording *recording, const struct tl_perf_attr *attr)
{
	const uint64_t rich = TL_PERF_HAS_CALLCHAIN | TL_PERF_HAS_STACK_USER |
			      TL_PERF_HAS_BRANCH_STACK | TL_PERF_HAS_READ;
	if (!(recording->raw->import->sink->detail & TL_DETAIL_NO_BARE_TRACEPOINTS))
		return true;
	return attr->type == TL_PERF_TRACEPOINT ? attr->sample_type & rich
						: !tl_perf_is_dummy(attr);
}

static bool wants_names(const struct recording *recording)
{
	const struct tl_perf_events *events = &recording->parts.file.events;
	for (size_t i = 0; i < events->attrs.count; i++)
		if (is_wanted_whole(recording, &events->attrs.items[i]))
			return recording->raw->import->sink->detail & TL_DETAIL_NAMES;
	return false;
}

/* Lets the running kernel's symbols load while the records are read. */
static struct tl_error *expect_kernel(struct recording *recording)
{
	const struct tl_modules *modules = tl_builder_modules(recording->raw->builder);
	if (!modules->entries.count)
		return NULL;
	struct tl_binary newest = *tl_modules_binary(modules, modules->entries.count);
	if (newest.kind != TL_BINARY_KERNEL)
		return NULL;
	recording->expects_kernel = true;
	if (!wants_names(recording))
		return NULL;
	tl_perf_find_kernel_build_id(&recording->parts.file.metadata, &newest);
	return tl_locator_expect_kernel(recording->raw->import->locator, &newest);
}

static struct tl_raw_event *event_of(const struct recording *recording,
				     const struct tl_perf_attr *attr)
{
	return &recording->raw->events.items[attr - recording->parts.file.events.attrs.items];
}

static struct tl_error *survey_stretch(struct recording *recording,
				       const struct tl_perf_glance *glances, size_t count)
{
	struct tl_clock *clock = tl_builder_clock(recording->raw->builder);
	uint64_t earliest = UINT64_MAX;
	for (const struct tl_perf_glance *sample = glances; sample < glances + count; sample++) {
		tl_perf_times_prefetch(sample, (size_t)(glances + count - sample), false);
		event_of(recording, sample->attr)->samples++;
		tl_clock_observe(clock, tl_perf_real_time(sample->attr, sample->time));
		earliest = TL_MIN(earliest, sample->time);
	}
	recording->records += count;
	return tl_perf_horizon_note(&recording->horizon, recording->records, earliest);
}

/* Stretch by stretch, so that the horizon does not depend on the portions that they come in. */
static struct tl_error *survey_samples(void *context, const struct tl_perf_glance *glances,
				       size_t count)
{
	struct recording *recording = context;
	for (size_t done = 0, part; done < count; done += part) {
		part = TL_MIN(count - done, tl_perf_horizon_stretch_left(recording->records));
		TL_TRY(survey_stretch(recording, glances + done, part));
	}
	return NULL;
}

static uint64_t restated_at(const struct recording *recording)
{
	uint64_t start = recording->parts.current->series.start;
	return start ? start : tl_builder_clock(recording->raw->builder)->clusters->last + 1;
}

static struct tl_error *survey_record(void *context, const struct tl_perf_record *record)
{
	struct recording *recording = context;
	if (record->type == TL_PERF_SAMPLE) {
		struct tl_perf_glance glance;
		tl_perf_glance_at(&record->sample, &glance);
		return survey_samples(context, &glance, 1);
	}
	recording->records++;
	TL_TRY(tl_perf_spe_survey(&recording->spe, record));
	if (record->type >= TL_PERF_ATTR) {
		TL_TRY(tl_perf_file_add_record(&recording->parts.file, record));
		return tl_vec_resize(&recording->raw->events,
				     recording->parts.file.events.attrs.count);
	}
	const struct tl_perf_events *events = &recording->parts.file.events;
	uint64_t time = tl_perf_record_time(events, record);
	/* A program may wait long before its first sample, and after its last. */
	if (record->type == TL_PERF_SWITCH || record->type == TL_PERF_SWITCH_CPU_WIDE) {
		recording->has_switch_records = true;
		tl_clock_observe(tl_builder_clock(recording->raw->builder), time);
	}
	/* A loss puts earlier times in doubt. */
	bool is_loss = record->type == TL_PERF_LOST || record->type == TL_PERF_LOST_SAMPLES;
	if (time || is_loss)
		TL_TRY(tl_perf_horizon_note(&recording->horizon, recording->records,
					    is_loss ? 0 : time));
	recording->has_gap |= is_loss;
	if (recording->knows_processes && !time && has_time_order(events))
		return tl_perf_note_restated(recording->raw->builder, record,
					     restated_at(recording), recording->follows_gap);
	uint64_t position = has_time_order(events) ? time : recording->records;
	if (events->dialect)
		return tl_perf_device_note_change(&recording->device, recording->raw->builder,
						  &recording->parts.file, record, position);
	TL_TRY(tl_perf_note_change(recording->raw->builder, record, position));
	return recording->expects_kernel ? NULL : expect_kernel(recording);
}

static struct tl_error *survey_tracing_data(void *context, struct tl_cursor piece, bool is_last)
{
	struct recording *recording = context;
	return tl_perf_metadata_add_tracing_data(&recording->parts.file.metadata, piece, is_last);
}

static struct tl_error *read_hardware_trace(void *context, struct tl_cursor piece, bool is_last)
{
	struct recording *recording = context;
	return tl_perf_spe_feed(&recording->spe, piece, is_last);
}

static struct tl_error *survey_damage(void *context, const struct tl_perf_damage *damage)
{
	struct recording *recording = context;
	recording->horizon.is_unknown = recording->has_gap = true;
	return NULL;
}

static struct tl_error *end_survey_of_file(void *context)
{
	struct recording *recording = context;
	const struct tl_perf_parts *parts = &recording->parts;
	const struct tl_file *next = parts->current->series.next;
	struct tl_modules *modules = tl_builder_modules(recording->raw->builder);
	recording->has_gap |= parts->header->unfinished || (next && next->series.follows_hole);
	recording->follows_gap = recording->has_gap;
	recording->horizon.is_unknown |= recording->has_gap && parts->is_series;
	recording->has_gap = false;
	recording->knows_processes = next && modules->entries.count;
	/* Each file of a series lists the binaries that its own samples fell in. */
	return tl_perf_assign_build_ids(modules, &parts->header->metadata);
}

static struct tl_error *add_facts(const struct recording *recording, struct tl_facts *facts)
{
	static const char *const clocks[] = { [0] = "realtime",
					      [1] = "monotonic",
					      [4] = "monotonic-raw",
					      [7] = "boottime",
					      [11] = "tai" };
	const struct tl_perf_metadata *metadata = &recording->parts.file.metadata;
	/* Inside a VTune result, the version is that of a perf which the user never saw. */
	bool own = !tl_facts_find(facts, "tool.name");
	if (recording->parts.file.events.dialect)
		TL_TRY(tl_perf_device_add_facts(&recording->parts.file, facts));
	TL_TRY(tl_facts_add(facts, "tool.name", "perf"));
	for (size_t i = 0; i < metadata->properties.count; i++)
		if (own || strcmp(metadata->properties.items[i].key, "tool.version") != 0)
			TL_TRY(tl_facts_add(facts, metadata->properties.items[i].key,
					    metadata->properties.items[i].value));
	if (metadata->seen_features >> TL_PERF_FEATURE_STAT & 1)
		TL_TRY(tl_facts_add(facts, "why.no_samples", "perf stat only counts events"));
	const struct tl_series *series = &recording->raw->file->series;
	TL_TRY(tl_facts_add_number(facts, series->next ? "trace.files" : TL_PART_PROPERTY,
				   series->files));
	if (series->copy_of)
		TL_TRY(tl_facts_add(facts, TL_SECONDARY_PROPERTY, "a copy of another file"));
	size_t clock = (size_t)recording->parts.file.events.attrs.items->clock;
	return tl_facts_add(facts, "time.clock",
			    clock < TL_COUNT(clocks) && clocks[clock] ? clocks[clock] : "perf");
}

/* Whether glances are taken of some event whose fields a scout decodes. */
static bool is_worth_scouting(const struct tl_perf_events *events)
{
	for (size_t i = 0; i < events->attrs.count; i++) {
		const struct tl_perf_attr *attr = &events->attrs.items[i];
		if (!attr->is_read_whole &&
		    (attr->layout.is_bare || (attr->layout.is_plain && !tl_perf_is_dummy(attr))))
			return true;
	}
	return false;
}

static struct tl_error *survey(struct tl_raw *raw, struct tl_facts *facts)
{
	struct recording *recording = raw->state = calloc(1, sizeof *recording);
	if (!recording)
		return tl_error_nomem();
	*recording = (struct recording){ .raw = raw, .tally.damage.sink = raw->import->sink };
	struct tl_perf_file *file = &recording->parts.file;
	recording->spe.raw = raw;
	recording->spe.file = file;
	TL_TRY(tl_perf_parts_open(&recording->parts, raw->import->upload, raw->file));
	TL_TRY(tl_vec_resize(&raw->events, file->events.attrs.count));
	recording->parts.end_file = recording->parts.is_series ? end_survey_of_file : NULL;
	/* perf never names the idle task. */
	TL_TRY(tl_builder_name_thread(raw->builder, 0, 0, "swapper"));
	TL_TRY(tl_perf_parts_read(&recording->parts,
				  (struct tl_perf_visitor){ .record = survey_record,
							    .damage = survey_damage,
							    .glances = survey_samples,
							    .scouting = TL_PERF_SCOUT_TIMES,
							    .tracing_data = survey_tracing_data,
							    .hardware_trace = read_hardware_trace,
							    .context = recording },
				  TL_PERF_FIRST_PASS, raw->import->progress));
	TL_TRY(tl_perf_metadata_describe_events(&file->metadata, &file->events));
	if (!file->events.attrs.count)
		return tl_error_new(TL_E_CORRUPT,
				    "a perf.data stream that describes no event, and no sample can "
				    "be read without one; ask for the file again");
	recording->in_time_order = has_time_order(&file->events);
	if (has_monotonic_times(&file->events))
		tl_builder_expect_monotonic_stamps(raw->builder);
	recording->horizon.is_unknown |= file->unfinished;
	tl_perf_horizon_seal(&recording->horizon);
	TL_TRY(tl_vec_resize(&raw->events, file->events.attrs.count));
	for (size_t i = 0; i < raw->events.count; i++) {
		TL_TRY(tl_perf_describe_event(&file->events.attrs.items[i], &raw->strings,
					      &raw->events.items[i].event));
		TL_TRY(tl_perf_name_fields(&file->metadata.tracepoints,
					   &file->events.attrs.items[i], &raw->strings,
					   &raw->events.items[i].event));
	}
	/* `perf record --threads` writes a directory, and that is what its user calls the trace. */
	if (file->in_directory && tl_ends_with(raw->file->name, "/data"))
		raw->trace_name = tl_arena_copy_n(&raw->strings, raw->file->name,
						  strlen(raw->file->name) - strlen("/data"));
	TL_TRY(tl_arena_check(&raw->strings));
	if (recording->parts.is_series)
		raw->trace_name = raw->file->series.name;
	else
		TL_TRY(tl_perf_assign_build_ids(tl_builder_modules(raw->builder), &file->metadata));
	TL_TRY(tl_perf_device_name_modules(&recording->device, tl_builder_modules(raw->builder),
					   &file->device));
	recording->tally.lost_by_summary = file->device.lost;
	return add_facts(recording, facts);
}

/* A total that falls is damaged, or was reset. The next reading tells which. */
static bool advance_total(struct running_total *total, uint64_t value, uint64_t *period)
{
	if (value < total->value && total->fallen_to && value >= total->fallen_to - 1)
		total->value = total->fallen_to - 1;
	total->fallen_to = value < total->value ? value + 1 : 0;
	*period = total->fallen_to ? 0 : value - total->value;
	total->value += *period;
	return !total->fallen_to;
}

/* A leader's sample carries the group's running totals: each member that advanced has a sample. */
static struct tl_error *send_group(struct recording *recording, const struct tl_perf_sample *sample,
				   struct tl_raw_sample *raw)
{
	struct tl_perf_totals totals = tl_perf_totals_of(sample);
	const struct tl_access *access = raw->access;
	const char *payload = raw->payload;
	/* Each CPU has its own id, and an inherited event counts each thread apart. */
	uint64_t key[2] = { sample->id, sample->attr->inherit ? (uint64_t)sample->tid : 0 }, value;
	while (tl_perf_totals_next(&totals, &value, &key[0])) {
		const struct tl_perf_attr *member =
			tl_perf_event_with_id(&recording->parts.file.events, key[0]);
		if (!member)
			continue;
		struct running_total *last = tl_map_intern(&recording->totals, key, NULL);
		if (!last)
			return tl_error_nomem();
		bool rose = advance_total(last, value, &raw->period);
		recording->fallen_totals += !rose;
		/* simpleperf only adds counters to its samples. */
		if (member == sample->attr && recording->parts.file.events.dialect)
			raw->period = sample->period;
		raw->event = event_of(recording, member)->event.id;
		raw->access = member == sample->attr ? access : NULL;
		raw->payload = member == sample->attr ? payload : NULL;
		if (raw->period || !rose)
			TL_TRY(tl_perf_deferred_sample(&recording->deferred, raw));
	}
	return NULL;
}

/* Now and then, lets the builder pair the turns that nothing in the rest of the file precedes. */
static struct tl_error *pair_turns(struct recording *recording)
{
	if (recording->records - recording->records_when_paired < TL_PERF_RECORDS_PER_STRETCH ||
	    tl_perf_deferred_holds_samples(&recording->deferred))
		return NULL;
	recording->records_when_paired = recording->records;
	return tl_builder_pair_turns_before(
		recording->raw->builder,
		tl_perf_horizon_after(&recording->horizon, recording->records));
}

/* The order of a recording without time stamps is that of its records. */
static uint64_t position_of(const struct recording *recording, uint64_t time)
{
	if (!recording->in_time_order)
		return recording->records;
	return time ? time : UINT64_MAX;
}

static struct tl_error *send_plain_samples(struct recording *recording,
					   const struct tl_perf_glance *glances, size_t count)
{
	struct tl_raw_sample raw = { 0 };
	for (const struct tl_perf_glance *sample = glances; sample < glances + count; sample++) {
		tl_perf_glances_prefetch(sample, (size_t)(glances + count - sample), false);
		recording->records++;
		if (!sample->attr->is_sent_from_glance)
			continue;
		tl_perf_raw_glance(sample, &raw);
		raw.chain_digest = sample->chain_digest.low ? &sample->chain_digest : NULL;
		raw.position = position_of(recording, sample->time);
		raw.event = event_of(recording, sample->attr)->event.id;
		TL_TRY(sample->may_be_deferred ? tl_perf_deferred_sample(&recording->deferred, &raw)
					       : tl_builder_sample(recording->raw->builder, &raw));
	}
	return tl_builder_return_chains(recording->raw->builder);
}

static struct tl_error *send_glances(void *context, const struct tl_perf_glance *glances,
				     size_t count)
{
	struct recording *recording = context;
	if (!recording->scheduler)
		return send_plain_samples(recording, glances, count);
	/* Turns are paired at the same records, whatever the portions that these come in. */
	for (size_t done = 0, part; done < count; done += part) {
		TL_TRY(pair_turns(recording));
		uint64_t unpaired = recording->records - recording->records_when_paired;
		part = count - done;
		if (unpaired < TL_PERF_RECORDS_PER_STRETCH)
			part = TL_MIN(part, (size_t)(TL_PERF_RECORDS_PER_STRETCH - unpaired));
		TL_TRY(tl_perf_scheduler_glances(recording->scheduler, glances + done, part));
		recording->records += part;
	}
	return NULL;
}

static struct tl_error *send_record(void *context, const struct tl_perf_record *record)
{
	struct recording *recording = context;
	const struct tl_perf_sample *sample = &record->sample;
	if (record->type == TL_PERF_SAMPLE && !sample->attr->is_read_whole) {
		struct tl_perf_glance glance;
		tl_perf_glance_at(sample, &glance);
		return send_glances(context, &glance, 1);
	}
	if (recording->scheduler)
		TL_TRY(pair_turns(recording));
	recording->records++;
	if (recording->scheduler && record->type != TL_PERF_SAMPLE)
		TL_TRY(tl_perf_scheduler_record(recording->scheduler, record));
	if (record->type == TL_PERF_STAT || record->type == TL_PERF_STAT_ROUND)
		return tl_perf_counts_add(&recording->counts, recording->raw,
					  &recording->parts.file.events, record);
	if (record->type != TL_PERF_SAMPLE && tl_perf_spe_takes(&recording->spe, record))
		return tl_perf_spe_send(&recording->spe, record,
					recording->in_time_order ? 0 : recording->records);
	if (record->type == TL_PERF_CALLCHAIN_DEFERRED)
		return tl_perf_deferred_add_chain(&recording->deferred,
						  tl_perf_deferred_chain_decode(record));
	if (record->type != TL_PERF_SAMPLE)
		return tl_perf_tally_record(
			&recording->tally, recording->parts.current->name, record,
			tl_builder_clock(recording->raw->builder),
			tl_perf_record_time(&recording->parts.file.events, record));
	struct tl_perf_raw_sample converted;
	struct tl_raw_sample *raw = &converted.raw;
	tl_perf_raw_sample(record, recording->machine, &converted);
	if (recording->parts.file.events.dialect)
		TL_TRY(tl_perf_device_chain(&recording->device, &recording->parts.file, record,
					    raw));
	if (recording->raw->import->sink->detail & TL_DETAIL_FIELDS)
		TL_TRY(tl_perf_read_fields(&recording->parts.file.metadata.tracepoints, sample,
					   &recording->payload, raw));
	raw->position = position_of(recording, sample->time);
	raw->event = event_of(recording, sample->attr)->event.id;
	if (recording->scheduler)
		TL_TRY(tl_perf_scheduler_sample(recording->scheduler, record, raw));
	if (sample->totals.left && sample->attr->read_format & TL_PERF_READ_ID)
		return send_group(recording, sample, raw);
	return tl_perf_deferred_sample(&recording->deferred, raw);
}

static struct tl_error *send_damage(void *context, const struct tl_perf_damage *damage)
{
	struct recording *recording = context;
	uint64_t size = recording->parts.current->bytes.size,
		 end = recording->parts.header ? recording->parts.header->data_end : 0;
	bool is_end = damage->kind == TL_PERF_CUT && !recording->parts.current->series.next;
	if (recording->scheduler &&
	    (damage->kind == TL_PERF_CUT || damage->kind == TL_PERF_GARBAGE ||
	     damage->kind == TL_PERF_UNDECODABLE))
		TL_TRY(tl_perf_scheduler_damage(recording->scheduler, is_end));
	return tl_perf_tally_damage(&recording->tally, recording->parts.current->name, damage,
				    end > size && !recording->parts.file.is_caperf ? end - size
										   : 0);
}

static struct tl_error *end_file_of_series(void *context)
{
	struct recording *recording = context;
	const struct tl_file *file = recording->parts.current, *next = file->series.next;
	const struct tl_perf_file *header = recording->parts.header;
	bool has_hole = next && next->series.follows_hole;
	TL_TRY(tl_perf_tally_header(&recording->tally, file->name, header, file->bytes.size));
	if (has_hole)
		TL_TRY(tl_damage_add(&recording->tally.damage, TL_EVIDENCE_TRUNCATED, next->name, 0,
				     0,
				     "nothing was recorded for a while before it, so a file may be "
				     "missing; ask for all files of the recording"));
	return recording->scheduler && (has_hole || header->unfinished)
		       ? tl_perf_scheduler_damage(recording->scheduler, !next)
		       : NULL;
}

static struct tl_error *note_series(const struct tl_raw *raw)
{
	const struct tl_series *series = &raw->file->series;
	if (!series->name)
		return NULL;
	return tl_damage_add(&(struct tl_damage_log){ .sink = raw->import->sink }, TL_EVIDENCE_NOTE,
			     raw->file->name, 0, 0,
			     series->next ? "is the first of %zu files of `perf record "
					    "--switch-output`, read as one recording"
					  : "is one of %zu files of `perf record --switch-output`, "
					    "which questions and --join read as one recording",
			     series->files);
}

static bool lacks_a_part(const struct recording *recording)
{
	for (size_t i = 1; i < recording->parts.files.count; i++)
		if (strtoull(strrchr(recording->parts.files.items[i]->name, '.') + 1, NULL, 10) >=
		    recording->parts.files.count - 1)
			return true;
	return false;
}

static struct tl_error *create_scheduler(struct recording *recording)
{
	const struct tl_perf_file *file = &recording->parts.file;
	const char *release = tl_perf_metadata_property(&file->metadata, "os.release");
	struct tl_perf_scheduling scheduling = {
		.events = &file->events,
		.tracepoints = &file->metadata.tracepoints,
		.big_endian = file->big_endian,
		.has_switch_records = recording->has_switch_records,
		.hides_preemption = release && strverscmp(release, "4.17") < 0,
	};
	TL_TRY(tl_perf_scheduler_create(recording->raw->builder, scheduling,
					&recording->scheduler));
	/* With a buffer missing from the start, no wait is certain. */
	return recording->scheduler && file->in_directory && lacks_a_part(recording)
		       ? tl_perf_scheduler_damage(recording->scheduler, true)
		       : NULL;
}

/* A buffer that was still full at the end has no record of its loss, only the closing summary. */
static bool lacks_its_end(const struct recording *recording)
{
	return recording->parts.file.unfinished ||
	       recording->tally.lost_by_summary > recording->tally.lost_in_buffers;
}

/* The kernel's limit does not apply to a chain that the recorder unwound. */
static size_t longest_chain(const struct tl_perf_events *events)
{
	const struct tl_perf_attr *first = events->attrs.items;
	return events->dialect && first->sample_type & TL_PERF_HAS_STACK_USER ? 0
									      : first->max_stack;
}

static void glance_at_plain_events(struct tl_perf_events *events)
{
	for (size_t i = 0; i < events->attrs.count; i++) {
		struct tl_perf_attr *attr = &events->attrs.items[i];
		attr->is_sent_from_glance = attr->is_read_whole && attr->layout.is_plain;
		attr->is_read_whole &= !attr->layout.is_plain;
	}
}

static struct tl_error *send_samples(struct tl_raw *raw)
{
	struct recording *recording = raw->state;
	recording->deferred.builder = raw->builder;
	recording->deferred.big_endian = recording->parts.file.big_endian;
	tl_builder_expect_chains(raw->builder, recording->parts.file.big_endian,
				 longest_chain(&recording->parts.file.events));
	/* Triage, which is what reads logs, has a few dumps unwound to see where they end. */
	if (raw->import->sink->detail & (TL_DETAIL_CALLERS | TL_DETAIL_LOGS))
		recording->machine = tl_perf_machine(
			tl_perf_metadata_property(&recording->parts.file.metadata, "cpu.arch"),
			&recording->parts.file.events);
	const struct tl_file *main = recording->parts.files.items[0];
	struct tl_damage_log *log = &recording->tally.damage;
	recording->records = 0;
	for (size_t i = 0; i < raw->events.count; i++) {
		struct tl_perf_attr *attr = &recording->parts.file.events.attrs.items[i];
		attr->is_read_whole = is_wanted_whole(recording, attr);
	}
	TL_TRY(create_scheduler(recording));
	if (!recording->scheduler && !recording->parts.file.events.dialect)
		glance_at_plain_events(&recording->parts.file.events);
	enum tl_perf_scouting depth = raw->import->sink->detail & TL_DETAIL_CALLERS
					      ? TL_PERF_SCOUT_DIGESTS
					      : TL_PERF_SCOUT_FIELDS;
	TL_TRY(note_series(raw));
	tl_perf_spe_start_sending(&recording->spe);
	recording->parts.end_file = recording->parts.is_series ? end_file_of_series : NULL;
	TL_TRY(tl_perf_parts_read(
		&recording->parts,
		(struct tl_perf_visitor){ .record = send_record,
					  .damage = send_damage,
					  .glances = send_glances,
					  .scouting =
						  is_worth_scouting(&recording->parts.file.events)
							  ? depth
							  : TL_PERF_SCOUT_NOTHING,
					  .hardware_trace = read_hardware_trace,
					  .context = recording },
		TL_PERF_SECOND_PASS, raw->import->progress));
	TL_TRY(tl_perf_deferred_finish(&recording->deferred));
	if (recording->scheduler && lacks_its_end(recording))
		TL_TRY(tl_perf_scheduler_damage(recording->scheduler, true));
	TL_TRY(tl_perf_counts_add(&recording->counts, raw, &recording->parts.file.events, NULL));
	TL_TRY(tl_perf_counts_mark_absent(&recording->counts, raw));
	if (recording->parts.file.in_directory && recording->parts.files.count == 1 &&
	    !tl_builder_clock(recording->raw->builder)->clusters->count)
		TL_TRY(tl_damage_add(log, TL_EVIDENCE_TRUNCATED, main->name, 0, 0,
				     "its samples are in numbered files beside it, which are "
				     "missing; ask for the whole directory"));
	if (recording->parts.file.in_directory && lacks_a_part(recording))
		TL_TRY(tl_damage_add(log, TL_EVIDENCE_TRUNCATED, main->name, 0, 0,
				     "some of the numbered files beside it are missing; ask for "
				     "the whole directory"));
	TL_TRY(tl_perf_spe_finish(&recording->spe, log, main->name));
	if (recording->fallen_totals)
		TL_TRY(tl_damage_add(log, TL_EVIDENCE_CORRUPT, main->name, 0, 0,
				     "%" PRIu64 " of the samples are kept without a period, "
				     "because their group's running total fell",
				     recording->fallen_totals));
	if (recording->parts.file.events.attrs.count > 1 && !recording->parts.file.events.id_offset)
		TL_TRY(tl_damage_add(log, TL_EVIDENCE_CORRUPT, main->name, 0, 0,
				     "the samples do not say which event they belong to, and are "
				     "counted for the first"));
	for (size_t i = 0; i < raw->events.count; i++)
		tl_perf_tally_event(&recording->tally, &recording->parts.file.events.attrs.items[i],
				    raw->events.items[i].samples,
				    raw->events.items[i].event.fields != NULL);
	raw->lost = tl_perf_tally_lost(&recording->tally);
	if (!recording->parts.is_series)
		TL_TRY(tl_perf_tally_header(&recording->tally, main->name, &recording->parts.file,
					    main->bytes.size));
	return tl_perf_tally_finish(&recording->tally, main->name, &recording->parts.file);
}

static void free_state(void *state)
{
	struct recording *recording = state;
	tl_perf_parts_free(&recording->parts);
	tl_map_free(&recording->totals);
	tl_perf_counts_free(&recording->counts);
	tl_perf_deferred_free(&recording->deferred);
	tl_perf_device_free(&recording->device);
	tl_perf_scheduler_destroy(recording->scheduler);
	tl_perf_horizon_free(&recording->horizon);
	tl_perf_spe_free(&recording->spe);
	tl_text_free(&recording->payload);
	free(recording);
}

const struct tl_raw_format tl_perf_format = { .name = "perf",
					      .probe = tl_perf_probe,
					      .survey = survey,
					      .send_samples = send_samples,
					      .free_state = free_state };

const struct tl_importer tl_perf_importer = {
	.name = "perf",
	.probe_head = tl_perf_probe,
	.raw = &tl_perf_format,
	.find_series = tl_perf_find_rotations,
	.show = tl_perf_show,
};
