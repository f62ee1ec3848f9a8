/* What a result says about itself: product, machine, settings and the collector's messages. */
#pragma once

#include "importers/vtune/result.h"

bool tl_is_result_descriptor(const char *name);
/* Adds to the result's facts and evidence. */
struct tl_error *tl_result_describe(struct tl_result *result);
