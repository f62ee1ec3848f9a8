/* A name from a trace, inside a sentence. */
#pragma once

#include "base/text.h"

/* Adds `before`, and then the name in backquotes, cut to what suits a sentence. */
static inline void tl_add_quoted_name(struct tl_text *text, const char *before, const char *name)
{
	tl_text_format(text, "%s`", before);
	tl_add_short_name(text, name);
	tl_text_add(text, "`");
}
