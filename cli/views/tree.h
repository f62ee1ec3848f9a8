/* A call tree in each output format. */
#pragma once

#include "analyzer/tree.h"
#include "cli/render/json.h"
#include "cli/render/renderer.h"

struct tl_error *print_tree(const struct renderer *renderer, const struct tl_tree *tree,
			    double min_percent);
/* As members of an open object. */
void json_tree(struct json *json, const struct tl_tree *tree, double min_percent);
