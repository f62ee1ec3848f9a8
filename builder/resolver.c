#include "builder/resolver.h"

#include "builder/frames.h"
#include "model/relay.h"
#include "model/table.h"
#include "symbols/unwind/dump.h"

/* Our ids for the ones that we are sent. */
struct renumbering {
	uint32_t *items;
	size_t count, capacity;
	uint32_t forgotten;
};

struct module_by_file {
	struct tl_digest key; /* of path and build id */
	uint32_t module;
};

struct resolver {
	struct tl_relay relay;
	struct tl_locator *locator;
	struct trace {
		struct tl_modules modules;
		struct tl_frames frames;
		struct tl_unwinder unwinder;
		TL_MAP(struct module_by_file) by_file;
		struct renumbering ids[TL_TABLE_COUNT];
		TL_VEC(int32_t) pids; /* by thread */
		TL_VEC(uint32_t) path;
		TL_VEC(struct tl_mark) marks;
		struct tl_bytes dump;
	} trace;
};

static struct trace *trace_of(struct tl_sink *sink)
{
	return &((struct resolver *)sink)->trace;
}

/* Rows of other tables pass with their ids unchanged. */
static bool is_renumbered(enum tl_table_id table)
{
	return table == TL_TABLE_FUNCTION || table == TL_TABLE_LINE || table == TL_TABLE_LOCATION ||
	       table == TL_TABLE_STACK;
}

static void renumber(const struct trace *trace, enum tl_table_id table, void *row)
{
	TL_EACH_FIELD (field, table) {
		if (field->type != TL_FIELD_REFERENCE || field->of_owner ||
		    !is_renumbered(field->refers_to))
			continue;
		const struct renumbering *ids = &trace->ids[field->refers_to];
		uint64_t id = tl_field_get(field, row);
		tl_field_set(field, row, id ? ids->items[id - ids->forgotten - 1] : 0);
	}
}

static void forget(struct renumbering *ids)
{
	ids->forgotten += (uint32_t)ids->count;
	ids->count = 0;
}

static void free_trace(struct trace *trace)
{
	tl_frames_free(&trace->frames);
	tl_unwinder_free(&trace->unwinder);
	tl_modules_free(&trace->modules);
	tl_map_free(&trace->by_file);
	for (enum tl_table_id table = 0; table < TL_TABLE_COUNT; table++)
		tl_vec_free(&trace->ids[table]);
	tl_vec_free(&trace->pids);
	tl_vec_free(&trace->path);
	tl_vec_free(&trace->marks);
	tl_bytes_free(&trace->dump);
	*trace = (struct trace){ 0 };
}

static struct tl_error *begin_trace(struct tl_sink *sink, const char *name, const char *format)
{
	struct resolver *resolver = (struct resolver *)sink;
	struct trace *trace = &resolver->trace;
	free_trace(trace);
	tl_frames_init(&trace->frames, resolver->relay.next, &trace->modules, resolver->locator);
	trace->unwinder =
		(struct tl_unwinder){ .modules = &trace->modules, .locator = resolver->locator };
	return resolver->relay.next->begin_trace(resolver->relay.next, name, format);
}

static struct tl_digest file_key(const char *path, const char *build_id)
{
	struct tl_digest key = tl_digest_of(path, strlen(path));
	key.low ^= tl_digest_of(build_id ? build_id : "", build_id ? strlen(build_id) : 0).high;
	return key;
}

static struct tl_error *add_module(struct trace *trace, const struct tl_module *module)
{
	/* The identity keeps modules apart that look alike, and matches no file. */
	struct tl_binary binary = { .kind = module->kind,
				    .guest = module->guest,
				    .name = module->name,
				    .path = module->path,
				    .build_id = tl_build_id_parse(module->build_id),
				    .identity = { .device_major = UINT32_MAX, .inode = module->id },
				    .anchor = module->anchor,
				    .anchor_address = module->address,
				    .size = module->size };
	uint32_t id = module->id;
	if (id > trace->modules.entries.count)
		TL_TRY(tl_modules_intern(&trace->modules, &binary, &id));
	struct tl_binary *known = tl_modules_binary(&trace->modules, id);
	known->earlier_symbols = module->symbols;
	known->earlier_file = module->symbol_file;
	TL_TRY(tl_names_keep(&trace->modules.strings, &known->earlier_file));
	known->earlier_missing_unit = module->missing_unit;
	TL_TRY(tl_names_keep(&trace->modules.strings, &known->earlier_missing_unit));
	struct tl_digest key = file_key(tl_dump_path(module->path, module->name), module->build_id);
	struct module_by_file *entry = tl_map_intern(&trace->by_file, &key, NULL);
	if (!entry)
		return tl_error_nomem();
	entry->module = id;
	return NULL;
}

static struct tl_error *add_function(struct trace *trace, struct tl_function *function)
{
	TL_TRY(tl_dictionary_function(&trace->frames.namer.dictionary, function));
	return tl_vec_push(&trace->ids[TL_TABLE_FUNCTION], function->id);
}

