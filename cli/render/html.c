#include <stdio.h>

#include "cli/render/cell.h"
#include "cli/render/markup.h"
#include "cli/render/renderer.h"

/* C++ names can fill a screen. One longer than the first loses its template
 * arguments to a tooltip. */
enum {
	LONG_NAME = 90,
	MAX_CELL = 400
};

static void print_brief(const char *name)
{
	size_t depth = 0, printed = 0;
	for (const char *at = name; *at && printed < MAX_CELL;) {
		size_t length = strcspn(at, "<>");
		if (!depth) {
			print_escaped_n(at, TL_MIN(length, (size_t)MAX_CELL));
			printed += length + 1;
		}
		at += length;
		if (!depth && *at)
			fputs(*at == '<' ? "&#60;…&#62;" : "&#62;", stdout);
		depth += (size_t)(*at == '<') - (size_t)(*at == '>' && depth);
		at += *at != '\0';
	}
}

static void print_name(const char *name)
{
	if (strlen(name) <= LONG_NAME) {
		print_escaped(name);
		return;
	}
	fputs("<span title=\"", stdout);
	print_escaped_n(name, strnlen(name, MAX_CELL));
	fputs("\">", stdout);
	print_brief(name);
	fputs("</span>", stdout);
}

/* Backticks in our own prose mark commands. They can make a trace's text look like one, no more. */
static void print_prose(const char *text)
{
	bool in_code = false;
	while (*text) {
		size_t length = strcspn(text, "`\n");
		print_escaped_n(text, length);
		text += length;
		if (*text == '\n')
			putchar('\n');
		else if (*text)
			fputs((in_code = !in_code) ? "<code>" : "</code>", stdout);
		text += *text != '\0';
	}
	fputs(in_code ? "</code>" : "", stdout);
}

static void print_heading(const char *text)
{
	fputs(tl_starts_with(text, "error: ")	  ? "<h3 class=\"error\">"
	      : tl_starts_with(text, "warning: ") ? "<h3 class=\"warning\">"
	      : tl_starts_with(text, "note: ")	  ? "<h3 class=\"note\">"
						  : "<h3>",
	      stdout);
	print_name(text);
	puts("</h3>");
}

static void print_field(const char *label, const char *value)
{
	printf("<dl><dt>%s</dt><dd>", label);
	print_prose(value);
	puts("</dd></dl>");
}

static void print_paragraph(const char *text)
{
	fputs("<p>", stdout);
	print_prose(text);
	puts("</p>");
}

static void print_cell(const struct tl_value *value, enum tl_column_kind kind, bool numeric,
		       struct tl_text *cell)
{
	tl_text_clear(cell);
	add_readable_value(cell, value, kind);
	fputs(numeric		       ? "<td class=\"n\">"
	      : kind == TL_COLUMN_CODE ? "<td class=\"code\">"
	      : kind == TL_COLUMN_NAME ? "<td class=\"name\">"
				       : "<td>",
	      stdout);
	if (kind == TL_COLUMN_NAME)
		print_name(tl_text_string(cell));
	else
		print_escaped_n(tl_text_string(cell), TL_MIN(cell->length, (size_t)MAX_CELL));
	if (kind == TL_COLUMN_SHARE && value->type == TL_REAL)
		printf("<svg class=\"bar\" aria-hidden=\"true\"><rect width=\"%.0f%%\" "
		       "height=\"100%%\"/></svg>",
		       TL_MIN(TL_MAX(value->real, 0), 100));
	fputs("</td>", stdout);
}

static struct tl_error *print_table(const struct tl_table *table, bool continued)
{
	const struct tl_column *columns = table->columns.items;
	struct tl_text cell = { 0 };
	bool is_listing = false; /* whose order is its meaning */
	for (size_t i = 0; i < table->columns.count; i++)
		is_listing |= columns[i].kind == TL_COLUMN_CODE;
	printf("<div class=\"scroll\" tabindex=\"0\"><table class=\"%s\">\n<thead><tr>",
	       is_listing ? "listing" : "sortable");
	for (size_t i = 0; i < table->columns.count; i++) {
		if (!columns[i].title)
			continue;
		fputs(column_is_numeric(table, i) ? "<th scope=\"col\" class=\"n\">"
						  : "<th scope=\"col\">",
		      stdout);
		print_escaped(columns[i].title);
		fputs("</th>", stdout);
	}
	puts("</tr></thead>\n<tbody>");
	for (size_t row = 0; row < tl_table_rows(table); row++) {
		fputs(tl_table_cell(table, row, "is_source").integer ? "<tr class=\"source\">"
								     : "<tr>",
		      stdout);
		for (size_t i = 0; i < table->columns.count; i++)
			if (columns[i].title)
				print_cell(&tl_table_row(table, row)[i], columns[i].kind,
					   column_is_numeric(table, i), &cell);
		puts("</tr>");
	}
	puts("</tbody></table></div>");
	return tl_text_finish(&cell);
}

const struct renderer html_renderer = { print_heading, print_field, print_paragraph, print_table };
