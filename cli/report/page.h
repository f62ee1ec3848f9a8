/* The frame of an HTML page that needs nothing but itself. */
#pragma once

#include <stdbool.h>

/* A source file that the build embeds. */
struct asset {
	const char *text, *hash;
};

extern const struct asset page_css, tables_js, flame_js;

/* Leaves the header open, after the title. `title` is untrusted. */
void begin_page(const char *kind, const char *title);
void end_page(bool has_flame_graphs);
