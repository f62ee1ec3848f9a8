#include "analyzer/narrowing.h"

#include "analyzer/choose.h"
#include "analyzer/request/request.h"
#include "base/text.h"

/* 0 if the file is neither the trace, nor in it, nor in or below its folder. */
static size_t nearness(const struct tl_stored_trace *trace, const char *file)
{
	size_t length = strlen(trace->name),
	       folder = (size_t)(tl_base_name(trace->name) - trace->name);
	if (tl_starts_with(file, trace->name) && (!file[length] || file[length] == '/'))
		return length + 1;
	return strncmp(file, trace->name, folder) == 0 ? folder + 1 : 0;
}

bool tl_file_goes_with(const struct tl_inventory *inventory, const struct tl_stored_trace *trace,
		       const char *file)
{
	size_t own = file ? nearness(trace, file) : 0;
	for (size_t i = 0; i < inventory->traces.count; i++)
		if (&inventory->traces.items[i] != trace &&
		    (!own || nearness(&inventory->traces.items[i], file) >= own))
			return false;
	return true;
}

bool tl_inventory_has_file(const struct tl_inventory *inventory, const char *file)
{
	return !inventory->whole ||
	       tl_file_goes_with(inventory->whole, inventory->traces.items, file);
}

static struct tl_error *narrow_to(const struct tl_inventory *whole,
				  const struct tl_stored_trace *trace, struct tl_inventory *narrow)
{
	*narrow = (struct tl_inventory){
		.db = whole->db,
		.traces = { .items = whole->traces.items + (trace - whole->traces.items),
			    .count = 1 },
		.complete = trace->complete,
		.whole = whole,
	};
	for (size_t i = 0; i < whole->evidence.count; i++) {
		const struct tl_evidence *evidence = &whole->evidence.items[i];
		if (!tl_inventory_has_file(narrow, evidence->file))
			continue;
		narrow->complete &= !tl_evidence_is_damage(evidence->kind);
		TL_TRY(tl_vec_push(&narrow->evidence, *evidence));
	}
	struct tl_query logs = tl_query_start(whole->db, "SELECT DISTINCT name FROM attachment");
	while (tl_query_next(&logs))
		narrow->logs += tl_inventory_has_file(narrow, tl_query_text(&logs, 0));
	return tl_query_finish(&logs);
}

struct tl_error *tl_narrow_to_wanted_trace(struct tl_subject *subject, struct tl_inventory *narrow)
{
	const struct tl_inventory *whole = subject->inventory;
	const struct tl_stored_trace *trace;
	if (!subject->request->trace)
		return NULL;
	TL_TRY(tl_choose_trace(whole, subject->request->trace, &trace));
	subject->inventory = narrow;
	return narrow_to(whole, trace, narrow);
}
