#include "symbols/unwind/dump.h"

enum {
	LOWEST_MAPPING = 0x10000,
	MAX_PATH = 2048
};

static const struct tl_region *find_region(const void *context, uint64_t address)
{
	const struct tl_resumed *resumed = context;
	for (size_t i = 0; i < resumed->count; i++)
		if (address >= resumed->regions[i].first && address <= resumed->regions[i].last)
			return &resumed->regions[i];
	return NULL;
}

struct tl_memory_map tl_resumed_map(const struct tl_resumed *resumed)
{
	return (struct tl_memory_map){ .find = find_region, .context = resumed };
}

static void note_target(struct tl_resumed *targets, struct tl_memory_map map, uint64_t address)
{
	if (address < LOWEST_MAPPING || address >> 48 || targets->count == TL_DUMP_REGIONS ||
	    find_region(targets, address))
		return;
	const struct tl_region *region = map.find(map.context, address);
	if (region)
		targets->regions[targets->count++] = *region;
}

const char *tl_dump_path(const char *path, const char *name)
{
	if (path)
		return path;
	return name && strcmp(name, TL_UNKNOWN_MODULE) != 0 ? name : "";
}

void tl_dump_save(const struct tl_frame_state *state, struct tl_memory_map map,
		  const struct tl_modules *modules, struct tl_bytes *out)
{
	const struct tl_machine *machine = tl_machine_of(state->machine);
	uint64_t stack_pointer = state->registers[machine->stack_pointer];
	struct tl_cursor rest = tl_cursor_at(state->stack, stack_pointer - state->stack_address);
	struct tl_resumed targets = { 0 };
	tl_bytes_varint(out, state->machine);
	tl_bytes_varint(out, state->interrupted);
	tl_bytes_varint(out, state->pc);
	tl_bytes_varint(out, state->known);
	note_target(&targets, map, state->pc - !state->interrupted);
	for (unsigned i = 0; i < TL_REGISTERS; i++) {
		if (state->known >> i & 1) {
			tl_bytes_varint(out, state->registers[i]);
			note_target(&targets, map, state->registers[i] & machine->address_mask);
		}
	}
	for (struct tl_cursor words = rest; words.left >= 8;) {
		uint64_t word = tl_cursor_u64(&words) & machine->address_mask;
		if (word - stack_pointer > rest.left)
			note_target(&targets, map, word);
	}
	tl_bytes_varint(out, targets.count);
	for (const struct tl_region *region = targets.regions;
	     region < targets.regions + targets.count; region++) {
		const struct tl_binary *binary = tl_modules_binary(modules, region->module);
		tl_bytes_varint(out, region->first);
		tl_bytes_varint(out, region->last - region->first);
		tl_bytes_varint(out, region->offset);
		const char *path = tl_dump_path(binary->path, binary->name);
		tl_bytes_string(out, strlen(path) < MAX_PATH ? path : "");
		tl_bytes_string(out, tl_build_id_hex(&binary->build_id).text);
	}
	tl_bytes_add(out, rest.next, rest.left);
}

bool tl_dump_load(const struct tl_dump *dump, struct tl_resumed *resumed)
{
	struct tl_cursor c = tl_cursor_over(dump->bytes, dump->size, false);
	struct tl_frame_state *state = &resumed->state;
	*state = (struct tl_frame_state){ .machine = (uint32_t)tl_cursor_varint(&c) };
	state->interrupted = tl_cursor_varint(&c);
	state->pc = tl_cursor_varint(&c);
	state->known = tl_cursor_varint(&c);
	for (unsigned i = 0; i < TL_REGISTERS; i++)
		state->registers[i] = state->known >> i & 1 ? tl_cursor_varint(&c) : 0;
	resumed->count = (size_t)tl_cursor_varint(&c);
	const struct tl_machine *machine = tl_machine_of(state->machine);
	if (!machine || resumed->count > TL_DUMP_REGIONS)
		return false;
	for (size_t i = 0; i < resumed->count; i++) {
		struct tl_region *region = &resumed->regions[i];
		*region = (struct tl_region){ .first = tl_cursor_varint(&c) };
		region->last = region->first + tl_cursor_varint(&c);
		region->offset = tl_cursor_varint(&c);
		resumed->modules[i].path = tl_cursor_string(&c);
		resumed->modules[i].build_id = tl_cursor_string(&c);
	}
	state->stack_address = state->registers[machine->stack_pointer];
	state->stack = c;
	return !c.overrun;
}
