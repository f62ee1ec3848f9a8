"""The question `waits`: its tables, what it says is missing, and its closing sentence."""
import csv
import io
from pathlib import Path

import pytest

from support import perfwriter as pw
from support.command import TESTDATA, ask, run, save
from support.schedwriter import HARD_INTERRUPT, MS, PID, Schedule

WAKING, SWITCH = "sched:sched_waking", "sched:sched_switch"
CALLS = "raw_syscalls:sys_enter", "raw_syscalls:sys_exit"
LONG = "visit<" + "Node," * 100 + "Node>"
FUNCTIONS = ["main", "lookup", "retry", "compute", "take_job", "heartbeat", "commit", "pthread_mutex_lock",
             "pthread_cond_wait", "pthread_join", "usleep", "read", "__GI___libc_write@@GLIBC_2.2.5",
             "__futex_abstimed_wait_common", LONG]
CODE = 0x9000000
LOCK, SLEEP, IDLE = "main lookup pthread_mutex_lock", "main retry usleep", "main take_job pthread_cond_wait"
STARVED = "runnable without a CPU for {} s and run for {} s, so there are too few CPUs or a quota limits them."


class Story(Schedule):
    """Threads that run from 0 to `end` ms, except in their waits. A perf map names their functions."""

    def __init__(self, end, *tracepoints, **names):
        super().__init__(*tracepoints, names={int(tid[1:]): name for tid, name in names.items()})
        self.end, self.tids, self.steps = end, [int(tid[1:]) for tid in names], []
        self.mmap(PID, CODE, 0x10000, "//anon")

    def at(self, ms, step, *words):
        self.steps.append((ms, lambda: step(ms, *words)))

    def wait(self, tid, start, end, stack="", waker=None, late=0, flags=0, preempted=False):
        """`stack` begins with the outermost function. The last `late` ms are spent runnable."""
        if stack:
            self.at(start, self.stack, tid, *map(address_of, reversed(stack.split())))
        self.at(start, self.leave, tid, preempted)
        if waker:
            self.at(end - late, self.wake, waker, tid, flags)
        self.at(end, self.enter, tid)

    def work(self, tid, ms, function):
        self.at(ms, lambda ms: self.sample(address_of(function), ms * MS, PID, tid))

    def saved(self):
        for tid in self.tids:
            self.enter(0, tid)
        for _, step in sorted(self.steps, key=lambda step: step[0]):
            step()
        for tid in self.tids:
            self.exit(self.end, tid)
        save("".join(f"{CODE + 0x100 * i:x} 100 {name}\n" for i, name in enumerate(FUNCTIONS)),
             f"upload/perf-{PID}.map")
        return save(self.file(), "upload/perf.data").parent


def address_of(function):
    return CODE + 0x100 * FUNCTIONS.index(function) + 8


def shop():
    """The client waits twice for the server's lock, sleeps, and is preempted."""
    story = Story(1000, WAKING, t11="client", t12="server")
    story.wait(11, 100, 400, LOCK, waker=12, late=10)
    story.wait(11, 450, 750, LOCK, waker=12, late=10)
    story.wait(11, 800, 900, SLEEP, waker=12, flags=HARD_INTERRUPT)
    story.wait(11, 950, 970, "main compute", preempted=True)
    story.work(12, 200, "compute")
    return story.saved()


def rows(source, columns, *options, table="rows"):
    cells = ([row[name] for name in columns.split()] for row in ask("waits", source, *options)[table])
    return [tuple(round(cell, 6) if isinstance(cell, float) else cell for cell in row) for row in cells]


def verdict(story, *options):
    return ask("waits", story.saved() if isinstance(story, Story) else story, *options)["verdict"]


def test_each_threads_time():
    assert rows(shop(), "name running runnable blocked seconds unaccounted", table="threads") == [
        ("server", 1, 0, 0, 0, 0), ("client", 0.28, 0.04, 0.68, 0.72, 0)]


