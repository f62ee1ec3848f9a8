"""Saved stores: the same answers as the trace, and never harmed."""
import os
import random
import resource
import signal
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from support import perfwriter as pw
from support.command import BINARY, ask, counts, patched, run, save, sql


def edit(store, script):
    with closing(sqlite3.connect(store)) as db:
        db.executescript(script)


@pytest.mark.parametrize("seed", range(25))
def test_trace_store_and_plain_counting_agree(seed):
    rng = random.Random(seed)
    trace, samples = pw.Trace(pw.Event(), pw.Event("other")), []
    trace.kernel()
    bases = {"a": 0x1000, "b": 0x2000, "[kernel.kallsyms]": pw.KERNEL_BASE}
    for pid in (10, 20):
        trace.mmap(pid, 0x1000, 0x1000, "/x/a")
        trace.mmap(pid, 0x2000, 0x1000, "/x/b")
    for i in range(400):
        module, pid, offset = rng.choice(list(bases)), rng.choice([10, 20]), rng.randrange(4)
        kernel, event, period = module[0] == "[", rng.randrange(2), rng.randint(1, 99)
        sample = dict(module=module, process=pid, thread=pid + rng.randrange(2), time=i,
                      cpu=rng.randrange(3), mode="kernel" if kernel else "user", period=period,
                      function=f"{module}+{offset:#x}", address=hex(offset))
        trace.sample(bases[module] + offset, i * 10**6, pid, sample["thread"], event, 2 - kernel,
                     sample["cpu"], period, [bases[module] + 99] * rng.randrange(3))
        samples += [sample] * (event == 0)
    save(trace.file())
    run("import", save(pw.simple().file(), "first.data"), "-o", "store.db")
    run("import", "perf.data", "-o", "store.db", "--append")

    model, options = rng.choice(samples), ["--event", "cycles", "--trace", "perf.data"]
    for key, flag in dict(process="pid", thread="tid", cpu="cpu", mode="mode",
                          module="module").items():
        if rng.random() < 0.3:
            options += [f"--{flag}", model[key]]
            samples = [sample for sample in samples if sample[key] == model[key]]
    if rng.random() < 0.4:
        options += ["--time", "0.1-0.3"]
        samples = [sample for sample in samples if 100 <= sample["time"] < 300]
    keys = rng.sample(["function", "module", "address", "thread", "process", "cpu", "mode"], 2)
    want = Counter()
    for sample in samples:
        want[sample[keys[0]]] += sample["period"]
    assert counts("perf.data", keys[0], *options, field="period") == dict(want)
    for more in ([], ["--inclusive"]):
        words = ["--by", ",".join(keys), *options, *more]
        assert ask("hotspots", "perf.data", *words) == ask("hotspots", "store.db", *words)


