#include "analyzer/topdown/vendor.h"

#include "base/whole_lines.h"

#include <ctype.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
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

static char *in_lower_case(char *text)
{
	for (char *at = text; at && *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return text;
}

/* "Fetch_Latency", "tma_fetch_latency" and the E-cores' "IFetch_Latency" are all fetch_latency. */
static const char *node_name(struct tl_vendor_file *file, const char *spelling, size_t length)
{
	size_t prefix = length >= 4 && strncasecmp(spelling, "tma_", 4) == 0 ? 4 : 0;
	char *name =
		in_lower_case(tl_arena_copy_n(&file->strings, spelling + prefix, length - prefix));
	if (!name || !*name)
		return NULL;
	return tl_starts_with(name, "ifetch_") ? name + 1 : name;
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

static const char *title_from(struct tl_vendor_file *file, const char *name)
{
	char *title = tl_arena_copy(&file->strings, name);
	for (char *at = title; at && (at = strchr(at, '_'));)
		*at = ' ';
	return title;
}

/* Takes a metric with what its kind of file says, and adds what all have in common. */
static struct tl_error *add_metric(struct tl_vendor_file *file, const char *spelling,
				   struct tl_vendor_metric metric)
{
	metric.node.name = node_name(file, spelling, strlen(spelling));
	if (!metric.node.name || !*metric.formula)
		return tl_arena_check(&file->strings);
	if (file->metrics.count == MAX_METRICS)
		return tl_error_new(TL_E_LIMIT, "has more than %d metrics", MAX_METRICS);
	if (!metric.node.title || !*metric.node.title)
		metric.node.title = title_from(file, metric.node.name);
	const struct tl_node *built_in = tl_node_named(metric.node.name);
	metric.is_node = metric.node.parent || (built_in && !built_in->parent);
	if (metric.is_node && (*metric.unit == '%' || tl_starts_with(metric.unit, "percent")))
		metric.scale /= 100;
	/* perf's metrics refer to each other by these names. */
	metric.cell = tl_arena_format(&file->strings, "vendor.%s", tl_event_name_of(spelling).text);
	TL_TRY(tl_arena_check(&file->strings));
	TL_TRY(tl_names_keep(&file->cells, &metric.cell));
	return tl_vec_push(&file->metrics, metric);
}

static struct tl_error *add_intel_metric(struct tl_vendor_file *file, const json_t *entry)
{
	const char *spelling = text_of(entry, "MetricName"),
		   *parent = text_of(entry, "ParentCategory");
	const struct tl_node *built_in = tl_node_named(tl_event_name_of(spelling).text);
	bool of_slots = strcmp(text_of(entry, "CountDomain"), "Slots") == 0;
	struct tl_vendor_metric metric = {
		.formula = text_of(entry, "Formula"),
		.unit = *parent || built_in ? "percent" : text_of(entry, "UnitOfMeasure"),
		.node = { .parent = node_name(file, parent, strlen(parent)),
			  .title = title_from(file, spelling),
			  .advice = text_of(entry, "BriefDescription"),
			  .base = of_slots ? TL_OF_SLOTS : TL_OF_CYCLES },
		.scale = 1,
		.source = entry,
	};
	return add_metric(file, spelling, metric);
}

static struct tl_error *add_perf_metric(struct tl_vendor_file *file, const json_t *entry)
{
	char *unit;
	double scale = strtod(text_of(entry, "ScaleUnit"), &unit);
	const char *description = text_of(entry, "BriefDescription");
	/* perf's files say it only in words. */
	bool of_cycles = strcasestr(description, "fraction of cycles") ||
			 strcasestr(description, "how often");
	struct tl_vendor_metric metric = {
		.formula = text_of(entry, "MetricExpr"),
		.unit = unit,
		.node = { .parent = parent_in_groups(file, text_of(entry, "MetricGroup")),
			  .advice = description,
			  .base = of_cycles ? TL_OF_CYCLES : TL_OF_SLOTS },
		.core = tl_core_of_pmu(text_of(entry, "Unit")),
		.scale = scale > 0 ? scale : 1,
		.source = entry,
	};
	return add_metric(file, text_of(entry, "MetricName"), metric);
}

static struct tl_error *add_listed_metrics(struct tl_vendor_file *file, const json_t *list)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *entry = json_array_get(list, i);
		TL_TRY(*text_of(entry, "Formula") ? add_intel_metric(file, entry)
						  : add_perf_metric(file, entry));
	}
	return NULL;
}

