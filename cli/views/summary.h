/* A trace described in a few labelled lines. */
#pragma once

#include "analyzer/inventory.h"
#include "cli/render/json.h"
#include "cli/render/renderer.h"

/* A heading, and what was recorded, by what and on which machine. */
struct tl_error *print_trace_summary(const struct renderer *renderer,
				     const struct tl_stored_trace *trace);
/* The same as members of an open object. */
void json_trace_summary(struct json *json, const struct tl_stored_trace *trace);
/* For the properties that tl_host_facts gives. */
struct tl_error *print_host_summary(const struct renderer *renderer,
				    const struct tl_stored_trace *host);
/* A line for each entry, but for losses and throttling. Files other than `own_file` are named. */
struct tl_error *print_evidence(const struct renderer *renderer,
				const struct tl_evidence_list *list, const char *own_file);
