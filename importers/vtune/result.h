/* A VTune result directory while it is imported, shared by the files of this folder. */
#pragma once

#include "formats/vtune/database.h"
#include "formats/vtune/event_map.h"
#include "importers/raw.h"

struct tl_result_raw {
	const struct tl_raw_format *format;
	struct tl_raw raw;
};

struct tl_result {
	struct tl_import *import;
	const char *root;
	struct tl_file_range files;
	struct tl_arena strings;
	struct tl_facts facts;
	TL_VEC(struct tl_evidence) evidence; /* kept until the trace has begun */
	struct tl_builder *builder;
	TL_VEC(struct tl_result_raw *) raws;
	bool has_private_data, has_counts;
	uint64_t raw_samples, finalized_samples, allocations;
	double nominal_mhz;		   /* the rate of reference cycles, or 0 */
	double counted_dram_gb_per_second; /* for a result whose database does not tell; or 0 */

	struct tl_file *database; /* NULL if there is none that can be read */
	struct tl_source database_source;
	struct tl_dicer dicer;
};

/* The path below the root. */
static inline const char *tl_result_path(const struct tl_result *result, const struct tl_file *file)
{
	return file->name + strlen(result->root) + 1;
}

/* The length of the name of its folder at the top of the result, such as data.0. */
static inline size_t tl_result_folder_length(const struct tl_result *result,
					     const struct tl_file *file)
{
	return strlen(result->root) + 1 + strcspn(tl_result_path(result, file), "/");
}

/* The file at `path` in that folder of `sibling` or, if that is NULL, in the root. May be NULL. */
struct tl_file *tl_result_find(const struct tl_result *result, const struct tl_file *sibling,
			       const char *path);
struct tl_error *tl_result_note(struct tl_result *result, enum tl_evidence_kind kind,
				const struct tl_file *file, const char *detail);
/* Takes `err`. A part that cannot be read becomes evidence; other errors are passed on. */
struct tl_error *tl_result_survive(struct tl_result *result, const struct tl_file *file,
				   struct tl_error *err);
/* The same for a second pass, whose damage the first has noted. */
struct tl_error *tl_result_survive_again(struct tl_error *err);
/* The map.events beside `file`; empty if there is none. `map` is to be freed on failure too. */
struct tl_error *tl_result_event_map(const struct tl_result *result, const struct tl_file *file,
				     struct tl_event_map *map);