/* An object with the name of each child's parent. NULL without memory. */
static json_t *parents_in_arm_tree(const json_t *root)
{
	static const char *const path[] = { "methodologies", "topdown_methodology", "decision_tree",
					    "metrics" };
	const json_t *tree = root;
	for (size_t i = 0; i < TL_COUNT(path); i++)
		tree = json_object_get(tree, path[i]);
	json_t *parents = json_object();
	for (size_t i = 0; parents && i < json_array_size(tree); i++) {
		json_t *name = json_object_get(json_array_get(tree, i), "name");
		const json_t *children = json_object_get(json_array_get(tree, i), "next_items");
		for (size_t j = 0; name && j < json_array_size(children); j++) {
			const char *child = json_string_value(json_array_get(children, j));
			if (child && json_object_set(parents, child, name) != 0) {
				json_decref(parents);
				return NULL;
			}
		}
	}
	return parents;
}

static struct tl_error *add_arm_metric(struct tl_vendor_file *file, const char *name,
				       const json_t *entry, const char *parent)
{
	const char *unit = text_of(entry, "units");
	struct tl_vendor_metric metric = {
		.formula = text_of(entry, "formula"),
		.unit = unit,
		.node = { .parent = node_name(file, parent, strlen(parent)),
			  .title = text_of(entry, "title"),
			  .advice = text_of(entry, "description"),
			  .base = strstr(unit, "slots") ? TL_OF_SLOTS : TL_OF_PARENT },
		.scale = 1,
		.source = entry,
	};
	return add_metric(file, name, metric);
}

static unsigned long number_of(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	return json_is_integer(value) ? (unsigned long)json_integer_value(value)
				      : strtoul(text_of(object, key), NULL, 0);
}

static struct tl_error *add_arm_metrics(struct tl_vendor_file *file, json_t *metrics)
{
	const json_t *product = json_object_get(file->root, "product_configuration");
	if (number_of(product, "part_num"))
		file->cpu_id = tl_arena_format(
			&file->strings, "0x%02lx%lxf%03lx%lx", number_of(product, "implementer"),
			number_of(product, "major_revision"), number_of(product, "part_num"),
			number_of(product, "minor_revision"));
	json_t *parents = parents_in_arm_tree(file->root);
	struct tl_error *err = parents ? tl_arena_check(&file->strings) : tl_error_nomem();
	for (void *at = json_object_iter(metrics); at && !err;
	     at = json_object_iter_next(metrics, at)) {
		const char *name = json_object_iter_key(at);
		err = add_arm_metric(file, name, json_object_iter_value(at),
				     text_of(parents, name));
	}
	json_decref(parents);
	return err;
}

static struct tl_error *add_line(void *context, struct tl_whole_line line)
{
	struct tl_text *text = context;
	tl_text_add(text, line.number == 1 ? "" : "\n");
	tl_text_add(text, line.text);
	return tl_text_check(text);
}

/* Through the line reader, for its handling of encodings. */
static struct tl_error *parse_file(const char *path, struct tl_vendor_file *file)
{
	struct tl_source source;
	struct tl_text text = { 0 };
	TL_TRY(tl_source_open(path, &source));
	struct tl_error *err =
		source.size > MAX_SIZE
			? tl_error_new(TL_E_LIMIT, "is larger than %d MiB", MAX_SIZE >> 20)
			: tl_whole_lines_read_up_to(&source, SIZE_MAX, add_line, &text);
	tl_source_close(&source);
	json_error_t fault;
	if (!err)
		file->root = json_loads(tl_text_string(&text), 0, &fault);
	if (!err && !file->root)
		err = tl_error_new(TL_E_CORRUPT, "not JSON: line %d: %s", fault.line, fault.text);
	tl_text_free(&text);
	return err;
}

struct scope {
	const struct tl_vendor_file *file;
	json_t *aliases; /* an object with the entry that each stands for */
};

