#include "cli/views/activity.h"

#include "base/text.h"
#include "cli/input.h"

static double bucket_seconds(const struct tl_activity *activity)
{
	return (double)(activity->to - activity->from) / (double)activity->buckets.count / 1e9;
}

static const int64_t *cells_of(const struct tl_activity *activity, size_t row)
{
	return activity->cells.items + row * activity->buckets.count;
}

/* A row for each group and bucket, as a spreadsheet wants it. */
static struct tl_error *print_cells(const struct tl_activity *activity)
{
	static const struct tl_column columns[] = {
		{ "from" }, { "samples" }, { "lost" }, { "throttled" }
	};
	const struct tl_table *rows = &activity->rows;
	struct tl_table table = { 0 };
	tl_table_add_columns(&table, columns, TL_COUNT(columns));
	tl_table_add_columns(&table, rows->columns.items + 1, rows->columns.count - 1);
	for (size_t row = 0; row < tl_table_rows(rows); row++) {
		for (size_t i = 0; i < activity->buckets.count; i++) {
			TL_TABLE_ADD(&table,
				     tl_real((double)activity->from / 1e9 +
					     (double)i * bucket_seconds(activity)),
				     tl_integer(cells_of(activity, row)[i]),
				     tl_integer(activity->buckets.items[i].lost),
				     tl_integer(activity->buckets.items[i].throttled));
			tl_table_add_cells(&table, tl_table_row(rows, row) + 1,
					   rows->columns.count - 1);
		}
	}
	struct tl_error *err = tl_table_check(&table);
	err = err ? err : csv_renderer.table(&table, false);
	tl_table_free(&table);
	return err;
}

static void add_sparklines(const struct tl_activity *activity, bool unicode, struct tl_table *table,
			   struct tl_text *line)
{
	static const char *const levels[2][9] = { { " ", ".", ":", "-", "=", "+", "*", "#", "@" },
						  { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" } };
	int64_t most = 1;
	for (size_t i = 0; i < activity->cells.count; i++)
		most = TL_MAX(most, activity->cells.items[i]);
	for (size_t row = 0; row < tl_table_rows(&activity->rows); row++) {
		tl_text_clear(line);
		for (size_t i = 0; i < activity->buckets.count; i++)
			tl_text_add(line,
				    levels[unicode]
					  [(8 * cells_of(activity, row)[i] + most - 1) / most]);
		tl_table_add(table, tl_string(tl_text_string(line)));
		tl_table_add_cells(table, tl_table_row(&activity->rows, row),
				   activity->rows.columns.count);
	}
}

static bool add_gaps(const struct tl_activity *activity, struct tl_table *table,
		     struct tl_text *line)
{
	tl_text_clear(line);
	for (size_t i = 0; i < activity->buckets.count; i++)
		tl_text_add(line, activity->buckets.items[i].lost	 ? "L"
				  : activity->buckets.items[i].throttled ? "T"
									 : " ");
	if (!strpbrk(tl_text_string(line), "LT"))
		return false;
	for (size_t i = 0; i < table->columns.count; i++)
		tl_table_add(table, tl_string(i ? "" : tl_text_string(line)));
	return true;
}

struct tl_error *print_activity(const struct renderer *renderer, const struct tl_activity *activity,
				bool unicode)
{
	if (renderer == &csv_renderer)
		return print_cells(activity);
	struct tl_table table = { 0 };
	struct tl_text line = { 0 };
	tl_table_add_column(&table, "activity",
			    tl_arena_format(&table.strings, "%.3f s to %.3f s",
					    (double)activity->from / 1e9,
					    (double)activity->to / 1e9),
			    TL_COLUMN_CODE);
	tl_table_add_columns(&table, activity->rows.columns.items, activity->rows.columns.count);
	add_sparklines(activity, unicode, &table, &line);
	bool has_gaps = add_gaps(activity, &table, &line);
	struct tl_error *err = tl_error_first(tl_text_finish(&line), tl_table_check(&table));
	err = err ? err : renderer->table(&table, false);
	tl_table_free(&table);
	TL_TRY(err);
	print_rows_left(renderer, tl_table_rows(&activity->rows), activity->groups);
	say(renderer->paragraph, "Each mark is %.3g s.%s", bucket_seconds(activity),
	    has_gaps ? " L: samples were lost there. T: the kernel throttled sampling." : "");
	if (activity->untimed_samples)
		say(renderer->paragraph, "%s samples have no time, and are left out.",
		    tl_grouped(activity->untimed_samples).text);
	return renderer->table(&activity->phases, false);
}

void json_activity(struct json *json, const struct tl_activity *activity)
{
	static const char *const series[] = { "activity", "lost", "throttled" };
	json_value(json, "from", tl_real((double)activity->from / 1e9));
	json_value(json, "to", tl_real((double)activity->to / 1e9));
	json_value(json, "bucket_seconds", tl_real(bucket_seconds(activity)));
	json_value(json, "samples", tl_integer(activity->samples));
	for (size_t kind = 0; kind < TL_COUNT(series); kind++) {
		json_open_flat(json, series[kind], '[');
		for (const struct tl_bucket *bucket = activity->buckets.items;
		     bucket < tl_vec_end(&activity->buckets); bucket++)
			json_value(json, NULL,
				   tl_integer((const int64_t[]){ bucket->samples, bucket->lost,
								 bucket->throttled }[kind]));
		json_close(json, ']');
	}
	json_open(json, "rows", '[');
	for (size_t row = 0; row < tl_table_rows(&activity->rows); row++) {
		json_open_flat(json, NULL, '{');
		json_cells(json, &activity->rows, row);
		json_open(json, "activity", '[');
		for (size_t i = 0; i < activity->buckets.count; i++)
			json_value(json, NULL, tl_integer(cells_of(activity, row)[i]));
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
	json_table(json, "phases", &activity->phases);
}
