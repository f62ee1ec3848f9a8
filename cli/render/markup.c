#include "cli/render/markup.h"

#include <stdio.h>

#include "cli/terminal.h"

void print_escaped_n(const char *text, size_t size)
{
	size_t plain = 0;
	while (plain < size && text[plain] >= ' ' && text[plain] < 0x7f &&
	       !strchr("<>&\"'", text[plain]))
		plain++;
	fwrite_unlocked(text, 1, plain, stdout);
	text += plain;
	size -= plain;
	struct tl_text printable = { 0 };
	add_printable(&printable, text, size);
	const char *end = tl_text_string(&printable) + printable.length;
	for (const char *next = tl_text_string(&printable); next < end;) {
		const char *start = next;
		uint32_t character = tl_utf8_next(&next, end);
		if (character < 0x80 && strchr("<>&\"'", (int)character))
			printf("&#%u;", (unsigned)character);
		else if (character != 0xfffe && character != 0xffff) /* XML forbids these two */
			fwrite_unlocked(start, 1, (size_t)(next - start), stdout);
	}
	finish_printed(&printable);
}

void print_escaped(const char *text)
{
	print_escaped_n(text, strlen(text));
}
