/*
 * The importer of what `vtune -report` prints. Each summary and each table is a trace, but a table
 * that follows a summary of the same CPU time completes it.
 */
#include "base/words.h"
#include "formats/stat/words.h"
#include "formats/vtune/summary.h"
#include "formats/vtune/summary_facts.h"
#include "formats/vtune/table.h"
#include "importers/exported.h"
#include "importers/logs.h"
#include "importers/printed_shares.h"
#include "importers/probes.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#define PROGRESS "Generating a report"

struct summary {
	struct tl_export content; /* facts and damage */
	struct tl_printed_shares shares;
	struct tl_vtune_table table;
	bool has_start, has_shares, has_own_metric, is_past_metrics, has_whole_table;
};

struct reader {
	struct tl_import *import; /* NULL while probing */
	const struct tl_file *file;
	struct tl_vtune_summary parser;
	struct summary summary;
	struct tl_vtune_table table; /* open if it has columns */
	enum heading {
		NO_HEADING,
		TOP_HOTSPOTS,
		OTHER_TOP /* some functions, chosen by something else */
	} heading, table_heading;
	bool found, saw_titles, has_other_text;
};

static double stated(const struct summary *summary, const char *key)
{
	const char *value = tl_export_find(&summary->content, key);
	return value ? strtod(value, NULL) : NAN;
}

static struct tl_error *fill(struct tl_reporter *reporter, struct summary *summary,
			     const struct tl_export *table)
{
	struct tl_facts *facts = &reporter->facts;
	TL_TRY(tl_facts_add(facts, "tool.name", "VTune"));
	if (summary) {
		TL_TRY(tl_reporter_add_export(reporter, &summary->content));
		TL_TRY(tl_printed_shares_finish(&summary->shares, facts));
	}
	if (summary && !summary->has_whole_table)
		TL_TRY(tl_facts_add(facts, TL_SECONDARY_PROPERTY, "VTune's summary of a result"));
	if (!table->events.count)
		TL_TRY(tl_facts_add(facts, "why.no_samples",
				    "a summary has only totals and shares"));
	TL_TRY(tl_reporter_add_export(reporter, table));
	return tl_reporter_finish(reporter, 0);
}

/* `summary` may be NULL. */
static struct tl_error *send(struct reader *reader, struct summary *summary,
			     const struct tl_export *table)
{
	struct tl_reporter reporter = { 0 };
	reader->found = true;
	if (!reader->import)
		return tl_error_new(TL_E_CANCELLED, "found");
	struct tl_error *err = tl_reporter_begin(
		&reporter, reader->import, reader->file,
		summary && !summary->has_whole_table ? "vtune-summary" : "vtune-report");
	if (!err)
		err = fill(&reporter, summary, table);
	tl_reporter_free(&reporter);
	return err;
}

static void forget_summary(struct summary *summary)
{
	tl_export_free(&summary->content);
	tl_printed_shares_free(&summary->shares);
	tl_vtune_table_free(&summary->table);
	*summary = (struct summary){ 0 };
}

static struct tl_error *end_summary(struct reader *reader)
{
	struct summary *summary = &reader->summary;
	bool is_one = summary->has_shares || summary->table.rows ||
		      (summary->has_own_metric && stated(summary, "time.elapsed") > 0);
	struct tl_error *err = is_one ? send(reader, summary, &summary->table.content) : NULL;
	forget_summary(summary);
	return err;
}

static bool completes_summary(const struct reader *reader)
{
	const struct tl_export_event *event = reader->table.content.events.items;
	double seconds = stated(&reader->summary, "time.cpu");
	return event->is_time && !reader->summary.has_whole_table &&
	       fabs((double)event->whole.period / 1e9 - seconds) <= seconds / 200;
}

