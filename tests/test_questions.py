"""From a hot function to its cause: call trees, source, diffs, timelines and exports."""
import json
import os
import random
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import perfwriter as pw
from support.command import ask, counts, run, save
from support.programs import SHOP, compile_c, shop_trace, tool


@pytest.fixture
def shop():
    program = compile_c("built/shop")
    save(shop_trace(program).file())
    return program


def tree(*options):
    def shape(nodes):
        return {(node["function"], node["total_samples"]): shape(node["children"]) for node in nodes}
    return shape(ask("calltree", "perf.data", *options)["roots"])


def test_call_tree(shop):
    assert tree() == {("main", 100): {("order", 60): {("price", 60): {}},
                                      ("refund", 40): {("price", 40): {}}}}
    assert tree("--callers") == {("price", 100): {("order", 60): {("main", 60): {}},
                                                  ("refund", 40): {("main", 40): {}}}}
    assert tree("--focus", "order", "--inline") == {("order", 60): {("price", 60): {("tax", 60): {}}}}
    assert tree("--focus", "refu", "--callers") == {("refund", 40): {("main", 40): {}}}
    assert tree("--min-percent", 50) == {("main", 100): {("order", 60): {("price", 60): {}}}}
    assert re.search(r"├─ order\n.*│  price\n.*└─ refund", run("calltree", "perf.data").stdout)
    assert "pick one" in run("calltree", "perf.data", "--focus", "r", status=1).stderr


def test_lines_and_files(shop):
    assert counts("perf.data", "line") == {5: 60, 8: 40}
    assert counts("perf.data", "file") == {f"{shop}.c": 100}
    assert counts("perf.data", "line", "--inline", "--inclusive", field="total_samples")[11] == 60


def test_annotate_from_a_store_alone(shop):
    run("import", "perf.data", "-o", "store.db")
    from_trace = ask("annotate", "perf.data", "price")
    shutil.rmtree("built")
    assert ask("annotate", "store.db", "price") == from_trace
    rows = from_trace["functions"][0]["rows"]
    (hottest,) = (row for row in rows if row["samples"] == 60)
    assert (hottest["source"], hottest["inlined"], hottest["hot_loop"], hottest["percent"]) == (
        SHOP.splitlines()[4], "tax", True, 60)
    assert not rows[0]["hot_loop"]
    assert [row["target"] for row in rows if row["target"]] == ["puts@plt"]


def test_moved_sources_and_only_sources(shop):
    shutil.move("built/shop.c", "moved.c")
    run("import", "perf.data", "-o", "store.db")
    assert "--source-map" in run("annotate", "store.db", "price").stdout
    save(Path("moved.c").read_text().replace("\n", "\r\n"), "new/shop.c")
    for source in "perf.data", "store.db":
        assert "return x * 7 ^ x >> 3;\n" in run("annotate", source, "price", "--source-map",
                                                 f"{shop.parent}=new").stdout
    Path("built/shop.c").symlink_to(save("secret\n" * 20, "password").resolve())
    assert "secret" not in run("annotate", "perf.data", "price").stdout


def test_source_that_was_edited_since_is_not_shown(shop):
    os.utime(shop, (0, 0))
    assert "newer than the binary" in run("annotate", "perf.data", "price").stdout
    assert "x * 7" in run("annotate", "perf.data", "price", "--source-map", "/=/").stdout


def test_annotate_says_what_is_missing(shop):
    assert "code of main itself" in run("annotate", "perf.data", "main", status=1).stderr
    tool("objcopy", "--only-keep-debug", shop, "shop.debug")
    shop.unlink()
    message = run("annotate", "perf.data", "price", "--symbols", "shop.debug", status=1).stderr
    assert "0123456789abcdef" in message and "--symbols" in message


def test_diff_across_a_rebuild(shop):
    rebuilt = compile_c("built/shop2", "int pad[999] = { 1 };\n" + SHOP, build_id=b"next")
    save(shop_trace(rebuilt, 200, 800, build_id=b"next").file(), "after.data")
    save(shop_trace(rebuilt, 56, 44, build_id=b"next").file(), "alike.data")

    def changes(after):
        return {row["function"]: (round(row["before"]), round(row["after"]), row["significant"])
                for row in ask("diff", "perf.data", after, "--inline")["rows"]}
    assert changes("after.data") == {"tax": (60, 20, True), "price": (40, 80, True)}
    assert changes("alike.data") == {"tax": (60, 56, False), "price": (40, 44, False)}
    run("diff", "perf.data", "after.data", "--inline", "--fail-above", 39, status=3)
    run("diff", "perf.data", "after.data", "--inline", "--fail-above", 41)
    run("diff", "perf.data", "alike.data", "--inline", "--fail-above", 0)


