#include "upload/upload.h"

#include "base/tempfile.h"
#include "base/text.h"
#include "upload/archive.h"
#include "upload/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	COPY_SIZE = 64 << 10,
	FIFO_PATIENCE_MS = 3000,
	SPOOL_ALIGNMENT = 64
};

struct tl_error *tl_upload_check_count(const struct tl_upload *upload, uint64_t files)
{
	if (files <= upload->limits.files)
		return NULL;
	return tl_error_new(TL_E_LIMIT, "holds more than %s files; --max-files raises the limit",
			    tl_grouped((int64_t)upload->limits.files).text);
}

struct tl_error *tl_upload_check_room(const struct tl_upload *upload, uint64_t more_bytes)
{
	if (upload->spool.size + more_bytes <= upload->limits.unpacked_bytes)
		return NULL;
	return tl_error_new(TL_E_LIMIT, "unpacks to more than %s; --max-unpacked raises the limit",
			    tl_byte_size(upload->limits.unpacked_bytes).text);
}

struct tl_error *tl_upload_add_file(struct tl_upload *upload, const struct tl_file *file)
{
	TL_TRY(tl_arena_check(&upload->strings));
	TL_TRY(tl_upload_check_count(upload, upload->files.count + 1));
	return tl_vec_push(&upload->files, *file);
}

struct tl_error *tl_upload_add_problem(struct tl_upload *upload, enum tl_evidence_kind kind,
				       const char *file, const char *detail)
{
	TL_TRY(tl_arena_check(&upload->strings));
	return tl_vec_push(&upload->problems,
			   (struct tl_evidence){ .kind = kind, .file = file, .detail = detail });
}

struct tl_error *tl_upload_spool(struct tl_upload *upload, struct tl_file *file, const void *bytes,
				 size_t size)
{
	struct tl_source *spool = &upload->spool;
	if (!spool->owns_fd) {
		TL_TRY(tl_temp_open(&spool->fd));
		spool->owns_fd = true;
	}
	if (!file->bytes.size) {
		/* A binary is mapped where it lies, and its headers must be aligned. */
		spool->size += -spool->size % SPOOL_ALIGNMENT;
		file->bytes = (struct tl_source){ .fd = spool->fd, .start = spool->size };
	}
	TL_TRY(tl_upload_check_room(upload, size));
	TL_TRY(tl_error_wrap(tl_write_at(spool->fd, spool->size, bytes, size),
			     "temporary file in %s (TMPDIR chooses the place)",
			     tl_temp_directory()));
	spool->size += size;
	file->bytes.size += size;
	return NULL;
}

static struct tl_error *add_stream(struct tl_upload *upload, int fd)
{
	struct tl_file file = { .name = upload->name };
	char buffer[COPY_SIZE];
	for (ssize_t count = -1; count;) {
		TL_TRY(tl_progress_step(upload->progress, "receiving", file.bytes.size, 0));
		count = read(fd, buffer, sizeof buffer);
		if (count < 0 && errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, -1);
		else if (count < 0 && errno != EINTR)
			return tl_error_os("cannot read it");
		else if (count > 0)
			TL_TRY(tl_upload_spool(upload, &file, buffer, (size_t)count));
	}
	clock_gettime(CLOCK_REALTIME, &file.modified);
	return tl_upload_add_file(upload, &file);
}

static struct tl_error *add_standard_input(struct tl_upload *upload)
{
	struct stat status;
	if (isatty(STDIN_FILENO))
		return tl_error_new(TL_E_USAGE, "is a terminal; pipe a trace in, or name a file");
	if (fstat(STDIN_FILENO, &status) != 0 || !S_ISREG(status.st_mode) ||
	    lseek(STDIN_FILENO, 0, SEEK_CUR) != 0)
		return add_stream(upload, STDIN_FILENO);
	struct tl_file file = { .name = upload->name,
				.bytes = { .fd = STDIN_FILENO, .size = (uint64_t)status.st_size },
				.modified = status.st_mtim };
	return tl_upload_add_file(upload, &file);
}

/* As the shell's <(...) gives it. One that nobody writes to must not keep us waiting. */
static struct tl_error *add_fifo(struct tl_upload *upload, const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return tl_error_os("cannot open it");
	poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, FIFO_PATIENCE_MS);
	struct tl_error *err = add_stream(upload, fd);
	close(fd);
	return err;
}

