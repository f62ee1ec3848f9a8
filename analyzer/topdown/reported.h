/* Shares that another tool printed. They are the answer where the counts give none. */
#pragma once

#include "analyzer/topdown/topdown.h"

bool tl_has_reported_shares(const struct tl_stored_trace *trace, enum tl_core core);
/* Of any kind of core. */
bool tl_has_any_reported_shares(const struct tl_stored_trace *trace);
/* Whether a trace has figures to answer from, even without samples. */
bool tl_has_counts_or_shares(const struct tl_stored_trace *trace);
/* Those, another tool's table, or waits: what can be told of a trace without samples. */
bool tl_has_figures(const struct tl_stored_trace *trace);
/* Makes them the model's, in place of its formulas, and judges them as tl_model_judge does. */
struct tl_error *tl_adopt_reported_shares(struct tl_model *model, enum tl_refusal *refusal,
					  struct tl_text *reason);
/* Whether a share of level 1 that was not printed could be the real bottleneck. */
bool tl_unprinted_share_may_lead(struct tl_model *model);
struct tl_error *tl_add_reported_notes(struct tl_model *model, struct tl_topdown_core *core,
				       struct tl_arena *strings);
