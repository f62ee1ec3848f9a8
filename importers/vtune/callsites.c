#include "importers/vtune/callsites.h"

static struct tl_error *push_frame(struct tl_callsites *callsites,
				   const struct tl_dicer_callsite *callsite)
{
	const struct tl_dicer *dicer = &callsites->result->dicer;
	struct tl_frame *known =
		&callsites->known.items[tl_map_position(&dicer->callsites, callsite)];
	if (!known->module) {
		struct tl_frame_name name = {
			.function = tl_names_text(&dicer->names, callsite->function),
			.module = tl_names_text(&dicer->names, callsite->module),
			.offset = callsite->offset,
			.file = tl_names_text(&dicer->names, callsite->file),
			.line = callsite->file ? callsite->line : 0,
		};
		if (name.module)
			name.path = callsite->path ? tl_names_text(&dicer->names, callsite->path)
						   : name.module;
		if (name.module && strcmp(name.module, "vmlinux") == 0)
			name.module = TL_KERNEL_MODULE;
		TL_TRY(tl_builder_frame(callsites->result->builder, &name, known));
	}
	callsites->stack[callsites->depth++] = *known;
	return NULL;
}

struct tl_error *tl_callsites_walk(struct tl_callsites *callsites, int64_t leaf, uint64_t address)
{
	const struct tl_dicer *dicer = &callsites->result->dicer;
	const struct tl_dicer_callsite *callsite = tl_map_find(&dicer->callsites, &leaf);
	callsites->depth = !callsite;
	callsites->cut = TL_CUT_NONE;
	if (!callsite)
		return tl_builder_frame(callsites->result->builder,
					&(struct tl_frame_name){ .offset = address },
					callsites->stack);
	TL_TRY(tl_vec_resize(&callsites->known, dicer->callsites.count));
	bool in_loop = false;
	/* The step count also ends a cycle of parents. */
	for (size_t steps = 0; callsite && steps < TL_MAX_CALLSITE_DEPTH; steps++) {
		if (!in_loop)
			TL_TRY(push_frame(callsites, callsite));
		in_loop = callsite->is_loop;
		callsite = tl_map_find(&dicer->callsites, &callsite->parent);
	}
	if (callsite)
		callsites->cut = TL_CUT_DEPTH;
	return NULL;
}

void tl_callsites_free(struct tl_callsites *callsites)
{
	tl_vec_free(&callsites->known);
}
