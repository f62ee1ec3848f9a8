/* The importer of VTune result directories. One result is one trace. */
#pragma once

#include "importers/importer.h"

/* Whether the file shows that it lies in a result. Any one of several will do. */
bool tl_vtune_probe(const struct tl_import *import, const struct tl_file *file,
		    struct tl_cursor head);
struct tl_error *tl_vtune_import(struct tl_import *import, struct tl_file *file);
