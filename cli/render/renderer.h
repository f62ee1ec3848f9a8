/* The formats that show tables and prose. JSON has a shape of its own for each command. */
#pragma once

#include "analyzer/table.h"

/* All print to standard output, and take untrusted text. */
struct renderer {
	void (*heading)(const char *text);
	void (*field)(const char *label, const char *value);
	void (*paragraph)(const char *text);
	/* `continued` adds rows to the table printed last. */
	struct tl_error *(*table)(const struct tl_table *table, bool continued);
};

/* Formats a text and passes it to `print`: a renderer's heading or paragraph. */
void say(void (*print)(const char *text), const char *format, ...) TL_PRINTF(2, 3);

extern const struct renderer text_renderer, markdown_renderer;
/* Prints the inside of a page's section. */
extern const struct renderer html_renderer;
/* Prints the table alone. */
extern const struct renderer csv_renderer;

/* Above the Markdown renderer's own headings, which are of level 3. */
void print_markdown_title(int level, const char *text);