@pytest.mark.parametrize("key, columns, expected", [
    ("function", "function call", [(0.6, 2, "lookup", "pthread_mutex_lock"), (0.1, 1, "retry", "usleep"),
                                   (0.02, 1, "compute", None)]),
    ("call", "call", [(0.6, 2, "pthread_mutex_lock"), (0.1, 1, "usleep"), (0.02, 1, None)]),
    ("thread", "tid comm", [(0.72, 4, 11, "client")]),
    ("process", "pid process", [(0.72, 4, PID, "app")]),
    ("state", "state", [(0.7, 3, "blocked"), (0.02, 1, "preempted")]),
    ("waker", "waker", [(0.6, 2, "server"), (0.1, 1, "[interrupt]"), (0.02, 1, "[preempted]")]),
    ("syscall", "syscall", [(0.72, 4, None)]),
    ("thread,state", "comm state", [(0.7, 3, "client", "blocked"), (0.02, 1, "client", "preempted")])])
def test_keys(key, columns, expected):
    assert rows(shop(), "seconds count " + columns, "--by", key) == expected


def test_inclusive_counts_a_recursive_function_once():
    story = Story(100, t11="client")
    story.wait(11, 10, 40, "main lookup lookup pthread_mutex_lock")
    story.wait(11, 50, 60, "main usleep")
    assert rows(story.saved(), "function total_seconds seconds", "--inclusive") == [
        ("main", 0.04, 0.01), ("lookup", 0.03, 0.03)]


def test_time_cuts_waits_at_both_ends():
    assert rows(shop(), "function seconds", "--time", "0.3-0.85") == [("lookup", 0.4), ("retry", 0.05)]


def test_a_call_is_spelled_as_in_the_source():
    story = Story(100, t11="client")
    story.wait(11, 10, 40, "main commit __GI___libc_write@@GLIBC_2.2.5")
    assert rows(story.saved(), "function call") == [("commit", "write")]


def test_system_calls_alone_are_not_called_waits():
    trace = Schedule(*CALLS, names={11: "client"})
    for start, end, number in (0, 300, 202), (400, 450, 0), (500, 510, 9999):
        trace.call(start, 11, number)
        trace.come_back(end, 11, number)
    source = save(trace.file())
    assert rows(source, "syscall seconds") == [("futex", 0.3), ("read", 0.05), ("syscall 9999", 0.01)]
    assert rows(source, "running runnable blocked", table="threads") == [(None, None, None)]
    answer = ask("waits", source)
    assert answer["measure"] == "syscalls" and answer["not_recorded"][0].startswith("Without switches")
    assert answer["verdict"].startswith("client spends 0.30 s in `futex`")


@pytest.mark.parametrize("options", [(), ("--comm", "client")])
def test_the_sentence_follows_the_waker_even_past_a_filter(options):
    assert verdict(shop(), *options) == (
        "client waits 0.58 s in `lookup` for server, which computes in `compute`.")


def test_a_chain_ends_at_the_thread_that_sleeps():
    story = Story(1000, WAKING, t11="client", t12="proxy", t13="backend")
    story.wait(11, 50, 950, LOCK, waker=12)
    story.wait(12, 100, 900, "main read", waker=13)
    story.wait(13, 150, 850, SLEEP)
    assert verdict(story) == ("client waits 0.90 s in `lookup` for proxy, which waits 0.80 s in `main` for "
                              "backend, which sleeps 0.70 s in `retry` (`usleep`).")


def test_an_interrupt_is_not_the_thread_that_it_interrupted():
    story = Story(1000, WAKING, t11="client", t12="bystander")
    story.wait(11, 100, 900, SLEEP, waker=12, flags=HARD_INTERRUPT)
    assert verdict(story) == "client sleeps 0.80 s in `retry` (`usleep`)."


def test_a_long_name_is_cut_in_the_sentence():
    story = Story(1000, t11="client")
    story.wait(11, 100, 900, f"main {LONG} usleep")
    assert verdict(story) == "client sleeps 0.80 s in `visit<…>` (`usleep`)."


