#include "builder/turn_sorter.h"

#include <string.h>
#include <unistd.h>

#include "base/room.h"
#include "base/source.h"
#include "base/tempfile.h"

enum {
	FEWEST_READ = TL_ROOM(64, 2),
	SCRATCH_TURNS = TL_ROOM(1 << 15, 8),
	MERGED_AT_ONCE = TL_ROOM(256, 4),
};

#define BLOCK_BYTES (TL_TURNS_PER_BLOCK * sizeof(struct tl_turn))

/* A recorder writes a few long runs, so merging them is several times faster than a sort. */
struct merge {
	struct tl_turn_sorter *sorter;
	struct tl_turn_run *heap; /* runs that are used up lie behind it */
	size_t count;
	size_t buffered; /* turns of each saved block */
};

static void end_run(struct tl_turn_sorter *sorter)
{
	if (sorter->runs.count)
		sorter->runs.items[sorter->runs.count - 1].end = sorter->block + sorter->count;
}

static bool comes_first(const struct tl_turn_run *a, const struct tl_turn_run *b)
{
	return a->next->stamp != b->next->stamp ? a->next->stamp < b->next->stamp
						: a->order < b->order;
}

static void swap(struct tl_turn_run *a, struct tl_turn_run *b)
{
	struct tl_turn_run kept = *a;
	*a = *b;
	*b = kept;
}

static void sift_down(struct merge *merge, size_t at)
{
	struct tl_turn_run *heap = merge->heap;
	for (size_t child; (child = 2 * at + 1) < merge->count; at = child) {
		child += child + 1 < merge->count && comes_first(&heap[child + 1], &heap[child]);
		if (comes_first(&heap[at], &heap[child]))
			return;
		swap(&heap[at], &heap[child]);
	}
}

static struct tl_error *refill(const struct merge *merge, struct tl_turn_run *run)
{
	struct tl_source file = { .fd = merge->sorter->fd, .size = merge->sorter->saved_bytes };
	size_t count = TL_MIN((size_t)run->saved_left, merge->buffered),
	       size = count * sizeof(struct tl_turn), got;
	uint64_t block_end = ((uint64_t)run->order + 1) * BLOCK_BYTES;
	TL_TRY(tl_source_read(&file, block_end - run->saved_left * sizeof(struct tl_turn),
			      run->buffer, size, &got));
	run->next = run->buffer;
	run->end = run->buffer + count;
	run->saved_left -= (uint32_t)count;
	return got == size ? NULL : tl_error_new(TL_E_OS, "a temporary file was cut short");
}

/* Takes turns from the first run for as long as it stays the first, and at least one. */
static size_t take_from_first(struct merge *merge, uint64_t last, struct tl_turn *to, size_t room)
{
	struct tl_turn_run *first = merge->heap;
	const struct tl_turn *from = first->next;
	for (size_t child = 1; child <= 2 && child < merge->count; child++)
		last = TL_MIN(last, first[child].next->stamp);
	size_t most = TL_MIN(room, (size_t)(first->end - from)), count = 0;
	do
		to[count] = from[count];
	while (++count < most && from[count].stamp < last);
	first->next += count;
	return count;
}

/* Visits the turns of the sorter's runs up to the stamp `last`. */
static struct tl_error *merge_runs(struct merge *merge, uint64_t last, tl_turn_visitor *visit,
				   void *context)
{
	struct tl_turn merged[MERGED_AT_ONCE];
	struct tl_turn_run *first = merge->heap = merge->sorter->runs.items;
	size_t count = 0;
	merge->count = merge->sorter->runs.count;
	for (size_t i = merge->count / 2; i-- > 0;)
		sift_down(merge, i);
	for (; merge->count && first->next->stamp <= last; sift_down(merge, 0)) {
		count += take_from_first(merge, last, merged + count, MERGED_AT_ONCE - count);
		if (first->next == first->end && first->saved_left)
			TL_TRY(refill(merge, first));
		else if (first->next == first->end)
			swap(first, &merge->heap[--merge->count]);
		if (count == MERGED_AT_ONCE) {
			TL_TRY(visit(context, merged, count));
			count = 0;
		}
	}
	return visit(context, merged, count);
}

static struct tl_error *write_scratch(struct tl_turn_sorter *sorter)
{
	size_t size = sorter->scratch.count * sizeof(struct tl_turn);
	TL_TRY(tl_error_wrap(
		tl_write_at(sorter->fd, sorter->saved_bytes, sorter->scratch.items, size),
		"temporary file in %s (TMPDIR chooses the place)", tl_temp_directory()));
	sorter->saved_bytes += size;
	sorter->scratch.count = 0;
	return NULL;
}

