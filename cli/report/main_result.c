#include "cli/report/study.h"

enum {
	MAX_NAME = 80,
	FEW_SAMPLES = 100,
	LEADERS = 3,
	WORTH_MENTIONING = 10
};

static void add_name(struct tl_text *text, const char *name)
{
	/* A template's arguments say little in a sentence. */
	size_t length = strlen(name) > MAX_NAME
				? TL_MIN(strcspn(name + 1, "<") + 1, (size_t)MAX_NAME)
				: strlen(name);
	tl_text_format(text, "%.*s%s", (int)length, name,
		       name[length] == '<' ? "<…>"
		       : name[length]	   ? "…"
					   : "");
}

static void add_leaders(const struct tl_table *table, const char *column, const char *noun,
			struct tl_text *text)
{
	size_t count = TL_MIN(tl_table_rows(table), (size_t)LEADERS);
	tl_text_format(text, " The hottest %s%s ", noun, count > 1 ? "s are" : " is");
	for (size_t row = 0; row < count; row++) {
		tl_text_add(text, !row ? "" : row + 1 < count ? ", " : " and ");
		add_name(text, tl_table_cell(table, row, column).bytes);
		tl_text_format(text, " (%.1f%%)", tl_table_cell(table, row, "percent").real);
	}
	tl_text_add(text, ".");
}

static void add_hotspots(const struct study *study, struct tl_text *text)
{
	const struct tl_hotspots *functions = &study->functions;
	double unnamed = 100.0 * (double)functions->unnamed_samples / (double)functions->samples;
	tl_text_format(text, "%s sample%s of %s", tl_grouped(functions->samples).text,
		       tl_plural(functions->samples), study->event->name);
	if (study->event->unit)
		tl_text_format(text, " cover %.2f s of CPU time", (double)functions->period / 1e9);
	tl_text_add(text, functions->samples < FEW_SAMPLES
				  ? ", which is too few for more than a rough picture."
				  : ".");
	if (unnamed < 50)
		add_leaders(&functions->table, "function", "function", text);
	else
		add_leaders(&study->modules.table, "module", "module", text);
	if (unnamed >= WORTH_MENTIONING)
		tl_text_format(text, " %.0f%% of the samples have no function name.", unnamed);
	for (size_t row = 0; row < tl_table_rows(&study->modes.table); row++) {
		double percent = tl_table_cell(&study->modes.table, row, "percent").real;
		if (percent >= WORTH_MENTIONING &&
		    strcmp(tl_table_cell(&study->modes.table, row, "mode").bytes,
			   tl_mode_name(TL_MODE_KERNEL)) == 0)
			tl_text_format(text, " The kernel has %.0f%%.", percent);
	}
}

void add_main_result(const struct study *study, struct tl_text *text)
{
	if (!study->missing[PART_HOTSPOTS])
		add_hotspots(study, text);
	for (size_t i = 0; !study->missing[PART_TOPDOWN] && i < study->topdown.cores.count; i++) {
		const struct tl_topdown_core *core = &study->topdown.cores.items[i];
		if (core->refusal || !core->bottleneck)
			continue;
		tl_text_separate(text, " ");
		tl_text_format(text, "Top-down analysis%s%s points to %s (%.0f%% of %s).",
			       core->core ? " of the " : "",
			       core->core ? tl_core_name(core->core) : "",
			       core->bottleneck->node.title, core->bottleneck->share.value,
			       core->bottleneck->node.of_cycles ? "cycles" : "slots");
	}
	if (!study->missing[PART_CONTENTION] && study->contention.hitms)
		tl_text_format(
			text,
			" %s of %s memory samples hit a cache line that another core had modified.",
			tl_grouped(study->contention.hitms).text,
			tl_grouped(study->contention.samples).text);
}
