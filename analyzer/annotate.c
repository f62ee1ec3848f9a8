#include "analyzer/annotate.h"

#include <inttypes.h>
#include <stdio.h>

#include "analyzer/disassembly.h"
#include "analyzer/ranking.h"

/* The hot loop is the shortest that has this share of the hottest loop's samples. */
#define NEARLY_ALL 0.8
#define MIN_LOOP_PERCENT 25

struct sum {
	int64_t samples, period;
};

struct spot {
	uint64_t key[2]; /* function and offset */
	struct sum sum;
};

struct tally {
	struct tl_scan scan;
	const char *name;
	TL_MAP(struct spot) spots;
	TL_VEC(struct sum) functions;
};

struct row {
	struct sum sum;
	double before; /* the percentage in earlier rows */
	bool begins_line;
	uint32_t line; /* + 1 */
	const char *text;
};

struct target {
	uint64_t key;
	const char *name;
};

struct function {
	const struct tally *tally;
	uint32_t position;
	uint64_t offset, size; /* of the code that was kept, which may not be all */
	struct tl_annotation *annotation;
	TL_VEC(bool) starts; /* for each byte: an instruction surely begins there */
	struct tl_instructions instructions;
	TL_VEC(struct row) rows; /* and one past the last */
	TL_MAP(struct target) targets;
	size_t loop_first, loop_end;
};

static void add(struct sum *sum, struct sum more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}

static double percent(struct sum part, struct sum whole)
{
	return 100 * (whole.period ? (double)part.period / (double)whole.period
				   : (double)part.samples / (double)whole.samples);
}

static bool is_called(const struct tl_entities *entities, uint32_t function, const char *name)
{
	return strcmp(name, tl_names_text(&entities->names,
					  entities->functions.items[function].name)) == 0 ||
	       strcmp(name, tl_names_text(&entities->names,
					  entities->functions.items[function].symbol)) == 0;
}

static struct tl_error *visit(struct tl_scan *scan, const struct tl_weight *weight)
{
	struct tally *tally = scan->context;
	const struct tl_scan_location *location = &scan->stacks.locations.items[weight->location];
	uint32_t function = tl_function_around(location);
	if (function == TL_NO_POSITION ||
	    (tally->name && !is_called(&scan->entities, function, tally->name)))
		return NULL;
	uint64_t key[2] = { function, location->offset };
	struct spot *spot = tl_map_intern(&tally->spots, key, NULL);
	if (!spot)
		return tl_error_nomem();
	TL_TRY(tl_vec_resize(&tally->functions, scan->entities.functions.count));
	add(&spot->sum, (struct sum){ .samples = weight->samples, .period = weight->period });
	add(&tally->functions.items[function],
	    (struct sum){ .samples = weight->samples, .period = weight->period });
	return NULL;
}

/* The instruction that holds `address`, or SIZE_MAX if that lies before the first. */
static size_t row_at(const struct function *function, uint64_t address)
{
	const struct tl_instruction *instructions = function->instructions.items;
	size_t past = 0;
	for (size_t end = function->instructions.count; past < end;) {
		size_t middle = past + (end - past) / 2;
		if (instructions[middle].address <= address)
			past = middle + 1;
		else
			end = middle;
	}
	return past - 1;
}

static struct tl_error *add_mark(struct function *function, const struct tl_query *mark)
{
	const struct tl_entities *entities = &function->tally->scan.entities;
	struct tl_arena *strings = &function->annotation->table.strings;
	uint64_t address = (uint64_t)tl_query_integer(mark, 0);
	if (tl_query_text(mark, 3)) {
		struct target *target = tl_map_intern(&function->targets, &address, NULL);
		return target && (target->name = tl_arena_copy(strings, tl_query_text(mark, 3)))
			       ? NULL
			       : tl_error_nomem();
	}
	uint32_t line;
	size_t row = row_at(function, address);
	if (row == SIZE_MAX ||
	    !tl_optional_position(tl_query_integer(mark, 1), entities->first_line,
				  entities->lines.count, &line))
		return tl_inconsistent_store();
	function->rows.items[row] =
		(struct row){ .begins_line = true,
			      .line = line + 1,
			      .text = tl_arena_copy(strings, tl_query_text(mark, 2)) };
	function->annotation->has_lines |= line != TL_NO_POSITION;
	function->annotation->has_text |= tl_query_text(mark, 2) != NULL;
	return NULL;
}

