#include "analyzer/summary/summary.h"

#include "analyzer/quoted_name.h"
#include "analyzer/topdown/reported.h"
#include "analyzer/topdown/write_up.h"

const char *const tl_verdict_names[] = { "unusable", "unknown", "waiting", "computing" };

/* With less than this many CPUs in use, the time mostly passes off the CPU. */
#define HALF_A_CPU 0.5
/* A shorter stretch is a program's start or end. */
#define SECONDS_TO_JUDGE 0.2

static struct tl_text *decide(struct tl_survey *survey, enum tl_verdict_kind kind,
			      const char *cause, enum tl_lack lack)
{
	survey->verdict.kind = kind;
	survey->verdict.cause = cause;
	survey->verdict.lack = lack;
	return &survey->verdict.text;
}

/* NULL unless the whole machine was recorded, and one process has so much of it. */
static const char *main_process(const struct tl_survey *survey, double percent)
{
	const struct tl_place_share *process = &survey->places.process;
	return survey->use.is_of_machine && process->percent >= percent ? process->name : NULL;
}

static const char *machine_of(const struct tl_cpu_use *use)
{
	return use->is_of_some_cpus ? "The recorded part of the machine" : "The machine";
}

static void say_subject(struct tl_text *text, const struct tl_survey *survey)
{
	const char *process = main_process(survey, TL_NEARLY_ALL);
	if (process) {
		tl_add_quoted_name(text, "The process ", process);
	} else {
		tl_text_add(text,
			    survey->use.is_of_machine ? machine_of(&survey->use) : "The program");
	}
}

static bool is_all_of_kernel(const struct tl_place_share *place)
{
	return !place->name && place->percent >= TL_NOTABLE &&
	       strcmp(place->module, TL_KERNEL_MODULE) == 0;
}

static void say_place(struct tl_text *text, const struct tl_place_share *place)
{
	tl_text_format(text, "%.0f%% in ", place->percent);
	if (place->name) {
		tl_add_quoted_name(text, "", place->name);
	} else if (strcmp(place->module, TL_KERNEL_MODULE) == 0) {
		tl_text_add(text, "the kernel");
	} else if (strcmp(place->module, TL_UNKNOWN_MODULE) == 0) {
		tl_text_add(text, "code of no known binary");
	} else if (strcmp(place->module, "[anon]") == 0) {
		tl_text_add(text, "generated code");
	} else {
		tl_add_quoted_name(text, "the binary ", place->module);
	}
}

static void say_functions(struct tl_text *text, const struct tl_places *places)
{
	const struct tl_place_share *top = places->functions;
	bool names_two = top[1].percent >= TL_NOTABLE;
	if (top->percent < TL_NOTABLE)
		tl_text_add(text, "a flat profile, with at most ");
	say_place(text, top);
	if (names_two) {
		tl_text_add(text, " and ");
		say_place(text, top + 1);
	}
	if (!top->name && !(names_two && top[1].name))
		tl_text_add(text, ", without function names");
}

static void say_reporter(struct tl_text *text, const struct tl_survey *survey)
{
	const char *tool = tl_trace_property(survey->trace, "tool.name");
	int64_t samples = tl_event_samples(survey->places.main_event);
	tl_text_format(text, " (as printed by %.40s", tool ? tool : "another tool");
	if (samples && samples < TL_FEW_SAMPLES)
		tl_text_format(text, ", from only %d samples", (int)samples);
	if (survey->places.idle_percent > 0)
		tl_text_format(text, ", without the idle task's %.0f%%",
			       survey->places.idle_percent);
	tl_text_add(text, ")");
}

static void say_basis(struct tl_text *text, const struct tl_survey *survey)
{
	if (survey->trace->is_reported) {
		say_reporter(text, survey);
		return;
	}
	int64_t samples = survey->places.samples;
	bool is_brief = survey->use.elapsed < SECONDS_TO_JUDGE;
	if ((samples >= TL_FEW_SAMPLES && !is_brief) || tl_places_are_summed(&survey->places))
		return;
	tl_text_format(text, " (from %s%s samples", is_brief ? "" : "only ",
		       tl_grouped(samples).text);
	if (is_brief)
		tl_text_format(text, " in only %.3g ms", survey->use.elapsed * 1e3);
	tl_text_add(text, ")");
}

