"""`tracelite UPLOAD`: the verdict, the times that it rests on, the next commands and the reply."""
import shlex
import shutil

import pytest

from support import perfwriter as pw
from support.command import TESTDATA, ask, run, save
from test_topdown import counted
from test_waits import IDLE, LOCK, SLEEP, WAKING, Story

MS = 10**6
CLOCK = pw.Event("cpu-clock", type=1)
CODE = 0x9000000


def recording(*events, names=("hot", "warm"), command=None):
    trace = pw.Trace(*events)
    trace.comm(10, "app")
    trace.mmap(10, CODE, 0x10000, "//anon")
    if command:
        words = shlex.split(command)
        trace.features[11] = trace.pack("I", len(words)) + b"".join(map(trace.string, words))
    save("".join(f"{CODE + 0x100 * i:x} 100 {name}\n" for i, name in enumerate(names)), "upload/perf-10.map")
    return trace


def sampled(trace, count=300, every=MS, period=MS, **options):
    """Three quarters are in the first function."""
    for i in range(count):
        trace.sample(CODE + 0x100 * (i % 4 == 3), i * every, period=period, **options)
    return trace


def summary(source, *options):
    if isinstance(source, pw.Trace):
        source = source.saved() if isinstance(source, Story) else save(source.file(), "upload/perf.data").parent
    answer = ask("summary", source, *options)
    for command in answer["next"]:
        run(*shlex.split(command)[1:])
    return answer


def judged(source, *options):
    verdict = summary(source, *options)["verdict"]
    return verdict["kind"], verdict["cause"]


def test_a_program_that_computes():
    answer = summary(sampled(recording(CLOCK)))
    assert answer["verdict"]["text"] == "The program computes: 75% in `hot` and 25% in `warm`."
    assert (answer["elapsed"], answer["cpu_seconds"]) == (0.299, 0.3)
    assert answer["cpus_busy"] == pytest.approx(300 / 299)
    assert [answer[name] for name in ("spin_seconds", "wait_seconds", "dram_gb_per_second")] == [None] * 3


def test_an_upload_alone_is_a_command():
    assert run(TESTDATA / "demo").stdout == run("summary", TESTDATA / "demo").stdout
    assert "no file has that name" in run("nothing.data", status=2).stderr
    assert ask("-", stdin=(TESTDATA / "demo/perf.data").read_bytes())["next"] == []


def test_idle_without_switches_asks_for_them():
    answer = summary(sampled(recording(CLOCK), every=20 * MS))
    assert answer["verdict"]["kind"] == "waiting" and "5% of the time" in answer["verdict"]["text"]
    assert "--switch-events" in answer["reply"]


def test_without_the_kernel_it_may_be_working_there():
    text = summary(sampled(recording(pw.Event("cpu-clock:u", type=1)), every=20 * MS))["verdict"]["text"]
    assert "or works in the kernel" in text


@pytest.mark.parametrize("harm", ["lost", "controlled", "filtered"])
def test_missing_samples_are_not_waiting(harm):
    trace = recording(CLOCK, command="perf record --control fifo:a,b app" if harm == "controlled" else None)
    sampled(trace, every=20 * MS)
    if harm == "lost":
        trace.side_band(2, trace.pack("QQ", 100, 5000), 100 * MS)
    if harm == "filtered":
        sampled(trace, 6000, cpu=1)
        run("pack", save(trace.file()), "--cpu", 0, "-o", "part.tlc")
    assert judged("part.tlc" if harm == "filtered" else trace)[0] == "unknown"


@pytest.mark.parametrize("cycles, kind", [(4 * 10**6, "computing"), (10**6, "unknown"), (10**5, "waiting")])
def test_cycles_only_bound_the_time(cycles, kind):
    answer = summary(sampled(recording(pw.Event("cycles")), period=cycles))
    assert (answer["verdict"]["kind"], answer["cpu_seconds"], answer["cpus_busy"]) == (kind, None, None)


