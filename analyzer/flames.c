#include "analyzer/flames.h"

#include "analyzer/hotspots.h"
#include "analyzer/stable_name.h"

enum {
	MAX_EVENTS = 6,
	MAX_THREADS = 12,
	MAX_NAME = 240,
	NODE_BYTES = 32,
	NAME_BYTES = 40
};

/* Narrower frames could not be seen even after zooming in a hundred times. */
#define LEAST_PERCENT 0.002

/* A key for each stack on the way to a node, that is the same in another build. */
struct path {
	TL_VEC(struct tl_digest) keys; /* by depth */
	struct tl_text scratch;
};

struct cutter {
	struct tl_flames *flames;
	const struct tl_stored_event *event;
	const struct tl_flame_baseline *baseline;
	size_t budget;			/* of one graph */
	TL_VEC(uint32_t) name_of_group; /* + 1 */
	TL_VEC(uint32_t) named_groups;
	size_t nodes;
	struct path path;
};

struct tl_subject tl_flame_subject(const struct tl_subject *subject)
{
	struct tl_subject functions = tl_subject_by(subject, TL_KEY_FUNCTION, 0);
	functions.keys.lumps_unnamed = functions.keys.keeps_bounded = true;
	return functions;
}

struct tl_digest tl_flame_name_key(const struct tl_label *label)
{
	struct tl_digest both[2] = { tl_digest_of(label->function, strlen(label->function)),
				     tl_digest_of(label->module, strlen(label->module)) };
	return tl_digest_of(both, sizeof both);
}

struct tl_error *tl_flame_tree_build(struct tl_tree *tree, const struct tl_subject *subject)
{
	struct tl_subject functions = tl_flame_subject(subject);
	tree->folds_recursion = tree->may_coarsen = true;
	tree->least_percent = LEAST_PERCENT / 2;
	return tl_tree_build(tree, &functions);
}

static struct tl_error *enter(struct path *path, const struct tl_tree *tree, uint32_t node,
			      size_t depth)
{
	struct tl_label label;
	tl_tree_label(tree, node, &label);
	struct tl_value name = tl_stable_name(label.function, &path->scratch);
	TL_TRY(tl_vec_resize(&path->keys, depth + 1));
	struct tl_digest both[2] = { path->keys.items[depth - 1],
				     tl_digest_of(name.bytes, name.size) };
	path->keys.items[depth] = tl_digest_of(both, sizeof both);
	return tl_text_check(&path->scratch);
}

static void free_path(struct path *path)
{
	tl_vec_free(&path->keys);
	tl_text_free(&path->scratch);
}

static struct tl_error *add_up_paths(const struct tl_subject *subject, struct tl_tree *tree,
				     struct path *path, struct tl_flame_baseline *baseline)
{
	TL_TRY(tl_flame_tree_build(tree, subject));
	baseline->samples = tree->scan.total_samples;
	baseline->least_percent = tree->least_percent;
	size_t depth = 0;
	for (uint32_t at = 0; (at = tl_tree_next(tree, at, tree->least_percent, &depth));) {
		TL_TRY(enter(path, tree, at, depth));
		struct tl_path_share *share =
			tl_map_intern(&baseline->paths, &path->keys.items[depth], NULL);
		if (!share)
			return tl_error_nomem();
		share->percent += tl_tree_total_percent(tree, at);
	}
	return NULL;
}

struct tl_error *tl_flame_baseline_read(const struct tl_subject *subject,
					struct tl_flame_baseline *baseline)
{
	struct tl_tree tree = { 0 };
	struct path path = { 0 };
	struct tl_error *err = add_up_paths(subject, &tree, &path, baseline);
	free_path(&path);
	tl_tree_free(&tree);
	return err;
}

static uint32_t next_under(const struct tl_tree *tree, uint32_t node, double least, size_t *depth)
{
	node = tl_tree_next(tree, node, least, depth);
	return *depth > tree->owner_keys.count ? node : 0;
}

