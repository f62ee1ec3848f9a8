/*
 * Preloaded into the command, it injects the failure that FAULT names once FAULT_AT calls have
 * passed: "memory", "disk" or "kill". "short" splits every read and write. If FAULT_COUNT names a
 * file, it gets the number of calls.
 */
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static const char *fault = "";
static long calls, fault_at;

__attribute__((constructor)) static void start(void)
{
	const char *kind = getenv("FAULT"), *at = getenv("FAULT_AT");
	fault = kind ? kind : "";
	fault_at = at ? strtol(at, NULL, 10) : -1;
}

__attribute__((destructor)) static void end(void)
{
	long seen = calls;
	const char *path = getenv("FAULT_COUNT");
	fault = "";
	FILE *file = path ? fopen(path, "w") : NULL;
	if (file) {
		fprintf(file, "%ld", seen);
		fclose(file);
	}
}

static bool lacks_memory(void)
{
	return strcmp(fault, "memory") == 0 && calls++ == fault_at && (errno = ENOMEM);
}

void *malloc(size_t size)
{
	return lacks_memory() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return lacks_memory() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return lacks_memory() ? NULL : __libc_realloc(ptr, size);
}

static size_t allowed(size_t size)
{
	return strcmp(fault, "short") == 0 && size > 1 ? size / 2 : size;
}

ssize_t pread64(int fd, void *buf, size_t nbytes, off64_t offset)
{
	return syscall(SYS_pread64, fd, buf, allowed(nbytes), offset);
}

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
	struct stat status;
	if (strcmp(fault, "kill") == 0 && calls++ == fault_at)
		raise(SIGKILL);
	/* A full disk still lets a file's own bytes be overwritten. */
	if (strcmp(fault, "disk") == 0 && fstat(fd, &status) == 0 &&
	    offset + (off64_t)n > status.st_size && calls++ >= fault_at && fault_at >= 0) {
		errno = ENOSPC;
		return -1;
	}
	return syscall(SYS_pwrite64, fd, buf, allowed(n), offset);
}
