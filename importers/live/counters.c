#include "importers/live/counters.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "importers/host.h"
#include "importers/live/event_spec.h"
#include "importers/live/running.h"
#include "importers/live/tracefs.h"

/* The first is what every user may lock by default. */
enum {
	USUAL_RING = 512 << 10,
	LARGE_RING = 4 << 20,
	WAKE_AT = 64 << 10
};

#if defined(__x86_64__)
#define UNWINDING_REGISTERS 0xff01ffU
#elif defined(__aarch64__)
#define UNWINDING_REGISTERS 0x1ffffffffU
#else
#define UNWINDING_REGISTERS 0
#endif

struct opener {
	struct tl_counters *counters;
	const struct tl_sampling *sampling;
	struct tl_tasks processes, tasks;
	TL_VEC(int) ring_fds; /* by CPU, + 1 */
	struct perf_event_attr attr;
	TL_VEC(uint64_t) ids; /* of this event so far */
	bool is_optional;     /* this event is recorded as asked for, or not at all */
};

static struct perf_event_attr attr_for(const struct opener *opener, enum tl_call_graph call_graph,
				       bool is_first)
{
	const struct tl_sampling *sampling = opener->sampling;
	struct perf_event_attr attr = {
		.size = sizeof attr,
		.sample_freq = opener->counters->frequency,
		.freq = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD,
		.sample_id_all = 1,
		.disabled = 1,
		.enable_on_exec = sampling->starts_at_exec && sampling->pid_count,
		.inherit = sampling->pid_count != 0,
		.watermark = 1,
		.wakeup_watermark = WAKE_AT,
		.mmap = is_first,
		.mmap2 = is_first,
		.comm = is_first,
		.comm_exec = is_first,
		.task = is_first,
		.build_id = is_first,
		.context_switch = is_first && sampling->waits,
	};
	attr.sample_type |= call_graph == TL_CALLS_NONE ? 0 : PERF_SAMPLE_CALLCHAIN;
	if (call_graph == TL_CALLS_BY_DWARF) {
		attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = UNWINDING_REGISTERS;
		attr.sample_stack_user = sampling->dump_size;
		attr.exclude_callchain_user = 1;
	}
	return attr;
}

static int open_counter(struct perf_event_attr attr, pid_t task, int cpu)
{
	/* Newer kernels want the right to see the kernel for any call chain that does not say so.
	 */
	attr.exclude_callchain_kernel =
		attr.exclude_kernel && attr.sample_type & PERF_SAMPLE_CALLCHAIN;
	int fd = (int)syscall(SYS_perf_event_open, &attr, task, cpu, -1, 0), reason = errno;
	/* On a hybrid CPU, the generic events mean the large cores unless they say otherwise. */
	long small_cores =
		fd < 0 && (attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE)
			? tl_host_number("/sys/bus/event_source/devices/cpu_atom/type", 0)
			: 0;
	attr.config |= (uint64_t)small_cores << 32;
	if (small_cores)
		fd = (int)syscall(SYS_perf_event_open, &attr, task, cpu, -1, 0);
	errno = reason;
	return fd;
}

static bool is_unsupported(int reason)
{
	return reason == ENOENT || reason == EOPNOTSUPP || reason == ENXIO || reason == ENODEV;
}

static bool is_forbidden(int reason)
{
	return reason == EACCES || reason == EPERM;
}

/* Gives up one thing that could be the reason. False if nothing is left to give up. */
static bool settle_for_less(struct opener *opener, int reason)
{
	struct perf_event_attr *attr = &opener->attr;
	if (reason == EINVAL && attr->build_id) {
		attr->build_id = 0; /* before Linux 5.12 */
	} else if (reason == EINVAL && attr->comm_exec) {
		attr->mmap2 = attr->comm_exec = 0; /* before Linux 3.16 */
	} else if (is_forbidden(reason) && !attr->exclude_kernel && !attr->exclude_user) {
		attr->exclude_kernel = attr->exclude_hv = opener->counters->lacks_kernel = true;
	} else if (is_unsupported(reason) && attr->type == PERF_TYPE_HARDWARE &&
		   attr->config == PERF_COUNT_HW_CPU_CYCLES) {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_CPU_CLOCK;
		attr->precise_ip = 0;
		opener->counters->uses_clock = true;
	} else {
		return false;
	}
	return true;
}

