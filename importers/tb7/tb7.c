#include "importers/tb7/tb7.h"

#include "base/text.h"
#include "formats/tb7/access.h"
#include "formats/tb7/describe.h"
#include "importers/damage.h"

#include <ctype.h>
#include <inttypes.h>

struct dump {
	struct tl_raw *raw;
	struct tl_source source;
	struct tl_tb7_file file;
	struct tl_damage_log damage;
	uint64_t damaged_modules;
	uint16_t event_of_id[TL_TB7_MAX_EVENTS]; /* position + 1 */
};

const char *tl_hybrid_event_name(struct tl_arena *strings, const char *core_type, const char *name)
{
	char *joined = tl_arena_format(strings, "%s/%s", core_type, name);
	for (size_t i = 0; joined && core_type[i]; i++)
		joined[i] = (char)tolower((unsigned char)joined[i]);
	return joined;
}

static bool same_core_type(const struct tl_tb7_event *a, const struct tl_tb7_event *b)
{
	return strcmp(a->core_type ? a->core_type : "", b->core_type ? b->core_type : "") == 0;
}

/* Group 0 is always on. The other groups of a core type take turns. */
static unsigned turns_of(const struct tl_tb7_file *file, const struct tl_tb7_event *event)
{
	bool seen[TL_TB7_MAX_EVENTS] = { true };
	unsigned groups = 0;
	for (size_t i = 0; i < file->events.count && event->group; i++) {
		const struct tl_tb7_event *other = &file->events.items[i];
		if (same_core_type(event, other) && !seen[other->group]) {
			seen[other->group] = true;
			groups++;
		}
	}
	return TL_MAX(groups, 1U);
}

static struct tl_error *add_event(struct dump *dump, uint32_t id, struct tl_event event)
{
	TL_TRY(tl_arena_check(&dump->raw->strings));
	TL_TRY(tl_vec_push(&dump->raw->events, (struct tl_raw_event){ .event = event }));
	if (!dump->event_of_id[id])
		dump->event_of_id[id] = (uint16_t)dump->raw->events.count;
	return NULL;
}

static struct tl_error *list_events(struct dump *dump)
{
	const struct tl_tb7_file *file = &dump->file;
	bool hybrid = false;
	for (size_t i = 1; i < file->events.count; i++)
		hybrid |= !same_core_type(&file->events.items[0], &file->events.items[i]);
	for (size_t i = 0; i < file->events.count; i++) {
		const struct tl_tb7_event *event = &file->events.items[i];
		const char *name = hybrid && event->core_type
					   ? tl_hybrid_event_name(&dump->raw->strings,
								  event->core_type, event->name)
					   : event->name;
		TL_TRY(add_event(dump, event->id,
				 (struct tl_event){ .name = name,
						    .sample_after = event->sample_after,
						    .scale = turns_of(file, event) }));
	}
	return NULL;
}

static struct tl_error *note_module(void *context, const struct tl_tb7_module *module)
{
	struct tl_builder *builder = ((struct dump *)context)->raw->builder;
	bool in_kernel = module->pid == 0 || module->is_kernel_wide;
	struct tl_binary binary = { .kind = !in_kernel && *module->path == '/' ? TL_BINARY_CODE_ONLY
									       : TL_BINARY_OPAQUE,
				    .path = module->path,
				    .size = module->size };
	if (!*module->path)
		binary = (struct tl_binary){ .kind = TL_BINARY_ANONYMOUS, .name = "[anon]" };
	else if (in_kernel && tl_starts_with(tl_base_name(module->path), "vmlinux"))
		binary = (struct tl_binary){ .kind = module->address ? TL_BINARY_OPAQUE
								     : TL_BINARY_KERNEL,
					     .name = TL_KERNEL_MODULE,
					     .path = module->path };
	else if (module->is_executable && !in_kernel)
		TL_TRY(tl_builder_name_thread(builder, module->loaded, module->pid,
					      tl_base_name(module->path)));
	struct tl_region region = { .first = module->address,
				    .last = module->address + module->size - 1 };
	/* Address 0 means that it was hidden from the user who recorded. */
	bool placed = module->address && module->size && region.last >= region.first;
	uint32_t id = 0;
	if (placed || binary.kind == TL_BINARY_KERNEL)
		TL_TRY(tl_modules_intern(tl_builder_modules(builder), &binary, &id));
	region.module = id;
	/* An unloaded module stays until another takes its place: its last samples come late. */
	return placed ? tl_builder_map(builder, module->loaded,
				       in_kernel ? TL_SPACE_KERNEL : TL_SPACE_PROCESS, module->pid,
				       &region)
		      : NULL;
}

