/* A flame graph as one picture, without scripts. The roots are at the bottom. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/export/export.h"
#include "cli/render/markup.h"

enum {
	WIDTH = 1200,
	MARGIN = 10,
	ROW = 17,
	HEADER = 44,
	CHARACTER = 7,
	MIN_LABEL = 3
};

/* Narrower frames are left out. */
#define MIN_PIXELS 0.3

static double width_of(const struct export *export, uint32_t node)
{
	return (WIDTH - 2.0 * MARGIN) * (double)total_weight(export, node) /
	       (double)TL_MAX(total_weight(export, 0), 1);
}

/* By name, so that a function has the same colour in every picture. */
static void print_colour(const struct tl_label *label, bool is_owner)
{
	unsigned hash = 0;
	for (const char *at = is_owner ? "" : label->function; *at; at++)
		hash = hash * 31 + (unsigned char)*at;
	if (is_owner || !label->is_named)
		printf("rgb(200,200,205)");
	else if (strstr(label->module, "kernel.kallsyms") || strstr(label->module, ".ko"))
		printf("rgb(%u,%u,235)", 130 + hash % 40, 180 + hash / 40 % 30);
	else
		printf("rgb(245,%u,%u)", 140 + hash % 80, 80 + hash / 80 % 40);
}

static void print_frame(const struct export *export, uint32_t node, double x, size_t y)
{
	struct tl_label label;
	tl_tree_label(&export->tree, node, &label);
	bool is_owner = export->tree.nodes.items[node].key.is_owner;
	const char *name = !is_owner ? label.function : label.process ? label.process : "[unknown]";
	double width = width_of(export, node);
	fputs("<g><title>", stdout);
	print_escaped(name);
	printf(": %.2f%%, %" PRId64
	       " samples</title><rect x=\"%.1f\" y=\"%zu\" width=\"%.1f\" height=\"%d\" fill=\"",
	       100 * width / (WIDTH - 2 * MARGIN), export->tree.nodes.items[node].total_samples, x,
	       y, width, ROW - 1);
	print_colour(&label, is_owner);
	fputs("\"/>", stdout);
	size_t room = (size_t)(width / CHARACTER), length = strlen(name);
	if (room > MIN_LABEL) {
		size_t shown = length < room ? length : room - 2;
		while (shown && (name[shown] & 0xc0) == 0x80)
			shown--;
		printf("<text x=\"%.1f\" y=\"%zu\">", x + 3, y + ROW - 5);
		print_escaped_n(name, shown);
		printf("%s</text>", shown < length ? "…" : "");
	}
	puts("</g>");
}

struct tl_error *print_svg(struct export *export)
{
	static double lefts[TL_MAX_STACK_DEPTH + 3];
	const struct tl_tree *tree = &export->tree;
	size_t depth = 0, deepest = 0;
	for (uint32_t at = 0; (at = tl_tree_next(tree, at, 0, &depth));)
		deepest = width_of(export, at) >= MIN_PIXELS ? TL_MAX(deepest, depth) : deepest;
	size_t height = HEADER + deepest * ROW + MARGIN;
	printf("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 "
	       "0 %d %zu\" font-family=\"monospace\" font-size=\"11.5\">\n"
	       "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n<text x=\"%d\" y=\"20\" "
	       "font-size=\"14\">",
	       WIDTH, height, WIDTH, height, MARGIN);
	print_escaped(export->trace->name);
	printf(": %s samples of ", tl_grouped(tree->scan.total_samples).text);
	print_escaped(export->event->name);
	printf("</text>\n<text x=\"%d\" y=\"36\" fill=\"#555\">Frames below %.3f%% are left "
	       "out.</text>\n",
	       MARGIN, 100 * MIN_PIXELS / (WIDTH - 2 * MARGIN));
	lefts[1] = MARGIN;
	for (uint32_t at = 0; (at = tl_tree_next(tree, at, 0, &depth));) {
		if (width_of(export, at) >= MIN_PIXELS)
			print_frame(export, at, lefts[depth], height - MARGIN - depth * ROW);
		lefts[depth + 1] = lefts[depth];
		lefts[depth] += width_of(export, at);
	}
	puts("</svg>");
	return NULL;
}
