/* Imports pasted counter output: perf stat's and toplev's. Each run is a trace. */
#include "base/lines.h"
#include "base/words.h"
#include "builder/builder.h"
#include "formats/stat/paste.h"
#include "importers/damage.h"
#include "importers/facts.h"
#include "importers/logs.h"
#include "importers/printed_shares.h"
#include "importers/probes.h"
#include "model/shares.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
	MAX_EVENTS = 1 << 16,
	MAX_CPU_ID = 64
};

static const struct {
	const char *name, *format, *why_no_samples;
} printers[] = {
	[TL_PRINTER_PERF] = { "perf stat", "stat", "perf stat only counts events" },
	[TL_PRINTER_TOPLEV] = { TL_TOPLEV, "toplev", "toplev only prints shares" },
};

/* perf repeats an event in each group that needs it. Each repeat is an event of its own. */
struct repeat {
	uint32_t key[2]; /* name and ordinal */
};

struct occurrence {
	uint32_t key[3]; /* name, scope and cgroup */
	uint32_t count;	 /* in the current interval */
};

struct reader {
	struct tl_import *import; /* NULL while probing */
	const struct tl_file *file;
	bool found, saw_header, under_header, in_summary, past_footer;
	uint64_t early_garbled_line;  /* before anything showed that this is a run */
	uint64_t last_line;	      /* that was a part of a run */
	char next_cpu_id[MAX_CPU_ID]; /* for the run that follows, and no other */

	struct tl_builder *builder; /* of the open trace */
	struct tl_facts facts;
	struct tl_names names;
	TL_MAP(struct repeat) events;
	TL_MAP(struct occurrence) occurrences;
	int64_t time, duration;
	double user_seconds;
	enum tl_printer printer;
	struct tl_printed_shares shares;
	struct tl_names cgroups;
	uint32_t cgroup_count;
	struct tl_damage_log damage;
	/* The last reading, whose running share may stand on a later line; or event 0. */
	struct tl_counter held;
	uint32_t held_scope;
};

static struct tl_error *send_held(struct reader *reader)
{
	struct tl_counter counter = reader->held;
	reader->held.event = 0;
	if (!counter.event)
		return NULL;
	counter.scope =
		reader->held_scope ? tl_names_text(&reader->names, reader->held_scope) : NULL;
	return tl_builder_count(reader->builder, &counter);
}

static bool has_nested_cgroups(const struct reader *reader, uint32_t count)
{
	for (uint32_t id = 1; id <= count; id++) {
		char path[TL_STAT_MAX_LINE + 1];
		snprintf(path, sizeof path, "%s", tl_names_text(&reader->cgroups, id));
		for (char *slash; (slash = strrchr(path, '/')) && slash != path;) {
			*slash = '\0';
			if (tl_names_find(&reader->cgroups, path))
				return true;
		}
	}
	return count > 1 && tl_names_find(&reader->cgroups, "/");
}

static struct tl_error *finish_trace(struct reader *reader)
{
	struct tl_facts *facts = &reader->facts;
	TL_TRY(send_held(reader));
	TL_TRY(tl_facts_add(facts, "tool.name", printers[reader->printer].name));
	TL_TRY(tl_facts_add(facts, "why.no_samples", printers[reader->printer].why_no_samples));
	if (!reader->events.count)
		TL_TRY(tl_facts_add(facts, TL_SECONDARY_PROPERTY,
				    "percentages without their counts"));
	TL_TRY(tl_printed_shares_finish(&reader->shares, facts));
	TL_TRY(tl_facts_send(facts, reader->import->sink));
	if (has_nested_cgroups(reader, reader->cgroup_count))
		TL_TRY(tl_damage_add(
			&reader->damage, TL_EVIDENCE_NOTE, reader->file->name, 0, 0,
			"some of its cgroups lie inside others, so the totals count them twice"));
	TL_TRY(tl_damage_finish(&reader->damage, reader->file->name));
	return tl_builder_finish(reader->builder,
				 (struct tl_ending){ .duration = &reader->duration });
}

static void forget_run(struct reader *reader)
{
	tl_builder_destroy(reader->builder);
	reader->builder = NULL;
	tl_facts_free(&reader->facts);
	tl_map_free(&reader->events);
	tl_map_free(&reader->occurrences);
	tl_printed_shares_free(&reader->shares);
	tl_names_free(&reader->cgroups);
	reader->cgroups = (struct tl_names){ 0 };
	reader->cgroup_count = reader->held.event = 0;
	reader->user_seconds = NAN;
	reader->under_header = reader->in_summary = reader->past_footer = false;
	reader->time = reader->duration = TL_NO_TIME;
}

static struct tl_error *end_run(struct reader *reader)
{
	struct tl_error *err = reader->builder ? finish_trace(reader) : NULL;
	forget_run(reader);
	return err;
}

