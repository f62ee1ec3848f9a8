/* The importer of `perf stat` output, as people paste it. Each run in a file is a trace. */
#pragma once

#include "importers/importer.h"

/* Reads on past the head, since any amount of other text may come first. */
bool tl_stat_probe(const struct tl_import *import, const struct tl_file *file,
		   struct tl_cursor head);
/* Of a file that the probe did not take: whether it is perf stat's all the same. */
bool tl_stat_has_header(const struct tl_file *file);
struct tl_error *tl_stat_import(struct tl_import *import, struct tl_file *file);
