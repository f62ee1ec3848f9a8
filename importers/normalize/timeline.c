#include "importers/normalize/timeline.h"

struct tl_error *tl_timeline_set(struct tl_timeline *timeline, uint64_t key, uint64_t time,
				 uint32_t value)
{
	struct tl_track *track = tl_map_intern(&timeline->tracks, &key, NULL);
	if (!track)
		return tl_error_nomem();
	if (track->latest == value)
		return NULL;
	TL_TRY(tl_vec_push(
		&timeline->steps,
		(struct tl_step){ time, value, tl_map_position(&timeline->tracks, track) }));
	track->steps++;
	track->latest = value;
	return NULL;
}

uint32_t tl_timeline_latest(const struct tl_timeline *timeline, uint64_t key)
{
	const struct tl_track *track = tl_map_find(&timeline->tracks, &key);
	return track ? track->latest : 0;
}

struct tl_error *tl_timeline_seal(struct tl_timeline *timeline)
{
	size_t count = timeline->steps.count;
	struct tl_step *grouped = reallocarray(NULL, count + 1, sizeof *grouped);
	if (!grouped)
		return tl_error_nomem();
	uint32_t end = 0;
	for (uint32_t i = 0; i < timeline->tracks.count; i++) {
		end += timeline->tracks.items[i].steps;
		timeline->tracks.items[i].first_step = end;
	}
	for (size_t i = count; i-- > 0;) {
		struct tl_step step = timeline->steps.items[i];
		grouped[--timeline->tracks.items[step.track].first_step] = step;
	}
	free(timeline->steps.items);
	timeline->steps.items = grouped;
	timeline->steps.capacity = count;
	return NULL;
}

uint32_t tl_timeline_at(const struct tl_timeline *timeline, uint64_t key, uint64_t time,
			struct tl_span *valid)
{
	const struct tl_track *track = tl_map_find(&timeline->tracks, &key);
	if (!track)
		return 0;
	const struct tl_step *steps = timeline->steps.items + track->first_step;
	uint32_t past = 0;
	for (uint32_t end = track->steps; past < end;) {
		uint32_t middle = past + (end - past) / 2;
		if (steps[middle].time <= time)
			past = middle + 1;
		else
			end = middle;
	}
	if (past < track->steps)
		valid->last = TL_MIN(valid->last, steps[past].time - 1);
	if (!past)
		return 0;
	valid->first = TL_MAX(valid->first, steps[past - 1].time);
	return steps[past - 1].value;
}

void tl_timeline_free(struct tl_timeline *timeline)
{
	tl_map_free(&timeline->tracks);
	tl_vec_free(&timeline->steps);
}
