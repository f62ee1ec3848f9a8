#include "analyzer/topdown/model.h"

#include <math.h>
#include <stdio.h>

/* In points. Up to the first, a tie is an answer; past the second, not even a lead is. */
enum {
	NARROW_MARGIN = 10,
	USELESS_MARGIN = 35
};
/* No core has more counters, so more sampled events must have taken turns. */
enum {
	MAX_COUNTERS = 16
};

const char *const tl_level_1[] = { "retiring", "bad_speculation", "frontend_bound",
				   "backend_bound" };

struct tl_error *tl_model_enter(struct tl_model *model, uint32_t row)
{
	const struct tl_stored_trace *trace = model->measurements->trace;
	const char *smt = tl_trace_property(trace, "cpu.smt");
	struct tl_sheet *sheet = &model->sheet;
	TL_TRY(tl_measurements_enter(model->measurements, row, model->core, sheet));
	bool smt_seen = !isnan(tl_sheet_value(sheet, "cpu_clk_unhalted.thread_any"));
	TL_TRY(tl_sheet_measure(sheet, "smt_off", smt && strcmp(smt, "off") == 0, 0));
	TL_TRY(tl_sheet_measure(sheet, "smt_on", smt ? strcmp(smt, "on") == 0 : smt_seen, 0));
	if (!row && trace->duration > 0 && isnan(tl_sheet_value(sheet, "duration_time")))
		TL_TRY(tl_sheet_measure(sheet, "duration_time", (double)trace->duration / 1e9, 0));
	TL_TRY(tl_sheet_measure(sheet, "hybrid", model->core != TL_CORE_ANY, 0));
	if (model->cpu && model->cpu->width)
		TL_TRY(tl_sheet_measure(sheet, "width", model->cpu->width, 0));
	return NULL;
}

static struct tl_error *define_sets(struct tl_sheet *sheet, const tl_formulas *sets)
{
	for (; *sets; sets++)
		TL_TRY(tl_sheet_define_all(sheet, *sets));
	return NULL;
}

static struct tl_error *adopt(struct tl_model *model, const struct tl_recipe *recipe)
{
	tl_sheet_free(&model->sheet);
	model->recipe = recipe;
	if (recipe) {
		TL_TRY(define_sets(&model->sheet,
				   model->cpu ? model->cpu->formulas : recipe->guesses));
		TL_TRY(define_sets(&model->sheet, recipe->formulas));
	}
	TL_TRY(tl_sheet_define_all(&model->sheet, tl_common_formulas));
	return tl_model_enter(model, 0);
}

struct tally {
	int present, absent;
};

/* Counts the events of a list that were measured, and adds the others to `missing`, if given. */
static struct tally check_events(struct tl_model *model, const char *events,
				 struct tl_text *missing)
{
	struct tally tally = { 0 };
	for (const char *at = events; *(at += strspn(at, "{,}"));) {
		char event[96];
		size_t length = strcspn(at, ",}");
		snprintf(event, sizeof event, "%.*s", (int)length, at);
		at += length;
		struct tl_event_name name = tl_event_name_of(event);
		if (!isnan(tl_sheet_value(&model->sheet, name.text))) {
			/* Any CPU has clocks. */
			tally.present +=
				tl_event_synonyms(name.text) != tl_event_synonyms("cycles");
			continue;
		}
		tally.absent++;
		if (missing) {
			tl_text_separate(missing, ", ");
			tl_text_add(missing, event);
		}
	}
	return tally;
}

static bool has_level_1(struct tl_model *model)
{
	for (int i = 0; i < TL_LEVEL_1_NODES; i++)
		if (isnan(tl_model_share(model, tl_level_1[i]).value))
			return false;
	return true;
}

/* Whether the trace lists one of the recipe's events, although it was not counted. */
static bool was_asked_for(const struct tl_model *model, const struct tl_recipe *recipe)
{
	for (size_t i = 0; i < model->measurements->names.count; i++)
		if (strstr(model->measurements->names.items[i].text, "topdown_be_bound") &&
		    strstr(recipe->events, "topdown-be-bound"))
			return true;
	return false;
}

static struct tl_error *pick_recipe(struct tl_model *model)
{
	const struct tl_recipe *const *recipes = model->cpu ? model->cpu->recipes : tl_all_recipes;
	const struct tl_recipe *closest = model->cpu ? recipes[0] : NULL;
	struct tally best = { 0 };
	for (; *recipes; recipes++) {
		TL_TRY(adopt(model, *recipes));
		if (has_level_1(model))
			return NULL;
		struct tally tally = check_events(model, (*recipes)->events, NULL);
		tally.present += was_asked_for(model, *recipes);
		bool is_whole = tally.present == best.present && best.absent && !tally.absent;
		if (tally.present > best.present || is_whole) {
			closest = *recipes;
			best = tally;
		}
	}
	return adopt(model, closest);
}

