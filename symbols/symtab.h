/* One module's functions, sorted by offset. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

#include <stdint.h>

/* Of several names for one address, the one of the highest rank is shown. */
enum tl_symbol_rank {
	TL_RANK_LABEL,
	TL_RANK_WEAK,
	TL_RANK_LOCAL,
	TL_RANK_GLOBAL
};

struct tl_symbol {
	uint64_t offset;
	const char *name;
	uint32_t size;
	uint8_t rank;
	bool open_ended; /* `size` is only an upper bound: it ends where the next symbol starts */
};

struct tl_symtab {
	TL_VEC(struct tl_symbol) symbols;
	uint64_t bias;	       /* added to an offset that is looked up */
	unsigned other_owners; /* the last to destroy it frees it */
	bool from_elf;
	bool lacks_variables;  /* which its ELF file could tell */
	uint64_t anchor;       /* of a kernel from ELF: the linked address of offset 0 */
	struct tl_arena names; /* those that do not lie in the module's files */
};

struct tl_error *tl_symtab_create(struct tl_symtab **result);
/* Sorts, and settles aliases and open ends. Symbols may be added and the table sealed again. */
void tl_symtab_seal(struct tl_symtab *symtab);
/* NULL between functions. */
const struct tl_symbol *tl_symtab_find(const struct tl_symtab *symtab, uint64_t offset);
void tl_symtab_destroy(struct tl_symtab *symtab);
