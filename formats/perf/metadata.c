#include "formats/perf/metadata.h"

#include "model/model.h"

#include <inttypes.h>

enum {
	UPDATE_NAME = 2,
	BUILD_ID_FIELD = 24,
	MAX_TRACING_DATA = 32 << 20,
};

/* A section being read. A reader that meets nonsense leaves the cursor overrun. */
struct section {
	struct tl_perf_metadata *metadata;
	struct tl_cursor bytes;
	const char *key;
};

const char *tl_perf_take_string(struct tl_cursor *bytes)
{
	struct tl_cursor field = tl_cursor_take(bytes, tl_cursor_u32(bytes));
	const char *string = field.left ? tl_peek_string(field) : "";
	bytes->overrun |= !string;
	return string ? string : "";
}

struct tl_error *tl_perf_metadata_add_property(struct tl_perf_metadata *metadata, const char *key,
					       const char *value)
{
	if (!*value)
		return NULL;
	struct tl_perf_property property = { .key = key,
					     .value = tl_arena_copy(&metadata->arena, value) };
	return property.value ? tl_vec_push(&metadata->properties, property) : tl_error_nomem();
}

static struct tl_error *add_property(struct section *section, const char *key, const char *value)
{
	return section->bytes.overrun
		       ? NULL
		       : tl_perf_metadata_add_property(section->metadata, key, value);
}

static struct tl_error *add_number(struct section *section, uint64_t number)
{
	const char *text = tl_arena_format(&section->metadata->arena, "%" PRIu64, number);
	return text ? add_property(section, section->key, text) : tl_error_nomem();
}

static struct tl_error *read_string(struct section *section)
{
	return add_property(section, section->key, tl_perf_take_string(&section->bytes));
}

static struct tl_error *read_count(struct section *section)
{
	return add_number(section, tl_cursor_u32(&section->bytes));
}

/* Those that exist, which hiperf leaves at 0, and then those that are online. */
static struct tl_error *read_cpu_count(struct section *section)
{
	if (!tl_peek_u32(section->bytes, 0) && section->bytes.left >= 8)
		tl_cursor_skip(&section->bytes, 4);
	return read_count(section);
}

static struct tl_error *read_kilobytes(struct section *section)
{
	return add_number(section, tl_cursor_u64(&section->bytes) * 1024);
}

static struct tl_error *read_command(struct section *section)
{
	/* hiperf has one string in place of the list. */
	if (tl_peek_u32(section->bytes, 0) == section->bytes.left - 4)
		return read_string(section);
	struct tl_text command = { 0 };
	for (uint32_t words = tl_cursor_u32(&section->bytes); words && !section->bytes.overrun;
	     words--) {
		const char *word = tl_perf_take_string(&section->bytes);
		tl_text_separate(&command, " ");
		tl_text_format(&command, strchr(word, ' ') ? "'%s'" : "%s", word);
	}
	struct tl_error *err =
		command.failed ? tl_error_nomem()
			       : add_property(section, section->key, tl_text_string(&command));
	tl_text_free(&command);
	return err;
}

/* Two lists of CPU ranges: those that share a socket, then those that share a core. */
static struct tl_error *read_topology(struct section *section)
{
	bool smt = false;
	for (int list = 0; list < 2; list++)
		for (uint32_t count = tl_cursor_u32(&section->bytes);
		     count && !section->bytes.overrun; count--)
			smt |= strpbrk(tl_perf_take_string(&section->bytes), ",-") && list == 1;
	return add_property(section, section->key, smt ? "on" : "off");
}

static struct tl_error *read_pmu_capabilities(struct section *section)
{
	for (uint32_t count = tl_cursor_u32(&section->bytes); count && !section->bytes.overrun;
	     count--) {
		const char *name = tl_perf_take_string(&section->bytes),
			   *value = tl_perf_take_string(&section->bytes);
		if (strcmp(name, "pmu_name") == 0)
			return add_property(section, section->key, value);
	}
	return NULL;
}

static struct tl_error *read_wall_clock(struct section *section)
{
	tl_cursor_skip(&section->bytes, 8);
	int64_t seconds = (int64_t)(tl_cursor_u64(&section->bytes) / 1000000000);
	return seconds ? add_property(section, section->key, tl_utc_time(seconds).text) : NULL;
}

static struct tl_error *read_compression(struct section *section)
{
	return add_property(section, section->key, "zstd");
}

static struct tl_error *add_binary(struct section *section, uint16_t misc, struct tl_cursor body)
{
	tl_cursor_skip(&body, 4);
	const unsigned char *id = tl_cursor_skip(&body, BUILD_ID_FIELD);
	const char *path = tl_peek_string(body);
	if (!id || !path) {
		section->bytes.overrun = true;
		return NULL;
	}
	size_t id_size = misc & TL_PERF_MISC_BUILD_ID_SIZE ? id[TL_BUILD_ID_MAX] : TL_BUILD_ID_MAX;
	struct tl_perf_binary binary = {
		.path = tl_arena_copy(&section->metadata->arena, path),
		.build_id = tl_build_id_from(id, id_size),
		.guest = tl_mode_is_guest(misc & TL_PERF_MISC_MODE),
	};
	return binary.path ? tl_vec_push(&section->metadata->binaries, binary) : tl_error_nomem();
}

