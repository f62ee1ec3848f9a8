#include "cli/views/topdown.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/input.h"

static void json_shares(struct json *json, const char *key, const struct tl_topdown_core *core,
			bool margins)
{
	if (core->refusal || (margins && !core->sampled)) {
		json_value(json, key, TL_NULL_VALUE);
		return;
	}
	json_open(json, key, '{');
	for (size_t i = 0; i < core->nodes.count; i++) {
		struct tl_estimate share = core->nodes.items[i].share;
		json_value(json, core->nodes.items[i].node.name,
			   tl_real_if(!isnan(share.value), margins ? share.margin : share.value));
	}
	json_close(json, '}');
}

static void json_core(struct json *json, const struct tl_topdown_core *core)
{
	json_open(json, NULL, '{');
	json_value(json, "core", tl_string(tl_core_name(core->core)));
	json_value(json, "model", tl_string(core->model));
	json_value(json, "cpi", tl_real(core->cpi));
	json_shares(json, "metrics", core, false);
	json_shares(json, "uncertainty", core, true);
	json_value(json, "bottleneck",
		   tl_string(core->bottleneck ? core->bottleneck->node.name : NULL));
	json_value(json, "multiplexed", tl_boolean(core->multiplexed));
	json_value(json, "reason", tl_string(core->reason));
	json_value(json, "command", tl_string(core->command));
	json_open(json, "notes", '[');
	for (size_t i = 0; i < core->notes.count; i++)
		json_value(json, NULL, tl_string(core->notes.items[i]));
	json_close(json, ']');
	json_table(json, "other_metrics", &core->other_metrics);
	json_close(json, '}');
}

void json_topdown(struct json *json, const struct tl_topdown *answer)
{
	json_open(json, "cores", '[');
	for (size_t i = 0; i < answer->cores.count; i++)
		json_core(json, &answer->cores.items[i]);
	json_close(json, ']');
	json_table(json, "rows", &answer->rows);
}

static struct tl_error *print_tree(const struct renderer *renderer,
				   const struct tl_topdown_core *core, bool continued)
{
	static const struct tl_column columns[] = { { "core" },
						    { "node" },
						    { "level" },
						    { "title", "Node", TL_COLUMN_CODE },
						    { "percent", "Share", TL_COLUMN_SHARE } };
	struct tl_table table = { 0 };
	tl_table_add_columns(&table, columns, TL_COUNT(columns));
	tl_table_add_column(&table, "uncertainty", core->sampled ? "+/-" : NULL, TL_COLUMN_PERCENT);
	tl_table_add_column(&table, "remark", "", TL_COLUMN_PLAIN);
	for (const struct tl_topdown_node *node = core->nodes.items;
	     node < tl_vec_end(&core->nodes); node++) {
		bool available = !isnan(node->share.value),
		     of_cycles = available && node->node.of_cycles;
		int indent = renderer == &csv_renderer ? 0 : 2 * (node->level - 1);
		const char *title =
			tl_arena_format(&table.strings, "%.*s%s", indent,
					renderer != &markdown_renderer ? "                        "
								       : ". . . . . . . . . . . . ",
					node->node.title);
		const char *remark = tl_arena_format(&table.strings, "%s%s%s",
						     !available	 ? "unavailable"
						     : of_cycles ? "of cycles"
								 : "",
						     of_cycles && node->on_path ? " " : "",
						     node == core->bottleneck ? "<== bottleneck"
						     : node->on_path	      ? "<=="
									      : "");
		TL_TABLE_ADD(&table, tl_string(tl_core_name(core->core)),
			     tl_string(node->node.name), tl_integer(node->level), tl_string(title),
			     tl_real_if(available, node->share.value),
			     tl_real_if(available && core->sampled, node->share.margin),
			     tl_string(remark));
	}
	struct tl_error *err = tl_table_check(&table);
	err = err ? err : renderer->table(&table, continued);
	tl_table_free(&table);
	return err;
}

static struct tl_error *print_core(const struct renderer *renderer,
				   const struct tl_topdown_core *core, bool continued)
{
	struct tl_short_text cpi = { "" };
	if (!isnan(core->cpi))
		snprintf(cpi.text, sizeof cpi.text, ", CPI %.2f", core->cpi);
	say(renderer->heading, "Pipeline slots%s%s%s%s, from %s%s", core->core ? " of the " : "",
	    core->core == TL_CORE_P ? "P-cores"
	    : core->core	    ? "E-cores"
				    : "",
	    core->model ? " on " : "", core->model ? core->model : "",
	    core->sampled ? "samples" : "counts", cpi.text);
	if (core->refusal) {
		say(renderer->paragraph, "No shares: %s. This records them:\n  %s", core->reason,
		    core->command);
		return NULL;
	}
	TL_TRY(print_tree(renderer, core, continued));
	if (core->bottleneck)
		say(renderer->paragraph, "%s: %s", core->bottleneck->node.title,
		    core->bottleneck->node.advice);
	for (size_t i = 0; i < core->notes.count; i++)
		renderer->paragraph(core->notes.items[i]);
	return core->other_metrics.cells.count && renderer != &csv_renderer
		       ? renderer->table(&core->other_metrics, false)
		       : NULL;
}

struct tl_error *print_topdown(const struct renderer *renderer, const struct tl_topdown *answer)
{
	bool only_rows = renderer == &csv_renderer && answer->rows.columns.count, continued = false;
	for (size_t i = 0; i < answer->cores.count && !only_rows; i++) {
		TL_TRY(print_core(renderer, &answer->cores.items[i], continued));
		continued |= renderer == &csv_renderer && !answer->cores.items[i].refusal;
	}
	if (!answer->rows.columns.count)
		return NULL;
	TL_TRY(renderer->table(&answer->rows, false));
	renderer->paragraph("A dash stands where a row's events do not support a number.");
	print_rows_left(renderer, tl_table_rows(&answer->rows), answer->groups);
	return NULL;
}

struct tl_error *topdown_refusal(const struct tl_topdown *answer)
{
	struct tl_text message = { 0 };
	for (size_t i = 0; i < answer->cores.count; i++)
		if (!answer->cores.items[i].refusal)
			return NULL;
	for (const struct tl_topdown_core *core = answer->cores.items;
	     core < tl_vec_end(&answer->cores); core++) {
		tl_text_separate(&message, "\n");
		tl_text_format(&message, "no top-down shares%s%s: %s. This records them:\n  %s",
			       core->core ? " for the " : "",
			       core->core ? tl_core_name(core->core) : "", core->reason,
			       core->command);
	}
	return tl_text_to_error(&message, TL_E_NO_ANSWER);
}
