#include "base/whole_lines.h"

struct joiner {
	struct tl_lines lines;
	struct tl_text held; /* the earlier pieces of a long line */
	size_t longest;
	bool is_shortened;
	tl_whole_line_visitor *visit;
	void *context;
};

static struct tl_error *hold(struct joiner *joiner, const char *piece)
{
	piece += joiner->held.length ? TL_LINE_OVERLAP : 0;
	size_t length = strlen(piece), room = joiner->longest - joiner->held.length;
	joiner->is_shortened = length > room || (joiner->is_shortened && !room);
	tl_text_add_n(&joiner->held, piece, TL_MIN(length, room));
	return tl_text_check(&joiner->held);
}

static struct tl_error *join(void *context, char *piece, uint64_t number)
{
	struct joiner *joiner = context;
	struct tl_whole_line line = { .text = piece,
				      .number = number,
				      .is_unended = joiner->lines.is_unended };
	/* Only a full piece has a sequel. */
	if (joiner->lines.length == TL_LINE_PIECE)
		return hold(joiner, piece);
	if (joiner->held.length) {
		TL_TRY(hold(joiner, piece));
		line.text = joiner->held.bytes;
		line.is_shortened = joiner->is_shortened;
	}
	struct tl_error *err = joiner->visit(joiner->context, line);
	tl_text_clear(&joiner->held);
	return err;
}

struct tl_error *tl_whole_lines_read_up_to(const struct tl_source *source, size_t longest,
					   tl_whole_line_visitor *visit, void *context)
{
	struct joiner joiner = { .lines = { .visit = join, .context = &joiner },
				 .longest = longest,
				 .visit = visit,
				 .context = context };
	struct tl_error *err = tl_lines_read_all(&joiner.lines, source);
	tl_text_free(&joiner.held);
	return err;
}

struct tl_error *tl_whole_lines_read(const struct tl_source *source, tl_whole_line_visitor *visit,
				     void *context)
{
	return tl_whole_lines_read_up_to(source, TL_LONGEST_LINE, visit, context);
}
