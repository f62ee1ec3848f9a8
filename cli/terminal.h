/* What a stream can show, and how untrusted text is put on it. */
#pragma once

#include "base/text.h"

#include <stdio.h>

struct terminal {
	bool is_tty, colour, unicode;
	size_t width; /* 0 if there is no limit */
};

#define STYLE_BOLD "1"
#define STYLE_DIM "2"
#define STYLE_RED "31"
#define STYLE_YELLOW "33"
#define STYLE_CYAN "36"

struct terminal terminal_of(FILE *stream);
/* NULL returns to the normal style. Does nothing without colour. */
void terminal_style(const struct terminal *terminal, FILE *stream, const char *style);
/* Adds `bytes` with control characters, direction overrides and invalid UTF-8 spelled out. */
void add_printable(struct tl_text *text, const char *bytes, size_t size);
/* Frees a text that was printed by a function that cannot fail. */
void finish_printed(struct tl_text *text);
/* Fails, once, if one of those lost some of its text for lack of memory. */
struct tl_error *check_printed(void);

/* In columns, of printable text. */
size_t display_width(const char *text);
/* Takes the middle out of printable text, until it fits. */
void shorten(const struct terminal *terminal, struct tl_text *text, size_t width);
/* Prints text that may have several lines. On a terminal, long ones break between words. */
void print_wrapped(const struct terminal *terminal, FILE *stream, const char *text, size_t column,
		   size_t indent);
/* Adds exactly `width` columns. */
void add_bar(const struct terminal *terminal, struct tl_text *text, double fraction, size_t width);
