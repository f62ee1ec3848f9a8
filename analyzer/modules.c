#include "analyzer/modules.h"

#include "analyzer/ranking.h"
#include "analyzer/remedies.h"
#include "base/text.h"
#include "formats/store/trace_rows.h"

struct use {
	int64_t samples, named;
	int64_t weight, named_weight; /* what shares are of */
	bool calls;
	unsigned runtimes; /* a bit for each that generated some of its unnamed code */
	bool has_kernel_samples;
};

struct tally {
	struct tl_scan scan;
	struct tl_remedies remedies;
	bool by_period;
	TL_VEC(struct use) modules;
	TL_VEC(bool) walked; /* by stack */
};

static struct tl_error *begin_chunk(struct tl_scan *scan)
{
	struct tally *tally = scan->context;
	tally->walked.count = 0;
	TL_TRY(tl_vec_resize(&tally->walked, scan->stacks.nodes.count));
	TL_TRY(tl_vec_resize(&tally->modules, scan->entities.modules.count));
	TL_TRY(tl_remedies_begin_chunk(&tally->remedies, scan));
	for (uint32_t i = 0; i < scan->stacks.locations.count; i++) {
		const struct tl_scan_location *location = &scan->stacks.locations.items[i];
		enum tl_remedy remedy = tl_remedy_at(&tally->remedies, i);
		if (location->function == TL_NO_POSITION && remedy && remedy < TL_REMEDY_BINARIES)
			tally->modules.items[location->module].runtimes |= 1U << remedy;
	}
	return NULL;
}

static struct tl_error *visit(struct tl_scan *scan, const struct tl_weight *weight)
{
	struct tally *tally = scan->context;
	const struct tl_scan_location *locations = scan->stacks.locations.items,
				      *leaf = &locations[weight->location];
	const struct tl_scan_stack *nodes = scan->stacks.nodes.items;
	struct use *use = &tally->modules.items[leaf->module];
	int64_t amount = tally->by_period ? weight->period : weight->samples;
	use->samples += weight->samples;
	use->weight += amount;
	use->has_kernel_samples |= weight->mode == TL_MODE_KERNEL;
	if (leaf->function != TL_NO_POSITION) {
		use->named += weight->samples;
		use->named_weight += amount;
	}
	for (uint32_t at = weight->stack; at != TL_NO_POSITION && !tally->walked.items[at];
	     at = nodes[at].parent)
		tally->walked.items[at] =
			tally->modules.items[locations[nodes[at].location].module].calls = true;
	return NULL;
}

static int most_sampled_first(const void *left, const void *right, void *context)
{
	const struct tally *tally = context;
	const struct use *uses = tally->modules.items;
	const struct tl_entities *entities = &tally->scan.entities;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	if (uses[a].weight != uses[b].weight)
		return TL_ORDER(uses[b].weight, uses[a].weight);
	if (uses[a].calls != uses[b].calls)
		return TL_ORDER(uses[b].calls, uses[a].calls);
	return strcmp(tl_names_text(&entities->names, entities->modules.items[a].name),
		      tl_names_text(&entities->names, entities->modules.items[b].name));
}

enum {
	NAME,
	PATH,
	BUILD_ID,
	SYMBOLS,
	SYMBOL_FILE,
	KIND,
	GUEST,
	ADDRESS
};

static const char *ask_runtimes(unsigned runtimes, struct tl_arena *strings)
{
	const char *text = "generated code";
	for (enum tl_runtime runtime = 0; runtime < TL_RUNTIME_COUNT; runtime++)
		if (runtimes >> runtime & 1)
			text = tl_arena_format(strings, "%s; %s", text,
					       tl_remedy_words[runtime].brief);
	return text;
}

static const char *why_unnamed(const struct tl_query *module, enum tl_symbols symbols,
			       const struct use *use)
{
	int64_t kind = tl_query_integer(module, KIND);
	bool is_kernel = kind == TL_BINARY_KERNEL || kind == TL_BINARY_KERNEL_MODULE;
	if (strcmp(tl_query_text_or(module, NAME, ""), TL_UNKNOWN_MODULE) == 0)
		return use->has_kernel_samples ? "no mapping was recorded for these addresses; for "
						 "the kernel's, record with kernel.kptr_restrict=0"
					       : "no mapping was recorded for these addresses";
	if (kind == TL_BINARY_ANONYMOUS)
		return "generated code; needs perf-PID.map or jit-PID.dump";
	if (kind == TL_BINARY_OPAQUE)
		return "the recording does not say how it was mapped";
	if (symbols == TL_SYMBOLS_MISMATCH && kind == TL_BINARY_FILE &&
	    !tl_query_text(module, BUILD_ID))
		return "another file ran at this path, as in a container; give that root with "
		       "--symbols";
	if (symbols == TL_SYMBOLS_MISMATCH)
		return "the file of this name is another build";
	if (is_kernel && tl_query_integer(module, GUEST))
		return "needs --guest-kallsyms";
	if (kind == TL_BINARY_KERNEL && !tl_query_integer(module, ADDRESS))
		return "its addresses were hidden; needs --kallsyms from the same boot";
	if (is_kernel)
		return kind == TL_BINARY_KERNEL ? "needs --kallsyms or --vmlinux"
						: "needs --kallsyms, or its .ko in --symbols";
	return tl_query_text(module, BUILD_ID) ? "not found; give it with --symbols"
					       : "no build id was recorded; give it with --symbols";
}

