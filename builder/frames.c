#include "builder/frames.h"

/* Listings go to the hottest functions, until they have this share of the samples. */
enum {
	LISTED_PERCENT = 99,
	MAX_LISTINGS_PER_FLUSH = 2000
};

struct heat {
	uint32_t function, module;
	const struct tl_place *place; /* one that it was sampled at */
	uint64_t samples;
};

void tl_frames_init(struct tl_frames *frames, struct tl_sink *sink, struct tl_modules *modules,
		    struct tl_locator *locator)
{
	*frames = (struct tl_frames){ .sink = sink, .modules = modules };
	frames->namer.modules = modules;
	frames->namer.locator = locator;
	frames->namer.jit.modules = modules;
	frames->namer.jit.locator = locator;
	frames->namer.dictionary.sink = sink;
	frames->namer.dictionary.listed_function = locator->inputs->options->listed_function;
}

struct tl_error *tl_frames_location(struct tl_frames *frames, const struct tl_place *place,
				    uint32_t *id)
{
	struct tl_location_entry *entry = tl_map_intern(&frames->locations, place, NULL);
	if (!entry)
		return tl_error_nomem();
	*id = frames->flushed_locations + tl_map_position(&frames->locations, entry) + 1;
	return NULL;
}

struct tl_error *tl_frames_push(struct tl_frames *frames, uint32_t location, uint32_t *stack)
{
	uint32_t key[2] = { *stack, location };
	bool added, is_root = tl_stack_is_root(*stack);
	struct tl_stack_entry *entry = tl_map_intern(&frames->stacks, key, &added);
	if (!entry)
		return tl_error_nomem();
	*stack = frames->flushed_stacks + tl_map_position(&frames->stacks, entry) + 1;
	struct tl_stack row = { .id = *stack,
				.parent = is_root ? 0 : key[0],
				.location = location,
				.cut = is_root ? 0U - key[0] : TL_CUT_NONE };
	return added ? tl_sink_row(frames->sink, &row) : NULL;
}

struct tl_error *tl_frames_send(struct tl_frames *frames, const struct tl_sample *samples,
				size_t count)
{
	if (frames->sink->detail & TL_DETAIL_LISTINGS) {
		TL_TRY(tl_vec_resize(&frames->hits, frames->stacks.count));
		for (size_t i = 0; i < count; i++)
			frames->hits.items[samples[i].stack - frames->flushed_stacks - 1]++;
	}
	return tl_sink_rows(frames->sink, samples, count);
}

static struct tl_error *name_location(struct tl_frames *frames, struct tl_location_entry *location)
{
	const struct tl_place *place = &location->key;
	location->line = place->line ? place->line : location->line;
	if (place->name && !(place->name & TL_PLACE_BY_TIME) && !location->function) {
		struct tl_binary *binary = tl_modules_binary(frames->modules, place->module);
		struct tl_function recorded = { .module = place->module,
						.symbol = tl_names_text(&frames->recorded_names,
									place->name) };
		TL_TRY(tl_dictionary_function(&frames->namer.dictionary, &recorded));
		location->function = recorded.id;
		binary->symbols = binary->symbol_file ? binary->symbols : TL_SYMBOLS_VERIFIED;
	} else if (!location->function) {
		TL_TRY(tl_namer_function(&frames->namer, place, &location->function));
	}
	if (location->function)
		location->unnamed = 0;
	else if (!location->unnamed)
		TL_TRY(tl_namer_unnamed(&frames->namer, place->module, place->offset,
					&location->unnamed));
	return frames->sink->detail & TL_DETAIL_LINES
		       ? tl_namer_line(&frames->namer, place->module, place->offset,
				       &location->line)
		       : NULL;
}

/* `links` holds a list of the module's locations, from `first`. */
static struct tl_error *name_module(struct tl_frames *frames, struct tl_location_entry *locations,
				    uint32_t module, uint32_t first, const uint32_t *links)
{
	TL_TRY(tl_namer_enter(&frames->namer, module));
	for (uint32_t at = first; at; at = links[at - 1])
		TL_TRY(name_location(frames, &locations[at - 1]));
	tl_namer_leave(&frames->namer, module);
	return NULL;
}

static struct tl_error *find_jit_owners(struct tl_frames *frames,
					const struct tl_location_entry *locations, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		const struct tl_place *place = &locations[i].key;
		if (place->pid == TL_NO_PID)
			continue;
		const struct tl_binary *binary = tl_modules_binary(frames->modules, place->module);
		if (binary->kind == TL_BINARY_ANONYMOUS)
			TL_TRY(tl_jit_owners_probe(&frames->namer.jit, place->pid, place->offset,
						   strcmp(binary->name, TL_UNKNOWN_MODULE) != 0));
	}
	return tl_jit_owners_settle(&frames->namer.jit);
}

/* Goes module by module, so that one large symbol table at a time is enough. */
struct tl_error *tl_frames_name(struct tl_frames *frames, struct tl_location_entry *locations,
				uint32_t count)
{
	if (!(frames->sink->detail & TL_DETAIL_NAMES))
		return NULL;
	TL_TRY(find_jit_owners(frames, locations, count));
	uint32_t module_count = frames->modules->entries.count;
	uint32_t *firsts = calloc((size_t)module_count + 1 + count, sizeof *firsts);
	if (!firsts)
		return tl_error_nomem();
	uint32_t *links = firsts + module_count + 1;
	for (uint32_t at = count; at; at--) {
		uint32_t module = locations[at - 1].key.module;
		links[at - 1] = firsts[module];
		firsts[module] = at;
	}
	/* The kernel's symbols are being read on another thread, so it gets its turn last. */
	struct tl_error *err = NULL;
	for (int kernel_turn = 0; kernel_turn < 2; kernel_turn++)
		for (uint32_t module = 1; module <= module_count && !err; module++)
			if (firsts[module] && (tl_modules_binary(frames->modules, module)->kind ==
					       TL_BINARY_KERNEL) == kernel_turn)
				err = name_module(frames, locations, module, firsts[module], links);
	free(firsts);
	return err;
}

