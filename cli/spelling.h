/* Guesses what a mistyped word was meant to be. */
#pragma once

#include <stddef.h>

struct suggestion {
	const char *typed;
	const char *best; /* NULL while no candidate was close */
	size_t distance;
};

void suggest(struct suggestion *suggestion, const char *candidate);
