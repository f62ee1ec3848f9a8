#include "analyzer/description.h"

struct writer {
	struct tl_document *document;
	const struct tl_stored_trace *trace;
	struct tl_text *line;
};

/* Adds the property, if it was recorded. */
static void add(struct writer *writer, const char *separator, const char *before, const char *key,
		const char *after)
{
	const char *value = tl_trace_property(writer->trace, key);
	if (!value)
		return;
	tl_text_separate(writer->line, separator);
	tl_text_format(writer->line, "%s%s%s", before, value, after);
}

static void end_line(struct writer *writer, const char *title)
{
	if (writer->line->length)
		tl_add_fact(writer->document, NULL, title,
			    tl_string(tl_take_draft(writer->document)));
}

static void add_machine(struct writer *writer)
{
	add(writer, "", "", "host.name", "");
	add(writer, ", ", "", "device.model", "");
	add(writer, ", ", "", "os.name", "");
	add(writer, ", ", "Android ", "os.android", "");
	add(writer, ", ", "kernel ", "os.release", "");
	int64_t bytes = tl_trace_number(writer->trace, "memory.bytes", 0);
	if (bytes > 0) {
		tl_text_separate(writer->line, ", ");
		tl_text_format(writer->line, "%s of memory", tl_byte_size((uint64_t)bytes).text);
	}
	end_line(writer, "Machine");
	add(writer, "", "", "cpu.name", "");
	add(writer, ", ", "", "cpu.arch", "");
	add(writer, ", ", "", "cpu.count", " logical");
	add(writer, ", ", "SMT ", "cpu.smt", "");
	end_line(writer, "CPU");
	add(writer, "", "", "hypervisor", "");
	end_line(writer, "Hypervisor");
}

static void add_reported_samples(struct writer *writer)
{
	const struct tl_stored_trace *trace = writer->trace;
	if (trace->reported_samples)
		tl_text_format(writer->line, "%s%s, by the report; ",
			       tl_trace_samples(trace) ? "" : "at least ",
			       tl_grouped(trace->reported_samples).text);
	tl_text_add(writer->line, "the file has only their sums");
	if (trace->lost)
		tl_text_format(writer->line, "; another %s lost", tl_grouped(trace->lost).text);
	end_line(writer, "Samples");
}

static void add_samples(struct writer *writer)
{
	const struct tl_stored_trace *trace = writer->trace;
	if (trace->duration != TL_NO_TIME)
		tl_text_format(writer->line, "%.3f s", (double)trace->duration / 1e9);
	end_line(writer, "Duration");
	tl_text_add(writer->line, tl_grouped(trace->samples).text);
	if (trace->lost)
		tl_text_format(writer->line, "; another %s lost (%s)", tl_grouped(trace->lost).text,
			       tl_share(tl_trace_lost_percent(trace)).text);
	add(writer, ": ", "", "why.no_samples", "");
	int64_t throttles = (int64_t)tl_trace_evidence_count(trace, TL_EVIDENCE_THROTTLED);
	if (throttles)
		tl_text_format(writer->line, "; throttled %s time%s", tl_grouped(throttles).text,
			       tl_plural(throttles));
	/* Its events each count the same rows, and have their own totals. */
	if (tl_trace_property(trace, TL_WEIGHED_PROPERTY))
		tl_text_clear(writer->line);
	end_line(writer, "Samples");
}

/* Adds the heading, and all that programs get. */
static struct writer begin(struct tl_document *document, const struct tl_stored_trace *trace)
{
	tl_add_heading(document, "%s", trace->name);
	tl_add_fact(document, "name", NULL, tl_string(trace->name));
	tl_add_fact(document, "format", NULL, tl_string(trace->format));
	tl_add_fact(document, "complete", NULL, tl_boolean(trace->complete));
	tl_add_fact(document, "samples", NULL, tl_integer(tl_trace_samples(trace)));
	tl_add_fact(document, "reported", NULL, tl_boolean(trace->is_reported));
	tl_add_fact(document, "lost", NULL, tl_integer(trace->lost));
	tl_add_fact(document, "seconds", NULL, tl_trace_seconds(trace));
	tl_open_group(document, "properties");
	for (size_t i = 0; i < trace->properties.count; i++)
		tl_add_fact(document, trace->properties.items[i].key, NULL,
			    tl_string(trace->properties.items[i].value));
	tl_close(document);
	return (struct writer){ .document = document, .trace = trace, .line = &document->draft };
}