struct tl_error *tl_model_prepare(struct tl_model *model)
{
	model->mixes_cores = tl_measurements_mix_cores(model->measurements);
	TL_TRY(pick_recipe(model));
	if (!model->vendor)
		return NULL;
	TL_TRY(tl_vendor_define(model->vendor, model->core, &model->sheet));
	/* A file for P-cores shares some events with the E-cores, but not their meaning. */
	model->vendor_fits = model->core == TL_CORE_ANY || model->core == TL_CORE_P ||
			     !isnan(tl_sheet_value(&model->sheet, "vendor.retiring")) ||
			     !isnan(tl_sheet_value(&model->sheet, "vendor.tma_retiring"));
	return NULL;
}

static struct tl_estimate in_percent(struct tl_model *model, const char *cell, double scale)
{
	struct tl_estimate share = tl_sheet_estimate(&model->sheet, cell);
	return (struct tl_estimate){ .value = 100 * scale * share.value,
				     .margin = 100 * scale * share.margin };
}

struct tl_estimate tl_model_vendor_share(struct tl_model *model, const char *node)
{
	struct tl_estimate share = { .value = NAN };
	for (size_t i = 0;
	     model->vendor_fits && isnan(share.value) && i < model->vendor->metrics.count; i++) {
		const struct tl_vendor_metric *metric = &model->vendor->metrics.items[i];
		if (metric->is_node && tl_vendor_metric_is_for(metric, model->core) &&
		    strcmp(metric->node.name, node) == 0)
			share = in_percent(model, metric->cell, metric->scale);
	}
	return share;
}

struct tl_estimate tl_model_share(struct tl_model *model, const char *node)
{
	/* A node of a vendor's file may be called like an event, or like a step of our formulas. */
	if (!tl_node_named(node))
		return tl_model_vendor_share(model, node);
	struct tl_estimate share = in_percent(model, node, 1);
	return isnan(share.value) ? tl_model_vendor_share(model, node) : share;
}

static const struct tl_cpu_vendor *cpu_vendor(const struct tl_model *model)
{
	return tl_cpu_vendor_of(tl_trace_property(model->measurements->trace, "cpu.id"));
}

/* False if no CPU's width would complete the recipe. */
static bool ask_for_cpu(const struct tl_model *model, struct tl_text *reason)
{
	bool any = false;
	for (const struct tl_cpu *cpu = tl_cpus; cpu->name; cpu++) {
		if (cpu->width && cpu->recipes[0] == model->recipe &&
		    tl_cpu_named(cpu->name, model->core) == cpu) {
			tl_text_add(reason, any ? ", "
						: "the formulas for these events depend on the "
						  "CPU, which is not "
						  "known; give --cpu-model with one of ");
			tl_text_add(reason, cpu->name);
			any = true;
		}
	}
	return any;
}

static enum tl_refusal explain_no_recipe(const struct tl_model *model, struct tl_text *reason)
{
	const char *lacks = cpu_vendor(model)->lacks;
	tl_text_add(reason, lacks ? lacks : "none of the top-down events was measured");
	return lacks ? TL_CPU_LACKS_EVENTS : TL_LACKS_EVENTS;
}

static enum tl_refusal explain_missing(struct tl_model *model, struct tl_text *reason)
{
	if (model->measurements->idle_samples && !model->measurements->entries.count) {
		tl_text_add(reason, "only the idle task ran");
		return TL_TOO_UNCERTAIN;
	}
	if (!model->recipe)
		return explain_no_recipe(model, reason);
	struct tl_text missing = { 0 };
	check_events(model, model->recipe->events, &missing);
	/* Without a width, the slots are the sum of all four shares. */
	if (model->cpu && !model->cpu->width)
		check_events(model, model->cpu->also, &missing);
	enum tl_refusal refusal = TL_LACKS_EVENTS;
	if (missing.length) {
		tl_text_format(reason, "these events are missing or were not counted: %s",
			       missing.bytes);
	} else if (model->cpu || model->recipe->title || !ask_for_cpu(model, reason)) {
		tl_text_add(reason, "the events that the shares are divided by are zero");
		refusal = model->measurements->sampled ? TL_TOO_UNCERTAIN : TL_IMPOSSIBLE;
	}
	reason->failed |= missing.failed;
	tl_text_free(&missing);
	return refusal;
}

