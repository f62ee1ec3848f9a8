/*
 * symbols/ holds what binaries tell about an address: its function, its line and its caller.
 *
 * A trace's modules (modules.h) are binaries (binary.h). For each, the locator in this header
 * decides what, if anything, may name its addresses: a wrong name is worse than none. It chooses
 * among what the options name (inputs.h), the files that came along (supplied.h) and this machine's
 * own. The finder (finder.h) checks and opens ELF files (files.h, elf.h), from which come a table
 * of functions (symtab.h), lines (dwarf_lines.h) with their text (sources.h), and callers
 * (unwind/). A stripped file still has its functions' bounds (bounds.h), or Go's names
 * (go_table.h). Code without such a file is named by kallsyms.h or jit_names.h.
 */
#pragma once

#include <time.h>

#include "base/names.h"
#include "symbols/binary.h"
#include "symbols/inputs.h"
#include "symbols/supplied.h"

struct tl_kallsyms_copy {
	const struct tl_file *key;
	struct tl_kallsyms *kallsyms;
};

struct tl_locator {
	/* Set by the caller, who zeroes the rest. The first two are borrowed. */
	struct tl_symbol_inputs *inputs;
	const struct tl_upload *upload; /* that holds the trace */
	struct tl_progress *progress;

	/* About the trace being read. */
	struct timespec trace_saved;
	bool recorded_here;	 /* it names this machine and its kernel */
	char kernel_release[80]; /* empty if it is not known */

	struct tl_supplied supplied; /* listed when it is first needed */
	bool supplied_is_listed;

	TL_MAP(struct tl_kallsyms_copy) copies;
	unsigned jit_round; /* a live source raises it, as its processes go on adding to their maps
			     */
	struct tl_names paths;
};

/* Opens a path that a trace or a binary names, if it is a regular file that is safe to read. */
bool tl_open_named_path(const char *path, struct tl_source *source);

/* Sets `recorded_here` and `kernel_release`. Either may be NULL. */
void tl_locator_expect_host(struct tl_locator *locator, const char *host,
			    const char *kernel_release);
/* Says that the symbols of `kernel` will be asked for. */
struct tl_error *tl_locator_expect_kernel(struct tl_locator *locator,
					  const struct tl_binary *kernel);
/* Fills `supplied` from the upload and from --symbols, once. */
struct tl_error *tl_locator_list_supplied(struct tl_locator *locator);

/* These set the binary's status, and what they find. Nothing may outlive the locator. */
struct tl_error *tl_locator_open_files(struct tl_locator *locator, struct tl_binary *binary);
struct tl_error *tl_locator_load_symbols(struct tl_locator *locator, struct tl_binary *binary);

void tl_locator_free(struct tl_locator *locator);