static struct tl_error *find_event(struct reader *reader, struct tl_stat_line *line)
{
	uint32_t key[3];
	TL_TRY(tl_names_intern(&reader->cgroups, line->cgroup, &key[2]));
	reader->cgroup_count = TL_MAX(reader->cgroup_count, key[2]);
	TL_TRY(tl_names_intern(&reader->names, line->event, &key[0]));
	TL_TRY(tl_names_intern(&reader->names, line->counter.scope, &key[1]));
	struct occurrence *occurrence = tl_map_intern(&reader->occurrences, key, NULL);
	if (!occurrence)
		return tl_error_nomem();
	reader->held_scope = key[1];
	key[1] = occurrence->count++;
	bool added;
	const struct repeat *repeat =
		tl_map_intern(&reader->events, ((uint32_t[]){ key[0], key[1] }), &added);
	if (!repeat)
		return tl_error_nomem();
	if (reader->events.count > MAX_EVENTS)
		return tl_error_new(TL_E_LIMIT, "more than %d counted events", MAX_EVENTS);
	line->counter.event = tl_map_position(&reader->events, repeat) + 1;
	struct tl_event event = { .name = line->event, .unit = line->unit };
	return added ? tl_builder_event(reader->builder, &event) : NULL;
}

static bool is_possible_time(double seconds)
{
	return seconds > 0 && seconds < 9e9;
}

static struct tl_error *set_cpu_time(struct reader *reader, double seconds)
{
	char text[32];
	snprintf(text, sizeof text, "%.9f", seconds);
	return is_possible_time(seconds) ? tl_facts_add(&reader->facts, "time.cpu", text) : NULL;
}

static void set_duration(struct reader *reader, double seconds)
{
	if (is_possible_time(seconds))
		reader->duration = tl_stat_nanoseconds(seconds);
}

/* Makes sure that a trace is open for this line. Time that runs backwards is another run's. */
static struct tl_error *enter_run(struct reader *reader, enum tl_printer printer, int64_t time,
				  uint64_t number)
{
	bool time_jumps = time != TL_NO_TIME && (time < reader->time || reader->time == TL_NO_TIME);
	if (reader->builder && (time_jumps || printer != reader->printer))
		TL_TRY(end_run(reader));
	if (!reader->builder) {
		reader->printer = printer;
		reader->shares.some_are_hidden = printer == TL_PRINTER_TOPLEV;
		reader->damage = (struct tl_damage_log){ .sink = reader->import->sink };
		TL_TRY(tl_builder_create(reader->import->sink, reader->import->locator,
					 &reader->builder));
		TL_TRY(tl_builder_begin(reader->builder, reader->file->name,
					printers[printer].format));
		TL_TRY(tl_facts_add(&reader->facts, "cpu.id", reader->next_cpu_id));
		*reader->next_cpu_id = '\0';
		if (reader->early_garbled_line && reader->early_garbled_line + 1 == number)
			TL_TRY(tl_damage_add_garbled_line(&reader->damage, reader->file->name,
							  reader->early_garbled_line));
	}
	if (time != TL_NO_TIME && time != reader->time) {
		tl_map_free(&reader->occurrences);
		reader->time = reader->duration = time;
	}
	return NULL;
}

static struct tl_error *add_reading(struct reader *reader, struct tl_stat_line *line,
				    uint64_t number)
{
	/* Totals after intervals repeat them. */
	if (reader->in_summary || (line->counter.time == TL_NO_TIME && reader->time != TL_NO_TIME &&
				   reader->printer == TL_PRINTER_PERF))
		return NULL;
	TL_TRY(enter_run(reader, TL_PRINTER_PERF, line->counter.time, number));
	TL_TRY(find_event(reader, line));
	reader->held = line->counter;
	return NULL;
}

static struct tl_error *add_share(struct reader *reader, const struct tl_stat_line *line,
				  uint64_t number)
{
	bool repeats;
	if (reader->in_summary)
		return NULL;
	TL_TRY(enter_run(reader, line->printer, line->share.time, number));
	TL_TRY(tl_printed_shares_add(&reader->shares, line->share, &repeats));
	/* Where no header, count or time frames the shares, one that comes again is another run's.
	 */
	if (!repeats || reader->under_header || reader->events.count ||
	    reader->time != TL_NO_TIME || line->share.node >= TL_PRINTED_LEVEL_1)
		return NULL;
	TL_TRY(end_run(reader));
	TL_TRY(enter_run(reader, line->printer, line->share.time, number));
	return tl_printed_shares_add(&reader->shares, line->share, &repeats);
}

/* These times are of the program that perf started, which need not be what it counted. */
static struct tl_error *add_cpu_time(struct reader *reader, double system_seconds)
{
	static const char *const others[] = { "system wide", "CPU(s) *",	 "process id *",
					      "thread id *", "BPF program(s) *", NULL };
	const char *command = tl_facts_find(&reader->facts, "command");
	if (command && tl_is_one_of(command, others))
		return NULL;
	return set_cpu_time(reader, reader->user_seconds + system_seconds);
}

/* Whether the line only adds to those before it. */
static bool completes_run(struct reader *reader, const struct tl_stat_line *line)
{
	if (line->kind == TL_STAT_USER_TIME && reader->past_footer)
		reader->user_seconds = line->seconds;
	if (line->kind == TL_STAT_METRIC && reader->held.event &&
	    reader->held.state == TL_COUNTED) {
		if (line->counter.running > 0)
			reader->held.running = fmin(reader->held.running, line->counter.running);
		reader->held.deviation = fmax(reader->held.deviation, line->counter.deviation);
	}
	return line->kind == TL_STAT_USER_TIME || line->kind == TL_STAT_METRIC;
}

