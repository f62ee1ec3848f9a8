#include "cli/command.h"
#include "cli/views/comparison.h"

static struct tl_error *compare(const struct options *options, struct side *before,
				struct side *after, struct tl_diff *diff)
{
	TL_TRY(parse_keys_or(options, TL_KEY_FUNCTION, &before->keys));
	after->keys = before->keys;
	after->other = before;
	unsigned detail =
		tl_keys_detail(&before->keys) | (options->inclusive ? TL_DETAIL_CALLERS : 0U);
	TL_TRY(with_input_at(options, options->operands.items[0], NULL, detail, read_side, before));
	TL_TRY(with_input_at(options, options->operands.items[1], NULL, detail, read_side, after));
	TL_TRY(tl_diff(&before->hotspots, &after->hotspots, options->inclusive,
		       (size_t)options->limit, diff));
	if (options->renderer) {
		TL_TRY(print_diff(options->renderer, before, after, diff));
	} else {
		struct json json = { 0 };
		json_open(&json, NULL, '{');
		json_diff(&json, before, after, diff);
		json_close(&json, '}');
	}
	if (options->fail_above >= 0 && diff->worst > options->fail_above)
		return tl_error_new(TL_E_FOUND,
				    "a share rose by %.1f points, and --fail-above allows %g",
				    diff->worst, options->fail_above);
	return NULL;
}

static struct tl_error *run(const struct options *options)
{
	struct side before = { 0 }, after = { 0 };
	struct tl_diff diff = { 0 };
	struct tl_error *err = compare(options, &before, &after, &diff);
	tl_table_free(&before.hotspots.table);
	tl_table_free(&after.hotspots.table);
	tl_table_free(&diff.table);
	return err;
}

const struct command diff_command = {
	.name = "diff",
	.operands = "BEFORE AFTER",
	.min_operands = 2,
	.max_operands = 2,
	.option_sets =
		OPTIONS_QUESTION | OPTIONS_EVENT | OPTIONS_HOTSPOTS | OPTIONS_INLINE | OPTIONS_DIFF,
	.summary = "what changed between two recordings",
	.description = "Compares shares by any key of hotspots, and tells changes from sampling "
		       "noise. Functions, threads and "
		       "processes are matched by name, so the binaries may have been rebuilt.",
	.examples = "  tracelite diff before.data after.data\n"
		    "  tracelite diff before.data after.data --by module\n"
		    "  tracelite diff main.data branch.data --fail-above 2\n",
	.run = run,
};
