#include "base/pages.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
	HUGE_PAGE = 2 << 20
};

void *tl_pages_alloc(size_t count, size_t size)
{
	size_t total;
	void *pages;
	if (__builtin_mul_overflow(count, size, &total) || total < HUGE_PAGE)
		return calloc(count, size);
	if (posix_memalign(&pages, HUGE_PAGE, total) != 0)
		return NULL;
	madvise(pages, total, MADV_HUGEPAGE);
	return memset(pages, 0, total);
}
