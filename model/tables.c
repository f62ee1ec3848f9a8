/* The one description of each table. docs/store.md and docs/formats/capture.md list the columns. */
#include "base/text.h"
#include "model/describe.h"
#include "model/sink.h"

#include <math.h>

/* A key that a later version adds is private until it is listed here. */
static bool property_is_private(const void *row)
{
	static const char *const harmless[] = { "tool.",
						"cpu.",
						"os.",
						"memory.",
						"time.",
						"dram.",
						"samples.",
						"stacks.",
						"kernel.",
						"hypervisor",
						"result.",
						"vtune.",
						"why.",
						"topdown.",
						"trace.",
						"waits.",
						"host.perf_event_",
						"host.kptr_restrict",
						"host.nmi_watchdog",
						"host.pmu",
						"host.precise" };
	for (size_t i = 0; i < TL_COUNT(harmless); i++)
		if (tl_starts_with(((const struct tl_property *)row)->key, harmless[i]))
			return false;
	return true;
}

static bool event_has_readings(const void *row)
{
	return ((const struct tl_event *)row)->totals.has_readings;
}

static bool event_is_counted(const void *row)
{
	return ((const struct tl_event *)row)->totals.state == TL_COUNTED;
}

static bool line_is_sound(const void *row)
{
	const struct tl_line *line = row;
	return !line->inlined == !line->caller;
}

/* Only there does the offset say something that the address does not. */
static bool access_is_shared(const void *row)
{
	return ((const struct tl_access *)row)->flags & TL_ACCESS_SHARED;
}

static bool event_is_sound(const void *row)
{
	return isfinite(((const struct tl_event *)row)->scale);
}

static bool counter_is_sound(const void *row)
{
	const struct tl_counter *counter = row;
	return isfinite(counter->value) && isfinite(counter->running) &&
	       isfinite(counter->deviation);
}

static bool phase_is_sound(const void *row)
{
	const struct tl_phase *phase = row;
	return phase->duration >= 0 && phase->runnable <= phase->duration &&
	       phase->time <= INT64_MAX - phase->duration;
}

static bool reported_is_sound(const void *row)
{
	const struct tl_reported *reported = row;
	return reported->percent >= 0 && reported->percent <= 100 && reported->total_percent >= 0 &&
	       isfinite(reported->total_percent) && reported->samples <= INT64_MAX &&
	       reported->period <= INT64_MAX;
}

static bool counter_is_counted(const void *row)
{
	return ((const struct tl_counter *)row)->state == TL_COUNTED;
}

static void mark_counted(void *row)
{
	((struct tl_counter *)row)->state = TL_COUNTED;
}

static bool evidence_has_bytes(const void *row)
{
	return ((const struct tl_evidence *)row)->size != 0;
}

static bool evidence_has_time(const void *row)
{
	const struct tl_evidence *evidence = row;
	return evidence->timed && evidence->time >= 0;
}

static void mark_timed(void *row)
{
	struct tl_evidence *evidence = row;
	evidence->timed = evidence->time >= 0;
}

static bool evidence_quotes_a_log(const void *row)
{
	enum tl_evidence_kind kind = ((const struct tl_evidence *)row)->kind;
	return kind == TL_EVIDENCE_COLLECTOR_WARNING || kind == TL_EVIDENCE_COLLECTOR_ERROR;
}

static const char *const attachment_kinds[] = { "log" };

/* clang-format off */
#define ROW struct tl_trace
FIELDS(trace,
	TEXT(name, TL_PRIVATE, REQUIRED),
	TEXT(format, TL_PUBLIC, REQUIRED),
	NUMBER(ended, .kept = TL_IN_CAPTURE),
	NUMBER(complete, STORED),
	NUMBER(samples, REQUIRED, STORED),
	NUMBER_AS("lost", totals.lost, REQUIRED),
	NUMBER_AS("duration", totals.duration));
#undef ROW

