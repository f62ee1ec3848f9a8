#include "analyzer/summary/summary.h"

#include <ctype.h>

#include "analyzer/devices.h"
#include "analyzer/remedies.h"

enum {
	MAX_FINDINGS = 2,
	MAX_FILES = 3
};

struct request {
	const char *purpose;
	const char *perf, *vtune, *uprof; /* NULL where no command is known to do it */
};

static const struct request requests[] = {
	[TL_LACKS_SAMPLES] = { "Please record for at least ten seconds while the program is slow",
			       "perf record -F 999 -g -- COMMAND",
			       "vtune -collect hotspots -- COMMAND",
			       "AMDuProfCLI collect --config tbp -g -o DIR COMMAND" },
	[TL_LACKS_TIME_SAMPLES] = { "To see which functions take the time, please record",
				    "perf record -F 999 -g -- COMMAND",
				    "vtune -collect hotspots -- COMMAND",
				    "AMDuProfCLI collect --config tbp -g -o DIR COMMAND" },
	[TL_LACKS_WAITS] = { "To see whether and where it waits, please record",
			     TL_RECORD_WAIT_STACKS, "vtune -collect threading -- COMMAND",
			     "AMDuProfCLI collect --config threading -o DIR COMMAND" },
	[TL_LACKS_WAKERS] = { "To see where it waits and for whom, please record as root",
			      TL_RECORD_WAKERS },
	[TL_LACKS_STACKS] = { "To see who calls these functions, please record",
			      "perf record -F 499 --call-graph dwarf -- COMMAND",
			      TL_RECORD_VTUNE_STACKS,
			      "AMDuProfCLI collect --config tbp -g -o DIR COMMAND" },
	[TL_LACKS_TOPDOWN] = { "If that code should be faster, please count what holds it back",
			       NULL, TL_RECORD_VTUNE_TOPDOWN },
};

/* The length of the code span that begins here and ends on its line, or 0. */
static size_t span_at(const char *at)
{
	size_t length = *at == '`' ? 1 + strcspn(at + 1, "`\n") : 0;
	return length > 1 && at[length] == '`' && at[length + 1] != '`' ? length + 1 : 0;
}

/* Code spans stay. Nothing else that came from the upload can act as markup. */
static void add_prose(struct tl_text *reply, const char *text)
{
	for (const char *at = text; *at; at++) {
		size_t span = at > text && at[-1] == '`' ? 0 : span_at(at);
		bool is_in_word = at > text && isalnum((unsigned char)at[-1]) &&
				  isalnum((unsigned char)at[1]);
		if (span) {
			tl_text_add_n(reply, at, span);
			at += span - 1;
			continue;
		}
		if (strchr("`*[]<", *at) || (*at == '_' && !is_in_word) ||
		    (*at == '\\' && !isalnum((unsigned char)at[1])))
			tl_text_add(reply, "\\");
		tl_text_add_n(reply, *at == '\n' || *at == '\r' ? " " : at, 1);
	}
}

static const char *command_for(const struct tl_survey *survey)
{
	const struct request *request = &requests[survey->verdict.lack];
	const struct tl_device_recorder *recorder = tl_device_recorder_of(survey->trace);
	if (recorder && survey->verdict.lack == TL_LACKS_WAITS)
		return recorder->waits;
	if (recorder && survey->verdict.lack == TL_LACKS_WAKERS)
		return recorder->wakers;
	if (recorder)
		return request->perf ? recorder->samples : NULL;
	if (tl_is_of_vtune(survey->trace))
		return survey->verdict.lack != TL_LACKS_TOPDOWN || tl_vtune_can_count(survey->trace)
			       ? request->vtune
			       : NULL;
	if (tl_starts_with(survey->trace->format, "uprof"))
		return request->uprof;
	const struct tl_topdown *topdown = &survey->topdown;
	if (survey->verdict.lack == TL_LACKS_TOPDOWN && topdown->cores.count &&
	    topdown->cores.items->refusal == TL_LACKS_EVENTS)
		return topdown->cores.items->command;
	return request->perf;
}

