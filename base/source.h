/* Bytes that can be read at any offset: a file, or a stretch of one. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

struct tl_source {
	int fd;
	bool owns_fd;
	uint64_t start, size;
};

/* Opens a regular file. A FIFO or device is refused without being opened. */
struct tl_error *tl_source_open(const char *path, struct tl_source *source);
/* The same, where the reason for a failure is of no interest. */
bool tl_source_try(const char *path, struct tl_source *source);
/* Reads up to `size` bytes; `*got` is less only at the end of the source. */
struct tl_error *tl_source_read(const struct tl_source *source, uint64_t offset, void *buffer,
				size_t size, size_t *got);
/* The same into new memory, with a NUL after the last byte. The caller frees `*bytes`. */
struct tl_error *tl_source_load(const struct tl_source *source, uint64_t offset, uint64_t size,
				unsigned char **bytes, size_t *got);
/* Harmless on a zeroed source. */
void tl_source_close(struct tl_source *source);

struct tl_error *tl_write_at(int fd, uint64_t offset, const void *bytes, size_t size);
