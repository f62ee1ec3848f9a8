/* Imports a capture, with its other parts if they are in the upload. */
#pragma once

#include "importers/importer.h"

bool tl_capture_import_probe(const struct tl_import *import, const struct tl_file *file,
			     struct tl_cursor head);
struct tl_error *tl_capture_import(struct tl_import *import, struct tl_file *file);
