#include "base/saturated.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/screen.h"
#include "model/relay.h"

struct checker {
	struct tl_sink sink;
	int64_t traces, samples, inherited;
	bool is_unknown;
	struct tl_table faults;
};

static struct tl_error *count_trace(struct tl_sink *sink, const char *name, const char *format)
{
	((struct checker *)sink)->traces++;
	return NULL;
}

static struct tl_error *note_evidence(struct checker *checker, const struct tl_evidence *evidence)
{
	checker->is_unknown |= evidence->kind == TL_EVIDENCE_NOTE && !evidence->inherited;
	if (!tl_evidence_is_damage(evidence->kind))
		return NULL;
	checker->inherited += evidence->inherited;
	if (!evidence->inherited)
		TL_TABLE_ADD(&checker->faults, tl_string(evidence->file),
			     tl_integer_if(evidence->size || evidence->offset,
					   (int64_t)evidence->offset),
			     tl_integer_if(evidence->size, (int64_t)evidence->size),
			     tl_string(tl_evidence_name(evidence->kind)),
			     tl_string(evidence->detail));
	return tl_table_check(&checker->faults);
}

static struct tl_error *note_rows(struct tl_sink *sink, enum tl_table_id table, const void *rows,
				  size_t count)
{
	struct checker *checker = (struct checker *)sink;
	for (size_t i = 0; table == TL_TABLE_SAMPLE && i < count; i++)
		checker->samples = tl_saturated_sum(
			checker->samples,
			(int64_t)tl_sample_count((const struct tl_sample *)rows + i));
	for (size_t i = 0; table == TL_TABLE_EVIDENCE && i < count; i++)
		TL_TRY(note_evidence(checker, (const struct tl_evidence *)rows + i));
	return NULL;
}

static void add_result(struct tl_document *document, const char *name,
		       const struct checker *checker)
{
	size_t faults = tl_table_rows(&checker->faults);
	tl_add_heading(document, "%s is %s: %s trace%s, %s readable sample%s", name,
		       faults ? "damaged" : "sound", tl_grouped(checker->traces).text,
		       tl_plural(checker->traces), tl_grouped(checker->samples).text,
		       tl_plural(checker->samples));
	tl_add_fact(document, "sound", NULL, tl_boolean(!faults));
	tl_add_fact(document, "complete", NULL, tl_boolean(!faults && !checker->inherited));
	if (checker->inherited)
		tl_add_sentence(document, "It was made from a damaged recording, so it is not "
					  "complete; `tracelite info` has the details.");
	tl_add_fact(document, "traces", NULL, tl_integer(checker->traces));
	tl_add_fact(document, "samples", NULL, tl_integer(checker->samples));
	tl_add_table(document, "faults", NULL,
		     faults ? TL_FOR_ALL_FORMATS : TL_FOR_SHEETS | TL_FOR_PROGRAMS,
		     &checker->faults);
}

static struct tl_error *check(const struct options *options, struct tl_upload *upload,
			      struct checker *checker)
{
	const char *name = upload->name;
	struct tl_load_options load = load_options(options);
	load.takes_anything = load.verifies = true;
	TL_TRY(tl_send(upload, &load, &checker->sink));
	progress_bar_clear();
	size_t faults = tl_table_rows(&checker->faults);
	if (!faults && !checker->traces && checker->is_unknown)
		return tl_error_new(TL_E_UNSUPPORTED, "%s: holds no trace that could be verified",
				    name);
	struct screen screen;
	add_result(screen_open(&screen, options->request.format, stdout), name, checker);
	TL_TRY(screen_end(&screen, NULL));
	return faults ? tl_error_new(TL_E_FOUND, "%s: %zu fault%s", name, faults,
				     tl_plural((int64_t)faults))
		      : NULL;
}

static struct tl_error *verify(const struct options *options, struct tl_upload *upload)
{
	struct checker checker = { .sink = tl_discarding_sink(0) };
	checker.sink.begin_trace = count_trace;
	checker.sink.rows = note_rows;
	tl_table_add_column(&checker.faults, "file", "File", TL_COLUMN_NAME);
	tl_table_add_column(&checker.faults, "offset", "Offset", TL_COLUMN_PLAIN);
	tl_table_add_column(&checker.faults, "size", NULL, TL_COLUMN_PLAIN);
	tl_table_add_column(&checker.faults, "kind", "Fault", TL_COLUMN_PLAIN);
	tl_table_add_column(&checker.faults, "detail", "Detail", TL_COLUMN_PLAIN);
	struct tl_error *err = check(options, upload, &checker);
	tl_table_free(&checker.faults);
	return err;
}

static struct tl_error *run(const struct options *options)
{
	return with_upload(options, verify);
}

const struct command verify_command = {
	.name = "verify",
	.usage = { .operands = "INPUT",
		   .min_operands = 1,
		   .max_operands = 1,
		   .option_sets = TL_OPTIONS_INPUT | TL_OPTIONS_FORMAT,
		   .summary = "check a file's structure and checksums",
		   .description =
			   "Reads all of the input, lists each fault with its offset, and exits 3 "
			   "if there is one. Only captures and archives have checksums; in other "
			   "formats a changed value that is still plausible goes unnoticed.",
		   .examples = "  tracelite verify upload.tlc\n  tracelite verify perf.data "
			       "--format json\n" },
	.run = run,
};
