/* The importer of folded stacks: `main;parse;read 12`. A first pass finds what the numbers are. */
#include "base/whole_lines.h"
#include "base/words.h"
#include "importers/logs.h"
#include "importers/weights/weights.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

enum {
	MAX_TITLE_LINES = 8,
	PROBED_LINES = 200
};

struct number {
	uint64_t whole;
	double fraction;
};

struct census {
	uint64_t stacks, nested, paired;
	uint64_t titles, strays; /* other lines, before the first stack and after it */
	uint64_t last_stray;
	uint64_t grouped; /* of those two: stacks with a number such as 1,234 */
	bool has_fractions, has_fractions_before; /* in the last number, and in one before it */
	bool ends_unpaired; /* the last line has one number, and no line break */
};

struct reader {
	struct tl_error *(*take_line)(struct reader *reader, char *line);
	uint64_t number, lines, bytes;
	bool is_probing, is_unended;
	struct census census;

	struct tl_weights weights;
	uint32_t events[2];
	bool has_begun;
	uint64_t first_stray;
};

/* Moves `*end` back to before the number that the line ends in, if a stack precedes that. */
static bool take_number(const char *line, char **end, struct number *number)
{
	char *start = *end;
	while (start > line && (isdigit((unsigned char)start[-1]) || start[-1] == '.'))
		start--;
	char *before = start, *at = start;
	while (before > line && isblank((unsigned char)before[-1]))
		before--;
	if (before == start || before == line || !isdigit((unsigned char)*start))
		return false;
	*number = (struct number){ .whole = strtoull(start, &at, 10) };
	if (at < *end) {
		double place = 1;
		while (++at < *end && *at != '.') {
			place /= 10;
			number->fraction += (*at - '0') * place;
		}
	}
	if (at < *end)
		return false;
	*end = before;
	return true;
}

/* A log's lines begin with the time of day, or with the seconds since the boot. */
static bool is_stamped(const char *line)
{
	size_t digits = *line == '[' ? strspn(line + 1, " 0123456789.") : 0;
	if (digits && line[digits + 1] == ']' && memchr(line, '.', digits))
		return true;
	for (const char *at = line; *at && *at != ';'; at++)
		if (isdigit((unsigned char)at[0]) && at[1] == ':' &&
		    strspn(at + 2, "0123456789") == 2 && at[4] == ':' &&
		    strspn(at + 5, "0123456789") == 2)
			return true;
	return false;
}

/* Prose has a blank after its semicolons, and a table has empty cells or numbers between them. */
static bool is_nested(const char *line)
{
	const char *mark = strchr(line, ';');
	return mark && mark > line && !strchr("; \t", mark[1]) &&
	       !strchr(";", mark[1 + strspn(mark + 1, "0123456789.,- ")]);
}

static bool has_grouped_number(const char *line)
{
	const char *blank = strrchr(line, ' ');
	return blank && isdigit((unsigned char)blank[1]) &&
	       !blank[1 + strspn(blank + 1, "0123456789.,'")];
}

static struct tl_error *count_line(struct reader *reader, char *line)
{
	struct census *census = &reader->census;
	struct number number;
	char *end = line + strlen(line);
	if (take_number(line, &end, &number) && !(reader->is_probing && is_stamped(line))) {
		census->stacks++;
		census->nested += is_nested(line);
		census->has_fractions |= number.fraction > 0;
		bool is_pair = take_number(line, &end, &number);
		census->paired += is_pair;
		census->has_fractions_before |= is_pair && number.fraction > 0;
		census->ends_unpaired = !is_pair && reader->is_unended;
	} else {
		census->grouped += is_nested(line) && !is_stamped(line) && has_grouped_number(line);
		census->strays += census->stacks != 0;
		census->titles += census->stacks == 0;
		census->last_stray = reader->lines;
	}
	bool is_enough = reader->lines == PROBED_LINES || census->titles > MAX_TITLE_LINES;
	return reader->is_probing && is_enough ? tl_error_new(TL_E_CANCELLED, "probed") : NULL;
}

