#include "analyzer/choose.h"

#include "analyzer/baseline.h"
#include "analyzer/derived.h"
#include "analyzer/empty_selection.h"
#include "analyzer/request/request.h"
#include "analyzer/request/spelling.h"
#include "analyzer/secondary.h"
#include "analyzer/warnings.h"

#include <inttypes.h>
#include <strings.h>

enum {
	MAX_LISTED = 40,
	MAX_PASSED_OVER = 3
};

static struct tl_error *list_traces(const struct tl_inventory *inventory, struct tl_text *message)
{
	tl_text_add(message, "; choose one with --trace:");
	for (size_t i = 0; i < TL_MIN(inventory->traces.count, (size_t)MAX_LISTED); i++) {
		const struct tl_stored_trace *trace = &inventory->traces.items[i];
		tl_text_format(message, "\n  %s  ", trace->name);
		if (trace->is_reported)
			tl_text_add(message, "(a printed table)");
		else
			tl_text_format(message, "(%s sample%s)", tl_grouped(trace->samples).text,
				       tl_plural(trace->samples));
	}
	if (inventory->traces.count > MAX_LISTED)
		tl_text_add(message, "\n  and more, which `tracelite info` lists");
	if (tl_trace_property(inventory->traces.items, TL_PART_PROPERTY))
		tl_text_add(message,
			    "\nThe files of `perf record --switch-output` are one trace if "
			    "`import` or `pack` is given --join.");
	return tl_text_to_error(message, TL_E_NO_ANSWER);
}

