"""Captures: the same answers as their sources, in parts, redacted, damaged and from other versions."""
import json
import os
import random
import shutil
import sqlite3
import struct
from contextlib import closing
from pathlib import Path

import pytest

from support import capturefile, programs
from support import perfwriter as pw
from support.command import TESTDATA, ask, counts, patched, run, save, sql, trace_info

KEYS = ["function", "module", "address", "thread", "process", "cpu", "mode", "line", "file"]
VIEWS = ["traces", "properties", "events", "counters", "logs", "modules", "mappings", "hotspots", "notes",
         "(SELECT event, time, pid, tid, comm, cpu, mode, function, module, address, period, file, line "
         "FROM samples)", "accesses"]


def random_trace(dice, program, samples):
    memory = pw.USUAL | pw.ADDR | pw.WEIGHT | pw.DATA_SRC
    trace = programs.mapped(program, events=[pw.Event("cycles", memory), pw.Event("loads", memory)])
    trace.kernel()
    for pid in 11, 12:
        trace.fork(pid, 10, 0)
        trace.comm(pid, f"worker {pid}", dice.randrange(10**9))
    code = [programs.BASE + at for name in ("price", "order", "main")
            for at, _ in programs.instructions(program, name)] + [0x1234]
    for _ in range(samples):
        in_kernel, event = dice.random() < 0.1, dice.randrange(2)
        trace.sample(pw.KERNEL_BASE + dice.randrange(9) if in_kernel else dice.choice(code),
                     dice.randrange(10**9), pid=dice.randint(10, 12), event=event, cpu=dice.randrange(4),
                     mode=pw.KERNEL if in_kernel else pw.USER, period=dice.getrandbits(dice.randint(1, 40)),
                     callers=dice.choices(code, k=dice.randrange(5)), address=dice.getrandbits(47),
                     weight=dice.randrange(300), source=event * 0x68100142)
    return trace


def random_filter(dice):
    return dice.choice([(), ("--pid", 11), ("--cpu", "1-2"), ("--time", "0.2-0.7"), ("--mode", "user"),
                        ("--module", "shop"), ("--comm", "worker 12")])


def rows_of(source, view):
    return sorted(sql(source, f"SELECT * FROM {view}"), key=repr)


@pytest.mark.parametrize("seed", range(4))
def test_every_question_has_the_same_answer(seed):
    dice = random.Random(seed)
    content = random_trace(dice, programs.compile_c("built/shop"), 1500).file()
    source = save(content[:-seed * 997] if seed % 2 else content)
    questions = [("hotspots", "--by", key, "--limit", 0, *random_filter(dice), "--event", dice.randint(1, 2),
                  *dice.choice([(), ("--inclusive",), ("--inline",)])) for key in KEYS]
    questions += [(*question, *random_filter(dice)) for question in [
        ("calltree", "--min-percent", 0), ("calltree", "--callers", "--inline"), ("timeline",),
        ("annotate", "price"), ("memory", "--by", "level"), ("memory", "--by", "page"), ("symbols",),
        ("hotspots", "--event", "all")]] + [("info",), ("doctor",)]
    expected = [ask(question[0], source, *question[1:]) for question in questions]
    views = [rows_of(source, view) for view in VIEWS]
    run("pack", source, "-o", "a.tlc")
    run("import", source, "-o", "store.db")
    shutil.rmtree("built")
    run("pack", "store.db", "-o", "b.tlc")
    for capture in "a.tlc", "b.tlc":
        assert [ask(question[0], capture, *question[1:]) for question in questions] == expected
        assert [rows_of(capture, view) for view in VIEWS] == views


@pytest.mark.parametrize("seed", range(6))
def test_filters_cut_it_down(seed):
    dice = random.Random(seed)
    source = save(random_trace(dice, programs.compile_c("shop"), 300).file())
    chosen = (*random_filter(dice), "--event", "loads")
    run("pack", source, "-o", "a.tlc", *chosen)
    assert counts("a.tlc", "address") == counts(source, "address", *chosen)
    assert [event["name"] for event in trace_info("a.tlc")["events"]] == ["loads"]


def test_nothing_is_written_if_nothing_passes():
    assert "no sample passes" in run("pack", save(pw.simple().file()), "-o", "a.tlc", "--pid", 9,
                                     status=1).stderr
    assert not Path("a.tlc").exists()