static struct tl_error *survey_sample(void *context, const struct tl_tb7_sample *sample)
{
	struct dump *dump = context;
	if (!dump->event_of_id[sample->event])
		TL_TRY(add_event(
			dump, sample->event,
			(struct tl_event){ .name = tl_arena_format(&dump->raw->strings, "event-%u",
								   sample->event) }));
	dump->raw->events.items[dump->event_of_id[sample->event] - 1].samples++;
	tl_clock_observe(tl_builder_clock(dump->raw->builder), sample->stamp);
	return NULL;
}

static struct tl_error *add_facts(const struct tl_tb7_file *file, struct tl_facts *facts)
{
	const char *const texts[][2] = { { "tool.name", "VTune's sampling driver" },
					 { "command", file->command },
					 { "host.name", file->host },
					 { "os.name", file->os_name },
					 { "os.release", file->os_release },
					 { "cpu.id", file->cpu_id },
					 { "time.clock", "tsc" } };
	for (size_t i = 0; i < TL_COUNT(texts); i++)
		TL_TRY(tl_facts_add(facts, texts[i][0], texts[i][1]));
	TL_TRY(tl_facts_add_number(facts, "cpu.count", file->cpus));
	TL_TRY(tl_facts_add_number(facts, "cpu.mhz", file->megahertz));
	TL_TRY(tl_facts_add_number(facts, "tb7.version", file->version));
	return tl_facts_add_start(facts, file->started);
}

static struct tl_error *survey(struct tl_raw *raw, struct tl_facts *facts)
{
	struct dump *dump = raw->state = calloc(1, sizeof *dump);
	if (!dump)
		return tl_error_nomem();
	dump->raw = raw;
	dump->damage.sink = raw->import->sink;
	TL_TRY(tl_file_open(raw->file, &dump->source));
	TL_TRY(tl_tb7_file_read(&dump->source, &dump->file));
	TL_TRY(list_events(dump));
	TL_TRY(tl_tb7_read_samples(&dump->file,
				   &(struct tl_tb7_visitor){ .sample = survey_sample,
							     .skipped = NULL,
							     .context = dump },
				   raw->import->progress));
	struct tl_clock *clock = tl_builder_clock(raw->builder);
	if (!dump->file.version_is_known && dump->file.samples.count && !clock->clusters->count)
		return tl_error_new(TL_E_UNSUPPORTED,
				    "a VTune driver dump of version %u, whose samples differ from "
				    "those of the versions that tracelite knows (26 and 30); ask "
				    "for the finalized result directory",
				    dump->file.version);
	clock->unusable = !dump->file.megahertz;
	clock->nanoseconds_per_tick = clock->unusable ? 0 : 1000.0 / dump->file.megahertz;
	TL_TRY(tl_builder_name_thread(raw->builder, 0, 0, "idle"));
	TL_TRY(tl_tb7_read_modules(&dump->file, note_module, dump, &dump->damaged_modules));
	tl_source_close(&dump->source);
	return add_facts(&dump->file, facts);
}

