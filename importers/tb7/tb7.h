/* The dumps of Intel's sampling driver: .tb7, and .tb6 before it. */
#pragma once

#include "importers/raw.h"

extern const struct tl_raw_format tl_tb7_format;

/* "p-core/NAME". The core type may be in any letter case. */
const char *tl_hybrid_event_name(struct tl_arena *strings, const char *core_type, const char *name);
