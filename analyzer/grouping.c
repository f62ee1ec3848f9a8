#include "analyzer/grouping.h"

#include "analyzer/stable_name.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

const char *const tl_key_names[] = { "function", "module", "address", "thread", "process", "cpu",
				     "mode",	 "line",   "file",    "comm",	"cgroup",  NULL };

bool tl_keys_have(const struct tl_keys *keys, enum tl_key key)
{
	for (size_t i = 0; i < keys->count; i++)
		if (keys->items[i] == key)
			return true;
	return false;
}

static bool shows_function(const struct tl_keys *keys)
{
	return tl_keys_have(keys, TL_KEY_FUNCTION) || tl_keys_have(keys, TL_KEY_ADDRESS);
}

static bool shows_file(const struct tl_keys *keys)
{
	return tl_keys_have(keys, TL_KEY_LINE) || tl_keys_have(keys, TL_KEY_FILE);
}

bool tl_keys_show_code(const struct tl_keys *keys)
{
	return shows_function(keys) || shows_file(keys);
}

static bool needs_threads(const struct tl_keys *keys)
{
	return tl_keys_have(keys, TL_KEY_THREAD) || tl_keys_have(keys, TL_KEY_PROCESS) ||
	       tl_keys_have(keys, TL_KEY_COMM) || tl_keys_have(keys, TL_KEY_CGROUP);
}

unsigned tl_keys_detail(const struct tl_keys *keys)
{
	return (shows_function(keys) ? TL_DETAIL_NAMES : 0U) |
	       (shows_file(keys) || keys->inlined ? TL_DETAIL_NAMES | TL_DETAIL_LINES : 0U) |
	       (needs_threads(keys) ? TL_DETAIL_THREADS : 0U) |
	       (tl_keys_have(keys, TL_KEY_FIELDS) ? TL_DETAIL_SAMPLES | TL_DETAIL_FIELDS : 0U) |
	       (tl_keys_have(keys, TL_KEY_CPU) ? TL_DETAIL_SAMPLES : 0U);
}

struct tl_error *tl_grouping_begin_chunk(struct tl_grouping *grouping)
{
	grouping->by_location.count = grouping->last.circumstance = 0;
	return tl_vec_resize(&grouping->by_location, grouping->scan->stacks.locations.count);
}

struct tl_error *tl_grouping_circumstance_slowly(struct tl_grouping *grouping,
						 const struct tl_weight *weight)
{
	struct tl_circumstance_key key = { 0 };
	for (size_t i = 0; i < grouping->keys.count; i++) {
		switch (grouping->keys.items[i]) {
		case TL_KEY_THREAD:
			key.pid = weight->thread->pid;
			key.tid = weight->thread->tid;
			key.name = weight->thread->name;
			break;
		case TL_KEY_PROCESS:
			key.pid = weight->thread->pid;
			key.process_name = weight->thread->process_name;
			break;
		case TL_KEY_COMM:
			key.name = weight->thread->name;
			break;
		case TL_KEY_CGROUP:
			key.cgroup = weight->thread->cgroup;
			break;
		case TL_KEY_CPU:
			key.cpu = weight->cpu;
			break;
		case TL_KEY_FIELDS:
			key.fields = weight->fields;
			break;
		case TL_KEY_MODE:
			key.mode = weight->mode;
			break;
		default:
			break;
		}
	}
	struct tl_circumstance *entry = tl_map_intern(&grouping->circumstances, &key, NULL);
	if (!entry)
		return tl_error_nomem();
	grouping->last = (struct tl_last_circumstance){
		.thread = weight->thread,
		.cpu = weight->cpu,
		.mode = weight->mode,
		.fields = weight->fields,
		.circumstance = tl_map_position(&grouping->circumstances, entry) + 1
	};
	return NULL;
}

/* Replaces `*name` by the first that had the same stable part. */
static struct tl_error *unify(struct tl_stable_names *known, const char *stable_part,
			      uint32_t *name)
{
	struct tl_digest digest = tl_digest_of(stable_part, strlen(stable_part));
	struct tl_stable_entry *entry = tl_map_intern(&known->map, &digest, NULL);
	if (!entry)
		return tl_error_nomem();
	*name = entry->name = entry->name ? entry->name : *name;
	return NULL;
}

