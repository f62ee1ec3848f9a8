#include "cli/views/tree.h"

#include "cli/input.h"
#include "cli/terminal.h"

/* Past this, indentation would push the names off the screen. */
enum {
	MAX_INDENT = 40
};

static double self_percent(const struct tl_tree *tree, uint32_t node)
{
	return tl_scan_percent(&tree->scan, tree->nodes.items[node].samples,
			       tree->nodes.items[node].period);
}

void json_tree(struct json *json, const struct tl_tree *tree, double min_percent)
{
	json_value(json, "samples", tl_integer(tree->scan.total_samples));
	json_value(json, "period", tl_integer(tree->scan.total_period));
	json_cut_stacks(json, tree->scan.cut_samples);
	json_open(json, "roots", '[');
	size_t depth = 0, open = 0;
	for (uint32_t at = 0; (at = tl_tree_next(tree, at, min_percent, &depth)) || open;) {
		for (; open && open >= depth; open--) {
			json_close(json, ']');
			json_close(json, '}');
		}
		if (!at)
			break;
		const struct tl_tree_node *node = &tree->nodes.items[at];
		struct tl_label label;
		tl_tree_label(tree, at, &label);
		json_open_flat(json, NULL, '{');
		json_value(json, "function", tl_string(label.function));
		json_value(json, "module", tl_string(label.module));
		json_value(json, "cut_short", tl_boolean(node->key.is_cut));
		json_value(json, "samples", tl_integer(node->samples));
		json_value(json, "period", tl_integer(node->period));
		json_value(json, "total_samples", tl_integer(node->total_samples));
		json_value(json, "total_period", tl_integer(node->total_period));
		json_value(json, "total_percent", tl_real(tl_tree_total_percent(tree, at)));
		json_open(json, "children", '[');
		open++;
	}
	json_close(json, ']');
}

static bool is_shown(const struct tl_tree *tree, double min_percent, uint32_t node)
{
	return node && tl_tree_total_percent(tree, node) >= min_percent;
}

/* An only child stays under its parent, so that long chains do not drift to the right. */
static void add_branches(const struct tl_tree *tree, double min_percent, uint32_t at, bool unicode,
			 struct tl_text *text)
{
	static const char *const pieces[2][4] = { { "   ", "|  ", "`- ", "|- " },
						  { "   ", "│  ", "└─ ", "├─ " } };
	const struct tl_tree_node *nodes = tree->nodes.items;
	const char *branches[MAX_INDENT];
	size_t count = 0;
	for (uint32_t node = at; nodes[node].key.parent && count < MAX_INDENT;
	     node = nodes[node].key.parent)
		if (is_shown(tree, min_percent,
			     nodes[nodes[nodes[node].key.parent].first_child].next_sibling))
			branches[count++] = pieces[unicode][2 * (node == at) +
							    is_shown(tree, min_percent,
								     nodes[node].next_sibling)];
	tl_text_add(text, nodes[at].key.parent ? "  " : "");
	while (count)
		tl_text_add(text, branches[--count]);
}

struct tl_error *print_tree(const struct renderer *renderer, const struct tl_tree *tree,
			    double min_percent)
{
	const struct tl_column columns[] = {
		{ "total_percent", "Total", TL_COLUMN_SHARE },
		{ "total_samples" },
		{ "percent", tree->inverted ? NULL : "Self", TL_COLUMN_PERCENT },
		{ "samples" },
		{ "depth" },
		{ "cut_short" },
		{ "module", "Module", TL_COLUMN_NAME },
		{ "function", tree->inverted ? "Function, and below it its callers" : "Function",
		  TL_COLUMN_CODE },
	};
	bool for_people = renderer != &csv_renderer,
	     unicode = renderer != &text_renderer || terminal_of(stdout).unicode;
	struct tl_table table = { 0 };
	struct tl_text name = { 0 };
	size_t depth = 0;
	tl_table_add_columns(&table, columns, TL_COUNT(columns));
	for (uint32_t at = 0; (at = tl_tree_next(tree, at, min_percent, &depth));) {
		const struct tl_tree_node *node = &tree->nodes.items[at];
		struct tl_label label;
		tl_tree_label(tree, at, &label);
		tl_text_clear(&name);
		if (for_people)
			add_branches(tree, min_percent, at, unicode, &name);
		tl_text_format(&name, "%s%s", label.function,
			       for_people && node->key.is_cut ? " (callers unknown)" : "");
		TL_TABLE_ADD(&table, tl_real(tl_tree_total_percent(tree, at)),
			     tl_integer(node->total_samples), tl_real(self_percent(tree, at)),
			     tl_integer(node->samples), tl_integer((int64_t)depth - 1),
			     tl_boolean(node->key.is_cut), tl_string(label.module),
			     tl_string(tl_text_string(&name)));
	}
	struct tl_error *err = tl_error_first(tl_text_finish(&name), tl_table_check(&table));
	err = err ? err : renderer->table(&table, false);
	if (tl_table_rows(&table) + 1 < tree->nodes.count)
		say(renderer->paragraph,
		    "Branches below %g%% are left out; `tracelite calltree --min-percent 0` shows "
		    "all.",
		    min_percent);
	tl_table_free(&table);
	return err;
}
