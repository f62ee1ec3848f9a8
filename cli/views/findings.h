/* Findings in each output format. */
#pragma once

#include "analyzer/doctor/findings.h"
#include "cli/render/json.h"
#include "cli/render/renderer.h"

struct tl_error *json_findings(struct json *json, const struct tl_findings *findings);
struct tl_error *print_findings(const struct renderer *renderer,
				const struct tl_findings *findings);
