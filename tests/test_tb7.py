"""Driver dumps, whole and damaged."""
import random

import pytest

from support import tb7writer as tw
from support.command import counts, patched, run, save, sql, trace_info
from test_symbols import build, offset_of

DUMP = tw.simple(600)
WHOLE = DUMP.file()


@pytest.mark.parametrize("old_events", [False, True])
def test_samples_modules_and_machine(old_events):
    dump = tw.simple(300, ("CLOCKS", 2000, 0, None), ("A", 10, 1, None), ("B", 10, 2, None),
                     old_events=old_events)
    dump.sample(0xDEAD00400010, event=1, bits=32)
    info = trace_info(save(dump.file(), "dump"))
    assert info["complete"] and info["seconds"] == pytest.approx(0.299)
    assert info["properties"]["cpu.id"] == "GenuineIntel,6,63,2"
    assert {e["name"]: e["period"] for e in info["events"]} == {"CLOCKS": 600_000, "A": 20, "B": 0}
    assert counts("dump", "module") == {"app.exe": 200, "ntoskrnl.exe": 100}
    assert sql("dump", "SELECT function, pid, tid, comm, mode FROM samples WHERE event = 'A'") == [
        ("app.exe+0x10", 10, 11, "app.exe", "user")]


def test_each_core_type_takes_its_own_turns():
    dump = tw.Dump(*[("X", 10, group, core) for core, groups in (("p-core", 3), ("e-core", 2))
                     for group in range(1, groups + 1)])
    dump.sample(1, event=0)
    dump.sample(1, event=3)
    assert sql(save(dump.file()), "SELECT event, period FROM samples") == [
        ("p-core/X", 30), ("e-core/X", 20)]


def test_flags_are_no_part_of_a_value():
    dump = tw.simple(0)
    for flag in 0x1000, 0x6000, 0x8000:
        dump.sample(0x400000, cpu=flag | 3)
    dump.samples[2] = patched(dump.samples[2], 39, b"\x20")  # its pid is an index
    assert sql(save(dump.file()), "SELECT cpu, pid IS 10 FROM samples") == [(3, 1), (3, 1), (3, 0)]


def test_a_module_counts_from_its_load():
    dump = tw.simple(0)
    dump.module(10, 0x400000, 0x1000, "late.dll", loaded=50)
    dump.sample(0x400000, 60)
    dump.sample(0x400000, 40)
    assert sql(save(dump.file()), "SELECT module FROM samples") == [("late.dll",), ("app.exe",)]


@pytest.mark.parametrize("size, function, status", [
    (0x1000, "shop::hot", "unverified"), (0x5000, "app+0x", "mismatch")])
def test_a_carried_binary_is_used_if_its_code_has_the_mapped_size(size, function, status):
    program = build("upload/app")
    dump = tw.Dump()
    dump.module(10, 0x7000000, size, "/home/customer/app")
    dump.sample(0x7000000 + offset_of(program, "_ZN4shop3hotEi") % 0x1000)
    save(dump.file(), "upload/run.tb7")
    assert next(iter(counts("upload", "function"))).startswith(function)
    assert sql("upload", "SELECT symbols FROM modules WHERE module = 'app'") == [(status,)]


def test_a_new_version_is_read_only_if_consistent():
    content = tw.simple(version=31).file()
    info = trace_info(save(content))
    assert info["complete"] and info["samples"] == 300 and "31" in info["evidence"][0]["detail"]
    assert "version 31" in run("info", save(patched(content, 16, b"\x77" * 900)), status=1).stderr


def kept(content):
    info = trace_info(save(content))
    assert not info["complete"]
    return info["samples"]


@pytest.mark.parametrize("seed", range(10))
def test_cut_or_overwritten(seed):
    rng = random.Random(seed)
    at, size = rng.randrange(48, 500 * 48), rng.randrange(100, 3000)
    assert kept(WHOLE[:DUMP.samples_offset + at]) == at // 48
    filler = rng.choice([bytes(size), rng.randbytes(size)])
    touched = (at + size - 1) // 48 - at // 48 + 1
    left = kept(patched(WHOLE, DUMP.samples_offset + at, filler))
    assert 600 - touched <= left <= 600 - touched + 2


def test_inserted_bytes():
    at = DUMP.samples_offset + 48 * 100
    assert kept(WHOLE[:at] + b"abc" + WHOLE[at:]) == 599  # the last now ends past its section


@pytest.mark.parametrize("missing", ["sizes", "entries"])
def test_tables_that_a_crash_left_unfinished(missing):
    assert kept(DUMP.file(missing)) == 600


def test_the_first_table_overwritten():
    assert kept(patched(WHOLE, 16, bytes(0x330 - 16))) == 600


@pytest.mark.parametrize("seed", range(40))
def test_random_bytes_changed_in_the_tables(seed):
    rng = random.Random(seed)
    dump = tw.simple(30, old_events=seed % 2, precise=True)
    content = bytearray(dump.file())
    for _ in range(rng.randint(1, 60)):
        content[rng.randrange(12, dump.samples_offset)] = rng.choice([0, 255, rng.randrange(256)])
    if run("import", save(content), "-o", "store.db", status=(0, 1)).returncode == 0:
        assert sql("store.db", "SELECT count(*) FROM samples")[0][0] <= 30
