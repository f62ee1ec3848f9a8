/* One of several traces, without what tells of the others: they may be another customer's. */
#pragma once

#include "analyzer/subject.h"

/* Whether a log or other file lies nearer to this trace than to any other. `file` may be NULL. */
bool tl_file_goes_with(const struct tl_inventory *inventory, const struct tl_stored_trace *trace,
		       const char *file);

/* With --trace, fills the zeroed `narrow` and makes it the subject's inventory. It borrows all but
 * its evidence, which is to be freed on failure too. */
struct tl_error *tl_narrow_to_wanted_trace(struct tl_subject *subject, struct tl_inventory *narrow);

/* Whether the inventory, narrowed or not, has this log. */
bool tl_inventory_has_file(const struct tl_inventory *inventory, const char *file);