#define ROW struct tl_property
FIELDS(property,
	TEXT(key, TL_PUBLIC, REQUIRED),
	TEXT(value, TL_PROSE, REQUIRED));
#undef ROW

#define ROW struct tl_event
FIELDS(event,
	LASTING_ID,
	TEXT(name, TL_PROSE, REQUIRED),
	TEXT(encoding, TL_PROSE),
	TEXT(unit, TL_PUBLIC),
	NUMBER(frequency),
	NUMBER(sample_after),
	NUMBER(scale),
	NUMBER_AS("state", totals.state, STORED, .limit = TL_COUNT_STATE_COUNT,
		.words = tl_count_state_names, .other_word = TL_NOT_COUNTED,
		.is_known = event_has_readings),
	NUMBER_AS("count", totals.count, STORED, .is_known = event_is_counted),
	NUMBER_AS("samples", totals.samples, REQUIRED, STORED),
	NUMBER_AS("period", totals.period, REQUIRED, STORED),
	TEXT(fields, TL_PUBLIC, SINCE(2)),
	NUMBER(summed, SINCE(2)));
#undef ROW

#define ROW struct tl_thread
FIELDS(thread,
	LASTING_ID,
	NUMBER(pid, DELTA),
	NUMBER(tid, DELTA),
	TEXT(name, TL_PROSE),
	TEXT(process_name, TL_PROSE),
	/* Even its last part names a user, a container or a service. */
	TEXT(cgroup, TL_PRIVATE, SINCE(2)));
#undef ROW

#define ROW struct tl_module
FIELDS(module,
	LASTING_ID,
	TEXT(name, TL_PATH, REQUIRED),
	TEXT(path, TL_PATH),
	TEXT(build_id, TL_PUBLIC),
	TEXT(anchor, TL_PUBLIC),
	CHOICE(symbols, TL_SYMBOLS_COUNT, .words = tl_symbols_names,
		.other_word = TL_SYMBOLS_MISSING),
	TEXT(symbol_file, TL_PATH),
	CHOICE(kind, TL_BINARY_KIND_COUNT),
	NUMBER(guest),
	NUMBER(address, REQUIRED),
	NUMBER(size, REQUIRED),
	TEXT(missing_unit, TL_PATH, SINCE(2)));
#undef ROW

#define ROW struct tl_mapping
FIELDS(mapping,
	REFERENCE(module, MODULE, REQUIRED),
	NUMBER(pid, DELTA),
	NUMBER(address, REQUIRED, DELTA),
	NUMBER(size, REQUIRED),
	NUMBER(offset, REQUIRED),
	NUMBER(shared),
	NUMBER(time, DELTA),
	NUMBER(until, DELTA));
#undef ROW

#define ROW struct tl_function
FIELDS(function,
	LASTING_ID,
	REFERENCE(module, MODULE, REQUIRED),
	/* A JIT compiler puts the script's path into a function's name. */
	TEXT(name, TL_PROSE, REQUIRED),
	TEXT(symbol, TL_PROSE),
	NUMBER(offset, REQUIRED),
	NUMBER(size, REQUIRED));
#undef ROW

#define ROW struct tl_source_path
FIELDS(source,
	TEXT(path, TL_PATH, REQUIRED));
#undef ROW

#define ROW struct tl_line
FIELDS(line,
	LASTING_ID,
	TEXT(file, TL_PATH, .column = "source", .interned_in = TL_TABLE_SOURCE),
	NUMBER(number),
	REFERENCE(inlined, FUNCTION),
	REFERENCE(caller, LINE));
#undef ROW

#define ROW struct tl_listing
FIELDS(listing,
	REFERENCE(function, FUNCTION, REQUIRED),
	NUMBER(machine, REQUIRED),
	NUMBER(address, REQUIRED),
	BYTES("code", code, size, TL_MAX_LISTING, TL_PRIVATE, REQUIRED),
	LIST(marks, mark_count, MARK));
