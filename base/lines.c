#include "base/lines.h"

enum {
	ESCAPE = 0x1b,
	READ_SIZE = 64 << 10
};

/* Returns the size of the byte order mark. Without one, UTF-16 shows by its zero bytes. */
static size_t detect_encoding(struct tl_cursor head, bool *wide, bool *big_endian)
{
	*big_endian = tl_cursor_starts_with(head, "\xfe\xff");
	*wide = *big_endian || tl_cursor_starts_with(head, "\xff\xfe");
	if (*wide)
		return 2;
	for (int zero = 0; zero < 2 && !*wide && head.left >= 16; zero++) {
		*wide = true;
		for (int i = 0; i < 16; i++)
			*wide &= (head.next[i] == 0) == (i % 2 == zero);
		*big_endian = zero == 0;
	}
	return tl_cursor_starts_with(head, "\xef\xbb\xbf") ? 3 : 0;
}

bool tl_is_text(struct tl_cursor head)
{
	bool wide;
	size_t controls = 0, size = head.left;
	tl_cursor_skip(&head, detect_encoding(head, &wide, &head.big_endian));
	while (head.left > wide) {
		unsigned unit = wide ? tl_cursor_u16(&head) : tl_cursor_u8(&head);
		controls += unit < '\a' || (unit > '\r' && unit < ' ' && unit != ESCAPE);
	}
	return size && controls <= size / 100;
}

static struct tl_error *end_piece(struct tl_lines *lines, bool line_continues)
{
	char overlap[TL_LINE_OVERLAP];
	if (line_continues)
		memcpy(overlap, lines->line + lines->length - sizeof overlap, sizeof overlap);
	lines->line[lines->length] = '\0';
	TL_TRY(lines->visit(lines->context, lines->line, lines->ended + 1));
	lines->ended += !line_continues;
	lines->length = line_continues ? sizeof overlap : 0;
	memcpy(lines->line, overlap, lines->length);
	return NULL;
}

static struct tl_error *add_byte(struct tl_lines *lines, unsigned char byte)
{
	bool after_return = lines->after_return;
	lines->after_return = byte == '\r';
	if (byte == '\r' || byte == '\n') {
		lines->escape = 0;
		return after_return ? NULL : end_piece(lines, false);
	}
	if (byte == ESCAPE || lines->escape) {
		bool ends = lines->escape == 1 ? byte != '[' : byte >= '@';
		lines->escape = byte == ESCAPE ? 1 : ends ? 0 : 2;
		return NULL;
	}
	lines->line[lines->length++] = (char)(byte ? byte : ' ');
	return lines->length == TL_LINE_PIECE ? end_piece(lines, true) : NULL;
}

static struct tl_error *add_unit(struct tl_lines *lines, uint32_t unit)
{
	if (unit >= 0xd800 && unit < 0xdc00) {
		lines->high_surrogate = unit - 0xd800;
		return NULL;
	}
	char bytes[4];
	bool is_low = unit >= 0xdc00 && unit < 0xe000;
	size_t size = tl_utf8_encode(
		is_low ? 0x10000 + (lines->high_surrogate << 10) + unit - 0xdc00 : unit, bytes);
	for (size_t i = 0; i < size; i++)
		TL_TRY(add_byte(lines, (unsigned char)bytes[i]));
	return NULL;
}

struct tl_error *tl_lines_feed(struct tl_lines *lines, const unsigned char *bytes, size_t size)
{
	struct tl_cursor text = tl_cursor_over(bytes, size, false);
	if (!lines->started)
		tl_cursor_skip(&text, detect_encoding(text, &lines->wide, &lines->big_endian));
	lines->started = true;
	text.big_endian = lines->big_endian;
	while (text.left > lines->wide)
		TL_TRY(lines->wide ? add_unit(lines, tl_cursor_u16(&text))
				   : add_byte(lines, tl_cursor_u8(&text)));
	return NULL;
}

struct tl_error *tl_lines_finish(struct tl_lines *lines)
{
	return lines->length ? end_piece(lines, false) : NULL;
}

struct tl_error *
tl_lines_read(const struct tl_source *source,
	      struct tl_error *(*visit)(void *context, char *line, uint64_t number), void *context)
{
	struct tl_lines lines = { .visit = visit, .context = context };
	unsigned char buffer[READ_SIZE];
	size_t got = sizeof buffer;
	for (uint64_t at = 0; got == sizeof buffer; at += got) {
		TL_TRY(tl_source_read(source, at, buffer, sizeof buffer, &got));
		TL_TRY(tl_lines_feed(&lines, buffer, got));
	}
	return tl_lines_finish(&lines);
}
