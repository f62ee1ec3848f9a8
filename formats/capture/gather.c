#include "formats/capture/gather.h"

static void take_slowly(struct tl_gatherer *gatherer, enum tl_table_id table, uint32_t id);

static inline void take(struct tl_gatherer *gatherer, enum tl_table_id table, uint32_t id)
{
	if (id && !gatherer->tables[table].places.items[id - 1])
		take_slowly(gatherer, table, id);
}

/* The trace's list rows stand in the order of their owners, whose pointers hold their positions. */
static void take_list(struct tl_gatherer *gatherer, const struct tl_field *field, const void *row)
{
	uintptr_t first = (uintptr_t)tl_field_pointer(field, row);
	for (uint64_t i = 0; i < tl_field_get(field, row); i++)
		take(gatherer, field->refers_to, (uint32_t)(first + i + 1));
}

static inline void take_referred(struct tl_gatherer *gatherer, enum tl_table_id table,
				 size_t position)
{
	const void *row = tl_segment_row(gatherer->trace, table, position);
	for (const struct tl_field *const *link = gatherer->tables[table].links; *link; link++) {
		if ((*link)->type == TL_FIELD_LIST)
			take_list(gatherer, *link, row);
		else
			take(gatherer, (*link)->refers_to, (uint32_t)tl_field_get(*link, row));
	}
}

static void place(struct tl_gatherer *gatherer, enum tl_table_id table, uint32_t id)
{
	struct tl_picked *picked = &gatherer->tables[table];
	if (gatherer->err || (gatherer->err = tl_vec_push(&picked->positions, id - 1)))
		return;
	picked->places.items[id - 1] = (uint32_t)++picked->count;
	take_referred(gatherer, table, id - 1);
}

/* A row's callers go first, without a recursion as deep as the stack. */
static void take_slowly(struct tl_gatherer *gatherer, enum tl_table_id table, uint32_t id)
{
	const struct tl_field *outer = gatherer->tables[table].outer;
	const uint32_t *places = gatherer->tables[table].places.items;
	size_t before = gatherer->path.count;
	for (uint32_t at = id; at && !places[at - 1] && !gatherer->err;) {
		gatherer->err = tl_vec_push(&gatherer->path, at);
		at = outer ? (uint32_t)tl_field_get(outer,
						    tl_segment_row(gatherer->trace, table, at - 1))
			   : 0;
	}
	while (gatherer->path.count > before)
		place(gatherer, table, gatherer->path.items[--gatherer->path.count]);
}

static void take_all(struct tl_gatherer *gatherer, enum tl_table_id table)
{
	for (size_t i = 0; i < gatherer->trace->tables[table].count; i++)
		take(gatherer, table, (uint32_t)i + 1);
}

static void find_links(const struct tl_segment *trace, struct tl_picked *picked,
		       enum tl_table_id table)
{
	size_t count = 0;
	picked->outer = tl_self_reference(table);
	TL_EACH_FIELD (field, table)
		if (field != picked->outer && trace->tables[field->refers_to].count &&
		    (tl_field_is_position(field) || field->type == TL_FIELD_LIST))
			picked->links[count++] = field;
	picked->links[count] = NULL;
}

static int by_address(const void *left, const void *right, void *locations)
{
	uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
	const struct tl_location *a = (const struct tl_location *)locations + i,
				 *b = (const struct tl_location *)locations + j;
	if (a->module != b->module)
		return TL_ORDER(a->module, b->module);
	if (a->pid != b->pid)
		return TL_ORDER(a->pid, b->pid);
	return a->offset != b->offset ? TL_ORDER(a->offset, b->offset) : TL_ORDER(i, j);
}

/* Neighbours share all but their offset's low bytes, which saves more than the stacks lose. */
static void sort_locations(struct tl_gatherer *gatherer)
{
	struct tl_picked *picked = &gatherer->tables[TL_TABLE_LOCATION];
	if (picked->count > 1)
		qsort_r(picked->positions.items, picked->count, sizeof *picked->positions.items,
			by_address, gatherer->trace->tables[TL_TABLE_LOCATION].items);
	for (uint32_t i = 0; i < picked->count; i++)
		picked->places.items[picked->positions.items[i]] = i + 1;
}