#undef ROW

#define ROW struct tl_mark
FIELDS(mark,
	NUMBER(address, REQUIRED, DELTA),
	REFERENCE(line, LINE),
	TEXT(text, TL_PRIVATE),
	TEXT(target, TL_PROSE));
#undef ROW

#define ROW struct tl_location
FIELDS(location,
	REFERENCE(module, MODULE, REQUIRED),
	NUMBER(offset, REQUIRED, DELTA),
	NUMBER(pid),
	REFERENCE(function, FUNCTION),
	REFERENCE(line, LINE),
	REFERENCE(unnamed, FUNCTION, SINCE(2)));
#undef ROW

#define ROW struct tl_stack
FIELDS(stack,
	CODED_REFERENCE("parent", parent, STACK, DELTA),
	REFERENCE(location, LOCATION, REQUIRED),
	NUMBER(cut, .limit = TL_CUT_COUNT));
#undef ROW

#define ROW struct tl_sample
FIELDS(sample,
	REFERENCE(event, EVENT, REQUIRED),
	REFERENCE(thread, THREAD, REQUIRED, .null_if_unwanted = true),
	CHOICE(mode, TL_MODE_COUNT),
	REFERENCE(stack, STACK, REQUIRED),
	NUMBER(time, DELTA),
	NUMBER(cpu),
	NUMBER(period, REQUIRED, DELTA),
	PART(access, ACCESS),
	PART(dump, DUMP),
	PART(payload, PAYLOAD, SINCE(2)),
	NUMBER(count, SINCE(2)));
/* An access repeats these, because a join would double the cost of a scan. */
#define OF_SAMPLE STORED, .of_owner = true
static const struct tl_field access_fields[] = {
	OWNER("sample", SAMPLE),
	REFERENCE(event, EVENT, REQUIRED, OF_SAMPLE),
	REFERENCE(thread, THREAD, OF_SAMPLE),
	CHOICE(mode, TL_MODE_COUNT, OF_SAMPLE),
	REFERENCE(stack, STACK, REQUIRED, OF_SAMPLE),
#undef ROW
#define ROW struct tl_access
	NUMBER(address, REQUIRED, DELTA),
	NUMBER(latency),
	CHOICE(level, TL_LEVEL_COUNT),
	NUMBER(flags, REQUIRED),
	REFERENCE(module, MODULE, REQUIRED),
	NUMBER(offset, .is_known = access_is_shared),
	REFERENCE(location, LOCATION),
};
typedef ROW access_row;
#undef ROW

#define ROW struct tl_dump
FIELDS(dump,
	OWNER("sample", SAMPLE, REQUIRED),
	BYTES("bytes", bytes, size, TL_MAX_DUMP, TL_PRIVATE, .column = "zstd", .packed = true));
#undef ROW

#define ROW struct tl_payload
FIELDS(payload,
	OWNER("sample", SAMPLE, REQUIRED),
	TEXT(json, TL_PRIVATE, REQUIRED));
#undef ROW

#define ROW struct tl_phase
FIELDS(phase,
	REFERENCE(thread, THREAD, REQUIRED),
	CHOICE(state, TL_STATE_COUNT),
	NUMBER(time, DELTA),
	NUMBER(duration, REQUIRED),
	NUMBER(count),
	NUMBER(cpu),
	NUMBER(runnable),
	NUMBER(woken_by, .limit = TL_WOKEN_BY_COUNT),
	REFERENCE(waker, THREAD),
	REFERENCE(stack, STACK),
	NUMBER(syscall),
	TEXT(call, TL_PROSE),
	TEXT(syscall_name, TL_PROSE),
	TEXT(object, TL_PROSE));
#undef ROW

#define ROW struct tl_total
FIELDS(stack_total,
	REFERENCE_AS("event", key.event, EVENT, REQUIRED),
	REFERENCE_AS("thread", key.thread, THREAD),
	NUMBER_AS("mode", key.mode, REQUIRED),
	REFERENCE_AS("stack", key.place, STACK, REQUIRED),
	NUMBER(samples, REQUIRED),
	NUMBER(period, REQUIRED));
