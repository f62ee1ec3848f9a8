#include "importers/logs.h"

#include "base/lines.h"

#include <strings.h>

bool tl_log_probe(const struct tl_file *file, struct tl_cursor head)
{
	static const char *const sources[] = {
		".c",  ".h",  ".cc",   ".cpp", ".cxx", ".hpp", ".rs",
		".go", ".py", ".java", ".js",  ".sh",  ".f90", ".s"
	};
	const char *extension = strrchr(file->name, '.');
	for (size_t i = 0; extension && i < TL_COUNT(sources); i++)
		if (strcasecmp(extension, sources[i]) == 0)
			return false;
	return tl_is_text(head);
}

struct tl_error *tl_file_is_log(const struct tl_file *file, bool *is_log)
{
	unsigned char head[TL_PROBE_SIZE];
	size_t got;
	*is_log = false;
	TL_TRY(tl_file_head(file, head, sizeof head, &got));
	*is_log = tl_log_probe(file, tl_cursor_over(head, got, false));
	return NULL;
}

static struct tl_error *send_parts(struct tl_import *import, const struct tl_source *source,
				   struct tl_log_part *part, void *buffer)
{
	for (size_t got = 1; got; part->offset += got) {
		TL_TRY(tl_progress_step(import->progress, "reading logs", part->offset,
					source->size));
		TL_TRY(tl_source_read(source, part->offset, buffer, TL_LOG_PART_SIZE, &got));
		part->size = got;
		if (got)
			TL_TRY(tl_sink_row(import->sink, part));
	}
	return NULL;
}

struct tl_error *tl_send_log(struct tl_import *import, const struct tl_file *file)
{
	if (!(import->sink->detail & TL_DETAIL_LOGS))
		return NULL;
	struct tl_source source;
	TL_TRY(tl_file_open(file, &source));
	void *buffer = malloc((size_t)TL_MIN(source.size, (uint64_t)TL_LOG_PART_SIZE) + 1);
	struct tl_log_part part = { .file = file->name, .bytes = buffer };
	struct tl_error *err =
		buffer ? send_parts(import, &source, &part, buffer) : tl_error_nomem();
	free(buffer);
	tl_source_close(&source);
	return err;
}
