/* The files that came with a trace or were named by the user, by name and by build id. */
#pragma once

#include "base/map.h"
#include "formats/model/build_id.h"
#include "importers/upload/upload.h"

struct tl_shelved {
	const struct tl_file *file;
	struct tl_build_id build_id;
	bool is_elf, has_code, has_symbols, has_dwarf;
	bool given;			      /* by the user */
	uint32_t next_of_build, next_of_name; /* positions + 1 */
};

struct tl_shelf_list {
	struct tl_digest key;
	uint32_t first;
};

struct tl_shelf {
	TL_VEC(struct tl_shelved) files;
	TL_MAP(struct tl_shelf_list) by_build, by_name;
	size_t useful; /* files that may give names */
};

/* The upload must outlive the shelf's use. */
struct tl_error *tl_shelf_add(struct tl_shelf *shelf, const struct tl_upload *upload, bool given);
/* The file of this build that has its code, or else the one that describes it best; or NULL. */
const struct tl_shelved *tl_shelf_find_build(const struct tl_shelf *shelf,
					     const struct tl_build_id *id, bool for_code);
/* The binary, or the file that is none, whose path ends most like `path`. NULL if there is none,
 * or different ones tie. */
const struct tl_shelved *tl_shelf_find_path(const struct tl_shelf *shelf, const char *path,
					    bool binary);
/* The next file after `last`, which may be NULL, that has the base name of `path`. */
const struct tl_shelved *tl_shelf_next_named(const struct tl_shelf *shelf, const char *path,
					     const struct tl_shelved *last);
void tl_shelf_free(struct tl_shelf *shelf);