static struct tl_error *add_line(struct trace *trace, struct tl_line *line)
{
	TL_TRY(tl_dictionary_line(&trace->frames.namer.dictionary, line));
	return tl_vec_push(&trace->ids[TL_TABLE_LINE], line->id);
}

/* Code that was kept without a name goes to the function that is now known to begin there. */
static struct tl_error *rename_listing(struct tl_namer *namer, struct tl_listing *listing)
{
	struct tl_function_key old = namer->dictionary.functions.items[listing->function - 1].key;
	struct tl_place start = { .offset = old.offset, .module = old.module, .pid = TL_NO_PID };
	uint32_t named = 0;
	if (tl_namer_is_unnamed(namer, listing->function))
		TL_TRY(tl_namer_function(namer, &start, &named));
	if (named && namer->dictionary.functions.items[named - 1].key.offset == old.offset)
		listing->function = named;
	return NULL;
}

static struct tl_error *add_listing(struct trace *trace, struct tl_listing *listing)
{
	struct tl_namer *namer = &trace->frames.namer;
	uint32_t module = namer->dictionary.functions.items[listing->function - 1].key.module;
	bool has_lines = false;
	trace->marks.count = 0;
	for (size_t i = 0; i < listing->mark_count; i++) {
		struct tl_mark mark = listing->marks[i];
		renumber(trace, TL_TABLE_MARK, &mark);
		has_lines |= mark.line != 0;
		if (mark.line && !mark.text)
			TL_TRY(tl_namer_text(namer, module, mark.line, &mark.text));
		TL_TRY(tl_vec_push(&trace->marks, mark));
	}
	/* The debug file may be what has arrived. The next flush leaves the module. */
	if (!has_lines) {
		TL_TRY(tl_namer_enter(namer, module));
		TL_TRY(rename_listing(namer, listing));
		TL_TRY(tl_namer_list(namer, listing->function));
	}
	if (namer->dictionary.functions.items[listing->function - 1].listed)
		return NULL;
	namer->dictionary.functions.items[listing->function - 1].listed = true;
	listing->marks = trace->marks.items;
	return tl_sink_row(trace->frames.sink, listing);
}

static struct tl_location_entry *location_entry(const struct trace *trace, uint32_t id)
{
	return &trace->frames.locations.items[id - trace->frames.flushed_locations - 1];
}

static struct tl_error *add_location(struct trace *trace, const struct tl_location *location)
{
	struct tl_place place = { .offset = location->offset,
				  .module = location->module,
				  .pid = location->pid };
	/* Where the recording gave names, there may be no offsets to tell them apart. */
	enum tl_binary_kind kind = tl_modules_binary(&trace->modules, location->module)->kind;
	if (kind == TL_BINARY_OPAQUE || kind == TL_BINARY_ANONYMOUS) {
		place.name = location->function;
		place.line = location->line;
	}
	uint32_t id;
	TL_TRY(tl_frames_location(&trace->frames, &place, &id));
	location_entry(trace, id)->function = location->function;
	location_entry(trace, id)->unnamed = location->unnamed;
	location_entry(trace, id)->line = location->line;
	return tl_vec_push(&trace->ids[TL_TABLE_LOCATION], id);
}

static struct tl_error *add_stack(struct trace *trace, const struct tl_stack *stack)
{
	uint32_t id = stack->parent ? stack->parent : tl_stack_root(stack->cut);
	TL_TRY(tl_frames_push(&trace->frames, stack->location, &id));
	return tl_vec_push(&trace->ids[TL_TABLE_STACK], id);
}

/* Leaves out the regions whose modules were lost to damage. */
static void find_modules(const struct trace *trace, struct tl_resumed *resumed)
{
	size_t kept = 0;
	for (size_t i = 0; i < resumed->count; i++) {
		struct tl_digest key =
			file_key(resumed->modules[i].path, resumed->modules[i].build_id);
		const struct module_by_file *entry = tl_map_find(&trace->by_file, &key);
		resumed->regions[kept] = resumed->regions[i];
		if (entry)
			resumed->regions[kept++].module = entry->module;
	}
	resumed->count = kept;
}

/* Puts the callers that were just found outside the sample's stack. */
static struct tl_error *extend_stack(struct trace *trace, struct tl_memory_map map, enum tl_cut cut,
				     struct tl_sample *sample)
{
	struct tl_frames *frames = &trace->frames;
	trace->path.count = 0;
	for (uint32_t at = sample->stack; !tl_stack_is_root(at);) {
		const uint32_t *node = frames->stacks.items[at - frames->flushed_stacks - 1].key;
		TL_TRY(tl_vec_push(&trace->path, node[1]));
		at = node[0];
	}
	for (size_t i = 0; i < trace->unwinder.callers.count; i++) {
		uint64_t address = trace->unwinder.callers.items[i];
		const struct tl_region *region = map.find(map.context, address);
		bool anonymous = tl_modules_binary(&trace->modules, region->module)->kind ==
				 TL_BINARY_ANONYMOUS;
		struct tl_place place = {
			.offset = anonymous ? address : address - region->first + region->offset,
			.module = region->module,
			.pid = anonymous ? trace->pids.items[sample->thread - 1] : TL_NO_PID
		};
		uint32_t location;
		TL_TRY(tl_frames_location(frames, &place, &location));
		TL_TRY(tl_vec_push(&trace->path, location));
	}
	sample->stack = tl_stack_root(cut);
	while (trace->path.count)
		TL_TRY(tl_frames_push(frames, trace->path.items[--trace->path.count],
				      &sample->stack));
	return NULL;
}

