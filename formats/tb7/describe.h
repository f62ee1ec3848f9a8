/* A driver dump's tables and samples as records to be shown. */
#pragma once

#include "base/source.h"
#include "model/record.h"

struct tl_error *tl_tb7_show(const struct tl_source *source, struct tl_record_visitor visitor);
