#include "base/names.h"

struct tl_error *tl_names_intern(struct tl_names *names, const char *text, uint32_t *id)
{
	*id = 0;
	if (!text)
		return NULL;
	size_t length = strlen(text);
	struct tl_digest digest = tl_digest_of(text, length);
	struct tl_name *name = tl_map_intern(&names->map, &digest, NULL);
	if (name && !name->text)
		name->text = tl_arena_copy_n(&names->arena, text, length);
	if (!name || !name->text)
		return tl_error_nomem();
	*id = tl_map_position(&names->map, name) + 1;
	return NULL;
}

uint32_t tl_names_find(const struct tl_names *names, const char *text)
{
	struct tl_digest digest = tl_digest_of(text, strlen(text));
	const struct tl_name *name = tl_map_find(&names->map, &digest);
	return name ? tl_map_position(&names->map, name) + 1 : 0;
}

void tl_names_free(struct tl_names *names)
{
	tl_map_free(&names->map);
	tl_arena_free(&names->arena);
}

struct tl_error *tl_names_keep(struct tl_names *names, const char **text)
{
	uint32_t id;
	TL_TRY(tl_names_intern(names, *text, &id));
	*text = tl_names_text(names, id);
	return NULL;
}
