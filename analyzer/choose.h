/* Which trace and event a question is about. An error lists what there is to choose from. */
#pragma once

#include "analyzer/inventory.h"

/* `wanted` is a name or the end of one, or NULL where there must be only one trace. */
struct tl_error *tl_choose_trace(const struct tl_inventory *inventory, const char *wanted,
				 const struct tl_stored_trace **trace);
/* `wanted` is a name or an id, or NULL for the event that best shows where the time goes. */
struct tl_error *tl_choose_event(const struct tl_stored_trace *trace, const char *wanted,
				 const struct tl_stored_event **event);
/* `wanted` is a name, a symbol, or a part of only one name. The caller frees `*name`. */
struct tl_error *tl_choose_function(sqlite3 *db, const struct tl_stored_trace *trace,
				    const char *wanted, char **name);
/* Fails, with the likely cause, if the trace has no samples. */
struct tl_error *tl_require_samples(const struct tl_stored_trace *trace);
/* For a scan that found none. */
TL_NEVER_NULL struct tl_error *tl_no_samples_of(const struct tl_stored_event *event);
