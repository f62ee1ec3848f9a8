/* The warnings that several questions give. */
#pragma once

#include "analyzer/document.h"
#include "analyzer/subject.h"

/* Says what was skipped in `trace`, or if that is NULL in any trace. */
void tl_warn_of_damage(struct tl_document *document, const struct tl_inventory *inventory,
		       const struct tl_stored_trace *trace);
/* Of all that makes answers about the subject's trace doubtful, damage included. */
struct tl_error *tl_warn_of_doubts(struct tl_document *document, const struct tl_subject *subject);

/* Says how many of the scanned stacks lack callers, and why. `cut` is by enum tl_cut. */
void tl_warn_of_stacks(struct tl_document *document, const struct tl_subject *subject,
		       int64_t samples, bool has_callers, const int64_t *cut);
/* The same numbers for programs. */
void tl_add_cut_stacks(struct tl_document *document, const int64_t *cut);

/* Says so if the event counts context switches, which is easily taken for time. */
void tl_warn_of_switches(struct tl_document *document, const struct tl_stored_event *event);

/* Says how much of the threads' time a derived event lacks, if that can matter to its shares. */
void tl_warn_of_unaccounted(struct tl_document *document, const struct tl_subject *subject,
			    double unaccounted, int64_t counted);
