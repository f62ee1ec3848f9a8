/* What this machine allows a profiler to do. */
#pragma once

#include "importers/facts.h"

/* Adds the keys "host.*" and those of a trace's machine that apply. */
struct tl_error *tl_host_facts(struct tl_facts *facts);
