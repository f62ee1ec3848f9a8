/* Reads back the logs that a store keeps. */
#pragma once

#include "formats/store/query.h"

/* Visits each line of each log, as struct tl_lines does. */
struct tl_error *tl_store_read_logs(sqlite3 *db,
				    struct tl_error *(*visit)(void *context, const char *file,
							      char *line, uint64_t number),
				    void *context);
