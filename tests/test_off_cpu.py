"""Waits in the questions about stacks, in the timeline, and in the export for Perfetto."""
import json
from pathlib import Path

import pytest

from support import perfwriter as pw
from support.command import ask, counts, run, save
from support.programs import BASE, BUILD_ID, compile_c, place
from support.schedwriter import MS, PID, Schedule

NAMES = {11: "client", 12: "server"}
NO_STACK = "[wait without a stack]"
KERNEL = ["_text", "perf_trace_sched_switch", "__schedule", "schedule", "futex_wait", "_etext"]


def client_and_server(name="perf.data", wait=60, clock="cpu-clock"):
    """The client runs for 20 ms in `price`, waits in `refund`, runs for 10, and is preempted for 10."""
    program = compile_c("built/shop")
    trace = Schedule(names=NAMES)
    if clock != "cpu-clock":
        other = pw.Trace(pw.Event(clock), *trace.events[1:])
        trace.events, trace.features[12] = other.events, other.features[12]
    trace.mmap(PID, BASE, 1 << 20, str(program), build_id=BUILD_ID)
    main, refund, price = (place(program, function) + 2 for function in ("main", "refund", "price"))
    trace.enter(0, 11)
    for ms in (5, 15):
        trace.sample(price, ms * MS, PID, 11, period=10 * MS if clock == "cpu-clock" else 7, callers=[main])
    trace.stack(20, 11, refund, main)
    trace.leave(20, 11)
    trace.enter(20 + wait, 11)
    trace.leave(30 + wait, 11, preempted=True)
    trace.enter(40 + wait, 11)
    return save(trace.file(), name)


def milliseconds(source, event, *options):
    return {name: period / MS for name, period in
            counts(source, "function", "--event", event, *options, field="period").items()}


def test_off_cpu_weighs_by_waits_in_a_trace_and_its_store():
    source = client_and_server()
    run("import", source, "-o", "a.db")
    for each in (source, "a.db"):
        assert milliseconds(each, "off-cpu") == {"refund": 60, NO_STACK: 10}
        assert milliseconds(each, "off-cpu", "--time", "0.05-0.095") == {"refund": 30, NO_STACK: 5}
        assert ask("info", each)["traces"][0]["samples"] == 3
    assert "off-cpu: 0.070 s off the CPU" in run("hotspots", source, "--event", "off-cpu").stdout
    assert ask("hotspots", source, "--event", "off-cpu")["rows"][0]["seconds"] == 0.06
    roots = ask("calltree", source, "-e", "off-cpu")["roots"]
    assert [root["function"] for root in roots] == ["main", NO_STACK]
    assert f"client;main;refund {60 * MS}\n" in run("export", source, "-e", "off-cpu", "--to", "folded").stdout
    run("report", source, "--event", "off-cpu", "-o", "a.html")
    assert "Threads spent 0.07 s off the CPU" in Path("a.html").read_text()


@pytest.mark.parametrize("clock, running", [("cpu-clock", 20), ("cycles", 30)])
def test_wall_adds_time_on_the_cpu(clock, running):
    assert milliseconds(client_and_server(clock=clock), "wall") \
        == pytest.approx({"refund": 60, "price": running, NO_STACK: 10})


def test_refusals_say_what_to_record():
    assert "-e cpu-clock" in run("hotspots", client_and_server(clock="branches"), "-e", "wall", status=1).stderr
    assert "--switch-events" in run("calltree", save(pw.simple().file()), "-e", "off-cpu", status=1).stderr
    assert "is for hotspots" in run("timeline", client_and_server(), "-e", "wall", status=1).stderr


def test_a_recorded_event_wins_and_perfs_sums_are_not_the_default():
    assert ask("hotspots", save(pw.simple(30, pw.Event("wall")).file()), "-e", "wall")["samples"] == 30
    trace = pw.simple(30, pw.Event("offcpu-time"), pw.Event("branches"))
    trace.sample(0x400000, event=1)
    assert ask("hotspots", save(trace.file()))["event"] == "branches"


def test_the_schedulers_frames_are_left_out():
    trace = Schedule("sched:sched_switch", names=NAMES)
    at = {name: pw.KERNEL_BASE + 0x100 * i for i, name in enumerate(KERNEL, -1)}
    trace.kernel(start=at["_text"])
    save("".join(f"{address:x} T {name}\n" for name, address in at.items()), "kallsyms")
    trace.switch(0, 0, 11, 0)
    trace.switch(1, 11, 0, chain=[pw.IN_KERNEL, *(at[name] + 8 for name in KERNEL[1:5])])
    trace.switch(11, 0, 11, 0)
    assert milliseconds(save(trace.file()), "off-cpu", "--kallsyms", "kallsyms") == {"futex_wait": 10}


def test_diff_of_waits_claims_no_noise():
    words = "diff", client_and_server("a.data", 10), client_and_server("b.data", 90), "--event", "off-cpu"
    (row,) = (row for row in ask(*words)["rows"] if row["function"] == "refund")
    assert (row["before"], row["after"], row["significant"], row["verdict"]) == (50, 90, None, "more")
    assert (row["before_seconds"], row["after_seconds"]) == pytest.approx((0.01, 0.09))
    run(*words, "--fail-above", 30, status=3)


