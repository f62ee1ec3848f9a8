#include "cli/views/summary.h"

#include "base/text.h"

struct summary {
	const struct renderer *renderer;
	const struct tl_stored_trace *trace;
	struct tl_text line;
};

/* Adds the property, if it was recorded. */
static void add(struct summary *summary, const char *separator, const char *before, const char *key,
		const char *after)
{
	const char *value = tl_trace_property(summary->trace, key);
	if (!value)
		return;
	tl_text_separate(&summary->line, separator);
	tl_text_format(&summary->line, "%s%s%s", before, value, after);
}

static void end_line(struct summary *summary, const char *label)
{
	if (summary->line.length)
		summary->renderer->field(label, tl_text_string(&summary->line));
	tl_text_clear(&summary->line);
}

static void print_machine(struct summary *summary)
{
	add(summary, "", "", "host.name", "");
	add(summary, ", ", "", "os.name", "");
	add(summary, ", ", "kernel ", "os.release", "");
	int64_t bytes = tl_trace_number(summary->trace, "memory.bytes", 0);
	if (bytes > 0) {
		tl_text_separate(&summary->line, ", ");
		tl_text_format(&summary->line, "%s of memory", tl_byte_size((uint64_t)bytes).text);
	}
	end_line(summary, "Machine");
	add(summary, "", "", "cpu.name", "");
	add(summary, ", ", "", "cpu.arch", "");
	add(summary, ", ", "", "cpu.count", " logical");
	add(summary, ", ", "SMT ", "cpu.smt", "");
	end_line(summary, "CPU");
	add(summary, "", "", "hypervisor", "");
	end_line(summary, "Hypervisor");
}

static void print_samples(struct summary *summary)
{
	const struct tl_stored_trace *trace = summary->trace;
	if (trace->duration != TL_NO_TIME)
		tl_text_format(&summary->line, "%.3f s", (double)trace->duration / 1e9);
	end_line(summary, "Duration");
	tl_text_add(&summary->line, tl_grouped(trace->samples).text);
	if (trace->lost)
		tl_text_format(&summary->line, "; another %s lost (%.1f%%)",
			       tl_grouped(trace->lost).text, tl_trace_lost_percent(trace));
	add(summary, ": ", "", "why.no_samples", "");
	int64_t throttles = (int64_t)tl_trace_evidence_count(trace, TL_EVIDENCE_THROTTLED);
	if (throttles)
		tl_text_format(&summary->line, "; throttled %s time%s", tl_grouped(throttles).text,
			       tl_plural(throttles));
	end_line(summary, "Samples");
}

struct tl_error *print_trace_summary(const struct renderer *renderer,
				     const struct tl_stored_trace *trace)
{
	struct summary summary = { renderer, trace, { 0 } };
	renderer->heading(trace->name);
	add(&summary, "", "", "tool.name", "");
	add(&summary, " ", "", "tool.version", "");
	add(&summary, ", ", "", "analysis", "");
	add(&summary, ", ", "", "time.started", "");
	end_line(&summary, "Recorded by");
	add(&summary, "", "", "command", "");
	end_line(&summary, "Command");
	print_machine(&summary);
	add(&summary, "", "", "result.holds", "");
	end_line(&summary, "Holds");
	print_samples(&summary);
	if (trace->complete)
		renderer->field("Damage", "none");
	return tl_text_finish(&summary.line);
}

void json_trace_summary(struct json *json, const struct tl_stored_trace *trace)
{
	json_value(json, "name", tl_string(trace->name));
	json_value(json, "format", tl_string(trace->format));
	json_value(json, "complete", tl_boolean(trace->complete));
	json_value(json, "samples", tl_integer(trace->samples));
	json_value(json, "lost", tl_integer(trace->lost));
	json_value(json, "seconds",
		   tl_real_if(trace->duration != TL_NO_TIME, (double)trace->duration / 1e9));
	json_open(json, "properties", '{');
	for (size_t i = 0; i < trace->properties.count; i++)
		json_value(json, trace->properties.items[i].key,
			   tl_string(trace->properties.items[i].value));
	json_close(json, '}');
}

struct tl_error *print_host_summary(const struct renderer *renderer,
				    const struct tl_stored_trace *host)
{
	static const char *const settings[] = { "host.perf_event_paranoid", "host.kptr_restrict",
						"host.nmi_watchdog",
						"host.perf_event_max_sample_rate",
						"host.perf_event_mlock_kb" };
	struct summary summary = { renderer, host, { 0 } };
	renderer->heading(host->name);
	print_machine(&summary);
	add(&summary, "", "hardware: ", "host.pmu", "");
	add(&summary, ", ", "precise: ", "host.precise", "");
	end_line(&summary, "Events");
	for (size_t i = 0; i < TL_COUNT(settings); i++) {
		const char *value = tl_trace_property(host, settings[i]);
		tl_text_separate(&summary.line, "\n");
		tl_text_format(&summary.line, "kernel.%s = %s", settings[i] + strlen("host."),
			       value ? value : "(absent)");
	}
	end_line(&summary, "Settings");
	return tl_text_finish(&summary.line);
}

struct tl_error *print_evidence(const struct renderer *renderer,
				const struct tl_evidence_list *list, const char *own_file)
{
	static const char *const labels[TL_EVIDENCE_KIND_COUNT] = {
		[TL_EVIDENCE_SKIPPED] = "Skipped",
		[TL_EVIDENCE_NOTE] = "Note",
		[TL_EVIDENCE_COLLECTOR_WARNING] = "Warning",
		[TL_EVIDENCE_COLLECTOR_ERROR] = "Error"
	};
	struct tl_text line = { 0 };
	for (size_t i = 0; i < list->count; i++) {
		const struct tl_evidence *evidence = &list->items[i];
		if (evidence->kind == TL_EVIDENCE_LOST || evidence->kind == TL_EVIDENCE_THROTTLED)
			continue;
		tl_text_clear(&line);
		if (evidence->file && strcmp(evidence->file, own_file) != 0)
			tl_text_format(&line, "%s: ",
				       *own_file && tl_starts_with(evidence->file, own_file)
					       ? tl_base_name(evidence->file)
					       : evidence->file);
		tl_text_add(&line, evidence->detail);
		if (evidence->kind == TL_EVIDENCE_SKIPPED && evidence->count)
			tl_text_format(&line, ": %s", tl_grouped((int64_t)evidence->count).text);
		renderer->field(tl_evidence_is_damage(evidence->kind) ? "Damage"
								      : labels[evidence->kind],
				tl_text_string(&line));
	}
	return tl_text_finish(&line);
}
