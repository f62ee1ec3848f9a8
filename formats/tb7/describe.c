#include "formats/tb7/describe.h"

#include "formats/tb7/samples.h"

static struct tl_error *show(void *context, const struct tl_record *shown)
{
	const struct tl_record_visitor *visitor = context;
	return visitor->visit(visitor->context, shown);
}

static struct tl_error *show_module(void *context, const struct tl_tb7_module *module)
{
	struct tl_record shown = { .type = "module", .offset = module->offset };
	tl_record_add_number(&shown, "pid", module->pid);
	tl_record_add_address(&shown, "address", module->address);
	tl_record_add_address(&shown, "length", module->size);
	tl_record_add_number(&shown, "loaded", (int64_t)module->loaded);
	tl_record_add_number(&shown, "unloaded", (int64_t)module->unloaded);
	tl_record_add(&shown, "path", tl_string(module->path));
	return show(context, &shown);
}

static struct tl_error *show_sample(void *context, const struct tl_tb7_sample *sample)
{
	struct tl_record shown = { .type = "sample", .offset = sample->offset };
	tl_record_add_number(&shown, "time", (int64_t)sample->stamp);
	tl_record_add_number(&shown, "event", sample->event);
	tl_record_add_number(&shown, "pid", sample->pid);
	tl_record_add_number(&shown, "tid", sample->tid);
	tl_record_add_number(&shown, "cpu", sample->cpu);
	tl_record_add(&shown, "mode", tl_string(sample->in_kernel ? "kernel" : "user"));
	tl_record_add_address(&shown, "ip", sample->ip);
	return show(context, &shown);
}

static struct tl_error *show_skipped(void *context, uint64_t offset, uint64_t size)
{
	struct tl_record shown = { .type = "damage", .offset = offset };
	tl_record_add_number(&shown, "size", (int64_t)size);
	tl_record_add(&shown, "fault", tl_string("no sample"));
	return show(context, &shown);
}

static struct tl_error *show_file(const struct tl_tb7_file *file, struct tl_record_visitor *visitor)
{
	struct tl_record shown = { .type = "header" };
	uint64_t damaged = 0;
	tl_record_add_address(&shown, "version", file->version);
	tl_record_add(&shown, "unfinished", tl_boolean(file->unfinished));
	tl_record_add(&shown, "tables_damaged", tl_boolean(file->tables_damaged));
	tl_record_add_number(&shown, "stated_size", (int64_t)file->stated_size);
	tl_record_add_number(&shown, "samples_offset", (int64_t)file->samples.offset);
	tl_record_add_number(&shown, "sample_size", file->samples.record_size);
	tl_record_add(&shown, "host", tl_string(file->host));
	tl_record_add(&shown, "command", tl_string(file->command));
	TL_TRY(show(visitor, &shown));
	for (const struct tl_tb7_event *event = file->events.items;
	     event < tl_vec_end(&file->events); event++) {
		shown = (struct tl_record){ .type = "event", .offset = TL_NO_OFFSET };
		tl_record_add_number(&shown, "event", event->id);
		tl_record_add(&shown, "name", tl_string(event->name));
		tl_record_add_number(&shown, "group", event->group);
		tl_record_add_number(&shown, "period", (int64_t)event->sample_after);
		TL_TRY(show(visitor, &shown));
	}
	TL_TRY(tl_tb7_read_modules(file, show_module, visitor, &damaged));
	struct tl_tb7_visitor of_samples = { .sample = show_sample,
					     .skipped = show_skipped,
					     .context = visitor };
	return tl_tb7_read_samples(file, &of_samples, NULL);
}

struct tl_error *tl_tb7_show(const struct tl_source *source, struct tl_record_visitor visitor)
{
	struct tl_tb7_file file;
	struct tl_error *err = tl_tb7_file_read(source, &file);
	if (!err)
		err = show_file(&file, &visitor);
	tl_tb7_file_free(&file);
	return err;
}
