#include "builder/namer.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>

#include "symbols/demangle.h"
#include "symbols/elf_symbols.h"
#include "symbols/files.h"

enum {
	MAX_CACHED_BYTES = 32 << 20,
	UNNAMED_SIZE = 512,
	BYTES_PER_SYMBOL = 48,
	BYTES_PER_LISTING = 64 << 10 /* which the kernel maps around a page that is read */
};

struct tl_error *tl_namer_enter(struct tl_namer *namer, uint32_t module)
{
	struct tl_binary *binary = tl_modules_binary(namer->modules, module);
	if (!namer->recent && !(namer->recent = calloc(TL_RECENT_FUNCTIONS, sizeof *namer->recent)))
		return tl_error_nomem();
	return binary->kind == TL_BINARY_ANONYMOUS
		       ? NULL
		       : tl_locator_load_symbols(namer->locator, binary);
}

void tl_namer_leave(struct tl_namer *namer, uint32_t module)
{
	struct tl_binary *binary = tl_modules_binary(namer->modules, module);
	namer->cached_bytes -= binary->cached_bytes;
	binary->cached_bytes =
		tl_files_weight(binary->files) + (uint64_t)binary->listings * BYTES_PER_LISTING +
		(binary->symtab ? binary->symtab->symbols.count * BYTES_PER_SYMBOL : 0);
	if (binary->files && namer->cached_bytes + binary->cached_bytes > MAX_CACHED_BYTES) {
		tl_binary_release(binary);
		binary->cached_bytes = binary->listings = 0;
	}
	namer->cached_bytes += binary->cached_bytes;
}

/* `*file` is NULL if the process has none. */
static struct tl_error *find_generated(const struct tl_namer *namer, const struct tl_place *place,
				       const struct tl_jit_file **file, struct tl_jit_symbol *found)
{
	found->symbol = (struct tl_symbol){ 0 };
	found->code = 0;
	*file = tl_jit_file_of(&namer->jit, place->pid);
	if (!*file || place->name == TL_PLACE_BY_TIME)
		return NULL;
	return place->name & TL_PLACE_BY_TIME
		       ? tl_jit_names_get(&(*file)->names, place->name & ~TL_PLACE_BY_TIME, found)
		       : tl_jit_names_find(&(*file)->names, place->offset, found);
}

static struct tl_error *name_generated(struct tl_namer *namer, const struct tl_place *place,
				       struct tl_jit_symbol *found)
{
	struct tl_binary *binary = tl_modules_binary(namer->modules, place->module);
	const struct tl_jit_file *file;
	TL_TRY(find_generated(namer, place, &file, found));
	if (file && found->symbol.name)
		binary->symbol_file = file->file.name;
	binary->symbols = binary->symbol_file ? TL_SYMBOLS_UNVERIFIED : TL_SYMBOLS_MISSING;
	return NULL;
}

/* The recorder saw the very files that ran, so its names come first. */
static struct tl_symbol find_symbol(struct tl_binary *binary, uint64_t offset)
{
	const struct tl_symbol *found = NULL;
	uint64_t bias = 0;
	for (size_t i = 0; i < TL_COUNT(binary->recorded) && !found; i++) {
		bias = binary->recorded[i].bias;
		if (binary->recorded[i].symtab)
			found = tl_symtab_find(binary->recorded[i].symtab, offset + bias);
	}
	if (found && !binary->symbol_file)
		binary->symbols = TL_SYMBOLS_VERIFIED;
	if (!found && binary->symtab) {
		found = tl_symtab_find(binary->symtab, offset);
		bias = binary->symtab->bias;
	}
	struct tl_symbol symbol = found ? *found : (struct tl_symbol){ 0 };
	symbol.offset -= bias;
	return symbol;
}

static void format_unnamed(char name[static UNNAMED_SIZE], const struct tl_binary *binary,
			   uint64_t offset)
{
	snprintf(name, UNNAMED_SIZE, "%.400s+0x%" PRIx64, binary->name, offset);
}

/* For a function of a module's files. Without a symbol, it is named after its place. */
static struct tl_error *identify(struct tl_namer *namer, struct tl_function row, uint32_t *function)
{
	struct tl_recent_function *recent =
		&namer->recent[tl_hash_step(row.offset, (uint64_t)row.module << 32) %
			       TL_RECENT_FUNCTIONS];
	if (recent->offset != row.offset || recent->module != row.module ||
	    recent->size != row.size || recent->symbol != row.symbol) {
		char name[UNNAMED_SIZE];
		if (!row.symbol) {
			format_unnamed(name, tl_modules_binary(namer->modules, row.module),
				       row.offset);
			row.name = name;
		}
		TL_TRY(tl_dictionary_function(&namer->dictionary, &row));
		*recent = (struct tl_recent_function){ .symbol = row.symbol,
						       .offset = row.offset,
						       .size = row.size,
						       .module = row.module,
						       .id = row.id };
	}
	*function = recent->id;
	return NULL;
}

