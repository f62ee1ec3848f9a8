/* The one table of options. It serves parsing, --help, the man pages and the completions. */
#pragma once

#include "cli/options.h"
#include "cli/values.h"

struct option {
	const char *name;
	const char *letter;   /* "-o", or NULL */
	const char *argument; /* what --help calls it; NULL for a switch */
	unsigned sets;	      /* enum option_set */
	value_parser *parse;
	size_t field;
	const char *help;
	const char *choices; /* words to complete it with, or NULL */
};

/* The option after `last`, which may be NULL, that a command with these sets has; or NULL. */
const struct option *next_option(unsigned sets, const struct option *last);
