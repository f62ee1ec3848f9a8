#include "importers/symbols/shelf.h"

#include "base/text.h"

static struct tl_digest build_key(const struct tl_build_id *id)
{
	return tl_digest_of(id->bytes, sizeof id->bytes);
}

static struct tl_digest name_key(const char *path)
{
	const char *name = tl_base_name(path);
	return tl_digest_of(name, strlen(name));
}

static struct tl_error *shelve(struct tl_shelf *shelf, const struct tl_file *file,
			       const struct tl_elf *elf)
{
	struct tl_digest build = build_key(&elf->build_id), name = name_key(file->name);
	struct tl_shelf_list *of_build = tl_map_intern(&shelf->by_build, &build, NULL);
	struct tl_shelf_list *of_name = tl_map_intern(&shelf->by_name, &name, NULL);
	if (!of_build || !of_name)
		return tl_error_nomem();
	struct tl_shelved entry = {
		file,	       elf->build_id, elf->has_code, elf->symbols != NULL, of_build->first,
		of_name->first
	};
	TL_TRY(tl_vec_push(&shelf->files, entry));
	of_build->first = of_name->first = (uint32_t)shelf->files.count;
	return NULL;
}

struct tl_error *tl_shelf_add(struct tl_shelf *shelf, const struct tl_upload *upload)
{
	for (size_t i = 0; i < upload->files.count; i++) {
		const struct tl_file *file = &upload->files.items[i];
		struct tl_source source;
		struct tl_elf *elf = NULL;
		/* What cannot be opened is one file less to choose from. */
		struct tl_error *err = file->only_sibling ? NULL : tl_file_open(file, &source);
		if (err || file->only_sibling) {
			tl_error_free(err);
			continue;
		}
		err = tl_elf_open(&source, &elf);
		if (elf)
			err = shelve(shelf, file, elf);
		tl_elf_close(elf);
		tl_source_close(&source);
		TL_TRY(err);
	}
	return NULL;
}

const struct tl_shelved *tl_shelf_find_build(const struct tl_shelf *shelf,
					     const struct tl_build_id *id, bool for_code)
{
	struct tl_digest key = build_key(id);
	const struct tl_shelf_list *list = id->size ? tl_map_find(&shelf->by_build, &key) : NULL;
	for (uint32_t at = list ? list->first : 0; at;
	     at = shelf->files.items[at - 1].next_of_build) {
		const struct tl_shelved *entry = &shelf->files.items[at - 1];
		if (for_code ? entry->has_code : entry->has_symbols)
			return entry;
	}
	return NULL;
}

/* How many trailing components two paths share. */
static int shared_components(const char *a, const char *b)
{
	int components = 0;
	for (size_t i = strlen(a), j = strlen(b); i && j && a[i - 1] == b[j - 1]; i--, j--)
		components += a[i - 1] == '/';
	return components;
}

const struct tl_shelved *tl_shelf_find_path(const struct tl_shelf *shelf, const char *path)
{
	struct tl_digest key = name_key(path);
	const struct tl_shelf_list *list = tl_map_find(&shelf->by_name, &key);
	const struct tl_shelved *best = NULL;
	int best_score = -1;
	bool tied = false;
	for (uint32_t at = list ? list->first : 0; at;
	     at = shelf->files.items[at - 1].next_of_name) {
		const struct tl_shelved *entry = &shelf->files.items[at - 1];
		int score = shared_components(entry->file->name, path);
		if (!entry->has_code || score < best_score)
			continue;
		tied = best && score == best_score &&
		       (tied || !tl_build_id_matches(&entry->build_id, &best->build_id));
		best = entry;
		best_score = score;
	}
	return tied ? NULL : best;
}

void tl_shelf_free(struct tl_shelf *shelf)
{
	tl_vec_free(&shelf->files);
	tl_map_free(&shelf->by_build);
	tl_map_free(&shelf->by_name);
}