static void say_where(struct tl_text *text, const struct tl_survey *survey)
{
	const struct tl_places *places = &survey->places;
	const struct tl_place_share *caller = &places->caller;
	say_functions(text, places);
	if (caller->name && caller->percent >= TL_LARGE && places->spinning_percent < TL_LARGE) {
		tl_text_format(text, "; %.0f%% is in what ", caller->percent);
		tl_add_quoted_name(text, "", caller->name);
		tl_text_add(text, " asks of the kernel and the C runtime");
	} else if (places->kernel_percent >= TL_LARGE && !is_all_of_kernel(places->functions) &&
		   !is_all_of_kernel(places->functions + 1)) {
		tl_text_format(text, "; the kernel has %.0f%%", places->kernel_percent);
	}
	if (main_process(survey, TL_LARGE) && !main_process(survey, TL_NEARLY_ALL)) {
		tl_add_quoted_name(text, "; the process ", places->process.name);
		tl_text_format(text, " has %.0f%%", places->process.percent);
	}
	say_basis(text, survey);
	tl_text_add(text, ".");
}

static void say_bottleneck(struct tl_text *text, const struct tl_topdown_core *core)
{
	const struct tl_topdown_node *node = core->bottleneck, *root = node;
	while (root->level > 1)
		root--;
	if (strcmp(root->node.name, "retiring") == 0)
		tl_text_format(text, "%s doing useful work (%.0f%% of slots)",
			       root->share.value > TL_MOST ? "mostly" : "most often",
			       root->share.value);
	else
		tl_text_format(text, "held back most by \"%s\" (%.0f%% of %s)", node->node.title,
			       node->share.value, tl_base_names[node->node.base]);
}

/* What little a tool printed may name no bottleneck, and is still worth telling. */
static const struct tl_topdown_node *largest_reported(const struct tl_topdown_core *core)
{
	const struct tl_topdown_node *largest = NULL;
	for (size_t i = 0; core->reported_by && !core->refusal && i < core->nodes.count; i++)
		if (core->nodes.items[i].share.value > (largest ? largest->share.value : 0))
			largest = &core->nodes.items[i];
	return largest;
}

/* Gives the first core's bottleneck, or NULL. */
static const char *say_bottlenecks(struct tl_text *text, const struct tl_topdown *topdown)
{
	const char *cause = NULL, *reporter = NULL;
	bool is_first = true;
	for (const struct tl_topdown_core *core = topdown->cores.items;
	     core < tl_vec_end(&topdown->cores); core++) {
		const struct tl_topdown_node *node = core->bottleneck;
		const struct tl_topdown_node *largest = node ? NULL : largest_reported(core);
		if (!tl_topdown_has_shares(topdown) || (!node && !largest && !core->core))
			continue;
		tl_text_separate(text, is_first ? " " : "; ");
		tl_text_format(text, "%she %s ", is_first ? "T" : "t",
			       core->core ? tl_core_title(core->core) : "CPU");
		is_first = false;
		reporter = reporter || core->refusal ? reporter : core->reported_by;
		if (largest) {
			tl_text_format(text, "%s \"%s\" at %.0f%% of %s",
				       core->core ? "show" : "shows", largest->node.title,
				       largest->share.value, tl_base_names[largest->node.base]);
			continue;
		}
		if (!node) {
			tl_text_add(text, core->refusal ? "have too little data for top-down shares"
							: "show no clear bottleneck");
			continue;
		}
		tl_text_add(text, core->core ? "are " : "is ");
		say_bottleneck(text, core);
		cause = cause ? cause : node->node.name;
	}
	if (reporter)
		tl_text_format(text, ", as reported by %s", reporter);
	tl_text_add(text, is_first ? "" : ".");
	return cause;
}

static enum tl_lack lack_of_computing(const struct tl_survey *survey)
{
	const struct tl_places *places = &survey->places;
	if (!places->samples)
		return TL_LACKS_TIME_SAMPLES;
	if (!tl_trace_property(survey->trace, "samples.with_callers") &&
	    (places->functions->percent < TL_MOST || places->kernel_percent >= TL_LARGE))
		return TL_LACKS_STACKS;
	return tl_topdown_has_shares(&survey->topdown) || places->main_event->is_software ||
			       tl_trace_property(survey->trace, TL_WEIGHED_PROPERTY)
		       ? TL_LACKS_NOTHING
		       : TL_LACKS_TOPDOWN;
}

