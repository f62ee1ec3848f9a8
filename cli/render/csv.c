#include "cli/render/cell.h"
#include "cli/render/renderer.h"

#include <stdio.h>

static void print_cell(const struct tl_value *value, struct tl_text *cell)
{
	tl_text_clear(cell);
	add_exact_value(cell, value);
	const char *text = tl_text_string(cell), *first = text + strspn(text, " ");
	/* Spreadsheets in some locales split at semicolons. */
	bool quoted = strpbrk(text, ",;\"") != NULL;
	if (quoted)
		putchar('"');
	/* An apostrophe keeps a spreadsheet from running a name as a formula. */
	if (value->type == TL_TEXT && *first && strchr("=+-@", *first))
		putchar('\'');
	for (; *text; text++) {
		if (*text == '"')
			putchar_unlocked('"');
		putchar_unlocked(*text);
	}
	if (quoted)
		putchar('"');
}

static struct tl_error *print_table(const struct tl_table *table, bool continued)
{
	struct tl_text cell = { 0 };
	for (size_t row = continued; row <= tl_table_rows(table); row++) {
		for (size_t i = 0; i < table->columns.count; i++) {
			struct tl_value value = row ? tl_table_row(table, row - 1)[i]
						    : tl_string(table->columns.items[i].name);
			print_cell(&value, &cell);
			putchar(i + 1 < table->columns.count ? ',' : '\n');
		}
	}
	return tl_text_finish(&cell);
}

static void skip_prose(const char *text)
{
}

static void skip_field(const char *label, const char *value)
{
}

const struct renderer csv_renderer = { skip_prose, skip_field, skip_prose, print_table };
