#include "builder/census.h"

#include "base/text.h"
#include "base/vec.h"

enum {
	STACKS_PER_STRIDE = 128,
	MAX_PROCESSES = 512 /* of one runtime */
};

void tl_census_add_ending(struct tl_census *census, enum tl_stack_ending ending)
{
	uint64_t weight = census->judged.skipped + 1;
	census->judged.endings[ending] += weight;
	if (++census->judged.count % STACKS_PER_STRIDE == 0)
		census->judged.skipped += weight;
}

struct tl_error *tl_census_add_process(struct tl_census *census, int32_t pid,
				       enum tl_runtime runtime)
{
	if (census->processes_of[runtime] == MAX_PROCESSES)
		return NULL;
	struct tl_runtime_key key = { .pid = pid, .runtime = runtime };
	bool added;
	if (!tl_map_intern(&census->processes, &key, &added))
		return tl_error_nomem();
	census->processes_of[runtime] += added;
	return NULL;
}

static struct tl_error *send_processes(const struct tl_census *census, enum tl_runtime runtime,
				       struct tl_sink *sink)
{
	struct tl_text pids = { 0 };
	for (uint32_t i = 0; i < census->processes.count; i++)
		if (census->processes.items[i].key.runtime == runtime)
			tl_text_format(&pids, "%s%d", pids.length ? " " : "",
				       (int)census->processes.items[i].key.pid);
	struct tl_error *err = pids.length ? tl_sink_property(sink, tl_runtime_property(runtime),
							      tl_text_string(&pids))
					   : NULL;
	return tl_error_first(err, tl_text_finish(&pids));
}

static uint64_t count_with(const struct tl_census *census, unsigned traits)
{
	uint64_t count = 0;
	for (unsigned set = 0; set < TL_TRAIT_SETS; set++)
		count += (set & traits) == traits ? census->samples_with[set] : 0;
	return count;
}

struct tl_error *tl_census_send(const struct tl_census *census, struct tl_sink *sink)
{
	const struct {
		const char *key;
		uint64_t value;
	} numbers[] = {
		{ "samples.recorded", census->samples },
		{ "samples.memory", count_with(census, TL_TRAIT_ACCESS) },
		{ "samples.with_callers", count_with(census, TL_TRAIT_CALLERS) },
		{ "stacks.user", count_with(census, TL_TRAIT_USER_STACK) },
		{ "stacks.short", count_with(census, TL_TRAIT_USER_STACK | TL_TRAIT_SHORT_CHAIN) },
		{ "stacks.dumps", count_with(census, TL_TRAIT_DUMP) },
		{ "stacks.full_dumps", count_with(census, TL_TRAIT_FULL_DUMP) },
		{ "stacks.judged", census->judged.count },
		{ "stacks.ending.other", census->judged.endings[TL_ENDING_OTHER] },
		{ "stacks.ending.full_dump", census->judged.endings[TL_ENDING_FULL_DUMP] },
		{ "stacks.ending.short_dump", census->judged.endings[TL_ENDING_SHORT_DUMP] },
		{ "stacks.ending.no_rules", census->judged.endings[TL_ENDING_NO_RULES] },
		{ "stacks.ending.astray", census->judged.endings[TL_ENDING_ASTRAY] },
		{ "stacks.ending.limit", census->judged.endings[TL_ENDING_LIMIT] },
	};
	for (size_t i = 0; i < TL_COUNT(numbers); i++)
		TL_TRY(tl_sink_count(sink, numbers[i].key, numbers[i].value));
	for (enum tl_runtime runtime = TL_RUNTIME_PYTHON; runtime < TL_RUNTIME_COUNT; runtime++) {
		TL_TRY(send_processes(census, runtime, sink));
		if (census->samples_of[runtime] > census->samples / 2)
			TL_TRY(tl_sink_property(sink, TL_MAIN_RUNTIME_PROPERTY,
						tl_runtime_name(runtime)));
	}
	return NULL;
}

void tl_census_free(struct tl_census *census)
{
	tl_map_free(&census->processes);
}
