"""Every variant of perf.data gives the same answer."""
import random

import pytest

from support import perfwriter as pw
from support.command import TESTDATA, ask, counts, run, save, sql, trace_info

MODULES = {"app": 200, "libx.so": 100}


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("compress", [None, 81, 83])
@pytest.mark.parametrize("form", ["file", "pipe"])
@pytest.mark.parametrize("attr_size", [64, 128, 256])
def test_containers(order, compress, form, attr_size):
    trace = pw.simple(300, pw.Event("mine"), pw.Event("idle"), order=order, attr_size=attr_size)
    path = save(getattr(trace, form)(compress))
    info = trace_info(path)
    assert info["complete"] and info["properties"]["host.name"] == "customer-7"
    assert [(e["name"], e["samples"]) for e in info["events"]] == [("mine", 300), ("idle", 0)]
    assert counts(path, "function", "--inclusive", field="total_samples")["app+0x100"] == 225


@pytest.mark.parametrize("order", "<>")
def test_32_bit_writer(order):
    path = save(pw.simple(order=order).file(long_bits=32))
    assert trace_info(path)["properties"]["host.name"] == "customer-7"


@pytest.mark.parametrize("seed", range(30))
def test_any_set_of_sample_fields(seed):
    rng = random.Random(seed)
    fields = (rng.getrandbits(25) | rng.getrandbits(25) | pw.IP | pw.TID) & ~pw.READ
    event = pw.Event(fields=fields, branch_type=rng.choice([0, 1 << 17, 5 << 17]), period=1000,
                     sample_id_all=rng.random() < 0.8)
    events = [event] * (2 if fields & (pw.ID | pw.IDENTIFIER) else 1)
    path = save(pw.simple(300, *events, order=rng.choice("<>")).file())
    assert trace_info(path)["complete"]
    assert counts(path, "module", field="period") == {"app": 200_000, "libx.so": 100_000}


def test_events_with_different_layouts_are_never_added():
    trace = pw.simple(30, pw.Event(), pw.Event("faults", pw.IDENTIFIER | pw.IP | pw.TID, period=7))
    trace.sample(0x700000, event=1)
    path = save(trace.file())
    assert counts(path, "module", "--event", "faults", field="period") == {"libx.so": 7}
    text = run("hotspots", path).stdout
    assert "cycles: 30 samples" in text and "Other events (--event): faults" in text
    assert "faults" in run("hotspots", path, "--event", "nope", status=1).stderr


def test_what_is_unknown_is_skipped_and_counted():
    trace = pw.simple(300, pw.Event(fields=pw.USUAL | 1 << 30))
    trace.records[50:50] = [trace.record(40, bytes(24)), trace.record(99, b"future!!")]
    trace.features[77] = b"future"
    info = trace_info(save(trace.file()))
    assert info["complete"] and info["samples"] == 300
    assert [(e["kind"], e["count"]) for e in info["evidence"]] == [("skipped", 2), ("skipped", 1)]


def test_a_payload_that_looks_like_samples_is_not_read():
    trace = pw.simple()
    payload = b"".join(trace.records[10:20])
    trace.records.insert(9, trace.record(71, trace.pack("Q32x", len(payload))) + payload)
    assert counts(save(trace.file()), "module") == MODULES


def test_names_are_derived_where_none_were_recorded():
    trace = pw.simple(3, pw.Event(config=1), pw.Event(type=3, config=0x10002), pw.Event(type=4))
    del trace.features[12]
    names = [event["name"] for event in trace_info(save(trace.pipe()))["events"]]
    assert names == ["instructions", "LLC-load-misses", "r0"]


def test_leader_sampling_takes_differences():
    event = pw.Event(fields=pw.USUAL | pw.READ, read_format=0b11101)
    trace = pw.Trace(event, event)
    for time, (leader, member) in enumerate([(10, 5), (30, 5), (60, 9)]):
        trace.sample(1, time, totals=(2, 99, leader, 100, 0, member, 101, 0))
    assert sql(save(trace.file()), "SELECT event_id, period FROM sample") == [
        (1, 10), (2, 5), (1, 20), (1, 30), (2, 4)]


def test_lost_samples_are_counted_once():
    trace = pw.simple()
    trace.side_band(2, trace.pack("QQ", 100, 40), 5)
    trace.side_band(5, trace.pack("QQQ", 0, 100, 100), 6)
    trace.side_band(13, trace.pack("Q", 2), 7)
    trace.side_band(13, trace.pack("Q", 41), None)
    path = save(trace.file())
    assert (trace_info(path)["lost"], trace_info(path)["complete"]) == (43, True)
    assert sql(path, "SELECT kind, sum(count) FROM notes GROUP BY 1") == [
        ("lost", 43), ("throttled", 1)]


def test_standard_input():
    for content in (pw.simple().file(), pw.simple().pipe()):
        assert ask("hotspots", "-", stdin=content)["samples"] == 300


def test_a_numbered_copy_is_another_trace():
    save(pw.simple(30).file(), "in/perf.data")
    save(pw.simple(60).file(), "in/perf.data.1")
    assert trace_info("in/perf.data")["samples"] == 30
    assert [trace["samples"] for trace in ask("info", "in")["traces"]] == [30, 60]


@pytest.mark.parametrize("name, events", [
    ("demo/perf.data", [(1262, 1263263262)]),
    ("leader.data", [(168, 170188377), (168, 170193013)]),
    ("compressed.data", [(164, 164164164)]),
    ("piped.data", [(176, 176176176)]),
    ("threads.data", [(173, 173173173)]),
    ("threads.data/data", [(173, 173173173)]),
])
def test_real_recordings(name, events):
    info = trace_info(TESTDATA / name)
    assert info["complete"]
    assert [(e["samples"], e["period"]) for e in info["events"] if e["samples"]] == events
