/* Reads an ELF file's functions into a symbol table. */
#pragma once

#include "importers/symbols/binary.h"
#include "importers/symbols/elf.h"
#include "importers/symbols/symtab.h"

/*
 * Fills and seals `symtab` from `symtab->elf`. `code` is the file that was loaded, which gives
 * the offsets and the PLT: the same file, or the stripped partner of a separate debug file.
 */
struct tl_error *tl_elf_read_symbols(struct tl_symtab *symtab, const struct tl_elf *code,
				     const struct tl_binary *binary);