static struct tl_error *save_turns(void *context, const struct tl_turn *turns, size_t count)
{
	struct tl_turn_sorter *sorter = context;
	if (sorter->scratch.count + count > SCRATCH_TURNS)
		TL_TRY(write_scratch(sorter));
	memcpy(sorter->scratch.items + sorter->scratch.count, turns, count * sizeof *turns);
	sorter->scratch.count += count;
	return NULL;
}

static struct tl_error *save_block(struct tl_turn_sorter *sorter)
{
	if (!sorter->has_file)
		TL_TRY(tl_temp_open(&sorter->fd));
	sorter->has_file = true;
	TL_TRY(tl_vec_reserve(&sorter->scratch, SCRATCH_TURNS));
	TL_TRY(merge_runs(&(struct merge){ .sorter = sorter }, UINT64_MAX, save_turns, sorter));
	sorter->count = sorter->runs.count = 0;
	sorter->saved_blocks++;
	return write_scratch(sorter);
}

struct tl_error *tl_turn_sorter_begin_run(struct tl_turn_sorter *sorter)
{
	if (!sorter->block)
		sorter->block = malloc(BLOCK_BYTES);
	if (!sorter->block)
		return tl_error_nomem();
	end_run(sorter);
	if (sorter->count == TL_TURNS_PER_BLOCK)
		TL_TRY(save_block(sorter));
	struct tl_turn_run run = { .next = sorter->block + sorter->count,
				   .order = (uint32_t)(sorter->saved_blocks + sorter->runs.count) };
	return tl_vec_push(&sorter->runs, run);
}

static int by_order(const void *left, const void *right)
{
	const struct tl_turn_run *a = left, *b = right;
	return TL_ORDER(a->order, b->order);
}

/* Moves what is left of the runs to the front of the block. */
static void close_up(struct tl_turn_sorter *sorter)
{
	size_t runs = sorter->runs.count;
	tl_vec_sort(&sorter->runs, by_order);
	sorter->count = sorter->runs.count = 0;
	for (size_t i = 0; i < runs; i++) {
		struct tl_turn_run run = sorter->runs.items[i];
		struct tl_turn *to = sorter->block + sorter->count;
		size_t count = (size_t)(run.end - run.next), order = sorter->runs.count;
		if (!count)
			continue;
		memmove(to, run.next, count * sizeof *to);
		sorter->runs.items[sorter->runs.count++] = (struct tl_turn_run){
			.next = to, .end = to + count, .order = (uint32_t)order
		};
		sorter->count += count;
	}
	sorter->left_over = sorter->count;
}

struct tl_error *tl_turn_sorter_drain_before(struct tl_turn_sorter *sorter, uint64_t stamp,
					     tl_turn_visitor *visit, void *context)
{
	/* Waiting for the block to grow by half keeps the work on what is left over linear. */
	if (!stamp || sorter->saved_blocks || sorter->count <= sorter->left_over * 3 / 2)
		return NULL;
	end_run(sorter);
	TL_TRY(merge_runs(&(struct merge){ .sorter = sorter }, stamp - 1, visit, context));
	close_up(sorter);
	return NULL;
}

struct tl_error *tl_turn_sorter_drain(struct tl_turn_sorter *sorter, tl_turn_visitor *visit,
				      void *context)
{
	if (!sorter->block)
		return NULL;
	size_t saved = sorter->saved_blocks;
	struct merge merge = { .sorter = sorter,
			       .buffered =
				       TL_MAX(SCRATCH_TURNS / (saved + 1), (size_t)FEWEST_READ) };
	TL_TRY(tl_vec_reserve(&sorter->scratch, saved * merge.buffered));
	end_run(sorter);
	for (size_t i = 0; i < saved; i++) {
		struct tl_turn_run run = { .buffer = sorter->scratch.items + i * merge.buffered,
					   .saved_left = TL_TURNS_PER_BLOCK,
					   .order = (uint32_t)i };
		TL_TRY(refill(&merge, &run));
		TL_TRY(tl_vec_push(&sorter->runs, run));
	}
	return merge_runs(&merge, UINT64_MAX, visit, context);
}

void tl_turn_sorter_free(struct tl_turn_sorter *sorter)
{
	if (sorter->has_file)
		close(sorter->fd);
	free(sorter->block);
	tl_vec_free(&sorter->scratch);
	tl_vec_free(&sorter->runs);
	*sorter = (struct tl_turn_sorter){ 0 };
}
