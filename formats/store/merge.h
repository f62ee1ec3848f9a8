/* Adding one store's traces to another. */
#pragma once

#include "base/progress.h"
#include "formats/store/query.h"

/* One transaction: on failure `into` is as it was, if it has a journal. */
struct tl_error *tl_store_merge(sqlite3 *into, sqlite3 *from, struct tl_progress *progress);
