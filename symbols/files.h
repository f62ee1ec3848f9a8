/* The open ELF files of one module, and the debug information in them. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/dwarf_lines.h"
#include "symbols/elf.h"
#include "symbols/go_table.h"

struct tl_files {
	/* Any may be NULL, but not both of the first two. */
	struct tl_elf *code, *debug;
	struct tl_elf *shared; /* what dwz moved out of the debug information of several binaries */
	struct tl_elf *mini;   /* MiniDebugInfo: the symbols that .dynsym lacks */
	const char *code_name, *debug_name;

	bool dwarf_opened, cfi_opened, go_sought;
	Dwarf *dwarf, *shared_dwarf;
	Dwarf_CFI *exception_rules;
	struct tl_line_index *lines;
	struct tl_symtab *bounds;
	struct tl_go_table go;
	struct tl_spare_files *spares; /* which get them when they are closed; may be NULL */
};

/* Files whose debug information is read, kept for the next trace. Zeroed, it keeps none. */
struct tl_spare_files {
	bool wanted;
	size_t count;
	struct tl_files *items[16];
};

/* Returns `files`, or closes them and returns the very same ones from among the spares. */
struct tl_files *tl_files_reuse(struct tl_files *files, struct tl_spare_files *spares);
void tl_spare_files_free(struct tl_spare_files *spares);

void tl_files_close(struct tl_files *files);

/* The file that says where things are loaded. */
static inline const struct tl_elf *tl_files_layout(const struct tl_files *files)
{
	return files->code ? files->code : files->debug;
}

/* The one that has debug information, or NULL. */
static inline const struct tl_elf *tl_files_with_dwarf(const struct tl_files *files)
{
	const struct tl_elf *elf =
		files->code && files->code->has_dwarf ? files->code : files->debug;
	return elf && elf->has_dwarf ? elf : NULL;
}

/* It is empty unless this is a Go program. */
struct tl_go_table *tl_files_go_table(struct tl_files *files);
/* The function around `address` by the unwind information, without a name; or NULL. */
struct tl_error *tl_files_bounds(struct tl_files *files, uint64_t address,
				 const struct tl_symbol **bounds);
/* By the debug information, or else by Go's table. The locator finds .dwo files. */
struct tl_error *tl_files_line(struct tl_files *files, struct tl_locator *locator, uint64_t address,
			       struct tl_inline_chain *chain);
/* After that: the next address at which a line begins, or UINT64_MAX. */
struct tl_error *tl_files_next_line(struct tl_files *files, uint64_t address, uint64_t *next);
/* How to unwind the frame at `address`, or NULL. The caller frees it. */
Dwarf_Frame *tl_files_frame(struct tl_files *files, uint64_t address);
/* About how much memory is held because debug information or tables were read. */
uint64_t tl_files_weight(const struct tl_files *files);
