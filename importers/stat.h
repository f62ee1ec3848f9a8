/* The importer of `perf stat` output, as people paste it. Each run in a file is a trace. */
#pragma once

#include "importers/importer.h"

/* Reads on past the head, since any amount of other text may come first. */
bool tl_stat_probe(const struct tl_import *import, const struct tl_file *file,
		   struct tl_cursor head);
struct tl_error *tl_stat_import(struct tl_import *import, struct tl_file *file);
