/* The harnesses that take an upload. */
#include <locale.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "analyzer/report/report.h"
#include "base/threads.h"
#include "formats/capture/header.h"
#include "formats/capture/writer.h"
#include "formats/store/store.h"
#include "formats/store/writer.h"
#include "importers/perf/repair.h"
#include "pipeline/import.h"
#include "pipeline/inspect.h"
#include "render/render.h"
#include "tests/fuzz/checking_sink.h"
#include "tests/fuzz/targets.h"
#include "upload/archive.h"

#define NEXT_FILE "\n--file "

enum {
	MAX_UNPACKED = 1 << 20,
	MAX_FILES = 64
};

static int by_name(const void *left, const void *right)
{
	return strcmp(((const struct tl_file *)left)->name, ((const struct tl_file *)right)->name);
}

/* Takes the bytes before `mark`, and skips that. */
static struct tl_cursor take_until(struct tl_cursor *input, const char *mark)
{
	const unsigned char *found =
		input->left ? memmem(input->next, input->left, mark, strlen(mark)) : NULL;
	struct tl_cursor taken =
		tl_cursor_take(input, found ? (size_t)(found - input->next) : input->left);
	tl_cursor_skip(input, found ? strlen(mark) : 0);
	return taken;
}

/* One file serves all runs. */
static int spool = -1;

bool is_upload_spool(int fd)
{
	return fd == spool && fd >= 0;
}

static void close_upload(struct tl_upload *upload)
{
	upload->spool.owns_fd = false;
	tl_upload_close(upload);
}

static void open_upload(struct tl_upload *upload, struct tl_cursor input)
{
	if (spool < 0)
		spool = memfd_create("upload", 0);
	*upload = (struct tl_upload){ .name = "upload",
				      .limits = TL_DEFAULT_LIMITS,
				      .spool = { spool, true } };
	for (bool is_first = true; input.left && upload->files.count < MAX_FILES;
	     is_first = false) {
		struct tl_cursor name =
			is_first ? tl_cursor_over("a", 1, false) : take_until(&input, "\n");
		struct tl_cursor bytes = take_until(&input, NEXT_FILE);
		struct tl_file file = { .name = tl_arena_format(&upload->strings, "upload/%.*s",
								(int)name.left, name.next) };
		if (is_first && !bytes.left)
			continue;
		must(tl_upload_spool(upload, &file, bytes.next, bytes.left));
		must(tl_upload_add_file(upload, &file));
	}
	tl_vec_sort(&upload->files, by_name);
}

/* Offering a text to every importer takes longer than reading it, so few targets do. */
static const struct tl_importer *chosen_importer(void)
{
	const char *name = getenv("FUZZ_IMPORTER");
	if (!name || !*name)
		return NULL;
	for (const struct tl_importer *const *importer = tl_importers; *importer; importer++)
		if (strcmp((*importer)->name, name) == 0)
			return *importer;
	abort();
}

static bool send_to(struct tl_sink *sink, struct tl_cursor input)
{
	static const struct tl_symbol_options no_options;
	static struct tl_symbol_inputs symbol_inputs = { .options = &no_options };
	static const struct tl_importer *only;
	/* The running kernel's symbols would be slow, and make a run depend on the machine. */
	if (!symbol_inputs.running) {
		must(tl_kallsyms_create("/nowhere", &symbol_inputs.running));
		only = chosen_importer();
	}
	struct tl_upload upload;
	open_upload(&upload, input);
	struct tl_locator locator = { .inputs = &symbol_inputs, .upload = &upload };
	struct tl_import import = { .upload = &upload,
				    .only = only,
				    .sink = sink,
				    .locator = &locator,
				    .verifies = input.left % 7 == 0,
				    .joining.joins = input.left % 5 != 0 };
	struct tl_error *err = tl_import_upload(&import, TL_NEEDS_TRACE);
	bool sent = !err;
	tl_error_free(err);
	tl_locator_free(&locator);
	close_upload(&upload);
	return sent;
}

/* Senders take other ways for less detail, so the input's bytes choose what the sink asks for. */
static uint64_t import_and_check(struct tl_cursor input)
{
	static const unsigned lesser[] = {
		TL_DETAIL_NAMES,
		TL_DETAIL_NAMES | TL_DETAIL_CALLERS | TL_DETAIL_THREADS | TL_DETAIL_PHASES |
			TL_DETAIL_LEVELS | TL_DETAIL_TIMES | TL_DETAIL_NO_BARE_TRACEPOINTS,
	};
	uint64_t choice = tl_checksum(input.next, input.left);
	struct checking_sink checker = checking_sink_for(
		choice % 8 < TL_COUNT(lesser) ? lesser[choice % 8] : TL_DETAIL_ALL,
		choice % 3 == 0);
	checking_sink_finish(&checker, send_to(&checker.sink, input));
	return checker.digest;
}

void fuzz_import(struct tl_cursor input)
{
	import_and_check(input);
}

/* A helper that reads ahead and scouts must change no row. */
void fuzz_threads(struct tl_cursor input)
{
	setenv("TRACELITE_TEST_HANDOVER", "512", 0);
	uint64_t alone = import_and_check(input);
	tl_threads_limit(2);
	if (import_and_check(input) != alone) {
		fputs("SUMMARY: a second thread changes the rows\n", stderr);
		abort();
	}
}