static int hottest_first(const void *left, const void *right)
{
	const struct heat *a = left, *b = right;
	return a->samples != b->samples ? TL_ORDER(b->samples, a->samples)
					: TL_ORDER(a->function, b->function);
}

static int by_module(const void *left, const void *right)
{
	const struct heat *a = left, *b = right;
	return a->module != b->module ? TL_ORDER(a->module, b->module)
				      : TL_ORDER(a->function, b->function);
}

/* Moves the functions that deserve a listing to the front, and returns their number. */
static size_t choose_listed(const struct tl_frames *frames, struct heat *heats)
{
	const struct tl_dictionary *dictionary = &frames->namer.dictionary;
	uint64_t total = 0, covered = 0;
	for (size_t i = 0; i < frames->hits.count; i++) {
		const struct tl_location_entry *location =
			&frames->locations.items[frames->stacks.items[i].key[1] -
						 frames->flushed_locations - 1];
		uint32_t function = location->function ? location->function : location->unnamed;
		const struct tl_function_entry *entry =
			function ? &dictionary->functions.items[function - 1] : NULL;
		if (!entry || !entry->key.size || (dictionary->listed_function && !entry->wanted))
			continue;
		heats[function - 1].function = function;
		heats[function - 1].module = entry->key.module;
		heats[function - 1].place = &location->key;
		heats[function - 1].samples += frames->hits.items[i];
		total += frames->hits.items[i];
	}
	size_t sampled = 0;
	for (size_t i = 0; i < dictionary->functions.count; i++)
		if (heats[i].samples)
			heats[sampled++] = heats[i];
	qsort(heats, sampled, sizeof *heats, hottest_first);
	size_t count = 0, most = frames->namer.locator->inputs->options->max_listings;
	while (covered * 100 < total * (dictionary->listed_function ? 100 : LISTED_PERCENT) &&
	       count < (most ? most : MAX_LISTINGS_PER_FLUSH))
		covered += heats[count++].samples;
	return count;
}

static struct tl_error *list_function(struct tl_namer *namer, const struct heat *heat)
{
	if (namer->dictionary.functions.items[heat->function - 1].listed)
		return NULL;
	if (tl_modules_binary(namer->modules, heat->module)->kind == TL_BINARY_ANONYMOUS)
		return tl_namer_list_generated(namer, heat->function, heat->place);
	TL_TRY(tl_namer_enter(namer, heat->module));
	return tl_namer_list(namer, heat->function);
}

static struct tl_error *send_listings(struct tl_frames *frames)
{
	struct heat *heats =
		calloc((size_t)frames->namer.dictionary.functions.count + 1, sizeof *heats);
	if (!heats)
		return tl_error_nomem();
	size_t count = choose_listed(frames, heats);
	qsort(heats, count, sizeof *heats, by_module);
	struct tl_error *err = NULL;
	for (size_t i = 0; i < count && !err; i++) {
		err = list_function(&frames->namer, &heats[i]);
		if (i + 1 == count || heats[i + 1].module != heats[i].module)
			tl_namer_leave(&frames->namer, heats[i].module);
	}
	free(heats);
	return err;
}

static struct tl_error *send_location(struct tl_frames *frames,
				      const struct tl_location_entry *entry)
{
	struct tl_location location = { .id = ++frames->flushed_locations,
					.module = entry->key.module,
					.function = entry->function,
					.unnamed = entry->unnamed,
					.line = entry->line,
					.pid = entry->key.pid,
					.offset = entry->key.offset };
	return tl_sink_row(frames->sink, &location);
}

struct tl_error *tl_frames_send_leaf(struct tl_frames *frames,
				     const struct tl_location_entry *location, uint32_t *stack)
{
	TL_TRY(send_location(frames, location));
	*stack = ++frames->flushed_stacks;
	struct tl_stack row = { .id = *stack, .location = frames->flushed_locations };
	return tl_sink_row(frames->sink, &row);
}

static void free_tables(struct tl_frames *frames)
{
	tl_map_free(&frames->locations);
	tl_map_free(&frames->stacks);
	tl_vec_free(&frames->hits);
}

struct tl_error *tl_frames_flush(struct tl_frames *frames)
{
	if (frames->flushed_stacks > INT32_MAX || frames->flushed_locations > INT32_MAX)
		return tl_error_new(TL_E_LIMIT, "the trace has more than 2^31 distinct frames");
	TL_TRY(tl_frames_name(frames, frames->locations.items, frames->locations.count));
	if (frames->hits.count)
		TL_TRY(send_listings(frames));
	TL_TRY(tl_modules_send(frames->modules, frames->sink));
	for (uint32_t i = 0; i < frames->locations.count; i++)
		TL_TRY(send_location(frames, &frames->locations.items[i]));
	frames->flushed_stacks += frames->stacks.count;
	if (frames->sink->detail & TL_DETAIL_THRIFT)
		free_tables(frames);
	tl_map_clear(&frames->locations);
	tl_map_clear(&frames->stacks);
	frames->hits.count = 0;
	return frames->sink->flush(frames->sink);
}

void tl_frames_free(struct tl_frames *frames)
{
	free_tables(frames);
	tl_namer_free(&frames->namer);
	tl_names_free(&frames->recorded_names);
}
