#include "importers/perf/spe_owners.h"

#include "base/room.h"
#include "base/tempfile.h"

enum {
	BLOCK = TL_ROOM(256, 1),
	BLOCK_BYTES = BLOCK * sizeof(struct tl_spe_owner),
	MAX_CPUS = 4096,
};

static struct tl_error *spill(struct tl_source *file, struct tl_spe_track *track)
{
	if (!file->owns_fd)
		TL_TRY(tl_temp_open(&file->fd));
	file->owns_fd = true;
	TL_TRY(tl_write_at(file->fd, file->size, track->newest.items, BLOCK_BYTES));
	struct tl_spe_block block = { .from = track->newest.items->from, .offset = file->size };
	file->size += BLOCK_BYTES;
	track->newest.count = 0;
	return tl_vec_push(&track->blocks, block);
}

struct tl_error *tl_spe_owners_add(struct tl_spe_owners *owners, int32_t cpu,
				   struct tl_spe_owner owner)
{
	if (cpu < 0 || cpu >= MAX_CPUS)
		return NULL;
	uint64_t key = (uint64_t)cpu;
	struct tl_spe_track *track = tl_map_intern(&owners->tracks, &key, NULL);
	if (!track)
		return tl_error_nomem();
	if (track->newest.count == BLOCK)
		TL_TRY(spill(&owners->spilled, track));
	return tl_vec_push(&track->newest, owner);
}

/* How many items begin at or before `point`. Each has its `from` first. */
static size_t count_up_to(uint64_t point, const void *items, size_t count, size_t item_size)
{
	size_t low = 0;
	while (low < count) {
		size_t middle = low + (count - low) / 2;
		uint64_t from;
		memcpy(&from, (const char *)items + middle * item_size, sizeof from);
		if (from <= point)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

#define COUNT_UP_TO(point, v) count_up_to(point, (v)->items, (v)->count, sizeof *(v)->items)

struct tl_error *tl_spe_owners_find(struct tl_spe_owners *owners, int32_t cpu, uint64_t point,
				    struct tl_spe_owner *owner)
{
	uint64_t key = (uint64_t)cpu;
	struct tl_spe_track *track = tl_map_find(&owners->tracks, &key);
	if (!track)
		return NULL;
	size_t count = COUNT_UP_TO(point, &track->newest);
	if (count) {
		*owner = track->newest.items[count - 1];
		return NULL;
	}
	size_t block = COUNT_UP_TO(point, &track->blocks), got;
	if (!block)
		return NULL;
	if (block != track->loaded_block) {
		TL_TRY(tl_vec_resize(&track->loaded, BLOCK));
		TL_TRY(tl_source_read(&owners->spilled, track->blocks.items[block - 1].offset,
				      track->loaded.items, BLOCK_BYTES, &got));
		track->loaded_block = block;
	}
	count = COUNT_UP_TO(point, &track->loaded);
	if (count)
		*owner = track->loaded.items[count - 1];
	return NULL;
}

void tl_spe_owners_free(struct tl_spe_owners *owners)
{
	for (uint32_t i = 0; i < owners->tracks.count; i++) {
		tl_vec_free(&owners->tracks.items[i].blocks);
		tl_vec_free(&owners->tracks.items[i].newest);
		tl_vec_free(&owners->tracks.items[i].loaded);
	}
	tl_map_free(&owners->tracks);
	tl_source_close(&owners->spilled);
}