def test_stock_sqlite_reads_and_extends_a_store():
    run("import", save(pw.simple(5000).file()), "-o", "store.db")
    edit("store.db", "CREATE INDEX mine ON sample (time); VACUUM")
    with closing(sqlite3.connect("store.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []
        assert db.execute("SELECT round(sum(percent)) FROM hotspots").fetchall() == [(100,)]
    assert ask("hotspots", "store.db")["samples"] == 5000


def test_several_traces_are_kept_apart():
    run("import", save(pw.simple(30).file()), "-o", "one.db")
    run("import", "perf.data", "one.db", save(pw.simple(6).file(), "x/b.data"), "-o", "all.db")
    assert sql("all.db", "SELECT trace, count(*) FROM samples GROUP BY 1") == [
        ("perf.data", 30), ("perf.data#2", 30), ("x/b.data", 6)]
    assert "x/b.data" in run("hotspots", "all.db", status=1).stderr
    assert ask("hotspots", "all.db", "--trace", "b.data")["samples"] == 6


def test_nothing_is_replaced_unasked():
    save(pw.simple().file())
    precious = save("precious", "out.db")
    assert "--force" in run("import", "perf.data", "-o", "out.db", status=1).stderr
    run("import", "perf.data", "-o", "out.db", "--append", status=1)
    run("import", "perf.data", "missing", "-o", "out.db", "--force", status=1)
    run("import", "perf.data", "-o", "perf.data", "--force", status=1)
    assert precious.read_text() == "precious"
    run("import", "perf.data", "-o", "out.db", "--force")
    assert sorted(os.listdir()) == ["out.db", "perf.data"]


@pytest.mark.parametrize("flag", ["--force", "--append"])
def test_a_full_disk_harms_nothing(flag):
    run("import", save(pw.simple(20000).file()), "-o", "store.db")
    before = Path("store.db").read_bytes()
    room = len(before) + 100_000 if flag == "--append" else len(before) // 2
    done = run("import", "perf.data", "-o", "store.db", flag, status=1,
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert "store.db" in done.stderr
    assert Path("store.db").read_bytes() == before
    assert sorted(os.listdir()) == ["perf.data", "store.db"]


def test_ctrl_c_leaves_nothing():
    with subprocess.Popen([BINARY, "import", "-", "-o", "store.db"], stdin=subprocess.PIPE,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as child:
        child.stdin.write(pw.simple(5000).pipe())
        child.stdin.flush()
        child.send_signal(signal.SIGINT)
        assert child.wait(60) == -signal.SIGINT
    assert os.listdir() == []


@pytest.mark.parametrize("query", [
    "DELETE FROM sample", "ATTACH 'x.db' AS x", "VACUUM INTO 'x.db'", "PRAGMA user_version = 9",
    "SELECT 1; DROP TABLE sample", "SELECT load_extension('x')", "PRAGMA journal_mode = WAL"])
def test_sql_only_reads(query):
    run("import", save(pw.simple().file()), "-o", "store.db")
    before = Path("store.db").read_bytes()
    run("sql", "store.db", query, status=1)
    assert Path("store.db").read_bytes() == before and len(os.listdir()) == 2


def test_a_long_result_is_whole():
    save(pw.simple(10000).file())
    assert sql("perf.data", "SELECT id FROM sample") == [(i + 1,) for i in range(10000)]
    lines = run("sql", "perf.data", "SELECT id FROM sample", "--format", "csv").stdout.split()
    assert lines == ["id", *map(str, range(1, 10001))]


@pytest.mark.parametrize("script, cause", [
    ("PRAGMA user_version = 99", "upgrade"),
    ("DROP TABLE chunk; CREATE VIEW chunk AS WITH RECURSIVE c AS (SELECT 1 UNION ALL "
     "SELECT * FROM c) SELECT * FROM c", "redefined"),
    ("UPDATE stack SET parent_id = id", "do not fit"),
    ("UPDATE location SET module_id = 999", "do not fit"),
    ("UPDATE stack_total SET period = 1 << 62", "do not fit")])
def test_a_store_that_was_tampered_with(script, cause):
    run("import", save(pw.simple().file()), "-o", "store.db")
    edit("store.db", script)
    assert cause in run("hotspots", "store.db", "--inclusive", status=1).stderr


@pytest.mark.parametrize("column", ["counter SET value", "counter SET running", "event SET scale"])
def test_an_endless_number_is_not_passed_on(column):
    run("import", save("Performance counter stats for x:\n 1000 cycles (50.00%)\n", "a.txt"), "-o", "store.db")
    edit("store.db", f"UPDATE {column} = 9e999")
    assert "do not fit" in run("pack", "store.db", "-o", "a.tlc", status=1).stderr


def timed_store():
    trace = pw.Trace()
    trace.mmap(10, 0x1000, 0x1000, "/x/a")
    for i in range(3000):
        trace.sample(0x1000 + i % 700, i**4, cpu=i % 3, period=1 << i % 50, callers=[0x1001 + i % 9])
    run("import", save(trace.file()), "-o", "a.db")
    return "a.db"


@pytest.mark.parametrize("script", ["PRAGMA page_size = 512; VACUUM", "PRAGMA page_size = 65536; VACUUM",
                                    "PRAGMA auto_vacuum = FULL; VACUUM", "PRAGMA journal_mode = WAL"])
def test_a_store_that_sqlite_laid_out_anew(script):
    def answers():
        return ask("timeline", store, "--by", "cpu"), ask("calltree", store, "--time", "1-9000")
    store = timed_store()
    before = answers()
    edit(store, script)
    assert answers() == before


def test_changes_that_are_only_in_the_log_count():
    with closing(sqlite3.connect(timed_store())) as db:
        db.executescript("PRAGMA journal_mode = WAL; UPDATE sample SET cpu = 7 WHERE cpu = 2")
        assert counts("a.db", "cpu") == {0: 1000, 1: 1000, 7: 1000}


@pytest.mark.parametrize("fault", ["cycle", "child twice", "cell outside", "kind", "text"])
def test_damaged_pages_of_samples(fault):
    store = Path(timed_store())
    (root,), = sql(store, "SELECT rootpage FROM sqlite_master WHERE name = 'sample'")
    content, at = store.read_bytes(), (root - 1) * 4096
    first_cell = at + int.from_bytes(content[at + 12:at + 14], "big")
    child = content[first_cell:first_cell + 4]
    leaf = (int.from_bytes(child, "big") - 1) * 4096
    if fault == "text":
        edit(store, "UPDATE sample SET cpu = 'one' WHERE id = 9")
    else:
        patches = {"cycle": (first_cell, root.to_bytes(4, "big")), "child twice": (at + 8, child),
                   "cell outside": (leaf + 8, b"\xff\xff"), "kind": (leaf, b"\x02")}
        save(patched(content, *patches[fault]), store)
    assert "damaged" in run("hotspots", store, "--by", "cpu", status=1).stderr
