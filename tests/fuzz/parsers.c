/* The harnesses that call one parser directly. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analyzer/doctor/doctor.h"
#include "analyzer/doctor/log_checks.h"
#include "analyzer/topdown/expression.h"
#include "analyzer/topdown/vendor.h"
#include "base/lines.h"
#include "formats/perf/tracepoints.h"
#include "formats/spe/access.h"
#include "formats/store/query.h"
#include "symbols/go_table.h"
#include "tests/fuzz/targets.h"

static void must_be_json(sqlite3 *db, struct tl_text *json)
{
	struct tl_query query = tl_query_start(db, "SELECT json_valid(?)");
	sqlite3_bind_text(query.statement, 1, json->bytes, -1, SQLITE_STATIC);
	if (!tl_query_next(&query) || !tl_query_integer(&query, 0))
		abort();
	must(tl_query_finish(&query));
	tl_text_clear(json);
}

/* Tracing data, which is then read as a sample of each of its tracepoints. */
void fuzz_tracepoints(struct tl_cursor input)
{
	static sqlite3 *db;
	struct tl_tracepoints tracepoints = { 0 };
	struct tl_text json = { 0 };
	bool damaged;
	if (!db && sqlite3_open(":memory:", &db) != SQLITE_OK)
		abort();
	must(tl_tracepoints_add_section(&tracepoints, input, &damaged));
	for (size_t i = 0; i < tracepoints.list.count; i++) {
		tl_tracepoint_add_names(&tracepoints.list.items[i], &json);
		must_be_json(db, &json);
		tl_tracepoint_add_values(&tracepoints.list.items[i], input, &json);
		must_be_json(db, &json);
	}
	tl_text_free(&json);
	tl_tracepoints_free(&tracepoints);
}

static struct tl_error *bind_name(void *context, const char *name, uint32_t *variable)
{
	*variable = (uint32_t)strlen(name);
	return NULL;
}

static double value_of(void *context, uint32_t variable)
{
	return variable - 1.0;
}

void fuzz_expression(struct tl_cursor input)
{
	const struct tl_binding binding = { bind_name, value_of };
	struct tl_expressions expressions = { 0 };
	char *text = strndup(input.left ? (const char *)input.next : "", input.left);
	uint32_t formula;
	struct tl_error *err = tl_expression_parse(&expressions, text, &binding, &formula);
	if (!err)
		tl_expression_value(&expressions, formula, &binding);
	tl_error_free(err);
	tl_expressions_free(&expressions);
	free(text);
}

static struct tl_error *check_line(void *checker, char *line, uint64_t number)
{
	return tl_check_log_line(checker, line, number);
}

static void check_log(const struct tl_rules *rules, struct tl_cursor log)
{
	struct tl_findings findings = { 0 };
	struct tl_log_checker *checker;
	must(tl_log_checker_create(rules, &checker));
	struct tl_lines lines = { .visit = check_line, .context = checker };
	must(tl_check_log(checker, "a", (struct tl_origin){ 0 }));
	must(tl_lines_feed(&lines, log.next, log.left));
	must(tl_lines_finish(&lines));
	must(tl_log_checker_finish(checker, &findings));
	tl_findings_arrange(&findings, rules);
	tl_log_checker_destroy(checker);
	tl_findings_free(&findings);
}

/* A run costs as much as there are rules, so most get only a part of them. */
void fuzz_logs(struct tl_cursor input)
{
	const size_t parts = 15;
	static struct tl_rules all;
	if (!all.list.count)
		must(tl_rules_init(&all));
	struct tl_rules rules = all;
	size_t part = input.left % (parts + 1);
	if (part < parts) {
		rules.list.items += part * all.list.count / parts;
		rules.list.count =
			(part + 1) * all.list.count / parts - part * all.list.count / parts;
	}
	check_log(&rules, input);
}

/* A file of rules, which is then applied to itself as a log. Few pay for our own findings. */
void fuzz_rules(struct tl_cursor input)
{
	struct tl_rules rules = { 0 };
	if (input.left % 16 == 0)
		must(tl_rules_parse(&rules, tl_built_in_rules));
	struct tl_error *err = tl_rules_parse(
		&rules,
		&(struct tl_rule_file){ .name = "a", .bytes = input.next, .size = input.left });
	if (!err)
		check_log(&rules, input);
	tl_error_free(err);
	tl_rules_free(&rules);
}

void fuzz_metrics(struct tl_cursor input)
{
	struct tl_vendor_file file = { 0 };
	struct tl_sheet sheet = { 0 };
	char path[32];
	int fd = memfd_create("metrics", 0);
	must(tl_write_at(fd, 0, input.next, input.left));
	snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
	struct tl_error *err = tl_vendor_read(path, &file);
	tl_error_free(err ? err : tl_vendor_define(&file, TL_CORE_ANY, &sheet));
	tl_sheet_free(&sheet);
	tl_vendor_free(&file);
	close(fd);
}

void fuzz_go(struct tl_cursor input)
{
	struct tl_go_table table;
	struct tl_go_line line;
	tl_go_table_parse(input, &table);
	for (size_t i = 0; i < table.count; i++) {
		struct tl_symbol function = tl_go_function(&table, i);
		must(tl_go_line_at(&table, function.offset + function.size / 2, &line));
		if ((function.name && !*function.name) || (line.file && !*line.file))
			abort();
	}
	tl_go_table_free(&table);
}

static struct tl_error *sum_spe_record(void *context, const struct tl_spe_record *record)
{
	const uint64_t neoverse_n1 = 0x410fd0c0;
	struct tl_access access = { 0 };
	struct tl_spe_dialect dialect = { .sources = tl_spe_sources_of(neoverse_n1) };
	tl_spe_access_decode(record, dialect, &access);
	*(uint64_t *)context += record->pc + record->end + access.address + access.level;
	return NULL;
}

/* The records must not depend on the pieces in which a buffer comes. */
void fuzz_spe(struct tl_cursor input)
{
	uint64_t sums[2] = { 0 };
	struct tl_spe_decoder whole = { .visit = sum_spe_record, .context = &sums[0] },
			      pieces = { .visit = sum_spe_record, .context = &sums[1] };
	must(tl_spe_feed(&whole, input, true));
	while (input.left) {
		struct tl_cursor piece = tl_cursor_take(&input, TL_MIN(input.left, (size_t)7));
		must(tl_spe_feed(&pieces, piece, !input.left));
	}
	if (sums[0] != sums[1] || whole.skipped != pieces.skipped)
		abort();
}
