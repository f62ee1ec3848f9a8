/*
 * libtracelite: reads perf.data files, VTune results, captures and stores, even damaged ones.
 *
 * It prints nothing. A handle is for one thread at a time. Texts are as the trace has them, so
 * they may hold any bytes. The structs belong to the library, and may gain members at their ends.
 */
#ifndef TRACELITE_H
#define TRACELITE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TRACELITE_API __attribute__((visibility("default")))

typedef struct tracelite tracelite;

/* Numbers that were not recorded are -1, and such texts NULL. */
struct tracelite_sample {
	const char *trace, *event;
	const char *mode; /* "user", "kernel", "guest-user", "guest-kernel", "hypervisor" or
			     "unknown" */
	const char *comm;
	int64_t time;	/* nanoseconds from the trace's start */
	int64_t period; /* the events that it stands for */
	int32_t pid, tid, cpu;
};

struct tracelite_frame {
	const char *function, *module, *file; /* the first and last may be NULL */
	uint64_t offset; /* in the module's file; an address where no file backs it */
	uint32_t line;	 /* 0 if it is not known */
};

/* NULL if there is no memory. */
TRACELITE_API tracelite *tracelite_new(void);
/* Harmless on NULL. */
TRACELITE_API void tracelite_free(tracelite *handle);

/* Why the last call failed, naming the file and the cause; NULL if it did not. */
TRACELITE_API const char *tracelite_error(const tracelite *handle);

/* These three return 0, or -1 on failure. */

/* A file, folder, archive or package of binaries, for what is opened or imported afterwards. */
TRACELITE_API int tracelite_add_symbols(tracelite *handle, const char *path);
/* Reads a file, directory or archive, in place of any earlier one. */
TRACELITE_API int tracelite_open(tracelite *handle, const char *input);
/* Writes a new store, and leaves it open as tracelite_open would. It never replaces a file. */
TRACELITE_API int tracelite_import(tracelite *handle, const char *input, const char *store);

/* 1 if an input is open and nothing in it was damaged, else 0. */
TRACELITE_API int tracelite_is_complete(const tracelite *handle);

/* Both return NULL at the end, and on failure.
 * A result lasts until the same function's next call. */

/* In the order of the file, which is not quite that of time. */
TRACELITE_API const struct tracelite_sample *tracelite_next_sample(tracelite *handle);
/* Of the last sample: first where it was taken, and then each caller. */
TRACELITE_API const struct tracelite_frame *tracelite_next_frame(tracelite *handle);

#ifdef __cplusplus
}
#endif

#endif
