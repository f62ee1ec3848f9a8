"""Every readable sample is kept, none is invented, and the user is told."""
import random
import struct

import pytest

from support import perfwriter as pw
from support.command import ask, counts, patched, run, save, sql, trace_info

TRACE = pw.simple(600)
WHOLE, EXTENTS = TRACE.file(), TRACE.sample_extents()


def kept(content):
    info = trace_info(save(content))
    assert not info["complete"]
    return info["samples"]


@pytest.mark.parametrize("seed", range(20))
def test_cut_anywhere(seed):
    cut = random.Random(seed).randrange(TRACE.data_start, len(WHOLE))
    assert kept(WHOLE[:cut]) == sum(end <= cut for _, end in EXTENTS)


def test_a_cut_is_answered_with_a_warning():
    done = run("hotspots", save(WHOLE[:EXTENTS[100][0] + 20]))
    assert f"perf.data: cut short at offset {EXTENTS[100][0]}" in done.stderr
    assert ask("hotspots", "perf.data")["complete"] is False


def test_killed_recorder():
    assert kept(patched(WHOLE, 48, bytes(8))[:EXTENTS[-1][1]]) == 600
    assert sql("perf.data", "SELECT kind FROM notes") == [("unfinished",)]


@pytest.mark.parametrize("size", [0, 4, 8, 13, 56, 4096, 0xFFFF])
@pytest.mark.parametrize("victim", [0, 301, 599])
def test_a_wrong_record_size_loses_nothing(size, victim):
    assert kept(patched(WHOLE, EXTENTS[victim][0] + 6, struct.pack("<H", size))) == 600


@pytest.mark.parametrize("seed", range(30))
def test_overwritten_stretches(seed):
    rng = random.Random(seed)
    content, intact, readable = WHOLE, set(EXTENTS), set(EXTENTS)
    for _ in range(rng.randint(1, 4)):
        start, size = rng.randrange(EXTENTS[1][0], EXTENTS[500][0]), rng.randint(64, 3000)
        filler = rng.choice([bytes(size), rng.randbytes(size), b"\xff" * size])
        content = patched(content, start, filler)
        intact -= {(a, b) for a, b in EXTENTS if a < start + size and b > start}
        readable -= {(a, b) for a, b in EXTENTS if start <= a < start + size - 32}
    assert len(intact) <= kept(content) <= len(readable)
    assert set(counts("perf.data", "module")) <= {"app", "libx.so", "[unknown]"}


@pytest.mark.parametrize("shift", [-3, 5])
def test_bytes_removed_or_inserted(shift):
    at = EXTENTS[200][0]
    assert kept(WHOLE[:at] + b"x" * shift + WHOLE[at - min(shift, 0):]) == 600 - (shift < 0)


def test_a_long_stretch_of_noise():
    trace = pw.simple(600)
    trace.records.insert(300, random.Random(1).randbytes(3_000_001))
    assert kept(trace.file()) == 600
    assert sql("perf.data", "SELECT size FROM notes") == [(3_000_001,)]


def test_absurd_call_chain_keeps_the_sample():
    assert kept(patched(WHOLE, EXTENTS[9][0] + 56, struct.pack("<Q", 1 << 40))) == 600
    assert counts("perf.data", "module") == {"app": 400, "libx.so": 200}


@pytest.mark.parametrize("time", [b"\x70" * 8, b"\xff" * 8])
def test_absurd_period_and_time_do_not_spoil_the_totals(time):
    content = patched(WHOLE, EXTENTS[9][0] + 48, b"\xf0" * 8)
    assert kept(patched(content, EXTENTS[0][0] + 32, time)) == 600
    info = trace_info("perf.data")
    assert info["events"][0]["period"] == 599_000 and 0.59 < info["seconds"] < 0.6


@pytest.mark.parametrize("compress", [81, 83])
def test_damaged_compression(compress):
    content, size = TRACE.file(compress), len(TRACE.data(compress))
    middle = TRACE.data_start + size // 2
    assert 250 < kept(content[:middle]) < 350
    assert 250 < kept(patched(content, middle, bytes(400))) < 350


