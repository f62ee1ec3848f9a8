/* The text files beside a trace, which are kept for triage. */
#pragma once

#include "importers/importer.h"

/* Text, unless its name shows it to be source code, which quotes messages without meaning them. */
bool tl_log_probe(const struct tl_file *file, struct tl_cursor head);
/* The same, for a caller that has not read the head. */
struct tl_error *tl_file_is_log(const struct tl_file *file, bool *is_log);
/* Does nothing unless the sink wants logs. */
struct tl_error *tl_send_log(struct tl_import *import, const struct tl_file *file);
