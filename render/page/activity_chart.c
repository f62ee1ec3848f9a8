#include "analyzer/activity.h"
#include "analyzer/slices.h"
#include "render/figures.h"
#include "render/markup.h"
#include "render/page/page.h"

#include <math.h>

enum {
	HEIGHT = 24,
	MAX_TICKS = 6
};

static void begin_chart(FILE *out, const struct tl_activity *activity)
{
	fprintf(out,
		"<td class=\"wide\"><svg class=\"activity\" role=\"img\" aria-label=\"over time\" "
		"viewBox=\"0 0 %zu %d\" preserveAspectRatio=\"none\">",
		activity->buckets.count, HEIGHT);
}

static void print_thread(FILE *out, const struct tl_activity *activity, size_t row, int64_t most)
{
	const int64_t *cells = tl_activity_cells(activity, row);
	struct tl_value name = tl_table_cell(&activity->rows, row, "comm");
	fputs("<tr><td class=\"name\">", out);
	tl_print_escaped(out, name.type == TL_TEXT ? name.bytes : "-");
	fprintf(out, "</td><td class=\"n\">%lld</td><td class=\"n\">%s</td>",
		(long long)tl_table_cell(&activity->rows, row, "tid").integer,
		tl_grouped(tl_table_cell(&activity->rows, row, "samples").integer).text);
	begin_chart(out, activity);
	fprintf(out, "<path d=\"M0 %d", HEIGHT);
	for (size_t i = 0; i < activity->buckets.count; i++)
		fprintf(out, "V%dh1", HEIGHT - tl_bar_height(cells[i], most, HEIGHT));
	fprintf(out, "V%dz\"/></svg></td></tr>\n", HEIGHT);
}

static void print_gaps(FILE *out, const struct tl_activity *activity)
{
	bool any = false;
	for (size_t i = 0; i < activity->buckets.count; i++) {
		const struct tl_bucket *bucket = &activity->buckets.items[i];
		if (!bucket->lost && !bucket->throttled)
			continue;
		if (!any) {
			fputs("<tfoot><tr><td colspan=\"3\">Samples lost (red) or throttled "
			      "(amber)</td>",
			      out);
			begin_chart(out, activity);
		}
		any = true;
		fprintf(out, "<rect class=\"%s\" x=\"%zu\" width=\"1\" height=\"%d\"/>",
			bucket->lost ? "lost" : "throttled", i, HEIGHT);
	}
	fputs(any ? "</svg></td></tr></tfoot>" : "", out);
}

/* Ticks stand at multiples of 1, 2 or 5 times a power of ten. */
static void print_axis(FILE *out, const struct tl_activity *activity)
{
	double from = (double)activity->from / 1e9,
	       length = (double)(activity->to - activity->from) / 1e9;
	double power = pow(10, floor(log10(length / MAX_TICKS))),
	       least = length / MAX_TICKS / power;
	double gap = power * (least > 5 ? 10 : least > 2 ? 5 : 2);
	int decimals = (int)TL_MAX(0, ceil(-log10(gap) - 1e-9));
	fputs("<svg class=\"axis\" aria-hidden=\"true\">", out);
	for (int tick = 0; tick <= MAX_TICKS; tick++) {
		double time = (ceil(from / gap) + tick) * gap, place = 100 * (time - from) / length;
		if (place > 100)
			break;
		fprintf(out,
			"<line x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"75%%\" y2=\"100%%\"/>"
			"<text x=\"%.2f%%\" y=\"60%%\" text-anchor=\"%s\">%.*f s</text>",
			place, place, place,
			place < 4    ? "start"
			: place > 96 ? "end"
				     : "middle",
			decimals, time);
	}
	fputs("</svg>", out);
}

static void print_sliced_graph(struct tl_json *json, const char *name,
			       const struct tl_slices *slices, const struct tl_sliced_graph *graph)
{
	tl_json_open(json, name, '{');
	tl_json_value(json, "least_of_whole", tl_real(graph->least_of_whole));
	tl_json_value(json, "least_of_step", tl_real(graph->least_of_bucket));
	tl_json_open(json, "steps", '[');
	for (size_t bucket = 0; bucket < slices->buckets; bucket++) {
		tl_json_open(json, NULL, '[');
		for (size_t frame = 0; frame < graph->frames.count; frame++) {
			const struct tl_slice_cell *cell =
				tl_slice_cell(slices, graph, frame, bucket);
			if (!cell->samples)
				continue;
			tl_json_value(json, NULL, tl_integer(graph->frames.items[frame].node));
			tl_json_value(json, NULL, tl_integer(cell->samples));
			tl_json_value(json, NULL, tl_integer(cell->period));
		}
		tl_json_close(json, ']');
	}
	tl_json_close(json, ']');
	tl_json_close(json, '}');
}

static void print_slices(FILE *out, const struct tl_activity *activity)
{
	const struct tl_slices *slices = activity->slices;
	struct tl_json json = { .out = out, .in_html = true };
	fputs("<script type=\"application/json\" class=\"slices\">", out);
	tl_json_open_flat(&json, NULL, '{');
	tl_json_value(&json, "event", tl_string(slices->event->name));
	tl_json_value(&json, "from", tl_real((double)activity->from / 1e9));
	tl_json_value(&json, "to", tl_real((double)activity->to / 1e9));
	print_sliced_graph(&json, "upright", slices, &slices->upright);
	print_sliced_graph(&json, "inverted", slices, &slices->inverted);
	tl_json_close(&json, '}');
	fputs("</script>\n", out);
}

struct tl_error *tl_print_activity_chart(struct tl_renderer *renderer, const struct tl_part *part)
{
	FILE *out = renderer->terminal.out;
	const struct tl_activity *activity = part->activity;
	int64_t most = tl_busiest_cell(activity);
	size_t rows = tl_table_rows(&activity->rows);
	if (activity->slices && activity->samples)
		print_slices(out, activity);
	fprintf(out,
		"<div class=\"scroll\" tabindex=\"0\"><table class=\"sortable\">\n<thead><tr><th "
		"scope=\"col\">Thread</th><th scope=\"col\" class=\"n\">TID</th>"
		"<th scope=\"col\" class=\"n\">Samples</th><th scope=\"col\" class=\"time\">From "
		"%.3f s to %.3f s",
		(double)activity->from / 1e9, (double)activity->to / 1e9);
	print_axis(out, activity);
	fputs("</th></tr></thead>\n<tbody>\n", out);
	for (size_t row = 0; row < rows; row++)
		print_thread(out, activity, row, most);
	fputs("</tbody>", out);
	print_gaps(out, activity);
	fputs("</table></div>\n", out);
	if (rows == activity->groups)
		return NULL;
	return tl_render_sentence(renderer, "These are the busiest of %s threads.",
				  tl_grouped((int64_t)activity->groups).text);
}