def woken():
    trace = Schedule("sched:sched_waking", names=NAMES)
    trace.enter(0, 11)
    trace.leave(2, 11)
    trace.wake(7, 12, 11)
    trace.enter(9, 11)
    trace.leave(10, 11)
    trace.sample(0x400000, 1 * MS, PID, 11)
    trace.sample(0x400000, 10 * MS, PID, 11)
    return save(trace.file())


def test_timeline_shows_states_and_cpus():
    answer = ask("timeline", woken(), "--buckets", 10, "--tid", 11)
    (thread,) = answer["threads"]
    assert (thread["name"], thread["states"]) == ("client", "##.....++#")
    assert (thread["running"], thread["runnable"], thread["blocked"]) == (0.003, 0.002, 0.005)
    assert answer["cpus_in_use"] == pytest.approx([1, 1] + [0] * 7 + [1], abs=1e-3)
    assert "1100000001" in run("timeline", "perf.data", "--buckets", 10, "--tid", 11).stdout
    assert "threads" not in ask("timeline", save(pw.simple().file()))


def test_states_are_not_selected_by_module():
    source = client_and_server()
    assert ask("timeline", source, "--module", "shop")["threads"] == ask("timeline", source)["threads"]


def test_few_samples_do_not_make_waits_doubtful():
    source = client_and_server()
    for words, warns in ((["waits"], False), (["hotspots", "--event", "off-cpu"], False),
                         (["hotspots", "--event", "wall"], True)):
        assert ("too few samples" in run(*words, source).stderr) == warns


def test_damage_is_told_without_samples():
    trace = Schedule(names=NAMES)
    for ms in range(0, 40, 4):
        trace.enter(ms, 11)
        trace.leave(ms + 1, 11)
    source = save(trace.file()[:trace.data_start + sum(map(len, trace.records)) - 5])
    for question in ("waits", "timeline"):
        done = run(question, source, "--format", "json")
        assert not json.loads(done.stdout)["complete"] and "warning: perf.data: " in done.stderr
    cut, = (finding for finding in ask("doctor", source)["findings"] if finding["id"] == "truncated")
    assert cut["severity"] == "warning" and "0 samples" not in str(cut)


def trace_events(source, kind, *options):
    events = json.loads(run("export", source, "--to", "trace-event", *options).stdout)["traceEvents"]
    return [event for event in events if event["ph"] == kind]


def test_switches_without_samples_are_enough():
    trace = Schedule(names=NAMES)
    trace.enter(0, 11)
    trace.leave(1, 11)
    trace.enter(4, 11)
    source = save(trace.file())
    assert ask("timeline", source, "--buckets", 4)["threads"][0]["states"] == "#..."
    assert milliseconds(source, "off-cpu") == {NO_STACK: 3}
    assert len(trace_events(source, "X")) == 2


def test_trace_events():
    slices = trace_events(woken(), "X", "--tid", 11)
    assert sorted((event["ts"], event["dur"], event["name"]) for event in slices) \
        == [(0, 2000, "running"), (2000, 5000, "blocked"), (7000, 2000, "runnable"), (9000, 1000, "running")]
    assert [(event["ts"], event["tid"]) for event in trace_events("perf.data", "i")] \
        == [(1000, 11), (10000, 11)]
    assert ("thread_name", 11, "client") in [(event["name"], event["tid"], event["args"]["name"])
                                             for event in trace_events("perf.data", "M")]
    plain = save(pw.simple().file())
    assert (len(trace_events(plain, "i")), trace_events(plain, "X")) == (300, [])


def test_trace_events_take_the_derived_events():
    source = woken()
    assert trace_events(source, "X", "-e", "off-cpu") == trace_events(source, "X")
    assert trace_events(source, "i", "-e", "off-cpu") == []
    assert trace_events(source, "i", "-e", "wall") == trace_events(source, "i")


def test_slices_still_touch_when_a_reader_truncates_to_nanoseconds():
    trace = Schedule(names=NAMES)
    for i in range(500):
        trace.enter(i * 0.002003, 11)
        trace.leave(i * 0.002003 + 0.001001, 11)
    slices = sorted((int(event["ts"] * 1000), int(event["dur"] * 1000))
                    for event in trace_events(save(trace.file()), "X"))
    assert [begin + length for begin, length in slices[:-1]] == [begin for begin, _ in slices[1:]]
    assert {length for _, length in slices} == {1001, 1002}


def test_a_flame_graph_of_waits_is_in_seconds():
    picture = run("export", client_and_server(), "-e", "off-cpu", "--to", "svg").stdout
    assert "refund: 85.71%, 0.060 s<" in picture


def test_unaccounted_time_is_named():
    trace = Schedule(names=NAMES)
    trace.enter(0, 11)
    trace.leave(1, 11)
    trace.enter(4, 11)
    trace.enter(10, 11)
    source = save(trace.file(), "gap.data")
    for words in ["hotspots"], ["calltree"], ["export", "--to", "folded"], ["diff", source]:
        assert "0.006 s of the threads' time" in run(*words, source, "-e", "off-cpu").stderr
    assert "kept at least 0.10 CPUs" in run("timeline", source).stdout
    assert ask("timeline", source)["unaccounted"] == pytest.approx(0.006)
    assert "unaccounted" not in run("hotspots", client_and_server(), "-e", "off-cpu").stderr
