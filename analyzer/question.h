/*
 * The analyzer answers questions about a store. It reads nothing else of an upload, and prints
 * nothing.
 *
 *   request ─► choose ─► subject ─► question ─► document ─► a reader, such as a renderer
 *
 * A *request* (request/) is what the user's words asked for. choose.h makes of it a *subject*: the
 * trace, event and samples that are meant. A *question* (questions/) is described once, by the
 * struct below, and fills a *document* (document.h), or names the *obstacle* that keeps this data
 * from answering. The command, its help, the report (report/), doctor's list of what the data can
 * answer, the batch and the library all come from the table of questions at the end of this file.
 *
 * The other files do the counting, most of them with a scan (scan.h) and a grouping (grouping.h).
 */
#pragma once

#include "analyzer/choose.h"
#include "analyzer/request/request.h"

enum tl_inputs {
	TL_INPUT_FIRST_OPERAND,
	TL_INPUT_ALL_OPERANDS,	 /* as one store */
	TL_INPUT_AFTER_BASELINE, /* the second operand; the first is its baseline */
	TL_INPUT_THIS_MACHINE,	 /* as one trace that has nothing but properties */
	TL_INPUT_NONE,
};

/* What the pipeline must open for an answer, and keep of it. */
struct tl_needs {
	enum tl_inputs inputs;
	unsigned detail; /* enum tl_detail; what the filters need is added */
	/* The detail to add, if this query finds in the store what needs it. May be NULL. */
	const char *more_if;
	unsigned more_detail;
	bool takes_anything;	  /* also an input that holds no trace */
	bool lists_files;	  /* each file of a recording is a trace, unless --join is given */
	bool takes_batch_summary; /* also a summary.db, as a subject without traces */
	const char *listed_function; /* if set, only functions with this in their names keep code */
	size_t max_listings;	     /* if not 0, only this many of the hottest do */
};

typedef struct tl_error *tl_answerer(const struct tl_subject *subject,
				     struct tl_document *document);

/* A question's section in a report. */
struct tl_section {
	const char *name, *title;
	int place;	 /* the lowest comes first */
	unsigned detail; /* enum tl_detail */
	bool of_upload;	 /* it appears once, not for each trace, and meets no obstacle */
	bool at_end; /* with `of_upload`: after those of the traces, and only if there are some */
	bool needs_baseline;
	/* If the section of this name is missing, so is this one: for `without_basis`, or if that
	 * is NULL for the same reason. */
	const char *builds_on, *without_basis;

	size_t limit;	     /* of rows; 0 for all */
	const void *options; /* the question's own; NULL for its defaults */
	tl_answerer *fill;   /* NULL for the question's answer */
};

/* What a machine must have to record the data for a question. */
enum tl_hardware {
	TL_HARDWARE_UNSTATED,
	TL_HARDWARE_ANY,
	TL_HARDWARE_COUNTERS,
	TL_HARDWARE_PRECISE_EVENTS,
};

struct tl_checkup;

/* Only `name`, `usage`, `needs` and `answer` must be set. */
struct tl_question {
	const char *name;
	struct tl_usage usage;
	/* A struct with the fields that TL_OWN names in its options, as it is without them. */
	const void *defaults;
	size_t options_size;
	/* Checks and completes the request, before any input is opened. */
	struct tl_error *(*prepare)(struct tl_request *request);
	/* Frees what `prepare` left in its own options. */
	void (*release)(void *options);

	struct tl_needs (*needs)(const struct tl_request *request);
	enum tl_about about;
	bool ignores_samples; /* so it does not matter how few there are */
	/* Sets `obstacle` if this data cannot answer. What shows only later, `answer` sets in its
	 * document. */
	struct tl_error *(*obstacle)(const struct tl_subject *subject,
				     struct tl_obstacle *obstacle);
	tl_answerer *answer;

	const struct tl_section *sections; /* end in one without a name */
	/* Adds its rows to doctor's list of what a trace can answer. */
	struct tl_error *(*prospects)(struct tl_checkup *checkup);
	enum tl_hardware hardware; /* for `doctor --host` */
};

/* The table of questions, in the order of --help. X(NAME) stands for tl_NAME_question. */
#define TL_EACH_QUESTION(X)                                                                        \
	X(summary)                                                                                 \
	X(doctor)                                                                                  \
	X(info)                                                                                    \
	X(symbols)                                                                                 \
	X(hotspots)                                                                                \
	X(calltree)                                                                                \
	X(annotate)                                                                                \
	X(timeline)                                                                                \
	X(waits)                                                                                   \
	X(diff)                                                                                    \
	X(topdown)                                                                                 \
	X(memory)                                                                                  \
	X(sql)

#define TL_DECLARE_QUESTION(name) extern const struct tl_question tl_##name##_question;
TL_EACH_QUESTION(TL_DECLARE_QUESTION)

#define TL_NUMBER_QUESTION(name) TL_QUESTION_##name,
enum {
	TL_EACH_QUESTION(TL_NUMBER_QUESTION) TL_QUESTION_COUNT
};

extern const struct tl_question *const tl_questions[TL_QUESTION_COUNT];

/* An error lists the names that there are. */
struct tl_error *tl_question_named(const char *name, const struct tl_question **question);

/* Gives a new request room for the question's own options, before its words are parsed. */
struct tl_error *tl_question_begin(const struct tl_question *question, struct tl_request *request);

/* Chooses the trace, event and samples in an input, warns of what makes them doubtful, and
 * answers. */
struct tl_error *tl_question_ask(const struct tl_question *question, struct tl_subject *subject,
				 struct tl_document *document);
/* For a trace that is chosen already: runs `answer` unless there is an obstacle. */
struct tl_error *tl_question_try(const struct tl_question *question, tl_answerer *answer,
				 struct tl_subject *subject, struct tl_document *document);