static struct tl_error *read_line(void *context, struct tl_stat_line *line, uint64_t number)
{
	struct reader *reader = context;
	bool is_among_rows = reader->under_header && !reader->past_footer &&
			     number <= reader->last_line + (reader->builder ? 1 : 2);
	if (line->kind == TL_STAT_GARBLED && line->needs_header && !is_among_rows)
		return NULL;
	reader->last_line = number;
	if (completes_run(reader, line))
		return NULL;
	if (line->kind == TL_STAT_TOOK_TURNS)
		return reader->builder && reader->printer == line->printer
			       ? tl_facts_add(&reader->facts, TL_SHARES_TOOK_TURNS, "1")
			       : NULL;
	if (line->kind == TL_STAT_SYSTEM_TIME)
		return add_cpu_time(reader, line->seconds);
	if (reader->past_footer)
		TL_TRY(end_run(reader));
	if (line->kind != TL_STAT_SHARE)
		TL_TRY(send_held(reader));
	switch (line->kind) {
	case TL_STAT_TOTALS_HEADER:
		reader->in_summary = reader->time != TL_NO_TIME;
		if (!reader->in_summary)
			TL_TRY(end_run(reader));
		reader->saw_header = reader->under_header = true;
		if (line->runs > 1)
			TL_TRY(tl_facts_add_number(&reader->facts, "time.runs", line->runs));
		return tl_facts_add(&reader->facts, "command", line->command);
	case TL_STAT_FOOTER:
		if (line->counter.deviation > 0 && line->counter.deviation < 1e6)
			TL_TRY(tl_facts_add_number(
				&reader->facts, "time.deviation_ppm",
				(uint64_t)(line->counter.deviation * 1e6 + 0.5)));
		*reader->next_cpu_id = '\0';
		set_duration(reader, line->seconds);
		reader->past_footer = true;
		return NULL;
	case TL_STAT_CPU_ID:
		snprintf(reader->next_cpu_id, sizeof reader->next_cpu_id, "%s", line->cpu_id);
		return end_run(reader);
	case TL_STAT_START:
		return end_run(reader);
	case TL_STAT_GARBLED:
		if (reader->import && reader->under_header && !reader->builder)
			TL_TRY(enter_run(reader, line->printer, TL_NO_TIME, number));
		if (reader->builder)
			return tl_damage_add_garbled_line(&reader->damage, reader->file->name,
							  number);
		reader->early_garbled_line = number;
		return NULL;
	case TL_STAT_READING:
	case TL_STAT_SHARE:
		if (line->needs_header && !reader->under_header)
			return NULL;
		reader->found = true;
		if (!reader->import)
			return tl_error_new(TL_E_CANCELLED, "found");
		return line->kind == TL_STAT_SHARE ? add_share(reader, line, number)
						   : add_reading(reader, line, number);
	default:
		return NULL;
	}
}

static struct tl_error *read_text(void *context, const struct tl_source *source)
{
	struct reader *reader = context;
	struct tl_paste paste = { .visit = read_line, .context = reader };
	forget_run(reader);
	struct tl_error *err = tl_lines_read(source, tl_paste_read_line, &paste);
	if (!err)
		err = tl_paste_finish(&paste);
	if (!err)
		err = end_run(reader);
	forget_run(reader);
	tl_names_free(&reader->names);
	return err;
}

static bool holds_run(const struct tl_source *source)
{
	struct reader reader = { 0 };
	tl_error_free(read_text(&reader, source));
	return reader.found;
}

/* Reads on past the head, since any amount of other text may come first. */
static bool probe(const struct tl_upload *upload, const struct tl_file *file, struct tl_cursor head)
{
	return tl_text_holds(file, head, "Performance counter stats", holds_run);
}

static const char *explain_near_miss(const struct tl_file *file)
{
	struct reader reader = { .file = file };
	tl_error_free(tl_file_read(file, read_text, &reader));
	if (reader.saw_header && reader.early_garbled_line)
		return "is perf stat output whose rows cannot be read: they are garbled, or a "
		       "hybrid CPU's table that does not say which core a column is of; ask for "
		       "a run of `perf stat -M TopdownL1`, without --topdown";
	return reader.saw_header
		       ? "is perf stat output without counts or top-down shares; ask for a run of "
			 "`perf stat -M TopdownL1` (on AMD, `-M PipelineL1`) or `perf stat -e "
			 "EVENTS`, without --metric-only"
		       : NULL;
}

static struct tl_error *read_runs(struct tl_import *import, struct tl_file *file)
{
	TL_TRY(tl_file_read(file, read_text, &(struct reader){ .import = import, .file = file }));
	return tl_send_log(import, file);
}

const struct tl_importer tl_stat_importer = {
	.name = "stat", .probe = probe, .read = read_runs, .explain_near_miss = explain_near_miss
};
