#include "analyzer/stable_name.h"

struct tl_value tl_stable_name(const char *function, struct tl_text *scratch)
{
	static const char *const clones[] = { ".isra.",	    ".constprop.", ".part.",   ".cold",
					      ".lto_priv.", ".llvm.",	   ".__uniq.", " [clone " };
	if (tl_starts_with(function, "0x") || strstr(function, "+0x"))
		return tl_string("[unnamed]");
	size_t length = strlen(function);
	for (size_t i = 0; i < TL_COUNT(clones); i++) {
		const char *found = strstr(function, clones[i]);
		length = found && found > function ? TL_MIN(length, (size_t)(found - function))
						   : length;
	}
	tl_text_clear(scratch);
	tl_text_add_n(scratch, function, length);
	return tl_string(tl_text_string(scratch));
}