static bool took_unknown_turns(const struct tl_model *model)
{
	const struct tl_measurements *measurements = model->measurements;
	int unscaled = 0;
	for (size_t i = 0; i < measurements->names.count; i++) {
		const struct tl_stored_event *event = &measurements->trace->events.items[i];
		unscaled += measurements->names.items[i].core == model->core &&
			    !event->is_counter && event->scale == 0;
	}
	return measurements->sampled && unscaled > MAX_COUNTERS;
}

const char *tl_model_contradiction(struct tl_model *model)
{
	for (const struct tl_remark *remark = tl_contradictions; remark->formula; remark++)
		if (tl_sheet_value(&model->sheet, remark->formula) > 0)
			return remark->text;
	return NULL;
}

enum tl_refusal tl_model_judge(struct tl_model *model, struct tl_text *reason)
{
	struct tl_estimate shares[TL_LEVEL_1_NODES];
	int top = 0, impossible = -1;
	double widest = 0;
	for (int i = 0; i < TL_LEVEL_1_NODES; i++) {
		shares[i] = tl_model_share(model, tl_level_1[i]);
		if (isnan(shares[i].value))
			return explain_missing(model, reason);
		top = shares[i].value > shares[top].value ? i : top;
		widest = fmax(widest, shares[i].margin);
		impossible =
			impossible >= 0 || tl_share_is_possible(shares[i].value) ? impossible : i;
	}
	if (model->mixes_cores) {
		tl_text_add(reason, "the events are from several kinds of core, which no one "
				    "formula fits; keep the program on one kind with taskset");
		return TL_LACKS_EVENTS;
	}
	if (took_unknown_turns(model)) {
		tl_text_add(reason,
			    "so many events must have taken turns, and the recording does not say "
			    "for how long each ran; for a VTune result, give the whole directory");
		return TL_LACKS_EVENTS;
	}
	bool leads = true;
	for (int i = 0; i < TL_LEVEL_1_NODES; i++)
		leads &= i == top || shares[top].value - shares[i].value >
					     hypot(shares[top].margin, shares[i].margin);
	const char *contradiction = tl_model_contradiction(model);
	bool doubtful = !leads || contradiction || impossible >= 0;
	if (widest > USELESS_MARGIN || (widest > NARROW_MARGIN && doubtful)) {
		tl_text_format(reason,
			       "the events have too few samples to name a bottleneck (the shares "
			       "are uncertain by up to %.0f points); record for longer",
			       fmin(widest, 100));
		return TL_TOO_UNCERTAIN;
	}
	if (!contradiction && impossible < 0)
		return TL_SUPPORTED;
	tl_text_add(reason, "the counters contradict each other: ");
	if (contradiction)
		tl_text_add(reason, contradiction);
	else
		tl_text_format(reason, "they put %s %s", tl_level_1[impossible],
			       tl_impossible_place(shares[impossible].value));
	if (model->recipe)
		tl_text_format(reason, "; %sone of %s is off",
			       model->recipe->title ? "" : "the CPU model or ",
			       model->recipe->events);
	return TL_IMPOSSIBLE;
}

static void add_events(struct tl_text *command, const char *events, const char *pmu)
{
	for (const char *at = events; *at;) {
		size_t punctuation = strspn(at, "{,}"), length = strcspn(at + punctuation, ",}");
		tl_text_add_n(command, at, punctuation);
		at += punctuation;
		if (length && pmu)
			tl_text_format(command, "%s/%.*s/", pmu, (int)length, at);
		else
			tl_text_add_n(command, at, length);
		at += length;
	}
}

void tl_model_add_command(const struct tl_model *model, struct tl_text *command)
{
	if (!model->recipe) {
		tl_text_add(command, cpu_vendor(model)->command);
		return;
	}
	/* -v prints which CPU it is. */
	tl_text_format(command, "perf stat %s-e '", model->recipe->title ? "" : "-v ");
	add_events(command, model->recipe->events, tl_core_pmu(model->core));
	if (model->cpu && *model->cpu->also) {
		tl_text_add(command, ",");
		add_events(command, model->cpu->also, tl_core_pmu(model->core));
	}
	tl_text_add(command, "' -- COMMAND");
}

void tl_model_free(struct tl_model *model)
{
	tl_sheet_free(&model->sheet);
}
