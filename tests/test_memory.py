"""Memory levels, variables and contention."""
import random
import sqlite3
import subprocess

import pytest

from support import perfwriter as pw
from support import tb7writer as tw
from support import vtunewriter as vw
from support.command import ask, run, save, sql
from test_symbols import BUILD_ID

LOAD, STORE, HIT, MISS = 2, 4, 1 << 6, 1 << 7
L1, L3, DRAM, HITM, LOCKED, TLB_MISS, REMOTE = (1 << n for n in (8, 11, 12, 23, 25, 28, 37))


def recording(weight=pw.WEIGHT):
    return pw.simple(0, pw.Event("mem-loads", pw.USUAL | pw.ADDR | pw.DATA_SRC | weight))


def by(key, source="perf.data"):
    return {row[key]: (row["samples"], row["weight"])
            for row in ask("memory", source, "--by", key)["rows"]}


@pytest.mark.parametrize("source, level", [
    (LOAD | HIT | L1, "L1"), (LOAD | HIT | DRAM | 15 << 33, "DRAM"), (LOAD | 12 << 33, "LFB"),
    (LOAD | 13 << 33 | REMOTE, "remote-DRAM"), (LOAD | 11 << 33 | REMOTE, "remote-cache"),
    (LOAD | HIT | L3 | 4 << 33, "L4"), (STORE | MISS | L1, "L1-miss"), (LOAD, "unknown")])
def test_levels(source, level):
    trace = recording(pw.WEIGHT_STRUCT)
    trace.sample(1, source=source, weight=7 << 32 | 30)
    assert by("level", save(trace.file())) == {level: (1, 30)}
    assert sql("perf.data", "SELECT level FROM accesses") == [(level,)]


def test_the_summary():
    trace = recording()
    for latency in range(1, 101):
        trace.sample(1, source=LOAD | HIT | L3 | TLB_MISS * (latency > 90), weight=latency)
    trace.sample(1, source=STORE | HIT | L3 | LOCKED)
    answer = ask("memory", save(trace.file()))
    loads, stores = answer["levels"]
    assert (loads["p50"], loads["p90"], loads["p99"], stores["p50"]) == (50, 90, 99, None)
    assert (answer["rows"][0]["mean_latency"], answer["tlb_misses"], answer["locked"]) == (50.5, 10, 1)
    assert [row["samples"] for row in answer["histogram"]] == [1, 2, 4, 8, 16, 32, 37]
    assert "slow loads" in run("memory", "perf.data").stdout


def test_filters_on_a_trace_and_its_store():
    trace = recording()
    for i in range(12):
        trace.sample(1, i * 10**8, tid=i % 3 + 1, cpu=i % 2, source=LOAD, weight=i)
    run("import", save(trace.file()), "-o", "store.db")
    for source in ("perf.data", "store.db"):
        rows = ask("memory", source, "--by", "cpu", "--time", "0.25-", "--tid", 1)["rows"]
        assert [(row["cpu"], row["samples"], row["weight"]) for row in rows] == [(1, 2, 12), (0, 1, 6)]


def test_the_rollup_by_level_agrees_with_the_samples():
    trace, rng = recording(), random.Random(1)
    for _ in range(2000):
        trace.sample(1, weight=rng.choice([0, 4, 70, 300, 70000]), source=HIT | sum(
            map(rng.choice, ([LOAD, STORE], [L1, L3, DRAM], [0, HITM], [0, LOCKED], [0, TLB_MISS]))))
    run("import", save(trace.file()), "-o", "store.db")
    run("pack", "perf.data", "-o", "c.tlc")
    one_by_one = ask("memory", "perf.data", "--pid", 10)
    for source in "perf.data", "store.db", "c.tlc":
        added_up = ask("memory", source)
        for part in "rows", "levels", "histogram", "hitm", "locked", "tlb_misses":
            assert added_up[part] == one_by_one[part]
    for samples in -1, 1 << 48:
        sqlite3.connect("store.db").executescript(f"UPDATE access_total SET samples = {samples}")
        assert "do not fit" in run("memory", "store.db", status=1).stderr


def test_an_empty_source_is_no_memory_sample():
    trace = recording()
    trace.sample(1, source=0x5080021)
    assert "perf mem record" in run("memory", save(trace.file()), status=1).stderr