@pytest.mark.parametrize("command, cycles, seconds", [
    ("perf record -a app", 2 * 10**6, None), ("perf record -ga", 2 * 10**6, None),
    ("perf record -- app -a", 2 * 10**6, 0.3), ("perf record app", 10**4, None)])
def test_the_sampling_rate_gives_an_estimate_for_one_busy_program(command, cycles, seconds):
    trace = recording(pw.Event("cycles", period=1000, period_is_frequency=True), command=command)
    assert summary(sampled(trace, period=cycles))["estimated_cpu_seconds"] == seconds


def test_the_idle_task_is_no_work():
    trace = sampled(recording(CLOCK), 30, every=10 * MS)
    for i in range(300):
        trace.sample(pw.KERNEL_BASE, i * MS, pid=0, mode=pw.KERNEL, period=MS)
    answer = summary(trace)
    assert answer["verdict"]["text"].startswith("The machine is nearly idle, with 0.10 CPUs")
    assert [row["function"] for row in answer["functions"]] == ["hot", "warm"]


@pytest.mark.parametrize("options, subject", [
    ("-g make -C src", "The program"), ("-F99 ls -a", "The program"), ("-e cycles ls -a", "The program"),
    ("--call-graph=fp ls -a", "The program"), ("-o a -- ls -a", "The program"),
    ("-e cycles --call-graph fp -ga ls", "The machine is"), ("-gF 99 --all-cpus", "The machine is"),
    ("-o 'my run' -a", "The machine is"), ("'--filter=a > 0' --call fp -a", "The machine is"),
    ("--all-user make -C src", "The program"), ("--filter 'pid != 0' -C 3", "The recorded part"),
    ("-a -C 3 ls", "The recorded part"), ("-agC3", "The recorded part"), ("--cpu=3", "The recorded part")])
def test_only_perfs_own_options_tell_what_was_recorded(options, subject):
    trace = sampled(recording(CLOCK, command="/bin/perf record " + options), every=20 * MS)
    assert summary(trace)["verdict"]["text"].startswith(subject)


def test_a_bound_is_never_printed_as_nothing():
    trace = sampled(recording(pw.Event("cycles"), command="perf record -a"), period=100)
    assert "with at most 0.01 CPUs in use" in summary(trace)["verdict"]["text"]


@pytest.mark.parametrize("period, kind, cpi", [("", "unknown", None), ("1000", "waiting", 1)])
def test_samples_printed_without_periods_are_no_counts(period, kind, cpi):
    source = save("".join(f"app 10 [000] {5 + i / 100:.6f}: {period} {event}: \n\t400100 main (/app)\n\n"
                          for i in range(200) for event in ("cycles", "instructions")), "script.txt")
    assert judged(source)[0] == kind
    assert ask("topdown", source, status=1)["cores"][0]["cpi"] == cpi


def test_the_advice_is_on_the_bottleneck_that_the_verdict_names():
    shares = {"retiring": 40, "bad-spec": 10, "fe-bound": 25, "be-bound": 25}
    reply = summary(counted({"cpu_core/cycles/": 5},
                            {f"cpu_atom/topdown-{name}/": count for name, count in shares.items()}))["reply"]
    assert "E-cores are most often doing useful work (40% of slots)" in reply and "To go faster" in reply


def test_both_kinds_of_core_count():
    trace = recording(pw.Event("cpu_core/cycles/"), pw.Event("cpu_atom/cycles/"))
    for i in range(300):
        trace.sample(CODE, i * MS, period=10**6)
    for i in range(200):
        trace.sample(CODE + 0x100, i * MS, event=1, period=6 * 10**6)
    rows = summary(trace)["functions"]
    assert [(row["function"], row["percent"], row["p-core"], row["e-core"]) for row in rows] == [
        ("warm", 80, 0, 100), ("hot", 20, 100, 0)]


def test_spinning_is_no_work():
    assert judged(sampled(recording(CLOCK, names=("gomp_team_barrier_wait_end", "solve")))) == (
        "computing", "spinning")


