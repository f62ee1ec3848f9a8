#include "builder/placer.h"

#include <strings.h>

#include "base/text.h"
#include "builder/chains.h"

static const struct tl_known_address *find_known(const struct tl_placer *placer, enum tl_mode mode,
						 uint64_t address, uint32_t module)
{
	const struct tl_known_address *known = tl_map_find(&placer->known_addresses, &address);
	if (!known || mode == TL_MODE_KERNEL)
		return known;
	/* Another process may have something else at this address. */
	const char *expected = tl_names_text(&placer->frames->recorded_names, known->module),
		   *found = tl_modules_binary(placer->frames->modules, module)->name;
	return mode == TL_MODE_USER && expected && strcasecmp(expected, found) == 0 ? known : NULL;
}

static struct tl_error *describe_place(struct tl_frames *frames,
				       const struct tl_known_address *known, struct tl_place *place)
{
	place->name = known->function;
	if (!known->file || !(frames->sink->detail & TL_DETAIL_LINES))
		return NULL;
	struct tl_line line = { .number = known->line,
				.file = tl_names_text(&frames->recorded_names, known->file) };
	TL_TRY(tl_dictionary_line(&frames->namer.dictionary, &line));
	place->line = line.id;
	return NULL;
}

/* The mode picks the maps, even where skid gave the sample an address of the other side. */
static uint32_t code_space(const struct tl_moment *moment, enum tl_mode mode)
{
	switch (mode) {
	case TL_MODE_USER:
		return moment->process;
	case TL_MODE_KERNEL:
		return moment->kernel;
	case TL_MODE_GUEST_KERNEL:
		return moment->guest_kernel;
	default:
		return 0;
	}
}

struct tl_error *tl_placer_place(struct tl_placer *placer, const struct tl_moment *moment,
				 int32_t pid, enum tl_mode mode, uint64_t address,
				 struct tl_place *place)
{
	const struct tl_region *region = tl_spaces_find_near(
		placer->spaces, code_space(moment, mode), address, &placer->recent_code[mode]);
	*place = (struct tl_place){ .module = region ? region->module : placer->unknown_module,
				    .offset = address,
				    .pid = TL_NO_PID };
	if (region &&
	    tl_modules_binary(placer->frames->modules, region->module)->kind != TL_BINARY_ANONYMOUS)
		place->offset = address - region->first + region->offset;
	else if (mode != TL_MODE_KERNEL)
		place->pid = pid;
	if (moment->jit_loads && place->pid != TL_NO_PID)
		place->name =
			TL_PLACE_BY_TIME |
			tl_jit_names_at(&tl_jit_file_of(&placer->frames->namer.jit, pid)->names,
					address, moment->jit_loads - 1);
	const struct tl_known_address *known = find_known(placer, mode, address, place->module);
	return known ? describe_place(placer->frames, known, place) : NULL;
}

static struct tl_error *locate(struct tl_placer *placer, const struct tl_moment *moment,
			       int32_t pid, enum tl_mode mode, uint64_t address, uint32_t *location)
{
	struct tl_place place;
	TL_TRY(tl_placer_place(placer, moment, pid, mode, address, &place));
	return tl_frames_location(placer->frames, &place, location);
}

/* Zero-filled variables lie in anonymous memory straight after their binary's last mapping. */
static const struct tl_region *backing_region(struct tl_placer *placer, uint32_t version,
					      const struct tl_region *region)
{
	const struct tl_binary *binary = tl_modules_binary(placer->frames->modules, region->module);
	if (binary->kind == TL_BINARY_ANONYMOUS && !tl_starts_with(binary->name, "[stack"))
		region = tl_spaces_find_near(placer->spaces, version, region->first - 1,
					     &placer->recent_backing);
	return region && !region->shared &&
			       tl_modules_binary(placer->frames->modules, region->module)->kind ==
				       TL_BINARY_FILE
		       ? region
		       : NULL;
}

