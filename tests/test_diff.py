"""diff of costs, and of counted runs."""
import json
import random

import pytest

from support import perfwriter as pw
from support.command import ask, run, save


def recording(name, samples, period=10**6, event=pw.Event("cpu-clock", type=1), cut=0):
    trace = pw.Trace(event)
    for n, (module, count) in enumerate(samples.items(), 1):
        trace.mmap(10, n << 20, 0x1000, f"/nowhere/{module}")
        for _ in range(count):
            trace.sample(n << 20, period=period)
    return save(trace.file()[:-cut or None], name)


def costs(before, after, *options):
    rows = ask("diff", before, after, "--by", "module", "--absolute", *options)["rows"]
    return {row["module"]: row for row in rows}


def test_only_what_got_slower_is_blamed():
    sides = recording("a", {"same": 400, "slow": 400}), recording("b", {"same": 410, "slow": 1200})
    rows = costs(*sides)
    assert [(name, row["verdict"], row["before_seconds"], row["after_seconds"], row["growth_percent"])
            for name, row in rows.items()] == [
        ("slow", "more", 0.4, 1.2, 200), ("same", "noise", 0.4, 0.41, 2.5)]
    assert "2 of 2 shares" in run("diff", *sides).stdout and "--absolute" in run("diff", *sides).stdout
    assert "200.0%" in run("diff", *sides, "--absolute", "--fail-above", 150, status=3).stderr
    run("diff", *sides, "--absolute", "--fail-above", 250)
    run("diff", *reversed(sides), "--absolute", "--fail-above", 0)
    run("diff", *sides, "--fail-above", 150, status=2)


def test_what_is_new_exceeds_any_limit():
    sides = recording("a", {"app": 100}), recording("b", {"app": 100, "lib": 40})
    assert (costs(*sides)["lib"]["verdict"], costs(*sides)["lib"]["growth_percent"]) == ("new", None)
    run("diff", *sides, "--absolute", "--fail-above", 9999, status=3)


def test_sampling_rates_may_differ():
    chance = random.Random(16)

    def drawn(mean):
        return {f"m{n}": sum(chance.random() < mean / 2000 for _ in range(2000)) for n in range(20)}
    before = recording("a", drawn(0.5), period=10**8)
    assert not any(row["significant"] for row in costs(before, recording("b", drawn(50))).values())


def test_a_few_samples_of_a_short_run_are_no_change_from_a_long_one():
    sides = recording("a", {"app": 20000}), recording("b", {"app": 360, "rare": 1, "new": 39})
    rows = ask("diff", *sides, "--by", "module")["rows"]
    assert {row["module"]: row["verdict"] for row in rows} == {"app": "less", "new": "new", "rare": "noise"}


def totals(source, key, column):
    return {row[column]: row["after"]
            for row in ask("diff", source, source, "--inclusive", "--by", key)["rows"]}


