#include "analyzer/choose.h"

#include "base/text.h"
#include "formats/store/query.h"

#include <inttypes.h>
#include <strings.h>

enum {
	MAX_LISTED = 40
};

static struct tl_error *list_traces(const struct tl_inventory *inventory, struct tl_text *message)
{
	tl_text_add(message, "; choose one with --trace:");
	for (size_t i = 0; i < TL_MIN(inventory->traces.count, (size_t)MAX_LISTED); i++) {
		const struct tl_stored_trace *trace = &inventory->traces.items[i];
		tl_text_format(message, "\n  %s  (%s sample%s)", trace->name,
			       tl_grouped(trace->samples).text, tl_plural(trace->samples));
	}
	if (inventory->traces.count > MAX_LISTED)
		tl_text_add(message, "\n  and more, which `tracelite info` lists");
	return tl_text_to_error(message, TL_E_NO_ANSWER);
}

static bool ends_with_path(const char *name, const char *tail)
{
	size_t before = strlen(name) - strlen(tail);
	return tl_ends_with(name, tail) && before && name[before - 1] == '/';
}

struct tl_error *tl_choose_trace(const struct tl_inventory *inventory, const char *wanted,
				 const struct tl_stored_trace **trace)
{
	size_t matches = 0;
	for (size_t i = 0; i < inventory->traces.count; i++) {
		const struct tl_stored_trace *candidate = &inventory->traces.items[i];
		bool exact = wanted && strcmp(candidate->name, wanted) == 0;
		if (exact || !wanted || ends_with_path(candidate->name, wanted)) {
			*trace = candidate;
			matches++;
		}
		if (exact)
			return NULL;
	}
	if (matches == 1)
		return NULL;
	if (!inventory->traces.count)
		return tl_error_new(TL_E_NO_ANSWER,
				    "holds no trace; `tracelite info` shows what it holds");
	struct tl_text message = { 0 };
	if (wanted)
		tl_text_format(&message, "%s called \"%s\"",
			       matches ? "several traces are" : "no trace is", wanted);
	else
		tl_text_format(&message, "holds %zu traces", matches);
	return list_traces(inventory, &message);
}

/* Whether `wanted` is the name without its PMU or modifiers: "cycles" in "cpu_core/cycles/u". */
static bool is_part_of(const char *name, const char *wanted)
{
	size_t length = strlen(wanted);
	for (const char *part = name; part; part = strchr(part + 1, '/')) {
		const char *start = part + (*part == '/');
		if (length && strncasecmp(start, wanted, length) == 0 &&
		    strchr(":/,", start[length]))
			return true;
		if (!*part)
			break;
	}
	return false;
}

static bool measures_time(const struct tl_stored_event *event)
{
	static const char *const names[] = { "cycles",
					     "cpu-cycles",
					     "cpu_cycles",
					     "cpu-clock",
					     "task-clock",
					     "CPU_CLK_UNHALTED.THREAD",
					     "CPU_CLK_UNHALTED.CORE" };
	for (size_t i = 0; i < TL_COUNT(names); i++)
		if (is_part_of(event->name, names[i]))
			return true;
	return false;
}

static const struct tl_stored_event *default_event(const struct tl_stored_trace *trace)
{
	const struct tl_stored_event *best = NULL;
	bool best_is_time = false;
	for (size_t i = 0; i < trace->events.count; i++) {
		const struct tl_stored_event *event = &trace->events.items[i];
		bool is_time = event->samples && measures_time(event);
		if (!best || (is_time != best_is_time ? is_time : event->samples > best->samples)) {
			best = event;
			best_is_time = is_time;
		}
	}
	return best;
}

enum match {
	BY_NAME,
	BY_ID,
	BY_PART,
	MATCH_KINDS
};

static size_t find_events(const struct tl_stored_trace *trace, const char *wanted, enum match match,
			  const struct tl_stored_event **found)
{
	size_t sampled = 0, all = 0;
	int64_t id;
	for (size_t i = 0; i < trace->events.count; i++) {
		const struct tl_stored_event *event = &trace->events.items[i];
		if (match == BY_NAME ? strcmp(event->name, wanted) == 0
		    : match == BY_ID ? tl_parse_integer(wanted, &id) && id == event->id
				     : is_part_of(event->name, wanted)) {
			*found = event->samples || !all ? event : *found;
			sampled += event->samples != 0;
			all++;
		}
	}
	return sampled ? sampled : TL_MIN(all, (size_t)1);
}

