/* Lines in one piece, for formats whose rows may be longer than a piece of lines.h. */
#pragma once

#include "base/lines.h"

enum {
	TL_LONGEST_LINE = 4 << 20
};

struct tl_whole_line {
	char *text; /* may be changed */
	uint64_t number;
	bool is_unended;   /* it is the last, and has no line break */
	bool is_shortened; /* to the limit */
};

typedef struct tl_error *tl_whole_line_visitor(void *context, struct tl_whole_line line);

struct tl_error *tl_whole_lines_read(const struct tl_source *source, tl_whole_line_visitor *visit,
				     void *context);
/* The same, with another limit than TL_LONGEST_LINE. */
struct tl_error *tl_whole_lines_read_up_to(const struct tl_source *source, size_t longest,
					   tl_whole_line_visitor *visit, void *context);
