/* What all questions about samples have in common. */
#pragma once

#include "analyzer/grouping.h"
#include "analyzer/inventory.h"

struct tl_question {
	sqlite3 *db;
	const struct tl_stored_trace *trace;
	const struct tl_filter *filter;
	struct tl_keys keys;
	size_t limit; /* of rows; 0 for all */
	struct tl_progress *progress;
};

/* A scan of the question's samples, in the detail that its keys need. */
static inline struct tl_scan tl_question_scan(const struct tl_question *question, void *context)
{
	return (struct tl_scan){
		.db = question->db,
		.trace = question->trace->id,
		.filter = question->filter,
		.detail = tl_keys_detail(&question->keys),
		.inlined = question->keys.inlined,
		.progress = question->progress,
		.context = context,
	};
}