static void spread_samples(struct function *function)
{
	const struct tally *tally = function->tally;
	struct row *rows = function->rows.items;
	for (const struct spot *spot = tally->spots.items; spot < tl_vec_end(&tally->spots);
	     spot++) {
		uint64_t within = spot->key[1] - function->offset;
		size_t row =
			spot->key[0] == function->position && within < function->size
				? row_at(function, function->instructions.items->address + within)
				: SIZE_MAX;
		if (row != SIZE_MAX)
			add(&rows[row].sum, spot->sum);
	}
	for (size_t i = 1; i < function->rows.count; i++) {
		rows[i].before =
			rows[i - 1].before +
			percent(rows[i - 1].sum, tally->functions.items[function->position]);
		if (!rows[i].begins_line) {
			rows[i].line = rows[i - 1].line;
			rows[i].text = rows[i - 1].text;
		}
	}
}

static void find_hot_loop(struct function *function)
{
	const struct row *rows = function->rows.items;
	double hottest = 0;
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < function->instructions.count; i++) {
			const struct tl_instruction *jump = &function->instructions.items[i];
			size_t first =
				jump->target && !jump->is_call && jump->target <= jump->address
					? row_at(function, jump->target)
					: SIZE_MAX;
			double share =
				first == SIZE_MAX ? 0 : rows[i + 1].before - rows[first].before;
			hottest = TL_MAX(hottest, share);
			if (pass && share >= TL_MAX(NEARLY_ALL * hottest, MIN_LOOP_PERCENT) &&
			    (!function->loop_end ||
			     i + 1 - first < function->loop_end - function->loop_first)) {
				function->loop_first = first;
				function->loop_end = i + 1;
				function->annotation->loop_percent = share;
			}
		}
	}
}

static void add_row(const struct function *function, size_t i)
{
	const struct tl_entities *entities = &function->tally->scan.entities;
	const struct tl_instruction *instruction = &function->instructions.items[i];
	const struct row *row = &function->rows.items[i];
	const struct tl_line_entity *line =
		row->line ? &entities->lines.items[row->line - 1] : &(struct tl_line_entity){ 0 };
	const struct target *target = tl_map_find(&function->targets, &instruction->target);
	const char *called = target ? target->name : NULL;
	if (!target && instruction->target == function->instructions.items->address)
		called = function->annotation->function;
	char address[24], text[256];
	snprintf(address, sizeof address, "0x%" PRIx64, instruction->address);
	snprintf(text, sizeof text, "%-*s%s",
		 *instruction->operands ? (int)TL_MAX(strlen(instruction->mnemonic) + 1, (size_t)7)
					: 0,
		 instruction->mnemonic, instruction->operands);
	TL_TABLE_ADD(
		&function->annotation->table,
		tl_real(percent(row->sum, function->tally->functions.items[function->position])),
		tl_integer(row->sum.samples), tl_integer(row->sum.period), tl_string(address),
		tl_string(text), tl_string(instruction->target ? called : NULL),
		tl_boolean(i >= function->loop_first && i < function->loop_end),
		tl_string(tl_names_text(&entities->names, line->file)),
		tl_integer_if(line->number, line->number),
		tl_string(line->depth ? tl_names_text(&entities->names,
						      entities->functions.items[line->inlined].name)
				      : NULL),
		tl_string(row->text));
}

/* Instructions begin where source lines do, and where samples fell. */
static struct tl_error *find_starts(struct function *function, const struct tl_query *stored,
				    uint64_t address)
{
	const struct tally *tally = function->tally;
	TL_TRY(tl_vec_resize(&function->starts, function->size));
	for (const struct spot *spot = tally->spots.items; spot < tl_vec_end(&tally->spots); spot++)
		if (spot->key[0] == function->position &&
		    spot->key[1] - function->offset < function->size)
			function->starts.items[spot->key[1] - function->offset] = true;
	struct tl_query marks =
		tl_query_with(stored->db, "SELECT address FROM mark WHERE id BETWEEN ? AND ?",
			      tl_query_integer(stored, 3), tl_query_integer(stored, 4));
	while (tl_query_next(&marks)) {
		uint64_t within = (uint64_t)tl_query_integer(&marks, 0) - address;
		if (within < function->size)
			function->starts.items[within] = true;
	}
	return tl_query_finish(&marks);
}

