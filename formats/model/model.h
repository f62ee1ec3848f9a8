/*
 * What a recording consists of, whatever file it came from. Ids count from 1 within one trace,
 * and 0 means none. Strings are borrowed for the duration of a call, and NULL means unknown.
 */
#pragma once

#include "formats/model/access.h"

#include <stdbool.h>
#include <stdint.h>

#define TL_NO_TIME (-1)
#define TL_NO_CPU (-1)
#define TL_NO_PID (-1)

#define TL_KERNEL_MODULE "[kernel.kallsyms]"
#define TL_UNKNOWN_MODULE "[unknown]"

/* The numbers are stored, and are the same as perf's. */
enum tl_mode {
	TL_MODE_UNKNOWN,
	TL_MODE_KERNEL,
	TL_MODE_USER,
	TL_MODE_HYPERVISOR,
	TL_MODE_GUEST_KERNEL,
	TL_MODE_GUEST_USER,
	TL_MODE_COUNT
};

const char *tl_mode_name(enum tl_mode mode);

static inline bool tl_mode_is_guest(enum tl_mode mode)
{
	return mode == TL_MODE_GUEST_KERNEL || mode == TL_MODE_GUEST_USER;
}

struct tl_event {
	uint32_t id;
	const char *name;
	const char *encoding;  /* how the recorder asked for it */
	const char *unit;      /* of its period; NULL for occurrences */
	uint64_t frequency;    /* samples per second that were asked for, or 0 */
	uint64_t sample_after; /* events per sample that were asked for, or 0 */
	/* Where events took turns: by how much the periods were multiplied to make up for it. */
	double scale;
};

enum tl_count_state {
	TL_NOT_SUPPORTED,
	TL_NOT_COUNTED,
	TL_COUNTED
};

const char *tl_count_state_name(enum tl_count_state state);

/* One reading of a counted event. Readings of different intervals or scopes add up. */
struct tl_counter {
	uint32_t event;
	enum tl_count_state state;
	double value;	/* already scaled up to the whole time */
	double running; /* the share of the time for which it was counted; 0 if that is not known */
	int64_t time;	/* at which its interval ended, or TL_NO_TIME */
	const char *scope; /* a CPU, core or socket as the recorder calls it; NULL for all */
};

struct tl_thread {
	uint32_t id;
	int32_t pid, tid;
	const char *name, *process_name;
};

/* Where a module's function names came from, or why it has none. */
enum tl_symbols {
	TL_SYMBOLS_UNNEEDED,
	TL_SYMBOLS_VERIFIED,   /* a file of the same build id, or the recording itself */
	TL_SYMBOLS_UNVERIFIED, /* no build id was recorded, but there is other evidence */
	TL_SYMBOLS_MISMATCH,
	TL_SYMBOLS_MISSING,
};

const char *tl_symbols_name(enum tl_symbols symbols);

struct tl_module {
	uint32_t id;
	const char *name, *path;
	const char *build_id; /* in hex */
	const char *anchor;   /* of a kernel image: the symbol at offset 0 */
	enum tl_symbols symbols;
	const char *symbol_file;
};

struct tl_mapping {
	int32_t pid; /* TL_NO_PID for the kernel's */
	uint32_t module;
	uint64_t address, size, offset;
	int64_t time, until; /* until the process ended or called exec */
	bool shared;
};

struct tl_function {
	uint32_t id, module;
	const char *name;
	const char *symbol; /* as the binary spells it, if that differs */
	uint64_t offset, size;
};

/* A module and file offset; for code that no file backs, a process and address. */
struct tl_location {
	uint32_t id, module, function;
	int32_t pid;
	uint64_t offset;
};

/* A node of the call tree. */
struct tl_stack {
	uint32_t id, parent, location;
};

struct tl_sample {
	int64_t time; /* nanoseconds from the trace's start */
	uint64_t period;
	uint32_t event, thread, stack;
	int16_t cpu;
	uint8_t mode;
	const struct tl_access *access; /* NULL unless it is a memory sample */
};

enum tl_evidence_kind {
	TL_EVIDENCE_TRUNCATED,
	TL_EVIDENCE_CORRUPT,
	TL_EVIDENCE_UNFINISHED,
	TL_EVIDENCE_UNREADABLE,
	/* The kinds above are damage; those below are not. */
	TL_EVIDENCE_LOST,
	TL_EVIDENCE_THROTTLED,
	TL_EVIDENCE_SKIPPED,
	TL_EVIDENCE_NOTE,
	TL_EVIDENCE_COLLECTOR_WARNING,
	TL_EVIDENCE_COLLECTOR_ERROR,
	TL_EVIDENCE_KIND_COUNT
};

const char *tl_evidence_name(enum tl_evidence_kind kind);

static inline bool tl_evidence_is_damage(enum tl_evidence_kind kind)
{
	return kind <= TL_EVIDENCE_UNREADABLE;
}

/* Something that triage needs to know. */
struct tl_evidence {
	enum tl_evidence_kind kind;
	const char *file;
	const char *detail;    /* a clause for people */
	uint64_t offset, size; /* the bytes concerned; none if the size is 0 */
	uint64_t count;	       /* of samples or records concerned, or 0 */
	bool timed;
	int64_t time;
};

/* A stretch of a log file. A long one comes in several, in order. */
struct tl_log_part {
	const char *file;
	uint64_t offset;
	const void *bytes;
	uint64_t size;
};

#define TL_LOG_PART_SIZE (1 << 20)

/* What is known of a trace only at its end. */
struct tl_trace_totals {
	int64_t duration;
	uint64_t lost;
};
