#include "analyzer/doctor/checks.h"

/* A setting is a finding if it lies in [low, high]. */
static const struct limit {
	const char *key;
	int64_t low, high;
	const char *id;
	enum tl_severity severity;
	const char *summary;
} limits[] = {
	{ "host.perf_event_paranoid", 2, INT64_MAX, "permission-denied", TL_NOTE,
	  "Users without CAP_PERFMON cannot sample the kernel or other users' processes." },
	{ "host.kptr_restrict", 1, INT64_MAX, "kernel-symbols-hidden", TL_NOTE,
	  "The kernel's addresses are hidden, so kernel samples may get no names." },
	{ "host.nmi_watchdog", 1, INT64_MAX, "nmi-watchdog", TL_NOTE },
	{ "host.perf_event_max_sample_rate", 0, 3999, "throttled", TL_WARNING,
	  "The kernel allows fewer samples a second than perf's default of 4,000." },
	{ "host.perf_event_mlock_kb", 0, 515, "small-buffers", TL_WARNING },
};

struct tl_error *tl_check_host(const struct tl_stored_trace *host, struct tl_findings *findings)
{
	const char *refusal = tl_trace_property(host, "host.refusal"),
		   *hypervisor = tl_trace_property(host, "hypervisor");
	if (refusal)
		TL_TRY(tl_report(findings, "permission-denied", TL_ERROR,
				 "The kernel does not let this user use performance events.",
				 "perf_event_open: %s", refusal));
	if (tl_trace_property_is(host, "host.pmu", "no"))
		TL_TRY(tl_report(findings, "pmu-unavailable", TL_WARNING, NULL,
				 "the kernel offers no cycles event; hypervisor: %s",
				 hypervisor ? hypervisor : "not known"));
	if (tl_trace_property_is(host, "host.precise", "no"))
		TL_TRY(tl_report(findings, "precise-unsupported", TL_WARNING, NULL,
				 "the kernel lists no PEBS, IBS or SPE"));
	for (const struct limit *limit = limits; limit < limits + TL_COUNT(limits); limit++) {
		int64_t value = tl_trace_number(host, limit->key, INT64_MIN);
		if (value >= limit->low && value <= limit->high)
			TL_TRY(tl_report(findings, limit->id, limit->severity, limit->summary,
					 "kernel.%s is %lld", limit->key + strlen("host."),
					 (long long)value));
	}
	return NULL;
}