def test_counts_logs_and_several_traces():
    save("1000,,cycles,5,100.00,,\n<not supported>,,instructions,0,100.00,,\n", "up/stat.csv")
    save("kernel: perf: interrupt took too long (3130 > 2500), lowering\n", "up/dmesg.log")
    save(pw.simple(9).file(), "up/perf.data")
    run("pack", "up", "-o", "a.tlc")
    assert [rows_of("a.tlc", view) for view in VIEWS] == [rows_of("up", view) for view in VIEWS]
    assert len(rows_of("a.tlc", "counters")) == 2 and rows_of("a.tlc", "logs")
    run("pack", "up", "-o", "b.tlc", "--trace", "perf.data")
    assert trace_info("b.tlc")["samples"] == 9


def split_capture():
    source = save(random_trace(random.Random(1), programs.compile_c("shop"), 4000).file())
    Path("parts").mkdir()
    run("pack", source, "-o", "parts/p.tlc", "--split", "20K")
    return sorted(Path("parts").iterdir())


def test_a_capture_without_its_end_knows_what_it_can_answer():
    def answerable(source):
        return {row["question"] for row in ask("doctor", source)["questions"] if row["answerable"]}

    assert answerable(split_capture()[1]) == {"hotspots", "hotspots --inclusive", "memory"}
    flat, dice = pw.simple(0), random.Random(1)
    for _ in range(5000):
        flat.sample(0x400000, dice.randrange(10**9))
    run("pack", save(flat.file()), "-o", "flat.tlc", "--split", "8K")
    assert answerable("flat.001.tlc") == {"hotspots"}


def test_parts_open_together_and_alone():
    parts = split_capture()
    assert len(parts) > 3 and all(part.stat().st_size <= 20480 for part in parts)
    assert sum(trace["samples"] for part in parts for trace in ask("info", part)["traces"]) == 4000
    assert not ask("info", parts[1])["complete"]
    parts[0].rename("parts/z (renamed).bin")
    shutil.copy(parts[1], "parts/sent twice")
    assert ask("calltree", "parts") == ask("calltree", "perf.data")
    lost = trace_info(parts[2])["samples"]
    parts[2].unlink()
    assert trace_info("parts")["samples"] == 4000 - lost
    assert "all its parts" in run("verify", "parts", status=3).stdout
    run("pack", "perf.data", "-o", "parts/p.tlc", "--split", "40K", "--force")
    assert "p.002.tlc" in os.listdir("parts") and f"p.{len(parts):03}.tlc" not in os.listdir("parts")
    assert "larger --split" in run("pack", "perf.data", "-o", "x.tlc", "--split", 300, status=1).stderr


def test_damage_costs_only_its_segment():
    content, dice = b"".join(part.read_bytes() for part in split_capture()), random.Random(2)
    segments = list(capturefile.segments(content))
    for start, end, tables in segments:
        at = dice.randrange(start, end - 2)
        for damaged in patched(content, at, bytes([content[at] ^ 8])), content[:at] + content[at + 2:]:
            save(damaged, "bad.tlc")
            verdict = ask("verify", "bad.tlc", status=3)
            assert verdict["samples"] == 4000 - len(tables.get("sample", {}).get("time", []))
            assert verdict["faults"][0]["offset"] == start
    save(content[:segments[3][0] + 99], "cut.tlc")
    run("repair", "cut.tlc", "-o", "mended.tlc")
    verdict = ask("verify", "mended.tlc")
    assert (verdict["sound"], verdict["complete"]) == (True, False)
    assert counts("mended.tlc", "function") == counts("cut.tlc", "function")


def test_the_specification_is_enough_for_another_reader():
    run("pack", save(pw.simple(50).file()), "-o", "a.tlc")
    found = []
    for _, _, tables in capturefile.segments(Path("a.tlc").read_bytes()):
        samples = tables.get("sample", {"time": [], "stack": []})
        for time, stack in zip(samples["time"], samples["stack"]):
            location = tables["stack"]["location"][stack - 1]
            module = tables["module"]["name"][tables["location"]["module"][location - 1] - 1]
            found.append((time / 1e9, module.rstrip(b"\0").decode()))
    assert found == sql("perf.data", "SELECT time, module FROM samples")


def test_newer_versions():
    run("pack", save(pw.simple(50).file()), "-o", "a.tlc")
    content = Path("a.tlc").read_bytes()

    def add_unknown(tables):
        return {"novelty": {"x": [1, 2]}, **{name: {"later": [7] * len(next(iter(columns.values()))),
                                                    **columns} for name, columns in tables.items()}}
    save(capturefile.rewritten(content, add_unknown, version=(1, 9)), "minor.tlc")
    assert ask("calltree", "minor.tlc") == ask("calltree", "perf.data")
    save(capturefile.rewritten(content, version=(2, 0)), "major.tlc")
    assert "version 2.0" in run("info", "major.tlc", status=1).stderr


