/* The ELF files that came with a trace or were named by the user, by build id and by name. */
#pragma once

#include "base/names.h"
#include "importers/symbols/elf.h"
#include "importers/upload/upload.h"

struct tl_shelved {
	const struct tl_file *file;
	struct tl_build_id build_id;
	bool has_code, has_symbols;
	uint32_t next_of_build, next_of_name; /* positions + 1 */
};

struct tl_shelf_list {
	struct tl_digest key;
	uint32_t first;
};

struct tl_shelf {
	TL_VEC(struct tl_shelved) files;
	TL_MAP(struct tl_shelf_list) by_build, by_name;
};

/* The upload must outlive the shelf's use. */
struct tl_error *tl_shelf_add(struct tl_shelf *shelf, const struct tl_upload *upload);
/* The file of this build that has its code, or that has its full symbol table; or NULL. */
const struct tl_shelved *tl_shelf_find_build(const struct tl_shelf *shelf,
					     const struct tl_build_id *id, bool for_code);
/* The binary whose path ends most like `path`. NULL if there is none, or different builds tie. */
const struct tl_shelved *tl_shelf_find_path(const struct tl_shelf *shelf, const char *path);
void tl_shelf_free(struct tl_shelf *shelf);
