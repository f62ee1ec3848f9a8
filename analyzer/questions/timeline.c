#include "analyzer/activity.h"
#include "analyzer/empty_selection.h"
#include "analyzer/intervals.h"
#include "analyzer/report/chapter.h"
#include "analyzer/slices.h"
#include "analyzer/thread_states.h"

enum {
	DEFAULT_BUCKETS = 50,
	MIN_BUCKETS = 10,
	ROOM_FOR_KEYS = 45,
	REPORT_ROWS = 12,
	REPORT_MIN_BUCKETS = 5,
	REPORT_MAX_BUCKETS = 100,
	/* With fewer in each, every stretch would have another top function. */
	REPORT_SAMPLES_PER_BUCKET = 40,
	MILLISECOND = 1000000
};

struct own_options {
	uint64_t buckets;
};

static void release_activity(void *activity)
{
	tl_activity_free(activity);
}

static void add_activity(struct tl_document *document, const struct tl_activity *activity)
{
	tl_add_fact(document, "from", NULL, tl_real((double)activity->from / 1e9));
	tl_add_fact(document, "to", NULL, tl_real((double)activity->to / 1e9));
	tl_add_fact(document, "bucket_seconds", NULL, tl_real(tl_bucket_seconds(activity)));
	tl_add_fact(document, "samples", NULL, tl_integer(activity->samples));
	struct tl_part chart = { .kind = TL_PART_ACTIVITY,
				 .audience = TL_FOR_ALL_FORMATS,
				 .activity = activity };
	tl_add_part(document, chart);
	if (activity->untimed_samples) {
		tl_add_sentence(document, "%s samples have no time, and are left out.",
				tl_grouped(activity->untimed_samples).text);
	}
	tl_add_heading(document, "Phases");
	tl_only_for(document, TL_FOR_PAGES);
	tl_add_table(document, "phases", NULL, TL_FOR_PEOPLE | TL_FOR_PROGRAMS, &activity->phases);
}

static size_t buckets_for(const struct tl_subject *subject)
{
	const struct own_options *own = subject->options;
	size_t width = subject->request->width;
	if (own->buckets)
		return (size_t)own->buckets;
	if (!width)
		return DEFAULT_BUCKETS;
	size_t fitting = TL_MAX(width, (size_t)ROOM_FOR_KEYS + MIN_BUCKETS) - ROOM_FOR_KEYS;
	return TL_MIN(fitting, (size_t)TL_MAX_BUCKETS);
}

static struct tl_error *choose_event(struct tl_subject *subject, struct tl_obstacle *obstacle)
{
	TL_TRY(tl_subject_choose_sampled_event(subject, obstacle));
	return obstacle->kind ? NULL : tl_lacks_times(subject, obstacle);
}

static struct tl_error *show_states_alone(const struct tl_subject *subject,
					  struct tl_document *document)
{
	struct tl_stretches stretches = { .from = subject->filter->timed ? subject->filter->from
									 : 0,
					  .count = buckets_for(subject) };
	bool found;
	tl_add_chosen(document, subject);
	TL_TRY(tl_add_thread_states(document, subject, stretches, &found));
	if (found)
		return NULL;
	return tl_obstruct(&document->obstacle, TL_OBSTACLE_FILTERED_OUT,
			   "it has no samples, and no thread's state passes the filters");
}

static struct tl_error *show_samples(const struct tl_subject *subject, struct tl_document *document)
{
	struct tl_activity *activity =
		tl_document_hold(document, sizeof *activity, release_activity);
	if (!activity)
		return tl_error_nomem();
	TL_TRY(tl_activity_read(subject, buckets_for(subject), activity));
	tl_add_chosen(document, subject);
	tl_add_heading(document, "%s: %s sample%s", subject->event->name,
		       tl_grouped(activity->samples).text, tl_plural(activity->samples));
	add_activity(document, activity);
	if (!activity->samples && !activity->untimed_samples)
		TL_TRY(tl_explain_empty_selection(document, subject));
	if (!tl_has_thread_states(subject->trace))
		return NULL;
	struct tl_stretches stretches = { .from = activity->from,
					  .to = activity->to,
					  .count = activity->buckets.count };
	bool found;
	return tl_add_thread_states(document, subject, stretches, &found);
}

static struct tl_error *show_counts(const struct tl_subject *subject, struct tl_document *document)
{
	struct tl_subject counts = *subject;
	/* Counts have no threads to go by, unless that was asked for. */
	if (!subject->request->by.count)
		counts.keys.count = 0;
	return tl_add_intervals(document, &counts, subject->request->event);
}

