#include "cli/terminal.h"

#include <langinfo.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

struct terminal terminal_of(FILE *stream)
{
	const char *no_colour = getenv("NO_COLOR"), *kind = getenv("TERM"),
		   *columns = getenv("COLUMNS");
	struct terminal terminal = { .is_tty = isatty(fileno(stream)),
				     .unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0 };
	terminal.colour = terminal.is_tty && !(no_colour && *no_colour) &&
			  !(kind && strcmp(kind, "dumb") == 0);
	struct winsize size = { 0 };
	int64_t width;
	if (columns && tl_parse_integer(columns, &width) && width > 0)
		terminal.width = (size_t)width;
	else if (terminal.is_tty)
		terminal.width = ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col
					 ? size.ws_col
					 : 80;
	return terminal;
}

void terminal_style(const struct terminal *terminal, FILE *stream, const char *style)
{
	if (terminal->colour)
		fprintf(stream, "\033[%sm", style ? style : "0");
}

static bool is_control(uint32_t c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

void add_printable(struct tl_text *text, const char *bytes, size_t size)
{
	const char *end = bytes + size, *plain = bytes;
	for (const char *next = bytes; next < end;) {
		const char *start = next;
		uint32_t character = tl_utf8_next(&next, end);
		if (!is_control(character) &&
		    (character != TL_REPLACEMENT_CHARACTER || next - start > 1))
			continue;
		tl_text_add_n(text, plain, (size_t)(start - plain));
		for (; start < next; start++)
			tl_text_format(text, "\\x%02x", (unsigned char)*start);
		plain = next;
	}
	tl_text_add_n(text, plain, (size_t)(end - plain));
}

static bool lost_some_text;

void finish_printed(struct tl_text *text)
{
	lost_some_text |= text->failed;
	tl_text_free(text);
}

struct tl_error *check_printed(void)
{
	bool lost = lost_some_text;
	lost_some_text = false;
	return lost ? tl_error_nomem() : NULL;
}

static size_t next_width(const char **next, const char *end)
{
	uint32_t character = tl_utf8_next(next, end);
	int width = character < 0x80 ? 1 : wcwidth((wchar_t)character);
	return width < 0 ? 1 : (size_t)width;
}

size_t display_width(const char *text)
{
	size_t width = 0;
	for (const char *end = text + strlen(text); text < end;)
		width += next_width(&text, end);
	return width;
}

void shorten(const struct terminal *terminal, struct tl_text *text, size_t width)
{
	const char *ellipsis = terminal->unicode ? "…" : "...", *start = tl_text_string(text),
		   *end = start + text->length;
	size_t rest = display_width(start), gap = display_width(ellipsis);
	if (rest <= width || width <= gap)
		return;
	/* Both ends matter: a C++ name has its namespace in front and its method at the back. */
	size_t head_width = 0;
	const char *head_end = start;
	for (const char *next = start; head_width + 2 <= (width - gap) * 3 / 5; head_end = next)
		head_width += next_width(&next, end);
	const char *tail = head_end;
	for (rest -= head_width; head_width + gap + rest > width;)
		rest -= next_width(&tail, end);
	struct tl_text shorter = { 0 };
	tl_text_format(&shorter, "%.*s%s%s", (int)(head_end - start), start, ellipsis, tail);
	tl_text_free(text);
	*text = shorter;
}

void print_wrapped(const struct terminal *terminal, FILE *stream, const char *text, size_t column,
		   size_t indent)
{
	struct tl_text word = { 0 };
	while (*text) {
		size_t spaces = strspn(text, " "), length = strcspn(text + spaces, " \n");
		tl_text_clear(&word);
		add_printable(&word, text + spaces, length);
		size_t width = display_width(tl_text_string(&word));
		text += spaces + length;
		if (terminal->is_tty && column > indent &&
		    column + spaces + width > terminal->width) {
			fputc('\n', stream);
			column = 0;
			spaces = indent;
		}
		fprintf(stream, "%*s%s", (int)spaces, "", tl_text_string(&word));
		column += spaces + width;
		if (*text == '\n') {
			fprintf(stream, "\n%*s", (int)indent, "");
			column = indent;
			text++;
		}
	}
	fputc('\n', stream);
	finish_printed(&word);
}

void add_bar(const struct terminal *terminal, struct tl_text *text, double fraction, size_t width)
{
	static const char *const blocks[] = { " ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	size_t eighths =
		fraction > 0 ? (size_t)(TL_MIN(fraction, 1.0) * (double)width * 8 + 0.5) : 0;
	for (size_t i = 0; i < width; i++) {
		size_t part = TL_MIN(eighths, (size_t)8);
		tl_text_add(text, terminal->unicode ? blocks[part] : part >= 4 ? "#" : " ");
		eighths -= part;
	}
}