static void say_what_holds_back(struct tl_survey *survey)
{
	struct tl_verdict *verdict = &survey->verdict;
	verdict->cause = tl_say_threading(&verdict->text, survey);
	/* What holds the CPU back is then the lesser question. */
	if (verdict->cause && verdict->lack == TL_LACKS_TOPDOWN)
		verdict->lack = TL_LACKS_NOTHING;
	const char *bottleneck =
		verdict->cause ? NULL : say_bottlenecks(&verdict->text, &survey->topdown);
	const struct tl_text *more =
		survey->waits.matters ? &survey->about_waits : &survey->about_memory;
	if (more->length && (survey->waits.matters || !(verdict->cause || bottleneck)))
		tl_text_format(&verdict->text, " %s", tl_text_string(more));
	if (!verdict->cause)
		verdict->cause = bottleneck;
	if (!verdict->cause && survey->waits.matters && survey->waits.is_contended)
		verdict->cause = "lock";
	if (!verdict->cause && survey->places.kernel_percent >= TL_MOST)
		verdict->cause = "kernel";
}

static void judge_computing(struct tl_survey *survey)
{
	const struct tl_cpu_use *use = &survey->use;
	bool is_instant = use->elapsed < SECONDS_TO_JUDGE / 10,
	     is_busy = use->least_busy >= HALF_A_CPU && !is_instant;
	struct tl_text *text = decide(survey, is_busy ? TL_VERDICT_COMPUTING : TL_VERDICT_UNKNOWN,
				      NULL, lack_of_computing(survey));
	say_subject(text, survey);
	if (is_busy)
		tl_text_add(text, " computes: ");
	else if (survey->has_waits)
		tl_text_add(text, " both computes and waits. Its time on the CPU: ");
	else
		tl_text_add(text,
			    " may compute or wait; the recording shows only its time on the CPU: ");
	say_where(text, survey);
	say_what_holds_back(survey);
	if (is_instant)
		survey->verdict.lack = TL_LACKS_SAMPLES;
	else if (!is_busy && !survey->has_waits)
		survey->verdict.lack = TL_LACKS_WAITS;
}

/* What else runs is then less than the little that recording costs. */
static bool shows_only_recorder(const struct tl_survey *survey)
{
	const char *process = main_process(survey, TL_NEARLY_ALL);
	return process && strcmp(process, "perf") == 0 && survey->places.measures_time &&
	       !(survey->use.least_busy >= HALF_A_CPU / 2);
}

static void say_idleness(struct tl_text *text, const struct tl_survey *survey)
{
	const struct tl_cpu_use *use = &survey->use;
	/* Less would be printed as nothing. */
	double busy = TL_MAX(use->most_busy, use->is_of_machine ? 0.01 : 0.001),
	       percent = 100 * busy;
	const char *bound = use->least_busy == busy ? "" : "at most ";
	if (!(use->most_busy < HALF_A_CPU))
		tl_text_format(text, "%s is nearly idle: %.0f%% of its work is that of perf itself",
			       machine_of(use), survey->places.process.percent);
	else if (use->is_of_machine)
		tl_text_format(text, "%s is nearly idle, with %s%.2f CPUs in use", machine_of(use),
			       bound, busy);
	else if (use->lacks_kernel)
		tl_text_format(text,
			       "The program mostly waits or works in the kernel, which was not "
			       "sampled: its own code runs for %s%.*f%% of the time",
			       bound, percent < 1, percent);
	else
		tl_text_format(text,
			       "The program mostly waits: it is on a CPU for %s%.*f%% of the time",
			       bound, percent < 1, percent);
	tl_text_add(text, ".");
}

