#include "cli/render/json.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>

static void put_string(const struct json *json, const char *bytes, size_t size)
{
	putchar_unlocked('"');
	for (const char *next = bytes, *end = bytes + size; next < end;) {
		const char *start = next;
		uint32_t character = tl_utf8_next(&next, end);
		if (character == '"' || character == '\\')
			printf("\\%c", (char)character);
		else if (character < 0x20 || (json->in_html && character == '<') ||
			 (character >= 0x7f && character < 0xa0) ||
			 character == TL_REPLACEMENT_CHARACTER)
			printf("\\u%04x", (unsigned)character);
		else
			while (start < next)
				putchar_unlocked(*start++);
	}
	putchar_unlocked('"');
}

/* Several times faster than printf, and a report has many thousands. */
static void put_integer(int64_t integer)
{
	char digits[20];
	size_t count = 0;
	if (integer < 0)
		putchar_unlocked('-');
	for (uint64_t rest = integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer;
	     rest || !count; rest /= 10)
		digits[count++] = (char)('0' + rest % 10);
	while (count)
		putchar_unlocked(digits[--count]);
}

static void begin_member(struct json *json, const char *key)
{
	if (json->has_member)
		putchar_unlocked(',');
	if (json->depth && !json->flat_from)
		printf("\n%*s", 2 * json->depth, "");
	else if (json->has_member && !json->in_html)
		putchar_unlocked(' ');
	json->has_member = true;
	if (key) {
		put_string(json, key, strlen(key));
		fputs_unlocked(": ", stdout);
	}
}

void json_open(struct json *json, const char *key, char bracket)
{
	begin_member(json, key);
	putchar_unlocked(bracket);
	json->depth++;
	json->has_member = false;
}

void json_open_flat(struct json *json, const char *key, char bracket)
{
	json_open(json, key, bracket);
	if (!json->flat_from)
		json->flat_from = json->depth;
}

void json_close(struct json *json, char bracket)
{
	if (json->has_member && !json->flat_from)
		printf("\n%*s", 2 * (json->depth - 1), "");
	if (json->flat_from == json->depth)
		json->flat_from = 0;
	putchar_unlocked(bracket);
	json->has_member = true;
	if (--json->depth == 0)
		putchar_unlocked('\n');
}

void json_value(struct json *json, const char *key, struct tl_value value)
{
	begin_member(json, key);
	if (value.type == TL_TEXT) {
		put_string(json, value.bytes, value.size);
	} else if (value.type == TL_NULL || (value.type == TL_REAL && !isfinite(value.real))) {
		fputs_unlocked("null", stdout);
	} else if (value.type == TL_INTEGER) {
		put_integer(value.integer);
	} else if (value.type == TL_REAL) {
		printf("%.15g", value.real);
	} else if (value.type == TL_BOOLEAN) {
		fputs_unlocked(value.integer ? "true" : "false", stdout);
	} else {
		putchar_unlocked('"');
		for (uint32_t i = 0; i < value.size; i++)
			printf("%02x", (unsigned char)value.bytes[i]);
		putchar_unlocked('"');
	}
}

void json_cells(struct json *json, const struct tl_table *table, size_t row)
{
	for (size_t column = 0; column < table->columns.count; column++)
		json_value(json, table->columns.items[column].name,
			   tl_table_row(table, row)[column]);
}

void json_table(struct json *json, const char *key, const struct tl_table *table)
{
	json_open(json, key, '[');
	for (size_t row = 0; row < tl_table_rows(table); row++) {
		json_open_flat(json, NULL, '{');
		json_cells(json, table, row);
		json_close(json, '}');
	}
	json_close(json, ']');
}
