#include "analyzer/doctor/log_window.h"

#include "analyzer/doctor/line_dress.h"
#include "base/text.h"

#include <ctype.h>

enum {
	NARROWEST_WRAP = 56,
	WIDEST_WRAP = 80,
	LONGEST_WRAPPED = 2000
};

/* What is commented out in a libvirt definition is not in force. */
static void blank_comments(char *line, bool *in_comment)
{
	/* A comment that never ends is none, and must not hide what is pasted below it. */
	*in_comment &= line[strspn(line, " \t")] != '[' && !strstr(line, "</domain>");
	for (char *at = line; *at;) {
		char *mark = strstr(at, *in_comment ? "-->" : "<!--"),
		     *end = mark ? mark : at + strlen(at);
		if (*in_comment)
			memset(at, ' ', (size_t)(end - at));
		*in_comment ^= mark != NULL;
		at = end + (mark ? 3 : 0);
	}
}

/* VTune's own logs have errors in healthy runs. What it showed the user is evidence already. */
static bool is_vtunes_own(const char *line)
{
	return strstr(line, " <> - ") && !strstr(line, "Messenger::say:");
}

/* Whether a line that starts with `word` is likely a message of its own, after `previous`. */
static bool starts_anew(const char *previous, size_t length, const char *word, size_t word_length)
{
	bool capital = isupper((unsigned char)*word), label = word[word_length - 1] == ':';
	if (strchr("$#[<{", *word) || memchr(word, '@', word_length) || (label && capital) ||
	    (word_length < length && strncasecmp(previous, word, word_length) == 0 &&
	     previous[word_length] == ' '))
		return true;
	/* A row of perf stat ends so, and the next may have lost its indent. */
	if (length > 2 && memcmp(previous + length - 2, "%)", 2) == 0 &&
	    isdigit((unsigned char)*word))
		return true;
	/* An error may go on with another sentence, or with a list. */
	bool ended = strchr(".!?)]", previous[length - 1]);
	return (label || (capital && ended)) &&
	       !memmem(previous, length, "error:", strlen("error:"));
}

/* Mail breaks a line only before a word that would not have fitted. */
static bool goes_on(const struct tl_log_window *window, const struct tl_dress *dress)
{
	if (!window->messages.count || window->last_width > WIDEST_WRAP || dress->set_apart ||
	    dress->depth != window->last_depth)
		return false;
	size_t word = strcspn(dress->text, " \t");
	size_t start = tl_message_start(window, window->messages.count - 1) + 1,
	       length = window->folded.count - start;
	return word && window->last_width && window->last_width + 1 + word > NARROWEST_WRAP &&
	       length < LONGEST_WRAPPED &&
	       !starts_anew(window->folded.items + start, length, dress->text, word);
}

static void add_written(struct tl_log_window *window, const char *start, const char *end)
{
	while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
		end--;
	memcpy(tl_vec_end(&window->written), start, (size_t)(end - start));
	window->written.count += (size_t)(end - start);
	window->written.items[window->written.count++] = '\0';
}

static struct tl_error *add_line(struct tl_log_window *window, const char *line, uint64_t number)
{
	struct tl_dress dress = tl_undress(line);
	size_t start = window->folded.count, size = strlen(dress.text);
	const char *end = dress.text + size;
	TL_TRY(tl_vec_reserve(&window->folded, start + size + 1));
	TL_TRY(tl_vec_reserve(&window->line_starts, start + size + 2));
	TL_TRY(tl_vec_reserve(&window->written, window->written.count + (size_t)(end - line) + 1));
	size_t length = tl_fold(dress.text, size, window->folded.items + start + 1);
	if (!length) {
		window->last_width = 0;
		return NULL;
	}
	if (goes_on(window, &dress)) {
		window->written.items[window->written.count - 1] = ' ';
		add_written(window, dress.text, end);
	} else {
		struct tl_message message = { .start = start,
					      .written = window->written.count,
					      .number = number };
		TL_TRY(tl_vec_push(&window->messages, message));
		add_written(window, dress.unquoted, end);
	}
	window->folded.items[start] = ' ';
	window->folded.count = window->line_starts.count = start + 1 + length;
	memset(window->line_starts.items + start, 0, length + 2);
	window->line_starts.items[start + 1] = true;
	window->line_starts.items[start + 1 + TL_MIN(dress.sender, length)] = true;
	window->last_width = (size_t)(end - line);
	window->last_depth = dress.depth;
	return NULL;
}

struct tl_error *tl_log_window_add(struct tl_log_window *window, char *line, uint64_t number)
{
	bool special = strchr(line, '<') || strchr(line, '\\');
	if (special || window->in_comment) {
		blank_comments(line, &window->in_comment);
		if (is_vtunes_own(line))
			return NULL;
		line = tl_unescape_line(line);
	}
	for (char *end; special && (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		TL_TRY(add_line(window, line, number));
		window->last_width = 0;
	}
	return add_line(window, line, number);
}

void tl_log_window_drop(struct tl_log_window *window, size_t count)
{
	struct tl_message first = window->messages.items[count], *messages = window->messages.items;
	window->messages.count -= count;
	for (size_t i = 0; i < window->messages.count; i++) {
		messages[i] = messages[i + count];
		messages[i].start -= first.start;
		messages[i].written -= first.written;
	}
	window->folded.count = window->line_starts.count -= first.start;
	window->written.count -= first.written;
	memmove(window->folded.items, window->folded.items + first.start, window->folded.count);
	memmove(window->line_starts.items, window->line_starts.items + first.start,
		window->line_starts.count + 1);
	memmove(window->written.items, window->written.items + first.written,
		window->written.count);
}

void tl_log_window_clear(struct tl_log_window *window)
{
	window->messages.count = window->folded.count = window->line_starts.count = 0;
	window->written.count = 0;
	window->in_comment = false;
}

void tl_log_window_free(struct tl_log_window *window)
{
	tl_vec_free(&window->messages);
	tl_vec_free(&window->folded);
	tl_vec_free(&window->line_starts);
	tl_vec_free(&window->written);
}
