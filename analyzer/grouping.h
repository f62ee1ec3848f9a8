/* What `--by` means: sorts samples into groups, and names each group in a table. */
#pragma once

#include "analyzer/scan.h"
#include "analyzer/table.h"

enum tl_key {
	TL_KEY_FUNCTION,
	TL_KEY_MODULE,
	TL_KEY_ADDRESS,
	TL_KEY_THREAD,
	TL_KEY_PROCESS,
	TL_KEY_CPU,
	TL_KEY_MODE,
	TL_KEY_LINE,
	TL_KEY_FILE,
	TL_KEY_COMM,
	TL_KEY_CGROUP,
	TL_KEY_FIELDS, /* of a tracepoint; has no name */
	TL_KEY_COUNT
};

/* The names that --by takes, by enum tl_key, and then NULL. */
extern const char *const tl_key_names[];

struct tl_keys {
	enum tl_key items[TL_KEY_COUNT];
	size_t count;
	bool mangled;	    /* functions go by their symbols */
	bool inlined;	    /* inlined functions count for themselves */
	bool marks_inlined; /* and apart from where the same function is called */
	bool lumps_unnamed; /* all of a module's addresses without a name are one function */
	bool keeps_bounded; /* except those of a function whose bounds are known */
	bool spans_builds; /* functions are one if their stable names are, and files by base name */
	bool takes_fields; /* the question does */
	struct tl_field_keys fields;
};

bool tl_keys_have(const struct tl_keys *keys, enum tl_key key);
/* Whether their rows have a function or a source file. */
bool tl_keys_show_code(const struct tl_keys *keys);
/* The enum tl_detail that a store needs for these keys. */
unsigned tl_keys_detail(const struct tl_keys *keys);

/* Parts that the keys do not ask for are 0. Names are ids in the scan's entities. */
struct tl_group {
	struct tl_group_key {
		uint64_t offset;
		uint32_t module : 30, has_file : 1, unverified : 1;
		uint32_t function;
		uint32_t circumstance, file, line, is_inlined;
	} key;
};

struct tl_circumstance {
	struct tl_circumstance_key {
		int32_t pid, tid, cpu;
		uint32_t name, process_name, mode, fields, cgroup;
	} key;
};

struct tl_last_group {
	uint32_t circumstance, group; /* + 1 */
};

struct tl_last_circumstance {
	const struct tl_thread_entity *thread;
	int32_t cpu;
	enum tl_mode mode;
	uint32_t fields, circumstance; /* + 1 */
};

/* The first function of a stable name, or file of a base name, stands for the others. */
struct tl_stable_entry {
	struct tl_digest key;
	uint32_t name;
};

struct tl_stable_names {
	TL_MAP(struct tl_stable_entry) map;
};

struct tl_grouping {
	/* Set by the caller, who zeroes the rest. */
	struct tl_keys keys;
	const struct tl_scan *scan;

	TL_MAP(struct tl_group) groups;
	TL_MAP(struct tl_circumstance) circumstances;
	struct tl_stable_names stable_functions, stable_files;
	TL_VEC(struct tl_last_group) by_location;
	struct tl_last_circumstance last;
};

/* To be called from the scan's begin_chunk. */
struct tl_error *tl_grouping_begin_chunk(struct tl_grouping *grouping);
struct tl_error *tl_grouping_circumstance_slowly(struct tl_grouping *grouping,
						 const struct tl_weight *weight);
struct tl_error *tl_grouping_find_slowly(struct tl_grouping *grouping, uint32_t circumstance,
					 uint32_t position);

/* The part of a sample's group that is the same for all its frames. */
static inline struct tl_error *tl_grouping_circumstance(struct tl_grouping *grouping,
							const struct tl_weight *weight,
							uint32_t *circumstance)
{
	const struct tl_last_circumstance *last = &grouping->last;
	if (!last->circumstance || last->thread != weight->thread || last->cpu != weight->cpu ||
	    last->mode != weight->mode || last->fields != weight->fields)
		TL_TRY(tl_grouping_circumstance_slowly(grouping, weight));
	*circumstance = last->circumstance - 1;
	return NULL;
}

/* Groups count from 0, in the order in which they are first found. */
static inline struct tl_error *tl_grouping_find(struct tl_grouping *grouping, uint32_t circumstance,
						uint32_t location, uint32_t *group)
{
	const struct tl_last_group *last = &grouping->by_location.items[location];
	if (!last->group || last->circumstance != circumstance)
		TL_TRY(tl_grouping_find_slowly(grouping, circumstance, location));
	*group = last->group - 1;
	return NULL;
}

void tl_grouping_add_columns(const struct tl_grouping *grouping, struct tl_table *table);
void tl_grouping_add_cells(const struct tl_grouping *grouping, uint32_t group,
			   struct tl_table *table);
/* A group's parts, for those that have no use for a table. Texts are NULL where unknown. */
struct tl_label {
	const char *function; /* made up from the address where there is no name */
	bool is_named;
	const char *module, *file, *thread, *process;
	uint32_t line;
	int32_t pid, tid;
	uint64_t offset;
	char buffer[512];
};

void tl_grouping_label(const struct tl_grouping *grouping, uint32_t group, struct tl_label *label);

/* An order that does not depend on how the store is laid out. */
int tl_grouping_compare(const struct tl_grouping *grouping, uint32_t left, uint32_t right);
void tl_grouping_free(struct tl_grouping *grouping);