/* `dump` gets what is then left to do. */
static struct tl_error *resume(struct trace *trace, struct tl_sample *sample, struct tl_dump *dump)
{
	struct tl_resumed resumed;
	if (!tl_dump_load(sample->dump, &resumed))
		return NULL;
	find_modules(trace, &resumed);
	struct tl_memory_map map = tl_resumed_map(&resumed);
	enum tl_cut cut;
	TL_TRY(tl_unwind(&trace->unwinder, map, &resumed.state, &cut));
	if (cut == TL_CUT_BINARY && !trace->unwinder.callers.count)
		return NULL;
	TL_TRY(extend_stack(trace, map, cut, sample));
	trace->dump.count = 0;
	if (cut == TL_CUT_BINARY)
		tl_dump_save(&resumed.state, map, &trace->modules, &trace->dump);
	*dump = (struct tl_dump){ .bytes = trace->dump.items, .size = trace->dump.count };
	sample->dump = dump->size ? dump : NULL;
	return tl_bytes_check(&trace->dump);
}

static struct tl_error *add_sample(struct trace *trace, struct tl_sample sample)
{
	struct tl_access access;
	struct tl_dump dump;
	if (sample.access) {
		access = *sample.access;
		sample.access = &access;
		renumber(trace, TL_TABLE_ACCESS, &access);
		if (access.location)
			tl_modules_binary(&trace->modules,
					  location_entry(trace, access.location)->key.module)
				->holds_sampled_data = true;
	}
	if (sample.dump)
		TL_TRY(resume(trace, &sample, &dump));
	return tl_frames_send(&trace->frames, &sample, 1);
}

/* `row` is a copy, and has our ids. */
static struct tl_error *add_row(struct tl_sink *sink, enum tl_table_id table, void *row)
{
	struct trace *trace = trace_of(sink);
	switch (table) {
	case TL_TABLE_MODULE:
		return add_module(trace, row);
	case TL_TABLE_FUNCTION:
		return add_function(trace, row);
	case TL_TABLE_LINE:
		return add_line(trace, row);
	case TL_TABLE_LISTING:
		return add_listing(trace, row);
	case TL_TABLE_LOCATION:
		return add_location(trace, row);
	case TL_TABLE_STACK:
		return add_stack(trace, row);
	case TL_TABLE_SAMPLE:
		return add_sample(trace, *(const struct tl_sample *)row);
	case TL_TABLE_THREAD:
		TL_TRY(tl_vec_push(&trace->pids, ((const struct tl_thread *)row)->pid));
		break;
	default:
		break;
	}
	return tl_relay_rows(sink, table, row, 1);
}

static struct tl_error *add_rows(struct tl_sink *sink, enum tl_table_id table, const void *rows,
				 size_t count)
{
	for (size_t i = 0; i < count; i++) {
		union tl_any_row row;
		memcpy(&row, tl_row_at(table, rows, i), tl_tables[table].row_size);
		renumber(trace_of(sink), table, &row);
		TL_TRY(add_row(sink, table, &row));
	}
	return NULL;
}

static struct tl_error *flush(struct tl_sink *sink)
{
	struct trace *trace = trace_of(sink);
	forget(&trace->ids[TL_TABLE_LOCATION]);
	forget(&trace->ids[TL_TABLE_STACK]);
	return tl_frames_flush(&trace->frames);
}

static struct tl_error *end_trace(struct tl_sink *sink, const struct tl_trace_totals *totals)
{
	TL_TRY(flush(sink));
	return tl_relay_next(sink)->end_trace(tl_relay_next(sink), totals);
}

struct tl_error *tl_resolver_create(struct tl_sink *next, struct tl_locator *locator,
				    struct tl_sink **result)
{
	struct resolver *resolver = calloc(1, sizeof *resolver);
	*result = resolver ? &resolver->relay.sink : NULL;
	if (!resolver)
		return tl_error_nomem();
	resolver->relay = tl_relay_to(next);
	resolver->locator = locator;
	struct tl_sink *sink = *result;
	sink->detail |= next->detail & TL_DETAIL_CALLERS ? TL_DETAIL_DUMPS | TL_DETAIL_THREADS : 0;
	sink->begin_trace = begin_trace;
	sink->rows = add_rows;
	sink->flush = flush;
	sink->end_trace = end_trace;
	return NULL;
}

void tl_resolver_destroy(struct tl_sink *sink)
{
	if (sink)
		free_trace(trace_of(sink));
	free(sink);
}