static struct tl_error *send_sample(void *context, const struct tl_tb7_sample *sample)
{
	struct dump *dump = context;
	size_t position = dump->event_of_id[sample->event];
	if (!position)
		return tl_error_new(TL_E_OS, "changed while it was being read");
	const struct tl_event *event = &dump->raw->events.items[position - 1].event;
	struct tl_raw_sample raw = {
		.stamp = sample->stamp,
		.position = sample->stamp,
		.ip = sample->ip,
		.period = event->sample_after ? event->sample_after : 1,
		.pid = sample->pid,
		.tid = sample->tid,
		.cpu = sample->cpu,
		.event = event->id,
		.mode = sample->in_kernel ? TL_MODE_KERNEL : TL_MODE_USER,
	};
	struct tl_access access;
	if (position <= dump->file.events.count &&
	    tl_tb7_access_decode(&dump->file.events.items[position - 1], sample, &access))
		raw.access = &access;
	return tl_builder_sample(dump->raw->builder, &raw);
}

static struct tl_error *send_skipped(void *context, uint64_t offset, uint64_t size)
{
	struct dump *dump = context;
	return tl_damage_add_skipped(&dump->damage, dump->raw->file->name, offset, size, "");
}

static struct tl_error *send_samples(struct tl_raw *raw)
{
	struct dump *dump = raw->state;
	const struct tl_tb7_file *file = &dump->file;
	struct tl_damage_log *log = &dump->damage;
	const char *name = raw->file->name;
	TL_TRY(tl_file_open(raw->file, &dump->source));
	uint64_t size = dump->source.size, samples_end = file->samples.offset + file->samples.size;
	TL_TRY(tl_tb7_read_samples(file,
				   &(struct tl_tb7_visitor){ .sample = send_sample,
							     .skipped = send_skipped,
							     .context = dump },
				   raw->import->progress));
	tl_source_close(&dump->source);
	if (size < samples_end)
		TL_TRY(tl_damage_add(
			log, TL_EVIDENCE_TRUNCATED, name, size, samples_end - size,
			"cut short at offset %" PRIu64 ": %s of samples are missing", size,
			tl_byte_size(samples_end - TL_MAX(size, file->samples.offset)).text));
	else if (size < file->stated_size)
		TL_TRY(tl_damage_add(log, TL_EVIDENCE_TRUNCATED, name, size,
				     file->stated_size - size, "cut short after the samples"));
	if (file->unfinished)
		TL_TRY(tl_damage_add(log, TL_EVIDENCE_UNFINISHED, name, 0, 0,
				     "the collector never finished the file's tables: the samples "
				     "were read to the end"));
	if (file->tables_damaged)
		TL_TRY(tl_damage_add(log, TL_EVIDENCE_CORRUPT, name, 0, 0,
				     "the file's tables are damaged: names and periods of events, "
				     "or modules, may be missing"));
	if (dump->damaged_modules)
		TL_TRY(tl_damage_add(log, TL_EVIDENCE_CORRUPT, name, 0, 0,
				     "%" PRIu64 " of its module records cannot be read",
				     dump->damaged_modules));
	if (!file->version_is_known)
		TL_TRY(tl_damage_add(log, TL_EVIDENCE_NOTE, name, 0, 0,
				     "format version %u is new to tracelite; it was read because "
				     "its tables are consistent",
				     file->version));
	return tl_damage_finish(log, name);
}

static void free_state(void *state)
{
	struct dump *dump = state;
	tl_tb7_file_free(&dump->file);
	tl_source_close(&dump->source);
	free(dump);
}

static struct tl_error *show(const struct tl_showing *showing)
{
	return tl_tb7_show(showing->source, showing->visitor);
}

const struct tl_raw_format tl_tb7_format = { .name = "tb7",
					     .probe = tl_tb7_probe,
					     .survey = survey,
					     .send_samples = send_samples,
					     .free_state = free_state };

const struct tl_importer tl_tb7_importer = {
	.name = "tb7", .probe_head = tl_tb7_probe, .raw = &tl_tb7_format, .show = show
};