static int by_location(const void *left, const void *right, void *context)
{
	const struct tl_gatherer *gatherer = context;
	const struct tl_stack *stacks = tl_segment_row(gatherer->trace, TL_TABLE_STACK, 0);
	const uint32_t *places = gatherer->tables[TL_TABLE_LOCATION].places.items;
	uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
	uint32_t a = places[stacks[i].location - 1], b = places[stacks[j].location - 1];
	return a != b ? TL_ORDER(a, b) : TL_ORDER(i, j);
}

/* Level by level and callees by location, so that `parent` only rises and costs next to nothing. */
static struct tl_error *sort_stacks(struct tl_gatherer *gatherer)
{
	struct tl_picked *picked = &gatherer->tables[TL_TABLE_STACK];
	uint32_t *order = picked->positions.items, *places = picked->places.items;
	/* Lists of ids: `places` has each stack's first callee for now, and this the next. */
	uint32_t *siblings = calloc(picked->places.count + 1, sizeof *siblings), callee = 0;
	if (!siblings)
		return tl_error_nomem();
	for (size_t i = 0; i < picked->count; i++) {
		const struct tl_stack *stack =
			tl_segment_row(gatherer->trace, TL_TABLE_STACK, order[i]);
		uint32_t *first = stack->parent ? &places[stack->parent - 1] : &callee;
		siblings[order[i]] = *first;
		*first = order[i] + 1;
		places[order[i]] = 0;
	}
	for (uint32_t done = 0, count = 0; done < picked->count; done++) {
		uint32_t before = count;
		for (; callee; callee = siblings[callee - 1])
			order[count++] = callee - 1;
		if (count - before > 1)
			qsort_r(order + before, count - before, sizeof *order, by_location,
				gatherer);
		callee = places[order[done]];
		places[order[done]] = done + 1;
	}
	free(siblings);
	return NULL;
}

struct tl_error *tl_gather(struct tl_gatherer *gatherer, const struct tl_segment *trace,
			   const struct tl_selection *selection)
{
	gatherer->trace = trace;
	gatherer->err = NULL;
	for (enum tl_table_id table = 0; table < TL_TABLE_COUNT; table++) {
		struct tl_picked *picked = &gatherer->tables[table];
		find_links(trace, picked, table);
		picked->first = selection->first[table];
		picked->count = selection->end[table] - picked->first;
		picked->positions.count = picked->places.count = 0;
		if (!tl_is_content(table))
			TL_TRY(tl_vec_resize(&picked->places, trace->tables[table].count));
	}
	take_all(gatherer, TL_TABLE_TRACE);
	take_all(gatherer, TL_TABLE_PROPERTY);
	if (selection->all_events)
		take_all(gatherer, TL_TABLE_EVENT);
	/* A dump names modules by their paths. */
	if (selection->all_modules || trace->tables[TL_TABLE_DUMP].count)
		take_all(gatherer, TL_TABLE_MODULE);
	struct tl_capture_order order = tl_capture_order();
	for (size_t i = 0; i < order.count; i++) {
		const struct tl_picked *picked = &gatherer->tables[order.items[i]];
		size_t count = tl_is_content(order.items[i]) ? picked->count : 0;
		for (size_t row = 0; row < count; row++)
			take_referred(gatherer, order.items[i], picked->first + row);
	}
	TL_TRY(gatherer->err);
	sort_locations(gatherer);
	return sort_stacks(gatherer);
}

void tl_gatherer_free(struct tl_gatherer *gatherer)
{
	for (enum tl_table_id table = 0; table < TL_TABLE_COUNT; table++) {
		tl_vec_free(&gatherer->tables[table].positions);
		tl_vec_free(&gatherer->tables[table].places);
	}
	tl_vec_free(&gatherer->path);
}
