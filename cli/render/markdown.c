#include "cli/render/cell.h"
#include "cli/render/renderer.h"
#include "cli/terminal.h"

#include <ctype.h>

static void print_literally(const char *text)
{
	for (const char *at = text; *at; at++) {
		/* An underscore within a word is no markup, and names are full of them. */
		bool inside_word = *at == '_' && at > text && isalnum((unsigned char)at[-1]) &&
				   isalnum((unsigned char)at[1]);
		if (strchr("\\`*_[]<>|&~#$", *at) && !inside_word)
			putchar('\\');
		putchar(*at);
	}
}

/* Lines after the first are joined by `line_break`. */
static void print_lines(const char *text, const char *line_break)
{
	struct tl_text line = { 0 };
	for (const char *at = text;; at++) {
		size_t length = strcspn(at, "\n");
		tl_text_clear(&line);
		add_printable(&line, at, length);
		print_literally(tl_text_string(&line));
		at += length;
		if (!*at)
			break;
		fputs(line_break, stdout);
	}
	putchar('\n');
	finish_printed(&line);
}

static void begin_block(bool is_field)
{
	static bool started, in_list;
	if (started && !(is_field && in_list))
		putchar('\n');
	started = true;
	in_list = is_field;
}

void print_markdown_title(int level, const char *text)
{
	begin_block(false);
	printf("%.*s ", level, "###");
	print_lines(text, " ");
}

static void print_heading(const char *text)
{
	print_markdown_title(3, text);
}

static void print_field(const char *label, const char *value)
{
	begin_block(true);
	printf("- **%s:** ", label);
	print_lines(value, "  \n  ");
}

static void print_paragraph(const char *text)
{
	begin_block(false);
	print_lines(text, "  \n");
}

/* `row` NULL is the title row. */
static void print_row(const struct tl_table *table, const struct tl_value *row,
		      struct tl_text *cell)
{
	for (size_t i = 0; i < table->columns.count; i++) {
		const struct tl_column *column = &table->columns.items[i];
		if (!column->title)
			continue;
		struct tl_value value = row ? row[i] : tl_string(column->title);
		tl_text_clear(cell);
		add_readable_value(cell, &value, column->kind);
		fputs("| ", stdout);
		/* Markdown would drop the indentation. */
		const char *text = tl_text_string(cell);
		for (; column->kind == TL_COLUMN_CODE && *text == ' '; text++)
			fputs("\u00a0", stdout);
		print_literally(text);
		putchar(' ');
	}
	puts("|");
}

static struct tl_error *print_table(const struct tl_table *table, bool continued)
{
	struct tl_text cell = { 0 };
	if (!continued) {
		begin_block(false);
		print_row(table, NULL, &cell);
		for (size_t i = 0; i < table->columns.count; i++)
			if (table->columns.items[i].title)
				fputs(column_is_numeric(table, i) ? "|---:" : "|---", stdout);
		puts("|");
	}
	for (size_t row = 0; row < tl_table_rows(table); row++)
		print_row(table, tl_table_row(table, row), &cell);
	return tl_text_finish(&cell);
}

const struct renderer markdown_renderer = { print_heading, print_field, print_paragraph,
					    print_table };
