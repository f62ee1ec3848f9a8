/* The ratios that people read off a trace's counts first: IPC and miss rates. */
#pragma once

#include "analyzer/inventory.h"
#include "analyzer/table.h"

/* A row for each that the counted events give. `table` is to be freed on failure too. */
struct tl_error *tl_rates(sqlite3 *db, const struct tl_stored_trace *trace, struct tl_table *table);