struct tl_error *tl_namer_function(struct tl_namer *namer, const struct tl_place *place,
				   uint32_t *function)
{
	struct tl_binary *binary = tl_modules_binary(namer->modules, place->module);
	struct tl_symbol symbol = find_symbol(binary, place->offset);
	struct tl_jit_symbol generated;
	if (binary->kind == TL_BINARY_ANONYMOUS) {
		TL_TRY(name_generated(namer, place, &generated));
		symbol = generated.symbol;
	}
	struct tl_function row = { .module = place->module,
				   .symbol = symbol.name,
				   .offset = symbol.offset,
				   .size = symbol.size };
	*function = 0;
	if (!symbol.name)
		return NULL;
	if (binary->kind != TL_BINARY_ANONYMOUS)
		return identify(namer, row, function);
	TL_TRY(tl_dictionary_function(&namer->dictionary, &row));
	*function = row.id;
	return NULL;
}

bool tl_namer_is_unnamed(const struct tl_namer *namer, uint32_t function)
{
	const struct tl_function_key *key = &namer->dictionary.functions.items[function - 1].key;
	char name[UNNAMED_SIZE];
	format_unnamed(name, tl_modules_binary(namer->modules, key->module), key->offset);
	struct tl_digest digest = tl_digest_of(name, strlen(name));
	return digest.low == key->symbol.low && digest.high == key->symbol.high;
}

struct tl_error *tl_namer_unnamed(struct tl_namer *namer, uint32_t module, uint64_t offset,
				  uint32_t *function)
{
	const struct tl_binary *binary = tl_modules_binary(namer->modules, module);
	const struct tl_symbol *bounds = NULL;
	uint64_t address;
	*function = 0;
	if (tl_binary_address(binary, offset, &address))
		TL_TRY(tl_files_bounds(binary->files, address, &bounds));
	if (!bounds || address - bounds->offset > offset)
		return NULL;
	struct tl_function row = { .module = module,
				   .offset = offset - (address - bounds->offset),
				   .size = bounds->size };
	return identify(namer, row, function);
}

struct tl_error *tl_namer_line(struct tl_namer *namer, uint32_t module, uint64_t offset,
			       uint32_t *line)
{
	struct tl_binary *binary = tl_modules_binary(namer->modules, module);
	uint64_t address;
	bool may_lack_inlined = *line && binary->earlier_missing_unit &&
				!namer->dictionary.lines.items[*line - 1].key.inlined;
	if ((*line && !may_lack_inlined) || !tl_binary_address(binary, offset, &address))
		return NULL;
	struct tl_inline_chain chain;
	TL_TRY(tl_files_line(binary->files, namer->locator, address, &chain));
	if (!chain.count)
		return NULL;
	binary->lines_found = true;
	if (chain.missing_unit && !binary->missing_unit) {
		binary->missing_unit = chain.missing_unit;
		TL_TRY(tl_names_keep(&namer->modules->strings, &binary->missing_unit));
	}
	return tl_dictionary_chain(&namer->dictionary, module, &chain, line);
}

struct tl_error *tl_namer_text(struct tl_namer *namer, uint32_t module, uint32_t line,
			       const char **text)
{
	const struct tl_files *files = tl_modules_binary(namer->modules, module)->files;
	const struct tl_line_key *key = &namer->dictionary.lines.items[line - 1].key;
	return tl_sources_line(&namer->sources, namer->locator,
			       tl_names_text(&namer->dictionary.files, key->file), key->number,
			       files ? tl_files_layout(files)->modified : 0, text);
}

static struct tl_error *mark_lines(struct tl_namer *namer, uint32_t module,
				   const struct tl_listing *listing)
{
	struct tl_files *files = tl_modules_binary(namer->modules, module)->files;
	struct tl_mark mark = { .address = listing->address };
	for (uint32_t last = 0; mark.address - listing->address < listing->size; last = mark.line) {
		struct tl_inline_chain chain;
		TL_TRY(tl_files_line(files, namer->locator, mark.address, &chain));
		TL_TRY(tl_dictionary_chain(&namer->dictionary, module, &chain, &mark.line));
		mark.text = NULL;
		if (mark.line && mark.line != last)
			TL_TRY(tl_namer_text(namer, module, mark.line, &mark.text));
		if (mark.line != last)
			TL_TRY(tl_vec_push(&namer->marks, mark));
		uint64_t next;
		TL_TRY(tl_files_next_line(files, mark.address, &next));
		if (next == UINT64_MAX || next <= mark.address)
			break;
		mark.address = next;
	}
	return NULL;
}

