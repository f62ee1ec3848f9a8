/* The answers about memory in each output format. */
#pragma once

#include "analyzer/memory/contention.h"
#include "analyzer/memory/memory.h"
#include "cli/render/json.h"
#include "cli/render/renderer.h"

/* Without `by_keys`, it shows the levels and the latencies. */
struct tl_error *print_memory(const struct renderer *renderer, bool by_keys,
			      const struct tl_memory *memory);
struct tl_error *print_contention(const struct renderer *renderer, bool whole,
				  const struct tl_contention *contention);

/* As members of an open object. */
void json_memory(struct json *json, const struct tl_memory *memory);
void json_contention(struct json *json, const struct tl_contention *contention);
