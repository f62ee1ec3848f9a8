#include "pipeline/import.h"

#include "builder/resolver.h"
#include "importers/batch_summary.h"
#include "importers/logs.h"
#include "importers/raw.h"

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
	struct tl_error *failure = tl_sink_row(import->sink, &evidence);
	outcome->first_refusal =
		tl_error_first(outcome->first_refusal, tl_error_wrap(err, "%s", file->name));
	return failure;
}

/* A resolver stands before the sink if there may be names to add. */
static struct tl_error *replay(struct tl_import import, const struct tl_importer *importer,
			       struct tl_file *file)
{
	struct tl_locator *locator = import.locator;
	struct tl_sink *resolver = NULL;
	TL_TRY(tl_locator_list_supplied(locator));
	tl_locator_expect_host(locator, NULL, NULL);
	if (!import.verifies &&
	    (locator->supplied.useful || tl_symbol_options_add_names(locator->inputs->options))) {
		TL_TRY(tl_resolver_create(import.sink, locator, &resolver));
		import.sink = resolver;
	}
	struct tl_error *err = importer->read(&import, file);
	tl_resolver_destroy(resolver);
	return err;
}

static struct tl_error *read_with(struct tl_import *import, const struct tl_importer *importer,
				  struct tl_file *file)
{
	if (importer->raw)
		return tl_raw_import(importer->raw, import, file);
	return importer->replays ? replay(*import, importer, file) : importer->read(import, file);
}

static bool takes(const struct tl_importer *importer, const struct tl_upload *upload,
		  const struct tl_file *file, struct tl_cursor head)
{
	return importer->probe ? importer->probe(upload, file, head) : importer->probe_head(head);
}

bool tl_holds_trace(const char *path)
{
	struct tl_upload upload;
	unsigned char head[TL_PROBE_SIZE];
	size_t got = 0;
	bool is_taken = false;
	struct tl_error *err = tl_upload_open(&upload, path, &TL_DEFAULT_LIMITS, NULL);
	if (!err && upload.files.count)
		err = tl_file_head(upload.files.items, head, sizeof head, &got);
	for (const struct tl_importer *const *importer = tl_importers; got && *importer; importer++)
		is_taken |= takes(*importer, &upload, upload.files.items,
				  tl_cursor_over(head, got, false));
	tl_error_free(err);
	tl_upload_close(&upload);
	return is_taken;
}

static struct tl_error *try_importer(struct tl_import *import, const struct tl_importer *importer,
				     struct tl_file *file, struct outcome *outcome)
{
	unsigned char head[TL_PROBE_SIZE];
	size_t got;
	struct tl_error *err = tl_file_head(file, head, sizeof head, &got);
	struct tl_cursor start = tl_cursor_over(head, got, false);
	if (!err && !takes(importer, import->upload, file, start))
		return NULL;
	file->claimed = true;
	if (err)
		return refuse(import, file, err, outcome);
	import->locator->trace_saved = file->modified;
	err = read_with(import, importer, file);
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
	for (const struct tl_importer *const *importer = tl_importers; *importer; importer++) {
		if (import->only && import->only != *importer)
			continue;
		if ((*importer)->find_series)
			TL_TRY((*importer)->find_series(import));
		for (size_t i = 0; i < upload->files.count; i++)
			if (!upload->files.items[i].claimed && !upload->files.items[i].only_sibling)
				TL_TRY(try_importer(import, *importer, &upload->files.items[i],
						    outcome));
	}
	for (size_t i = 0; i < upload->files.count; i++)
		TL_TRY(keep_if_log(import, &upload->files.items[i], outcome));
	for (size_t i = 0; i < upload->problems.count; i++)
		TL_TRY(tl_sink_row(import->sink, &upload->problems.items[i]));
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
	bool is_text = false;
	if (only)
		tl_error_free(tl_file_is_log(only, &is_text));
	for (const struct tl_importer *const *importer = tl_importers; is_text && *importer;
	     importer++) {
		const char *why = (*importer)->explain_near_miss
					  ? (*importer)->explain_near_miss(only)
					  : NULL;
		if (why)
			return tl_error_new(TL_E_UNSUPPORTED, "%s: %s", upload->name, why);
	}
	return tl_error_new(TL_E_UNSUPPORTED, "%s: %s trace; tracelite reads %s", upload->name,
			    only ? "not a" : "holds no", tl_known_inputs);
}

struct tl_error *tl_import_upload(struct tl_import *import, enum tl_least least)
{
	struct outcome outcome = { 0 };
	TL_TRY(tl_refuse_batch_summary(import->upload));
	struct tl_error *err = import_files(import, &outcome);
	bool has_something =
		outcome.logs || outcome.first_refusal || import->upload->problems.count;
	if (err || outcome.read || (least == TL_NEEDS_NOTHING && has_something) ||
	    (least == TL_NEEDS_LOG && outcome.logs)) {
		tl_error_free(outcome.first_refusal);
		return err;
	}
	if (least == TL_NEEDS_NOTHING)
		return tl_sink_row(import->sink, &(struct tl_evidence){
							 .kind = TL_EVIDENCE_NOTE,
							 .file = import->upload->name,
							 .detail = "is neither a trace nor text" });
	return outcome.first_refusal ? outcome.first_refusal : nothing_found(import->upload);
}