static struct tl_error *drop_traits_of_build(struct tl_grouping *grouping, struct tl_group_key *key)
{
	const struct tl_names *names = &grouping->scan->entities.names;
	if (key->file)
		TL_TRY(unify(&grouping->stable_files, tl_base_name(tl_names_text(names, key->file)),
			     &key->file));
	if (!key->function) {
		key->offset = key->offset == TL_NO_ADDRESS ? TL_NO_ADDRESS : 0;
		return NULL;
	}
	struct tl_text scratch = { 0 };
	struct tl_value name = tl_stable_name(tl_names_text(names, key->function), &scratch);
	struct tl_error *err = unify(&grouping->stable_functions, name.bytes, &key->function);
	return tl_error_first(err, tl_text_finish(&scratch));
}

struct tl_error *tl_grouping_find_slowly(struct tl_grouping *grouping, uint32_t circumstance,
					 uint32_t position)
{
	const struct tl_keys *keys = &grouping->keys;
	const struct tl_entities *entities = &grouping->scan->entities;
	const struct tl_scan_location *location = &grouping->scan->stacks.locations.items[position];
	const struct tl_module_entity *module = &entities->modules.items[location->module];
	struct tl_group_key key = { .circumstance = circumstance };
	if (shows_function(keys) || tl_keys_have(keys, TL_KEY_MODULE))
		key.module = module->name & ((1U << 30) - 1);
	if (shows_function(keys) && location->function != TL_NO_POSITION) {
		const struct tl_function_entity *function =
			&entities->functions.items[location->function];
		key.function = keys->mangled ? function->symbol : function->name;
		key.unverified = module->unverified;
	}
	bool by_address = tl_keys_have(keys, TL_KEY_ADDRESS),
	     is_bounded = !by_address && location->unnamed != TL_NO_POSITION;
	if (by_address || (shows_function(keys) && !key.function &&
			   (!keys->lumps_unnamed || (is_bounded && keys->keeps_bounded)))) {
		key.offset = is_bounded ? entities->functions.items[location->unnamed].offset
					: location->offset;
		key.has_file = module->has_file;
	}
	if (shows_file(keys) && location->line != TL_NO_POSITION) {
		key.file = entities->lines.items[location->line].file;
		key.line = tl_keys_have(keys, TL_KEY_LINE)
				   ? entities->lines.items[location->line].number
				   : 0;
	}
	if (keys->spans_builds && !by_address)
		TL_TRY(drop_traits_of_build(grouping, &key));
	key.is_inlined = keys->marks_inlined && location->outer != TL_NO_POSITION;
	struct tl_group *group = tl_map_intern(&grouping->groups, &key, NULL);
	if (!group)
		return tl_error_nomem();
	grouping->by_location.items[position] =
		(struct tl_last_group){ .circumstance = circumstance,
					.group = tl_map_position(&grouping->groups, group) + 1 };
	return NULL;
}

enum field {
	FUNCTION,
	MODULE,
	ADDRESS,
	UNVERIFIED,
	PID,
	PROCESS,
	TID,
	COMM,
	CGROUP,
	CPU,
	MODE,
	SOURCE,
	LINE,
	FIELD_COUNT
};

static const struct tl_column columns[FIELD_COUNT] = {
	[FUNCTION] = { "function", "Function", TL_COLUMN_NAME },
	[MODULE] = { "module", "Module", TL_COLUMN_NAME },
	[ADDRESS] = { "address", "Address", TL_COLUMN_PLAIN },
	[UNVERIFIED] = { "unverified", NULL, TL_COLUMN_PLAIN },
	[PID] = { "pid", "PID", TL_COLUMN_PLAIN },
	[PROCESS] = { "process", "Process", TL_COLUMN_NAME },
	[TID] = { "tid", "TID", TL_COLUMN_PLAIN },
	[COMM] = { "comm", "Thread", TL_COLUMN_NAME },
	[CGROUP] = { "cgroup", "Cgroup", TL_COLUMN_NAME },
	[CPU] = { "cpu", "CPU", TL_COLUMN_PLAIN },
	[MODE] = { "mode", "Mode", TL_COLUMN_PLAIN },
	[SOURCE] = { "file", "File", TL_COLUMN_NAME },
	[LINE] = { "line", "Line", TL_COLUMN_PLAIN },
};

