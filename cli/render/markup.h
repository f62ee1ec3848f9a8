/* Untrusted text in HTML and SVG. */
#pragma once

#include <stddef.h>

/* Prints it so that it stays text, also inside a quoted attribute. */
void print_escaped(const char *text);
void print_escaped_n(const char *text, size_t size);
