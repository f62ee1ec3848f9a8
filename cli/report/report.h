/* One document about an upload, in HTML, Markdown or JSON. */
#pragma once

#include "analyzer/doctor/doctor.h"
#include "cli/report/flame.h"
#include "cli/report/study.h"
#include "cli/views/comparison.h"

struct baseline {
	struct side side;
	struct flame_baseline flame;
};

struct report {
	/* Set by the caller, who zeroes the rest. */
	const struct options *options;
	const struct renderer *renderer; /* HTML's, Markdown's, or NULL for JSON */
	const struct tl_rules *rules;
	const struct baseline *baseline; /* may be NULL */
	struct tl_progress *progress;
	/* If set, is shown the answers about every trace, also those that the report leaves out. */
	struct tl_error *(*observe)(void *context, const struct study *study);
	void *context;

	const struct input *input;
	struct tl_diagnosis diagnosis;
};

/* How to open an input for a report, and in which enum tl_detail. */
struct tl_load_options report_load_options(const struct options *options);
unsigned report_detail(const struct options *options);

/* An input_user whose context is a zeroed baseline. */
struct tl_error *read_baseline(const struct options *options, const struct input *input,
			       void *context);
void baseline_free(struct baseline *baseline);

/* Diagnoses the input, and fails if there is nothing to report on. The diagnosis is to be freed. */
struct tl_error *prepare_report(struct report *report, const struct input *input);
/* To standard output. `context` is the report. */
struct tl_error *print_report(void *context);
