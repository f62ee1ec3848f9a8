#include "analyzer/profile.h"

#include "analyzer/activity.h"
#include "analyzer/choose.h"
#include "analyzer/request/request.h"
#include "analyzer/thread_states.h"
#include "analyzer/warnings.h"

/* A format that lists every stack reads a large tree in parts, and needs little of the whole. */
#define OUTLINE_PERCENT 1.0

static struct tl_error *keep_sample(void *context, const struct tl_weight *weight, uint32_t node)
{
	struct tl_profile *profile = context;
	struct tl_profile_sample sample = {
		.time = weight->time, .period = weight->period, .node = node, .cpu = weight->cpu
	};
	return tl_vec_push(&profile->samples, sample);
}

static struct tl_tree tree_for(const struct tl_profile_shape *shape, struct tl_profile *profile)
{
	bool is_drawn = shape->least_percent > 0;
	return (struct tl_tree){ .owner_keys = { .items = { shape->owner }, .count = 1 },
				 .least_percent = is_drawn ? shape->least_percent : OUTLINE_PERCENT,
				 .orders_parts = !is_drawn,
				 .visit = shape->has_each_sample ? keep_sample : NULL,
				 .context = profile };
}

static struct tl_keys frames_for(const struct tl_profile_shape *shape, const struct tl_keys *asked)
{
	struct tl_keys frames = shape->frames;
	frames.mangled = asked->mangled;
	frames.inlined |= asked->inlined;
	return frames;
}

unsigned tl_profile_detail(const struct tl_profile_shape *shape, const struct tl_keys *asked)
{
	struct tl_tree tree = tree_for(shape, NULL);
	struct tl_keys frames = frames_for(shape, asked);
	return tl_tree_detail(&tree, &frames) | (shape->is_over_time ? TL_DETAIL_PHASES : 0U);
}

/* A trace with phases needs no samples, and then gets no event. */
static struct tl_error *choose_over_time(struct tl_subject *subject, struct tl_document *document)
{
	struct tl_obstacle *obstacle = &document->obstacle;
	TL_TRY(tl_subject_choose_trace(subject, subject->request->trace, document));
	if (!subject->trace->samples && tl_has_thread_states(subject->trace))
		return NULL;
	TL_TRY(tl_subject_choose_event(subject, obstacle));
	if (!obstacle->kind && tl_is_derived(subject->event->id)) {
		/* The states show the waits, which leaves the samples that `wall` adds to them. */
		if (!tl_has_thread_states(subject->trace))
			return tl_error_new(TL_E_NO_ANSWER, "%s, so they cannot be shown over time",
					    tl_trace_property(subject->trace, "waits.sums")
						    ? "its waits were added up while recording"
						    : "its waits come without context switches");
		subject->event = subject->event->id == TL_EVENT_WALL
					 ? tl_cpu_clock_of(subject->trace)
					 : NULL;
		return NULL;
	}
	if (!obstacle->kind)
		TL_TRY(tl_lacks_times(subject, obstacle));
	return tl_obstacle_to_error(obstacle);
}

struct tl_error *tl_profile_read(struct tl_profile *profile, const struct tl_profile_shape *shape,
				 struct tl_subject *subject, struct tl_document *document)
{
	const struct tl_scan *scan = &profile->tree.scan;
	subject->keys = frames_for(shape, &subject->keys);
	if (shape->is_over_time)
		return choose_over_time(subject, document);
	TL_TRY(tl_subject_choose(subject, subject->request->trace, document));
	if (shape->has_each_sample && tl_trace_property(subject->trace, TL_WEIGHED_PROPERTY))
		return tl_error_new(
			TL_E_NO_ANSWER,
			"it holds stacks with weights, and this format needs single samples");
	profile->trace = subject->trace;
	profile->event = subject->event;
	profile->tree = tree_for(shape, profile);
	TL_TRY(tl_tree_build(&profile->tree, subject));
	if (!scan->total_samples) {
		TL_TRY(tl_found_no_samples(subject, &document->obstacle));
		return tl_obstacle_to_error(&document->obstacle);
	}
	profile->by_samples =
		(profile->by_samples && !profile->event->is_summed) || !scan->total_period;
	tl_warn_of_stacks(document, subject, scan->total_samples, profile->tree.has_callers,
			  scan->cut_samples);
	tl_warn_of_unaccounted(document, subject, scan->unaccounted, scan->total_period);
	return NULL;
}

void tl_profile_free(struct tl_profile *profile)
{
	tl_tree_free(&profile->tree);
	tl_vec_free(&profile->samples);
}
