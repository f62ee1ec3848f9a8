#include "analyzer/choose.h"
#include "analyzer/tree.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/terminal.h"

/* Past this, indentation would push the names off the screen. */
enum {
	MAX_INDENT = 40
};

struct result {
	struct tl_question question;
	const struct tl_stored_event *event;
	struct tl_tree tree;
	char *focus;
	double min_percent;
};

static double self_percent(const struct tl_tree *tree, uint32_t node)
{
	return tl_scan_percent(&tree->scan, tree->nodes.items[node].samples,
			       tree->nodes.items[node].period);
}

static void print_json(const struct input *input, const struct result *result)
{
	const struct tl_tree *tree = &result->tree;
	struct json json = { 0 };
	json_begin_answer(&json, input, result->question.trace, result->event);
	json_value(&json, "samples", tl_integer(tree->scan.total_samples));
	json_value(&json, "period", tl_integer(tree->scan.total_period));
	json_cut_stacks(&json, tree->scan.cut_samples);
	json_open(&json, "roots", '[');
	size_t depth = 0, open = 0;
	for (uint32_t at = 0; (at = tl_tree_next(tree, at, result->min_percent, &depth)) || open;) {
		for (; open && open >= depth; open--) {
			json_close(&json, ']');
			json_close(&json, '}');
		}
		if (!at)
			break;
		const struct tl_tree_node *node = &tree->nodes.items[at];
		struct tl_label label;
		tl_tree_label(tree, at, &label);
		json_open_flat(&json, NULL, '{');
		json_value(&json, "function", tl_string(label.function));
		json_value(&json, "module", tl_string(label.module));
		json_value(&json, "cut_short", tl_boolean(node->key.is_cut));
		json_value(&json, "samples", tl_integer(node->samples));
		json_value(&json, "period", tl_integer(node->period));
		json_value(&json, "total_samples", tl_integer(node->total_samples));
		json_value(&json, "total_period", tl_integer(node->total_period));
		json_value(&json, "total_percent", tl_real(tl_tree_total_percent(tree, at)));
		json_open(&json, "children", '[');
		open++;
	}
	json_close(&json, ']');
	json_close(&json, '}');
}

static bool is_shown(const struct result *result, uint32_t node)
{
	return node && tl_tree_total_percent(&result->tree, node) >= result->min_percent;
}

/* An only child stays under its parent, so that long chains do not drift to the right. */
static void add_branches(const struct result *result, uint32_t at, bool unicode,
			 struct tl_text *text)
{
	static const char *const pieces[2][4] = { { "   ", "|  ", "`- ", "|- " },
						  { "   ", "│  ", "└─ ", "├─ " } };
	const struct tl_tree_node *nodes = result->tree.nodes.items;
	const char *branches[MAX_INDENT];
	size_t count = 0;
	for (uint32_t node = at; nodes[node].key.parent && count < MAX_INDENT;
	     node = nodes[node].key.parent)
		if (is_shown(result, nodes[nodes[nodes[node].key.parent].first_child].next_sibling))
			branches[count++] =
				pieces[unicode][2 * (node == at) +
						is_shown(result, nodes[node].next_sibling)];
	tl_text_add(text, nodes[at].key.parent ? "  " : "");
	while (count)
		tl_text_add(text, branches[--count]);
}

static struct tl_error *print_tree(const struct options *options, const struct result *result)
{
	const struct tl_column columns[] = {
		{ "total_percent", "Total", TL_COLUMN_SHARE },
		{ "total_samples" },
		{ "percent", options->callers ? NULL : "Self", TL_COLUMN_PERCENT },
		{ "samples" },
		{ "depth" },
		{ "cut_short" },
		{ "module", "Module", TL_COLUMN_NAME },
		{ "function", options->callers ? "Function, and below it its callers" : "Function",
		  TL_COLUMN_CODE },
	};
	const struct tl_tree *tree = &result->tree;
	const struct renderer *renderer = options->renderer;
	bool for_people = renderer != &csv_renderer, unicode = terminal_of(stdout).unicode;
	struct tl_table table = { 0 };
	struct tl_text name = { 0 };
	size_t depth = 0;
	tl_table_add_columns(&table, columns, TL_COUNT(columns));
	for (uint32_t at = 0; (at = tl_tree_next(tree, at, result->min_percent, &depth));) {
		const struct tl_tree_node *node = &tree->nodes.items[at];
		struct tl_label label;
		tl_tree_label(tree, at, &label);
		tl_text_clear(&name);
		if (for_people)
			add_branches(result, at, unicode, &name);
		tl_text_format(&name, "%s%s", label.function,
			       for_people && node->key.is_cut ? " (callers unknown)" : "");
		TL_TABLE_ADD(&table, tl_real(tl_tree_total_percent(tree, at)),
			     tl_integer(node->total_samples), tl_real(self_percent(tree, at)),
			     tl_integer(node->samples), tl_integer((int64_t)depth - 1),
			     tl_boolean(node->key.is_cut), tl_string(label.module),
			     tl_string(tl_text_string(&name)));
	}
	say(renderer->heading, "%s: %s samples", result->event->name,
	    tl_grouped(tree->scan.total_samples).text);
	struct tl_error *err = tl_error_first(tl_text_finish(&name), tl_table_check(&table));
	err = err ? err : renderer->table(&table, false);
	if (tl_table_rows(&table) + 1 < tree->nodes.count)
		say(renderer->paragraph,
		    "Branches below %g%% are left out; --min-percent 0 shows all.",
		    result->min_percent);
	tl_table_free(&table);
	return err;
}

static struct tl_error *answer(const struct options *options, const struct input *input,
			       void *context)
{
	struct result *result = context;
	struct tl_tree *tree = &result->tree;
	TL_TRY(pose_event_question(options, input, &result->question, &result->event));
	if (options->focus)
		TL_TRY(tl_choose_function(result->question.db, result->question.trace,
					  options->focus, &result->focus));
	tree->focus = result->focus;
	TL_TRY(tl_tree_build(tree, &result->question, result->event->id));
	warn_of_stacks(tree->scan.total_samples, tree->has_callers, tree->scan.cut_samples);
	if (options->renderer)
		return print_tree(options, result);
	print_json(input, result);
	return NULL;
}

static struct tl_error *run(const struct options *options)
{
	struct result result = {
		.tree = { .inverted = options->callers,
			  .folds_recursion = true,
			  .marks_cuts = true },
		.min_percent = options->min_percent < 0 ? 1 : options->min_percent,
	};
	TL_TRY(parse_keys_or(options, TL_KEY_FUNCTION, &result.question.keys));
	struct tl_error *err = with_input(
		options, tl_tree_detail(&result.tree, &result.question.keys), answer, &result);
	tl_tree_free(&result.tree);
	free(result.focus);
	return err;
}

const struct command calltree_command = {
	.name = "calltree",
	.operands = "INPUT",
	.min_operands = 1,
	.max_operands = 1,
	.option_sets = OPTIONS_SELECTION | OPTIONS_FORMAT | OPTIONS_DEMANGLE | OPTIONS_EVENT |
		       OPTIONS_INLINE | OPTIONS_CALLTREE,
	.summary = "who calls what, and what that costs",
	.description =
		"Shows the call stacks as a tree. A function that directly calls itself is shown "
		"once, and no sample counts twice.",
	.examples = "  tracelite calltree perf.data\n"
		    "  tracelite calltree perf.data --callers --focus malloc\n"
		    "  tracelite calltree perf.data --focus main --inline --min-percent 5\n",
	.run = run,
};