def test_joined_rows_count_each_sample_once():
    stacks = save("main;f.part.0 30\nmain;f.isra.0 20\nmain;f.part.0;f.cold 10\nmain 40\n", "a.folded")
    assert totals(stacks, "function", "function") == {"main": 100, "f": 60}
    trace = pw.Trace(pw.Event("cpu-clock", pw.USUAL | pw.CALLCHAIN, type=1))
    trace.mmap(10, 1 << 20, 0x1000, "/nowhere/app")
    for tid in range(11, 15):
        trace.comm(10, "pool", tid=tid)
        trace.sample((1 << 20) + tid, 5, tid=tid, callers=[(1 << 20) + 32 + tid // 2])
    source = save(trace.file())
    assert totals(source, "function", "function") == {"[unnamed]": 100}
    assert totals(source, "thread", "comm") == totals(source, "function,thread", "comm") == {"pool": 100}


def test_files_of_one_base_name_are_one_row():
    frames = [{"name": name, "file": f"{name}/util.c", "line": 1} for name in "ab"]
    profile = {"type": "sampled", "unit": "none", "samples": [[0], [1], [0, 1]], "weights": [30, 30, 40]}
    source = save(json.dumps({"$schema": "https://www.speedscope.app/file-format-schema.json",
                              "shared": {"frames": frames}, "profiles": [profile]}), "a.json")
    assert list(totals(source, "file", "file").values()) == [100]


def test_a_warning_names_its_side():
    few, many = recording("few", {"app": 5}), recording("many", {"app": 500})
    for sides in ((few, many), (many, few)):
        (warning,) = [line for line in run("diff", *sides).stderr.splitlines() if "too few" in line]
        assert warning.startswith("warning: few: ")


def test_costs_need_one_unit():
    cycles = recording("a", {"app": 100}, event=pw.Event())
    assert "cannot compare" in run("diff", cycles, recording("b", {"app": 9}), "--absolute", status=1).stderr
    row = costs(cycles, recording("c", {"app": 300}, event=pw.Event()))["app"]
    assert (row["before_seconds"], row["after_period"], row["significant"]) == (None, 3 * 10**8, True)


def test_a_cut_recording_does_not_make_the_other_look_slow():
    whole, cut = recording("a", {"app": 1000}), recording("b", {"app": 1000}, cut=50000)
    for sides in ((whole, cut), (cut, whole)):
        assert (costs(*sides)["app"]["significant"], costs(*sides)["app"]["verdict"]) == (None, "unsure")
        assert "b lacks samples" in run("diff", *sides, "--absolute", "--fail-above", 1).stderr


def stat(name, lines, seconds="1.000", runs=""):
    return save(f" Performance counter stats for './app'{runs}:\n\n" + "\n".join(lines)
                + f"\n\n {seconds} seconds time elapsed\n", name)


def counted(*words):
    answer = ask("diff", *words)
    return {row["event"]: row for row in answer["rows"] + answer["ratios"]}


def test_counts_of_single_runs():
    before = stat("a", ["500.00 msec task-clock", "1,000 cpu-cycles", "2,000 instructions (50.00%)",
                        "<not counted> branches", "7 page-faults"])
    after = stat("b", ["1,000,000,000 task-clock", "2,000 cycles", "2,000 instructions", "9 branches"], "2.000")
    rows = counted(before, after)
    assert {name: (row["before"], row["after"], row["growth_percent"], row["per_second_growth_percent"])
            for name, row in rows.items()} == {
        "elapsed": (1, 2, 100, None), "task-clock": (0.5, 1, 100, 0), "cycles": (1000, 2000, 100, 0),
        "instructions": (2000, 2000, 0, -50), "branches": (None, 9, None, None),
        "page-faults": (7, None, None, None), "instructions per cycle": (2, 1, -50, None)}
    assert {row["significant"] for row in rows.values()} == {None}
    assert [rows[name]["note"] for name in ("instructions", "branches", "page-faults")] == [
        "before: scaled up from 50% of the time", "before: not counted", "after: not recorded"]
    run("diff", before, after, "--fail-above", 50, status=3)
    run("diff", before, after, "--fail-above", 50, "--event", "instructions")
    assert "totals" in run("diff", before, after, "--cpu", 0, status=1).stderr


def test_other_modifiers_are_not_compared():
    sides = (stat(name, [f"100 cycles{mode}", f"200 instructions{mode}"])
             for name, mode in (("a", ""), ("b", ":u")))
    assert [name for name, row in counted(*sides).items() if row["growth_percent"] is not None] == ["elapsed"]


def test_counts_and_samples_do_not_compare():
    sides = stat("a", ["100 cycles"]), recording("b", {"app": 9})
    for order in (sides, sides[::-1]):
        assert "two runs of `perf stat`" in run("diff", *order, status=1).stderr


@pytest.mark.parametrize("layout", [
    "{0} cycles # 1.0 GHz ( +-  {1}.50% )  (80.00%)", "{0} cycles ( +-{1},50% )",
    "{0},,cycles,{1}.50%,99,80.00,,",
    "{0},,cycles,{1},50%,99,80,00,,", "{0};;cycles;{1},50%;99;80,00;;",
    '{{"counter-value" : "{0}.000000", "event" : "cycles", "variance" : {1}.50, "pcnt-running" : 80.00}}'])
def test_the_variance_of_repeated_runs(layout):
    for percent, significant in ((0, True), (5, None), (30, False)):
        before, after = (save(layout.format(count, percent) + "\n", str(count)) for count in (10000, 15000))
        run("pack", before, "-o", "before.tlc", "--force")
        assert counted("before.tlc", after)["cycles"]["significant"] is significant
        run("diff", before, after, "--fail-above", 10, status=0 if significant is False else 3)


@pytest.mark.parametrize("runs, threshold", [(2, 9.925), (3, 4.604), (6, 3.169), (16, 2.750)])
def test_students_thresholds(runs, threshold):
    """Two-sided at 1%, for 2 * runs - 2 degrees of freedom. A run's deviation is 1000 on both sides."""
    def side(name, count):
        return stat(name, [f"{count} cycles ( +- {1e5 / count / runs**0.5:.6f}% )"], runs=f" ({runs} runs)")
    for margin, significant in ((0.99, False), (1.01, True)):
        after = side("b", round(100000 + margin * threshold * 1000 * 2**0.5))
        row = counted(side("a", 100000), after, "--event", "cycles")["cycles"]
        assert row["significant"] is significant
