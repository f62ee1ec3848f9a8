#include "cli/views/memory.h"

#include "base/text.h"
#include "cli/input.h"

enum {
	LINES_IN_DETAIL = 3,
	USERS_SHOWN = 16
};

void json_memory(struct json *json, const struct tl_memory *memory)
{
	json_value(json, "samples", tl_integer(memory->samples));
	json_value(json, "loads", tl_integer(memory->loads));
	json_value(json, "stores", tl_integer(memory->stores));
	json_value(json, "tlb_misses", tl_integer(memory->tlb_misses));
	json_value(json, "locked", tl_integer(memory->locked));
	json_value(json, "hitm", tl_integer(memory->hitms));
	json_value(json, "only_slow_loads", tl_boolean(memory->only_slow_loads));
	json_table(json, "rows", &memory->rows);
	json_table(json, "levels", &memory->levels);
	json_table(json, "histogram", &memory->histogram);
}

struct tl_error *print_memory(const struct renderer *renderer, bool by_keys,
			      const struct tl_memory *memory)
{
	say(renderer->heading, "Memory samples: %s of loads, %s of stores",
	    tl_grouped(memory->loads).text, tl_grouped(memory->stores).text);
	say(renderer->paragraph,
	    "TLB misses: %s. Locked: %s. Hits on another core's modified line: %s%s.",
	    tl_grouped(memory->tlb_misses).text, tl_grouped(memory->locked).text,
	    tl_grouped(memory->hitms).text, memory->hitms ? " (see --contention)" : "");
	if (memory->only_slow_loads)
		renderer->paragraph("This event records only loads above a latency threshold, so "
				    "the shares are of slow loads.");
	TL_TRY(renderer->table(by_keys ? &memory->rows : &memory->levels, false));
	if (by_keys)
		print_rows_left(renderer, tl_table_rows(&memory->rows), memory->groups);
	else if (memory->histogram.cells.count && renderer != &csv_renderer)
		return renderer->table(&memory->histogram, false);
	return NULL;
}

void json_contention(struct json *json, const struct tl_contention *contention)
{
	json_value(json, "samples", tl_integer(contention->samples));
	json_value(json, "hitm", tl_integer(contention->hitms));
	json_open(json, "rows", '[');
	for (size_t i = 0; i < contention->users.count; i++) {
		json_open(json, NULL, '{');
		json_cells(json, &contention->lines, i);
		json_table(json, "accesses", &contention->users.items[i]);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static const char *advice(struct tl_value sharing)
{
	if (sharing.type == TL_NULL)
		return "the thread on the other side was not sampled, so there is no verdict";
	if (strcmp(sharing.bytes, "true") == 0)
		return "true sharing. Threads use the same data; write it less often, or keep a "
		       "copy per thread";
	return "false sharing. Threads use different data in one line; pad or align it to 64 bytes";
}

struct tl_error *print_contention(const struct renderer *renderer, bool whole,
				  const struct tl_contention *contention)
{
	say(renderer->heading,
	    "%s of %s memory samples hit a line that another core had modified (HITM)",
	    tl_grouped(contention->hitms).text, tl_grouped(contention->samples).text);
	if (!contention->users.count && renderer != &csv_renderer)
		return NULL;
	TL_TRY(renderer->table(&contention->lines, false));
	print_rows_left(renderer, contention->users.count, contention->groups);
	for (size_t i = 0; renderer != &csv_renderer && i < contention->users.count &&
			   (i < LINES_IN_DETAIL || whole);
	     i++) {
		struct tl_table users = contention->users.items[i];
		size_t all = tl_table_rows(&users);
		say(renderer->heading, "%s: %s.",
		    tl_table_cell(&contention->lines, i, "cacheline").bytes,
		    advice(tl_table_cell(&contention->lines, i, "sharing")));
		if (!whole)
			users.cells.count = TL_MIN(all, (size_t)USERS_SHOWN) * users.columns.count;
		TL_TRY(renderer->table(&users, false));
		print_rows_left(renderer, tl_table_rows(&users), all);
	}
	return NULL;
}
