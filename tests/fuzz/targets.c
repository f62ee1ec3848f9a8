#include "tests/fuzz/targets.h"

#include <sqlite3.h>
#include <string.h>

#include "base/threads.h"

#define CHOOSE_IF_NAMED(name)                                                                      \
	if (strcmp(chosen, #name) == 0)                                                            \
		return fuzz_##name;

typedef void harness(struct tl_cursor input);

static harness *chosen_harness(void)
{
	const char *chosen = getenv("FUZZ_HARNESS");
	if (chosen) {
		EACH_HARNESS(CHOOSE_IF_NAMED)
	}
	abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static harness *run;
	if (!run) {
		run = chosen_harness();
		sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
	}
	tl_threads_limit(1);
	run(tl_cursor_over(data, size, false));
	return 0;
}