void tl_describe_trace(struct tl_document *document, const struct tl_stored_trace *trace)
{
	struct writer writer = begin(document, trace);
	add(&writer, "", "", "tool.name", "");
	add(&writer, " ", "", "tool.version", "");
	add(&writer, ", ", "", "analysis", "");
	add(&writer, ", ", "", "time.started", "");
	end_line(&writer, tl_trace_property(trace, "tool.name") ? "Recorded by" : "Recorded");
	add(&writer, "", "", "command", "");
	end_line(&writer, "Command");
	add_machine(&writer);
	add(&writer, "", "", "result.holds", "");
	end_line(&writer, "Holds");
	if (trace->is_reported)
		add_reported_samples(&writer);
	else
		add_samples(&writer);
	if (trace->complete)
		tl_add_fact(document, NULL, "Damage", tl_string("none"));
}

void tl_describe_host(struct tl_document *document, const struct tl_stored_trace *host)
{
	static const char *const settings[] = { "host.perf_event_paranoid", "host.kptr_restrict",
						"host.nmi_watchdog",
						"host.perf_event_max_sample_rate",
						"host.perf_event_mlock_kb" };
	struct writer writer = begin(document, host);
	add_machine(&writer);
	add(&writer, "", "hardware: ", "host.pmu", "");
	add(&writer, ", ", "precise: ", "host.precise", "");
	end_line(&writer, "Events");
	for (size_t i = 0; i < TL_COUNT(settings); i++) {
		const char *value = tl_trace_property(host, settings[i]);
		tl_text_separate(writer.line, "\n");
		tl_text_format(writer.line, "kernel.%s = %s", settings[i] + strlen("host."),
			       value ? value : "(absent)");
	}
	end_line(&writer, "Settings");
}

void tl_describe_evidence(struct tl_document *document, const struct tl_evidence_list *list,
			  const char *own_file)
{
	static const char *const labels[TL_EVIDENCE_KIND_COUNT] = {
		[TL_EVIDENCE_LOST] = "Lost",
		[TL_EVIDENCE_SKIPPED] = "Skipped",
		[TL_EVIDENCE_NOTE] = "Note",
		[TL_EVIDENCE_COLLECTOR_WARNING] = "Warning",
		[TL_EVIDENCE_COLLECTOR_ERROR] = "Error"
	};
	struct tl_text *line = &document->draft;
	for (size_t i = 0; i < list->count; i++) {
		const struct tl_evidence *evidence = &list->items[i];
		/* What has a count is summed up beside the samples. */
		if ((evidence->kind == TL_EVIDENCE_LOST && evidence->count) ||
		    evidence->kind == TL_EVIDENCE_THROTTLED)
			continue;

		if (evidence->file && strcmp(evidence->file, own_file) != 0)
			tl_text_format(line, "%s: ",
				       *own_file && tl_starts_with(evidence->file, own_file)
					       ? tl_base_name(evidence->file)
					       : evidence->file);
		tl_text_add(line, evidence->detail);
		if (evidence->kind == TL_EVIDENCE_SKIPPED && evidence->count)
			tl_text_format(line, ": %s", tl_grouped((int64_t)evidence->count).text);
		tl_add_fact(document, NULL,
			    tl_evidence_is_damage(evidence->kind) ? "Damage"
								  : labels[evidence->kind],
			    tl_string(tl_take_draft(document)));
	}
}

void tl_list_evidence(struct tl_document *document, const struct tl_evidence_list *list)
{
	struct tl_table *table = tl_new_table(document);
	TL_TABLE_ADD_NAMES(table, "kind", "file", "offset", "size", "count", "detail");
	for (const struct tl_evidence *evidence = list->items; evidence < tl_vec_end(list);
	     evidence++)
		TL_TABLE_ADD(table, tl_string(tl_evidence_name(evidence->kind)),
			     tl_string(evidence->file),
			     tl_integer_if(evidence->size != 0, (int64_t)evidence->offset),
			     tl_integer_if(evidence->size != 0, (int64_t)evidence->size),
			     tl_integer_if(evidence->count != 0, (int64_t)evidence->count),
			     tl_string(evidence->detail));
	tl_add_table(document, "evidence", NULL, TL_FOR_PROGRAMS, table);
}