/* The keys' fields in the order asked for, each once. */
static size_t list_fields(const struct tl_keys *keys, enum field fields[FIELD_COUNT])
{
	static const struct {
		size_t count;
		enum field fields[4];
	} of_key[TL_KEY_COUNT] = {
		[TL_KEY_FUNCTION] = { 3, { FUNCTION, MODULE, UNVERIFIED } },
		[TL_KEY_MODULE] = { 1, { MODULE } },
		[TL_KEY_ADDRESS] = { 4, { ADDRESS, FUNCTION, MODULE, UNVERIFIED } },
		[TL_KEY_THREAD] = { 3, { PID, TID, COMM } },
		[TL_KEY_PROCESS] = { 2, { PID, PROCESS } },
		[TL_KEY_COMM] = { 1, { COMM } },
		[TL_KEY_CGROUP] = { 1, { CGROUP } },
		[TL_KEY_CPU] = { 1, { CPU } },
		[TL_KEY_MODE] = { 1, { MODE } },
		[TL_KEY_LINE] = { 2, { SOURCE, LINE } },
		[TL_KEY_FILE] = { 1, { SOURCE } },
	};
	size_t count = 0;
	unsigned listed = 0;
	for (size_t i = 0; i < keys->count; i++) {
		for (size_t j = 0; j < of_key[keys->items[i]].count; j++) {
			enum field field = of_key[keys->items[i]].fields[j];
			if (!(listed >> field & 1))
				fields[count++] = field;
			listed |= 1U << field;
		}
	}
	return count;
}

void tl_grouping_add_columns(const struct tl_grouping *grouping, struct tl_table *table)
{
	enum field fields[FIELD_COUNT];
	for (size_t i = 0, count = list_fields(&grouping->keys, fields); i < count; i++)
		tl_table_add_column(table, columns[fields[i]].name, columns[fields[i]].title,
				    columns[fields[i]].kind);
	if (tl_keys_have(&grouping->keys, TL_KEY_FIELDS))
		tl_field_values_add_columns(&grouping->scan->fields, table);
}

static struct tl_value name_of(const struct tl_grouping *grouping, uint32_t name)
{
	return tl_string(tl_names_text(&grouping->scan->entities.names, name));
}

static const struct tl_circumstance_key *circumstance_of(const struct tl_grouping *grouping,
							 const struct tl_group_key *key)
{
	return &grouping->circumstances.items[key->circumstance].key;
}

static struct tl_value value_of(const struct tl_grouping *grouping, const struct tl_group_key *key,
				enum field field, char *buffer, size_t size)
{
	const struct tl_circumstance_key *circumstance = circumstance_of(grouping, key);
	if (field == ADDRESS && key->offset == TL_NO_ADDRESS)
		return TL_NULL_VALUE;
	if (field == FUNCTION && !key->function &&
	    ((grouping->keys.lumps_unnamed && !key->has_file) || key->offset == TL_NO_ADDRESS)) {
		const char *module = name_of(grouping, key->module).bytes;
		snprintf(buffer, size, *module == '[' ? "%.400s" : "[%.400s]", module);
		return tl_string(buffer);
	}
	if (field == ADDRESS || (field == FUNCTION && !key->function)) {
		bool with_module = field == FUNCTION && key->has_file;
		snprintf(buffer, size, "%.400s%s0x%" PRIx64,
			 with_module ? name_of(grouping, key->module).bytes : "",
			 with_module ? "+" : "", key->offset);
		return tl_string(buffer);
	}
	switch (field) {
	case FUNCTION:
		return name_of(grouping, key->function);
	case MODULE:
		return name_of(grouping, key->module);
	case SOURCE:
		return name_of(grouping, key->file);
	case LINE:
		return tl_integer_if(key->line, key->line);
	case UNVERIFIED:
		return tl_boolean(key->unverified);
	case PID:
		return tl_integer(circumstance->pid);
	case PROCESS:
		return name_of(grouping, circumstance->process_name);
	case TID:
		return tl_integer(circumstance->tid);
	case COMM:
		return name_of(grouping, circumstance->name);
	case CGROUP:
		return name_of(grouping, circumstance->cgroup);
	case CPU:
		return tl_integer_if(circumstance->cpu != TL_NO_CPU, circumstance->cpu);
	default:
		return tl_string(tl_mode_name(circumstance->mode));
	}
}

