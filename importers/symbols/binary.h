/* A module as the importer knows it: enough to find its symbols and to tell that they are its own.
 */
#pragma once

#include "formats/model/build_id.h"
#include "formats/model/model.h"

enum tl_binary_kind {
	TL_BINARY_ANONYMOUS, /* no file backs it, so its addresses mean something in one process
				only */
	TL_BINARY_FILE,
	TL_BINARY_CODE_ONLY, /* a file whose offsets count from the start of its mapped code */
	TL_BINARY_OPAQUE,    /* its offsets cannot be matched to any file */
	TL_BINARY_KERNEL,    /* offsets count from the anchor symbol */
	TL_BINARY_KERNEL_MODULE,
	TL_BINARY_GENERATED, /* one function of the binary's name, such as a BPF program */
};

/* Which file a path led to on the recording machine. All zero if that is not known. */
struct tl_file_identity {
	uint32_t device_major, device_minor;
	uint64_t inode, generation;
};

struct tl_binary {
	enum tl_binary_kind kind;
	bool guest;
	const char *name, *path;
	struct tl_build_id build_id;
	struct tl_file_identity identity;
	const char *anchor;
	uint64_t anchor_address; /* 0 if it was hidden */
	uint64_t size;		 /* of its mapping; 0 for a plain file */

	bool holds_sampled_data; /* so the names of its variables are wanted too */

	/* Filled in when its names are first needed. */
	enum tl_symbols symbols;
	const char *symbol_file;
	struct tl_symtab *symtab; /* cached, or NULL */
};
