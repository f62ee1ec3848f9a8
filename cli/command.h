/* A new command is one file in commands/, and a name in the list below. */
#pragma once

#include "cli/options.h"

struct command {
	const char *name;
	const char *operands; /* for the usage line */
	size_t min_operands, max_operands;
	unsigned option_sets;
	const char *summary, *description, *examples;
	struct tl_error *(*run)(const struct options *options);
};

/* In the order of --help. The man pages and completions are made from it too. */
/* clang-format off */
#define EACH_COMMAND(X) \
	X(doctor) X(info) X(symbols) X(hotspots) X(calltree) X(annotate) X(timeline) X(diff) \
	X(topdown) X(memory) X(report) X(batch) X(export) X(import) X(sql) \
	X(record) X(pack) X(verify) X(repair) X(dump)
/* clang-format on */

#define DECLARE_COMMAND(name) extern const struct command name##_command;
EACH_COMMAND(DECLARE_COMMAND)

/* Ends in NULL. */
extern const struct command *const commands[];

#define ABOUT_TRACELITE "reads profiling traces from other machines, even damaged ones"
#define ABOUT_INPUT                                                                                \
	"INPUT is a perf.data or .tb7 file, a VTune result, perf stat output, a capture,\n"        \
	"a store, a directory or archive of these, or - for standard input."

/* The exit status if there is no error. `record` passes on its command's. */
extern int status_of_success;