def test_forged_values_under_a_right_checksum():
    run("pack", save(random_trace(random.Random(3), programs.compile_c("shop"), 40).file()), "-o", "a.tlc")
    dice = random.Random(4)

    def forge(tables):
        for _ in range(bool(tables)):
            column = dice.choice(list(dice.choice(list(tables.values())).values()))
            column[dice.randrange(len(column))] = dice.choice(
                [b"", b"x"] if isinstance(column[0], bytes) else [0, 1, 3, 999, 2**31, 2**63, 2**64 - 1])
        return tables
    for _ in range(60):
        save(capturefile.rewritten(Path("a.tlc").read_bytes(), forge), "forged.tlc")
        run("import", "forged.tlc", "-o", "s.db", "--force", "--symbols", "shop", status=(0, 1))
        run("calltree", "forged.tlc", "--inline", status=(0, 1))


def test_redaction():
    program = programs.compile_c("secret-folder/shop")
    trace = programs.shop_trace(program)
    trace.features[11] = trace.pack("I", 1) + trace.string("--password=secret")
    trace.mmap(10, 0x5000, 0x1000, "//anon")
    trace.sample(0x5004)
    save(trace.file()[:-3], "secret-upload/perf.data")
    save("5000 10 JS:run ^/home/secret user/app.js:1\n", "secret-upload/perf-10.map")
    save("secret words\n", "secret-upload/run.log")
    assert "Kept:" in run("pack", "secret-upload", "-o", "a.tlc", "--redact").stdout
    everything = run("dump", "a.tlc", "--format", "json").stdout
    assert "secret" not in everything and "customer-7" not in everything
    assert not {"listing", "log", "mark"} & {json.loads(line)["type"] for line in everything.splitlines()}
    assert counts("a.tlc", "function", "--inline") == {"tax": 60, "price": 40, "JS:run ^app.js:1": 1}


def trace_of(*names):
    """Each event has one sample more than the one before."""
    trace = pw.Trace(*(pw.Event(name) for name in names))
    for event in range(len(names)):
        for _ in range(event + 1):
            trace.sample(0x5000, event=event)
    return trace.file()


def test_pack_chooses_as_questions_do():
    save(trace_of("cycles"), "perf.data")
    save(trace_of("branches", "cycles:u", "cycles:k"), "old/perf.data")
    run("import", "perf.data", "old/perf.data", "-o", "s.db")

    def packed(*choice):
        run("pack", "s.db", "-o", "a.tlc", "--force", *choice)
        return [[(e["name"], e["samples"]) for e in t["events"]] for t in ask("info", "a.tlc")["traces"]]
    assert packed("--trace", "perf.data") == [[("cycles", 1)]]
    assert packed("--event", "2") == [[], [("branches", 1)]]
    assert packed("--trace", "old/perf.data", "--event", "4") == [[("cycles:k", 3)]]
    assert "several events" in run("pack", "s.db", "-o", "b.tlc", "--event", "cycles", status=1).stderr
    assert "no event" in run("pack", "s.db", "-o", "b.tlc", "--event", "misses", status=1).stderr


CUT_NAMES = {
    "JS:*load ../../secret/app/load.js:3": "JS:*load load.js:3",
    "JS:~save ~/secret/save.js:9": "JS:~save save.js:9",
    "py::run:secret/jobs/run.py": "py::run:run.py",
    "JS:*mail file:///srv/secret/mail.js:1": "JS:*mail file:mail.js:1",
    "JS:*go C:\\secret\\go.js:1": "JS:*go go.js:1",
    "eval secret\\lib\\a.TS:2": "eval a.TS:2",
    "JS:^x node_modules/@secret/x/index.mjs:1:2": "JS:^x index.mjs:1:2",
    "in secret/libz.so.1": "in libz.so.1",
    "JS:*f ~secret/f:1": "JS:*f f:1",
    "JS:*g https://secret.example/g": "JS:*g https:g",
    "cd /secret/": "cd ",
    "uprobe/path=/secret/sh,offset=1/": "uprobe/path=sh,offset=1/"}
WHOLE_NAMES = [
    "RegExp:^/api/v[0-9]+/orders", "java/util/HashMap::put", "operator/", "a::operator/=", "operator /(int)",
    "f<(8)/(2)>", "ibs_op//p", "cpu/event=0x3c,name=x/u", "net/http.(*conn).serve", "github.com/acme/pkg.Run",
    "Ljava/io/File;::read", "kworker/0:1", "p-core/CPU_CLK_UNHALTED.THREAD", "a / b", "JS:~run app.js:1"]


