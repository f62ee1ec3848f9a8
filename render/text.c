#include "render/cell.h"
#include "render/figures.h"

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

/* A blank line stands between parts, but not after a heading or within a run of lines. */
static void begin(struct tl_renderer *renderer, enum tl_part_kind kind)
{
	bool runs_on = kind != TL_PART_HEADING && kind != TL_PART_TABLE &&
		       (renderer->last == TL_PART_HEADING || renderer->last == kind);
	if (renderer->has_printed && !runs_on)
		putc('\n', renderer->terminal.out);
	renderer->has_printed = true;
	renderer->last = kind;
}

static struct tl_error *print_heading(struct tl_renderer *renderer, const struct tl_part *part)
{
	begin(renderer, TL_PART_HEADING);
	tl_terminal_style(&renderer->terminal, TL_BOLD);
	tl_print_wrapped(&renderer->terminal, part->value.bytes, 0, 0);
	tl_terminal_style(&renderer->terminal, NULL);
	return NULL;
}

static struct tl_error *print_fact(struct tl_renderer *renderer, const struct tl_part *part)
{
	begin(renderer, TL_PART_FACT);
	tl_terminal_style(&renderer->terminal, TL_DIM);
	fprintf(renderer->terminal.out, "  %-*s", LABEL_WIDTH, part->title);
	tl_terminal_style(&renderer->terminal, NULL);
	tl_print_wrapped(&renderer->terminal, part->value.bytes, LABEL_WIDTH + 2, LABEL_WIDTH + 2);
	return NULL;
}

static struct tl_error *print_verbatim(struct tl_renderer *renderer, const struct tl_part *part)
{
	begin(renderer, TL_PART_VERBATIM);
	tl_print_unbroken(renderer->terminal.out, "", part->value.bytes);
	return NULL;
}

static struct tl_error *print_sentence(struct tl_renderer *renderer, const struct tl_part *part)
{
	begin(renderer, TL_PART_SENTENCE);
	tl_print_wrapped(&renderer->terminal, part->value.bytes, 0, 0);
	return NULL;
}

struct layout {
	const struct tl_table *table;
	struct tl_terminal terminal;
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
		tl_add_readable_value(&layout->cell, &row[column], definition->kind);
	else
		tl_add_printable(&layout->cell, definition->title, strlen(definition->title));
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
		column->numeric = tl_column_is_numeric(table, i);
		for (size_t row = 0; row <= tl_table_rows(table); row++) {
			const struct tl_value *cells = row ? tl_table_row(table, row - 1) : NULL;
			format_cell(layout, cells, i);
			size_t width = tl_display_width(tl_text_string(&layout->cell));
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
	tl_add_bar(&layout->terminal, &layout->cell,
		   value->type == TL_REAL ? value->real / scale : 0, BAR_WIDTH);
	tl_terminal_style(&layout->terminal, TL_CYAN);
	fprintf(layout->terminal.out, " %s", tl_text_string(&layout->cell));
	tl_terminal_style(&layout->terminal, NULL);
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
			tl_shorten(&layout->terminal, &layout->cell, column->width);
		size_t width = tl_display_width(tl_text_string(&layout->cell));
		size_t padding = column->width - TL_MIN(column->width, width);
		if (layout->cell.length)
			fprintf(layout->terminal.out, "%*s%s",
				(int)(owed + (column->numeric ? padding : 0)), "",
				tl_text_string(&layout->cell));
		if (layout->cell.length)
			owed = column->numeric ? GAP : padding + GAP;
		else
			owed += padding + GAP;
		if (column->bar_scale > 0 && row)
			print_bar(layout, &row[i], column->bar_scale);
		else if (column->bar_scale > 0)
			owed += 1 + BAR_WIDTH;
	}
	putc('\n', layout->terminal.out);
}

static struct tl_error *print_table(struct tl_renderer *renderer, const struct tl_part *part)
{
	const struct tl_table *table = part->rows.table;
	struct layout layout = { .table = table, .terminal = renderer->terminal };
	layout.columns = calloc(table->columns.count + 1, sizeof *layout.columns);
	if (!layout.columns)
		return tl_error_nomem();
	fit(&layout, measure(&layout));
	if (!part->rows.continues) {
		begin(renderer, TL_PART_TABLE);
		tl_terminal_style(&layout.terminal, TL_DIM);
		print_row(&layout, NULL);
		tl_terminal_style(&layout.terminal, NULL);
	}
	for (size_t row = 0; row < tl_table_rows(table); row++)
		print_row(&layout, tl_table_row(table, row));
	free(layout.columns);
	return tl_text_finish(&layout.cell);
}

static struct tl_error *print_rows_left(struct tl_renderer *renderer, const struct tl_part *part)
{
	return tl_render_rows_left(renderer, part->value.integer, "; --limit 0 shows all");
}

static struct tl_error *print_tree(struct tl_renderer *renderer, const struct tl_part *part)
{
	return tl_draw_tree(renderer, part,
			    renderer->terminal.unicode ? TL_BRANCHES_UNICODE : TL_BRANCHES_ASCII);
}

static struct tl_error *print_outline(struct tl_renderer *renderer, const struct tl_part *part)
{
	return tl_draw_outline(renderer, part, "  ");
}

const struct tl_style tl_text_style = {
	.audience = TL_FOR_TEXT,
	.print = {
		[TL_PART_HEADING] = print_heading,
		[TL_PART_SENTENCE] = print_sentence,
		[TL_PART_VERBATIM] = print_verbatim,
		[TL_PART_FACT] = print_fact,
		[TL_PART_TABLE] = print_table,
		[TL_PART_ROWS_LEFT] = print_rows_left,
		[TL_PART_OUTLINE] = print_outline,
		[TL_PART_TREE] = print_tree,
		[TL_PART_ACTIVITY] = tl_draw_activity,
	},
};
