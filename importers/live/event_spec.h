/* The events that `record -e` takes. */
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"

/* Sets the type, config, privileges and precision from a name such as "cycles:u" or "r01c2". */
struct tl_error *tl_parse_event_spec(const char *spec, struct perf_event_attr *attr);
