"""Folded stacks, pprof and speedscope as inputs."""
import gzip
import json
import re
from pathlib import Path

import pytest

from support.command import ask, counts, run, save, trace_info
from support.pprofwriter import profile

FOLDED = "main;parse;read_[k] 30\nmain;parse;next token_[i] 20\nmain;emit 5000000000000\n"
SAVED = {
    "plain": FOLDED, "no last line feed": FOLDED[:-1], "windows": "\ufeff" + FOLDED.replace("\n", "\r\n"),
    "utf-16": FOLDED.encode("utf-16"), "gzipped": gzip.compress(FOLDED.encode()),
    "pasted": f"$ cat out.folded\n# by hand\n\n{FOLDED}",
    "long": FOLDED.replace("main", ";".join(["main"] * 4000)),
}
CPU = profile([("samples", "count"), ("cpu", "nanoseconds")], [
    ([["next", "parse"], "main"], [300, 3 * 10 ** 9], {"thread": "pool", "tid": 7, "user": "ann"}),
    (["next", "main"], [100, 10 ** 9], {"user": "bob"}),
    ([0x1234, "main"], [50, 5 * 10 ** 8], {})], duration=5 * 10 ** 9)
SCOPE = {
    "profiles": [
        {"type": "sampled", "name": "one", "weights": [1.5, 2], "samples": [[0, 1], [0]],
         "unit": "milliseconds"},
        {"type": "evented", "name": "two", "unit": "seconds", "events": [
            {"type": kind, "at": at, "frame": frame}
            for kind, at, frame in [
                ("O", 1, 0), ("O", 2, 1), ("C", 5, 1), ("C", 6, 0), ("O", 9, 1), ("C", 10, 1)]]}],
    "shared": {"frames": [{"name": "main"}, {"name": "caf\u00e9", "file": "a.py", "line": 3}]},
}


def heap(kept=3 << 20):
    return profile([("objects", "count"), ("space", "bytes"), ("delay", "microseconds")], [
        (["grow", "main"], [3, kept, 0], {}), (["lock", "main"], [1, 1 << 20, 2500000], {})], default="space")


def weights(source, key="function", *options):
    return counts(source, key, *options, field="total_period" if "--inclusive" in options else "period")


def said(*words, **options):
    result = run(*words, **options)
    return " ".join((result.stdout + result.stderr).split())


@pytest.mark.parametrize("form", SAVED)
def test_folded_however_it_was_saved(form):
    source = save(SAVED[form], "out")
    assert counts(source, "function") == {"read": 30, "parse": 20, "emit": 5 * 10 ** 12}
    assert weights(source, "function", "--inline")["next token"] == 20
    assert counts(source, "mode")["kernel"] == 30
    assert ask("info", source)["complete"]
    assert ("no line break after line 3" in said("info", source)) == (form == "no last line feed")


def test_folded_pairs_that_are_cut_or_have_fractions_before():
    cut = save("a;b 1 2\na;c 3 4\na;d 5", "cut")
    assert weights(cut) == {"b": 2, "c": 4} and not ask("info", cut)["complete"]
    assert weights(save("a;b 0.5 2\na;c 1 4\n", "halves"), "function", "--event", "before") \
        == {"b": 500000, "c": 1000000}


def test_folded_fractions_pairs_and_unnamed_frames():
    assert weights(save("a;b 0.25\na;c 1\n", "fractions")) == {"b": 250000, "c": 1000000}
    pairs = save("a;b 1 2\na;c 3 0\n", "pairs")
    assert (weights(pairs), weights(pairs, "function", "--event", "before")) == ({"b": 2}, {"b": 1, "c": 3})
    unnamed = save("a;[unknown] 1\na;[libc.so.6] 2\na;pool 7 1\n", "unnamed")
    assert weights(unnamed) == {"[unknown]": 1, "[libc.so.6]": 2, "pool 7": 1}
    assert ask("symbols", unnamed)["named_samples"] == 1
    assert weights(save("a;[net.socket] 1\na;[x.so] 2\n", "brackets"), "module") == {"[unknown]": 1, "x.so": 2}


@pytest.mark.parametrize("text", [FOLDED * 4 + "main;par", FOLDED * 2 + "noise\n" + FOLDED * 2])
def test_folded_damage_keeps_the_rest(text):
    source = save(text, "out")
    assert weights(source)["read"] == 120
    assert not ask("info", source)["complete"]


@pytest.mark.parametrize("text", [
    "Jan  1 12:00:01 host app: a;b 3\n" * 3, "[    1.500000] usb;port 3\n" * 3, "failed; retry 3\n" * 3,
    "cpu;12;13 5\n" * 3, "a;b 1\nsome prose\nmore prose\nand more\n", '{"profiles": [{"name": "a"}]}'])
def test_other_text_is_no_profile(text):
    run("hotspots", save(text, "out"), status=1)


def test_separators_in_counts_are_named():
    assert "plain numbers" in said("hotspots", save("a;b 1,234\na;c 5\n", "out"), status=1)


