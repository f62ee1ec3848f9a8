#include "cli/report/timeline.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/render/markup.h"
#include "cli/render/renderer.h"

enum {
	HEIGHT = 24
};

static void begin_chart(const struct tl_activity *activity)
{
	printf("<td class=\"wide\"><svg class=\"activity\" role=\"img\" aria-label=\"over time\" "
	       "viewBox=\"0 0 %zu %d\" preserveAspectRatio=\"none\">",
	       activity->buckets.count, HEIGHT);
}

static void print_thread(const struct tl_activity *activity, size_t row, int64_t most)
{
	struct tl_value name = tl_table_cell(&activity->rows, row, "comm");
	fputs("<tr><td class=\"name\">", stdout);
	print_escaped(name.type == TL_TEXT ? name.bytes : "-");
	printf("</td><td class=\"n\">%lld</td><td class=\"n\">%s</td>",
	       (long long)tl_table_cell(&activity->rows, row, "tid").integer,
	       tl_grouped(tl_table_cell(&activity->rows, row, "samples").integer).text);
	begin_chart(activity);
	printf("<path d=\"M0 %d", HEIGHT);
	for (size_t i = 0; i < activity->buckets.count; i++)
		printf("V%dh1",
		       HEIGHT - (int)((HEIGHT * activity->cells
							.items[row * activity->buckets.count + i] +
				       most - 1) /
				      most));
	printf("V%dz\"/></svg></td></tr>\n", HEIGHT);
}

static void print_gaps(const struct tl_activity *activity)
{
	bool any = false;
	for (size_t i = 0; i < activity->buckets.count; i++) {
		const struct tl_bucket *bucket = &activity->buckets.items[i];
		if (!bucket->lost && !bucket->throttled)
			continue;
		if (!any) {
			fputs("<tfoot><tr><td colspan=\"3\">Samples lost (red) or throttled "
			      "(amber)</td>",
			      stdout);
			begin_chart(activity);
		}
		any = true;
		printf("<rect class=\"%s\" x=\"%zu\" width=\"1\" height=\"%d\"/>",
		       bucket->lost ? "lost" : "throttled", i, HEIGHT);
	}
	fputs(any ? "</svg></td></tr></tfoot>" : "", stdout);
}

struct tl_error *print_html_timeline(const struct tl_activity *activity)
{
	int64_t most = 1;
	size_t rows = tl_table_rows(&activity->rows);
	for (size_t i = 0; i < activity->cells.count; i++)
		most = TL_MAX(most, activity->cells.items[i]);
	printf("<div class=\"scroll\" tabindex=\"0\"><table class=\"sortable\">\n<thead><tr><th "
	       "scope=\"col\">Thread</th><th scope=\"col\" class=\"n\">TID</th>"
	       "<th scope=\"col\" class=\"n\">Samples</th><th scope=\"col\">From %.3f s to %.3f "
	       "s</th></tr></thead>\n<tbody>\n",
	       (double)activity->from / 1e9, (double)activity->to / 1e9);
	for (size_t row = 0; row < rows; row++)
		print_thread(activity, row, most);
	fputs("</tbody>", stdout);
	print_gaps(activity);
	puts("</table></div>");
	if (rows < activity->groups)
		say(html_renderer.paragraph, "These are the busiest of %s threads.",
		    tl_grouped((int64_t)activity->groups).text);
	html_renderer.heading("Phases");
	return html_renderer.table(&activity->phases, false);
}