static void judge_waiting(struct tl_survey *survey, bool is_idle)
{
	const struct tl_stored_trace *trace = survey->trace;
	if (!survey->has_waits) {
		struct tl_text *text = decide(survey, TL_VERDICT_WAITING, NULL, TL_LACKS_WAITS);
		say_idleness(text, survey);
		tl_text_add(text, " The recording does not show what is waited for.");
		return;
	}
	enum tl_lack lack = survey->waits.lacks_wakers ? TL_LACKS_WAKERS : TL_LACKS_NOTHING;
	if (!tl_trace_property(trace, "waits.stacks") && !survey->waits.is_starved &&
	    !tl_has_timed_calls(trace))
		lack = TL_LACKS_WAKERS;
	struct tl_text *text = decide(survey, TL_VERDICT_WAITING, survey->waits.cause, lack);
	if (is_idle)
		say_idleness(text, survey);
	else if (survey->waits.outweighs_running)
		tl_text_format(text, "More time goes to waiting%s than to computing.",
			       strcmp(survey->waits.cause, "lock") == 0 ? " for locks" : "");
	else
		tl_text_add(text, "The recording shows only waits.");
	tl_text_format(text, " %s", tl_text_string(&survey->about_waits));
}

/* What the machine could move is not recorded, so this is no claim of a limit. */
static void say_dram(struct tl_survey *survey)
{
	if (survey->verdict.kind != TL_VERDICT_UNUSABLE && survey->use.dram_gb_per_second >= 1)
		tl_text_format(&survey->verdict.text, " DRAM bandwidth is %.1f GB/s on average.",
			       survey->use.dram_gb_per_second);
}

static void judge_switches(struct tl_survey *survey)
{
	struct tl_text *text = decide(survey, TL_VERDICT_COMPUTING, NULL, TL_LACKS_TIME_SAMPLES);
	say_subject(text, survey);
	tl_text_add(text, " computes, but the recording does not show in which functions.");
	if (survey->waits.matters)
		tl_text_format(text, " %s", tl_text_string(&survey->about_waits));
}

static void judge_few_switches(struct tl_survey *survey)
{
	tl_text_add(decide(survey, TL_VERDICT_UNKNOWN, NULL, TL_LACKS_SAMPLES),
		    survey->use.elapsed < SECONDS_TO_JUDGE
			    ? "The recording shows when threads ran and waited, but is too short "
			      "to tell where the time goes."
			    : "The recording shows when threads waited, but not how long or in "
			      "which functions they ran.");
}

static void say_rates(struct tl_text *text, const struct tl_table *rates)
{
	size_t said = 0;
	for (size_t row = 0; row < tl_table_rows(rates); row++) {
		struct tl_value core = tl_table_cell(rates, row, "core");
		if (strcmp(tl_table_cell(rates, row, "name").bytes, "ipc") != 0)
			continue;
		tl_text_format(
			text, said++ ? ", and %.2f" : " The CPU executes %.2f instructions a cycle",
			tl_table_cell(rates, row, "value").real);
		if (core.type == TL_TEXT)
			tl_text_format(text, " on %ss", core.bytes);
	}
	tl_text_add(text, said ? "." : "");
}

static void judge_counts(struct tl_survey *survey)
{
	const struct tl_cpu_use *use = &survey->use;
	bool computes = use->least_busy >= HALF_A_CPU || tl_topdown_has_shares(&survey->topdown);
	struct tl_text *text = decide(survey, computes ? TL_VERDICT_COMPUTING : TL_VERDICT_UNKNOWN,
				      NULL, TL_LACKS_TIME_SAMPLES);
	if (use->least_busy >= HALF_A_CPU)
		tl_text_add(text,
			    "The program computes, but counts do not show in which functions.");
	const char *threading =
		use->least_busy >= HALF_A_CPU ? tl_say_threading(text, survey) : NULL;
	survey->verdict.cause = say_bottlenecks(text, &survey->topdown);
	if (threading)
		survey->verdict.cause = threading;
	if (!(use->least_busy >= HALF_A_CPU)) {
		tl_text_separate(text, " ");
		tl_text_format(text, "These %s %s",
			       survey->trace->events.count ? "counts" : "shares",
			       survey->verdict.cause ? "show neither in which functions, nor "
						       "whether the program also waits."
						     : "do not show where the time goes.");
	}
	if (survey->verdict.cause)
		return;
	say_rates(text, &survey->rates);
	const struct tl_topdown_core *core = survey->topdown.cores.items;
	if (survey->topdown.cores.count && core->reason && !core->model &&
	    strstr(core->reason, "--cpu-model"))
		tl_text_add(text, " Top-down shares need the CPU's model (--cpu-model).");
}

