#include "importers/importer.h"

#include "importers/capture.h"
#include "importers/logs.h"
#include "importers/perf/perf.h"
#include "importers/stat.h"
#include "importers/stored.h"
#include "importers/tb7/tb7.h"
#include "importers/vtune/vtune.h"

static const struct tl_importer importers[] = {
	{ tl_stored_probe, tl_stored_import },
	{ tl_vtune_probe, tl_vtune_import },
	{ .raw = &tl_perf_format },
	{ .raw = &tl_tb7_format },
	{ tl_capture_import_probe, tl_capture_import },
	{ tl_stat_probe, tl_stat_import },
};

struct outcome {
	size_t logs;
	size_t read;
	struct tl_error *first_refusal;
};

/* Takes `err`. One bad file must not hide the others in its upload. */
static struct tl_error *refuse(struct tl_import *import, const struct tl_file *file,
			       struct tl_error *err, struct outcome *outcome)
{
	struct tl_evidence evidence = { .kind = TL_EVIDENCE_UNREADABLE,
					.file = file->name,
					.detail = err->message };
	struct tl_error *failure = import->sink->evidence(import->sink, &evidence);
	outcome->first_refusal =
		tl_error_first(outcome->first_refusal, tl_error_wrap(err, "%s", file->name));
	return failure;
}

static struct tl_error *try_importer(struct tl_import *import, const struct tl_importer *importer,
				     struct tl_file *file, struct outcome *outcome)
{
	unsigned char head[TL_PROBE_SIZE];
	size_t got;
	struct tl_error *err = tl_file_head(file, head, sizeof head, &got);
	struct tl_cursor start = tl_cursor_over(head, got, false);
	if (!err &&
	    !(importer->raw ? importer->raw->probe(start) : importer->probe(import, file, start)))
		return NULL;
	file->claimed = true;
	if (err)
		return refuse(import, file, err, outcome);
	import->locator->trace_saved = file->modified;
	err = importer->raw ? tl_raw_import(importer->raw, import, file)
			    : importer->read(import, file);
	if (err && (err->code == TL_E_CORRUPT || err->code == TL_E_UNSUPPORTED))
		return refuse(import, file, err, outcome);
	outcome->read++;
	return tl_error_wrap(err, "%s", file->name);
}

static struct tl_error *keep_if_log(struct tl_import *import, const struct tl_file *file,
				    struct outcome *outcome)
{
	bool is_log;
	if (file->claimed || file->only_sibling || !(import->sink->detail & TL_DETAIL_LOGS))
		return NULL;
	TL_TRY(tl_file_is_log(file, &is_log));
	if (!is_log)
		return NULL;
	outcome->logs++;
	return tl_error_wrap(tl_send_log(import, file), "%s", file->name);
}

/* Importer by importer, so that the earlier ones can claim files that the later ones would take. */
static struct tl_error *import_files(struct tl_import *import, struct outcome *outcome)
{
	struct tl_upload *upload = import->upload;
	for (const struct tl_importer *importer = importers;
	     importer < importers + TL_COUNT(importers); importer++)
		for (size_t i = 0; i < upload->files.count; i++)
			if (!upload->files.items[i].claimed && !upload->files.items[i].only_sibling)
				TL_TRY(try_importer(import, importer, &upload->files.items[i],
						    outcome));
	for (size_t i = 0; i < upload->files.count; i++)
		TL_TRY(keep_if_log(import, &upload->files.items[i], outcome));
	for (size_t i = 0; i < upload->problems.count; i++)
		TL_TRY(import->sink->evidence(import->sink, &upload->problems.items[i]));
	return NULL;
}

static struct tl_error *nothing_found(const struct tl_upload *upload)
{
	const struct tl_file *only =
		upload->files.count && strcmp(upload->files.items->name, upload->name) == 0
			? upload->files.items
			: NULL;
	if (upload->problems.count)
		return tl_error_new(TL_E_CORRUPT, "%s: %s", upload->problems.items->file,
				    upload->problems.items->detail);
	if (only && !only->bytes.size)
		return tl_error_new(TL_E_UNSUPPORTED, "%s: is empty; ask for the file again",
				    upload->name);
	if (only && tl_stat_has_header(only))
		return tl_error_new(TL_E_UNSUPPORTED,
				    "%s: is perf stat output without counts; ask for a run of "
				    "`perf stat -M TopdownL1` or `perf stat -e EVENTS`, without "
				    "--topdown and --metric-only",
				    upload->name);
	return tl_error_new(TL_E_UNSUPPORTED,
			    "%s: %s trace; tracelite reads perf.data, perf stat output, VTune "
			    "results, .tb7 and .tb6 files, and its own captures and stores",
			    upload->name, only ? "not a" : "holds no");
}

struct tl_error *tl_import_upload(struct tl_import *import)
{
	struct outcome outcome = { 0 };
	struct tl_error *err = import_files(import, &outcome);
	bool has_something =
		outcome.logs || outcome.first_refusal || import->upload->problems.count;
	if (err || outcome.read || (import->takes_anything && has_something) ||
	    (import->takes_logs && outcome.logs)) {
		tl_error_free(outcome.first_refusal);
		return err;
	}
	if (import->takes_anything)
		return import->sink->evidence(
			import->sink,
			&(struct tl_evidence){ .kind = TL_EVIDENCE_NOTE,
					       .file = import->upload->name,
					       .detail = "is neither a trace nor text" });
	return outcome.first_refusal ? outcome.first_refusal : nothing_found(import->upload);
}
