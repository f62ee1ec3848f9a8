#include "cli/render/cell.h"
#include "cli/render/renderer.h"
#include "cli/terminal.h"

enum {
	GAP = 2,
	BAR_WIDTH = 10,
	MIN_NAME_WIDTH = 12,
	MIN_WIDTH_FOR_BARS = 60,
	LABEL_WIDTH = 12
};

/* Into a file or pipe nothing is shortened. A longer cell pushes on its own row, not all. */
enum {
	MAX_PADDED = 72
};

enum block {
	NOTHING,
	HEADING,
	FIELD,
	PARAGRAPH,
	TABLE
};

/* A blank line stands between blocks, but not after a heading or within a run of lines. */
static struct terminal begin_block(enum block block)
{
	static enum block last;
	if (last != NOTHING &&
	    (block == HEADING || block == TABLE || (last != HEADING && last != block)))
		putchar('\n');
	last = block;
	return terminal_of(stdout);
}

static void print_heading(const char *text)
{
	struct terminal terminal = begin_block(HEADING);
	terminal_style(&terminal, stdout, STYLE_BOLD);
	print_wrapped(&terminal, stdout, text, 0, 0);
	terminal_style(&terminal, stdout, NULL);
}

static void print_field(const char *label, const char *value)
{
	struct terminal terminal = begin_block(FIELD);
	terminal_style(&terminal, stdout, STYLE_DIM);
	printf("  %-*s", LABEL_WIDTH, label);
	terminal_style(&terminal, stdout, NULL);
	print_wrapped(&terminal, stdout, value, LABEL_WIDTH + 2, LABEL_WIDTH + 2);
}

static void print_paragraph(const char *text)
{
	struct terminal terminal = begin_block(PARAGRAPH);
	print_wrapped(&terminal, stdout, text, 0, 0);
}

struct layout {
	const struct tl_table *table;
	struct terminal terminal;
	struct tl_text cell;
	struct column_layout {
		size_t width;
		bool numeric;
		double bar_scale; /* the value that fills its bar; 0 if it has none */
	} * columns;
};

/* `row` NULL is the title row. */
static void format_cell(struct layout *layout, const struct tl_value *row, size_t column)
{
	const struct tl_column *definition = &layout->table->columns.items[column];
	tl_text_clear(&layout->cell);
	if (row)
		add_readable_value(&layout->cell, &row[column], definition->kind);
	else
		add_printable(&layout->cell, definition->title, strlen(definition->title));
}

static size_t measure(struct layout *layout)
{
	const struct tl_table *table = layout->table;
	bool bars = layout->terminal.is_tty && layout->terminal.width >= MIN_WIDTH_FOR_BARS;
	size_t total = 0;
	for (size_t i = 0; i < table->columns.count; i++) {
		struct column_layout *column = &layout->columns[i];
		if (!table->columns.items[i].title)
			continue;
		column->numeric = column_is_numeric(table, i);
		for (size_t row = 0; row <= tl_table_rows(table); row++) {
			const struct tl_value *cells = row ? tl_table_row(table, row - 1) : NULL;
			format_cell(layout, cells, i);
			size_t width = display_width(tl_text_string(&layout->cell));
			if (layout->terminal.width || width <= MAX_PADDED)
				column->width = TL_MAX(column->width, width);
			if (bars && cells && table->columns.items[i].kind == TL_COLUMN_SHARE &&
			    cells[i].type == TL_REAL)
				column->bar_scale = TL_MAX(column->bar_scale, cells[i].real);
		}
		total += (total ? GAP : 0) + column->width +
			 (column->bar_scale > 0 ? 1 + BAR_WIDTH : 0);
	}
	return total;
}

/* Narrows the widest text column, again and again, until the table fits. */
static void fit(struct layout *layout, size_t total)
{
	const struct tl_table *table = layout->table;
	for (; layout->terminal.width && total > layout->terminal.width; total--) {
		struct column_layout *widest = NULL;
		for (struct column_layout *column = layout->columns;
		     column < layout->columns + table->columns.count; column++) {
			size_t excess = column->width > layout->terminal.width && !column->numeric
						? column->width - layout->terminal.width
						: 0;
			column->width -= excess;
			total -= excess;
			if (!column->numeric && column->width > MIN_NAME_WIDTH &&
			    (!widest || column->width >= widest->width))
				widest = column;
		}
		if (!widest || total <= layout->terminal.width)
			return;
		widest->width--;
	}
}

static void print_bar(struct layout *layout, const struct tl_value *value, double scale)
{
	tl_text_clear(&layout->cell);
	add_bar(&layout->terminal, &layout->cell, value->type == TL_REAL ? value->real / scale : 0,
		BAR_WIDTH);
	terminal_style(&layout->terminal, stdout, STYLE_CYAN);
	printf(" %s", tl_text_string(&layout->cell));
	terminal_style(&layout->terminal, stdout, NULL);
}

static void print_row(struct layout *layout, const struct tl_value *row)
{
	size_t owed = 0; /* spaces, printed only if something follows them */
	for (size_t i = 0; i < layout->table->columns.count; i++) {
		const struct column_layout *column = &layout->columns[i];
		if (!layout->table->columns.items[i].title)
			continue;
		format_cell(layout, row, i);
		if (layout->terminal.width)
			shorten(&layout->terminal, &layout->cell, column->width);
		size_t width = display_width(tl_text_string(&layout->cell));
		size_t padding = column->width - TL_MIN(column->width, width);
		if (layout->cell.length)
			printf("%*s%s", (int)(owed + (column->numeric ? padding : 0)), "",
			       tl_text_string(&layout->cell));
		owed = layout->cell.length ? (column->numeric ? 0 : padding) + GAP
					   : owed + padding + GAP;
		if (column->bar_scale > 0 && row)
			print_bar(layout, &row[i], column->bar_scale);
		else if (column->bar_scale > 0)
			owed += 1 + BAR_WIDTH;
	}
	putchar('\n');
}

static struct tl_error *print_table(const struct tl_table *table, bool continued)
{
	struct layout layout = { .table = table,
				 .terminal = continued ? terminal_of(stdout) : begin_block(TABLE) };
	layout.columns = calloc(table->columns.count + 1, sizeof *layout.columns);
	if (!layout.columns)
		return tl_error_nomem();
	fit(&layout, measure(&layout));
	if (!continued) {
		terminal_style(&layout.terminal, stdout, STYLE_DIM);
		print_row(&layout, NULL);
		terminal_style(&layout.terminal, stdout, NULL);
	}
	for (size_t row = 0; row < tl_table_rows(table); row++)
		print_row(&layout, tl_table_row(table, row));
	struct tl_error *err = tl_text_check(&layout.cell);
	tl_text_free(&layout.cell);
	free(layout.columns);
	return err;
}

const struct renderer text_renderer = { print_heading, print_field, print_paragraph, print_table };