static void judge_other_event(struct tl_survey *survey)
{
	struct tl_text *text = decide(survey, TL_VERDICT_UNKNOWN, NULL, TL_LACKS_TIME_SAMPLES);
	tl_add_quoted_name(text, "Where the time goes is not known, since the recording samples ",
			   survey->places.main_event->name);
	tl_text_add(text, ", not time: ");
	say_where(text, survey);
	if (!say_bottlenecks(text, &survey->topdown) && survey->about_memory.length)
		tl_text_format(text, " %s", tl_text_string(&survey->about_memory));
}

static void judge_weights(struct tl_survey *survey)
{
	const struct tl_stored_event *event = survey->places.main_event;
	struct tl_text *text = decide(survey, TL_VERDICT_UNKNOWN, NULL, TL_LACKS_TIME_SAMPLES);
	if (tl_ends_with(event->name, TL_POSITIVE_PART) ||
	    tl_ends_with(event->name, TL_NEGATIVE_PART)) {
		tl_add_quoted_name(
			text, "The profile is a comparison of two, with an event for each sign. ",
			event->name);
		tl_text_add(text, " has ");
	} else if (!event->unit || strcmp(event->unit, TL_MILLIONTHS) == 0) {
		tl_text_add(text, "The file does not say what its weights measure. They show ");
	} else if (tl_is_timed(event)) {
		tl_text_format(text, "The profile has %s of ",
			       tl_amount_of(event, survey->places.period).text);
		tl_add_quoted_name(text, "", event->name);
		tl_text_add(text, ", which need not be time on a CPU: ");
	} else {
		tl_add_quoted_name(text, "The profile measures ", event->name);
		tl_text_format(
			text, " (%s), not time: ", tl_amount_of(event, survey->places.period).text);
	}
	say_where(text, survey);
}

/* The first cause that may concern the trace, and is at least so severe. */
static const struct tl_finding *first_cause(const struct tl_survey *survey,
					    const struct tl_findings *findings,
					    enum tl_severity least)
{
	for (const struct tl_finding *finding = findings->list.items;
	     finding < tl_vec_end(&findings->list); finding++)
		if (!finding->cause && finding->severity >= least &&
		    (!survey->trace || !finding->origin.trace ||
		     finding->origin.trace == survey->trace->id))
			return finding;
	return NULL;
}

static void judge_unusable(struct tl_survey *survey, const struct tl_finding *cause)
{
	struct tl_text *text = decide(survey, TL_VERDICT_UNUSABLE, cause->kind->id,
				      survey->trace ? TL_LACKS_NOTHING : TL_LACKS_RECORDING);
	tl_text_format(text, "%s %s",
		       survey->trace ? "The recording cannot be used."
				     : "There is no usable recording.",
		       cause->summary);
}

static void judge_too_few(struct tl_survey *survey)
{
	const struct tl_places *places = &survey->places;
	struct tl_text *text = decide(survey, TL_VERDICT_UNUSABLE, "few-samples", TL_LACKS_SAMPLES);
	if (!survey->trace->samples) {
		survey->verdict.cause = "no-samples";
		bool is_intended = tl_trace_property_is(survey->trace, "result.sampling", "off");
		tl_text_format(text, "The recording cannot be used. %s",
			       is_intended ? "It did not sample the CPU, and tracelite does not "
					     "read what it traced."
					   : "It has neither samples nor counts.");
		return;
	}
	tl_text_format(text, "The recording cannot be used. It has %s sample%s",
		       tl_grouped(places->samples).text, tl_plural(places->samples));
	if (places->idle_samples)
		tl_text_add(text, " outside the idle task");
	else if (survey->trace->samples > places->samples)
		tl_text_add(text, " of its main event");
	tl_text_add(text, ", which is too few to show where the time goes.");
}