static struct tl_error *place_table(struct reader *reader)
{
	struct summary *summary = &reader->summary;
	bool is_top = reader->table_heading == TOP_HOTSPOTS;
	if (is_top && summary->table.rows)
		TL_TRY(end_summary(reader));
	TL_TRY(tl_vtune_table_finish(&reader->table, is_top, stated(summary, "time.cpu")));
	if (!is_top && !completes_summary(reader))
		return send(reader, NULL, &reader->table.content);
	struct tl_vtune_table earlier = summary->table;
	summary->table = reader->table;
	summary->has_whole_table = !is_top;
	reader->table = earlier;
	return NULL;
}

static struct tl_error *end_table(struct reader *reader)
{
	struct tl_error *err = reader->table.content.rows.count ? place_table(reader) : NULL;
	tl_vtune_table_free(&reader->table);
	return err;
}

static struct tl_error *add_share(struct reader *reader, struct tl_printed_share share)
{
	struct summary *summary = &reader->summary;
	bool repeats;
	if (summary->is_past_metrics)
		TL_TRY(end_summary(reader));
	TL_TRY(tl_printed_shares_add(&summary->shares, share, &repeats));
	if (repeats && share.node < TL_PRINTED_LEVEL_1) {
		TL_TRY(end_summary(reader));
		TL_TRY(tl_printed_shares_add(&summary->shares, share, &repeats));
	}
	summary->has_shares = true;
	return NULL;
}

static struct tl_error *begin_summary(struct reader *reader, double elapsed)
{
	struct summary *summary = &reader->summary;
	TL_TRY(end_table(reader));
	if (summary->has_start || summary->has_shares || summary->table.rows ||
	    !summary->has_own_metric)
		TL_TRY(end_summary(reader));
	summary->has_start = true;
	summary->has_own_metric |= reader->parser.separator != '\0';
	return elapsed > 0 ? tl_export_number(&summary->content, "time.elapsed", elapsed) : NULL;
}

static struct tl_error *read_metric(struct reader *reader, const struct tl_whole_line *line)
{
	struct summary *summary = &reader->summary;
	const char *name = reader->parser.name, *value = reader->parser.value;
	if (!*value && tl_starts_with_word(name, "Top ")) {
		reader->heading = strcasecmp(name, "Top Hotspots") == 0 ? TOP_HOTSPOTS : OTHER_TOP;
		return end_table(reader);
	}
	/* Every line of every log comes by here. */
	if (!summary->has_start && !summary->has_own_metric && strcasecmp(name, "CPU Time") != 0)
		return NULL;
	summary->has_own_metric = summary->has_own_metric || tl_is_vtune_metric(name);
	bool may_be_cut = line->is_unended && *value && isdigit((unsigned char)*value) &&
			  !value[strspn(value, TL_DIGITS ".,")];
	return may_be_cut ? NULL : tl_vtune_summary_fact(&summary->content, name, value);
}

static struct tl_error *read_summary_line(struct reader *reader, const struct tl_whole_line *line)
{
	struct summary *summary = &reader->summary;
	struct tl_printed_share share = { .time = TL_NO_TIME };
	/* Source code puts a comment mark before each line. */
	size_t indent = strspn(line->text, " \t#/*");
	switch (tl_read_summary_line(&reader->parser, line->text + indent, indent, &share)) {
	case TL_SUMMARY_START:
		return begin_summary(reader, tl_cell_seconds(reader->parser.value));
	case TL_SUMMARY_PLATFORM:
		summary->is_past_metrics = summary->has_start || summary->has_shares;
		summary->has_own_metric = true;
		return NULL;
	case TL_SUMMARY_METRIC:
		return read_metric(reader, line);
	case TL_SUMMARY_SHARE:
		return add_share(reader, share);
	case TL_SUMMARY_GARBLED:
		tl_export_garbled(&summary->content, line->number);
		return NULL;
	default:
		return NULL;
	}
}