def touching_variables():
    """Builds app. Its main reads two variables and the heap."""
    subprocess.run(["cc", "-x", "c", "-", "-no-pie", "-o", "app",
                    f"-Wl,--build-id=0x{BUILD_ID.hex()}"], check=True,
                   input=b"int small = 1; char big[99999]; int main(void) { return 0; }")
    listing = subprocess.check_output("nm app; readelf -lW app", shell=True, text=True)
    rows = [line.split() for line in listing.splitlines()]
    symbols = {row[2]: int(row[0], 16) for row in rows if row[2:] in (["small"], ["big"], ["main"])}
    (offset, start), = ((int(row[1], 16) & ~4095, int(row[2], 16) & ~4095)
                        for row in rows if row[:1] == ["LOAD"] and "RW" in row)
    end = (symbols["small"] | 4095) + 1
    trace = recording()
    trace.mmap(10, 0x400000, 0x2000, "/x/app", build_id=BUILD_ID)
    trace.mmap(10, start, end - start, "/x/app", offset=offset, build_id=BUILD_ID)
    trace.mmap(10, end, 1 << 20, "//anon")
    trace.mmap(10, 0x9000000, 4096, "[heap]")
    for address in (symbols["small"], symbols["big"] + 90000, 0x9000040, 0x9000080):
        trace.sample(symbols["main"], source=LOAD, address=address, weight=1)
    return save(trace.file())


def test_data_is_named_by_variable_or_mapping():
    touching_variables()
    assert by("data", ".") == {"small": (1, 1), "big": (1, 1), "[heap]": (2, 2)}
    assert (by("page")["0x9000000"], by("cacheline")["0x9000040"]) == ((2, 2), (1, 1))


def test_a_debug_file_that_comes_later_names_the_variables():
    source = touching_variables()
    subprocess.run("objcopy --only-keep-debug app app.debug && strip app", shell=True, check=True)
    run("import", source, "--symbols", "app", "-o", "store.db")
    run("symbols", "store.db", "--add", "app.debug")
    assert by("data", "store.db") == {"small": (1, 1), "big": (1, 1), "[heap]": (2, 2)}


def contention(trace, accesses):
    for pid, tid, address, source in accesses:
        trace.sample(0x400000, pid=pid, tid=tid, address=address, source=source)
    rows = ask("memory", save(trace.file()), "--contention")["rows"]
    return [(row["cacheline"], row["hitm"], row["sharing"]) for row in rows]


def test_true_and_false_sharing():
    assert contention(recording(), [
        *[(10, tid, 0x1000 + 8 * tid, kind) for tid in (1, 2) for kind in (LOAD | HITM, STORE)] * 2,
        *[(10, tid, 0x2010, kind) for tid in (1, 2) for kind in (LOAD | HITM, STORE)],
        (10, 1, 0x3000, LOAD | HITM), (10, 2, 0x3000, LOAD | HITM), (10, 3, 0x3008, STORE),
        (10, 1, 0x4000, LOAD | HITM), (10, 1, 0x5000, LOAD), (10, 2, 0x5000, STORE),
    ]) == [("0x1000", 4, "false"), ("0x2000", 2, "true"), ("0x3000", 2, "false"),
           ("0x4000", 1, None)]
    assert "pad or align" in run("memory", "perf.data", "--contention").stdout


def test_processes_share_a_line_only_through_a_shared_mapping():
    trace = recording()
    trace.mmap(10, 0x10000, 4096, "/dev/shm/queue", shared=True)
    trace.mmap(20, 0x20000, 4096, "/dev/shm/queue", shared=True)
    assert contention(trace, [(pid, pid, address, LOAD | HITM) for pid, address in (
        (10, 0x10040), (20, 0x20040), (10, 0x90000), (20, 0x90000))]) == [
            ("0x10040", 2, "true"), ("0x90000", 1, None), ("0x90000", 1, None)]


def test_precise_events_in_a_driver_dump():
    dump = tw.simple(3, ("CLOCKS", 9, 0, None), ("MEM_TRANS_RETIRED.LOAD_LATENCY", 9, 0, None),
                     ("MEM_UOPS_RETIRED.ALL_STORES_PS", 9, 0, None), precise=True)
    dump.sample(1, event=1, pebs=(0x1000, 10, 250))
    dump.sample(1, event=2, pebs=(0x1000, 1, 0))
    assert by("level", save(dump.file())) == {"DRAM": (1, 250), "L1": (1, 0)}


def test_a_locked_load_is_a_write():
    assert contention(recording(), [(10, 1, 0x1000, LOAD | HITM | LOCKED), (10, 1, 0x1008, STORE),
                                    (10, 2, 0x1000, LOAD | HITM | LOCKED)]) == [("0x1000", 2, "true")]


