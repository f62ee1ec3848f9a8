#include "importers/vtune/result.h"

#include <limits.h>
#include <stdio.h>

enum {
	MAX_EVIDENCE = 200
};

struct tl_file *tl_result_find(const struct tl_result *result, const struct tl_file *sibling,
			       const char *path)
{
	char name[2 * PATH_MAX];
	const char *folder = sibling ? sibling->name : result->root;
	snprintf(name, sizeof name, "%.*s/%s",
		 (int)(sibling ? tl_result_folder_length(result, sibling) : strlen(folder)), folder,
		 path);
	struct tl_file_range found = tl_upload_with_prefix(result->import->upload, name);
	return found.first != found.end && strcmp(found.first->name, name) == 0 ? found.first
										: NULL;
}

struct tl_error *tl_result_note(struct tl_result *result, enum tl_evidence_kind kind,
				const struct tl_file *file, const char *detail)
{
	/* The collector writes each message to several files. */
	for (size_t i = 0; !tl_evidence_is_damage(kind) && i < result->evidence.count; i++)
		if (i == MAX_EVIDENCE || strcmp(result->evidence.items[i].detail, detail) == 0)
			return NULL;
	/* Each table of a damaged database fails alike. */
	const struct tl_evidence *last =
		result->evidence.count ? tl_vec_end(&result->evidence) - 1 : NULL;
	if (last && file && last->file == file->name && strcmp(last->detail, detail) == 0)
		return NULL;
	struct tl_evidence evidence = { .kind = kind,
					.file = file ? file->name : result->root,
					.detail = tl_arena_copy(&result->strings, detail) };
	return evidence.detail ? tl_vec_push(&result->evidence, evidence) : tl_error_nomem();
}

static bool is_survivable(const struct tl_error *err)
{
	return err && (err->code == TL_E_CORRUPT || err->code == TL_E_UNSUPPORTED ||
		       err->code == TL_E_NO_ANSWER);
}

struct tl_error *tl_result_survive(struct tl_result *result, const struct tl_file *file,
				   struct tl_error *err)
{
	if (!is_survivable(err))
		return err;
	struct tl_error *failure =
		tl_result_note(result, TL_EVIDENCE_UNREADABLE, file, err->message);
	tl_error_free(err);
	return failure;
}

struct tl_error *tl_result_survive_again(struct tl_error *err)
{
	if (!is_survivable(err))
		return err;
	tl_error_free(err);
	return NULL;
}

struct tl_error *tl_result_event_map(const struct tl_result *result, const struct tl_file *file,
				     struct tl_event_map *map)
{
	*map = (struct tl_event_map){ 0 };
	const struct tl_file *listing = tl_result_find(result, file, "map.events");
	if (!listing)
		return NULL;
	struct tl_source source;
	TL_TRY(tl_file_open(listing, &source));
	struct tl_error *err = tl_event_map_read(&source, map);
	tl_source_close(&source);
	return err;
}