def test_only_an_event_of_time_shows_what_the_waker_computes():
    story = Story(1000, WAKING, t11="client", t12="server")
    story.features[12] = story.features[12].replace(b"cpu-clock", b"no-cycles")
    story.wait(11, 100, 900, LOCK, waker=12)
    story.work(12, 200, "compute")
    assert verdict(story).endswith("for server, which runs for 1.00 s.")


def test_a_disk():
    story = Story(1000, SWITCH, WAKING, t11="client")
    story.at(100, lambda ms: story.switch(ms, 11, 0, state=2, chain=[pw.IN_USER, address_of("commit")]))
    story.wait(11, 100, 900)
    assert verdict(story) == "client waits 0.80 s in `commit` uninterruptibly, as for a disk."


def test_idle_workers_a_timer_and_a_join_do_not_drown_the_sleep():
    workers = range(20, 60)
    story = Story(1000, WAKING, t11="feeder", t12="monitor", t13="boss",
                  **{f"t{tid}": "pool" for tid in workers})
    story.wait(11, 100, 700, SLEEP)
    story.wait(12, 1, 999, "main heartbeat usleep")
    story.wait(13, 1, 999, "main pthread_join", waker=11)
    for tid in workers:
        story.wait(tid, 1, 990, IDLE, waker=11)
        story.wait(tid, 991, 999, LOCK, waker=11)
    assert verdict(story) == "feeder sleeps 0.60 s in `retry` (`usleep`)."


def test_a_waiter_that_hands_the_lock_on_is_not_blamed():
    story = Story(1000, WAKING, t11="query-1", t12="query-2", t13="indexer")
    story.wait(11, 10, 900, LOCK, waker=13)
    story.wait(12, 10, 910, LOCK, waker=11)
    story.work(13, 500, "compute")
    assert verdict(story) == ("2 threads like query-2 wait 1.79 s in `lookup` for each other and indexer, "
                              "which computes in `compute`.")


def test_a_lock_that_many_threads_end_in_turn_stands_out():
    """No thread waits for any other for as much as a twentieth of the time."""
    story = Story(500, WAKING, **{f"t{20 + i}": "worker" for i in range(50)})
    for i in range(50):
        for turn in range(8):
            story.wait(20 + i, 50 * turn + i + 30, 50 * turn + i + 50, LOCK, waker=20 + (i - 1 - turn) % 50)
    assert verdict(story).startswith("50 threads like worker wait 8.00 s in `lookup` for each other, such as ")


def test_too_few_cpus():
    story = Story(1000, t11="a", t12="b")
    story.wait(11, 100, 500, preempted=True)
    story.wait(12, 500, 900, preempted=True)
    assert verdict(story) == "Threads are " + STARVED.format("0.80", "1.20")


def test_a_lock_and_too_few_cpus():
    story = Story(1000, WAKING, t11="client", t12="server")
    story.wait(11, 100, 900, LOCK, waker=12)
    story.wait(12, 200, 700, preempted=True)
    assert verdict(story) == ("client waits 0.80 s in `lookup` for server, which runs for 0.50 s; threads are "
                              + STARVED.format("0.50", "0.70"))


def test_nothing_stands_out():
    story = Story(1000, t11="client")
    story.wait(11, 100, 120, SLEEP)
    assert verdict(story) == "No recorded wait stands out among 0.02 s in all, and threads run for 0.98 s."


def test_a_wait_across_lost_records_is_unaccounted_for():
    story = Story(1000, t11="client")
    story.wait(11, 100, 300, SLEEP)
    story.wait(11, 400, 900, SLEEP)
    story.at(600, story.lose)
    answer = ask("waits", story.saved())
    assert (answer["seconds"], answer["unaccounted"]) == pytest.approx((0.2, 0.5))
    assert answer["verdict"] == "client sleeps 0.20 s in `retry` (`usleep`); 0.50 s are unaccounted for."