static struct tl_error *add_row(const struct tally *tally, uint32_t position,
				struct tl_table *table)
{
	const struct use *use = &tally->modules.items[position];
	int64_t whole = tally->by_period ? tally->scan.total_period : tally->scan.total_samples;
	struct tl_query module = tl_query_with(tally->scan.db,
					       "SELECT name, path, build_id, symbols, symbol_file, "
					       "kind, guest, address FROM module WHERE id = ?",
					       tally->scan.entities.first_module + position);
	if (tl_query_next(&module)) {
		enum tl_symbols symbols = tl_symbols_named(tl_query_text_or(&module, SYMBOLS, ""));
		const char *file = tl_query_text(&module, SYMBOL_FILE);
		const char *reason = NULL, *origin = file ? file : "the recording itself";
		bool has_names = symbols == TL_SYMBOLS_VERIFIED || symbols == TL_SYMBOLS_UNVERIFIED;
		if (use->runtimes && (!has_names || use->named < use->samples / 2))
			reason = ask_runtimes(use->runtimes, &table->strings);
		else if (!has_names || (tl_query_integer(&module, KIND) == TL_BINARY_ANONYMOUS &&
					use->named < use->samples / 2))
			reason = why_unnamed(&module, symbols, use);
		else if (file && use->named < use->samples / 2)
			reason = "stripped; needs its debug file";
		if (reason)
			origin = file ? tl_arena_format(&table->strings, "%s: %s", file, reason)
				      : reason;
		TL_TABLE_ADD(
			table,
			tl_real_if(whole, 100 * (double)use->weight / (double)TL_MAX(whole, 1)),
			tl_integer(use->samples), tl_integer(use->named),
			tl_real_if(use->weight, 100 * (double)use->named_weight /
							(double)TL_MAX(use->weight, 1)),
			tl_string(tl_query_text(&module, NAME)),
			tl_string(tl_query_text(&module, PATH)),
			tl_string(tl_query_text(&module, BUILD_ID)),
			tl_string(tl_symbols_name(symbols)), tl_string(file), tl_string(reason),
			tl_string(origin));
	}
	return tl_query_finish(&module);
}

struct tl_error *tl_list_modules(const struct tl_subject *subject, struct tl_module_list *list)
{
	static const struct tl_column columns[] = {
		{ "percent", "Share", TL_COLUMN_PERCENT },
		{ "samples" },
		{ "named_samples" },
		{ "named_percent", "Named", TL_COLUMN_PERCENT },
		{ "module", "Module", TL_COLUMN_NAME },
		{ "path" },
		{ "build_id", "Build id" },
		{ "status", "Status" },
		{ "file" },
		{ "reason" },
		{ "origin", "File used, or why none", TL_COLUMN_NAME },
	};
	struct tally tally = { .scan = tl_subject_scan(subject, &tally),
			       .remedies = { .trace = subject->trace },
			       .by_period = subject->event && subject->event->is_summed };
	struct tl_ranking ranking = { 0 };
	tally.scan.detail = TL_MODULES_DETAIL;
	tally.scan.begin_chunk = begin_chunk;
	tally.scan.visit = visit;
	struct tl_error *err = tl_scan_run(&tally.scan);
	*list = (struct tl_module_list){ .samples = tally.scan.total_samples,
					 .cut_for_binary = tally.scan.cut_samples[TL_CUT_BINARY] };
	tl_table_add_columns(&list->table, columns, TL_COUNT(columns));
	for (size_t i = 0; i < tally.modules.count; i++) {
		list->modules += tally.modules.items[i].calls;
		list->named_samples += tally.modules.items[i].named;
	}
	if (!err)
		err = tl_rank(tally.modules.count, subject->limit, most_sampled_first, &tally,
			      &ranking);
	for (size_t i = 0; i < TL_MIN(ranking.count, list->modules) && !err; i++)
		err = add_row(&tally, ranking.rows[i], &list->table);
	free(ranking.rows);
	tl_vec_free(&tally.modules);
	tl_vec_free(&tally.walked);
	tl_remedies_free(&tally.remedies);
	tl_scan_free(&tally.scan);
	return tl_error_first(err, tl_table_check(&list->table));
}

struct tl_error *tl_kernel_is_mismatched(const struct tl_subject *subject, bool *mismatched)
{
	struct tl_query query =
		tl_query_with(subject->db,
			      "SELECT 1 FROM module WHERE " TL_OF_TRACE_SQL(
				      "module") " AND kind = ?2 AND symbols = 'mismatch'",
			      subject->trace->id, TL_BINARY_KERNEL);
	*mismatched = tl_query_next(&query);
	return tl_query_finish(&query);
}
