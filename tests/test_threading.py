"""What keeps threads from making a program faster: contended objects, spinning and serial phases."""
import pytest

from support import vtunewriter as vw
from support.command import ask, run, save
from test_summary import CLOCK, CODE, MS, recording, summary

# Callsites: 1 main, 2 solve, 5 a barrier below solve, 6 a system function below that, 7 the dispatcher.
TYPES = """
CREATE TABLE dd_function_type (name);
INSERT INTO dd_function_type VALUES ('%User'), ('%System'), ('%Sync'), ('%Overhead');
ALTER TABLE dd_function ADD COLUMN type DEFAULT 1;
INSERT INTO dd_function (rowid, name, type) VALUES (5, '__kmp_barrier', 3), (6, '__kmp_yield', 2),
    (7, '[OpenMP dispatcher]', 4);
INSERT INTO dd_function_instance (rowid, function) VALUES (5, 5), (6, 6), (7, 7);
INSERT INTO dd_function_range (rowid, func_inst) VALUES (5, 5), (6, 6), (7, 7);
INSERT INTO dd_code_location (rowid, rva, mod_seg, func_range)
    VALUES (5, 64, 1, 5), (6, 72, 1, 6), (7, 80, 1, 7);
INSERT INTO dd_callsite (rowid, parent, code_loc) VALUES (5, 2, 5), (6, 5, 6), (7, 1, 7);
INSERT INTO dd_sample (rowid, event_type, ip, callsite) VALUES (3, 1, 64, 5), (4, 1, 72, 6), (5, 1, 80, 7);
INSERT INTO dd_thread (thread_id, process, user_name) VALUES (12, 1, 'loader'), (13, 1, 'monitor');
ALTER TABLE dd_band ADD COLUMN ignored;
INSERT INTO dd_band (dd_thread, ignored) VALUES (2, NULL), (3, 1);
CREATE TABLE cpu_data (end_tsc, duration, count, attr, __bucket_idx);
CREATE TABLE wait_data (start_tsc, end_tsc, count, attr, __bucket_idx);
CREATE TABLE dd_sync_object (name);
INSERT INTO dd_sync_object VALUES ('Mutex 0x1'), ('Stream /home/ann/Lock.dat 0x2');
CREATE TABLE dd_wait (sync_object, wait_cs);
INSERT INTO dd_wait VALUES (1, 2), (1, 1), (2, 1), (NULL, NULL);
"""
WORK, BARRIER, BELOW_BARRIER, DISPATCHER = 1, 3, 4, 5
MUTEX_IN_SOLVE, MUTEX_IN_MAIN, STREAM, NOTHING = 1, 2, 3, 4
WORKER, LOADER, MONITOR = 1, 2, 3
CONTENDED = [(0, 0.9, 7, MUTEX_IN_SOLVE, WORKER), (0.1, 0.9, 2, MUTEX_IN_MAIN, LOADER),
             (0.9, 0.95, 1, STREAM, LOADER), (0, 1, 1, MUTEX_IN_MAIN, MONITOR)]


def tick(seconds):
    return 10**12 + round(seconds * 10**10)


def result(samples=(WORK,) * 100, waits=()):
    """A sample stands for 10 ms."""
    rows = [f"cpu_data VALUES ({tick(i / 100)}, {10**8}, 1, {place}, 1)" for i, place in enumerate(samples)]
    rows += [f"wait_data VALUES ({tick(begin)}, {tick(end)}, {count}, {wait}, {band})"
             for begin, end, count, wait, band in waits]
    vw.describe("result")
    vw.finalize("result", TYPES + "".join(f"INSERT INTO {row};" for row in rows))
    return "result"


def by_object(source, *options):
    return {row["object"]: (round(row["seconds"], 6), row["count"])
            for row in ask("waits", source, "--by", "object", *options)["rows"]}


def test_waits_by_object_without_the_hidden_thread():
    source = result(waits=CONTENDED)
    assert by_object(source) == {"Mutex 0x1": (1.7, 9), "Stream /home/ann/Lock.dat 0x2": (0.05, 1)}
    assert by_object(source, "--time", "0.5-0.6") == {"Mutex 0x1": (0.2, 9)}
    assert ask("hotspots", source, "--event", "off-cpu")["rows"][0]["function"] == "solve"


def test_timed_calls_claim_no_running_time():
    answer = ask("waits", result(waits=CONTENDED))
    assert answer["measure"] == "calls" and answer["unaccounted"] is None
    assert [(thread["name"], thread["running"], thread["runnable"], thread["blocked"])
            for thread in answer["threads"]] == [("worker", None, None, None), ("loader", None, None, None)]


def test_objects_are_kept_and_redacted():
    source = result(waits=CONTENDED)
    run("import", source, "-o", "kept.db")
    run("pack", source, "-o", "kept.tlc")
    run("pack", source, "--redact", "-o", "redacted.tlc")
    assert by_object("kept.db") == by_object("kept.tlc") == by_object(source)
    assert list(by_object("redacted.tlc")) == ["Mutex 0x1", "Stream Lock.dat 0x2"]