struct tl_error *tl_choose_trace(const struct tl_inventory *inventory, const char *wanted,
				 const struct tl_stored_trace **trace)
{
	size_t matches = 0,
	       count = wanted ? inventory->traces.count : tl_count_main_traces(inventory);
	for (size_t i = 0; i < count; i++) {
		const struct tl_stored_trace *candidate = &inventory->traces.items[i];
		bool exact = wanted && strcmp(candidate->name, wanted) == 0;
		if (!wanted || tl_path_ends_with(candidate->name, wanted)) {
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
		tl_text_format(&message, "holds %zu traces", inventory->traces.count);
	return list_traces(inventory, &message);
}

struct tl_error *tl_choose_traces(const struct tl_inventory *inventory, const char *wanted,
				  struct tl_traces *traces)
{
	*traces = (struct tl_traces){ .items = inventory->traces.items,
				      .count = wanted ? 1 : inventory->traces.count };
	return wanted ? tl_choose_trace(inventory, wanted, &traces->items) : NULL;
}

struct tl_error *tl_choose_main_traces(const struct tl_inventory *inventory, const char *wanted,
				       struct tl_traces *traces)
{
	TL_TRY(tl_choose_traces(inventory, wanted, traces));
	traces->count = wanted ? 1 : tl_count_main_traces(inventory);
	return NULL;
}

void tl_warn_of_secondary_traces(struct tl_document *document, const struct tl_inventory *inventory)
{
	size_t first = tl_count_main_traces(inventory),
	       end = TL_MIN(inventory->traces.count, first + MAX_PASSED_OVER);
	for (size_t i = first; i < end; i++)
		tl_add_warning(document, "%s is %s, and was left out; --trace picks it",
			       inventory->traces.items[i].name,
			       inventory->traces.items[i].secondary);
	if (end < inventory->traces.count)
		tl_add_warning(document, "%zu more were left out; `tracelite info` lists them",
			       inventory->traces.count - end);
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

bool tl_measures_time(const struct tl_stored_event *event)
{
	static const char *const names[] = { "cycles",
					     "cpu-cycles",
					     "cpu_cycles",
					     "cpu-clock",
					     "task-clock",
					     "cpu-time",
					     "Clockticks",
					     "CYCLES_NOT_IN_HALT",
					     "CPU_TIME",
					     "hw-cpu-cycles",
					     "sw-cpu-clock",
					     "sw-task-clock",
					     "CPU_CLK_UNHALTED.THREAD",
					     "CPU_CLK_UNHALTED.CORE" };
	/* pprof's name for it is also that of a PMU. */
	if (strcmp(event->name, "cpu") == 0)
		return tl_is_timed(event);
	for (size_t i = 0; i < TL_COUNT(names); i++)
		if (is_part_of(event->name, names[i]))
			return true;
	return false;
}

/* The higher, the better it shows where the time goes. */
static int merit_of(const struct tl_stored_event *event)
{
	if (!tl_can_be_ranked(event))
		return 0;
	if (is_part_of(event->name, "offcpu-time"))
		return 1;
	return tl_measures_time(event) ? 3 : 2;
}

/* The cycles of several kinds of core would each cover only a part. */
const struct tl_stored_event *tl_cpu_clock_of(const struct tl_stored_trace *trace)
{
	const struct tl_stored_event *cycles = NULL;
	size_t kinds = 0;
	for (size_t i = 0; i < trace->events.count; i++) {
		const struct tl_stored_event *event = &trace->events.items[i];
		if (!event->samples || !tl_measures_time(event))
			continue;
		if (tl_is_timed(event))
			return event;
		cycles = event;
		kinds++;
	}
	return kinds == 1 ? cycles : NULL;
}

static const struct tl_stored_event *default_event(const struct tl_stored_trace *trace)
{
	const struct tl_stored_event *best = NULL;
	for (size_t i = 0; i < trace->events.count; i++) {
		const struct tl_stored_event *event = &trace->events.items[i];
		if (event->samples &&
		    tl_trace_property_is(trace, TL_DEFAULT_EVENT_PROPERTY, event->name))
			return event;
		int lead = best ? merit_of(event) - merit_of(best) : 1;
		if (lead > 0 || (lead == 0 && (event->samples > best->samples ||
					       event->whole.samples > best->whole.samples)))
			best = event;
	}
	return best;
}

enum match {
	BY_NAME,
	BY_ID,
	BY_PART,
	MATCH_KINDS
};

static bool is_match(const struct tl_stored_event *event, const char *wanted, enum match match)
{
	int64_t id;
	switch (match) {
	case BY_NAME:
		return strcmp(event->name, wanted) == 0;
	case BY_ID:
		return tl_parse_integer(wanted, &id) && id == event->id;
	default:
		return is_part_of(event->name, wanted);
	}
}

static size_t find_events(const struct tl_stored_trace *trace, const char *wanted, enum match match,
			  const struct tl_stored_event **found)
{
	size_t sampled = 0, all = 0;
	for (size_t i = 0; i < trace->events.count; i++) {
		const struct tl_stored_event *event = &trace->events.items[i];
		if (is_match(event, wanted, match)) {
			*found = tl_can_be_ranked(event) || !all ? event : *found;
			sampled += tl_can_be_ranked(event);
			all++;
		}
	}
	return sampled ? sampled : TL_MIN(all, (size_t)1);
}

static void offer_event(struct tl_text *text, const char *before, int id_width,
			const struct tl_stored_event *event)
{
	tl_text_format(text, "%s%*" PRId64 "  %s", before, id_width, event->id, event->name);
	if (event->is_summed)
		tl_text_format(text, "  (%s)", tl_amount_of(event, event->period).text);
	else if (!event->is_counter && !event->is_reported)
		tl_text_format(text, "  (%s sample%s)", tl_grouped(event->samples).text,
			       tl_plural(event->samples));
}

/* NULL if none is close. */
static const char *closest_event(const struct tl_stored_trace *trace, const char *typed)
{
	struct tl_suggestion suggestion = { .typed = typed };
	for (size_t i = 0; i < trace->events.count; i++)
		if (tl_can_be_ranked(&trace->events.items[i]) || trace->events.items[i].is_counter)
			tl_suggest_name(&suggestion, trace->events.items[i].name);
	if (!suggestion.best && tl_trace_property(trace, "waits.recorded")) {
		tl_suggest(&suggestion, "off-cpu");
		tl_suggest(&suggestion, "wall");
	}
	return suggestion.best;
}

static struct tl_error *offer_events(const struct tl_stored_trace *trace, const char *wanted,
				     bool is_ambiguous, struct tl_obstacle *obstacle)
{
	const char *closest = is_ambiguous || !*wanted ? NULL : closest_event(trace, wanted);
	if (closest)
		TL_TRY(tl_obstruct(obstacle, TL_OBSTACLE_NO_SUCH_EVENT,
				   "no event is called \"%s\"; did you mean %.200s? --event takes "
				   "one of these ids or names:",
				   wanted, closest));
	else
		TL_TRY(tl_obstruct(obstacle, TL_OBSTACLE_NO_SUCH_EVENT,
				   "%s called \"%s\"; --event takes one of these ids or names:",
				   is_ambiguous ? "several events are" : "no event is", wanted));
	tl_text_add(&obstacle->brief, tl_text_string(&obstacle->message));
	size_t offered = 0;
	for (const struct tl_stored_event *event = trace->events.items;
	     event < tl_vec_end(&trace->events); event++) {
		bool is_meant =
			is_match(event, wanted, BY_NAME) || is_match(event, wanted, BY_PART);
		if ((!tl_can_be_ranked(event) && !event->is_counter) || (is_ambiguous && !is_meant))
			continue;
		if (!offered)
			offer_event(&obstacle->brief, " ", 0, event);
		if (offered++ < MAX_LISTED)
			offer_event(&obstacle->message, "\n  ", 3, event);
	}
	if (offered > MAX_LISTED)
		tl_text_add(&obstacle->message, "\n  and more, which `tracelite info` lists");
	return tl_obstacle_check(obstacle);
}

static struct tl_error *find_event(const struct tl_stored_trace *trace, const char *wanted,
				   const struct tl_stored_event **event,
				   struct tl_obstacle *obstacle)
{
	*event = wanted ? NULL : default_event(trace);
	if (*event)
		return NULL;
	size_t matches = 0;
	for (enum match match = BY_NAME; wanted && match < MATCH_KINDS && !matches; match++)
		matches = find_events(trace, wanted, match, event);
	if (matches == 1)
		return NULL;
	*event = NULL;
	return offer_events(trace, wanted ? wanted : "", matches != 0, obstacle);
}

bool tl_has_event(const struct tl_stored_trace *trace, const char *wanted)
{
	const struct tl_stored_event *event = NULL;
	for (enum match match = BY_NAME; match < MATCH_KINDS; match++)
		if (find_events(trace, wanted, match, &event))
			return true;
	return false;
}

struct tl_error *tl_choose_event(const struct tl_stored_trace *trace, const char *wanted,
				 const struct tl_stored_event **event)
{
	struct tl_obstacle obstacle = { 0 };
	struct tl_error *err = find_event(trace, wanted, event, &obstacle);
	err = tl_error_first(err, tl_obstacle_to_error(&obstacle));
	tl_obstacle_free(&obstacle);
	return err;
}

struct tl_error *tl_subject_choose_trace(struct tl_subject *subject, const char *wanted,
					 struct tl_document *document)
{
	TL_TRY(tl_choose_trace(subject->inventory, wanted, &subject->trace));
	if (!wanted)
		tl_warn_of_secondary_traces(document, subject->inventory);
	if (subject->filter->timed && subject->trace->duration == TL_NO_TIME &&
	    subject->trace->samples)
		return tl_error_new(
			TL_E_NO_ANSWER,
			"its samples have no times, so --time cannot select among them");
	return tl_warn_of_doubts(document, subject);
}

static bool has_name_at(const struct tl_stored_trace *trace, int64_t id, const char *name)
{
	for (size_t i = 0; i < trace->events.count; i++)
		if (trace->events.items[i].id == id)
			return is_match(&trace->events.items[i], name, BY_NAME);
	return false;
}

static void prefer_event(struct tl_subject *subject, const char *name)
{
	const struct tl_stored_trace *trace = subject->trace;
	for (size_t i = 0; i < trace->events.count && !is_match(subject->event, name, BY_NAME); i++)
		if (tl_can_be_ranked(&trace->events.items[i]) &&
		    is_match(&trace->events.items[i], name, BY_NAME))
			subject->event = &trace->events.items[i];
}

/* Leaves the event as it is if none has the field. */
static struct tl_error *prefer_event_with_field(struct tl_subject *subject, const char *field)
{
	const struct tl_stored_trace *trace = subject->trace;
	struct tl_query query = tl_query_with(
		subject->db,
		"SELECT e.id FROM event e, json_each(e.fields) f WHERE e.trace_id = ?1 AND "
		"e.samples AND f.value = ?2 ORDER BY e.id = ?3 DESC, e.samples DESC, e.id LIMIT 1",
		trace->id);
	sqlite3_bind_text(query.statement, 2, field, -1, SQLITE_STATIC);
	if (subject->event && tl_trace_property(trace, TL_DEFAULT_EVENT_PROPERTY))
		sqlite3_bind_int64(query.statement, 3, subject->event->id);
	if (tl_query_next(&query))
		for (size_t i = 0; i < trace->events.count; i++)
			if (trace->events.items[i].id == tl_query_integer(&query, 0))
				subject->event = &trace->events.items[i];
	return tl_query_finish(&query);
}

struct tl_error *tl_subject_choose_ranked_event(struct tl_subject *subject,
						struct tl_obstacle *obstacle)
{
	const char *wanted = subject->request->event;
	const struct tl_stored_event *derived = tl_derived_event(wanted);
	if (derived && !tl_has_event(subject->trace, wanted))
		return tl_derive(subject, derived, tl_cpu_clock_of(subject->trace), obstacle);
	if (!subject->trace->samples && !subject->trace->is_reported)
		return tl_lacks_samples(subject, obstacle);
	/* An id names an event of one trace, so the other side goes by that event's name. */
	int64_t id;
	if (wanted && subject->baseline && tl_parse_integer(wanted, &id) &&
	    tl_has_event(subject->trace, subject->baseline->side.event) &&
	    !has_name_at(subject->trace, id, subject->baseline->side.event))
		wanted = subject->baseline->side.event;
	TL_TRY(find_event(subject->trace, wanted, &subject->event, obstacle));
	if (subject->event && !wanted && subject->baseline)
		prefer_event(subject, subject->baseline->side.event);
	if (!wanted && subject->keys.fields.count)
		return prefer_event_with_field(subject, subject->keys.fields.names[0]);
	return NULL;
}

struct tl_error *tl_subject_choose_event(struct tl_subject *subject, struct tl_obstacle *obstacle)
{
	return subject->trace->is_reported ? tl_lacks_samples(subject, obstacle)
					   : tl_subject_choose_ranked_event(subject, obstacle);
}

struct tl_error *tl_subject_choose_sampled_event(struct tl_subject *subject,
						 struct tl_obstacle *obstacle)
{
	const char *wanted = subject->request->event;
	if (tl_derived_event(wanted) && !tl_has_event(subject->trace, wanted))
		return tl_obstruct(obstacle, TL_OBSTACLE_NO_SUCH_EVENT,
				   "--event %s is for hotspots, calltree, diff, flame graphs and "
				   "exports of stacks",
				   wanted);
	return tl_subject_choose_event(subject, obstacle);
}

struct tl_error *tl_subject_choose(struct tl_subject *subject, const char *wanted_trace,
				   struct tl_document *document)
{
	TL_TRY(tl_subject_choose_trace(subject, wanted_trace, document));
	TL_TRY(tl_subject_choose_event(subject, &document->obstacle));
	return tl_obstacle_to_error(&document->obstacle);
}

struct tl_error *tl_choose_function(const struct tl_subject *subject, const char *wanted,
				    struct tl_arena *memory, const char **name)
{
	enum {
		MAX_SUGGESTED = 12
	};
	struct tl_query query = tl_query_start(
		subject->db,
		"SELECT f.name, max(f.name = ?2 OR f.symbol IS ?2) AS exact FROM function f "
		"JOIN module m ON m.id = f.module_id "
		"WHERE m.trace_id = ?1 AND (instr(f.name, ?2) OR f.symbol IS ?2) GROUP BY "
		"f.name ORDER BY exact DESC, length(f.name), f.name");
	sqlite3_bind_int64(query.statement, 1, subject->trace->id);
	sqlite3_bind_text(query.statement, 2, wanted, -1, SQLITE_STATIC);
	struct tl_text choices = { 0 };
	size_t count = 0;
	for (bool exact = false; !exact && count <= MAX_SUGGESTED && tl_query_next(&query);
	     count++) {
		exact = tl_query_integer(&query, 1);
		tl_text_format(&choices, "\n  %.200s",
			       count < MAX_SUGGESTED ? tl_query_text_or(&query, 0, "") : "...");
		if (!count)
			*name = tl_arena_copy(memory, tl_query_text_or(&query, 0, ""));
	}
	struct tl_error *err = tl_error_first(tl_query_finish(&query), tl_arena_check(memory));
	if (!err && !count)
		err = tl_error_new(TL_E_NO_ANSWER,
				   "no sampled function is called \"%s\"; `tracelite hotspots` "
				   "lists them, and `tracelite symbols` says which modules have no "
				   "names",
				   wanted);
	if (!err && count > 1)
		err = tl_error_new(TL_E_NO_ANSWER, "\"%s\" is part of several names; pick one:%s",
				   wanted, tl_text_string(&choices));
	return tl_error_first(err, tl_text_finish(&choices));
}

bool tl_subject_is_complete(const struct tl_subject *subject)
{
	if (subject->baseline && !subject->baseline->complete)
		return false;
	/* In a store of many uploads, what was wrong with one says nothing about the others. */
	const struct tl_inventory *inventory = subject->inventory;
	if (inventory->traces.count == 1)
		return inventory->complete;
	bool is_alone = !subject->trace->secondary && tl_count_main_traces(inventory) == 1;
	for (size_t i = 0; is_alone && i < inventory->evidence.count; i++)
		if (tl_evidence_is_damage(inventory->evidence.items[i].kind))
			return false;
	return subject->trace->complete;
}

void tl_add_chosen(struct tl_document *document, const struct tl_subject *subject)
{
	tl_add_fact(document, "trace", NULL, tl_string(subject->trace->name));
	if (subject->event)
		tl_add_fact(document, "event", NULL, tl_string(subject->event->name));
}

struct tl_error *tl_lacks_samples(const struct tl_subject *subject, struct tl_obstacle *obstacle)
{
	const struct tl_stored_trace *trace = subject->trace;
	if (trace->samples)
		return NULL;
	const char *why = tl_trace_property(trace, "why.no_samples");
	if (why)
		return tl_obstruct_trace(obstacle, TL_OBSTACLE_NO_SAMPLES, "has no samples: %s",
					 why);
	for (size_t i = 0; i < trace->evidence.count; i++)
		if (tl_evidence_is_damage(trace->evidence.items[i].kind))
			return tl_obstruct_trace(obstacle, TL_OBSTACLE_NO_SAMPLES,
						 "has no samples (%s); record again",
						 trace->evidence.items[i].detail);
	return tl_obstruct_trace(obstacle, TL_OBSTACLE_NO_SAMPLES,
				 "has no samples; `tracelite info` shows what it holds");
}

struct tl_error *tl_found_no_samples(const struct tl_subject *subject, struct tl_obstacle *obstacle)
{
	const struct tl_stored_event *event = subject->event;
	if (event->is_reported)
		return tl_obstruct(obstacle, TL_OBSTACLE_FILTERED_OUT, "no row of %s %s",
				   event->name,
				   tl_filter_is_empty(subject->filter) ? "has a share of its own"
								       : "passes the filters");
	if (tl_is_derived(event->id) && tl_filter_is_empty(subject->filter))
		return tl_obstruct(obstacle, TL_OBSTACLE_NO_SAMPLES, "no whole wait was recorded");
	const char *reason;
	TL_TRY(tl_find_blind_filter(subject, &reason));
	if (reason)
		return tl_obstruct(obstacle, TL_OBSTACLE_FILTERED_OUT, "%s", reason);
	if (event->samples || tl_is_derived(event->id))
		return tl_obstruct(obstacle, TL_OBSTACLE_FILTERED_OUT,
				   "no sample of %s passes the filters", event->name);
	return tl_obstruct(obstacle, TL_OBSTACLE_NO_SAMPLES, "no sample of %s was recorded",
			   event->name);
}
