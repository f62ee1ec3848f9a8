#include "analyzer/doctor/doctor.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/values.h"
#include "cli/views/findings.h"
#include "cli/views/summary.h"
#include "importers/host.h"

enum {
	TRACES_DESCRIBED = 10
};

struct job {
	struct tl_rules rules;
	struct tl_diagnosis diagnosis;
	size_t fail_from; /* a severity */
};

static struct tl_error *print_json(const struct tl_stored_trace *traces, size_t count,
				   bool complete, const struct tl_diagnosis *diagnosis)
{
	struct json json = { 0 };
	json_open(&json, NULL, '{');
	json_value(&json, "complete", tl_boolean(complete));
	json_open(&json, "traces", '[');
	for (size_t i = 0; i < count; i++) {
		json_open(&json, NULL, '{');
		json_trace_summary(&json, &traces[i]);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	TL_TRY(json_findings(&json, &diagnosis->findings));
	json_table(&json, "questions", &diagnosis->questions);
	json_close(&json, '}');
	return NULL;
}

static struct tl_error *print_diagnosis(const struct renderer *renderer,
					const struct tl_diagnosis *diagnosis)
{
	TL_TRY(print_findings(renderer, &diagnosis->findings));
	if (renderer == &csv_renderer)
		return NULL;
	if (diagnosis->questions.cells.count)
		return renderer->table(&diagnosis->questions, false);
	renderer->paragraph("Without a readable trace, no question can be answered.");
	return NULL;
}

static struct tl_error *answer(const struct options *options, const struct input *input,
			       void *context)
{
	struct job *job = context;
	const struct tl_inventory *inventory = &input->inventory;
	const struct renderer *renderer = options->renderer;
	TL_TRY(tl_diagnose(inventory, &job->rules, &job->diagnosis));
	if (!renderer)
		return print_json(inventory->traces.items, inventory->traces.count,
				  inventory->complete, &job->diagnosis);
	for (size_t i = 0; i < TL_MIN(inventory->traces.count, (size_t)TRACES_DESCRIBED); i++)
		TL_TRY(print_trace_summary(renderer, &inventory->traces.items[i]));
	if (inventory->traces.count > TRACES_DESCRIBED)
		say(renderer->paragraph, "`tracelite info` describes the other %zu traces.",
		    inventory->traces.count - TRACES_DESCRIBED);
	if (!inventory->traces.count)
		say(renderer->heading, "%s: %s log file%s and no readable trace", input->name,
		    tl_grouped(inventory->logs).text, tl_plural(inventory->logs));
	for (size_t i = 0; i < inventory->evidence.count; i++)
		if (inventory->evidence.items[i].kind == TL_EVIDENCE_NOTE &&
		    inventory->evidence.items[i].file)
			say(renderer->paragraph, "%s %s.", inventory->evidence.items[i].file,
			    inventory->evidence.items[i].detail);
	return print_diagnosis(renderer, &job->diagnosis);
}

static struct tl_error *examine_host(const struct renderer *renderer, struct tl_facts *facts,
				     struct tl_stored_trace *host, struct tl_diagnosis *diagnosis)
{
	TL_TRY(tl_host_facts(facts));
	for (uint32_t i = 0; i < facts->values.count; i++)
		TL_TRY(tl_vec_push(&host->properties,
				   (struct tl_property){ tl_names_text(&facts->keys, i + 1),
							 facts->values.items[i] }));
	TL_TRY(tl_diagnose_host(host, diagnosis));
	if (!renderer)
		return print_json(host, 1, true, diagnosis);
	TL_TRY(print_host_summary(renderer, host));
	return print_diagnosis(renderer, diagnosis);
}

static struct tl_error *explain(const struct renderer *renderer, const char *id)
{
	const char *ids[64] = { NULL };
	size_t position = 0;
	for (; tl_finding_kinds[position].id && position + 1 < TL_COUNT(ids); position++)
		ids[position] = tl_finding_kinds[position].id;
	TL_TRY(tl_error_wrap(parse_choice(id, ids, &position), "--explain"));
	const struct tl_finding_kind *kind = &tl_finding_kinds[position];
	if (renderer) {
		renderer = renderer == &csv_renderer ? &text_renderer : renderer;
		say(renderer->heading, "%s: %s", kind->id, kind->summary);
		renderer->field("Background", kind->background);
		renderer->field("Fix", kind->fix);
		return NULL;
	}
	struct json json = { 0 };
	json_open(&json, NULL, '{');
	json_value(&json, "id", tl_string(kind->id));
	json_value(&json, "summary", tl_string(kind->summary));
	json_value(&json, "background", tl_string(kind->background));
	json_value(&json, "fix", tl_string(kind->fix));
	json_close(&json, '}');
	return NULL;
}

static struct tl_error *examine(const struct options *options, struct job *job)
{
	if (options->host) {
		struct tl_facts facts = { 0 };
		struct tl_stored_trace host = { .name = "This machine",
						.format = "host",
						.complete = true,
						.duration = TL_NO_TIME };
		struct tl_error *err =
			examine_host(options->renderer, &facts, &host, &job->diagnosis);
		tl_vec_free(&host.properties);
		tl_facts_free(&facts);
		return err;
	}
	TL_TRY(read_rules(options, &job->rules));
	return with_any_inputs(options, TL_DOCTOR_DETAIL, answer, job);
}

static struct tl_error *run(const struct options *options)
{
	if ((options->operands.count != 0) + options->host + (options->explain != NULL) != 1)
		return tl_error_new(TL_E_USAGE, "give uploads, or --host, or --explain ID");
	if (options->explain)
		return explain(options->renderer, options->explain);
	struct job job = { .fail_from = SIZE_MAX };
	if (options->fail_on)
		TL_TRY(tl_error_wrap(
			parse_choice(options->fail_on, tl_severity_names, &job.fail_from),
			"--fail-on"));
	struct tl_error *err = examine(options, &job);
	int found = 0;
	for (size_t i = 0; i < job.diagnosis.findings.list.count; i++)
		found += job.diagnosis.findings.list.items[i].severity >= job.fail_from;
	tl_diagnosis_free(&job.diagnosis);
	tl_rules_free(&job.rules);
	return err || !found ? err
			     : tl_error_new(TL_E_FOUND, "%d finding%s at or above --fail-on %s",
					    found, tl_plural(found), options->fail_on);
}

const struct command doctor_command = {
	.name = "doctor",
	.operands = "UPLOAD...",
	.max_operands = SIZE_MAX,
	.option_sets =
		OPTIONS_INPUT | OPTIONS_SYMBOLS | OPTIONS_FORMAT | OPTIONS_DOCTOR | OPTIONS_RULES,
	.summary = "what is wrong with an upload, and what the customer should do",
	.description = "Examines a ticket's attachments together: traces, results, archives, and "
		       "logs such as dmesg or a recorder's console output.",
	.examples = "  tracelite doctor r000hs.zip dmesg.txt --format markdown\n"
		    "  tracelite doctor perf.data --fail-on warning\n"
		    "  tracelite doctor --explain pmu-unavailable\n"
		    "  tracelite doctor --host\n",
	.run = run,
};
