/* An annotated function in each output format. */
#pragma once

#include "analyzer/annotate.h"
#include "cli/render/json.h"
#include "cli/render/renderer.h"

/* Source lines and instructions, one below the other. Unless `whole`,
 * cold stretches are left out. */
struct tl_error *print_annotation(const struct renderer *renderer,
				  const struct tl_annotation *annotation, bool whole);
/* As a member of an open object. */
void json_annotations(struct json *json, const struct tl_annotations *annotations);