@pytest.mark.parametrize("tracepoints, stack, options, gaps", [
    ([WAKING], LOCK, [], []),
    ([], LOCK, [], ["Without wakers"]),
    ([WAKING], "", [], ["The waits have no stacks"]),
    ([WAKING], "__futex_abstimed_wait_common", [], ["Many stacks end before"]),
    ([WAKING], LOCK, ["--by", "syscall"], ["No wait shows its system call"])])
def test_what_was_not_recorded(tracepoints, stack, options, gaps):
    story = Story(1000, *tracepoints, t11="client", t12="server")
    story.wait(11, 100, 900, stack, waker=12 if tracepoints else None)
    answer = ask("waits", story.saved(), *options)
    assert len(answer["not_recorded"]) == len(gaps)
    assert all(text.startswith(gap) and "perf" in text for text, gap in zip(answer["not_recorded"], gaps))
    assert answer["verdict"].endswith("does not say for whom.") == (not tracepoints)


def test_sums_have_no_counts_and_no_times():
    trace = pw.Trace(pw.Event(), pw.Event("offcpu-time", type=1, config=10))
    trace.comm(PID, "client", tid=11)
    trace.sample(0x400000, 0)
    trace.sample(0x400000, 0xFFFFFFFF00000000 - pw.START, tid=11, event=1, period=70 * MS)
    source = save(trace.file())
    assert rows(source, "comm seconds count", "--by", "thread") == [("client", 0.07, None)]
    assert rows(source, "running blocked", table="threads") == [(None, None)]
    assert ask("waits", source)["not_recorded"][0].startswith("These are sums")
    assert "have no times" in run("waits", source, "--time", "0-1", status=1).stderr


def test_a_recording_without_waits_is_refused_with_the_command_to_use():
    assert "record --waits" in run("waits", TESTDATA / "demo", status=1).stderr


@pytest.mark.parametrize("options, status, cause", [
    (["--by", "object"], 1, "which lock or file"), (["--by", "colour"], 2, "--by"),
    (["--mode", "user"], 1, "a wait has no mode"), (["--comm", "nobody"], 1, "no wait passes the filters")])
def test_refusals(options, status, cause):
    assert cause in run("waits", shop(), *options, status=status).stderr


def test_a_store_and_a_capture_give_the_same_answer():
    source = shop()
    run("import", source, "-o", "a.db")
    run("pack", source, "-o", "a.tlc")
    first, *others = ({**ask("waits", each, "--by", "function,waker,state"), "trace": None}
                      for each in (source, "a.db", "a.tlc"))
    assert others == [first, first]


def test_every_format_the_report_and_doctor():
    source = shop()
    sentence = verdict(source)
    text = run("waits", source).stdout.splitlines()
    assert text[-1] == sentence and max(map(len, text)) <= 80
    assert sentence in run("waits", source, "--format", "markdown").stdout.replace("\\", "")
    sheet = csv.DictReader(io.StringIO(run("waits", source, "--format", "csv").stdout))
    assert [(row["function"], float(row["seconds"])) for row in sheet] == [
        ("lookup", 0.6), ("retry", 0.1), ("compute", 0.02)]
    run("report", source, "-o", "a.html")
    assert "client waits 0.58 s in" in Path("a.html").read_text()
    checkup = run("doctor", source, status=(0, 3)).stdout
    assert ["waits", "yes"] in [line.split()[:2] for line in checkup.splitlines()]


def test_fifty_thousand_threads_that_wake_each_other():
    tids = range(100, 50100)
    story = Story(100, WAKING, **{f"t{tid}": f"worker{tid}" for tid in tids})
    for tid in tids:
        story.wait(tid, 10 + tid / 10**4, 90 + tid / 10**4, LOCK, waker=tid - 1 if tid > 100 else None)
    assert verdict(story).startswith("50000 threads like worker100 wait 4000.00 s in `lookup` for each other")
