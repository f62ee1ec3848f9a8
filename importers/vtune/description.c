#include "importers/vtune/description.h"

#include "base/lines.h"
#include "formats/vtune/xml.h"

#include <strings.h>

enum {
	SEVERITY_WARNING = 2,
	SEVERITY_ERROR = 4,
	SEVERITY_FATAL = 8
};

enum syntax {
	SETTINGS,
	COLLECTOR_LOG,
	PIN_LOG
};

struct reading {
	struct tl_result *result;
	const struct tl_file *file;
	enum syntax syntax;
	int64_t family;		 /* waits for the model */
	const char *pin_message; /* waits for its severity */
};

/* VTune's name for a fact, then ours. */
static const char *const keys[][2] = {
	{ "product", "tool.name" },
	{ "hostname", "host.name" },
	{ "os", "os.name" },
	{ "logicalCPUCount", "cpu.count" },
	{ "CPUFrequency", "vtune.cpu_hertz" },
	{ "CPUBrandName", "cpu.name" },
	{ "alias", "analysis" },
	{ "at", "vtune.analysis" },
	{ "buildNumber", "vtune.build" },
	{ "referenceFrequency", "vtune.reference_hertz" },
	{ "CPU_NAME", "cpu.name" },
	{ "Hypervisor", "hypervisor" },
	{ "PMU", "cpu.pmu" },
	{ "PerfmonVersion", "vtune.perfmon_version" },
	{ "isSEPDriverAvailable", "vtune.driver_available" },
	{ "LinuxPerfCredentials", "vtune.perf_credentials" },
	{ "areKernelPtrsRestricted", "vtune.kernel_pointers_restricted" },
	{ "isNMIWatchDogTimerRunning", "vtune.nmi_watchdog" },
	{ "analyzeKvmGuest", "vtune.analyze_kvm_guest" },
};

bool tl_is_result_descriptor(const char *name)
{
	const char *extension = strrchr(name, '.');
	return extension &&
	       (strcasecmp(extension, ".vtune") == 0 || strcasecmp(extension, ".amplxe") == 0);
}

static struct tl_error *add_fact(struct reading *reading, const char *name, const char *value)
{
	struct tl_result *result = reading->result;
	int64_t number;
	bool is_number = tl_parse_integer(value, &number);
	if (is_number && strcmp(name, "CPUFamily") == 0)
		reading->family = number;
	if (is_number && reading->family && strcmp(name, "CPUModel") == 0)
		return tl_facts_add(
			&result->facts, "cpu.id",
			tl_arena_format(&result->strings, "%s,%d,%d",
					reading->family == 6 ? "GenuineIntel" : "unknown",
					(int)reading->family, (int)number));
	if (is_number && strcmp(name, "collectionTimeBegin") == 0)
		return tl_facts_add_start(&result->facts, number);
	if (strcmp(name, "isHTEnabled") == 0)
		return tl_facts_add(&result->facts, "cpu.smt",
				    strcmp(value, "true") == 0 ? "on" : "off");
	for (size_t i = 0; i < TL_COUNT(keys); i++)
		if (strcmp(name, keys[i][0]) == 0)
			return tl_facts_add(&result->facts, keys[i][1], value);
	return NULL;
}

static struct tl_error *add_message(struct reading *reading, bool is_error, const char *message)
{
	/* There is one of these for each system library. */
	if (strstr(message, "Cannot locate debugging ") || strstr(message, "Cannot locate file") ||
	    !*message)
		return NULL;
	return tl_result_note(reading->result,
			      is_error ? TL_EVIDENCE_COLLECTOR_ERROR
				       : TL_EVIDENCE_COLLECTOR_WARNING,
			      reading->file, message);
}