def test_a_contended_object_is_named():
    answer = summary(result(waits=CONTENDED))
    assert (answer["verdict"]["kind"], answer["verdict"]["cause"]) == ("waiting", "lock")
    assert answer["verdict"]["text"].endswith(
        "2 threads wait 1.70 s on the contended lock `Mutex 0x1`, longest in `solve`.")
    assert answer["wait_seconds"] == pytest.approx(1.75)


@pytest.mark.parametrize("wait", [(0, 0.001, 1, MUTEX_IN_SOLVE, WORKER), (0, 1, 1, STREAM, LOADER)])
def test_a_short_wait_or_an_idle_thread_holds_nothing_up(wait):
    assert summary(result(waits=[wait]))["verdict"] == {
        "kind": "computing", "cause": None, "text": "The program computes: 100% in `solve`."}


def test_a_wait_that_ends_before_it_begins_is_damage():
    source = result(waits=[(0.5, 0.4, 1, STREAM, WORKER), (0, 0.25, 1, NOTHING, WORKER),
                           (0.5, 0.6, 1, MUTEX_IN_MAIN, WORKER)])
    assert by_object(source) == {None: (0.25, 1), "Mutex 0x1": (0.1, 1)}
    assert not ask("info", source)["complete"]


def test_spin_and_overhead_time():
    answer = summary(result([WORK] * 45 + [BARRIER] * 30 + [BELOW_BARRIER] * 10 + [DISPATCHER] * 15))
    assert (answer["spin_seconds"], answer["overhead_seconds"], answer["wait_seconds"]) == (0.4, 0.15, None)
    assert answer["cpus_working"] == pytest.approx(0.45, abs=0.01)
    assert answer["verdict"]["cause"] == "spinning"
    assert "40% of its CPU time is spent spinning at OpenMP's locks" in answer["verdict"]["text"]
    assert "15% of its CPU time is the threading runtime's overhead" in answer["verdict"]["text"]
    assert "OMP_WAIT_POLICY" in answer["reply"] and "uarch-exploration" not in answer["reply"]


@pytest.mark.parametrize("cpu, can_count", [("Intel(R) Xeon(R)", True), ("AMD EPYC 7763", False)])
def test_vtune_is_asked_for_counts_only_where_it_has_them(cpu, can_count):
    source = result()
    save(f"<root><rdmgr><CPUBrandName>{cpu}</CPUBrandName></rdmgr></root>", "result/result.vtune")
    assert ("uarch-exploration" in summary(source)["reply"]) == can_count


def threads_at_work(place, cpus=4):
    """Two seconds of four threads. `place` gives a thread's function at a millisecond, or None."""
    trace = recording(CLOCK, names=("kernel", "read_input", "gomp_barrier_wait_end"))
    trace.features[7] = trace.pack("II", cpus, cpus)
    for time in range(2001):
        for thread in range(4):
            if place(time, thread) is not None:
                trace.sample(CODE + 0x100 * place(time, thread), time * MS, period=MS, tid=10 + thread)
    return trace


@pytest.mark.parametrize("others, cause", [(None, "serial"), (2, "spinning")])
def test_a_serial_phase(others, cause):
    answer = summary(threads_at_work(lambda time, thread: 0 if time > 1200 else others if thread else 1))
    assert answer["verdict"]["cause"] == cause
    assert answer["verdict"]["text"].endswith(
        "It has a serial phase: for 1.20 s only one CPU of 4 is at work, against up to 4 otherwise. "
        "The longest stretch is from 0.00 to 1.20 s, mostly in `read_input`.")
    assert answer["serial_seconds"] == pytest.approx(1.2, abs=0.01)
    assert "tracelite hotspots upload --time 0.00-1.20" in answer["next"]


def in_turns(time, thread):
    return 0 if time // 5 % 4 == thread else None


def test_threads_that_take_turns():
    assert "Its threads take turns" in summary(threads_at_work(in_turns))["verdict"]["text"]


@pytest.mark.parametrize("place, cpus", [
    (in_turns, 1),
    (lambda time, thread: 0 if not thread or time % 500 == 0 else None, 4),
    (lambda time, thread: 0 if not thread or time >= 200 else None, 4),
    (lambda time, thread: 0 if time >= 1200 or time == 0 else None, 4),
], ids=["one CPU", "one thread at work", "a short start", "a pause"])
def test_no_serial_phase(place, cpus):
    assert summary(threads_at_work(place, cpus))["serial_seconds"] is None


def test_a_long_recording_is_thinned_to_the_same_phase():
    trace = recording(CLOCK)
    for step in range(60001):
        for thread in range(1 if step > 45000 else 3):
            trace.sample(CODE + 0x100 * (step > 45000), step * MS, period=MS, tid=10 + thread)
    answer = summary(trace)
    assert answer["serial_seconds"] == pytest.approx(15, abs=0.61)
    assert "to 60.00 s, mostly in `warm`" in answer["verdict"]["text"]