static struct tl_error *read_line(void *context, struct tl_whole_line line)
{
	struct reader *reader = context;
	reader->number = line.number;
	reader->is_unended = line.is_unended;
	reader->bytes += strlen(line.text);
	char *text = tl_trim(line.text);
	if (!*text || *text == '#')
		return NULL;
	if (line.is_shortened)
		*text = '\0';
	reader->lines++;
	return reader->take_line(reader, text);
}

static struct tl_error *read_lines(struct reader *reader, const struct tl_file *file,
				   struct tl_error *(*take_line)(struct reader *, char *))
{
	struct tl_source source;
	reader->take_line = take_line;
	reader->number = reader->lines = reader->bytes = 0;
	TL_TRY(tl_file_open(file, &source));
	if (reader->is_probing)
		source.size = TL_MIN(source.size, (uint64_t)TL_LONGEST_LINE);
	struct tl_error *err = tl_whole_lines_read(&source, read_line, reader);
	tl_source_close(&source);
	return err;
}

/* As difffolded.pl writes it. A single line may as well have a name that ends in a number. */
static bool is_differential(const struct census *census)
{
	return census->paired > 1 && census->paired + census->ends_unpaired == census->stacks;
}

/* Cuts off `_[k]` and its like, and returns its letter. */
static char take_suffix(char *name, size_t length)
{
	if (length <= 4 || name[length - 1] != ']' || name[length - 3] != '[' ||
	    name[length - 4] != '_' || !strchr("kjiw01", name[length - 2]))
		return '\0';
	name[length - 4] = '\0';
	return name[length - 2];
}

static bool is_library_in_brackets(const char *name)
{
	return *name == '[' && tl_ends_with(name, "]") && fnmatch("*.so[!a-zA-Z]*", name, 0) == 0;
}

static struct tl_error *push_frame(struct tl_weights *weights, char *text, size_t length)
{
	char suffix = take_suffix(text, length);
	struct tl_frame_name name = { .function = text,
				      .offset = TL_NO_ADDRESS,
				      .inlined = suffix == 'i' };
	/* A frame without a name is written as its module, in brackets. */
	if (strcmp(text, TL_KERNEL_MODULE) == 0) {
		name = (struct tl_frame_name){ .path = text, .offset = TL_NO_ADDRESS };
	} else if (is_library_in_brackets(text)) {
		*strrchr(text, ']') = '\0';
		name = (struct tl_frame_name){ .path = text + 1, .offset = TL_NO_ADDRESS };
	}
	if (suffix == 'k' && !weights->frames.count)
		weights->mode = TL_MODE_KERNEL;
	struct tl_frame frame;
	TL_TRY(tl_weights_frame(weights, name, &frame));
	return tl_weights_push(weights, frame);
}

static struct tl_error *send_number(struct reader *reader, uint32_t event, struct number number)
{
	if (!reader->census.has_fractions)
		return tl_weights_send(&reader->weights, event, number.whole, number.whole);
	return tl_weights_send(
		&reader->weights, event,
		tl_whole_weight(((double)number.whole + number.fraction) * TL_MILLION), 1);
}

