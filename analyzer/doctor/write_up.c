#include "analyzer/doctor/write_up.h"

#define NOTHING_TO_CHECK "There was nothing to check"
#define ASK_FOR_MORE "Ask for " TL_WHAT_TO_SEND "."

static bool checked_something(const struct tl_findings *findings)
{
	return findings->traces || findings->runs.finished || findings->of_host;
}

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

static const char *cause_of(const struct tl_finding *finding)
{
	return finding->cause ? finding->cause->id : NULL;
}

static const char *join_evidence(struct tl_document *document, const struct tl_finding *finding,
				 const char *separator)
{
	struct tl_text *text = &document->draft;
	int64_t unlisted = finding->count;
	for (size_t i = 0; i < finding->listed; i++) {
		tl_text_separate(text, separator);
		add_clue(text, &finding->evidence[i]);
		unlisted -= finding->evidence[i].repeats;
	}
	if (unlisted)
		tl_text_format(text, "%sand %s more", separator, tl_grouped(unlisted).text);
	return tl_take_draft(document);
}

/* A symptom stands under the heading of its cause. */
static void tell_people(struct tl_document *document, const struct tl_finding *finding)
{
	const char *severity = tl_severity_names[finding->severity];
	const char *evidence = join_evidence(document, finding, "\n");
	if (finding->cause) {
		tl_text_format(&document->draft, "%s (%s, %s)\n%s", finding->summary, severity,
			       finding->kind->id, evidence);
		tl_add_fact(document, NULL, "As a result", tl_string(tl_take_draft(document)));
		return;
	}
	tl_text_format(&document->draft, "%s: %s (%s)", severity, finding->summary,
		       finding->kind->id);
	struct tl_part heading = { .kind = TL_PART_HEADING,
				   .audience = TL_FOR_PEOPLE,
				   .value = tl_string(tl_take_draft(document)),
				   .severity = severity };
	tl_add_part(document, heading);
	tl_add_fact(document, NULL, "Evidence", tl_string(evidence));
}

static void add_finding(struct tl_document *document, const struct tl_finding *finding)
{
	tl_open_group(document, NULL);
	tell_people(document, finding);
	tl_add_fact(document, "id", NULL, tl_string(finding->kind->id));
	tl_add_fact(document, "severity", NULL, tl_string(tl_severity_names[finding->severity]));
	tl_add_fact(document, "summary", NULL, tl_string(finding->summary));
	tl_add_fact(document, "caused_by", NULL, tl_string(cause_of(finding)));
	tl_add_fact(document, "count", NULL, tl_integer(finding->count));
	tl_open_list(document, "evidence");
	for (size_t i = 0; i < finding->listed; i++) {
		add_clue(&document->draft, &finding->evidence[i]);
		tl_add_item(document, tl_string(tl_take_draft(document)));
	}
	tl_close(document);
	tl_add_fact(document, "fix", finding->cause ? NULL : "Fix", tl_string(fix_of(finding)));
	tl_close(document);
}

static void add_sheet(struct tl_document *document, const struct tl_findings *findings)
{
	struct tl_table *table = tl_new_table(document);
	TL_TABLE_ADD_NAMES(table, "id", "severity", "summary", "caused_by", "evidence", "fix");
	for (const struct tl_finding *finding = findings->list.items;
	     finding < tl_vec_end(&findings->list); finding++) {
		const char *evidence = join_evidence(document, finding, " | ");
		TL_TABLE_ADD(table, tl_string(finding->kind->id),
			     tl_string(tl_severity_names[finding->severity]),
			     tl_string(finding->summary), tl_string(cause_of(finding)),
			     tl_string(evidence), tl_string(fix_of(finding)));
	}
	tl_add_table(document, NULL, NULL, TL_FOR_SHEETS, table);
}

static void add_batch_rows(struct tl_document *document, const struct tl_findings *findings)
{
	struct tl_table *table = tl_new_table(document);
	TL_TABLE_ADD_NAMES(table, "id", "severity", "summary", "evidence", "caused_by");
	for (const struct tl_finding *finding = findings->list.items;
	     finding < tl_vec_end(&findings->list); finding++)
		TL_TABLE_ADD(table, tl_string(finding->kind->id),
			     tl_string(tl_severity_names[finding->severity]),
			     tl_string(finding->summary),
			     tl_string(finding->listed ? finding->evidence->text : NULL),
			     tl_string(cause_of(finding)));
	/* In a list of uploads, one without findings would pass for sound. */
	if (!findings->list.count && !checked_something(findings))
		TL_TABLE_ADD(table, tl_string("nothing-to-check"), tl_string("note"),
			     tl_string(NOTHING_TO_CHECK ". " ASK_FOR_MORE), TL_NULL_VALUE,
			     TL_NULL_VALUE);
	tl_add_table(document, "findings", NULL, TL_FOR_BATCHES, table);
}

/* NULL if nothing was. */
static const char *what_was_checked(struct tl_document *document,
				    const struct tl_findings *findings)
{
	struct tl_text *text = &document->draft;
	const struct tl_runs *runs = &findings->runs;
	if (findings->of_host)
		return "this machine's counters, permissions and limits";
	size_t recordings = findings->traces - findings->tables;
	if (recordings)
		tl_text_format(text,
			       "%zu recording%s, for damage, losses, counters, names and stacks",
			       recordings, tl_plural((int64_t)recordings));
	if (findings->tables) {
		tl_text_separate(text, "; ");
		tl_text_format(text, "%zu printed report%s, for damage and stated losses",
			       findings->tables, tl_plural((int64_t)findings->tables));
	}
	if (runs->finished) {
		tl_text_separate(text, "; ");
		tl_text_format(text, "the output of %s finished run%s of %s, for errors",
			       tl_grouped(runs->finished).text, tl_plural(runs->finished),
			       runs->tool ? runs->tool->name : "a profiler");
	}
	return text->length ? tl_take_draft(document) : NULL;
}

/* An all-clear reaches no further than the checks did. */
static void add_extent(struct tl_document *document, const struct tl_findings *findings)
{
	const char *checked = what_was_checked(document, findings);
	int64_t unfinished = findings->runs.unfinished;
	tl_add_fact(document, "checked", NULL, tl_string(checked));
	for (size_t i = 0; i < findings->list.count; i++)
		if (checked || findings->list.items[i].severity > TL_NOTE)
			return;
	if (!checked) {
		tl_add_heading(document, NOTHING_TO_CHECK ": no recording, and %s.",
			       unfinished ? "no output that shows how the profiler's run ended"
					  : "no output of a profiler that was recognised");
		tl_add_sentence(document, ASK_FOR_MORE);
		return;
	}
	if (unfinished)
		tl_add_heading(document,
			       "No fault was recognised, but the logs do not show how %s "
			       "run%s ended.",
			       tl_grouped(unfinished).text, tl_plural(unfinished));
	else if (!findings->traces && !findings->of_host)
		tl_add_heading(
			document,
			"Nothing wrong was found in the logs. There is no recording to check.");
	else
		tl_add_heading(document, "Nothing wrong was found.");
	tl_add_sentence(document, "Checked: %s.", checked);
}

void tl_write_up_findings(struct tl_document *document, const struct tl_findings *findings)
{
	add_extent(document, findings);
	tl_open_list(document, "findings");
	for (size_t i = 0; i < findings->list.count; i++)
		add_finding(document, &findings->list.items[i]);
	tl_close(document);
	if (tl_document_is_for(document, TL_FOR_SHEETS))
		add_sheet(document, findings);
	if (tl_document_is_for(document, TL_FOR_BATCHES))
		add_batch_rows(document, findings);
}