/* Without a mail's quotes, or the progress message on whose line a report begins. */
static char *content_of(char *text)
{
	static const char *const messages[] = { "vtune: ", "amplxe: ", "war:" };
	text = tl_skip_mail_quotes(text);
	char *progress = strstr(text, PROGRESS);
	if (progress)
		return progress + strlen(PROGRESS) + strspn(progress + strlen(PROGRESS), " ");
	for (size_t i = 0; i < TL_COUNT(messages); i++) {
		if (!tl_starts_with(text + strspn(text, " "), messages[i]))
			continue;
		char *start = strstr(text, "Elapsed Time:");
		return start ? start : text + strlen(text);
	}
	return text;
}

static struct tl_error *offer_to_table(struct reader *reader, struct tl_whole_line line,
				       bool *taken)
{
	struct tl_vtune_table *table = &reader->table;
	TL_TRY(tl_vtune_table_read(table, line, taken));
	if (*taken && table->content.rows.count && !reader->import)
		return send(reader, NULL, NULL);
	/* Dashes are another table's. A long table goes on after a bad stretch. */
	bool goes_on = table->rows && reader->table_heading == NO_HEADING &&
		       line.text[strspn(line.text, "- ")];
	return *taken || goes_on ? NULL : end_table(reader);
}

static struct tl_error *read_line(void *context, struct tl_whole_line line)
{
	struct reader *reader = context;
	bool taken = false;
	char *whole = line.text;
	if (*whole != '[')
		tl_stat_simplify(whole);
	line.text = content_of(whole);
	reader->has_other_text |= line.text != whole;
	if (!line.text[strspn(line.text, " \t")])
		return NULL;
	struct tl_whole_line row = line;
	row.text = tl_summary_skip_level(&reader->parser, line.text);
	if (reader->table.columns.count)
		TL_TRY(offer_to_table(reader, row, &taken));
	if (taken)
		return NULL;
	enum heading heading = reader->heading;
	reader->heading = NO_HEADING;
	if (tl_vtune_may_be_titles(row.text) && strcasestr(row.text, "CPU Time"))
		reader->saw_titles = true;
	if (heading != OTHER_TOP && (heading || row.text == line.text) &&
	    tl_vtune_may_be_titles(row.text)) {
		TL_TRY(end_table(reader));
		TL_TRY(tl_vtune_table_begin(&reader->table, row.text));
		reader->table_heading = heading;
		if (reader->table.columns.count)
			return NULL;
	}
	reader->has_other_text = true;
	return read_summary_line(reader, &line);
}

static struct tl_error *read_text(void *context, const struct tl_source *source)
{
	struct reader *reader = context;
	struct tl_error *err = tl_whole_lines_read(source, read_line, reader);
	if (!err)
		err = end_table(reader);
	if (!err)
		err = end_summary(reader);
	forget_summary(&reader->summary);
	tl_vtune_table_free(&reader->table);
	return err;
}

static bool holds_report(const struct tl_source *source)
{
	struct reader reader = { 0 };
	tl_error_free(read_text(&reader, source));
	return reader.found;
}

/* Reads on past the head, since the program's own output may come first. */
static bool probe(const struct tl_upload *upload, const struct tl_file *file, struct tl_cursor head)
{
	return tl_text_holds(file, head, "Elapsed Time", holds_report);
}

static const char *explain_near_miss(const struct tl_file *file)
{
	struct reader reader = { .file = file };
	tl_error_free(tl_file_read(file, read_text, &reader));
	return reader.saw_titles ? "looks like a report of VTune, but has no rows with their own "
				   "share of the whole program; ask for the result's folder, or "
				   "the file of `vtune -report hotspots -format csv -report-output "
				   "FILE`"
				 : NULL;
}

static struct tl_error *read_reports(struct tl_import *import, struct tl_file *file)
{
	struct reader reader = { .import = import, .file = file };
	TL_TRY(tl_file_read(file, read_text, &reader));
	/* A console's text is also a log, and may hold counts. */
	file->claimed = !reader.has_other_text;
	return NULL;
}

const struct tl_importer tl_vtune_report_importer = { .name = "vtune-report",
						      .probe = probe,
						      .read = read_reports,
						      .explain_near_miss = explain_near_miss };
