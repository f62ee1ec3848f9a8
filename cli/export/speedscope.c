/* speedscope's JSON, with a profile for each thread. */
#include <stdio.h>

#include "cli/export/export.h"
#include "cli/render/json.h"

static void print_frames(struct json *json, const struct tl_grouping *frames)
{
	json_open(json, "shared", '{');
	json_open(json, "frames", '[');
	for (uint32_t group = 0; group < frames->groups.count; group++) {
		struct tl_label label;
		tl_grouping_label(frames, group, &label);
		json_open_flat(json, NULL, '{');
		json_value(json, "name", tl_string(label.function));
		json_value(json, "file", tl_string(label.module));
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

/* Prints each stack under `thread`, or with no `path` its weight. */
static void print_stacks(struct json *json, const struct export *export, uint32_t thread,
			 uint32_t *path)
{
	size_t depth = 1;
	for (uint32_t at = thread;
	     (at = tl_tree_next(&export->tree, at, 0, &depth)) && depth > 1;) {
		if (path)
			path[depth - 2] = export->tree.nodes.items[at].key.group;
		if (!own_weight(export, at))
			continue;
		if (!path) {
			json_value(json, NULL, tl_integer(own_weight(export, at)));
			continue;
		}
		json_open(json, NULL, '[');
		for (size_t i = 0; i + 1 < depth; i++)
			json_value(json, NULL, tl_integer(path[i]));
		json_close(json, ']');
	}
}

static void print_profile(struct json *json, const struct export *export, uint32_t thread)
{
	static uint32_t path[TL_MAX_STACK_DEPTH];
	struct tl_label label;
	char name[256];
	tl_tree_label(&export->tree, thread, &label);
	snprintf(name, sizeof name, "%.200s %d/%d", label.thread ? label.thread : "[unknown]",
		 (int)label.pid, (int)label.tid);
	json_open_flat(json, NULL, '{');
	json_value(json, "type", tl_string("sampled"));
	json_value(json, "name", tl_string(name));
	json_value(json, "unit",
		   tl_string(export->event->unit && !export->by_samples ? "nanoseconds" : "none"));
	json_value(json, "startValue", tl_integer(0));
	json_value(json, "endValue", tl_integer(total_weight(export, thread)));
	json_open(json, "samples", '[');
	print_stacks(json, export, thread, path);
	json_close(json, ']');
	json_open(json, "weights", '[');
	print_stacks(json, export, thread, NULL);
	json_close(json, ']');
	json_close(json, '}');
}

struct tl_error *print_speedscope(struct export *export)
{
	const struct tl_tree_node *nodes = export->tree.nodes.items;
	struct json json = { 0 };
	json_open(&json, NULL, '{');
	json_value(&json, "$schema",
		   tl_string("https://www.speedscope.app/file-format-schema.json"));
	json_value(&json, "name", tl_string(export->trace->name));
	json_value(&json, "exporter", tl_string("tracelite@" TL_VERSION));
	print_frames(&json, &export->tree.frames);
	json_open(&json, "profiles", '[');
	for (uint32_t thread = nodes->first_child; thread; thread = nodes[thread].next_sibling)
		print_profile(&json, export, thread);
	json_close(&json, ']');
	json_close(&json, '}');
	return NULL;
}
