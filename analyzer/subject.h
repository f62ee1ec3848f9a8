/* What a question is about: an input, and in it the trace, event and samples that were chosen. */
#pragma once

#include "analyzer/amount.h"
#include "analyzer/grouping.h"
#include "analyzer/inventory.h"

struct tl_subject {
	/* What the counting needs. */
	sqlite3 *db;
	const struct tl_stored_trace *trace;
	const struct tl_stored_event *event; /* NULL for all */
	struct tl_cpu_time cpu_time;
	const struct tl_filter *filter;
	struct tl_keys keys;
	size_t limit; /* of rows; 0 for all */
	struct tl_progress *progress;

	/* What else a question may need. */
	const struct tl_request *request;
	const void *options;   /* its own; in a report they are not the request's */
	const char *input;     /* its name */
	struct tl_words paths; /* that were opened for it; borrowed */
	const struct tl_inventory *inventory;
	const struct tl_baseline *baseline; /* an earlier recording to compare with, or NULL */
	bool is_baseline;		    /* it is the earlier side of `diff` */
	bool ignores_samples;		    /* as in its question */
	struct tl_chapter *chapter;	    /* in a report */
};

/* The same samples by one key. */
static inline struct tl_subject tl_subject_by(const struct tl_subject *subject, enum tl_key key,
					      size_t limit)
{
	struct tl_subject regrouped = *subject;
	regrouped.keys.items[0] = key;
	regrouped.keys.count = 1;
	regrouped.keys.fields.count = 0;
	regrouped.limit = limit;
	return regrouped;
}

/* A scan of the subject's samples, in the detail that its keys need. */
static inline struct tl_scan tl_subject_scan(const struct tl_subject *subject, void *context)
{
	return (struct tl_scan){
		.db = subject->db,
		.trace = subject->trace->id,
		.event = subject->event ? subject->event->id : 0,
		.is_time = subject->event && tl_is_timed(subject->event),
		.cpu_time = subject->cpu_time,
		.filter = subject->filter,
		.detail = tl_keys_detail(&subject->keys),
		.fields = { .keys = subject->keys.fields },
		.inlined = subject->keys.inlined,
		.progress = subject->progress,
		.context = context,
	};
}
