#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct tl_error *tl_source_open(const char *path, struct tl_source *source)
{
	*source = (struct tl_source){ .fd = -1 };
	struct stat status;
	if (stat(path, &status) != 0)
		return tl_error_os("cannot open it");
	if (!S_ISREG(status.st_mode))
		return tl_error_new(TL_E_UNSUPPORTED, "not a regular file");
	/* O_NONBLOCK, in case the path became a FIFO meanwhile. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return tl_error_os("cannot open it");
	*source = (struct tl_source){ .fd = fd, .owns_fd = true, .size = (uint64_t)status.st_size };
	return NULL;
}

static uint64_t available(const struct tl_source *source, uint64_t offset, uint64_t size)
{
	return offset < source->size ? TL_MIN(size, source->size - offset) : 0;
}

struct tl_error *tl_source_read(const struct tl_source *source, uint64_t offset, void *buffer,
				size_t size, size_t *got)
{
	size = (size_t)available(source, offset, size);
	for (*got = 0; *got < size;) {
		ssize_t count = pread(source->fd, (char *)buffer + *got, size - *got,
				      (off_t)(source->start + offset + *got));
		if (count < 0 && errno != EINTR)
			return tl_error_os("cannot read at offset %" PRIu64, offset + *got);
		if (count == 0)
			break;
		if (count > 0)
			*got += (size_t)count;
	}
	return NULL;
}

struct tl_error *tl_source_load(const struct tl_source *source, uint64_t offset, uint64_t size,
				unsigned char **bytes, size_t *got)
{
	size = available(source, offset, size);
	*got = 0;
	*bytes = size < SIZE_MAX ? malloc((size_t)size + 1) : NULL;
	if (!*bytes)
		return tl_error_nomem();
	struct tl_error *err = tl_source_read(source, offset, *bytes, (size_t)size, got);
	(*bytes)[*got] = '\0';
	if (err) {
		free(*bytes);
		*bytes = NULL;
	}
	return err;
}

void tl_source_close(struct tl_source *source)
{
	if (source->owns_fd)
		close(source->fd);
	*source = (struct tl_source){ .fd = -1 };
}

struct tl_error *tl_write_at(int fd, uint64_t offset, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count =
			pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
		if (count < 0 && errno != EINTR)
			return tl_error_os("cannot write");
		if (count > 0)
			done += (size_t)count;
	}
	return NULL;
}

bool tl_source_try(const char *path, struct tl_source *source)
{
	struct tl_error *err = tl_source_open(path, source);
	bool opened = !err;
	tl_error_free(err);
	return opened;
}
