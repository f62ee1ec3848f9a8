/* A top-down answer in each output format. */
#pragma once

#include "analyzer/topdown/topdown.h"
#include "cli/render/json.h"
#include "cli/render/renderer.h"

/* NULL if any core has shares. */
struct tl_error *topdown_refusal(const struct tl_topdown *answer);
struct tl_error *print_topdown(const struct renderer *renderer, const struct tl_topdown *answer);
/* As members of an open object. */
void json_topdown(struct json *json, const struct tl_topdown *answer);