def test_pprof_of_a_cpu():
    source = save(gzip.compress(CPU), "cpu")
    assert counts(source, "function") == {"parse": 300, "next": 100, "app+0x234": 50}
    assert counts(source, "function", "--inline")["next"] == 400
    assert counts(source, "comm")["pool"] == 300
    rows = ask("hotspots", source, "--by", "field:user")["rows"]
    assert [row["samples"] for row in rows] == [300, 100, 50] and "ann" in rows[0].values()
    assert "450 samples, 4.500 s of CPU time" in said("hotspots", source)
    assert ask("summary", source)["cpus_busy"] == pytest.approx(0.9)
    assert "no times" in said("timeline", source, status=1)
    assert "nothing that leads to its code" in said("annotate", source, "parse", status=1)
    assert ask("hotspots", source, "--by", "field:user")["event"] == "cpu"


@pytest.mark.parametrize("event, amount", [
    ("space", "4.0 MiB"), ("objects", "a count of 4"), ("delay", "2.500 s")])
def test_units_are_the_files(event, amount):
    source = save(heap(), "heap")
    for words in (["hotspots", source], ["calltree", source], ["diff", source, source]):
        text = said(*words, "--event", event)
        assert amount in text and not re.search("CPU|[Ss]amples|sampling", text)
    seconds = ask("hotspots", source, "--event", event)["rows"][0]["seconds"]
    assert seconds == (2.5 if event == "delay" else None)


def test_summed_weights_support_no_statistics():
    before, after = save(heap(), "before"), save(heap(1 << 20), "after")
    rows = ask("diff", before, after)["rows"]
    assert {(row["function"], row["change"], row["significant"]) for row in rows} \
        == {("grow", -25, None), ("lock", 25, None)}
    assert ask("summary", before)["cpu_seconds"] is None and "not time" in said(before)
    assert not ask("doctor", before)["findings"]
    assert "does not say what its weights measure" in said(save(FOLDED, "folded"))
    run("diff", before, "folded", "--absolute", status=1)


def test_negative_values_are_another_event():
    source = save(profile([("cpu", "nanoseconds")], [(["a"], [5], {}), (["b"], [-7], {})]), "delta")
    assert [(e["name"], e["period"]) for e in trace_info(source)["events"]] \
        == [("cpu (positive)", 5), ("cpu (negative)", 7)]


def test_a_cut_pprof_keeps_its_values():
    source = save(CPU[:CPU.index(b"nanoseconds")], "cut")
    assert [event["period"] for event in trace_info(source)["events"]] == [450, 45 * 10 ** 8]
    assert not ask("info", source)["complete"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_speedscope_sampled_and_evented(encoding):
    source = save(json.dumps(SCOPE).encode(encoding), "scope")
    assert weights(source) == {"caf\u00e9": 4001500000, "main": 2002000000}
    assert weights(source, "comm") == {"one": 3500000, "two": 6 * 10 ** 9}
    assert "CPU" not in said("hotspots", source)


def test_a_cut_speedscope_keeps_what_precedes():
    text = json.dumps({"shared": SCOPE["shared"], "profiles": [
        {"unit": "bytes", "samples": [[0], [1], [1]], "weights": [10, 20, 3456]}]})
    source = save(text[:text.index("56")], "cut")
    assert [(e["name"], e["period"]) for e in trace_info(source)["events"]] \
        == [("bytes", 30), ("stacks without weights", 1)]
    assert not ask("info", source)["complete"]


@pytest.mark.parametrize("content", [CPU, heap(), FOLDED, json.dumps(SCOPE)],
                         ids=["cpu", "heap", "folded", "scope"])
def test_it_is_kept_and_exported(content):
    source = save(content, "in")
    want = ask("hotspots", source)
    for name, words in {"db": ["import"], "tlc": ["pack"], "redacted": ["pack", "--redact"],
                        "pprof": ["export", "--to", "pprof"]}.items():
        run(*words, source, "-o", name)
        got = ask("hotspots", name)
        for key in ("event", "unit", "summed"):
            assert got[key] == want[key]
        for options in ([], ["--inline"], ["--inline", "--inclusive"]):
            assert weights(name, "function", *options) == weights(source, "function", *options)
    run("export", source, "--to", "speedscope", "-o", "scope")
    assert (weights("scope"), ask("hotspots", "scope")["unit"]) == (weights(source), want["unit"])


def test_folded_stacks_are_exported_as_they_came():
    run("export", save("a;b 2\na;c 1\n", "in"), "--to", "folded", "-o", "out")
    assert Path("out").read_text() == "a;b 2\na;c 1\n"


def test_dump_does_not_call_a_profile_unreadable():
    source = save(profile([("cpu", "nanoseconds")], [(["f"], [96], {})]), "cpu.pb")
    assert "no records that dump can show" in run("dump", source, status=1).stderr


def test_symbols_count_one_event():
    assert ask("symbols", save(CPU))["samples"] == 450
    heap = profile([("alloc_objects", "count"), ("alloc_space", "bytes")],
                   [(["main"], [1, 900], {}), ([0x1234], [9, 100], {})])
    rows = ask("symbols", save(heap))["rows"]
    assert sum(row["percent"] * row["named_percent"] for row in rows) == pytest.approx(9000)
    assert "by share of alloc_space" in run("symbols", "perf.data").stdout


@pytest.mark.parametrize("option, value", [
    ("--pid", 1), ("--tid", 1), ("--comm", "app"), ("--cpu", 0), ("--mode", "kernel")])
def test_a_filter_on_what_was_not_recorded_says_so(option, value):
    source, reason = save("main;work 5\n"), f"so {option} cannot select"
    for question in ("hotspots", "calltree", "symbols"):
        assert reason in run(question, source, option, value).stderr
    assert reason in run("diff", source, source, option, value, status=1).stderr
