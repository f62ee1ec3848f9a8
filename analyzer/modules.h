/* Which modules have names for their samples, from which file, or why not. */
#pragma once

#include "analyzer/subject.h"

#define TL_MODULES_DETAIL (TL_DETAIL_NAMES | TL_DETAIL_CALLERS)

struct tl_module_list {
	size_t modules; /* that are in some stack, before the limit */
	int64_t samples, named_samples, cut_for_binary;
	struct tl_table table;
};

/* Over all events, unless the subject has one. The table is to be freed on failure too. */
struct tl_error *tl_list_modules(const struct tl_subject *subject, struct tl_module_list *list);
/* Whether the kernel has no names because the image at hand is of another build. */
struct tl_error *tl_kernel_is_mismatched(const struct tl_subject *subject, bool *mismatched);
