#include "cli/views/findings.h"

#include "base/text.h"

/* A symptom goes away with its first cause, which is the nearest before it that has none. */
static const char *fix_of(const struct tl_finding *finding)
{
	while (finding->cause)
		finding--;
	return finding->fix;
}

static void add_clue(struct tl_text *text, const struct tl_clue *clue)
{
	tl_text_add(text, clue->text);
	if (clue->repeats > 1)
		tl_text_format(text, " (%s times)", tl_grouped(clue->repeats).text);
}

static const char *evidence_lines(const struct tl_finding *finding, const char *separator,
				  struct tl_text *text)
{
	int64_t unlisted = finding->count;
	tl_text_clear(text);
	for (size_t i = 0; i < finding->listed; i++) {
		tl_text_separate(text, separator);
		add_clue(text, &finding->evidence[i]);
		unlisted -= finding->evidence[i].repeats;
	}
	if (unlisted)
		tl_text_format(text, "%sand %s more", separator, tl_grouped(unlisted).text);
	return tl_text_string(text);
}

struct tl_error *json_findings(struct json *json, const struct tl_findings *findings)
{
	struct tl_text text = { 0 };
	json_open(json, "findings", '[');
	for (size_t f = 0; f < findings->list.count; f++) {
		const struct tl_finding *finding = &findings->list.items[f];
		json_open(json, NULL, '{');
		json_value(json, "id", tl_string(finding->kind->id));
		json_value(json, "severity", tl_string(tl_severity_names[finding->severity]));
		json_value(json, "summary", tl_string(finding->summary));
		json_value(json, "caused_by",
			   tl_string(finding->cause ? finding->cause->id : NULL));
		json_value(json, "count", tl_integer(finding->count));
		json_open(json, "evidence", '[');
		for (size_t i = 0; i < finding->listed; i++) {
			tl_text_clear(&text);
			add_clue(&text, &finding->evidence[i]);
			json_value(json, NULL, tl_string(tl_text_string(&text)));
		}
		json_close(json, ']');
		json_value(json, "fix", tl_string(fix_of(finding)));
		json_close(json, '}');
	}
	json_close(json, ']');
	return tl_text_finish(&text);
}

static struct tl_error *print_csv(const struct tl_findings *findings, struct tl_text *text)
{
	static const struct tl_column columns[] = { { "id" },	     { "severity" }, { "summary" },
						    { "caused_by" }, { "evidence" }, { "fix" } };
	struct tl_table table = { 0 };
	tl_table_add_columns(&table, columns, TL_COUNT(columns));
	for (size_t i = 0; i < findings->list.count; i++) {
		const struct tl_finding *finding = &findings->list.items[i];
		TL_TABLE_ADD(&table, tl_string(finding->kind->id),
			     tl_string(tl_severity_names[finding->severity]),
			     tl_string(finding->summary),
			     tl_string(finding->cause ? finding->cause->id : NULL),
			     tl_string(evidence_lines(finding, " | ", text)),
			     tl_string(fix_of(finding)));
	}
	struct tl_error *err = tl_table_check(&table);
	err = err ? err : csv_renderer.table(&table, false);
	tl_table_free(&table);
	return tl_error_first(err, tl_text_finish(text));
}

struct tl_error *print_findings(const struct renderer *renderer, const struct tl_findings *findings)
{
	struct tl_text text = { 0 };
	if (renderer == &csv_renderer)
		return print_csv(findings, &text);
	if (!findings->list.count)
		renderer->heading("Nothing wrong was found.");
	for (size_t i = 0; i < findings->list.count; i++) {
		const struct tl_finding *finding = &findings->list.items[i];
		if (finding->cause) {
			struct tl_text symptom = { 0 };
			tl_text_format(&symptom, "%s (%s, %s)\n%s", finding->summary,
				       tl_severity_names[finding->severity], finding->kind->id,
				       evidence_lines(finding, "\n", &text));
			renderer->field("As a result", tl_text_string(&symptom));
			text.failed |= symptom.failed;
			tl_text_free(&symptom);
			continue;
		}
		say(renderer->heading, "%s: %s (%s)", tl_severity_names[finding->severity],
		    finding->summary, finding->kind->id);
		renderer->field("Evidence", evidence_lines(finding, "\n", &text));
		renderer->field("Fix", finding->fix);
	}
	return tl_text_finish(&text);
}