def test_the_kernels_time_is_traced_to_its_caller():
    trace = recording(CLOCK)
    trace.kernel()
    for i in range(300):
        trace.sample(pw.KERNEL_BASE + 8, i * MS, mode=pw.KERNEL, period=MS, callers=[pw.IN_USER, CODE + 8])
    assert "100% is in what `hot` asks of the kernel" in summary(trace)["verdict"]["text"]


def test_other_events_do_not_show_time():
    assert judged(sampled(recording(pw.Event("cache-misses", config=3)))) == ("unknown", None)


def test_too_few_samples():
    answer = summary(sampled(recording(CLOCK), 2))
    assert (answer["verdict"]["cause"], answer["functions"], answer["cpus_busy"]) == ("few-samples", [], None)


@pytest.mark.parametrize("stack, options, expected", [
    (LOCK, {"waker": 11}, ("waiting", "lock")), (IDLE, {"waker": 11}, ("computing", None)),
    ("main pthread_join", {"waker": 11}, ("computing", None)),
    ("", {"preempted": True}, ("waiting", "too-few-cpus"))])
def test_waits_beside_a_busy_thread(stack, options, expected):
    story = Story(1000, WAKING, t11="busy", t12="w1", t13="w2", t14="w3")
    for tid in 12, 13, 14:
        story.wait(tid, 10, 990, stack, **options)
    assert judged(story) == expected


def test_a_sleep():
    story = Story(1000, t11="client")
    story.wait(11, 100, 900, SLEEP)
    answer = summary(story)
    assert answer["verdict"]["text"].endswith("client sleeps 0.80 s in `retry` (`usleep`).")
    assert (answer["cpu_seconds"], answer["wait_seconds"]) == (0.2, 0.8)


def test_a_moment_of_switches_is_short_but_not_unusable():
    story = Story(50, t11="client")
    story.wait(11, 10, 11, SLEEP)
    answer = summary(story)
    assert answer["verdict"]["kind"] == "unknown" and "too short" in answer["verdict"]["text"]
    assert any(command.startswith("tracelite waits") for command in answer["next"])


@pytest.mark.parametrize("target, kind, seconds", [("./job", "waiting", 0.5), ("system wide", "unknown", None)])
def test_counts(target, kind, seconds):
    answer = summary(save(f" Performance counter stats for '{target}':\n\n  500.00 msec task-clock\n\n"
                          "  5.0 seconds time elapsed\n", "stat.txt"))
    assert (answer["verdict"]["kind"], answer["cpu_seconds"]) == (kind, seconds)


def test_a_log_gives_its_cause_and_prose_gives_no_all_clear():
    failed = summary(save("$ perf record ./app\nWorkload failed: No such file or directory\n", "console.txt"))
    assert (failed["verdict"]["kind"], failed["verdict"]["cause"]) == ("unusable", "workload-failed")
    prose = summary(save("Hello,\nit is slow. What can I do?\n", "mail.txt"))
    assert prose["verdict"]["cause"] == "no-recording" and "send the recording" in prose["reply"]


def test_commands_run_as_given_whatever_the_names():
    shutil.copytree(TESTDATA / "demo", "-it's $here/a b")
    save(pw.simple(30).file(), "-it's $here/other.data")
    answer = summary("./-it's $here")
    assert answer["trace"].endswith("a b/perf.data") and len(answer["traces"]) == 2
    assert sum("--trace" in command for command in answer["next"]) >= 2


def test_names_are_no_markup_in_the_reply():
    reply = summary(sampled(recording(CLOCK, names=("a`<img src=x>[b](c)", "``<b>"))))["reply"]
    outside_of_code = "".join(reply.replace("\\`", "").split("`")[::2])
    assert "img" in reply and "<" not in outside_of_code.replace("\\<", "")


def test_a_report_opens_with_it():
    run("report", TESTDATA / "demo", "-o", "report.md")
    assert open("report.md").read().split("\n## ")[1].startswith("Verdict\n\nThe program computes")
