/* What a trace says of a module: enough to find its symbols, and to tell that they are its own. */
#pragma once

#include "base/source.h"
#include "model/build_id.h"
#include "model/model.h"
#include "symbols/symtab.h"

/* Which file a path led to on the recording machine. All zero if that is not known. */
struct tl_file_identity {
	uint32_t device_major, device_minor;
	uint64_t inode, generation;
};

/* Names that the recorder looked up, and kept in the trace. */
struct tl_recorded_symbols {
	const struct tl_symtab *symtab; /* borrowed, or NULL */
	uint64_t bias;			/* added to an offset that is looked up */
};

struct tl_binary {
	enum tl_binary_kind kind;
	bool guest;
	const char *name, *path;
	struct tl_build_id build_id;
	struct tl_file_identity identity;
	const char *anchor;
	uint64_t anchor_address; /* of the kernel or one of its modules; 0 if it was hidden */
	uint64_t size;		 /* of its mapping; of a plain file, the longest with code, or 0 */

	int32_t pids[2];	/* the first and the last process to map it, or 0 */
	struct tl_source *held; /* while it is being recorded: a file that only its process sees */
	bool id_is_listed;	/* the recorder read the build id from the path, afterwards */
	bool doubted;		/* the build id may be another file's */
	bool displaced;		/* the file at its path is not the one that ran */

	bool holds_sampled_data;		/* so the names of its variables are wanted too */
	struct tl_recorded_symbols recorded[2]; /* its own; of a kernel module, the kernel's too */

	/* Of a trace that is replayed from a store or capture. */
	enum tl_symbols earlier_symbols;
	const char *earlier_file, *earlier_missing_unit;

	/* Filled in when its names are first needed. */
	enum tl_symbols symbols;
	const char *symbol_file;
	const char *missing_unit; /* the first .dwo that a line needed in vain */
	bool lines_found;
	bool files_missing, symbols_sought; /* so that no search is repeated in vain */
	struct tl_files *files;		    /* cached, or NULL */
	struct tl_symtab *symtab;	    /* likewise */
	uint64_t cached_bytes;
	uint32_t listings; /* read from the open files, where their pages count */
};

/* Closes what is cached. The locator can open it again. */
void tl_binary_release(struct tl_binary *binary);
