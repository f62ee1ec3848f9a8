#include "cli/views/annotation.h"

#include "base/text.h"

/* A function up to the first is shown whole; of a longer one, the second around each sample. */
enum {
	SHORT_FUNCTION = 60,
	CONTEXT = 4,
	MAX_NAME = 100,
	MAX_ROWS = 1000
};

static const char *text_in(const struct tl_table *table, size_t row, const char *column)
{
	struct tl_value value = tl_table_cell(table, row, column);
	return value.type == TL_TEXT ? value.bytes : "";
}

static bool is_near_samples(const struct tl_table *table, size_t row, double least)
{
	for (size_t i = row - TL_MIN(row, (size_t)CONTEXT);
	     i <= row + CONTEXT && i < tl_table_rows(table); i++)
		if (tl_table_cell(table, i, "samples").integer &&
		    tl_table_cell(table, i, "percent").real >= least)
			return true;
	return false;
}

/* With many samples nearly every instruction has one, so only those above a share count as hot. */
static double least_shown(const struct tl_table *table)
{
	double hottest = 0;
	for (size_t row = 0; row < tl_table_rows(table); row++)
		hottest = TL_MAX(hottest, tl_table_cell(table, row, "percent").real);
	return TL_MIN(hottest / 2, 0.5);
}

static void add_source(const struct tl_table *table, size_t row, struct tl_text *text)
{
	const char *source = text_in(table, row, "source"),
		   *inlined = text_in(table, row, "inlined");
	if (!*text_in(table, row, "file"))
		return;
	tl_text_format(text, "%s:%lld", tl_base_name(text_in(table, row, "file")),
		       (long long)tl_table_cell(table, row, "line").integer);
	if (*source)
		tl_text_format(text, "  %s", source + strspn(source, " \t"));
	else if (*inlined)
		tl_text_format(text, "  in %.*s", MAX_NAME, inlined);
	for (char *tab = text->bytes; tab && (tab = strchr(tab, '\t'));)
		*tab = ' ';
}

static void add_rows(const struct tl_table *table, bool whole, struct tl_table *shown,
		     struct tl_text texts[3])
{
	struct tl_text *code = &texts[0], *source = &texts[1], *last_source = &texts[2];
	const struct tl_value blank = tl_string("");
	bool skipping = false;
	double least = least_shown(table);
	for (size_t row = 0; row < tl_table_rows(table); row++) {
		if (!whole && tl_table_rows(shown) >= MAX_ROWS) {
			TL_TABLE_ADD(shown, blank, blank, blank, blank,
				     tl_string("... `tracelite annotate --all` shows the rest"),
				     tl_boolean(true));
			break;
		}
		struct tl_value loop =
			tl_string(tl_table_cell(table, row, "hot_loop").integer ? "|" : "");
		bool was_skipping = skipping,
		     sampled = tl_table_cell(table, row, "samples").integer;
		skipping = !whole && tl_table_rows(table) > SHORT_FUNCTION &&
			   !is_near_samples(table, row, least);
		if (skipping && !was_skipping)
			TL_TABLE_ADD(shown, blank, blank, blank, loop, tl_string("    ..."),
				     tl_boolean(false));
		if (skipping)
			continue;
		tl_text_clear(source);
		add_source(table, row, source);
		if (source->length && (was_skipping || strcmp(tl_text_string(source),
							      tl_text_string(last_source)) != 0))
			TL_TABLE_ADD(shown, blank, blank, blank, loop,
				     tl_string(tl_text_string(source)), tl_boolean(true));
		tl_text_clear(last_source);
		tl_text_add(last_source, tl_text_string(source));
		tl_text_clear(code);
		tl_text_format(code, "    %s", text_in(table, row, "instruction"));
		if (*text_in(table, row, "target"))
			tl_text_format(code, " <%.*s>", MAX_NAME, text_in(table, row, "target"));
		TL_TABLE_ADD(shown, sampled ? tl_table_cell(table, row, "percent") : blank,
			     sampled ? tl_table_cell(table, row, "samples") : blank,
			     tl_table_cell(table, row, "address"), loop,
			     tl_string(tl_text_string(code)), tl_boolean(false));
	}
}

struct tl_error *print_annotation(const struct renderer *renderer,
				  const struct tl_annotation *annotation, bool whole)
{
	const struct tl_column columns[] = { { "percent", "Share", TL_COLUMN_SHARE },
					     { "samples", "Samples", TL_COLUMN_COUNT },
					     { "address", "Address" },
					     { "loop", annotation->loop_percent > 0 ? "" : NULL },
					     { "code", "Code", TL_COLUMN_CODE },
					     { "is_source" } };
	say(renderer->heading, "%s in %s: %s sample%s, %.1f%% of all", annotation->function,
	    annotation->module, tl_grouped(annotation->samples).text,
	    tl_plural(annotation->samples), annotation->percent);
	if (strcmp(annotation->symbol, annotation->function) != 0 &&
	    strlen(annotation->symbol) <= MAX_NAME)
		renderer->field("Symbol", annotation->symbol);
	if (annotation->missing) {
		say(renderer->paragraph, "Not shown: %s.", annotation->missing);
		return NULL;
	}
	struct tl_table shown = { 0 };
	struct tl_text texts[3] = { 0 };
	struct tl_error *err = NULL;
	tl_table_add_columns(&shown, columns, TL_COUNT(columns));
	add_rows(&annotation->table, whole, &shown, texts);
	for (size_t i = 0; i < TL_COUNT(texts); i++)
		err = tl_error_first(err, tl_text_finish(&texts[i]));
	err = tl_error_first(err, tl_table_check(&shown));
	err = err ? err : renderer->table(&shown, false);
	tl_table_free(&shown);
	if (annotation->loop_percent > 0)
		say(renderer->paragraph, "| marks the hot loop, with %.1f%% of the function.",
		    annotation->loop_percent);
	if (!annotation->has_lines)
		renderer->paragraph("There are no source lines: give a build with -g, or its debug "
				    "file, with --symbols.");
	else if (!annotation->has_text)
		renderer->paragraph("The source files were not found, or are newer than the "
				    "binary: say where they are with "
				    "--source-map FROM=TO.");
	return err;
}

static void json_annotation(struct json *json, const struct tl_annotation *annotation)
{
	json_value(json, "function", tl_string(annotation->function));
	json_value(json, "symbol", tl_string(annotation->symbol));
	json_value(json, "module", tl_string(annotation->module));
	json_value(json, "samples", tl_integer(annotation->samples));
	json_value(json, "percent", tl_real(annotation->percent));
	json_value(json, "missing", tl_string(annotation->missing));
	json_table(json, "rows", &annotation->table);
}

void json_annotations(struct json *json, const struct tl_annotations *annotations)
{
	json_open(json, "functions", '[');
	for (size_t i = 0; i < annotations->count; i++) {
		json_open(json, NULL, '{');
		json_annotation(json, &annotations->items[i]);
		json_close(json, '}');
	}
	json_close(json, ']');
}