static struct tl_error *fill_table(struct function *function, const struct tl_query *stored)
{
	struct tl_table *table = &function->annotation->table;
	struct tl_value code = tl_query_value(stored, 2);
	struct tl_listing listing = { .machine = (uint32_t)tl_query_integer(stored, 0),
				      .address = (uint64_t)tl_query_integer(stored, 1),
				      .code = (const unsigned char *)code.bytes,
				      .size = code.size };
	if (code.type != TL_BLOB || !code.size || code.size > TL_MAX_LISTING)
		return tl_inconsistent_store();
	function->size = code.size;
	TL_TRY(find_starts(function, stored, listing.address));
	TL_TRY(tl_disassemble(&listing, function->starts.items, &table->strings,
			      &function->instructions));
	TL_TRY(tl_vec_resize(&function->rows, function->instructions.count + 1));
	struct tl_query marks =
		tl_query_with(stored->db,
			      "SELECT address, line_id, text, target FROM mark WHERE id BETWEEN ? "
			      "AND ? ORDER BY id",
			      tl_query_integer(stored, 3), tl_query_integer(stored, 4));
	while (tl_query_next(&marks))
		marks.err = add_mark(function, &marks);
	TL_TRY(tl_query_finish(&marks));
	spread_samples(function);
	find_hot_loop(function);
	for (size_t i = 0; i < function->instructions.count; i++)
		add_row(function, i);
	return NULL;
}

static const char *explain_missing_code(struct tl_arena *strings, const struct tl_query *stored)
{
	const char *module = tl_query_text_or(stored, 6, "?"), *build_id = tl_query_text(stored, 7);
	if (tl_query_integer(stored, 8) == TL_BINARY_OPAQUE ||
	    strcmp(module, TL_UNKNOWN_MODULE) == 0)
		return "the input has its name, but nothing that leads to its code";
	if (tl_query_integer(stored, 8) == TL_BINARY_ANONYMOUS)
		return "its code was generated while the program ran, and is not at hand; that "
		       "takes the runtime's jitdump (jit-PID.dump, in the upload or with "
		       "--symbols) and, where addresses are reused, `perf record -k mono`";
	if (tl_query_integer(stored, 9))
		return tl_arena_format(
			strings,
			"only the hottest functions keep their code; give %s with --symbols",
			module);
	if (tl_query_integer(stored, 8) == TL_BINARY_GENERATED)
		return "its code was generated while the program ran, and was not recorded";
	return tl_arena_format(
		strings, "its code is in %s%s%s, which is not at hand; give it with %s", module,
		build_id ? ", build id " : "", build_id ? build_id : "",
		tl_query_integer(stored, 8) == TL_BINARY_KERNEL ? "--vmlinux" : "--symbols");
}