def test_redaction_cuts_directories_and_nothing_else():
    names = [*CUT_NAMES, *WHOLE_NAMES]
    trace = pw.Trace(pw.Event("/secret/probe"))
    trace.mmap(10, 0x5000, 0x1000, "//anon")
    for i in range(len(names)):
        trace.sample(0x5000 + 16 * i, pid=10)
    save(trace.file(), "upload/perf.data")
    save("".join(f"{0x5000 + 16 * i:x} 10 {name}\n" for i, name in enumerate(names)), "upload/perf-10.map")
    assert set(counts("upload", "function")) == set(names)
    run("pack", "upload", "-o", "a.tlc", "--redact")
    assert set(counts("a.tlc", "function")) == {*CUT_NAMES.values(), *WHOLE_NAMES}
    assert ask("hotspots", "a.tlc")["event"] == "probe"


def test_a_capture_keeps_stacks_that_wait_for_a_binary():
    program = programs.compile_c("app", programs.SNAPSHOT, ("-O2",))
    run("pack", save(programs.snapshot_trace(program, "/gone/app").file()), "-o", "a.tlc")
    assert ask("calltree", "a.tlc")["cut_stacks"]["binary"] == 1
    assert ask("calltree", "a.tlc", "--symbols", program)["roots"][0]["function"] == "_start"


@pytest.mark.parametrize("name", ["capture-1.0.tlc", "store-1.db"])
def test_what_earlier_versions_wrote_still_opens(name):
    expected = json.loads((TESTDATA / "golden/answers.json").read_text())
    for question, answer in expected.items():
        words = question.split()
        now = ask(words[0], TESTDATA / "golden" / name, *words[1:])
        assert [[row[key] for key in answer["keys"]] for row in now.get("functions", [now])[0]["rows"]
                ] == answer["rows"]
    run("verify", TESTDATA / "golden" / name)


def test_verify_other_formats():
    trace = pw.simple()
    start = trace.sample_extents()[100][0]
    run("import", save(trace.file()), "-o", "store.db")
    assert ask("verify", "perf.data")["complete"] and ask("verify", "store.db")["complete"]
    save(patched(trace.file(), start, b"\xff" * 30))
    assert [fault["offset"] for fault in ask("verify", "perf.data", status=3)["faults"]] == [start]
    with closing(sqlite3.connect("store.db")) as db, db:
        db.execute("UPDATE sample SET stack_id = 9999 WHERE id = 5")
    run("verify", "store.db", status=3)
    run("verify", save(bytes(range(256)), "noise"), status=1)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("form", ["plain", "compressed", "pipe"])
def test_repair_keeps_every_readable_sample(order, form):
    trace = pw.simple(300, pw.Event(fields=pw.USUAL | pw.RAW), pw.Event("b"), order=order)
    content = trace.pipe() if form == "pipe" else trace.file(81 if form == "compressed" else None)
    if form == "plain":
        content = patched(content, trace.sample_extents()[9][0] + 56, struct.pack("Q", 2**40 + 2**20))
        content = patched(content, trace.sample_extents()[50][0], bytes(20))
    damaged = save(content[:len(content) * 2 // 3])
    run("repair", damaged, "-o", "mended.data")
    assert ask("verify", "mended.data")["sound"]
    assert ask("calltree", "mended.data")["roots"] == ask("calltree", damaged)["roots"] != []
    run("repair", damaged, "-o", damaged, "--force", status=1)
    run("pack", ".", "-o", damaged, "--force", status=1)


def test_dump():
    trace = pw.simple(20)
    extents = trace.sample_extents()
    save(patched(trace.file(), extents[5][0], bytes(8)))

    def records(source, *options):
        return list(map(json.loads, run("dump", source, "--format", "json", *options).stdout.splitlines()))
    assert [(record["offset"], record["type"]) for record in records(
        "perf.data", "--from", hex(extents[4][0]), "--limit", 3)] == [
        (extents[4][0], "sample"), (extents[5][0], "damage"), (extents[6][0], "sample")]
    assert "path=/nowhere/libx.so" in run("dump", "perf.data", "--type", "MMAP2").stdout
    run("pack", "perf.data", "-o", "a.tlc")
    run("import", "perf.data", "-o", "a.db")
    assert [len(records(source, "--type", "sample")) for source in ("perf.data", "a.tlc", "a.db")] == [19] * 3


def test_stacks_are_written_level_by_level():
    trace = random_trace(random.Random(1), programs.compile_c("built/shop"), 300)
    run("pack", save(trace.file()), "-o", "a.tlc")
    (stacks,) = (tables["stack"] for *_, tables in capturefile.segments(Path("a.tlc").read_bytes())
                 if "stack" in tables)
    nodes = list(zip(stacks["parent"], stacks["location"]))
    assert nodes == sorted(nodes) and len(set(stacks["parent"])) > 100