static struct tl_error *read_build_ids(struct section *section)
{
	while (section->bytes.left && !section->bytes.overrun) {
		struct tl_cursor entry =
			tl_cursor_take(&section->bytes, tl_peek_u16(section->bytes, 6));
		TL_TRY(add_binary(section, tl_peek_u16(entry, 4),
				  tl_cursor_at(entry, TL_PERF_RECORD_HEADER)));
	}
	return NULL;
}

static struct tl_cursor keep(struct tl_perf_metadata *metadata, struct tl_cursor bytes)
{
	bytes.next = (const unsigned char *)tl_arena_copy_n(&metadata->arena,
							    (const char *)bytes.next, bytes.left);
	bytes.left = bytes.next ? bytes.left : 0;
	return bytes;
}

static struct tl_error *add_description(struct tl_perf_metadata *metadata,
					struct tl_perf_description description)
{
	description.name = tl_arena_copy(&metadata->arena, description.name);
	description.attr = keep(metadata, description.attr);
	description.ids = keep(metadata, description.ids);
	TL_TRY(tl_arena_check(&metadata->arena));
	return tl_vec_push(&metadata->descriptions, description);
}

static struct tl_error *read_event_descriptions(struct section *section)
{
	uint32_t count = tl_cursor_u32(&section->bytes), attr_size = tl_cursor_u32(&section->bytes);
	section->bytes.overrun |= count > TL_PERF_MAX_EVENTS;
	for (; count && !section->bytes.overrun; count--) {
		struct tl_perf_description description = { .by_position = true };
		description.attr = tl_cursor_take(&section->bytes, attr_size);
		uint64_t ids = tl_cursor_u32(&section->bytes);
		description.name = tl_perf_take_string(&section->bytes);
		description.ids = tl_cursor_take(&section->bytes, ids * 8);
		if (!section->bytes.overrun)
			TL_TRY(add_description(section->metadata, description));
	}
	return NULL;
}

static struct tl_error *read_tracing_data(struct section *section)
{
	return tl_tracepoints_add_section(&section->metadata->tracepoints, section->bytes,
					  &section->bytes.overrun);
}

static const struct feature {
	struct tl_error *(*read)(struct section *section);
	const char *key;
} features[TL_PERF_FIRST_UNKNOWN_FEATURE] = {
	[TL_PERF_FEATURE_TRACING_DATA] = { .read = read_tracing_data },
	[TL_PERF_FEATURE_BUILD_ID] = { .read = read_build_ids },
	[TL_PERF_FEATURE_HOSTNAME] = { .read = read_string, .key = "host.name" },
	[TL_PERF_FEATURE_OS_RELEASE] = { .read = read_string, .key = "os.release" },
	[TL_PERF_FEATURE_VERSION] = { .read = read_string, .key = "tool.version" },
	[TL_PERF_FEATURE_ARCH] = { .read = read_string, .key = "cpu.arch" },
	[TL_PERF_FEATURE_CPU_COUNT] = { .read = read_cpu_count, .key = "cpu.count" },
	[TL_PERF_FEATURE_CPU_NAME] = { .read = read_string, .key = "cpu.name" },
	[TL_PERF_FEATURE_CPU_ID] = { .read = read_string, .key = "cpu.id" },
	[TL_PERF_FEATURE_MEMORY] = { .read = read_kilobytes, .key = "memory.bytes" },
	[TL_PERF_FEATURE_COMMAND] = { .read = read_command, .key = "command" },
	[TL_PERF_FEATURE_EVENT_DESC] = { .read = read_event_descriptions },
	[TL_PERF_FEATURE_CPU_TOPOLOGY] = { .read = read_topology, .key = "cpu.smt" },
	[TL_PERF_FEATURE_NUMA_TOPOLOGY] = { .read = read_count, .key = "memory.nodes" },
	[TL_PERF_FEATURE_COMPRESSED] = { .read = read_compression, .key = "compression" },
	[TL_PERF_FEATURE_CPU_PMU_CAPS] = { .read = read_pmu_capabilities, .key = "cpu.pmu" },
	[TL_PERF_FEATURE_CLOCK_DATA] = { .read = read_wall_clock, .key = "time.started" },
};

bool tl_perf_feature_is_used(uint64_t feature)
{
	return feature < TL_COUNT(features) && features[feature].read;
}

struct tl_error *tl_perf_metadata_add_feature(struct tl_perf_metadata *metadata, uint64_t feature,
					      struct tl_cursor content)
{
	if (feature >= TL_PERF_FIRST_UNKNOWN_FEATURE) {
		metadata->unknown_features++;
		return NULL;
	}
	bool repeated = metadata->seen_features >> feature & 1;
	metadata->seen_features |= 1U << feature;
	if (repeated || !content.left || !tl_perf_feature_is_used(feature))
		return NULL;
	struct section section = { .metadata = metadata,
				   .bytes = content,
				   .key = features[feature].key };
	TL_TRY(features[feature].read(&section));
	metadata->damaged_features += section.bytes.overrun;
	return tl_arena_check(&metadata->arena);
}

