/* The events of traces as a table. */
#pragma once

#include "analyzer/inventory.h"
#include "analyzer/table.h"

/* With `named`, each row starts with its trace. `table` is to be freed on failure too. */
struct tl_error *tl_list_events(const struct tl_stored_trace *traces, size_t count, bool named,
				struct tl_table *table);