/* A vendor's report that has neither a table nor shares. */
static void judge_totals(struct tl_survey *survey)
{
	const struct tl_cpu_use *use = &survey->use;
	double effective = tl_stated_number(survey->trace, "cpu.effective"),
	       wasted = tl_stated_number(survey->trace, "time.spin_and_overhead_percent");
	bool computes = use->elapsed >= SECONDS_TO_JUDGE &&
			(use->least_busy >= HALF_A_CPU || effective >= HALF_A_CPU);
	struct tl_text *text = decide(survey, computes ? TL_VERDICT_COMPUTING : TL_VERDICT_UNKNOWN,
				      NULL, TL_LACKS_RECORDING);
	tl_text_add(text, computes ? "The program computes, but the report does not show in which "
				     "functions."
				   : "The report has only totals, which do not show where the time "
				     "goes.");
	if (effective >= 0)
		tl_text_format(text, " On average %.1f CPUs do useful work.", effective);
	survey->verdict.cause = tl_say_threading(text, survey);
	if (wasted >= TL_NOTABLE && wasted <= 100)
		tl_text_format(text,
			       " %.0f%% of its CPU time is spinning or the threading runtime's "
			       "overhead, which does no work.",
			       wasted);
}

static bool is_mostly_off_cpu(const struct tl_cpu_use *use)
{
	return use->most_busy < HALF_A_CPU && use->elapsed >= SECONDS_TO_JUDGE;
}

static void judge_reported(struct tl_survey *survey)
{
	const struct tl_places *places = &survey->places;
	int64_t samples = tl_event_samples(places->main_event);
	if (samples && samples < TL_FEWEST_SAMPLES) {
		tl_text_format(decide(survey, TL_VERDICT_UNUSABLE, "few-samples", TL_LACKS_SAMPLES),
			       "The report cannot be used. It rests on %d sample%s, which is too "
			       "few to show where the time goes.",
			       (int)samples, tl_plural(samples));
	} else if (is_mostly_off_cpu(&survey->use)) {
		judge_waiting(survey, true);
	} else if (places->functions->percent <= 0) {
		tl_text_add(decide(survey, TL_VERDICT_UNKNOWN, NULL, TL_LACKS_RECORDING),
			    "The report gives no shares of functions or binaries, so it does not "
			    "show where the time goes.");
	} else if (places->measures_time) {
		judge_computing(survey);
		survey->verdict.lack = TL_LACKS_RECORDING;
	} else {
		judge_other_event(survey);
	}
}

static void judge_trace(struct tl_survey *survey, const struct tl_findings *findings)
{
	const struct tl_places *places = &survey->places;
	const struct tl_cpu_use *use = &survey->use;
	const struct tl_finding *error = first_cause(survey, findings, TL_ERROR);
	bool is_idle = is_mostly_off_cpu(use) || shows_only_recorder(survey);
	bool has_samples = tl_places_suffice(places);
	bool only_waits = survey->has_waits && !places->measures_time && isnan(use->cpu);
	/* No counter would change that. */
	bool is_asleep = is_idle && use->most_busy < HALF_A_CPU / 5;
	if (error && !is_asleep && !has_samples && !survey->has_waits &&
	    !tl_topdown_has_shares(&survey->topdown))
		judge_unusable(survey, error);
	else if (is_idle || (survey->has_waits && survey->waits.outweighs_running) || only_waits)
		judge_waiting(survey, is_idle);
	else if (has_samples && places->measures_time)
		judge_computing(survey);
	else if (survey->has_waits && use->least_busy >= HALF_A_CPU &&
		 use->elapsed >= SECONDS_TO_JUDGE)
		judge_switches(survey);
	else if (has_samples && tl_places_are_summed(places))
		judge_weights(survey);
	else if (has_samples)
		judge_other_event(survey);
	else if (tl_has_counts_or_shares(survey->trace))
		judge_counts(survey);
	else if (tl_trace_property(survey->trace, "report.totals_only"))
		judge_totals(survey);
	else if (survey->has_waits && !places->measures_time)
		judge_few_switches(survey);
	else
		judge_too_few(survey);
}

void tl_judge(struct tl_survey *survey, const struct tl_findings *findings)
{
	const struct tl_finding *cause = first_cause(survey, findings, TL_WARNING);
	if (survey->trace && survey->trace->is_reported)
		judge_reported(survey);
	else if (survey->trace)
		judge_trace(survey, findings);
	else if (cause)
		judge_unusable(survey, cause);
	else
		tl_text_add(decide(survey, TL_VERDICT_UNKNOWN, "no-recording", TL_LACKS_RECORDING),
			    findings->runs.finished
				    ? "There is no recording, so nothing is known of the program. "
				      "The profiler's output shows a run that ended without an "
				      "error that is known here."
				    : "There is no recording, and no message of a profiler that "
				      "names a cause, so nothing could be checked.");
	say_dram(survey);
}