static struct tl_error *send_line(struct reader *reader, char *line)
{
	struct tl_weights *weights = &reader->weights;
	const struct census *census = &reader->census;
	struct number number, before = { 0 };
	char *end = line + strlen(line);
	TL_TRY(tl_progress_step(weights->import->progress, "reading stacks", reader->bytes,
				weights->file->bytes.size));
	if (!take_number(line, &end, &number) ||
	    (is_differential(census) && !take_number(line, &end, &before))) {
		if (!reader->has_begun && !is_nested(line))
			return NULL;
		if (reader->lines == census->stacks + census->strays + census->titles)
			return tl_damage_add(&weights->damage, TL_EVIDENCE_TRUNCATED,
					     weights->file->name, 0, 0,
					     "line %" PRIu64 ", the last, ends before its count",
					     reader->number);
		if (!weights->unusable++)
			reader->first_stray = reader->number;
		return NULL;
	}
	reader->has_begun = true;
	/* Whole files are saved without a last line break too, so the count stays. */
	if (reader->is_unended)
		TL_TRY(tl_damage_add(&weights->damage, TL_EVIDENCE_NOTE, weights->file->name, 0, 0,
				     "has no line break after line %" PRIu64
				     ", the last; if it was cut there, that count is too small",
				     reader->number));
	tl_weights_begin_row(weights);
	while (end > line) {
		char *mark = memrchr(line, ';', (size_t)(end - line)),
		     *name = mark ? mark + 1 : line;
		*end = '\0';
		if (*name)
			TL_TRY(push_frame(weights, name, (size_t)(end - name)));
		end = mark ? mark : line;
	}
	TL_TRY(send_number(reader, reader->events[0], number));
	return send_number(reader, reader->events[1], before);
}

static struct tl_error *add_event(struct reader *reader, const char *name, uint32_t *id)
{
	struct tl_event event = { .name = name,
				  .unit = reader->census.has_fractions ? TL_MILLIONTHS : NULL,
				  .summed = true };
	TL_TRY(tl_builder_event(reader->weights.builder, &event));
	*id = event.id;
	return tl_facts_add(&reader->weights.facts, TL_DEFAULT_EVENT_PROPERTY, name);
}

static struct tl_error *send_trace(struct reader *reader, struct tl_import *import,
				   const struct tl_file *file)
{
	TL_TRY(read_lines(reader, file, count_line));
	TL_TRY(tl_weights_begin(&reader->weights, import, file, "folded"));
	TL_TRY(tl_weights_thread(&reader->weights, TL_NO_PID, TL_NO_PID, NULL));
	bool has_two = is_differential(&reader->census);
	reader->census.has_fractions |= has_two && reader->census.has_fractions_before;
	TL_TRY(add_event(reader, has_two ? "after" : "weight", &reader->events[0]));
	if (has_two)
		TL_TRY(add_event(reader, "before", &reader->events[1]));
	TL_TRY(read_lines(reader, file, send_line));
	char fault[128];
	snprintf(fault, sizeof fault,
		 "with no plain number at the end, or over %d MiB; the first is line %" PRIu64,
		 TL_LONGEST_LINE >> 20, reader->first_stray);
	return tl_weights_finish(&reader->weights, fault);
}

static struct tl_error *read_folded(struct tl_import *import, struct tl_file *file)
{
	struct reader reader = { 0 };
	struct tl_error *err = send_trace(&reader, import, file);
	tl_weights_free(&reader.weights);
	return err;
}

static struct census probe_lines(const struct tl_file *file)
{
	struct reader reader = { .is_probing = true };
	tl_error_free(read_lines(&reader, file, count_line));
	/* A cut may have left the last line without its count. */
	if (reader.census.strays && reader.census.last_stray == reader.lines)
		reader.census.strays--;
	return reader.census;
}

static bool probe(const struct tl_upload *upload, const struct tl_file *file, struct tl_cursor head)
{
	if (!tl_log_probe(file, head))
		return false;
	struct census census = probe_lines(file);
	return census.nested && census.nested * 4 >= census.stacks &&
	       census.strays * 10 <= census.stacks && census.titles <= census.stacks &&
	       !census.grouped;
}

static const char *explain_near_miss(const struct tl_file *file)
{
	return probe_lines(file).grouped
		       ? "looks like folded stacks, but its counts have separators, as in 1,234; "
			 "they must be plain numbers"
		       : NULL;
}

const struct tl_importer tl_folded_importer = { .name = "folded",
						.probe = probe,
						.read = read_folded,
						.explain_near_miss = explain_near_miss };
