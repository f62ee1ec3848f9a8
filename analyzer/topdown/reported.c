#include "analyzer/topdown/reported.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* They go before the common formulas of the same names. */
static const char *const formulas[] = {
	"stalled = first(frontend_bound, 0) + first(backend_bound, 0) + first(smt_contention, 0)",
	"printed = first(retiring, 0) + first(bad_speculation, 0) + stalled",
	"explained = printed",
	"all_four = retiring + bad_speculation + frontend_bound + backend_bound",
	"too_few_slots = all_four + first(smt_contention, 0) < least_explained",
	NULL
};

/* NaN if there is none. */
static double property(const struct tl_stored_trace *trace, enum tl_core core, const char *name)
{
	char key[64], *end;
	snprintf(key, sizeof key, TL_SHARE_PROPERTY, core ? tl_core_pmu(core) : TL_ONLY_PMU, name);
	const char *text = tl_trace_property(trace, key);
	double value = text ? strtod(text, &end) : NAN;
	return text && end != text && isfinite(value) ? value : NAN;
}

bool tl_has_reported_shares(const struct tl_stored_trace *trace, enum tl_core core)
{
	return property(trace, core, "rows") > 0;
}

bool tl_has_any_reported_shares(const struct tl_stored_trace *trace)
{
	for (enum tl_core core = TL_CORE_ANY; core < TL_CORE_COUNT; core++)
		if (tl_has_reported_shares(trace, core))
			return true;
	return false;
}

bool tl_has_counts_or_shares(const struct tl_stored_trace *trace)
{
	for (size_t i = 0; i < trace->events.count; i++)
		if (trace->events.items[i].is_counter && trace->events.items[i].state == TL_COUNTED)
			return true;
	return tl_has_any_reported_shares(trace);
}

bool tl_has_figures(const struct tl_stored_trace *trace)
{
	return trace->is_reported || tl_has_counts_or_shares(trace) ||
	       tl_trace_property(trace, "waits.recorded");
}

/* A share of level 1 follows from its two parts, except on E-cores, which have others. */
static double percent_of(const struct tl_model *model, const struct tl_node *node)
{
	const struct tl_stored_trace *trace = model->measurements->trace;
	double printed = property(trace, model->core, node->name), sum = NAN;
	if (!isnan(printed) || node->parent || model->core > TL_CORE_P)
		return printed;
	int parts = 0;
	for (const struct tl_node *part = tl_nodes; part->name; part++)
		if (part->parent && strcmp(part->parent, node->name) == 0)
			sum = (parts++ ? sum : 0) + property(trace, model->core, part->name);
	return sum;
}

/* Zen's four shares leave out the slots that the sibling hyperthread took. */
static double least_explained(const struct tl_model *model)
{
	const struct tl_measurements *measurements = model->measurements;
	for (size_t i = 0; i < measurements->names.count; i++)
		if (tl_starts_with(measurements->names.items[i].text, "ls_not_halted_cyc") &&
		    isnan(property(measurements->trace, model->core, "smt_contention")))
			return 0.4;
	return 0.7;
}

static struct tl_error *define(struct tl_model *model, const char *name, double value)
{
	char formula[48];
	snprintf(formula, sizeof formula, "0 %c %.9f", value < 0 ? '-' : '+',
		 fmin(fabs(value), 1e9));
	return tl_sheet_define(&model->sheet, name, formula, NULL);
}

struct tl_error *tl_adopt_reported_shares(struct tl_model *model, enum tl_refusal *refusal,
					  struct tl_text *reason)
{
	const struct tl_node *impossible = NULL;
	bool any = false;
	tl_sheet_free(&model->sheet);
	model->vendor_fits = false;
	for (const struct tl_node *node = tl_nodes; node->name; node++) {
		double percent = percent_of(model, node);
		if (isnan(percent))
			continue;
		any |= tl_share_is_possible(percent);
		if (!impossible && !node->parent && !tl_share_is_possible(percent))
			impossible = node;
		TL_TRY(define(model, node->name, percent / 100));
	}
	TL_TRY(define(model, "least_explained", least_explained(model)));
	TL_TRY(tl_sheet_define_all(&model->sheet, formulas));
	TL_TRY(tl_sheet_define_all(&model->sheet, tl_common_formulas));
	const char *contradiction = tl_model_contradiction(model);
	*refusal = impossible || contradiction ? TL_IMPOSSIBLE : TL_SUPPORTED;
	if (impossible) {
		tl_text_format(reason, "the printed shares are impossible: they put %s %s",
			       impossible->name,
			       tl_impossible_place(percent_of(model, impossible)));
	} else if (contradiction) {
		tl_text_format(reason, "the printed shares are impossible: %s", contradiction);
	} else if (!any) {
		tl_text_add(reason, "no possible share is printed in every row; toplev hides some "
				    "without -v");
		*refusal = TL_LACKS_EVENTS;
	}
	return NULL;
}

static bool lacks_some(struct tl_model *model)
{
	return isnan(tl_sheet_value(&model->sheet, "all_four"));
}

/* As opposed to lost with a damaged row, or trimmed away. */
static bool are_hidden(const struct tl_model *model)
{
	const struct tl_stored_trace *trace = model->measurements->trace;
	return trace->complete && tl_trace_property_is(trace, "tool.name", TL_TOPLEV);
}

bool tl_unprinted_share_may_lead(struct tl_model *model)
{
	double top = 0;
	for (int i = 0; i < TL_LEVEL_1_NODES; i++)
		top = fmax(top, tl_sheet_value(&model->sheet, tl_level_1[i]));
	/* What toplev hides in a single row, it has judged to be no bottleneck. */
	bool is_judged =
		are_hidden(model) && property(model->measurements->trace, model->core, "rows") == 1;
	return lacks_some(model) && !is_judged &&
	       top < 1 - tl_sheet_value(&model->sheet, "printed");
}

struct tl_error *tl_add_reported_notes(struct tl_model *model, struct tl_topdown_core *core,
				       struct tl_arena *strings)
{
	const struct tl_stored_trace *trace = model->measurements->trace;
	double rows = property(trace, model->core, "rows"),
	       left_out = property(trace, model->core, "rows_left_out");
	core->multiplexed = tl_trace_property(trace, TL_SHARES_TOOK_TURNS) != NULL;
	if (core->multiplexed)
		TL_TRY(tl_vec_push(
			&core->notes,
			"The events took turns on the counters, so these are estimates."));
	if (rows > 1)
		TL_TRY(tl_vec_push(
			&core->notes,
			tl_arena_format(strings,
					"These are the means of %.0f rows. Their counts were "
					"not printed, so an idle one weighs as much as a busy one.",
					rows)));
	if (left_out > 0)
		TL_TRY(tl_vec_push(
			&core->notes,
			tl_arena_format(strings,
					"Rows left out for impossible or missing shares: %.0f.",
					left_out)));
	if (!lacks_some(model))
		return NULL;
	return tl_vec_push(&core->notes,
			   are_hidden(model)
				   ? "toplev hides the shares below its thresholds; -v shows all."
				   : "Some shares of level 1 are missing from what was sent.");
}