FACTS = ("hitm", "tlb_misses", "locked")
NO_SNOOP, SNOOP_UNKNOWN, LOCK_UNKNOWN, TLB_UNKNOWN, TLB_HIT, TLB_L2, TLB_WALKER = (
    1 << n for n in (20, 19, 24, 26, 27, 30, 31))


def facts(source):
    """Of a trace with one memory sample, on which the view must agree."""
    answer = ask("memory", source)
    found = tuple(answer[fact] for fact in FACTS)
    assert sql(source, "SELECT hitm, tlb_miss, locked FROM accesses") == [found]
    assert (answer["levels"][0]["tlb_misses"], answer["levels"][0]["locked"]) == found[1:]
    return (answer["levels"][0]["level"], *found)


@pytest.mark.parametrize("source, expected", [
    (LOAD | SNOOP_UNKNOWN | LOCK_UNKNOWN | TLB_UNKNOWN, (None, None, None)),
    (LOAD | NO_SNOOP | TLB_HIT | TLB_L2, (0, 0, 0)), (LOAD | HITM | TLB_MISS | LOCKED, (1, 1, 1)),
    (LOAD | TLB_HIT | TLB_L2 | LOCK_UNKNOWN, (None, 0, None)),
    (LOAD | TLB_HIT | TLB_WALKER, (None, 0, None)), (STORE | NO_SNOOP, (None, None, None))])
def test_what_was_not_recorded_is_null(source, expected):
    trace = recording()
    trace.sample(1, source=source, address=64)
    run("pack", save(trace.file()), "-o", "c.tlc")
    assert facts("perf.data") == facts("c.tlc") == ("unknown", *expected)
    assert run("memory", "perf.data").stdout.count("not measured") == expected.count(None)
    assert ask("memory", "perf.data", "--contention")["hitm"] == expected[0]
    assert ("not measured" in run("memory", "perf.data", "--contention").stdout) == (expected[0] is None)


def test_a_count_says_how_many_samples_bear_on_it():
    trace = recording()
    for snoop in NO_SNOOP, SNOOP_UNKNOWN, SNOOP_UNKNOWN:
        trace.sample(1, source=LOAD | snoop)
    assert "line: 0 (measured for only 1 of 3)" in run("memory", save(trace.file())).stdout
    assert "only 1 of the 3 loads" in run("memory", "perf.data", "--contention").stdout


def precise(*names):
    return pw.simple(0, *(pw.Event(name, pw.USUAL | pw.ADDR | pw.DATA_SRC | pw.WEIGHT, config=i)
                          for i, name in enumerate(names)))


@pytest.mark.parametrize("name, source, expected", [
    ("mem_load_retired.l2_hit:pp", 0, ("L2", None, None, None)),
    ("MEM_LOAD_RETIRED.L3_MISS_PS", 0, ("L3-miss", None, None, None)),
    ("MEM_LOAD_RETIRED.L3_MISS_PS", HIT | DRAM, ("DRAM", None, None, None)),
    ("cpu/mem_load_l3_hit_retired.xsnp_hitm/P", 0, ("L3", 1, None, None)),
    ("mem_load_l3_hit_retired.xsnp_hit", 0, ("L3", None, None, None)),
    ("mem_load_l3_miss_retired.remote_hitm", 0, ("remote-cache", 1, None, None)),
    ("mem_inst_retired.stlb_miss_loads", 0, ("unknown", None, 1, None)),
    ("mem_inst_retired.lock_loads", 0, ("unknown", None, None, 1))])
def test_an_events_name_fills_in_what_its_samples_lack(name, source, expected):
    trace = precise(name)
    trace.sample(1, source=LOAD | source)
    assert facts(save(trace.file())) == expected


def test_the_name_in_a_result_is_the_one_from_its_map():
    trace = precise("MEM_LOAD_RETIRED.FB_HIT_PS")
    trace.sample(1, source=LOAD)
    vw.describe("r")
    save(trace.file(), "r/data.0/7.perf")
    save("0;cpu_core/event=0xd1/;MEM_LOAD_RETIRED.FB_HIT_PS;0\n", "r/data.0/map.events")
    assert sql("r", "SELECT event, level FROM accesses JOIN samples ON id = sample") == [
        ("p-core/MEM_LOAD_RETIRED.FB_HIT_PS", "LFB")]