static struct tl_error *explain_refusal(const struct opener *opener, const char *event, int reason)
{
	long paranoia = tl_host_number("/proc/sys/kernel/perf_event_paranoid", 0);
	long needed = opener->attr.exclude_user ? 1 : 2;
	if (!opener->sampling->pid_count)
		needed = 0;
	if (is_forbidden(reason) && paranoia > needed)
		return tl_error_new(
			TL_E_OS,
			"the kernel does not allow this recording: kernel.perf_event_paranoid is "
			"%ld; run `sudo sysctl kernel.perf_event_paranoid=%ld`, or record as root",
			paranoia, TL_MIN(needed, 1));
	if (is_forbidden(reason) || reason == ENOSYS)
		return tl_error_new(
			TL_E_OS,
			"the kernel does not allow this recording (%s), although "
			"kernel.perf_event_paranoid would. Another user's process needs root; "
			"a container needs CAP_PERFMON and a seccomp profile that allows "
			"perf_event_open",
			strerror(reason));
	if (reason == EINVAL && opener->attr.context_switch && !opener->attr.comm_exec)
		return tl_error_new(TL_E_OS,
				    "cannot sample %s with --waits, which needs Linux 4.3: %s",
				    event, strerror(reason));
	if (is_unsupported(reason))
		return tl_error_new(TL_E_OS,
				    "this machine cannot sample %s; a virtual machine needs a "
				    "virtual PMU for it. cpu-clock works everywhere",
				    event);
	return tl_error_new(TL_E_OS, "cannot sample %s: %s%s", event, strerror(reason),
			    reason == EMFILE ? "; raise `ulimit -n`" : "");
}

static struct tl_error *keep_counter(struct opener *opener, int fd, int cpu)
{
	struct tl_counters *counters = opener->counters;
	int *ring = &opener->ring_fds.items[cpu];
	uint64_t id = 0;
	if (tl_vec_push(&counters->fds, fd)) {
		close(fd);
		return tl_error_nomem();
	}
	const struct tl_sampling *sampling = opener->sampling;
	if ((sampling->event_count > 1 || sampling->waits) &&
	    ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
		return tl_error_os("this kernel cannot record several events at once");
	TL_TRY(tl_vec_push(&opener->ids, id));
	if (*ring)
		return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, *ring - 1) == 0
			       ? NULL
			       : tl_error_os("cannot share the kernel's buffer");
	*ring = fd + 1;
	/* A large ring would use up the allowance that the other CPUs' rings need. */
	bool fills_fast = sampling->call_graph == TL_CALLS_BY_DWARF || sampling->waits;
	return tl_rings_add(&counters->rings, fd,
			    fills_fast && geteuid() == 0 ? LARGE_RING : USUAL_RING);
}

static struct tl_error *open_on_cpu(struct opener *opener, const char *event, int cpu)
{
	char online[64];
	snprintf(online, sizeof online, "/sys/devices/system/cpu/cpu%d/online", cpu);
	if (!tl_host_number(online, 1))
		return NULL;
	for (size_t i = 0; i < opener->tasks.count; i++) {
		int fd = open_counter(opener->attr, opener->tasks.items[i], cpu);
		if (fd < 0 && opener->is_optional && !opener->ids.count && is_forbidden(errno))
			return NULL;
		while (fd < 0 && !opener->is_optional && !opener->ids.count &&
		       settle_for_less(opener, errno))
			fd = open_counter(opener->attr, opener->tasks.items[i], cpu);
		/* A thread may have ended since it was listed, and a CPU may not exist. */
		if (fd < 0 && errno != ESRCH && !(errno == ENODEV && opener->ids.count))
			return explain_refusal(opener, event, errno);
		if (fd >= 0)
			TL_TRY(keep_counter(opener, fd, cpu));
	}
	return NULL;
}

/* An optional event that the kernel forbids is left without ids. */
static struct tl_error *open_event(struct opener *opener, const char *event)
{
	struct tl_counters *counters = opener->counters;
	opener->ids.count = 0;
	for (size_t cpu = 0; cpu < opener->ring_fds.count; cpu++)
		TL_TRY(open_on_cpu(opener, event, (int)cpu));
	if (opener->is_optional && !opener->ids.count)
		return NULL;
	struct tl_perf_attr decoded;
	if (!opener->ids.count ||
	    !tl_perf_attr_decode(
		    tl_cursor_over(&opener->attr, sizeof opener->attr, TL_HOST_IS_BIG_ENDIAN),
		    &decoded))
		return tl_error_new(TL_E_OS, "the process ended before the recording began");
	decoded.name = opener->is_optional ? event : NULL;
	return tl_perf_events_add(
		&counters->events, &decoded,
		tl_cursor_over(opener->ids.items, opener->ids.count * 8, TL_HOST_IS_BIG_ENDIAN));
}