/* Where the bytes at `at` would lead if they were a direct call or jump; else the start. */
static int64_t possible_target(const struct tl_listing *listing, size_t at)
{
	struct tl_cursor code = tl_cursor_over(listing->code + at, listing->size - at, false);
	uint32_t word = tl_peek_u32(code, 0);
	if (listing->machine == EM_AARCH64)
		return at % 4 == 0 && (word & 0x7c000000) == 0x14000000
			       ? (int64_t)at + (int64_t)(int32_t)(word << 6) / 16
			       : 0;
	return (word & 0xfe) == 0xe8 && code.left >= 5
		       ? (int64_t)at + 5 + (int32_t)tl_peek_u32(code, 1)
		       : 0;
}

/* Needs no disassembler: a mark that no instruction turns out to use does no harm. */
static struct tl_error *mark_targets(struct tl_namer *namer, const struct tl_binary *binary,
				     uint64_t offset, const struct tl_listing *listing,
				     struct tl_arena *strings)
{
	for (size_t at = 0; at < listing->size && binary->kind != TL_BINARY_KERNEL_MODULE; at++) {
		uint64_t distance = (uint64_t)possible_target(listing, at);
		const struct tl_symbol *symbol =
			distance < listing->size
				? NULL
				: tl_symtab_find(binary->symtab, offset + distance);
		struct tl_demangled demangled;
		if (!symbol || symbol->offset - binary->symtab->bias != offset + distance)
			continue;
		const char *name = tl_demangle(symbol->name, &demangled)
					   ? tl_arena_copy(strings, demangled.text)
					   : symbol->name;
		TL_TRY(tl_vec_push(&namer->marks,
				   (struct tl_mark){ .address = listing->address + distance,
						     .target = name }));
	}
	return tl_arena_check(strings);
}

static struct tl_error *send_listing(struct tl_namer *namer, const struct tl_function_key *function,
				     struct tl_listing *listing, struct tl_arena *strings)
{
	TL_TRY(mark_lines(namer, function->module, listing));
	TL_TRY(mark_targets(namer, tl_modules_binary(namer->modules, function->module),
			    function->offset, listing, strings));
	listing->marks = namer->marks.items;
	listing->mark_count = namer->marks.count;
	return tl_sink_row(namer->dictionary.sink, listing);
}

struct tl_error *tl_namer_list(struct tl_namer *namer, uint32_t function)
{
	struct tl_function_entry entry = namer->dictionary.functions.items[function - 1];
	struct tl_binary *binary = tl_modules_binary(namer->modules, entry.key.module);
	struct tl_listing listing = { .function = function };
	if (entry.listed || !tl_binary_address(binary, entry.key.offset, &listing.address) ||
	    !binary->files->code)
		return NULL;
	struct tl_cursor code = tl_elf_code_at(binary->files->code, listing.address);
	listing.machine = binary->files->code->header.e_machine;
	listing.code = code.next;
	listing.size = TL_MIN(code.left, TL_MIN((size_t)entry.key.size, (size_t)TL_MAX_LISTING));
	if (!listing.size)
		return NULL;
	namer->dictionary.functions.items[function - 1].listed = true;
	binary->listings += (namer->dictionary.sink->detail & TL_DETAIL_THRIFT) != 0;
	namer->marks.count = 0;
	struct tl_arena strings = { 0 };
	struct tl_error *err = send_listing(namer, &entry.key, &listing, &strings);
	tl_arena_free(&strings);
	return err;
}

struct tl_error *tl_namer_list_generated(struct tl_namer *namer, uint32_t function,
					 const struct tl_place *place)
{
	struct tl_function_entry *entry = &namer->dictionary.functions.items[function - 1];
	const struct tl_jit_file *file;
	struct tl_jit_symbol found;
	TL_TRY(find_generated(namer, place, &file, &found));
	if (!found.code || found.symbol.offset != entry->key.offset ||
	    found.symbol.size != entry->key.size ||
	    tl_digest_of(found.text, strlen(found.text)).low != entry->key.symbol.low)
		return NULL;
	struct tl_listing listing = { .function = function,
				      .machine = file->names.machine,
				      .address = found.symbol.offset };
	struct tl_source source;
	unsigned char *code = NULL;
	TL_TRY(tl_error_wrap(tl_file_open(&file->file, &source), "%s", file->file.name));
	struct tl_error *err = tl_source_load(&source, found.code,
					      TL_MIN(found.symbol.size, (uint32_t)TL_MAX_LISTING),
					      &code, &listing.size);
	tl_source_close(&source);
	listing.code = code;
	entry->listed = !err && listing.size;
	if (entry->listed)
		err = tl_sink_row(namer->dictionary.sink, &listing);
	free(code);
	return err;
}

void tl_namer_free(struct tl_namer *namer)
{
	tl_jit_owners_free(&namer->jit);
	tl_dictionary_free(&namer->dictionary);
	tl_sources_free(&namer->sources);
	tl_vec_free(&namer->marks);
	free(namer->recent);
}
