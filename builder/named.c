/* Makes stacks of frames that the recording itself names. */
#include "builder/state.h"

struct tl_error *tl_builder_frame(struct tl_builder *builder, const struct tl_frame_name *name,
				  struct tl_frame *frame)
{
	struct tl_binary binary = { .kind = TL_BINARY_OPAQUE,
				    .name = name->module,
				    .path = name->path ? name->path : name->module };
	*frame = (struct tl_frame){ .offset = name->offset,
				    .module = builder->placer.unknown_module,
				    .line = name->line,
				    .inlined = name->inlined };
	if (binary.path)
		TL_TRY(tl_modules_intern(&builder->modules, &binary, &frame->module));
	TL_TRY(tl_names_intern(&builder->frames.recorded_names, name->file, &frame->file));
	return tl_names_intern(&builder->frames.recorded_names, name->function, &frame->name);
}

/* The innermost line of `called` and of the frames from `first` on, which are inlined into it. */
static struct tl_error *find_line(struct tl_frames *frames, const struct tl_frame *first,
				  const struct tl_frame *called, uint32_t *id)
{
	struct tl_dictionary *dictionary = &frames->namer.dictionary;
	for (size_t depth = 0, kept = 0;
	     depth <= (size_t)(called - first) && kept < TL_MAX_INLINE_DEPTH; depth++) {
		const struct tl_frame *frame = called - depth;
		struct tl_function inlined = { .module = called->module,
					       .symbol = tl_names_text(&frames->recorded_names,
								       frame->name) };
		if (depth && !inlined.symbol)
			continue;
		if (depth)
			TL_TRY(tl_dictionary_function(dictionary, &inlined));
		struct tl_line line = { .inlined = inlined.id,
					.caller = *id,
					.number = frame->line,
					.file = tl_names_text(&frames->recorded_names,
							      frame->file) };
		TL_TRY(tl_dictionary_line(dictionary, &line));
		*id = line.id;
		kept++;
	}
	return NULL;
}

static struct tl_error *push(struct tl_frames *frames, const struct tl_frame *first,
			     const struct tl_frame *called, uint32_t *stack)
{
	struct tl_place place = { .offset = called->offset,
				  .module = called->module,
				  .pid = TL_NO_PID,
				  .name = called->name };
	if (frames->sink->detail & TL_DETAIL_LINES &&
	    (first != called || called->file || called->line))
		TL_TRY(find_line(frames, first, called, &place.line));
	uint32_t location;
	TL_TRY(tl_frames_location(frames, &place, &location));
	return tl_frames_push(frames, location, stack);
}

struct tl_error *tl_builder_named_stack(struct tl_builder *builder, const struct tl_frame *frames,
					size_t count, enum tl_cut cut, struct tl_named_stack *stack)
{
	size_t leaf = 0;
	while (leaf + 1 < count && frames[leaf].inlined)
		leaf++;
	*stack = (struct tl_named_stack){ .id = tl_stack_root(cut),
					  .has_callers = leaf + 1 < count };
	for (size_t end = builder->sink->detail & TL_DETAIL_CALLERS ? count : leaf + 1; end;) {
		size_t first = end - 1;
		while (first && frames[first - 1].inlined)
			first--;
		TL_TRY(push(&builder->frames, &frames[first], &frames[end - 1], &stack->id));
		end = first;
	}
	return NULL;
}

bool tl_builder_has_stack(const struct tl_builder *builder, struct tl_named_stack stack)
{
	return stack.id > builder->frames.flushed_stacks;
}

struct tl_error *tl_builder_named_sample(struct tl_builder *builder,
					 const struct tl_raw_sample *raw,
					 const struct tl_frame *frames, size_t count,
					 enum tl_cut cut)
{
	struct tl_named_stack stack;
	uint32_t thread;
	TL_TRY(tl_builder_named_stack(builder, frames, count, cut, &stack));
	TL_TRY(tl_builder_thread_at(builder, raw->pid, raw->tid, raw->position, &thread));
	return tl_builder_stacked_sample(builder, raw, thread, stack);
}