static struct tl_error *answer(const struct tl_subject *subject, struct tl_document *document)
{
	if (tl_is_counted(subject->trace))
		return show_counts(subject, document);
	if (!subject->trace->samples && tl_has_thread_states(subject->trace))
		return show_states_alone(subject, document);
	struct tl_subject chosen = *subject;
	TL_TRY(choose_event(&chosen, &document->obstacle));
	return document->obstacle.kind ? NULL : show_samples(&chosen, document);
}

static struct tl_error *prepare_slices(const struct tl_subject *subject,
				       struct tl_document *document, size_t buckets,
				       struct tl_slices **slices)
{
	const struct tl_document *stacks;
	TL_TRY(tl_chapter_section(subject->chapter, "stacks", &stacks));
	if (stacks->obstacle.kind)
		return NULL;
	return tl_new_slices(document, subject, tl_document_find(stacks, "flames")->flames, buckets,
			     subject->chapter->plan->flame_bytes / 3, slices);
}

static struct tl_error *fill_timeline(const struct tl_subject *subject,
				      struct tl_document *document)
{
	struct tl_subject threads = tl_subject_by(subject, TL_KEY_THREAD, REPORT_ROWS);
	TL_TRY(choose_event(&threads, &document->obstacle));
	if (document->obstacle.kind)
		return NULL;
	const struct tl_document *hotspots;
	TL_TRY(tl_chapter_section(subject->chapter, "hotspots", &hotspots));
	int64_t filled =
		tl_document_find(hotspots, "samples")->value.integer / REPORT_SAMPLES_PER_BUCKET;
	int64_t most = TL_MIN(TL_MAX(filled, REPORT_MIN_BUCKETS), REPORT_MAX_BUCKETS);
	int64_t milliseconds = 1 + subject->trace->duration / MILLISECOND;
	struct tl_activity *activity =
		tl_document_hold(document, sizeof *activity, release_activity);
	if (!activity)
		return tl_error_nomem();
	size_t buckets = (size_t)TL_MIN(most, milliseconds);
	if (tl_document_is_for(document, TL_FOR_PAGES))
		TL_TRY(prepare_slices(&threads, document, buckets, &activity->slices));
	TL_TRY(tl_activity_read(&threads, buckets, activity));
	add_activity(document, activity);
	return NULL;
}

static struct tl_error *prepare(struct tl_request *request)
{
	const struct own_options *own = request->own;
	if (own->buckets > TL_MAX_BUCKETS)
		return tl_error_new(TL_E_USAGE, "--buckets: at most %d", TL_MAX_BUCKETS);
	return tl_request_keys_or(request, TL_KEY_THREAD);
}

static struct tl_needs needs(const struct tl_request *request)
{
	unsigned of_samples = TL_TIMELINE_DETAIL | tl_keys_detail(&request->keys);
	return (struct tl_needs){ .detail = of_samples | TL_THREAD_STATES_DETAIL };
}

static const struct tl_option options[] = {
	{ TL_BY_OPTION, .help = "thread (default), process, cpu, function, module, mode",
	  .choices = "thread process cpu function module mode" },
	{ .name = "--buckets",
	  .argument = "N",
	  .parse = tl_parse_count,
	  .field = TL_OWN(struct own_options, buckets),
	  .help = "stretches of time (default 50, or what fits the terminal)" },
	{ 0 },
};

static const struct tl_section sections[] = {
	{ .name = "timeline",
	  .title = "Timeline",
	  .place = 35,
	  .detail = TL_TIMELINE_DETAIL | TL_DETAIL_THREADS,
	  TL_BUILDS_ON_HOTSPOTS,
	  .fill = fill_timeline },
	{ 0 },
};

const struct tl_question tl_timeline_question = {
	.name = "timeline",
	.usage = { .operands = "INPUT",
		   .min_operands = 1,
		   .max_operands = 1,
		   .options = options,
		   .option_sets = TL_OPTIONS_QUESTION | TL_OPTIONS_EVENT | TL_OPTIONS_INLINE,
		   .summary = "what was busy when",
		   .description =
			   "Shows the activity of each thread, process or CPU over time, the top "
			   "function of each phase, and where samples were lost or throttled. With "
			   "context switches, it also shows each thread's state and the CPUs in "
			   "use. Of `perf stat -I`, it shows the counts and rates of each "
			   "interval.",
		   .examples = "  tracelite timeline perf.data\n"
			       "  tracelite timeline perf.data --by cpu --time 10-20\n" },
	.defaults = &(const struct own_options){ 0 },
	.options_size = sizeof(struct own_options),
	.prepare = prepare,
	.needs = needs,
	.about = TL_ABOUT_TRACE,
	.answer = answer,
	.sections = sections,
};