static struct tl_error *visit_element(void *context, const struct tl_xml_element *element)
{
	struct reading *reading = context;
	struct tl_result *result = reading->result;
	const char *program = tl_xml_attribute(element, "launch_app.app_to_launch"),
		   *arguments = tl_xml_attribute(element, "launch_app.app_parameters");
	int64_t severity;
	if (!element->attributes)
		return add_fact(reading, element->name, element->text);
	if (strcmp(element->name, "contextValue") == 0)
		return add_fact(reading, tl_xml_attribute(element, "id"),
				tl_xml_attribute(element, "value"));
	if (*program)
		return tl_facts_add(&result->facts, "command",
				    tl_arena_format(&result->strings, "%s%s%s", program,
						    *arguments ? " " : "", arguments));
	if (strcmp(element->name, "message") == 0 &&
	    tl_parse_integer(tl_xml_attribute(element, "severity"), &severity) &&
	    (severity == SEVERITY_WARNING || severity == SEVERITY_ERROR ||
	     severity == SEVERITY_FATAL))
		return add_message(reading, severity != SEVERITY_WARNING,
				   tl_xml_attribute(element, "msg"));
	return NULL;
}

/* Pin, the user-mode collector's engine, gives a message's severity after its text. */
static struct tl_error *visit_pin_element(void *context, const struct tl_xml_element *element)
{
	struct reading *reading = context;
	if (strcmp(element->name, "description") == 0) {
		/* Worded as the collector's log repeats it, so that the two count once. */
		int length = (int)strlen(element->text);
		while (length && element->text[length - 1] == ' ')
			length--;
		reading->pin_message =
			tl_arena_format(&reading->result->strings, "[Instrumentation Engine]: %.*s",
					length, element->text);
		return reading->pin_message ? NULL : tl_error_nomem();
	}
	if (reading->pin_message && strcmp(element->name, "severity") == 0 &&
	    strcmp(element->text, "ERROR") == 0)
		return add_message(reading, true, reading->pin_message);
	return NULL;
}

/* Healthy runs log errors too. Only those that were shown to the user count. */
static struct tl_error *visit_log_line(void *context, char *line, uint64_t number)
{
	static const char mark[] = "Messenger::say:";
	char *message = strstr(line, mark);
	if (!message)
		return NULL;
	*message = '\0';
	message += strlen(mark);
	bool is_error = strstr(line, " ERROR ") || strstr(line, " FATAL ");
	return is_error || strstr(line, " WARN")
		       ? add_message(context, is_error, tl_next_field(&message, '\n'))
		       : NULL;
}

static struct tl_error *parse(void *context, const struct tl_source *source)
{
	struct reading *reading = context;
	if (reading->syntax == COLLECTOR_LOG)
		return tl_lines_read(source, visit_log_line, reading);
	return tl_xml_read(source, reading->syntax == PIN_LOG ? visit_pin_element : visit_element,
			   reading);
}

static struct tl_error *read_file(struct tl_result *result, const struct tl_file *file,
				  enum syntax syntax)
{
	struct reading reading = { .result = result, .file = file, .syntax = syntax };
	struct tl_error *err = file ? tl_file_read(file, parse, &reading) : NULL;
	if (!err || err->code != TL_E_CORRUPT)
		return err;
	/* No sample is lost with it, so it is no damage. */
	struct tl_error *failure = tl_result_note(result, TL_EVIDENCE_NOTE, file, err->message);
	tl_error_free(err);
	return failure;
}

struct tl_error *tl_result_describe(struct tl_result *result)
{
	static const char *const settings[] = { "config/analysis_type.cfg",
						"config/context_values.cfg",
						"config/collection.cfg", "config/log.cfg" };
	for (const struct tl_file *file = result->files.first; file != result->files.end; file++)
		if (tl_is_result_descriptor(file->name) &&
		    !strchr(tl_result_path(result, file), '/'))
			TL_TRY(read_file(result, file, SETTINGS));
	for (size_t i = 0; i < TL_COUNT(settings); i++)
		TL_TRY(read_file(result, tl_result_find(result, NULL, settings[i]), SETTINGS));
	for (const struct tl_file *file = result->files.first; file != result->files.end; file++)
		if (tl_starts_with(tl_result_path(result, file), "log/perfrun"))
			TL_TRY(read_file(result, file, COLLECTOR_LOG));
		else if (tl_ends_with(file->name, "/pinerr.tpsslog"))
			TL_TRY(read_file(result, file, PIN_LOG));
	if (tl_result_find(result, NULL, ".bad") || tl_ends_with(result->root, "-bad"))
		TL_TRY(tl_facts_add(&result->facts, "result.failed", "yes"));
	return tl_facts_add(&result->facts, "tool.name", "VTune");
}
