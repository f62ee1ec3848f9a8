/* Writes one JSON object to standard output as it goes. Inside an array, keys are NULL. */
#pragma once

#include "analyzer/table.h"

struct json {
	int depth;
	int flat_from; /* from this depth on, members share a line; 0 if none do */
	bool has_member;
	bool in_html; /* no text may end the script element around it */
};

/* `bracket` is '{' or '['. */
void json_open(struct json *json, const char *key, char bracket);
/* The same, for one that is to be on one line. */
void json_open_flat(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);
void json_value(struct json *json, const char *key, struct tl_value value);
/* A member for each cell of the row. */
void json_cells(struct json *json, const struct tl_table *table, size_t row);
/* An array with an object for each row. */
void json_table(struct json *json, const char *key, const struct tl_table *table);
