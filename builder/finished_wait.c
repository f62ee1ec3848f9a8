#include "builder/finished_wait.h"

#include "builder/state.h"

struct tl_error *tl_builder_finished_wait(struct tl_builder *builder,
					  const struct tl_finished_wait *wait)
{
	struct tl_phases *phases = &builder->phases;
	int64_t time = tl_clock_time(&builder->clock, wait->stamp);
	if ((uint64_t)wait->duration > TL_CLOCK_MAX_GAP ||
	    wait->duration > INT64_MAX - TL_MAX(phases->finished_time, time)) {
		phases->absurd_waits++;
		return NULL;
	}
	phases->finished_time += wait->duration;
	phases->sources |= TL_HAS_TIMED_CALLS | (wait->frame_count ? TL_HAS_WAIT_STACKS : 0U) |
			   (wait->object ? TL_HAS_WAIT_OBJECTS : 0U);
	if (!tl_builder_wants_turns(builder))
		return NULL;
	struct tl_named_stack stack = { 0 };
	if (wait->frame_count && builder->sink->detail & TL_DETAIL_CALLERS)
		TL_TRY(tl_builder_named_stack(builder, wait->frames, wait->frame_count, wait->cut,
					      &stack));
	struct tl_phase phase = { .time = time,
				  .duration = wait->duration,
				  .count = wait->count,
				  .thread = wait->thread,
				  .cpu = TL_NO_CPU,
				  .state = TL_STATE_OFF_CPU,
				  .syscall = TL_NO_SYSCALL,
				  .runnable = TL_NOT_MEASURED,
				  .stack = stack.id,
				  .call = wait->call,
				  .syscall_name = wait->syscall,
				  .object = wait->object };
	TL_TRY(tl_sink_row(builder->sink, &phase));
	return tl_frames_are_full(&builder->frames) ? tl_frames_flush(&builder->frames) : NULL;
}
