/* System calls would take a fifth of a run, so the fuzzer reads its uploads from a mapping. */
#include <sys/mman.h>

#include "base/source.h"
#include "tests/fuzz/targets.h"

enum {
	MAPPED = 16 << 20
};

struct tl_error *real_read(const struct tl_source *source, uint64_t offset, void *buffer,
			   size_t size, size_t *got) __asm__("__real_tl_source_read");
struct tl_error *mapped_read(const struct tl_source *source, uint64_t offset, void *buffer,
			     size_t size, size_t *got) __asm__("__wrap_tl_source_read");

struct tl_error *mapped_read(const struct tl_source *source, uint64_t offset, void *buffer,
			     size_t size, size_t *got)
{
	if (!is_upload_spool(source->fd) || offset >= source->size ||
	    source->start + source->size > MAPPED)
		return real_read(source, offset, buffer, size, got);
	/* A file's head is read before any helper starts. */
	static const char *spool;
	if (!spool)
		spool = mmap(NULL, MAPPED, PROT_READ, MAP_SHARED, source->fd, 0);
	*got = (size_t)TL_MIN((uint64_t)size, source->size - offset);
	memcpy(buffer, spool + source->start + offset, *got);
	return NULL;
}
