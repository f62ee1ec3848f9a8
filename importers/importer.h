/*
 * importers/ has a file or folder for each source of traces, and nothing else. An importer finds
 * its files in an upload, parses them with formats/, and hands what they hold to a builder. Facts
 * (facts.h), damage (damage.h) and logs (logs.h) go straight to the sink. Formats of raw samples
 * share raw.h. A new source defines a struct tl_importer, and adds its name in importers.c.
 */
#pragma once

#include "base/cursor.h"
#include "model/record.h"
#include "model/sink.h"
#include "symbols/locator.h"
#include "upload/upload.h"

/* How much of a file's start a probe sees. */
enum {
	TL_PROBE_SIZE = 4096
};

/* Whether the files of a series are one trace. */
struct tl_joining {
	bool joins;
	struct tl_paths named; /* traces that must be there, be they files or wholes */
};

struct tl_import {
	struct tl_upload *upload;
	struct tl_sink *sink;
	struct tl_locator *locator;
	struct tl_progress *progress;
	bool verifies; /* checks are made that reading does not need */
	struct tl_joining joining;
	const struct tl_importer *only; /* NULL offers the files to all */
};

/* A file whose records `dump` is to show. */
struct tl_showing {
	struct tl_upload *upload;
	const struct tl_file *file;
	const struct tl_source *source;
	struct tl_record_visitor visitor;
};

struct tl_importer {
	const char *name;
	/* One of these two judges a file: by its first bytes, of which there may be none, or also
	 * by its place and what follows them. */
	bool (*probe_head)(struct tl_cursor head);
	bool (*probe)(const struct tl_upload *upload, const struct tl_file *file,
		      struct tl_cursor head);
	/*
	 * Sends the trace that `file` is part of, and claims its other files. Damage is evidence.
	 * TL_E_CORRUPT and TL_E_UNSUPPORTED refuse the file, before its trace has begun; any other
	 * error ends the whole import.
	 */
	struct tl_error *(*read)(struct tl_import *import, struct tl_file *file);
	const struct tl_raw_format *raw; /* in place of `read` */

	/* The rest may be left out. */
	/* Finds which files go together, before any is offered. */
	struct tl_error *(*find_series)(struct tl_import *import);
	bool replays; /* rows that tracelite wrote, to which new binaries may add names */
	/* Needs `probe_head`. Without it, a text file is shown line by line. */
	struct tl_error *(*show)(const struct tl_showing *showing);
	/* For a lone text that nothing took: why this did not, though it looks like its own. */
	const char *(*explain_near_miss)(const struct tl_file *file);
};

/* The earlier ones claim files that the later ones would take. Ends in NULL. */
extern const struct tl_importer *const tl_importers[];

/* For the message about a file that is none of them. */
extern const char tl_known_inputs[];

/* Shows the record that stands before those of a file. */
struct tl_error *tl_show_file(const struct tl_showing *showing, const struct tl_file *file,
			      const char *format);
