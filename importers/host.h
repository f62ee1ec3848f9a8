/* What this machine allows a profiler to do. */
#pragma once

#include "importers/facts.h"

/* Adds the keys "host.*" and those of a trace's machine that apply. */
struct tl_error *tl_host_facts(struct tl_facts *facts);

/* Adds what else a recording says of its machine. */
struct tl_error *tl_machine_facts(struct tl_facts *facts);

/* The number at the start of a file of the kernel's, or `if_absent`. */
long tl_host_number(const char *path, long if_absent);
