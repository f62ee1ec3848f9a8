#include "importers/normalize/frames.h"

#include "importers/symbols/demangle.h"

enum {
	MAX_CACHED_SYMBOLS = 600000
};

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
	bool added;
	struct tl_stack_entry *entry = tl_map_intern(&frames->stacks, key, &added);
	if (!entry)
		return tl_error_nomem();
	*stack = frames->flushed_stacks + tl_map_position(&frames->stacks, entry) + 1;
	return added ? frames->sink->stack(frames->sink,
					   &(struct tl_stack){ *stack, key[0], location })
		     : NULL;
}

static struct tl_error *function_for(struct tl_frames *frames, const struct tl_place *place,
				     const struct tl_symbol *symbol, uint32_t *id)
{
	uint64_t key[2] = { place->module | place->name << 32, symbol->offset };
	bool added;
	struct tl_function_entry *entry = tl_map_intern(&frames->functions, key, &added);
	if (!entry)
		return tl_error_nomem();
	*id = tl_map_position(&frames->functions, entry) + 1;
	if (!added)
		return NULL;
	struct tl_demangled demangled;
	bool mangled = tl_demangle(symbol->name, &demangled);
	struct tl_function function = {
		.id = *id,
		.module = place->module,
		.name = mangled ? demangled.text : symbol->name,
		.symbol = mangled ? symbol->name : NULL,
		.offset = symbol->offset,
		.size = symbol->size,
	};
	return frames->sink->function(frames->sink, &function);
}

/* `links` holds a list of the module's locations from `first`, and gets their functions instead. */
static struct tl_error *name_module(struct tl_frames *frames, uint32_t module, uint32_t first,
				    uint32_t *links)
{
	struct tl_binary *binary = tl_modules_binary(frames->modules, module);
	bool worth_trying = binary->symbols == TL_SYMBOLS_UNNEEDED || binary->symbol_file;
	if (!binary->symtab && worth_trying) {
		TL_TRY(tl_locator_load(frames->locator, binary));
		frames->cached_symbols += binary->symtab ? binary->symtab->symbols.count : 0;
	}
	for (uint32_t at = first; at;) {
		uint32_t *link = &links[at - 1];
		const struct tl_place *place = &frames->locations.items[at - 1].key;
		const struct tl_symbol recorded = { .name = tl_names_text(&frames->recorded_names,
									  (uint32_t)place->name) };
		const struct tl_symbol *symbol =
			place->name	 ? &recorded
			: binary->symtab ? tl_symtab_find(binary->symtab, place->offset)
					 : NULL;
		if (place->name && !binary->symbol_file)
			binary->symbols = TL_SYMBOLS_VERIFIED;
		at = *link;
		*link = 0;
		if (symbol)
			TL_TRY(function_for(frames, place, symbol, link));
	}
	if (binary->symtab && binary->symbol_file && frames->cached_symbols > MAX_CACHED_SYMBOLS) {
		frames->cached_symbols -= binary->symtab->symbols.count;
		tl_symtab_destroy(binary->symtab);
		binary->symtab = NULL;
	}
	return NULL;
}

/* Goes module by module, so that one large symbol table at a time is enough. */
static struct tl_error *name_locations(struct tl_frames *frames, uint32_t *functions)
{
	uint32_t module_count = frames->modules->entries.count;
	uint32_t *firsts = calloc((size_t)module_count + 1, sizeof *firsts);
	if (!firsts)
		return tl_error_nomem();
	for (uint32_t at = frames->locations.count; at; at--) {
		uint32_t module = frames->locations.items[at - 1].key.module;
		functions[at - 1] = firsts[module];
		firsts[module] = at;
	}
	/* The kernel's symbols are being read on another thread, so it gets its turn last. */
	struct tl_error *err = NULL;
	for (int kernel_turn = 0; kernel_turn < 2; kernel_turn++)
		for (uint32_t module = 1; module <= module_count && !err; module++)
			if (firsts[module] && (tl_modules_binary(frames->modules, module)->kind ==
					       TL_BINARY_KERNEL) == kernel_turn)
				err = name_module(frames, module, firsts[module], functions);
	free(firsts);
	return err;
}

static struct tl_error *send_locations(struct tl_frames *frames, uint32_t *functions)
{
	if (frames->sink->detail & TL_DETAIL_NAMES)
		TL_TRY(name_locations(frames, functions));
	for (uint32_t i = 0; i < frames->locations.count; i++) {
		const struct tl_place *place = &frames->locations.items[i].key;
		struct tl_location location = {
			.id = frames->flushed_locations + i + 1,
			.module = place->module,
			.function = functions[i],
			.pid = place->pid,
			.offset = place->offset,
		};
		TL_TRY(frames->sink->location(frames->sink, &location));
	}
	return NULL;
}

struct tl_error *tl_frames_flush(struct tl_frames *frames)
{
	if (frames->flushed_stacks > INT32_MAX || frames->flushed_locations > INT32_MAX)
		return tl_error_new(TL_E_LIMIT, "the trace has more than 2^31 distinct frames");
	uint32_t *functions = calloc((size_t)frames->locations.count + 1, sizeof *functions);
	if (!functions)
		return tl_error_nomem();
	struct tl_error *err = send_locations(frames, functions);
	free(functions);
	TL_TRY(err);
	frames->flushed_locations += frames->locations.count;
	frames->flushed_stacks += frames->stacks.count;
	tl_map_clear(&frames->locations);
	tl_map_clear(&frames->stacks);
	return frames->sink->flush(frames->sink);
}

void tl_frames_free(struct tl_frames *frames)
{
	tl_map_free(&frames->locations);
	tl_map_free(&frames->stacks);
	tl_map_free(&frames->functions);
	tl_names_free(&frames->recorded_names);
}