struct tl_error *tl_choose_event(const struct tl_stored_trace *trace, const char *wanted,
				 const struct tl_stored_event **event)
{
	*event = wanted ? NULL : default_event(trace);
	if (*event)
		return NULL;
	size_t matches = 0;
	for (enum match match = BY_NAME; wanted && match < MATCH_KINDS && !matches; match++)
		matches = find_events(trace, wanted, match, event);
	if (matches == 1)
		return NULL;
	struct tl_text message = { 0 };
	tl_text_format(&message, "%s called \"%s\"; --event takes one of these ids or names:",
		       matches ? "several events are" : "no event is", wanted ? wanted : "");
	size_t listed = 0;
	for (size_t i = 0; i < trace->events.count; i++) {
		const struct tl_stored_event *each = &trace->events.items[i];
		if (each->samples &&
		    (!matches || is_part_of(each->name, wanted) ||
		     strcmp(each->name, wanted) == 0) &&
		    listed++ < MAX_LISTED)
			tl_text_format(&message, "\n  %3" PRId64 "  %s  (%s sample%s)", each->id,
				       each->name, tl_grouped(each->samples).text,
				       tl_plural(each->samples));
	}
	if (listed > MAX_LISTED)
		tl_text_add(&message, "\n  and more, which `tracelite info` lists");
	return tl_text_to_error(&message, TL_E_NO_ANSWER);
}

struct tl_error *tl_require_samples(const struct tl_stored_trace *trace)
{
	if (trace->samples)
		return NULL;
	const char *why = tl_trace_property(trace, "why.no_samples");
	if (why)
		return tl_error_new(TL_E_NO_ANSWER, "has no samples: %s", why);
	for (size_t i = 0; i < trace->evidence.count; i++)
		if (tl_evidence_is_damage(trace->evidence.items[i].kind))
			return tl_error_new(TL_E_NO_ANSWER, "has no samples (%s); record again",
					    trace->evidence.items[i].detail);
	return tl_error_new(TL_E_NO_ANSWER, "has no samples; `tracelite info` shows what it holds");
}

struct tl_error *tl_choose_function(sqlite3 *db, const struct tl_stored_trace *trace,
				    const char *wanted, char **name)
{
	enum {
		MAX_SUGGESTED = 12
	};
	struct tl_query query = tl_query_start(
		db, "SELECT f.name, max(f.name = ?2 OR f.symbol IS ?2) AS exact FROM function f "
		    "JOIN module m ON m.id = f.module_id "
		    "WHERE m.trace_id = ?1 AND (instr(f.name, ?2) OR f.symbol IS ?2) GROUP BY "
		    "f.name ORDER BY exact DESC, length(f.name), f.name");
	sqlite3_bind_int64(query.statement, 1, trace->id);
	sqlite3_bind_text(query.statement, 2, wanted, -1, SQLITE_STATIC);
	struct tl_text choices = { 0 };
	size_t count = 0;
	*name = NULL;
	for (bool exact = false; !exact && count <= MAX_SUGGESTED && tl_query_next(&query);
	     count++) {
		exact = tl_query_integer(&query, 1);
		tl_text_format(&choices, "\n  %.200s",
			       count < MAX_SUGGESTED ? tl_query_text_or(&query, 0, "") : "...");
		if (!count && !(*name = strdup(tl_query_text_or(&query, 0, ""))))
			query.err = tl_error_nomem();
	}
	struct tl_error *err = tl_query_finish(&query);
	if (!err && !count)
		err = tl_error_new(TL_E_NO_ANSWER,
				   "no sampled function is called \"%s\"; `tracelite hotspots` "
				   "lists them, and "
				   "`tracelite symbols` says which modules have no names",
				   wanted);
	if (!err && count > 1)
		err = tl_error_new(TL_E_NO_ANSWER, "\"%s\" is part of several names; pick one:%s",
				   wanted, tl_text_string(&choices));
	return tl_error_first(err, tl_text_finish(&choices));
}

struct tl_error *tl_no_samples_of(const struct tl_stored_event *event)
{
	return tl_error_new(TL_E_NO_ANSWER, "no sample of %s %s", event->name,
			    event->samples ? "passes the filters" : "was recorded");
}
