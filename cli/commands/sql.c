#include <stdio.h>

#include "analyzer/sql.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/render/json.h"

static void json_rows(struct json *json, const struct tl_table *page)
{
	for (size_t row = 0; row < tl_table_rows(page); row++) {
		json_open_flat(json, NULL, '[');
		for (size_t column = 0; column < page->columns.count; column++)
			json_value(json, NULL, tl_table_row(page, row)[column]);
		json_close(json, ']');
	}
}

static struct tl_error *print_json(struct tl_sql *sql, bool complete)
{
	struct json json = { 0 };
	json_open(&json, NULL, '{');
	json_value(&json, "complete", tl_boolean(complete));
	json_open_flat(&json, "columns", '[');
	for (size_t i = 0; i < sql->page.columns.count; i++)
		json_value(&json, NULL, tl_string(sql->page.columns.items[i].name));
	json_close(&json, ']');
	json_open(&json, "rows", '[');
	for (json_rows(&json, &sql->page); sql->more && !ferror(stdout);
	     json_rows(&json, &sql->page))
		TL_TRY(tl_sql_turn_page(sql));
	json_close(&json, ']');
	json_close(&json, '}');
	return NULL;
}

static struct tl_error *answer(const struct options *options, const struct input *input,
			       void *context)
{
	struct tl_sql *sql = context;
	warn_of_damage(&input->inventory, NULL);
	struct tl_error *err = tl_sql_start(sql, input->loaded.db, options->operands.items[1]);
	if (!err)
		err = options->renderer ? options->renderer->table(&sql->page, false)
					: print_json(sql, input->inventory.complete);
	while (!err && options->renderer && sql->more && !ferror(stdout)) {
		err = tl_sql_turn_page(sql);
		err = err ? err : options->renderer->table(&sql->page, true);
	}
	tl_sql_free(sql);
	return err;
}

static struct tl_error *run(const struct options *options)
{
	struct tl_sql sql;
	return with_input(options, TL_DETAIL_ALL, answer, &sql);
}

const struct command sql_command = {
	.name = "sql",
	.operands = "INPUT QUERY",
	.min_operands = 2,
	.max_operands = 2,
	.option_sets = OPTIONS_INPUT | OPTIONS_SYMBOLS | OPTIONS_FORMAT,
	.summary = "ask your own question, in SQLite's SQL",
	.description = "Runs one read-only statement. The main views are samples, hotspots, "
		       "frames, events, modules, mappings, traces, properties and notes.",
	.examples = "  tracelite sql perf.data \"SELECT comm, count(*) FROM samples GROUP BY 1\"\n"
		    "  tracelite sql store.db \"SELECT * FROM hotspots WHERE percent > 5\"\n"
		    "  tracelite sql store.db \"SELECT sql FROM sqlite_master\" --format json\n",
	.run = run,
};