struct tl_error *tl_placer_data(struct tl_placer *placer, const struct tl_moment *moment,
				enum tl_mode mode, struct tl_access *access)
{
	access->module = placer->unknown_module;
	if (!(placer->frames->sink->detail & TL_DETAIL_DATA)) {
		access->address = 0;
		return NULL;
	}
	if (tl_mode_is_guest(mode))
		return NULL;
	/* Kernel code touches its process's memory too. */
	uint32_t version = access->address >> 63 ? moment->kernel : moment->process;
	const struct tl_region *region =
		tl_spaces_find_near(placer->spaces, version, access->address, &placer->recent_data);
	if (!region)
		return NULL;
	access->module = region->module;
	if (region->shared) {
		access->offset = access->address - region->first + region->offset;
		access->flags |= TL_ACCESS_SHARED;
	}
	region = placer->frames->sink->detail & TL_DETAIL_NAMES
			 ? backing_region(placer, version, region)
			 : NULL;
	if (!region)
		return NULL;
	tl_modules_binary(placer->frames->modules, region->module)->holds_sampled_data = true;
	struct tl_place place = { .module = region->module,
				  .offset = access->address - region->first + region->offset,
				  .pid = TL_NO_PID };
	return tl_frames_location(placer->frames, &place, &access->location);
}

/* False where the chain cannot be followed past this marker. */
static bool enter_context(uint64_t marker, enum tl_mode sample_mode, enum tl_mode *mode)
{
	switch (marker) {
	case TL_MARKER_HYPERVISOR:
		*mode = TL_MODE_HYPERVISOR;
		return true;
	case TL_MARKER_KERNEL:
	case TL_MARKER_USER:
		*mode = marker == TL_MARKER_USER ? TL_MODE_USER : TL_MODE_KERNEL;
		/* A guest's addresses are never looked up in the host's maps. */
		return !tl_mode_is_guest(sample_mode);
	case TL_MARKER_GUEST_KERNEL:
	case TL_MARKER_GUEST_USER:
		*mode = marker == TL_MARKER_GUEST_USER ? TL_MODE_GUEST_USER : TL_MODE_GUEST_KERNEL;
		return true;
	default:
		return marker == TL_MARKER_GUEST;
	}
}

/* Fills `callers`, innermost first. */
static struct tl_error *locate_callers(struct tl_placer *placer, const struct tl_moment *moment,
				       const struct tl_raw_sample *raw, enum tl_cut *cut)
{
	struct tl_cursor chain =
		tl_cursor_over(raw->chain, raw->chain_length * 8, TL_HOST_IS_BIG_ENDIAN);
	size_t addresses = 0;
	enum tl_mode mode = raw->mode;
	bool first_of_chain = true, first_of_context = true;
	TL_TRY(tl_vec_reserve(&placer->callers, raw->chain_length));
	while (chain.left) {
		uint64_t address = tl_cursor_u64(&chain);
		if (address - TL_MARKER_CUT < TL_CUT_COUNT) {
			*cut = (enum tl_cut)(address - TL_MARKER_CUT);
			return NULL;
		}
		if (address >= TL_FIRST_MARKER) {
			if (!enter_context(address, raw->mode, &mode))
				break;
			first_of_context = true;
			continue;
		}
		/* A chain starts with the sampled frame, unless it leaves that context out. */
		bool is_leaf = first_of_chain && (mode == raw->mode || address == raw->ip);
		/* A context starts where it was interrupted; the rest are return addresses. */
		if (!is_leaf && address)
			TL_TRY(locate(placer, moment, raw->pid, mode, address - !first_of_context,
				      &placer->callers.items[placer->callers.count++]));
		first_of_chain = first_of_context = false;
		addresses++;
	}
	*cut = addresses && addresses == placer->max_chain ? TL_CUT_DEPTH : TL_CUT_NONE;
	return NULL;
}

struct tl_error *tl_placer_stack(struct tl_placer *placer, const struct tl_moment *moment,
				 const struct tl_raw_sample *raw, uint32_t *stack)
{
	placer->callers.count = 0;
	enum tl_cut cut;
	TL_TRY(locate_callers(placer, moment, raw, &cut));
	*stack = tl_stack_root(cut);
	for (size_t i = placer->callers.count; i-- > 0;)
		TL_TRY(tl_frames_push(placer->frames, placer->callers.items[i], stack));
	uint32_t leaf;
	TL_TRY(locate(placer, moment, raw->pid, raw->mode, raw->ip, &leaf));
	return tl_frames_push(placer->frames, leaf, stack);
}

void tl_placer_free(struct tl_placer *placer)
{
	tl_map_free(&placer->known_addresses);
	tl_vec_free(&placer->callers);
}