void tl_grouping_add_cells(const struct tl_grouping *grouping, uint32_t group,
			   struct tl_table *table)
{
	enum field fields[FIELD_COUNT];
	char buffer[512];
	if (!grouping->keys.count)
		return;
	for (size_t i = 0, count = list_fields(&grouping->keys, fields); i < count; i++)
		tl_table_add(table, value_of(grouping, &grouping->groups.items[group].key,
					     fields[i], buffer, sizeof buffer));
	if (tl_keys_have(&grouping->keys, TL_KEY_FIELDS))
		tl_field_values_add_cells(
			&grouping->scan->fields,
			circumstance_of(grouping, &grouping->groups.items[group].key)->fields,
			table);
}

void tl_grouping_label(const struct tl_grouping *grouping, uint32_t group, struct tl_label *label)
{
	const struct tl_names *names = &grouping->scan->entities.names;
	const struct tl_group_key *key = &grouping->groups.items[group].key;
	const struct tl_circumstance_key *circumstance = circumstance_of(grouping, key);
	label->is_named = key->function;

	label->function =
		key->function || !key->module
			? tl_names_text(names, key->function)
			: value_of(grouping, key, FUNCTION, label->buffer, sizeof label->buffer)
				  .bytes;
	label->module = tl_names_text(names, key->module);
	label->file = tl_names_text(names, key->file);
	label->thread = tl_names_text(names, circumstance->name);
	label->process = tl_names_text(names, circumstance->process_name);
	label->line = key->line;
	label->pid = circumstance->pid;
	label->tid = circumstance->tid;
	label->offset = key->offset;
}

static int compare_names(const struct tl_grouping *grouping, uint32_t a, uint32_t b)
{
	const struct tl_names *names = &grouping->scan->entities.names;
	return a == b || !a || !b ? TL_ORDER(b, a)
				  : strcmp(tl_names_text(names, a), tl_names_text(names, b));
}

int tl_grouping_compare(const struct tl_grouping *grouping, uint32_t left, uint32_t right)
{
	const struct tl_group_key *a = &grouping->groups.items[left].key,
				  *b = &grouping->groups.items[right].key;
	const struct tl_circumstance_key *x = circumstance_of(grouping, a),
					 *y = circumstance_of(grouping, b);
	const int orders[] = {
		compare_names(grouping, a->function, b->function),
		compare_names(grouping, a->module, b->module),
		TL_ORDER(a->offset, b->offset),
		compare_names(grouping, a->file, b->file),
		TL_ORDER(a->line, b->line),
		TL_ORDER(x->pid, y->pid),
		TL_ORDER(x->tid, y->tid),
		TL_ORDER(x->cpu, y->cpu),
		TL_ORDER(x->mode, y->mode),
		compare_names(grouping, x->name, y->name),
		compare_names(grouping, x->process_name, y->process_name),
		compare_names(grouping, x->cgroup, y->cgroup),
		tl_field_values_compare(&grouping->scan->fields, x->fields, y->fields),
	};
	for (size_t i = 0; i < TL_COUNT(orders); i++)
		if (orders[i])
			return orders[i];
	return 0;
}

void tl_grouping_free(struct tl_grouping *grouping)
{
	tl_map_free(&grouping->groups);
	tl_map_free(&grouping->circumstances);
	tl_map_free(&grouping->stable_functions.map);
	tl_map_free(&grouping->stable_files.map);
	tl_vec_free(&grouping->by_location);
}
