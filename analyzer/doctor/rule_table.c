/* The built-in log rules. rules.h explains the patterns; give a new one a test and a near miss. */
#include "analyzer/doctor/rules.h"

#define VTUNE_ERROR "vtune: error:|amplxe: error:"

/* clang-format off */
const struct tl_rule tl_built_in_rules[] = {
	{ "hypervisor-unsupported", TL_ERROR, "unsupported hypervisor", "no unsupported hypervisor" },
	{ "hypervisor-unsupported", TL_NOTE, "<hyperv", .only_context = true },

	{ "pmu-unavailable", TL_WARNING, "software events only" },
	{ "pmu-unavailable", TL_WARNING, "<pmu state='off'|<pmu state=\"off\""},
	{ "pmu-unavailable", TL_WARNING, "hardware collection of cpu events is not possible" },
	{ "pmu-unavailable", TL_WARNING, "the cycles |the cycles:|the instructions |the instructions: ... event is not supported",
	  "cycles:pp|cycles:ppp|cycles:upp|cycles:uppp" },
	{ "pmu-unavailable", TL_WARNING, "pmu hardware doesn't support sampling", ":pp|:ppp" },
	{ "pmu-unavailable", TL_WARNING, "perfmonversion: 0" },
	{ "pmu-unavailable", TL_NOTE, "hypervisor detected", .only_context = true },

	{ "precise-unsupported", TL_ERROR, "(pebs) is not supported" },
	{ "precise-unsupported", TL_ERROR, "'precise' request may not be supported" },
	{ "precise-unsupported", TL_ERROR, "memory events not supported" },

	{ "permission-denied", TL_ERROR, "access to performance monitoring and observability operations is limited" },
	{ "permission-denied", TL_ERROR, "you may not have permission to collect" },
	{ "permission-denied", TL_ERROR, "no permission to enable ... event" },
	{ "permission-denied", TL_ERROR, "error:|cannot enable|permission denied ... perf_event_paranoid",
	  "sysctl:|bash:|tee:" },
	{ "permission-denied", TL_NOTE, "perf_event_paranoid setting is", .only_context = true },

	{ "small-buffers", TL_ERROR, "permission error mapping pages" },

	{ "driver-errors", TL_WARNING, "sep3_*|sep4_*|sep5*|socperf* ... : ... warning|error",
	  "module verification failed|taints kernel|no error" },
	{ "driver-errors", TL_WARNING, "pax:|vtsspp: ... warning|error", "no error" },
	{ "driver-errors", TL_ERROR, VTUNE_ERROR " ... problem with the driver" },

	{ "collection-failed", TL_ERROR, "^collection failed|> collection failed|] collection failed"
	  "|vtune: collection failed|amplxe: collection failed" },
	{ "collection-failed", TL_ERROR, VTUNE_ERROR, "0x40000024|0x4000001d" },
	{ "collection-failed", TL_ERROR, "failed to execute sep process" },
	{ "collection-failed", TL_ERROR, "sys_perf_event_open() syscall returned with ... for event" },
	{ "collection-failed", TL_ERROR, "failure to open any events|no supported events found" },
	{ "no-raw-data", TL_ERROR, "error 0x4000001d|error: 0x4000001d|cannot find raw collector data" },
	{ "no-samples", TL_ERROR, "error 0x40000024|error: 0x40000024|0x40000024 (no data)" },
	{ "no-samples", TL_ERROR, "0 samples were collected|data has no samples|file has no samples" },
	{ "unfinished-recording", TL_WARNING, "data size field is 0 which is unexpected" },

	{ "lost-samples", TL_WARNING, "and lost ... chunks", "and lost 0 chunks" },
	{ "lost-samples", TL_WARNING, "processed ... samples and lost ... %", "and lost 0." },
	{ "throttled", TL_NOTE, "perf ... interrupt took too long|samples too long" },

	{ "kernel-symbols-hidden", TL_NOTE, "access to /proc/kallsyms file is limited" },
	{ "kernel-symbols-hidden", TL_NOTE, "kernel address maps ... restricted" },
	{ "kernel-symbols-hidden", TL_NOTE, "arekernelptrsrestricted: yes" },
	{ "nmi-watchdog", TL_NOTE, "some events weren't counted ... nmi watchdog" },
	{ NULL },
};
/* clang-format on */