static void add_finding(struct tl_text *reply, const struct tl_finding *finding, bool is_told)
{
	tl_text_add(reply, "\n\n");
	if (!is_told) {
		add_prose(reply, finding->summary);
		tl_text_add(reply, " ");
	}
	add_prose(reply, finding->fix);
	if (!strstr(finding->fix, " listed"))
		return;
	for (size_t i = 0; i < TL_MIN(finding->listed, (size_t)MAX_FILES); i++) {
		tl_text_add(reply, "\n- Evidence: ");
		add_prose(reply, finding->evidence[i].text);
	}
}

/* Names of the system's files or of Python's functions are only worth a note, but the customer can
 * do little with a verdict that lacks them. */
static bool would_name_the_hotspots(const struct tl_survey *survey,
				    const struct tl_finding *finding)
{
	if (survey->verdict.kind != TL_VERDICT_COMPUTING ||
	    strcmp(finding->kind->id, "missing-symbols") != 0)
		return false;
	return (!finding->cause && survey->places.unnamed_percent >= TL_MOST) ||
	       (finding->own_fix &&
		strstr(finding->own_fix, tl_remedy_words[TL_RUNTIME_PYTHON].fix));
}

/* Gives their number. */
static size_t add_findings(struct tl_text *reply, const struct tl_survey *survey,
			   const struct tl_findings *findings)
{
	const struct tl_verdict *verdict = &survey->verdict;
	size_t count = 0;
	for (const struct tl_finding *finding = findings->list.items;
	     finding < tl_vec_end(&findings->list) && count < MAX_FINDINGS; finding++) {
		/* More samples of the little that an idle program does would not help. */
		bool is_beside_the_point = (verdict->kind == TL_VERDICT_WAITING ||
					    verdict->lack == TL_LACKS_SAMPLES) &&
					   strcmp(finding->kind->id, "few-samples") == 0;
		if (!(tl_finding_matters(finding) || would_name_the_hotspots(survey, finding)) ||
		    is_beside_the_point)
			continue;
		add_finding(reply, finding,
			    strstr(tl_text_string(&verdict->text), finding->summary));
		count++;
	}
	return count;
}

/* NULL unless the verdict's cause is a top-down bottleneck. */
static const char *bottleneck_advice(const struct tl_survey *survey)
{
	const struct tl_verdict *verdict = &survey->verdict;
	if (verdict->kind != TL_VERDICT_COMPUTING || !verdict->cause)
		return NULL;
	for (size_t i = 0; i < survey->topdown.cores.count; i++) {
		const struct tl_topdown_node *bottleneck =
			survey->topdown.cores.items[i].bottleneck;
		if (bottleneck && strcmp(bottleneck->node.name, verdict->cause) == 0)
			return bottleneck->node.advice;
	}
	return NULL;
}

void tl_write_reply(const struct tl_survey *survey, const struct tl_findings *findings,
		    struct tl_text *reply)
{
	const struct tl_verdict *verdict = &survey->verdict;
	tl_text_add(reply, "We looked at what you sent. ");
	add_prose(reply, tl_text_string(&verdict->text));
	const char *advice = tl_threading_advice(survey);
	if (!advice)
		advice = bottleneck_advice(survey);
	if (advice) {
		tl_text_add(reply, " ");
		add_prose(reply, advice);
	}
	size_t asked = add_findings(reply, survey, findings);
	const char *command = survey->trace ? command_for(survey) : NULL;
	if (command)
		tl_text_format(reply, "\n\n%s, and send the result:\n\n    %s",
			       requests[verdict->lack].purpose, command);
	else if (verdict->lack == TL_LACKS_RECORDING || verdict->kind == TL_VERDICT_UNUSABLE)
		tl_text_format(reply, "\n\n%s send " TL_WHAT_TO_SEND ".",
			       asked ? "Then please" : "Please");
	else if (!asked)
		tl_text_add(reply, "\n\nWe need no further recording for this.");
}
