#include "formats/model/model.h"

const char *tl_mode_name(enum tl_mode mode)
{
	static const char *const names[] = { "unknown",	   "kernel",	   "user",
					     "hypervisor", "guest-kernel", "guest-user" };
	return names[mode < TL_MODE_COUNT ? mode : TL_MODE_UNKNOWN];
}

const char *tl_count_state_name(enum tl_count_state state)
{
	static const char *const names[] = { "not supported", "not counted", "counted" };
	return names[state];
}

const char *tl_symbols_name(enum tl_symbols symbols)
{
	static const char *const names[] = { "unneeded", "verified", "unverified", "mismatch",
					     "missing" };
	return names[symbols];
}

const char *tl_evidence_name(enum tl_evidence_kind kind)
{
	static const char *const names[] = { "truncated",      "corrupt", "unfinished",
					     "unreadable",     "lost",	  "throttled",
					     "skipped",	       "note",	  "collector-warning",
					     "collector-error" };
	return names[kind];
}
