#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/batch/result.h"
#include "cli/batch/summary.h"
#include "cli/batch/work.h"
#include "cli/command.h"
#include "cli/messages.h"

enum {
	FAILURES_SHOWN = 10,
	SHARDS_NAMED = 20
};

struct job {
	const struct options *options;
	struct shard shard;
	struct input_list list;
	struct tl_numbers missing_shards;
	struct tl_text missing; /* a sentence about those */
	size_t current, failed;
	struct tl_bytes memory;
};

/* Prints one input as soon as it is read, so that memory stays flat. `json` is NULL for the other
 * formats. */
static struct tl_error *print_input(struct job *job, size_t position, struct json *json)
{
	static const struct tl_column columns[] = {
		{ "name" }, { "status" }, { "report" }, { "reason" }
	};
	const struct options *options = job->options;
	const char *name = job->list.inputs.items[position].name;
	struct result result;
	TL_TRY(load_result(options->output, name, &job->memory, &result));
	const char *failure = why_not_done(options->output, name, &result);
	struct path report = report_path(name);
	struct tl_table row = { 0 };
	job->failed += failure != NULL;
	tl_table_add_columns(&row, columns, TL_COUNT(columns));
	TL_TABLE_ADD(&row, tl_string(name), tl_string(failure ? "failed" : "done"),
		     tl_string(failure ? NULL : report.text), tl_string(failure));
	struct tl_error *err = tl_table_check(&row);
	if (!err && json) {
		json_open_flat(json, NULL, '{');
		json_cells(json, &row, 0);
		json_close(json, '}');
	} else if (!err && options->renderer == &csv_renderer) {
		err = csv_renderer.table(&row, position > 0);
	} else if (!json && failure && job->failed <= FAILURES_SHOWN) {
		say(options->renderer->paragraph, "Failed: %s: %s", name, failure);
	}
	tl_table_free(&row);
	return err;
}

static struct tl_error *print_json(struct job *job)
{
	struct json json = { 0 };
	json_open(&json, NULL, '{');
	json_open(&json, "inputs", '[');
	for (size_t i = 0; i < job->list.inputs.count; i++)
		TL_TRY(print_input(job, i, &json));
	json_close(&json, ']');
	json_open_flat(&json, "missing_shards", '[');
	for (size_t i = 0; i < job->missing_shards.count; i++)
		json_value(&json, NULL, tl_integer(job->missing_shards.items[i]));
	json_close(&json, ']');
	json_close(&json, '}');
	return NULL;
}

static struct tl_error *print_outcome(struct job *job)
{
	const struct options *options = job->options;
	const struct renderer *renderer = options->renderer;
	if (!renderer)
		return print_json(job);
	for (size_t i = 0; i < job->list.inputs.count; i++)
		TL_TRY(print_input(job, i, NULL));
	char unchanged[64] = "";
	if (job->current)
		snprintf(unchanged, sizeof unchanged, " (%zu of them before)", job->current);
	say(renderer->paragraph, "%zu done%s, %zu failed.", job->list.inputs.count - job->failed,
	    unchanged, job->failed);
	if (job->shard.is_share)
		say(renderer->paragraph,
		    "That is shard %" PRIu64 "/%" PRIu64
		    ". After the last, run `tracelite batch --merge -o %s`.",
		    job->shard.index, job->shard.count, options->output);
	else
		say(renderer->paragraph, "Open %s, or query %s.",
		    path_in(options->output, "index.html").text,
		    path_in(options->output, "summary.db").text);
	return NULL;
}

static struct tl_error *merge(struct job *job)
{
	const struct options *options = job->options;
	const struct tl_numbers *shards = &job->missing_shards;
	if (options->operands.count || options->from_list || options->shard)
		return tl_error_new(
			TL_E_USAGE,
			"--merge reads what the shards left in -o, and takes no inputs");
	TL_TRY(load_shards(options->output, &job->list, &job->missing_shards, &job->shard.count));
	for (size_t i = 0; i < TL_MIN(shards->count, (size_t)SHARDS_NAMED); i++)
		tl_text_format(&job->missing, "%s%" PRId64 "/%" PRIu64,
			       i		   ? ", "
			       : shards->count > 1 ? "shards "
						   : "shard ",
			       shards->items[i], job->shard.count);
	if (shards->count)
		tl_text_format(&job->missing, "%s did not finish, so uploads are missing",
			       shards->count > SHARDS_NAMED ? " and more" : "");
	return write_summary(options->output, &job->list, job->missing.bytes);
}

/* A folder that is not ours may hold somebody's own files of the names that we write. */
static struct tl_error *check_folder(const char *folder)
{
	static const char *const ours[] = { "index.html", "summary.db" };
	for (size_t i = 0; i < TL_COUNT(ours) && access(path_in(folder, SHARDS).text, F_OK) != 0;
	     i++)
		if (access(path_in(folder, "%s", ours[i]).text, F_OK) == 0)
			return tl_error_new(TL_E_OS,
					    "%s is not from a batch, and would be replaced; choose "
					    "another folder",
					    path_in(folder, "%s", ours[i]).text);
	return make_batch_folder(folder);
}

static struct tl_error *work(struct job *job)
{
	const struct options *options = job->options;
	TL_TRY(choose_shard(options, &job->shard));
	TL_TRY(list_inputs(options, &job->shard, &job->list));
	TL_TRY(check_folder(options->output));
	TL_TRY(save_shard(options->output, &job->shard, &job->list, false));
	defer_interrupts();
	TL_TRY(work_through(options, &job->list, &job->current));
	TL_TRY(save_shard(options->output, &job->shard, &job->list, true));
	return job->shard.is_share ? NULL : write_summary(options->output, &job->list, NULL);
}

static struct tl_error *run(const struct options *options)
{
	struct job job = { options };
	if (!options->output)
		return tl_error_new(TL_E_USAGE, "name the folder to write with -o DIR");
	struct tl_error *err = options->merge ? merge(&job) : work(&job);
	err = err ? err : print_outcome(&job);
	if (!err && job.missing.length)
		err = tl_error_new(TL_E_FOUND, "%s", job.missing.bytes);
	else if (!err && job.failed)
		err = tl_error_new(TL_E_FOUND, "%zu of %zu inputs failed", job.failed,
				   job.list.inputs.count);
	input_list_free(&job.list);
	tl_vec_free(&job.missing_shards);
	tl_text_free(&job.missing);
	tl_bytes_free(&job.memory);
	return err;
}

const struct command batch_command = {
	.name = "batch",
	.operands = "INPUT... -o DIR",
	.max_operands = SIZE_MAX,
	.option_sets = OPTIONS_INPUT | OPTIONS_SYMBOLS | OPTIONS_FORMAT | OPTIONS_DEMANGLE |
		       OPTIONS_INLINE | OPTIONS_RULES | OPTIONS_BATCH,
	.summary = "a report for each of many uploads, with an index",
	.description =
		"Writes a report for each input, an index.html, and a summary.db for SQL across "
		"all of them. Run again, it "
		"does only what is missing, changed or failed. It exits 3 if any input failed.",
	.examples = "  tracelite batch uploads/* -o triage\n"
		    "  tracelite batch --from list.txt -o triage --shard 0/4\n"
		    "  tracelite batch --merge -o triage\n",
	.run = run,
};