@pytest.mark.parametrize("weight", [0, 9])
@pytest.mark.parametrize("period, share", [(100_007, 50), (2_000_003, None)])
def test_different_periods_give_no_shares(period, share, weight):
    trace = precise("a.xsnp_hitm", "b.remote_hitm")
    trace.sample(1, source=LOAD, address=64, weight=weight, period=100_003)
    trace.sample(1, source=LOAD, address=128, weight=2 * weight, period=period, event=1)
    answer = ask("memory", save(trace.file()))
    for rows in answer["levels"], ask("memory", "perf.data", "--contention")["rows"]:
        assert [row["percent"] for row in rows] == [share, share]
    assert [row["percent"] for row in answer["histogram"]] == [share, share] * bool(weight)
    assert [row["percent"] is None for row in answer["rows"]] == [share is None] * 2
    assert ("different periods" in run("memory", "perf.data").stdout) == (share is None)


def test_untimed_stores_of_another_period_leave_the_loads_their_shares():
    trace = precise("mem-loads", "mem-stores")
    trace.sample(1, source=LOAD | HIT | L3, weight=40, period=100)
    trace.sample(1, source=STORE | HIT | L1, period=9000, event=1)
    answer = ask("memory", save(trace.file()))
    assert [row["percent"] for row in answer["rows"] + answer["levels"]] == [100, 0, 100, 100]


LATENCY, STORES = "MEM_TRANS_RETIRED.LOAD_LATENCY_GT_4", "MEM_UOPS_RETIRED.ALL_STORES_PS"
UNKNOWN = ("unknown", None, None, None)


@pytest.mark.parametrize("model, core, name, source, expected", [
    (0x3F, None, LATENCY, 6, ("L3", 0, 0, 0)), (0x3F, None, LATENCY, 0x19, ("remote-cache", 1, 1, 0)),
    (0x3F, None, LATENCY, 0x20, ("L3-miss", None, 0, 1)), (0x55, None, LATENCY, 8, ("PMEM", 0, 0, 0)),
    (0x55, None, LATENCY, 0xCD, ("remote-cache", 1, 0, 0)), (0x97, "p-core", LATENCY, 0x18, ("L4", 0, 1, 0)),
    (0x97, "e-core", LATENCY, 0x16, ("L3", 1, 0, 1)), (0xAA, "e-core", LATENCY, 0x48, ("L3", 1, 1, 0)),
    (0xAF, None, LATENCY, 0x31, ("unknown", None, 0, 1)), (0xBD, "p-core", LATENCY, 0x411, ("DRAM", 0, 1, 0)),
    (0xBD, "p-core", LATENCY, 0x80D, ("L3", 1, 0, 1)), (0x97, None, LATENCY, 7, UNKNOWN),
    (0x01, None, LATENCY, 7, UNKNOWN), (0x01, None, STORES, 1, UNKNOWN), (0xAF, None, STORES, 0, UNKNOWN),
    (0x3F, None, STORES, 0, ("L1-miss", None, None, None)),
    (0x8F, None, "MEM_TRANS_RETIRED.STORE_SAMPLE", 3, ("L2", None, 0, 0)),
    (0x3F, None, "MEM_LOAD_UOPS_RETIRED.L2_HIT_PS", 7, ("L2", None, None, None))])
def test_a_dumps_data_source_is_read_by_its_core(model, core, name, source, expected):
    dump = tw.simple(0, (name, 9, 0, core), precise=True, model=model)
    dump.sample(1, pebs=(0x1000, source, 0))
    assert facts(save(dump.file())) == expected


def test_a_dumps_latency_is_the_caches():
    dump = tw.simple(0, (LATENCY, 9, 0, None), ("INST_RETIRED.PREC_DIST", 9, 0, None),
                     precise=True, model=0x8F)
    dump.sample(1, pebs=(0x1000, 10, 250 << 32 | 270))
    dump.sample(1, event=1, pebs=(0x1000, 0, 0))
    assert by("level", save(dump.file())) == {"DRAM": (1, 250)}


@pytest.mark.parametrize("samples, verdict", [
    ([(LOAD | HIT | DRAM, 300)] * 100, "for DRAM: 100.0% of the latency, in 100.0% of the slow loads. Smaller"),
    ([(LOAD | HIT | L3 | HITM, 90)] * 100, "take cache lines from each other"),
    ([(LOAD | HIT | DRAM, 300)], "rests on only 1 load."),
    ([(LOAD | HIT | L1, 0)] * 100, "latency was not recorded"),
    ([(LOAD, 300), (LOAD | HIT | L1, 4)], "do not say where"),
    ([(STORE | HIT | L1, 0)], "No load was sampled")])
def test_the_verdict(samples, verdict):
    trace = recording()
    for source, weight in samples:
        trace.sample(1, source=source, weight=weight)
    assert verdict in ask("memory", save(trace.file()))["verdict"]
