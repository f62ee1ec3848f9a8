/* A new command is one file in commands/, a line here and a row in main.c. */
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

/* Makes this the exit status, unless there is an error. */
void pass_on_status(int status);

extern const struct command batch_command, report_command, dump_command, pack_command,
	record_command, repair_command, verify_command, annotate_command, calltree_command,
	diff_command, export_command, symbols_command, timeline_command, doctor_command,
	hotspots_command, import_command, info_command, memory_command, sql_command,
	topdown_command;