FIELDS(leaf_total,
	REFERENCE_AS("event", key.event, EVENT, REQUIRED),
	NUMBER_AS("mode", key.mode, REQUIRED),
	REFERENCE_AS("location", key.place, LOCATION, REQUIRED),
	NUMBER(samples, REQUIRED),
	NUMBER(period, REQUIRED));
#undef ROW

#define ROW struct tl_access_total
FIELDS(access_total,
	REFERENCE_AS("event", key.event, EVENT, REQUIRED),
	NUMBER_AS("latency", key.latency),
	NUMBER_AS("level", key.level, REQUIRED),
	NUMBER_AS("flags", key.flags, REQUIRED),
	NUMBER(samples, REQUIRED));
#undef ROW

#define ROW struct tl_counter
FIELDS(counter,
	REFERENCE(event, EVENT, REQUIRED),
	CHOICE(state, TL_COUNT_STATE_COUNT, .kept = TL_IN_CAPTURE),
	NUMBER(time, DELTA),
	TEXT(scope, TL_PATH), /* which can be a cgroup's */
	NUMBER(value, .is_known = counter_is_counted, .mark_known = mark_counted),
	NUMBER(running),
	NUMBER(deviation, SINCE(2)));
#undef ROW

#define ROW struct tl_reported
FIELDS(reported,
	REFERENCE(event, EVENT, REQUIRED),
	NUMBER(columns, REQUIRED),
	TEXT(function, TL_PROSE),
	TEXT(module, TL_PATH),
	TEXT(comm, TL_PROSE),
	TEXT(process, TL_PROSE),
	TEXT(file, TL_PATH),
	NUMBER(line),
	NUMBER(pid),
	NUMBER(tid),
	NUMBER(cpu),
	CHOICE(mode, TL_MODE_COUNT),
	NUMBER(percent),
	NUMBER(total_percent),
	NUMBER(samples),
	NUMBER(period));
#undef ROW

#define ROW struct tl_log_part
FIELDS(log,
	CHOICE(kind, TL_COUNT(attachment_kinds), STORED, .words = attachment_kinds),
	TEXT(file, TL_PRIVATE, REQUIRED, .column = "name"),
	NUMBER(offset, REQUIRED),
	NUMBER(size, REQUIRED, STORED),
	BYTES("text", bytes, size, TL_LOG_PART_SIZE, TL_PRIVATE, .column = "zstd", .packed = true));
#undef ROW

#define ROW struct tl_evidence
FIELDS(evidence,
	CHOICE(kind, TL_EVIDENCE_KIND_COUNT, .words = tl_evidence_names,
		.other_word = TL_EVIDENCE_NOTE),
	TEXT(file, TL_PRIVATE),
	NUMBER(offset, .is_known = evidence_has_bytes),
	NUMBER(size),
	NUMBER(count),
	NUMBER(timed, .kept = TL_IN_CAPTURE),
	NUMBER(time, DELTA, .is_known = evidence_has_time, .mark_known = mark_timed),
	TEXT(detail, TL_PROSE, REQUIRED));
#undef ROW