/* Counts the nodes under `top` that have at least `least`, numbers their names, and says whether
 * they fit. */
static struct tl_error *measure(struct cutter *cutter, const struct tl_tree *tree, uint32_t top,
				double least, bool *fits)
{
	size_t depth = tree->owner_keys.count, bytes = 0;
	cutter->name_of_group.count = cutter->named_groups.count = cutter->nodes = 0;
	TL_TRY(tl_vec_resize(&cutter->name_of_group, tree->frames.groups.count));
	for (uint32_t at = top;
	     bytes <= cutter->budget && (at = next_under(tree, at, least, &depth));
	     bytes += NODE_BYTES) {
		uint32_t group = tree->nodes.items[at].key.group;
		struct tl_label label;
		cutter->nodes++;
		if (cutter->name_of_group.items[group])
			continue;
		tl_tree_label(tree, at, &label);
		bytes += NAME_BYTES + strnlen(label.function, MAX_NAME) * 5 / 4;
		TL_TRY(tl_vec_push(&cutter->named_groups, group));
		cutter->name_of_group.items[group] = (uint32_t)cutter->named_groups.count;
	}
	*fits = bytes <= cutter->budget;
	return NULL;
}

static const char *shortened(struct tl_arena *strings, const char *name)
{
	if (strnlen(name, MAX_NAME + 1) <= MAX_NAME)
		return tl_arena_copy(strings, name);
	return tl_arena_format(strings, "%.*s…", MAX_NAME, name);
}

static struct tl_error *keep_names(const struct cutter *cutter, const struct tl_tree *tree,
				   struct tl_flame_graph *graph)
{
	struct tl_arena *strings = &cutter->flames->strings;
	TL_TRY(tl_vec_resize(&graph->names, cutter->named_groups.count));
	for (size_t i = 0; i < graph->names.count; i++) {
		struct tl_label label;
		tl_grouping_label(&tree->frames, cutter->named_groups.items[i], &label);
		graph->names.items[i].function = shortened(strings, label.function);
		graph->names.items[i].module = shortened(strings, label.module);
		graph->names.items[i].key = tl_flame_name_key(&label);
	}
	return tl_arena_check(strings);
}

static uint32_t millionths(double percent)
{
	return (uint32_t)(percent * 1e4 + 0.5);
}

static struct tl_error *share_before(struct cutter *cutter, const struct tl_tree *tree,
				     uint32_t node, size_t depth, uint32_t *share)
{
	TL_TRY(enter(&cutter->path, tree, node, depth));
	const struct tl_path_share *before =
		tl_map_find(&cutter->baseline->paths, &cutter->path.keys.items[depth]);
	*share = before ? millionths(before->percent) : 0;
	return NULL;
}

/* `scale` turns the tree's shares into shares of all threads. */
static struct tl_error *add_graph(struct cutter *cutter, const struct tl_tree *tree, uint32_t top,
				  const char *thread, double scale)
{
	struct tl_flames *flames = cutter->flames;
	double least = TL_MAX(LEAST_PERCENT, tree->least_percent) / 2;
	if (cutter->baseline)
		least = TL_MAX(least, cutter->baseline->least_percent);
	for (bool fits = false; !fits;)
		TL_TRY(measure(cutter, tree, top, least *= 2, &fits));
	TL_TRY(tl_vec_resize(&flames->graphs, flames->graphs.count + 1));
	struct tl_flame_graph *graph = &flames->graphs.items[flames->graphs.count - 1];
	*graph = (struct tl_flame_graph){
		.event = cutter->event,
		.thread = thread,
		.inverted = tree->inverted,
		.share = millionths(tl_tree_total_percent(tree, top) * scale),
		.samples = tree->nodes.items[top].total_samples,
	};
	TL_TRY(keep_names(cutter, tree, graph));
	TL_TRY(tl_vec_reserve(&graph->nodes, cutter->nodes));
	size_t depth = tree->owner_keys.count;
	int64_t folded = graph->samples;
	for (uint32_t at = top; (at = next_under(tree, at, least, &depth));) {
		struct tl_flame_node node = {
			.depth = (uint32_t)(depth - tree->owner_keys.count),
			.name = cutter->name_of_group.items[tree->nodes.items[at].key.group] - 1,
			.share = millionths(tl_tree_total_percent(tree, at) * scale),
			.samples = tree->nodes.items[at].total_samples,
		};
		if (cutter->baseline)
			TL_TRY(share_before(cutter, tree, at, depth, &node.before));
		TL_TRY(tl_vec_push(&graph->nodes, node));
		folded -= tree->nodes.items[at].samples;
	}
	if (folded || tl_is_derived(tree->scan.event))
		graph->least = TL_MAX(millionths(least * scale), 1U);
	return NULL;
}