static struct tl_error *open_every_occurrence(struct opener *opener, const char *event)
{
	opener->is_optional = true;
	opener->attr.freq = 0;
	opener->attr.sample_period = 1;
	return open_event(opener, event);
}

static struct tl_error *open_scheduler_tracepoint(struct opener *opener, const char *event)
{
	const struct tl_tracepoint *tracepoint;
	opener->ids.count = 0;
	TL_TRY(tl_tracefs_add(&opener->counters->tracepoints, "sched", strchr(event, ':') + 1,
			      &tracepoint));
	if (!tracepoint)
		return NULL;
	opener->attr = attr_for(opener, TL_CALLS_NONE, false);
	opener->attr.type = PERF_TYPE_TRACEPOINT;
	opener->attr.config = tracepoint->id;
	opener->attr.sample_type |= PERF_SAMPLE_RAW;
	return open_every_occurrence(opener, event);
}

/* Switch records say when a thread waits. These say where, in which state, and for whom. */
static struct tl_error *open_wait_events(struct opener *opener)
{
	enum tl_call_graph call_graph = opener->sampling->call_graph;
	if (call_graph != TL_CALLS_NONE) {
		/* It occurs in the kernel, so leaving that out would leave nothing. */
		opener->attr = attr_for(opener, call_graph, false);
		opener->attr.type = PERF_TYPE_SOFTWARE;
		opener->attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
		TL_TRY(open_every_occurrence(opener, "context-switches"));
		opener->counters->lacks_wait_stacks = !opener->ids.count;
	}
	TL_TRY(open_scheduler_tracepoint(opener, "sched:sched_switch"));
	TL_TRY(open_scheduler_tracepoint(opener, "sched:sched_waking"));
	opener->counters->lacks_wakers = !opener->ids.count;
	return NULL;
}

static struct tl_error *open_all(struct opener *opener)
{
	const struct tl_sampling *sampling = opener->sampling;
	if (sampling->call_graph == TL_CALLS_BY_DWARF && !UNWINDING_REGISTERS)
		return tl_error_new(TL_E_UNSUPPORTED,
				    "--call-graph dwarf works on x86-64 and AArch64; use fp");
	TL_TRY(tl_list_processes(sampling->pids, sampling->pid_count, &opener->processes));
	for (size_t i = 0; i < opener->processes.count; i++)
		TL_TRY(tl_list_threads(opener->processes.items[i], &opener->tasks));
	if (!sampling->pid_count)
		TL_TRY(tl_vec_push(&opener->tasks, -1));
	TL_TRY(tl_vec_resize(&opener->ring_fds, (size_t)TL_MAX(sysconf(_SC_NPROCESSORS_CONF), 1)));
	for (size_t i = 0; i < sampling->event_count; i++) {
		opener->attr = attr_for(opener, sampling->call_graph, !i);
		TL_TRY(tl_parse_event_spec(sampling->events[i], &opener->attr));
		TL_TRY(open_event(opener, sampling->events[i]));
	}
	if (sampling->waits)
		TL_TRY(open_wait_events(opener));
	return tl_rings_start(&opener->counters->rings);
}

struct tl_error *tl_counters_open(struct tl_counters *counters, const struct tl_sampling *sampling)
{
	struct opener opener = { .counters = counters, .sampling = sampling };
	struct rlimit files;
	/* There is a descriptor for each event, thread and CPU. */
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ .rlim_cur = files.rlim_max,
							   .rlim_max = files.rlim_max });
	counters->frequency = TL_MIN(
		sampling->frequency,
		(uint64_t)tl_host_number("/proc/sys/kernel/perf_event_max_sample_rate", INT32_MAX));
	struct tl_error *err = open_all(&opener);
	tl_vec_free(&opener.processes);
	tl_vec_free(&opener.tasks);
	tl_vec_free(&opener.ring_fds);
	tl_vec_free(&opener.ids);
	return err;
}

void tl_counters_enable(const struct tl_counters *counters, bool on)
{
	for (size_t i = 0; i < counters->fds.count; i++)
		ioctl(counters->fds.items[i], on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
		      0);
}

void tl_counters_close(struct tl_counters *counters)
{
	tl_rings_close(&counters->rings);
	for (size_t i = 0; i < counters->fds.count; i++)
		close(counters->fds.items[i]);
	tl_vec_free(&counters->fds);
	tl_perf_events_free(&counters->events);
	tl_tracepoints_free(&counters->tracepoints);
	tl_arena_free(&counters->names);
}
