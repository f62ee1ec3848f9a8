#include "analyzer/duplicates.h"
#include "base/saturated.h"
#include "base/tempfile.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/screen.h"
#include "formats/store/merge.h"
#include "formats/store/store.h"

#include <unistd.h>

struct job {
	const struct options *options;
	struct tl_paths inputs;
	struct tl_load_options load;
	struct tl_output output;
	struct tl_loaded imported;
	struct tl_inventory inventory, earlier;
	sqlite3 *existing;
};

static struct tl_error *check_usage(const struct options *options)
{
	if (options->append && options->force)
		return tl_error_new(
			TL_E_USAGE,
			"--append keeps the store and --force replaces it; give one of them");
	return check_output(options, "STORE");
}

static struct tl_error *create(struct job *job)
{
	TL_TRY(tl_import_to(&job->output, job->options->output, job->options->force, job->inputs,
			    &job->load, &job->imported));
	return tl_inventory_read(job->imported.db, &job->inventory);
}

/* Opened for reading, a store of any version looks current. */
static struct tl_error *read_earlier_traces(struct job *job)
{
	sqlite3 *db;
	TL_TRY(tl_store_open_path(job->options->output, false, &db));
	struct tl_error *err = tl_inventory_read(db, &job->earlier);
	job->earlier.db = NULL;
	sqlite3_close(db);
	return err;
}

/* The inputs are read first, so that the store is locked only while rows are copied. */
static struct tl_error *append(struct job *job, bool is_loaded)
{
	const char *path = job->options->output;
	struct tl_source check;
	TL_TRY(tl_error_wrap(tl_source_open(path, &check), "%s", path));
	tl_source_close(&check);
	TL_TRY(tl_error_wrap(tl_store_open_path(path, true, &job->existing), "cannot add to %s",
			     path));
	if (!is_loaded)
		TL_TRY(tl_load(job->inputs, TL_DETAIL_ALL, &job->load, &job->imported));
	TL_TRY(tl_inventory_read(job->imported.db, &job->inventory));
	TL_TRY(tl_error_wrap(read_earlier_traces(job), "cannot add to %s", path));
	return tl_error_wrap(tl_store_merge(job->existing, job->imported.db, job->load.progress),
			     "%s is unchanged", path);
}

static struct tl_error *warn_of_duplicates(const struct job *job)
{
	struct screen screen;
	struct tl_document *warnings = screen_open(&screen, TL_FORMAT_TEXT, stdout);
	return screen_end(&screen, tl_warn_of_duplicates(warnings, &job->earlier, &job->inventory));
}

static struct tl_error *report(const struct job *job)
{
	int64_t samples = 0, traces = (int64_t)job->inventory.traces.count;
	for (int64_t i = 0; i < traces; i++)
		samples = tl_saturated_sum(samples, job->inventory.traces.items[i].samples);
	TL_TRY(warn_of_damage(&job->inventory));
	TL_TRY(warn_of_duplicates(job));
	say("%s %s trace%s with %s sample%s to %s.", job->existing ? "Added" : "Wrote",
	    tl_grouped(traces).text, tl_plural(traces), tl_grouped(samples).text,
	    tl_plural(samples), job->options->output);
	return NULL;
}

static struct tl_error *run(const struct options *options)
{
	TL_TRY(check_usage(options));
	struct job job = { .options = options,
			   .inputs = { options->request.operands.items,
				       options->request.operands.count },
			   .load = load_options(options),
			   .output.fd = -1 };
	defer_interrupts();
	struct tl_error *err = options->append && access(options->output, F_OK) == 0
				       ? append(&job, false)
				       : create(&job);
	/* Another writer created the store first. */
	if (err && options->append && !job.existing && job.imported.db && err->code == TL_E_OS &&
	    access(options->output, F_OK) == 0) {
		tl_error_free(err);
		err = append(&job, true);
	}
	if (!err)
		err = report(&job);
	sqlite3_close(job.existing);
	tl_inventory_free(&job.inventory);
	tl_inventory_free(&job.earlier);
	tl_loaded_close(&job.imported);
	tl_output_close(&job.output);
	return err;
}

const struct command import_command = {
	.name = "import",
	.usage = { .operands = "INPUT... -o STORE",
		   .min_operands = 1,
		   .max_operands = SIZE_MAX,
		   .options = command_options,
		   .option_sets =
			   TL_OPTIONS_JOIN | TL_OPTIONS_INPUT | TL_OPTIONS_SYMBOLS | OPTIONS_IMPORT,
		   .summary = "save traces as one SQLite file",
		   .description =
			   "Writes a store: a plain SQLite file with every sample and its names, "
			   "which answers all questions without the trace or its binaries.",
		   .examples =
			   "  tracelite import perf.data -o store.db\n"
			   "  tracelite import perf.data -o store.db --force --symbols "
			   "customer-binaries/\n"
			   "  tracelite import monday.data tuesday.data -o store.db --append\n" },
	.run = run,
};
