#include "builder/changes.h"

#include "base/room.h"

/* Large enough for the allocator to return a block to the system. */
enum {
	CHANGES_PER_BLOCK = TL_ROOM(1 << 15, 8)
};

struct tl_error *tl_changes_add(struct tl_changes *changes, struct tl_change change)
{
	if (changes->count == UINT32_MAX)
		return tl_error_nomem();
	size_t position = changes->count / CHANGES_PER_BLOCK;
	if (position == changes->blocks.count)
		TL_TRY(tl_vec_resize(&changes->blocks, position + 1));
	struct tl_change_block *block = &changes->blocks.items[position];
	if (position)
		TL_TRY(tl_vec_reserve(&block->changes, (size_t)CHANGES_PER_BLOCK));
	change.sequence = changes->count;
	TL_TRY(tl_vec_push(&block->changes, change));
	changes->count++;
	return NULL;
}

static int by_time(const void *left, const void *right)
{
	const struct tl_change *a = left, *b = right;
	return a->time != b->time ? TL_ORDER(a->time, b->time) : TL_ORDER(a->sequence, b->sequence);
}

static int by_next_change(const void *left, const void *right)
{
	const struct tl_change_block *a = left, *b = right;
	return by_time(&a->changes.items[a->taken], &b->changes.items[b->taken]);
}

void tl_changes_sort(struct tl_changes *changes)
{
	for (size_t i = 0; i < changes->blocks.count; i++)
		tl_vec_sort(&changes->blocks.items[i].changes, by_time);
	tl_vec_sort(&changes->blocks, by_next_change);
}

static void sift_down(struct tl_change_block *heap, size_t count)
{
	for (size_t at = 0, child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && by_next_change(&heap[child + 1], &heap[child]) < 0;
		if (by_next_change(&heap[at], &heap[child]) < 0)
			return;
		struct tl_change_block later = heap[at];
		heap[at] = heap[child];
		heap[child] = later;
	}
}

bool tl_changes_take(struct tl_changes *changes, struct tl_change *earliest)
{
	if (!changes->count)
		return false;
	struct tl_change_block *heap = changes->blocks.items;
	*earliest = heap->changes.items[heap->taken++];
	changes->count--;
	if (heap->taken == heap->changes.count) {
		tl_vec_free(&heap->changes);
		*heap = heap[--changes->blocks.count];
	}
	sift_down(heap, changes->blocks.count);
	return true;
}

void tl_changes_free(struct tl_changes *changes)
{
	for (size_t i = 0; i < changes->blocks.count; i++)
		tl_vec_free(&changes->blocks.items[i].changes);
	tl_vec_free(&changes->blocks);
	changes->count = 0;
}
