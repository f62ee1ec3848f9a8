/* One share of a batch's inputs, and the list of it that a merge reads. */
#pragma once

#include "base/arena.h"
#include "cli/options.h"

struct shard {
	uint64_t index, count;
	bool is_share; /* else the whole batch runs here */
};

struct listed_input {
	const char *name;
	size_t position; /* among all shards' inputs */
};

/* Zeroed, it is empty. */
struct input_list {
	TL_VEC(struct listed_input) inputs;
	uint64_t checksum; /* of all shards' names */
	struct tl_arena names;
};

/* From --shard, or else from Slurm's array variables. */
struct tl_error *choose_shard(const struct options *options, struct shard *shard);
/* This shard's share of the operands and --from. An input's shard depends on its name alone. */
struct tl_error *list_inputs(const struct options *options, const struct shard *shard,
			     struct input_list *list);
void input_list_free(struct input_list *list);

/* Also removes the lists of a batch that was divided otherwise. */
struct tl_error *save_shard(const char *folder, const struct shard *shard,
			    const struct input_list *list, bool finished);
/* Joins the lists of the newest batch, and adds the shards that have not finished to `missing`. */
struct tl_error *load_shards(const char *folder, struct input_list *list,
			     struct tl_numbers *missing, uint64_t *count);
