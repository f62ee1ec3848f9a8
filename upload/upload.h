/*
 * upload/ turns whatever the user named as an input into a flat list of regular files, so that no
 * importer has to know of folders, pipes or archives. Nothing in the input is changed.
 *
 * tl_upload_open lists what is on disk (directory.h), and then replaces each archive by its members
 * (archive.h). What cannot be read in place, a pipe or a member, is copied to the spool: one
 * unnamed temporary file. decompress.h is for a single compressed file that turns up later.
 */
#pragma once

#include "base/arena.h"
#include "base/progress.h"
#include "base/source.h"
#include "base/vec.h"
#include "model/model.h"

#include <time.h>

struct tl_limits {
	uint64_t unpacked_bytes; /* that are copied to the spool */
	uint64_t files;
	uint64_t nesting; /* of archives */
};

#define TL_DEFAULT_LIMITS                                                                          \
	((struct tl_limits){ .unpacked_bytes = (uint64_t)64 << 30, .files = 200000, .nesting = 8 })

/* A file's place in a recording that was written as one file after another. An importer sets it. */
struct tl_series {
	const char *name; /* of the whole; NULL if the file is in none */
	size_t files;
	const struct tl_file *next;    /* if they are read as one trace */
	const struct tl_file *copy_of; /* it is left out for this one */
	uint64_t start;		       /* the stamp of its first sample, or 0 */
	bool follows_hole;	       /* a file may be missing before it */
	bool continues_stream;	       /* its compression goes on from the previous file's */
};

struct tl_file {
	const char *name;	/* for people; begins with the upload's name */
	const char *path;	/* on disk, or NULL if `bytes` holds the content */
	struct tl_source bytes; /* the size is always set */
	struct timespec modified;
	bool only_sibling; /* lies beside the one file that was named, and may continue it */
	unsigned nesting;  /* the archives around it */
	bool claimed;	   /* an importer has dealt with it */
	struct tl_series series;
};

struct tl_upload {
	const char *name;
	TL_VEC(struct tl_file) files;	     /* sorted by name */
	TL_VEC(struct tl_evidence) problems; /* with the upload itself */
	struct tl_arena strings;
	struct tl_limits limits;
	struct tl_progress *progress;
	struct tl_source spool; /* one unnamed file for all that cannot be read in place */
};

/* `path` is "-" for standard input. `upload` is to be closed on failure too. */
struct tl_error *tl_upload_open(struct tl_upload *upload, const char *path,
				const struct tl_limits *limits, struct tl_progress *progress);
void tl_upload_close(struct tl_upload *upload);

struct tl_file_range {
	struct tl_file *first, *end;
};

/* The files whose names start with `prefix`. */
struct tl_file_range tl_upload_with_prefix(const struct tl_upload *upload, const char *prefix);
struct tl_error *tl_file_open(const struct tl_file *file, struct tl_source *source);
/* Has it open for the time of one call. */
struct tl_error *tl_file_read(const struct tl_file *file,
			      struct tl_error *(*read)(void *context,
						       const struct tl_source *source),
			      void *context);
/* Reads the first `size` bytes, or fewer. */
struct tl_error *tl_file_head(const struct tl_file *file, void *head, size_t size, size_t *got);

/* For the code that fills an upload. The strings that these take are in `upload->strings`. */
struct tl_error *tl_upload_check_count(const struct tl_upload *upload, uint64_t files);
struct tl_error *tl_upload_check_room(const struct tl_upload *upload, uint64_t more_bytes);
struct tl_error *tl_upload_add_file(struct tl_upload *upload, const struct tl_file *file);
struct tl_error *tl_upload_add_problem(struct tl_upload *upload, enum tl_evidence_kind kind,
				       const char *file, const char *detail);
/* Appends to `file`, which is the last in the spool or still empty. */
struct tl_error *tl_upload_spool(struct tl_upload *upload, struct tl_file *file, const void *bytes,
				 size_t size);

/* The upload's one file, siblings apart; NULL if it has more, none, or problems. */
static inline const struct tl_file *tl_lone_file(const struct tl_upload *upload)
{
	const struct tl_file *first = upload->files.items;
	bool is_lone = upload->files.count == 1 || (upload->files.count && first[1].only_sibling);
	return is_lone && !upload->problems.count ? first : NULL;
}
