#include "cli/report/report.h"

#include <strings.h>

#include "cli/command.h"
#include "cli/messages.h"
#include "cli/output.h"

static struct tl_error *choose_format(const char *path, const struct renderer **renderer)
{
	static const struct {
		const char *suffix;
		const struct renderer *renderer;
	} formats[] = { { ".html", &html_renderer },
			{ ".htm", &html_renderer },
			{ ".md", &markdown_renderer },
			{ ".json", NULL } };
	const char *suffix = strrchr(tl_base_name(path), '.');
	for (size_t i = 0; i < TL_COUNT(formats); i++) {
		*renderer = formats[i].renderer;
		if (!suffix || strcasecmp(suffix, formats[i].suffix) == 0)
			return NULL;
	}
	return tl_error_new(
		TL_E_USAGE,
		"%s: a report's name ends in .html, .md or .json, which chooses its format", path);
}

static struct tl_error *answer(const struct options *options, const struct input *input,
			       void *context)
{
	struct report *report = context;
	TL_TRY(prepare_report(report, input));
	warn_of_damage(&input->inventory, NULL);
	TL_TRY(print_to_file(options->output, options->force, true, print_report, report));
	progress_bar_clear();
	size_t findings = report->diagnosis.findings.list.count;
	say(text_renderer.paragraph, "Wrote %s, with %zu finding%s.", options->output, findings,
	    tl_plural((int64_t)findings));
	return NULL;
}

static struct tl_error *run(const struct options *options)
{
	struct tl_rules rules = { 0 };
	struct baseline baseline = { 0 };
	struct report report = { options, NULL, &rules, options->baseline ? &baseline : NULL,
				 progress_bar() };
	struct tl_load_options load = report_load_options(options);
	TL_TRY(check_output(options, "report.html"));
	TL_TRY(choose_format(options->output, &report.renderer));
	TL_TRY(check_writable(options->output, options->force));
	struct tl_error *err = read_rules(options, &rules);
	if (!err && options->baseline)
		err = with_input_at(options, options->baseline, NULL,
				    TL_DETAIL_NAMES | TL_DETAIL_CALLERS |
					    (report_detail(options) & TL_DETAIL_LINES),
				    read_baseline, &baseline);
	err = err ? err
		  : use_inputs(options, (struct tl_paths){ options->operands.items, 1 }, &load,
			       report_detail(options), answer, &report);
	tl_diagnosis_free(&report.diagnosis);
	baseline_free(&baseline);
	tl_rules_free(&rules);
	return err;
}

const struct command report_command = {
	.name = "report",
	.operands = "INPUT -o report.html",
	.min_operands = 1,
	.max_operands = 1,
	.option_sets = OPTIONS_SELECTION | OPTIONS_EVENT | OPTIONS_DEMANGLE | OPTIONS_INLINE |
		       OPTIONS_OUTPUT | OPTIONS_REPORT | OPTIONS_RULES,
	.summary = "everything about an upload, as one file for a ticket",
	.description = "Writes one page that opens offline: findings, flame graph, hotspots, "
		       "timeline, top-down, memory and source. "
		       "A name that ends in .md or .json gives the same in that format.",
	.examples = "  tracelite report upload.zip -o report.html\n"
		    "  tracelite report after.data --baseline before.data -o report.html\n",
	.run = run,
};
