#include "analyzer/activity.h"

#include <math.h>

#include "render/figures.h"

int64_t tl_busiest_cell(const struct tl_activity *activity)
{
	int64_t most = 1;
	for (size_t i = 0; i < activity->cells.count; i++)
		most = TL_MAX(most, activity->cells.items[i]);
	return most;
}

int tl_bar_height(int64_t cell, int64_t busiest, int full)
{
	return (int)TL_MIN(ceil(full * (double)cell / (double)busiest), full);
}

struct tl_error *tl_list_activity(struct tl_renderer *renderer, const struct tl_part *part)
{
	const struct tl_activity *activity = part->activity;
	const struct tl_table *rows = &activity->rows;
	struct tl_table table = { 0 };
	TL_TABLE_ADD_NAMES(&table, "from", "samples", "lost", "throttled");
	tl_table_add_columns(&table, rows->columns.items + 1, rows->columns.count - 1);
	for (size_t row = 0; row < tl_table_rows(rows); row++) {
		for (size_t i = 0; i < activity->buckets.count; i++) {
			TL_TABLE_ADD(&table,
				     tl_real((double)activity->from / 1e9 +
					     (double)i * tl_bucket_seconds(activity)),
				     tl_integer(tl_activity_cells(activity, row)[i]),
				     tl_integer(activity->buckets.items[i].lost),
				     tl_integer(activity->buckets.items[i].throttled));
			tl_table_add_cells(&table, tl_table_row(rows, row) + 1,
					   rows->columns.count - 1);
		}
	}
	struct tl_error *err = tl_render_table(renderer, &table);
	tl_table_free(&table);
	return err;
}

static void add_sparklines(const struct tl_activity *activity, bool unicode, struct tl_table *table,
			   struct tl_text *line)
{
	static const char *const levels[2][9] = { { " ", ".", ":", "-", "=", "+", "*", "#", "@" },
						  { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" } };
	int64_t most = tl_busiest_cell(activity);
	for (size_t row = 0; row < tl_table_rows(&activity->rows); row++) {
		tl_text_clear(line);
		for (size_t i = 0; i < activity->buckets.count; i++)
			tl_text_add(line, levels[unicode][tl_bar_height(
						  tl_activity_cells(activity, row)[i], most, 8)]);
		tl_table_add(table, tl_string(tl_text_string(line)));
		tl_table_add_cells(table, tl_table_row(&activity->rows, row),
				   activity->rows.columns.count);
	}
}

static const char *mark_of_gap(const struct tl_bucket *bucket)
{
	if (bucket->lost)
		return "L";
	return bucket->throttled ? "T" : " ";
}

static bool add_gaps(const struct tl_activity *activity, struct tl_table *table,
		     struct tl_text *line)
{
	tl_text_clear(line);
	for (size_t i = 0; i < activity->buckets.count; i++)
		tl_text_add(line, mark_of_gap(&activity->buckets.items[i]));
	if (!strpbrk(tl_text_string(line), "LT"))
		return false;
	for (size_t i = 0; i < table->columns.count; i++)
		tl_table_add(table, tl_string(i ? "" : tl_text_string(line)));
	return true;
}

struct tl_error *tl_draw_activity(struct tl_renderer *renderer, const struct tl_part *part)
{
	const struct tl_activity *activity = part->activity;
	struct tl_table table = { 0 };
	struct tl_text line = { 0 };
	tl_table_add_column(&table, "activity",
			    tl_arena_format(&table.strings, "%.3f s to %.3f s",
					    (double)activity->from / 1e9,
					    (double)activity->to / 1e9),
			    TL_COLUMN_CODE);
	tl_table_add_columns(&table, activity->rows.columns.items, activity->rows.columns.count);
	add_sparklines(activity, renderer->terminal.unicode, &table, &line);
	bool has_gaps = add_gaps(activity, &table, &line);
	table.failed |= line.failed;
	struct tl_error *err = tl_render_table(renderer, &table);
	tl_text_free(&line);
	tl_table_free(&table);
	TL_TRY(err);
	size_t left = activity->groups - tl_table_rows(&activity->rows);
	struct tl_part rows_left = { .kind = TL_PART_ROWS_LEFT,
				     .audience = TL_FOR_PEOPLE,
				     .value = tl_integer((int64_t)left) };
	if (left)
		TL_TRY(tl_render(renderer, &rows_left));
	return tl_render_sentence(
		renderer, "Each mark is %.3g s.%s", tl_bucket_seconds(activity),
		has_gaps ? " L: samples were lost there. T: the kernel throttled sampling." : "");
}