static struct tl_error *add_folder_around(struct tl_upload *upload, const char *path)
{
	const char *slash = strrchr(path, '/'), *folder = ".";
	if (slash)
		folder = tl_arena_copy_n(&upload->strings, path,
					 (size_t)(slash - path) + (slash == path));
	TL_TRY(tl_arena_check(&upload->strings));
	upload->name = folder;
	return tl_upload_add_directory(upload, folder);
}

static struct tl_error *add_path(struct tl_upload *upload, const char *path)
{
	struct stat status;
	if (stat(path, &status) != 0)
		return tl_error_os("cannot open it");
	if (S_ISFIFO(status.st_mode))
		return add_fifo(upload, path);
	if (S_ISDIR(status.st_mode))
		return tl_upload_add_directory(upload, upload->name);
	if (!S_ISREG(status.st_mode))
		return tl_error_new(TL_E_UNSUPPORTED, "not a file or directory");
	/* This is the file that people open in VTune or uProf, and it stands for its directory. */
	if (tl_ends_with(path, ".vtune") || tl_ends_with(path, ".amplxe") ||
	    strcmp(tl_base_name(path), "session.uprof") == 0)
		return add_folder_around(upload, path);
	struct tl_file file = { .name = upload->name,
				.path = upload->name,
				.bytes.size = (uint64_t)status.st_size,
				.modified = status.st_mtim };
	TL_TRY(tl_upload_add_file(upload, &file));
	return tl_upload_add_siblings(upload, upload->name);
}

static int by_name(const void *left, const void *right)
{
	const struct tl_file *a = left, *b = right;
	int order = strcmp(a->name, b->name);
	return order ? order : TL_ORDER(a->bytes.start, b->bytes.start);
}

struct tl_error *tl_upload_open(struct tl_upload *upload, const char *path,
				const struct tl_limits *limits, struct tl_progress *progress)
{
	*upload = (struct tl_upload){ .limits = *limits, .progress = progress };
	bool standard_input = strcmp(path, "-") == 0;
	size_t length = strlen(path);
	while (length > 1 && path[length - 1] == '/')
		length--;
	upload->name = standard_input ? "stdin" : tl_arena_copy_n(&upload->strings, path, length);
	TL_TRY(tl_arena_check(&upload->strings));
	struct tl_error *err = standard_input ? add_standard_input(upload) : add_path(upload, path);
	if (!err)
		err = tl_upload_unpack_archives(upload);
	tl_vec_sort(&upload->files, by_name);
	return tl_error_wrap(err, "%s", upload->name);
}

void tl_upload_close(struct tl_upload *upload)
{
	tl_vec_free(&upload->files);
	tl_vec_free(&upload->problems);
	tl_arena_free(&upload->strings);
	tl_source_close(&upload->spool);
}

/* The first file whose name, cut to the prefix's length, compares above `threshold`. */
static struct tl_file *first_above(const struct tl_upload *upload, const char *prefix,
				   int threshold)
{
	size_t first = 0, length = strlen(prefix);
	for (size_t end = upload->files.count; first < end;) {
		size_t middle = first + (end - first) / 2;
		if (strncmp(upload->files.items[middle].name, prefix, length) > threshold)
			end = middle;
		else
			first = middle + 1;
	}
	return first ? upload->files.items + first : upload->files.items;
}

struct tl_file_range tl_upload_with_prefix(const struct tl_upload *upload, const char *prefix)
{
	return (struct tl_file_range){ .first = first_above(upload, prefix, -1),
				       .end = first_above(upload, prefix, 0) };
}

struct tl_error *tl_file_open(const struct tl_file *file, struct tl_source *source)
{
	*source = file->bytes;
	return file->path ? tl_source_open(file->path, source) : NULL;
}

struct tl_error *
tl_file_read(const struct tl_file *file,
	     struct tl_error *(*read)(void *context, const struct tl_source *source), void *context)
{
	struct tl_source source;
	TL_TRY(tl_file_open(file, &source));
	struct tl_error *err = read(context, &source);
	tl_source_close(&source);
	return err;
}

struct tl_error *tl_file_head(const struct tl_file *file, void *head, size_t size, size_t *got)
{
	struct tl_source source;
	*got = 0;
	TL_TRY(tl_file_open(file, &source));
	struct tl_error *err = tl_source_read(&source, 0, head, size, got);
	tl_source_close(&source);
	return err;
}