const struct tl_table_def tl_tables[TL_TABLE_COUNT] = {
	[TL_TABLE_TRACE] = TABLE(trace,
		.capture_order = "name format ended duration ",
		.scope = TL_OF_NOTHING),
	[TL_TABLE_PROPERTY] = TABLE(property, .is_private = property_is_private),
	[TL_TABLE_EVENT] = TABLE(event, .is_sound = event_is_sound, .ids = TL_LASTING_IDS),
	[TL_TABLE_THREAD] = TABLE(thread, .ids = TL_LASTING_IDS,
		.detail = TL_DETAIL_THREADS | TL_DETAIL_PHASES),
	[TL_TABLE_MODULE] = TABLE(module, .ids = TL_LASTING_IDS),
	[TL_TABLE_MAPPING] = TABLE(mapping,
		.capture_order = "pid module address size offset time until ",
		.scope = TL_OF_FIRST_REFERENCE,
		.detail = TL_DETAIL_MAPPINGS),
	[TL_TABLE_FUNCTION] = TABLE(function, .scope = TL_OF_CHUNK, .ids = TL_LASTING_IDS,
		.detail = TL_DETAIL_NAMES | TL_DETAIL_LINES | TL_DETAIL_LISTINGS),
	[TL_TABLE_SOURCE] = TABLE(source, STORED),
	[TL_TABLE_LINE] = TABLE(line,
		.capture_order = "id inlined caller number ",
		.scope = TL_OF_CHUNK, .ids = TL_LASTING_IDS,
		.detail = TL_DETAIL_LINES | TL_DETAIL_LISTINGS, .is_sound = line_is_sound),
	[TL_TABLE_LISTING] = TABLE(listing, .scope = TL_OF_CHUNK, .detail = TL_DETAIL_LISTINGS),
	[TL_TABLE_MARK] = TABLE(mark, .scope = TL_OF_OWNER),
	[TL_TABLE_LOCATION] = TABLE(location,
		.capture_order = "module function line pid ",
		.scope = TL_OF_CHUNK, .ids = TL_FORGOTTEN_IDS),
	[TL_TABLE_STACK] = TABLE(stack, .scope = TL_OF_CHUNK, .ids = TL_FORGOTTEN_IDS),
	[TL_TABLE_SAMPLE] = TABLE(sample,
		.capture_order = "time period event thread stack access dump cpu ",
		.scope = TL_OF_CHUNK),
	[TL_TABLE_ACCESS] = TABLE(access,
		.capture_order = "address latency level flags module location ",
		.scope = TL_OF_CHUNK, .detail = TL_DETAIL_ANY_MEMORY),
	[TL_TABLE_DUMP] = TABLE(dump, .scope = TL_OF_CHUNK, .detail = TL_DETAIL_DUMPS),
	[TL_TABLE_PAYLOAD] = TABLE(payload, SINCE(2), .scope = TL_OF_CHUNK,
		.detail = TL_DETAIL_FIELDS),
	[TL_TABLE_PHASE] = TABLE(phase, SINCE(2), .scope = TL_OF_CHUNK,
		.detail = TL_DETAIL_PHASES, .is_sound = phase_is_sound),
	[TL_TABLE_STACK_TOTAL] = TABLE(stack_total, STORED, .scope = TL_OF_CHUNK),
	[TL_TABLE_LEAF_TOTAL] = TABLE(leaf_total, STORED, .scope = TL_OF_CHUNK),
	[TL_TABLE_ACCESS_TOTAL] = TABLE(access_total, STORED, .scope = TL_OF_CHUNK),
	/* Its columns are a range of ids for each table of the scope TL_OF_CHUNK. */
	[TL_TABLE_CHUNK] = { .name = "chunk", STORED },
	[TL_TABLE_COUNTER] = TABLE(counter,
		.capture_order = "event state value running ",
		.scope = TL_OF_FIRST_REFERENCE, .is_sound = counter_is_sound),
	[TL_TABLE_REPORTED] = TABLE(reported, SINCE(2), .scope = TL_OF_FIRST_REFERENCE,
		.is_sound = reported_is_sound),
	[TL_TABLE_LOG] = TABLE(log, .stored_name = "attachment", .scope = TL_OF_TRACE_OR_UPLOAD,
		.detail = TL_DETAIL_LOGS),
	[TL_TABLE_EVIDENCE] = TABLE(evidence,
		.capture_order = "kind file detail ",
		.scope = TL_OF_TRACE_OR_UPLOAD,
		.is_private = evidence_quotes_a_log),
};
/* clang-format on */