/* One graph, or if the tree has threads at its top one for each. `whole` is of all threads. */
static struct tl_error *add_graphs(struct cutter *cutter, const struct tl_tree *tree,
				   const struct tl_scan *whole)
{
	if (!tree->owner_keys.count)
		return add_graph(cutter, tree, 0, "", 1);
	double scale =
		tl_scan_percent(whole, tree->scan.total_samples, tree->scan.total_period) / 100;
	size_t count = 0;
	for (uint32_t top = tree->nodes.items->first_child; top && count++ < MAX_THREADS;
	     top = tree->nodes.items[top].next_sibling) {
		struct tl_label label;
		tl_tree_label(tree, top, &label);
		const char *thread = tl_arena_format(&cutter->flames->strings, "%.64s %d/%d",
						     label.thread ? label.thread : "",
						     (int)label.pid, (int)label.tid);
		TL_TRY(add_graph(cutter, tree, top, thread, scale));
	}
	return NULL;
}

static struct tl_error *add_both_ways(struct cutter *cutter, const struct tl_tree *upright,
				      const struct tl_scan *whole)
{
	struct tl_tree inverted;
	TL_TRY(add_graphs(cutter, upright, whole));
	struct tl_error *err = tl_tree_mirror(upright, &inverted);
	if (!err)
		err = add_graphs(cutter, &inverted, whole);
	tl_tree_free(&inverted);
	return err;
}

/* `tids` has room for MAX_THREADS. */
static struct tl_error *find_busiest_threads(const struct tl_subject *subject,
					     struct tl_numbers *tids)
{
	struct tl_subject by_thread = tl_subject_by(subject, TL_KEY_THREAD, MAX_THREADS);
	struct tl_hotspots threads;
	by_thread.keys.inlined = false;
	struct tl_error *err = tl_hotspots(&by_thread, false, &threads);
	for (size_t i = 0; !err && i < tl_table_rows(&threads.table); i++)
		tids->items[tids->count++] = tl_table_cell(&threads.table, i, "tid").integer;
	tl_table_free(&threads.table);
	return err;
}

/* A tree of all threads apart could be huge, so a filter picks the busiest. */
static struct tl_error *add_busiest_threads(struct cutter *cutter, const struct tl_subject *subject,
					    const struct tl_scan *whole)
{
	int64_t tids[MAX_THREADS];
	struct tl_filter filter = *subject->filter;
	filter.tids = (struct tl_numbers){ .items = tids };
	TL_TRY(find_busiest_threads(subject, &filter.tids));
	if (filter.tids.count < 2)
		return NULL;
	struct tl_subject busiest = *subject;
	struct tl_tree tree = { .owner_keys = { .items = { TL_KEY_THREAD }, .count = 1 } };
	busiest.filter = &filter;
	cutter->budget /= filter.tids.count;
	struct tl_error *err = tl_flame_tree_build(&tree, &busiest);
	if (!err)
		err = add_both_ways(cutter, &tree, whole);
	tl_tree_free(&tree);
	return err;
}

