/* One spelling for the many that an event's name has in perf, VTune and vendors' formulas. */
#pragma once

enum tl_core {
	TL_CORE_ANY,
	TL_CORE_P,
	TL_CORE_E,
	TL_CORE_COUNT
};

/* NULL for TL_CORE_ANY. */
const char *tl_core_name(enum tl_core core);
enum tl_core tl_core_of_pmu(const char *pmu);

struct tl_event_name {
	char text[160]; /* lower case, "_" for "-", and only the modifiers that change the count */
	enum tl_core core;
	char privilege; /* 'u' or 'k' if it was restricted, else 0 */
};

struct tl_event_name tl_event_name_of(const char *spelling);
/* Other names of the same count, ending in NULL; or NULL. */
const char *const *tl_event_synonyms(const char *name);