def test_diff_is_not_fooled_by_many_rows():
    dice = random.Random(3)
    for name in "a", "b":
        trace = pw.simple(0)
        for i in range(5000):
            trace.sample(0x400000 + int(dice.paretovariate(0.5)) % 300, i)
        save(trace.file(), name)
    rows = ask("diff", "a", "b", "--by", "address", "--limit", 0)["rows"]
    assert len(rows) > 200 and not any(row["significant"] for row in rows)


def test_timeline(shop):
    trace = shop_trace(shop)
    trace.side_band(2, trace.pack("QQ", 100, 7), 85 * 10**7)
    answer = ask("timeline", save(trace.file()), "--buckets", 5, "--inline")
    assert {row["tid"]: row["activity"] for row in answer["rows"]} == {
        10: [20, 20, 20, 0, 0], 11: [0, 0, 0, 20, 20]}
    assert [(phase["function"], phase["samples"]) for phase in answer["phases"]] == [
        ("tax", 60), ("price", 40)]
    assert answer["lost"] == [0, 0, 0, 0, 7]
    assert re.search(r"███ .*\n   ██ .*\n    L", run("timeline", "perf.data", "--buckets", 5).stdout)


def test_all_events_with_rates_only_where_they_follow():
    trace = pw.simple(0, pw.Event("cycles"), pw.Event("instructions", config=1))
    for i in range(900):
        trace.sample(0x400000, i, event=i % 3 > 0)
    trace.sample(0x700000, event=0)
    trace.sample(0x700000, event=1)
    app, library = ask("hotspots", save(trace.file()), "--event", "all", "--by", "module")["rows"]
    assert (app["cycles.samples"], app["instructions.samples"], app["ipc"]) == (300, 600, 2)
    assert library["ipc"] is None


def test_folded_speedscope_and_svg(shop):
    assert run("export", "perf.data", "--to", "folded").stdout == (
        "shop;main;order;order;price 60000\nshop;main;refund;price 40000\n")
    profile = json.loads(run("export", "perf.data", "--to", "speedscope", "--weight", "samples").stdout)
    names = [frame["name"] for frame in profile["shared"]["frames"]]
    assert [([names[i] for i in thread["samples"][0]], thread["weights"])
            for thread in profile["profiles"]] == [
        (["main", "order", "order", "price"], [60]), (["main", "refund", "price"], [40])]
    picture = ElementTree.fromstring(run("export", "perf.data", "--to", "svg").stdout)
    assert "refund: 40.00%, 40 samples" in [title.text for title in picture.findall(".//{*}title")]


def test_perf_script(shop):
    samples = run("export", "perf.data", "--to", "perf-script").stdout.split("\n\n")
    assert len(samples) == 101
    assert re.fullmatch(r"shop +10/11 \[001\] 1000.990000: +1000 cycles:"
                        r"(\n\t +\w+ (price|refund|main) \(shop\)){3}", samples[99])


def test_the_real_pprof_reads_it(shop, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp() / "go"))
    run("export", "perf.data", "--to", "pprof", "-o", "p.pb.gz", "--weight", "samples")
    top = tool("go", "tool", "pprof", "-top", "-lines", "p.pb.gz")
    assert re.search(r"60 60.00% .* tax .*shop.c:5 \(inline\)\n", top) and re.search(r"100 +100% +main ", top)
    run("export", "perf.data", "--to", "folded", "-o", "p.pb.gz", status=1)
    run("export", "perf.data", "--to", "folded", "-o", "perf.data", "--force", status=1)


@pytest.mark.parametrize("to", ["folded", "perf-script", "svg"])
def test_names_cannot_break_a_format(to):
    trace = pw.Trace()
    trace.comm(10, "a;b\n<c> 7")
    trace.mmap(10, 0x5000, 0x1000, "//anon")
    trace.sample(0x5004)
    save(trace.file(), "upload/perf.data")
    save("5000 10 <x>;\x1b\a 12\n", "upload/perf-10.map")
    out = run("export", "upload", "--to", to).stdout
    assert "\a" not in out
    if to == "svg":
        assert not ElementTree.fromstring(out).findall(".//{*}x")
    else:
        assert re.fullmatch({"folded": r"[^ ;\n]+;[^ ;\n]+ 1000\n",
                             "perf-script": r"\S+  10/10 .*\n\t.*\n\n"}[to], out)


def test_no_names_are_missed_where_none_are_shown():
    assert "no source line" not in run("hotspots", save(pw.simple().file()), "--by", "cpu", "--inline").stdout


def test_an_empty_selection_is_said_to_be_empty():
    for question in ("hotspots", "calltree", "timeline", "symbols"):
        done = run(question, save(pw.simple().file()), "--pid", 999)
        assert "No sample passes the filters." in done.stdout and "cannot select" not in done.stderr


def test_a_clock_without_periods_gives_no_amount():
    text = "app 10 1.000001: cpu-clock:\n\t1234 work (/bin/app)\n\n" * 3
    assert "cpu-clock: 3 samples, without periods" in run("hotspots", save(text)).stdout