def test_overwritten_attributes_are_taken_from_their_descriptions():
    assert kept(patched(WHOLE, 104, b"\xab" * 100)) == 600


@pytest.mark.parametrize("size", [800, 1 << 40, 1 << 63])
def test_a_wrong_data_size(size):
    assert kept(patched(WHOLE, 48, struct.pack("<Q", size))) == 600


def test_perfs_own_messages_in_a_pipe_are_no_damage():
    trace = pw.simple()
    trace.records.insert(99, b"[ perf record: Woken up 1 times to write data ]\n")
    info = trace_info(save(trace.pipe() + b"[ perf record: Captured and wrote 0.0 MB - ]\n"))
    assert (info["complete"], info["samples"]) == (True, 300)


@pytest.mark.parametrize("content, cause", [
    (b"", "is empty"), (b"Dear support,\n", "not a trace"), (WHOLE[:60], "inside its header"),
    (WHOLE[:120], "cut off"), (b"PERFFILE" + bytes(200), "version 1")], ids=range(5))
def test_what_is_no_trace_gets_one_message(content, cause):
    done = run("info", save(content, "upload"), status=1)
    assert not done.stdout and done.stderr.count("\n") == 1
    assert "upload: " in done.stderr and cause in done.stderr


@pytest.mark.parametrize("seed", range(60))
def test_random_bytes_changed_anywhere(seed):
    rng = random.Random(seed)
    trace = pw.simple(40, pw.Event(), pw.Event("other"))
    content = bytearray(rng.choice([trace.file, trace.pipe])(rng.choice([None, None, 81, 83])))
    for _ in range(rng.randint(1, 30)):
        content[rng.randrange(8, len(content))] = rng.choice([0, 255, rng.randrange(256)])
    done = run("import", save(content), "-o", "store.db", status=(0, 1))
    if done.returncode == 0:
        assert sql("store.db", "PRAGMA integrity_check") == [("ok",)]
        assert sql("store.db", "SELECT count(*) FROM samples")[0][0] <= 40
    else:
        assert "perf.data: " in done.stderr


def test_a_wrong_size_that_ends_at_a_later_record_hides_no_sample():
    size = sum(map(len, TRACE.records[:50]))
    assert kept(patched(WHOLE, TRACE.data_start + 6, struct.pack("<H", size))) == 600


def test_nothing_is_believed_after_damage_inside_compression():
    trace = pw.simple(600)
    trace.records.insert(303, b"\x13" * 64)
    assert kept(trace.file(81)) == 300


def test_a_damaged_running_total_makes_no_hotspot():
    trace = pw.Trace(pw.Event(fields=pw.USUAL | pw.READ, read_format=4))
    for time, total in enumerate([1000, 1010, 0, 1030, 5, 15]):
        trace.sample(1, time, totals=(total, 100))
    assert kept(trace.file()) == 6
    assert sql("perf.data", "SELECT period FROM sample") == [(n,) for n in (1000, 10, 0, 20, 0, 10)]


@pytest.mark.parametrize("at, value", [(40, 1 << 24), (104 + 8 + 24, 0)])
def test_a_wrong_data_offset_or_list_of_fields(at, value):
    assert kept(patched(WHOLE, at, struct.pack("<Q", value))) == 600


def test_a_missing_part_of_a_directory():
    trace = pw.simple(30)
    trace.features[24] = trace.pack("Q", 1)
    save(trace.file(data=trace.records[0]), "threads/data")
    save(trace.data(), "threads/data.1")
    assert (trace_info("threads")["samples"], trace_info("threads")["complete"]) == (30, False)


def test_every_absurd_time_is_counted():
    trace = pw.simple(100)
    for step in range(1, 21):
        trace.sample(0x400000, step << 52)
    assert "20 samples kept without a time" in run("info", save(trace.file())).stdout
