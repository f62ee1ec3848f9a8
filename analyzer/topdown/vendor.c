#include "analyzer/topdown/vendor.h"

#include "analyzer/topdown/recipes.h"
#include "base/lines.h"

#include <ctype.h>
#include <jansson.h>
#include <strings.h>

enum {
	MAX_SIZE = 32 << 20,
	MAX_METRICS = 4096
};

static const char *text_of(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));
	return text ? text : "";
}

/* "Fetch_Latency" and "tma_fetch_latency" are both fetch_latency. */
static const char *node_name(struct tl_vendor_file *file, const char *spelling, size_t length)
{
	size_t prefix = length >= 4 && strncasecmp(spelling, "tma_", 4) == 0 ? 4 : 0;
	char *name = tl_arena_copy_n(&file->strings, spelling + prefix, length - prefix);
	for (char *at = name; at && *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return name && *name ? name : NULL;
}

/* perf lists a node in the groups tma_PARENT_group and tma_LEVEL_group. */
static const char *parent_in_groups(struct tl_vendor_file *file, const char *groups)
{
	for (size_t length; *groups; groups += length + (groups[length] == ';')) {
		length = strcspn(groups, ";");
		if (tl_starts_with(groups, "tma_") && length > 10 &&
		    tl_starts_with(groups + length - 6, "_group") &&
		    !(groups[4] == 'L' && isdigit((unsigned char)groups[5])))
			return node_name(file, groups, length - 6);
	}
	return NULL;
}

static struct tl_error *add_metric(struct tl_vendor_file *file, const json_t *entry)
{
	const char *spelling = text_of(entry, "MetricName"),
		   *parent = text_of(entry, "ParentCategory"), *pmu = text_of(entry, "Unit");
	bool from_intel = *text_of(entry, "Formula");
	struct tl_vendor_metric metric = {
		.name = node_name(file, spelling, strlen(spelling)),
		.parent = from_intel ? node_name(file, parent, strlen(parent))
				     : parent_in_groups(file, text_of(entry, "MetricGroup")),
		.description = text_of(entry, "BriefDescription"),
		.unit = text_of(entry, "UnitOfMeasure"),
		.of_cycles = from_intel && strcmp(text_of(entry, "CountDomain"), "Slots") != 0,
		.core = tl_core_of_pmu(pmu),
		.source = entry,
	};
	if (!metric.name || !(from_intel || *text_of(entry, "MetricExpr")))
		return tl_arena_check(&file->strings);
	char *unit;
	metric.scale = strtod(text_of(entry, "ScaleUnit"), &unit);
	metric.scale = metric.scale > 0 ? metric.scale : 1;
	metric.unit = from_intel ? metric.unit : unit;
	metric.is_node = metric.parent != NULL;
	for (const struct tl_node *node = tl_nodes; node->name; node++)
		metric.is_node |= !node->parent && strcmp(node->name, metric.name) == 0;
	metric.scale /= metric.is_node && (from_intel || *unit == '%') ? 100 : 1;
	/* perf's metrics refer to each other by these names. */
	metric.cell = tl_arena_format(&file->strings, "vendor.%s", tl_event_name_of(spelling).text);
	char *title = tl_arena_copy(&file->strings, from_intel ? spelling : metric.name);
	for (char *at = title; at && (at = strchr(at, '_'));)
		*at = ' ';
	metric.title = title;
	TL_TRY(tl_arena_check(&file->strings));
	return tl_vec_push(&file->metrics, metric);
}

struct gathered {
	struct tl_text text;
	uint64_t number;
};

static struct tl_error *add_piece(void *context, char *line, uint64_t number)
{
	struct gathered *gathered = context;
	bool continues = number == gathered->number;
	tl_text_add(&gathered->text, continues || number == 1 ? "" : "\n");
	tl_text_add(&gathered->text, line + (continues ? TL_LINE_OVERLAP : 0));
	gathered->number = number;
	return tl_text_check(&gathered->text);
}

/* Through the line reader, for its handling of encodings. */
static struct tl_error *parse_file(const char *path, struct tl_vendor_file *file)
{
	struct tl_source source;
	struct gathered gathered = { 0 };
	TL_TRY(tl_source_open(path, &source));
	struct tl_error *err =
		source.size > MAX_SIZE
			? tl_error_new(TL_E_LIMIT, "is larger than %d MiB", MAX_SIZE >> 20)
			: tl_lines_read(&source, add_piece, &gathered);
	tl_source_close(&source);
	json_error_t fault;
	if (!err)
		file->root = json_loads(tl_text_string(&gathered.text), 0, &fault);
	if (!err && !file->root)
		err = tl_error_new(TL_E_CORRUPT, "not JSON: line %d: %s", fault.line, fault.text);
	tl_text_free(&gathered.text);
	return err;
}

static struct tl_error *read_metrics(const char *path, struct tl_vendor_file *file)
{
	TL_TRY(parse_file(path, file));
	const json_t *list =
		json_is_array(file->root) ? file->root : json_object_get(file->root, "Metrics");
	if (json_array_size(list) > MAX_METRICS)
		return tl_error_new(TL_E_LIMIT, "has more than %d metrics", MAX_METRICS);
	for (size_t i = 0; i < json_array_size(list); i++)
		TL_TRY(add_metric(file, json_array_get(list, i)));
	if (!file->metrics.count)
		return tl_error_new(TL_E_UNSUPPORTED, "has no metrics; give one of Intel's perfmon "
						      "*_metrics.json files, or one of perf's");
	struct tl_sheet trial = { 0 };
	struct tl_error *err = tl_vendor_define(file, TL_CORE_ANY, &trial);
	tl_sheet_free(&trial);
	return err;
}

struct tl_error *tl_vendor_read(const char *path, struct tl_vendor_file *file)
{
	return tl_error_wrap(read_metrics(path, file), "%s", path);
}

struct scope {
	const struct tl_vendor_file *file;
	const json_t *metric;
};

static const char *resolve(const void *context, const char *name)
{
	static const char *const lists[] = { "Events", "Constants" };
	static const char *const constants[][2] = { { "HYPERTHREADING_ON", "smt_on" },
						    { "THREADS_PER_CORE", "threads_per_core" },
						    { "DURATIONTIMEINMILLISECONDS", "duration_ms" },
						    { "DURATIONTIMEINSECONDS", "duration_time" },
						    { "20", "twenty" } };
	const struct scope *scope = context;
	const char *meant = name + (*name == '#');
	for (size_t list = 0; list < TL_COUNT(lists); list++) {
		const json_t *entries = json_object_get(scope->metric, lists[list]);
		for (size_t i = 0; i < json_array_size(entries); i++)
			if (strcmp(text_of(json_array_get(entries, i), "Alias"), name) == 0)
				meant = text_of(json_array_get(entries, i), "Name");
	}
	for (size_t i = 0; i < TL_COUNT(constants); i++)
		if (strcasecmp(meant, constants[i][0]) == 0)
			return constants[i][1];
	for (size_t i = 0; meant == name && i < scope->file->metrics.count; i++)
		if (strcasecmp(scope->file->metrics.items[i].cell + strlen("vendor."), name) == 0)
			return scope->file->metrics.items[i].cell;
	return meant;
}

struct tl_error *tl_vendor_define(const struct tl_vendor_file *file, enum tl_core core,
				  struct tl_sheet *sheet)
{
	/* Intel's files have a constant whose name is its value. */
	static const char *const constants[] = { "twenty = 20", "threads_per_core = 1 + smt_on",
						 "duration_ms = 1000 * duration_time",
						 "core_wide = 1", NULL };
	TL_TRY(tl_sheet_define_all(sheet, constants));
	for (size_t i = 0; i < file->metrics.count; i++) {
		const struct tl_vendor_metric *metric = &file->metrics.items[i];
		const char *formula = text_of(metric->source, "Formula");
		struct scope scope = { file, metric->source };
		if (tl_vendor_metric_is_for(metric, core))
			TL_TRY(tl_sheet_define(sheet, metric->cell,
					       *formula ? formula
							: text_of(metric->source, "MetricExpr"),
					       &(struct tl_aliases){ resolve, &scope }));
	}
	return NULL;
}

void tl_vendor_free(struct tl_vendor_file *file)
{
	json_decref(file->root);
	tl_vec_free(&file->metrics);
	tl_arena_free(&file->strings);
}