static struct tl_error *annotate(const struct tally *tally, uint32_t position,
				 struct tl_annotation *annotation)
{
	static const struct tl_column columns[] = {
		{ "percent", "Share", TL_COLUMN_SHARE },
		{ "samples", "Samples", TL_COLUMN_COUNT },
		{ "period" },
		{ "address", "Address" },
		{ "instruction", "Instruction" },
		{ "target", "Target" },
		{ "hot_loop" },
		{ "file" },
		{ "line", "Line" },
		{ "inlined" },
		{ "source", "Source" },
	};
	const struct tl_entities *entities = &tally->scan.entities;
	struct tl_arena *strings = &annotation->table.strings;
	struct function function = { .tally = tally,
				     .position = position,
				     .annotation = annotation };
	tl_table_add_columns(&annotation->table, columns, TL_COUNT(columns));
	annotation->function = tl_arena_copy(
		strings, tl_names_text(&entities->names, entities->functions.items[position].name));
	annotation->symbol =
		tl_arena_copy(strings, tl_names_text(&entities->names,
						     entities->functions.items[position].symbol));
	annotation->samples = tally->functions.items[position].samples;
	annotation->percent = tl_scan_percent(&tally->scan, annotation->samples,
					      tally->functions.items[position].period);
	struct tl_query stored =
		tl_query_with(tally->scan.db,
			      "SELECT l.machine, l.address, l.code, l.first_mark, l.last_mark, "
			      "f.offset, m.name, m.build_id, m.kind, "
			      "EXISTS (SELECT 1 FROM listing o JOIN function g ON g.id = "
			      "o.function_id WHERE g.module_id = m.id) "
			      "FROM function f JOIN module m ON m.id = f.module_id LEFT JOIN "
			      "listing l ON l.function_id = f.id WHERE f.id = ?",
			      entities->first_function + position);
	if (tl_query_next(&stored)) {
		function.offset = (uint64_t)tl_query_integer(&stored, 5);
		annotation->is_generated = tl_query_integer(&stored, 8) == TL_BINARY_ANONYMOUS;
		annotation->module = tl_arena_copy(strings, tl_query_text_or(&stored, 6, "?"));
		if (tl_query_value(&stored, 2).type == TL_NULL)
			annotation->missing = explain_missing_code(strings, &stored);
		else
			stored.err = fill_table(&function, &stored);
	}
	tl_vec_free(&function.instructions);
	tl_vec_free(&function.rows);
	tl_vec_free(&function.starts);
	tl_map_free(&function.targets);
	struct tl_error *err = tl_query_finish(&stored);
	if (err && err->code == TL_E_NO_ANSWER) {
		annotation->missing = tl_arena_copy(strings, err->message);
		tl_error_free(err);
		err = NULL;
	}
	err = tl_error_first(err, tl_table_check(&annotation->table));
	return err || annotation->module ? err : tl_inconsistent_store();
}

static int hottest_first(const void *left, const void *right, void *context)
{
	const struct tally *tally = context;
	const struct tl_entities *entities = &tally->scan.entities;
	uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
	const struct sum *a = &tally->functions.items[i], *b = &tally->functions.items[j];
	if (a->period != b->period || a->samples != b->samples)
		return a->period != b->period ? TL_ORDER(b->period, a->period)
					      : TL_ORDER(b->samples, a->samples);
	return strcmp(tl_names_text(&entities->names, entities->functions.items[i].symbol),
		      tl_names_text(&entities->names, entities->functions.items[j].symbol));
}

struct tl_error *tl_annotate(const struct tl_subject *subject, const char *name, size_t limit,
			     struct tl_annotations *annotations)
{
	struct tally tally = { .scan = tl_subject_scan(subject, &tally), .name = name };
	struct tl_ranking ranking = { 0 };

	tally.scan.detail = TL_ANNOTATE_DETAIL;
	tally.scan.inlined = false;
	tally.scan.visit = visit;
	*annotations = (struct tl_annotations){ 0 };
	struct tl_error *err = tl_scan_run(&tally.scan);
	if (!err)
		err = tl_rank(tally.functions.count, limit, hottest_first, &tally, &ranking);
	for (size_t i = 0;
	     !err && i < ranking.count && tally.functions.items[ranking.rows[i]].samples; i++) {
		err = tl_vec_push(annotations, (struct tl_annotation){ 0 });
		if (!err)
			err = annotate(&tally, ranking.rows[i], &annotations->items[i]);
	}
	for (size_t i = 0; !err && i < tally.functions.count; i++)
		annotations->left_out += tally.functions.items[i].samples != 0;
	annotations->left_out -= err ? 0 : annotations->count;
	free(ranking.rows);
	tl_map_free(&tally.spots);
	tl_vec_free(&tally.functions);
	tl_scan_free(&tally.scan);
	return err;
}

void tl_annotations_free(struct tl_annotations *annotations)
{
	for (size_t i = 0; i < annotations->count; i++)
		tl_table_free(&annotations->items[i].table);
	tl_vec_free(annotations);
}