static struct tl_error *add_event(struct cutter *cutter, const struct tl_subject *subject,
				  const struct tl_tree *upright, size_t budget)
{
	if (!upright->scan.total_samples)
		return NULL;
	cutter->event = subject->event;
	cutter->budget = budget;
	TL_TRY(add_both_ways(cutter, upright, &upright->scan));
	return add_busiest_threads(cutter, subject, &upright->scan);
}

static struct tl_error *add_events(struct cutter *cutter, const struct tl_subject *subject,
				   const struct tl_tree *upright, size_t budget)
{
	const struct tl_stored_trace *trace = subject->trace;
	TL_TRY(add_event(cutter, subject, upright, budget));
	for (size_t i = 0, shown = 1; i < trace->events.count && shown < MAX_EVENTS; i++) {
		struct tl_subject other = *subject;
		struct tl_tree tree = { 0 };
		other.event = &trace->events.items[i];
		if (other.event == subject->event || !other.event->samples)
			continue;
		shown++;
		struct tl_error *err = tl_flame_tree_build(&tree, &other);
		if (!err)
			err = add_event(cutter, &other, &tree, budget);
		tl_tree_free(&tree);
		TL_TRY(err);
	}
	return NULL;
}

static void release_flames(void *held)
{
	struct tl_flames *flames = held;
	for (size_t i = 0; i < flames->graphs.count; i++) {
		tl_vec_free(&flames->graphs.items[i].names);
		tl_vec_free(&flames->graphs.items[i].nodes);
	}
	tl_vec_free(&flames->graphs);
	tl_arena_free(&flames->strings);
}

/* Adds the part, whose graphs are still to be cut. */
static struct tl_error *begin(struct cutter *cutter, struct tl_document *document)
{
	cutter->flames = tl_document_hold(document, sizeof *cutter->flames, release_flames);
	if (!cutter->flames)
		return tl_error_nomem();
	struct tl_part part = { .kind = TL_PART_FLAMES,
				.audience = TL_FOR_PAGES,
				.name = "flames",
				.flames = cutter->flames };
	tl_add_part(document, part);
	return NULL;
}

static void free_cutter(struct cutter *cutter)
{
	tl_vec_free(&cutter->name_of_group);
	tl_vec_free(&cutter->named_groups);
	free_path(&cutter->path);
}

struct tl_error *tl_add_flames(struct tl_document *document, const struct tl_subject *subject,
			       const struct tl_tree *upright, size_t budget)
{
	struct cutter cutter = { 0 };
	size_t sampled = tl_is_derived(subject->event->id);
	for (size_t i = 0; i < subject->trace->events.count; i++)
		sampled += subject->trace->events.items[i].samples != 0;
	/* Each event has two graphs of all threads, and as much again for single threads. */
	size_t each = budget / 4 / TL_MIN(TL_MAX(sampled, (size_t)1), (size_t)MAX_EVENTS);
	TL_TRY(begin(&cutter, document));
	struct tl_error *err = add_events(&cutter, subject, upright, each);
	free_cutter(&cutter);
	if (sampled > MAX_EVENTS) {
		tl_add_sentence(document,
				"%d of %zu events are shown; `--event` chooses the first.",
				MAX_EVENTS, sampled);
		tl_only_for(document, TL_FOR_PAGES);
	}
	return err;
}

struct tl_error *tl_add_differential_flame(struct tl_document *document,
					   const struct tl_subject *subject,
					   const struct tl_tree *tree,
					   const struct tl_flame_baseline *baseline, size_t budget)
{
	struct cutter cutter = { .event = subject->event, .baseline = baseline, .budget = budget };
	TL_TRY(begin(&cutter, document));
	cutter.flames->baseline_samples = baseline->samples;
	struct tl_error *err = add_graph(&cutter, tree, 0, "", 1);
	free_cutter(&cutter);
	return err;
}