/* No mutation gets past a checksum, so this input is the unpacked bytes of a capture's segment. */
void fuzz_segment(struct tl_cursor input)
{
	static const char names[] = NEXT_FILE "perf-10.map\n";
	static ZSTD_CCtx *compressor;
	struct tl_bytes packed = { 0 }, capture = { 0 };
	if (!compressor)
		compressor = ZSTD_createCCtx();
	tl_bytes_grow(&packed, ZSTD_compressBound(input.left));
	packed.count = ZSTD_compressCCtx(compressor, packed.items, packed.capacity, input.next,
					 input.left, 1);
	for (uint32_t sequence = 0; sequence < 2; sequence++) {
		tl_segment_header_encode(
			&(struct tl_segment_header){
				TL_CAPTURE_MAJOR, .sequence = sequence, .trace = 1,
				.packed_size = (uint32_t)packed.count, .size = (uint32_t)input.left,
				.checksum = tl_checksum(packed.items, packed.count) },
			&capture);
		tl_bytes_add(&capture, packed.items, packed.count);
	}
	/* A file that may give names sends it through the resolver as well. */
	tl_bytes_add(&capture, names, input.left % 2 * strlen(names));
	fuzz_import(tl_cursor_over(capture.items, capture.count, false));
	tl_bytes_free(&packed);
	tl_bytes_free(&capture);
}

struct page {
	struct tl_reader reader;
	struct tl_renderer renderer;
};

static struct tl_error *render(struct tl_reader *reader, const struct tl_part *part)
{
	return tl_render(&((struct page *)reader)->renderer, part);
}

/* A report asks every question. What an importer wrote must fit together, whatever it was given. */
static void write_report(sqlite3 *db, enum tl_format format)
{
	static struct tl_request request;
	static FILE *nowhere;
	if (!nowhere) {
		nowhere = fopen("/dev/null", "w");
		request = tl_request_new();
		must(tl_request_rules(&request));
	}
	struct tl_inventory inventory;
	must(tl_inventory_read(db, &inventory));
	struct page page = { .reader.read = render, .renderer = tl_renderer_for(format, nowhere) };
	page.reader.audience = tl_renderer_audience(&page.renderer);
	struct tl_document document = tl_document_for(&page.reader);
	struct tl_subject subject = { .db = db,
				      .filter = &request.filter,
				      .keys = request.keys,
				      .request = &request,
				      .input = "upload",
				      .inventory = &inventory };
	size_t findings = 0;
	struct tl_error *err =
		tl_document_end(&document, tl_report_fill(&subject, &document, &findings));
	if (err && err->code != TL_E_LIMIT) {
		fprintf(stderr, "SUMMARY: report: %s\n", err->message);
		abort();
	}
	tl_error_free(err);
	tl_document_free(&document);
	tl_inventory_free(&inventory);
}

void fuzz_store(struct tl_cursor input)
{
	static const enum tl_format formats[] = { TL_FORMAT_HTML, TL_FORMAT_JSON,
						  TL_FORMAT_MARKDOWN };
	struct tl_source store = { memfd_create("store", 0), true };
	struct tl_sink *sink;
	sqlite3 *db;
	must(tl_store_writer_create(store.fd, "store", TL_DETAIL_ALL, &sink));
	if (send_to(sink, input)) {
		must(tl_store_writer_finish(sink, &store.size));
		must(tl_store_open_source(&store, false, &db));
		write_report(db, formats[input.left % TL_COUNT(formats)]);
		sqlite3_close(db);
	}
	tl_store_writer_destroy(sink);
	tl_source_close(&store);
}

static struct tl_error *keep_segment(void *capture, const void *segment, size_t size)
{
	tl_bytes_add(capture, segment, size);
	return NULL;
}

/* What was packed is read again. */
void fuzz_pack(struct tl_cursor input)
{
	struct tl_bytes capture = { 0 };
	struct tl_sink *sink;
	must(tl_capture_writer_create(
		&(struct tl_capture_target){ .write = keep_segment, .context = &capture }, &sink));
	if (send_to(sink, input)) {
		must(tl_capture_writer_finish(sink, &(struct tl_capture_totals){ 0 }));
		fuzz_import(tl_cursor_over(capture.items, capture.count, false));
	}
	tl_capture_writer_destroy(sink);
	tl_bytes_free(&capture);
}

static struct tl_error *discard_record(void *context, const struct tl_record *record)
{
	return NULL;
}

void fuzz_dump(struct tl_cursor input)
{
	struct tl_upload upload;
	open_upload(&upload, input);
	tl_error_free(tl_inspect(&upload, (struct tl_record_visitor){ discard_record }));
	close_upload(&upload);
}

void fuzz_repair(struct tl_cursor input)
{
	struct tl_upload upload;
	if (!tl_cursor_starts_with(input, "PERFILE2") && !tl_cursor_starts_with(input, "2ELIFREP"))
		return;
	open_upload(&upload, input);
	int repaired = memfd_create("repaired", 0);
	tl_error_free(
		tl_perf_repair(&upload, upload.files.items, repaired, &(struct tl_repair){ 0 }));
	close(repaired);
	close_upload(&upload);
}

void fuzz_archive(struct tl_cursor input)
{
	/* While one is in use, its files need not be mapped for each run. */
	static locale_t kept;
	if (!kept)
		kept = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	struct tl_upload upload;
	open_upload(&upload, input);
	upload.limits.unpacked_bytes = MAX_UNPACKED;
	upload.limits.files = MAX_FILES;
	tl_error_free(tl_upload_unpack_archives(&upload));
	close_upload(&upload);
}