struct tl_error *tl_perf_metadata_add_record(struct tl_perf_metadata *metadata,
					     const struct tl_perf_record *record)
{
	struct section section = { .metadata = metadata, .bytes = record->body };
	if (record->type == TL_PERF_BUILD_ID)
		return add_binary(&section, record->misc, record->body);
	uint64_t kind = tl_cursor_u64(&section.bytes);
	/* An empty feature marks the end of a pipe's features. */
	if (record->type == TL_PERF_FEATURE)
		return section.bytes.left
			       ? tl_perf_metadata_add_feature(metadata, kind, section.bytes)
			       : NULL;
	struct tl_perf_description update = { .ids = tl_cursor_take(&section.bytes, 8) };
	update.name = tl_peek_string(section.bytes);
	return kind == UPDATE_NAME && update.name ? add_description(metadata, update) : NULL;
}

struct tl_error *tl_perf_metadata_add_tracing_data(struct tl_perf_metadata *metadata,
						   struct tl_cursor piece, bool is_last)
{
	struct tl_bytes *whole = &metadata->tracing_data;
	tl_bytes_add(whole, piece.next, TL_MIN(piece.left, MAX_TRACING_DATA - whole->count));
	TL_TRY(tl_bytes_check(whole));
	if (!is_last)
		return NULL;
	bool damaged;
	TL_TRY(tl_tracepoints_add_section(&metadata->tracepoints,
					  tl_cursor_over(whole->items, whole->count, false),
					  &damaged));
	metadata->damaged_features += damaged;
	whole->count = 0;
	return NULL;
}

/* NULL unless the event is a tracepoint whose layout was recorded. */
static const struct tl_tracepoint *tracepoint_of(const struct tl_perf_metadata *metadata,
						 const struct tl_perf_attr *attr)
{
	if (attr->type != TL_PERF_TRACEPOINT)
		return NULL;
	return tl_tracepoint_with_id(&metadata->tracepoints, attr->config);
}

static struct tl_error *name_tracepoints(struct tl_perf_metadata *metadata,
					 struct tl_perf_events *events)
{
	for (size_t i = 0; i < events->attrs.count; i++) {
		struct tl_perf_attr *attr = &events->attrs.items[i];
		const struct tl_tracepoint *tracepoint = tracepoint_of(metadata, attr);
		if (tracepoint && !attr->name)
			attr->name = tl_arena_format(&metadata->arena, "%s:%s", tracepoint->system,
						     tracepoint->name);
	}
	return tl_arena_check(&metadata->arena);
}

static struct tl_error *define_events(const struct tl_perf_metadata *metadata,
				      struct tl_perf_events *events)
{
	for (size_t i = 0; i < metadata->descriptions.count; i++) {
		struct tl_perf_attr attr;
		if (tl_perf_attr_decode(metadata->descriptions.items[i].attr, &attr))
			TL_TRY(tl_perf_events_add(events, &attr,
						  metadata->descriptions.items[i].ids));
	}
	return NULL;
}

struct tl_error *tl_perf_metadata_describe_events(struct tl_perf_metadata *metadata,
						  struct tl_perf_events *events)
{
	if (!events->attrs.count)
		TL_TRY(define_events(metadata, events));
	uint32_t position = 0;
	for (size_t i = 0; i < metadata->descriptions.count; i++) {
		const struct tl_perf_description *description = &metadata->descriptions.items[i];
		uint64_t first_id = tl_peek_u64(description->ids, 0);
		const struct tl_perf_id *known =
			first_id ? tl_map_find(&events->ids, &first_id) : NULL;
		uint32_t event = UINT32_MAX;
		if (known)
			event = known->event;
		else if (description->by_position)
			event = position;
		position += description->by_position;
		if (event >= events->attrs.count || !*description->name)
			continue;
		events->attrs.items[event].name = description->name;
		TL_TRY(tl_perf_events_add_ids(events, event, description->ids));
	}
	return name_tracepoints(metadata, events);
}

const char *tl_perf_metadata_property(const struct tl_perf_metadata *metadata, const char *key)
{
	for (size_t i = 0; i < metadata->properties.count; i++)
		if (strcmp(metadata->properties.items[i].key, key) == 0)
			return metadata->properties.items[i].value;
	return NULL;
}

void tl_perf_metadata_free(struct tl_perf_metadata *metadata)
{
	tl_arena_free(&metadata->arena);
	tl_vec_free(&metadata->properties);
	tl_vec_free(&metadata->binaries);
	tl_vec_free(&metadata->descriptions);
	tl_tracepoints_free(&metadata->tracepoints);
	tl_bytes_free(&metadata->tracing_data);
}
