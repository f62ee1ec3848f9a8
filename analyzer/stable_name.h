#pragma once

#include "analyzer/table.h"
#include "base/text.h"

/* A function's name without what differs from build to build. */
struct tl_value tl_stable_name(const char *function, struct tl_text *scratch);
