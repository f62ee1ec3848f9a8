#include "formats/store/chunk.h"

#include <stdio.h>

struct tl_error *tl_inconsistent_store(void)
{
	return tl_error_new(TL_E_CORRUPT, "the store's rows do not fit together: it was damaged or "
					  "edited; import the trace again");
}

struct tl_error *tl_expect_next_id(int64_t *first, size_t count, int64_t id)
{
	if (!count)
		*first = id;
	return (uint64_t)id - (uint64_t)*first == count ? NULL : tl_inconsistent_store();
}

struct tl_error *tl_store_visit_chunks(sqlite3 *db, int64_t trace,
				       struct tl_error *(*visit)(void *context,
								 const struct tl_chunk *chunk),
				       void *context)
{
	int64_t last_seen[TL_RANGE_COUNT] = { 0 };
	struct tl_query query =
		tl_query_with(db, "SELECT * FROM chunk WHERE trace_id = ? ORDER BY id", trace);
	while (tl_query_next(&query)) {
		struct tl_chunk chunk;
		bool overlaps = false; /* which would count samples twice */
		for (int range = 0; range < TL_RANGE_COUNT; range++) {
			chunk.first[range] = tl_query_integer(&query, 2 + 2 * range);
			chunk.last[range] = tl_query_integer(&query, 3 + 2 * range);
			overlaps |= chunk.last[range] && chunk.first[range] <= last_seen[range];
			last_seen[range] = TL_MAX(chunk.last[range], last_seen[range]);
		}
		query.err = overlaps ? tl_inconsistent_store() : visit(context, &chunk);
	}
	return tl_query_finish(&query);
}

struct tl_query tl_chunk_rows(sqlite3 *db, const struct tl_chunk *chunk, enum tl_range range,
			      const char *select, const char *condition)
{
	char sql[640];
	snprintf(sql, sizeof sql, "%s WHERE id BETWEEN ? AND ? %s ORDER BY id", select, condition);
	return tl_query_with(db, sql, chunk->first[range], chunk->last[range]);
}
