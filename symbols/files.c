#include "symbols/files.h"

#include <stdlib.h>

#include "symbols/bounds.h"
#include "symbols/dwarf_open.h"

#define MAX_SPARE_BYTES ((uint64_t)96 << 20)

static bool keep_spare(struct tl_files *files)
{
	struct tl_spare_files *spares = files->spares;
	uint64_t weight = tl_files_weight(files);
	/* The next upload may bring other .dwo files. */
	if (!spares || !weight || tl_line_index_is_split(files->lines) ||
	    spares->count == TL_COUNT(spares->items))
		return false;
	for (size_t i = 0; i < spares->count; i++)
		weight += tl_files_weight(spares->items[i]);
	if (weight > MAX_SPARE_BYTES)
		return false;
	files->spares = NULL;
	spares->items[spares->count++] = files;
	return true;
}

static bool is_same_file(const struct tl_elf *a, const struct tl_elf *b)
{
	if (!a || !b)
		return a == b;
	return a->inode && a->inode == b->inode && a->device == b->device &&
	       a->modified == b->modified && tl_build_id_matches(&a->build_id, &b->build_id);
}

struct tl_files *tl_files_reuse(struct tl_files *files, struct tl_spare_files *spares)
{
	for (size_t i = 0; i < spares->count; i++) {
		struct tl_files *spare = spares->items[i];
		if (!is_same_file(spare->code, files->code) ||
		    !is_same_file(spare->debug, files->debug) ||
		    !is_same_file(spare->shared, files->shared))
			continue;
		spares->items[i] = spares->items[--spares->count];
		spare->code_name = files->code_name;
		spare->debug_name = files->debug_name;
		tl_files_close(files);
		files = spare;
		break;
	}
	/* A member of an archive is never met again. */
	const struct tl_elf *described = tl_files_with_dwarf(files);
	bool may_recur = described && described->inode && tl_files_layout(files)->inode;
	files->spares = spares->wanted && may_recur ? spares : NULL;
	return files;
}

void tl_spare_files_free(struct tl_spare_files *spares)
{
	while (spares->count)
		tl_files_close(spares->items[--spares->count]);
}

void tl_files_close(struct tl_files *files)
{
	if (!files || keep_spare(files))
		return;
	tl_line_index_destroy(files->lines);
	tl_symtab_destroy(files->bounds);
	tl_go_table_free(&files->go);
	dwarf_cfi_end(files->exception_rules);
	dwarf_end(files->dwarf);
	dwarf_end(files->shared_dwarf);
	tl_elf_close(files->code);
	tl_elf_close(files->debug);
	tl_elf_close(files->shared);
	tl_elf_close(files->mini);
	free(files);
}

/* NULL if there is none that can be used. */
static Dwarf *dwarf_of(struct tl_files *files)
{
	const struct tl_elf *elf = tl_files_with_dwarf(files);
	if (files->dwarf_opened || !elf)
		return files->dwarf;
	files->dwarf_opened = true;
	files->shared_dwarf = tl_dwarf_open(files->shared);
	/* Left without the shared part, libdw would open whatever path the file names for it. */
	if (!files->shared_dwarf && tl_elf_bytes(elf, ".gnu_debugaltlink").left)
		return NULL;
	files->dwarf = tl_dwarf_open(elf == files->code ? files->code : files->debug);
	if (files->dwarf && files->shared_dwarf)
		dwarf_setalt(files->dwarf, files->shared_dwarf);
	return files->dwarf;
}

struct tl_go_table *tl_files_go_table(struct tl_files *files)
{
	if (!files->go_sought && files->code)
		tl_go_table_find(files->code, &files->go);
	files->go_sought = true;
	return &files->go;
}

struct tl_error *tl_files_bounds(struct tl_files *files, uint64_t address,
				 const struct tl_symbol **bounds)
{
	if (!files->bounds && files->code) {
		TL_TRY(tl_symtab_create(&files->bounds));
		TL_TRY(tl_read_function_bounds(files->code, files->bounds));
	}
	*bounds = files->bounds ? tl_symtab_find(files->bounds, address) : NULL;
	return NULL;
}

struct tl_error *tl_files_line(struct tl_files *files, struct tl_locator *locator, uint64_t address,
			       struct tl_inline_chain *chain)
{
	chain->count = 0;
	chain->missing_unit = NULL;
	if (!files->lines && dwarf_of(files))
		TL_TRY(tl_line_index_create(files->dwarf, &files->lines));
	if (files->lines) {
		struct tl_split_search search = { .locator = locator,
						  .binary = tl_files_with_dwarf(files) };
		search.binary_name =
			search.binary == files->code ? files->code_name : files->debug_name;
		return tl_line_index_find(files->lines, &search, address, chain);
	}
	struct tl_go_line line;
	TL_TRY(tl_go_line_at(tl_files_go_table(files), address, &line));
	chain->frames[0] = (struct tl_inline_frame){ .file = line.file, .number = line.number };
	chain->count = line.file != NULL;
	return NULL;
}

struct tl_error *tl_files_next_line(struct tl_files *files, uint64_t address, uint64_t *next)
{
	struct tl_go_line line;
	TL_TRY(tl_go_line_at(&files->go, address, &line));
	*next = files->lines ? tl_line_index_next(files->lines, address) : line.end;
	return NULL;
}

Dwarf_Frame *tl_files_frame(struct tl_files *files, uint64_t address)
{
	if (!files->cfi_opened && files->code)
		files->exception_rules = dwarf_getcfi_elf(files->code->handle);
	files->cfi_opened = true;
	Dwarf_Frame *frame;
	if (files->exception_rules &&
	    dwarf_cfi_addrframe(files->exception_rules, address, &frame) == 0)
		return frame;
	const struct tl_elf *elf = tl_files_with_dwarf(files);
	bool has_debug_rules = elf && (tl_elf_bytes(elf, ".debug_frame").left ||
				       tl_elf_bytes(elf, ".zdebug_frame").left);
	Dwarf_CFI *rules = has_debug_rules ? dwarf_getcfi(dwarf_of(files)) : NULL;
	return rules && dwarf_cfi_addrframe(rules, address, &frame) == 0 ? frame : NULL;
}

uint64_t tl_files_weight(const struct tl_files *files)
{
	if (!files)
		return 0;
	const struct tl_elf *elf = files->dwarf ? tl_files_with_dwarf(files) : NULL;
	uint64_t tables =
		files->go.runs.count * sizeof *files->go.runs.items +
		(files->bounds ? files->bounds->symbols.count * sizeof(struct tl_symbol) : 0);
	return elf ? tables + elf->unpacked_size + elf->mapping_size +
			       tl_line_index_weight(files->lines)
		   : tables;
}
