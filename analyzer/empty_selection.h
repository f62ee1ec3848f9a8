#pragma once
/* Why a scan found no samples. */

#include "analyzer/document.h"
#include "analyzer/subject.h"

/* Sets `*reason` if a filter asks for what no sample has, and else to NULL. */
struct tl_error *tl_find_blind_filter(const struct tl_subject *subject, const char **reason);

/* Tells people that there are none, and everyone of such a filter. */
struct tl_error *tl_explain_empty_selection(struct tl_document *document,
					    const struct tl_subject *subject);
