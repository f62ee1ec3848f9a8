/* The importer of a perf.data file that is a trace by itself. */
#pragma once

#include "importers/importer.h"

struct tl_error *tl_perf_import(struct tl_import *import, struct tl_file *file);