static struct tl_error *gather_aliases(const json_t *metric, json_t *aliases)
{
	static const char *const lists[] = { "Events", "Constants" };
	for (size_t list = 0; list < TL_COUNT(lists); list++) {
		const json_t *entries = json_object_get(metric, lists[list]);
		for (size_t i = 0; i < json_array_size(entries); i++) {
			json_t *entry = json_array_get(entries, i);
			if (json_object_set(aliases, text_of(entry, "Alias"), entry) != 0)
				return tl_error_nomem();
		}
	}
	return NULL;
}

/* NULL if the file has no metric of that name. */
static const char *cell_of(const struct tl_vendor_file *file, const char *name)
{
	char cell[sizeof "vendor." + sizeof(struct tl_event_name)];
	snprintf(cell, sizeof cell, "vendor.%s", name);
	return tl_names_text(&file->cells, tl_names_find(&file->cells, in_lower_case(cell)));
}

static const char *resolve(const void *context, const char *name)
{
	static const char *const constants[][2] = { { "HYPERTHREADING_ON", "smt_on" },
						    { "THREADS_PER_CORE", "threads_per_core" },
						    { "DURATIONTIMEINMILLISECONDS", "duration_ms" },
						    { "DURATIONTIMEINSECONDS", "duration_time" },
						    { "20", "twenty" } };
	const struct scope *scope = context;
	if (strcmp(name, "#slots") == 0)
		return "width";
	const json_t *alias = json_object_get(scope->aliases, name);
	const char *meant = alias ? text_of(alias, "Name") : name + (*name == '#');
	for (size_t i = 0; i < TL_COUNT(constants); i++)
		if (strcasecmp(meant, constants[i][0]) == 0)
			return constants[i][1];
	const char *cell = meant == name ? cell_of(scope->file, name) : NULL;
	return cell ? cell : meant;
}

static struct tl_error *define_metric(const struct tl_vendor_file *file,
				      const struct tl_vendor_metric *metric, struct tl_sheet *sheet)
{
	struct scope scope = { .file = file, .aliases = json_object() };
	struct tl_error *err =
		scope.aliases ? gather_aliases(metric->source, scope.aliases) : tl_error_nomem();
	if (!err)
		err = tl_sheet_define(
			sheet, metric->cell, metric->formula,
			&(struct tl_aliases){ .resolve = resolve, .context = &scope });
	json_decref(scope.aliases);
	return err;
}

/* A formula that cannot be read costs only its own metric. */
static struct tl_error *try_formulas(struct tl_vendor_file *file, struct tl_sheet *trial)
{
	for (size_t i = 0; i < file->metrics.count; i++) {
		struct tl_vendor_metric *metric = &file->metrics.items[i];
		struct tl_error *err = define_metric(file, metric, trial);
		if (!err)
			continue;
		if (err->code != TL_E_CORRUPT)
			return err;
		metric->unreadable = true;
		if (!file->unreadable++)
			file->first_fault = tl_arena_format(&file->strings, "the formula of %s: %s",
							    metric->node.name, err->message);
		tl_error_free(err);
	}
	return tl_arena_check(&file->strings);
}

static struct tl_error *read_metrics(const char *path, struct tl_vendor_file *file)
{
	TL_TRY(parse_file(path, file));
	TL_TRY(add_listed_metrics(file, json_is_array(file->root)
						? file->root
						: json_object_get(file->root, "Metrics")));
	TL_TRY(add_arm_metrics(file, json_object_get(file->root, "metrics")));
	if (!file->metrics.count)
		return tl_error_new(TL_E_UNSUPPORTED,
				    "has no metrics; give one of Intel's perfmon *_metrics.json "
				    "files, one of Arm's telemetry files, or one of perf's");
	struct tl_sheet trial = { 0 };
	struct tl_error *err = try_formulas(file, &trial);
	tl_sheet_free(&trial);
	if (!err && file->unreadable == file->metrics.count)
		return tl_error_new(TL_E_CORRUPT, "%s", file->first_fault);
	return err;
}

struct tl_error *tl_vendor_read(const char *path, struct tl_vendor_file *file)
{
	return tl_error_wrap(read_metrics(path, file), "%s", path);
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
		if (!metric->unreadable && tl_vendor_metric_is_for(metric, core))
			TL_TRY(define_metric(file, metric, sheet));
	}
	return NULL;
}

void tl_vendor_free(struct tl_vendor_file *file)
{
	json_decref(file->root);
	tl_vec_free(&file->metrics);
	tl_names_free(&file->cells);
	tl_arena_free(&file->strings);
}
