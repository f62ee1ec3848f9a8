#include "importers/stat.h"

#include "base/lines.h"
#include "formats/stat/line.h"
#include "importers/facts.h"
#include "importers/logs.h"

enum {
	MAX_EVENTS = 1 << 16
};

/* perf repeats an event in each group that needs it. Each repeat is an event of its own. */
struct repeat {
	uint32_t key[2]; /* name and ordinal */
};

struct occurrence {
	uint32_t key[2]; /* name and scope */
	uint32_t count;	 /* in the current interval */
};

struct reader {
	struct tl_sink *sink; /* NULL while probing */
	const struct tl_file *file;
	bool found, saw_header, under_header, in_summary;

	bool in_trace;
	struct tl_facts facts;
	struct tl_names names;
	TL_MAP(struct repeat) events;
	TL_MAP(struct occurrence) occurrences;
	int64_t time, duration;
};

static struct tl_error *end_run(struct reader *reader)
{
	struct tl_error *err = NULL;
	if (reader->in_trace) {
		err = tl_facts_add(&reader->facts, "tool.name", "perf stat");
		err = err ? err
			  : tl_facts_add(&reader->facts, "why.no_samples",
					 "perf stat only counts events");
		err = err ? err : tl_facts_send(&reader->facts, reader->sink);
		err = err ? err
			  : reader->sink->end_trace(
				    reader->sink,
				    &(struct tl_trace_totals){ .duration = reader->duration });
	}
	tl_facts_free(&reader->facts);
	tl_map_free(&reader->events);
	tl_map_free(&reader->occurrences);
	reader->in_trace = reader->under_header = reader->in_summary = false;
	reader->time = reader->duration = TL_NO_TIME;
	return err;
}

static struct tl_error *find_event(struct reader *reader, struct tl_stat_line *line)
{
	uint32_t key[2];
	TL_TRY(tl_names_intern(&reader->names, line->event, &key[0]));
	TL_TRY(tl_names_intern(&reader->names, line->counter.scope, &key[1]));
	struct occurrence *occurrence = tl_map_intern(&reader->occurrences, key, NULL);
	if (!occurrence)
		return tl_error_nomem();
	key[1] = occurrence->count++;
	bool added;
	const struct repeat *repeat = tl_map_intern(&reader->events, key, &added);
	if (!repeat)
		return tl_error_nomem();
	if (reader->events.count > MAX_EVENTS)
		return tl_error_new(TL_E_LIMIT, "more than %d counted events", MAX_EVENTS);
	line->counter.event = tl_map_position(&reader->events, repeat) + 1;
	return added ? reader->sink->event(reader->sink,
					   &(struct tl_event){ .id = line->counter.event,
							       .name = line->event,
							       .unit = line->unit })
		     : NULL;
}

static struct tl_error *add_reading(struct reader *reader, struct tl_stat_line *line)
{
	int64_t time = line->counter.time;
	/* Totals after intervals repeat them, and time that runs backwards is another run's. */
	if (reader->in_summary || (time == TL_NO_TIME && reader->time != TL_NO_TIME))
		return NULL;
	if (reader->in_trace && time != reader->time &&
	    (time < reader->time || reader->time == TL_NO_TIME))
		TL_TRY(end_run(reader));
	if (!reader->in_trace)
		TL_TRY(reader->sink->begin_trace(reader->sink, reader->file->name, "stat"));
	reader->in_trace = true;
	if (time != reader->time)
		tl_map_free(&reader->occurrences);
	reader->time = reader->duration = time;
	TL_TRY(find_event(reader, line));
	return reader->sink->counter(reader->sink, &line->counter);
}

static struct tl_error *read_line(void *context, char *text, uint64_t number)
{
	struct reader *reader = context;
	struct tl_stat_line line = tl_stat_parse_line(text);
	switch (line.kind) {
	case TL_STAT_TOTALS_HEADER:
		reader->in_summary = reader->time != TL_NO_TIME;
		if (!reader->in_summary)
			TL_TRY(end_run(reader));
		reader->saw_header = reader->under_header = true;
		return tl_facts_add(&reader->facts, "command", line.command);
	case TL_STAT_FOOTER:
		reader->duration = line.seconds > 0 && line.seconds < 9e9
					   ? (int64_t)(line.seconds * 1e9)
					   : reader->duration;
		return end_run(reader);
	case TL_STAT_START:
		return end_run(reader);
	case TL_STAT_READING:
		if (line.needs_header && !reader->under_header)
			return NULL;
		reader->found = true;
		return reader->sink ? add_reading(reader, &line)
				    : tl_error_new(TL_E_CANCELLED, "found");
	default:
		return NULL;
	}
}

static struct tl_error *read_file(struct reader *reader)
{
	struct tl_source source;
	reader->time = reader->duration = TL_NO_TIME;
	TL_TRY(tl_file_open(reader->file, &source));
	struct tl_error *err = tl_lines_read(&source, read_line, reader);
	reader->in_trace &= !err;
	err = tl_error_first(err, end_run(reader));
	tl_source_close(&source);
	tl_names_free(&reader->names);
	return err;
}

bool tl_stat_probe(const struct tl_import *import, const struct tl_file *file,
		   struct tl_cursor head)
{
	struct reader reader = { .file = file };
	if (tl_log_probe(file, head))
		tl_error_free(read_file(&reader));
	return reader.found;
}

bool tl_stat_has_header(const struct tl_file *file)
{
	struct reader reader = { .file = file };
	bool is_log;
	struct tl_error *err = tl_file_is_log(file, &is_log);
	if (is_log)
		err = read_file(&reader);
	tl_error_free(err);
	return reader.saw_header;
}

struct tl_error *tl_stat_import(struct tl_import *import, struct tl_file *file)
{
	TL_TRY(read_file(&(struct reader){ .sink = import->sink, .file = file }));
	return tl_send_log(import, file);
}
