#include "analyzer/memory/memory.h"
#include "analyzer/memory/contention.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/render/json.h"

enum {
	LINES_IN_DETAIL = 3,
	USERS_SHOWN = 16
};

struct job {
	struct tl_question question;
	unsigned data_keys;
	struct tl_memory memory;
	struct tl_contention contention;
};

static void memory_json(struct json *json, const struct tl_memory *memory)
{
	json_value(json, "samples", tl_integer(memory->samples));
	json_value(json, "loads", tl_integer(memory->loads));
	json_value(json, "stores", tl_integer(memory->stores));
	json_value(json, "tlb_misses", tl_integer(memory->tlb_misses));
	json_value(json, "locked", tl_integer(memory->locked));
	json_value(json, "hitm", tl_integer(memory->hitms));
	json_value(json, "only_slow_loads", tl_boolean(memory->only_slow_loads));
	json_table(json, "rows", &memory->rows);
	json_table(json, "levels", &memory->levels);
	json_table(json, "histogram", &memory->histogram);
}

static struct tl_error *print_memory(const struct options *options, const struct tl_memory *memory)
{
	const struct renderer *renderer = options->renderer;
	say(renderer->heading, "Memory samples: %s of loads, %s of stores",
	    tl_grouped(memory->loads).text, tl_grouped(memory->stores).text);
	say(renderer->paragraph,
	    "TLB misses: %s. Locked: %s. Hits on another core's modified line: %s%s.",
	    tl_grouped(memory->tlb_misses).text, tl_grouped(memory->locked).text,
	    tl_grouped(memory->hitms).text, memory->hitms ? " (see --contention)" : "");
	if (memory->only_slow_loads)
		renderer->paragraph("This event records only loads above a latency threshold, so "
				    "the shares are of slow loads.");
	TL_TRY(renderer->table(options->by.count ? &memory->rows : &memory->levels, false));
	if (options->by.count)
		print_rows_left(renderer, tl_table_rows(&memory->rows), memory->groups);
	else if (memory->histogram.cells.count && renderer != &csv_renderer)
		return renderer->table(&memory->histogram, false);
	return NULL;
}

static void contention_json(struct json *json, const struct tl_contention *contention)
{
	json_value(json, "samples", tl_integer(contention->samples));
	json_value(json, "hitm", tl_integer(contention->hitms));
	json_open(json, "rows", '[');
	for (size_t i = 0; i < contention->users.count; i++) {
		json_open(json, NULL, '{');
		json_cells(json, &contention->lines, i);
		json_table(json, "accesses", &contention->users.items[i]);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static const char *advice(struct tl_value sharing)
{
	if (sharing.type == TL_NULL)
		return "the thread on the other side was not sampled, so there is no verdict";
	if (strcmp(sharing.bytes, "true") == 0)
		return "true sharing. Threads use the same data; write it less often, or keep a "
		       "copy per thread";
	return "false sharing. Threads use different data in one line; pad or align it to 64 bytes";
}

static struct tl_error *print_contention(const struct options *options,
					 const struct tl_contention *contention)
{
	const struct renderer *renderer = options->renderer;
	say(renderer->heading,
	    "%s of %s memory samples hit a line that another core had modified (HITM)",
	    tl_grouped(contention->hitms).text, tl_grouped(contention->samples).text);
	if (!contention->users.count && renderer != &csv_renderer)
		return NULL;
	TL_TRY(renderer->table(&contention->lines, false));
	print_rows_left(renderer, contention->users.count, contention->groups);
	for (size_t i = 0; renderer != &csv_renderer && i < contention->users.count &&
			   (i < LINES_IN_DETAIL || !options->limit);
	     i++) {
		struct tl_table users = contention->users.items[i];
		size_t all = tl_table_rows(&users);
		say(renderer->heading, "%s: %s.",
		    tl_table_cell(&contention->lines, i, "cacheline").bytes,
		    advice(tl_table_cell(&contention->lines, i, "sharing")));
		if (options->limit)
			users.cells.count = TL_MIN(all, (size_t)USERS_SHOWN) * users.columns.count;
		TL_TRY(renderer->table(&users, false));
		print_rows_left(renderer, tl_table_rows(&users), all);
	}
	return NULL;
}

static struct tl_error *answer(const struct options *options, const struct input *input,
			       void *context)
{
	struct job *job = context;
	TL_TRY(pose_question(options, input, &job->question));
	TL_TRY(options->contention ? tl_contention(&job->question, &job->contention)
				   : tl_memory(&job->question, job->data_keys, &job->memory));
	progress_bar_clear();
	if (options->renderer)
		return options->contention ? print_contention(options, &job->contention)
					   : print_memory(options, &job->memory);
	struct json json = { 0 };
	json_open(&json, NULL, '{');
	json_value(&json, "complete", tl_boolean(trace_is_complete(input, job->question.trace)));
	if (options->contention)
		contention_json(&json, &job->contention);
	else
		memory_json(&json, &job->memory);
	json_close(&json, '}');
	return NULL;
}

static struct tl_error *run(const struct options *options)
{
	struct job job = { .data_keys = options->by.count ? 0 : 1 << TL_BY_LEVEL };
	if (options->contention && options->by.count)
		return tl_error_new(TL_E_USAGE,
				    "--contention always goes by cache line, and takes no --by");
	TL_TRY(parse_keys(options, tl_data_key_names, &job.question.keys, &job.data_keys));
	struct tl_error *err = with_input(
		options,
		options->contention ? TL_CONTENTION_DETAIL
				    : tl_memory_detail(&job.question.keys, job.data_keys),
		answer, &job);
	tl_memory_free(&job.memory);
	tl_contention_free(&job.contention);
	return err;
}

const struct command memory_command = {
	.name = "memory",
	.operands = "INPUT",
	.min_operands = 1,
	.max_operands = 1,
	.option_sets = OPTIONS_QUESTION | OPTIONS_MEMORY,
	.summary = "where loads and stores waited, and which cache lines are contended",
	.description = "Summarises a recording of `perf mem`, `perf c2c` or VTune's precise events "
		       "by memory level, with latencies in cycles.",
	.examples = "  tracelite memory perf.data\n"
		    "  tracelite memory perf.data --by data,function\n"
		    "  tracelite memory perf.data --contention\n",
	.run = run,
};
