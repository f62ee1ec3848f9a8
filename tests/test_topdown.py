"""Shares by the published formulas, and none where the data cannot support them."""
import json
import random
import re
from pathlib import Path

import pytest

from support import tb7writer as tw
from support.command import ask, run, save

LEVEL_1 = ("retiring", "bad_speculation", "frontend_bound", "backend_bound")
ICELAKE = {"topdown-retiring": 20, "topdown-bad-spec": 10, "topdown-fe-bound": 30,
           "topdown-be-bound": 40}
SKYLAKE = {"CPU_CLK_UNHALTED.THREAD": 250, "UOPS_RETIRED.RETIRE_SLOTS": 200, "UOPS_ISSUED.ANY": 260,
           "INT_MISC.RECOVERY_CYCLES": 10, "IDQ_UOPS_NOT_DELIVERED.CORE": 300}
ZEN = {"ls_not_halted_cyc": 125, "ex_ret_ops": 200, "de_src_op_disp.all": 300,
       "de_no_dispatch_per_slot.no_ops_from_frontend": 300,
       "de_no_dispatch_per_slot.backend_stalls": 400}
ARM = {"cpu_cycles": 200, "op_retired": 200, "op_spec": 300, "stall_slot": 700,
       "stall_slot_frontend": 300, "stall_slot_backend": 400}


def counted(*tables):
    lines = (f"{count} {name}\n" for table in tables for name, count in table.items())
    return save("Performance counter stats for 'x':\n" + "".join(lines), "stat.txt")


def metrics(source, *options):
    (core,) = ask("topdown", source, *options)["cores"]
    return core["metrics"]


def refusal(source, *options):
    done = run("topdown", source, *options, status=1)
    assert not done.stdout and not re.search(r"\d%", done.stderr) and "perf stat" in done.stderr
    (core,) = ask("topdown", source, *options, status=1)["cores"]
    assert core["metrics"] is None
    return core["reason"]


@pytest.mark.parametrize("events, model", [
    (ICELAKE, None), ({f"cpu_core/{name}/u": n for name, n in ICELAKE.items()}, None),
    (SKYLAKE, None), ({f"{name.lower()}:u": n for name, n in SKYLAKE.items()}, "haswell"),
    ({**SKYLAKE, "CPU_CLK_UNHALTED.THREAD": 400, "CPU_CLK_UNHALTED.THREAD_ANY": 500}, None),
    ({**SKYLAKE, "CPU_CLK_UNHALTED.THREAD": 400, "CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE": 1,
      "CPU_CLK_UNHALTED.REF_XCLK": 4}, None),
    ({"topdown-total-slots": 100, "topdown-slots-retired": 20, "topdown-slots-issued": 25,
      "topdown-recovery-bubbles": 5, "topdown-fetch-bubbles": 30}, None),
    ({"TOPDOWN.SLOTS_P": 100, "UOPS_RETIRED.SLOTS": 20, "IDQ_BUBBLES.CORE": 32,
      "INT_MISC.UOP_DROPPING": 2, "TOPDOWN.BACKEND_BOUND_SLOTS": 40}, None),
    ({"cycles": 20, "TOPDOWN_RETIRING.ALL": 20, "TOPDOWN_FE_BOUND.ALL": 30,
      "TOPDOWN_BE_BOUND.ALL": 40}, "gracemont"),
    (ZEN, "zen5"), (ARM, "neoverse-n2-r0p3"),
    ({**ARM, "stall_slot": 900, "stall_slot_frontend": 500}, "neoverse-n2")])
def test_level_1(events, model):
    shares = metrics(counted(events), *(["--cpu-model", model] if model else []))
    assert [shares[name] for name in LEVEL_1] == pytest.approx([20, 10, 30, 40])


def test_repeats_are_not_added():
    assert metrics(counted(SKYLAKE, {"UOPS_ISSUED.ANY": 260}))["bad_speculation"] == 10


def test_deeper_nodes_and_the_bottleneck():
    counted(ICELAKE, {"topdown-mem-bound": 30, "cycles": 50, "cycle_activity.stalls_l3_miss": 20})
    shares = metrics("stat.txt")
    assert (shares["core_bound"], shares["dram_bound"], shares["l1_bound"]) == (10, 40, None)
    text = run("topdown", "stat.txt").stdout
    assert re.search("DRAM bound .* bottleneck", text) and re.search("L1 bound .* unavail", text)


@pytest.mark.parametrize("events, why", [
    ({**ICELAKE, "topdown-fe-bound": "<not counted>"}, "not counted: slots, topdown-fe-bound"),
    ({name: 99 * (name == "topdown-retiring") for name in ICELAKE}, "empty counters"),
    (dict.fromkeys(ICELAKE, 0), "are zero"), ({**SKYLAKE, "UOPS_ISSUED.ANY": 0}, "never issued"),
    ({**dict.fromkeys(SKYLAKE, 0), "CPU_CLK_UNHALTED.THREAD": 9}, "nothing retired"),
    ({**SKYLAKE, "IDQ_UOPS_NOT_DELIVERED.CORE": 900}, "below zero"),
    (ZEN, "--cpu-model"), ({"cycles": 5}, "none of the top-down events")])
def test_refusals(events, why):
    assert why in refusal(counted(events))


def test_intervals():
    lines = [f"{second}.000000001 {count * (second if 'be-' in name else 1)} {name}\n"
             for second in (1, 2, 3) for name, count in ICELAKE.items()]
    answer = ask("topdown", save("".join(lines[:-2])), "--by", "interval")
    assert [round(row["backend_bound"]) for row in answer["rows"]] == [40, 57]
    assert answer["cores"][0]["metrics"]["backend_bound"] == pytest.approx(50)


def sampled(times, **changes):
    events = {**SKYLAKE, "INST_RETIRED.ANY": 125, **changes}
    dump = tw.simple(0, *[(name, 1000, 0, None) for name in events])
    for event, count in enumerate(events.values()):
        for i in range(int(count * times)):
            dump.sample(0x400000, i, event)
    dump.sample(0x400010)
    return save(dump.file())


def test_samples_carry_an_uncertainty():
    answer = ask("topdown", sampled(16), "--by", "function")
    (core,), (hot, cold) = answer["cores"], answer["rows"]
    assert core["model"] == "haswell" and core["metrics"]["retiring"] == pytest.approx(20, 0.01)
    assert core["uncertainty"]["retiring"] == pytest.approx(1.96 * 20 * (1 / 3200 + 1 / 4000)**0.5,
                                                            0.02)
    assert (hot["cpi"], hot["backend_bound"]) == pytest.approx((2, 40))
    assert (cold["cpi"], cold["retiring"]) == (None, None)


def test_the_idle_task_is_left_out_unless_it_is_asked_for():
    dump = tw.simple(0, *[(name, 1000, 0, None) for name in SKYLAKE])
    idle = {**SKYLAKE, "IDQ_UOPS_NOT_DELIVERED.CORE": 600}
    for pid, counts in ((10, SKYLAKE), (0, idle)):
        for event, count in enumerate(counts.values()):
            for i in range(count * 16):
                dump.sample(0x400000, i, event, pid=pid, tid=pid)
    (core,) = ask("topdown", save(dump.file()))["cores"]
    assert core["metrics"]["frontend_bound"] == pytest.approx(30)
    assert "The idle task is left out (21,120 of 37,440 samples); --idle includes it." in core["notes"]
    assert metrics("perf.data", "--idle")["frontend_bound"] == pytest.approx(45)
    assert metrics("perf.data", "--pid", 0)["frontend_bound"] == pytest.approx(60)
    assert re.search("topdown +yes", run("doctor", "perf.data").stdout)
    run("report", "perf.data", "-o", "report.html")
    assert "Backend bound (40% of slots)" in Path("report.html").read_text()


def test_few_samples_refuse_but_a_rare_event_does_not():
    assert "too few samples" in refusal(sampled(0.1))
    (core,) = ask("topdown", sampled(16, **{"IDQ_UOPS_NOT_DELIVERED.CORE": 0}))["cores"]
    assert core["metrics"]["frontend_bound"] == 0 < core["uncertainty"]["frontend_bound"]


@pytest.mark.parametrize("content", [
    {"Metrics": [{"MetricName": "Divider", "ParentCategory": "Core_Bound", "Formula":
                  "100 * ( a / b if smt else a / b / 2 )",
                  "Events": [{"Name": "ARITH.DIV:c1", "Alias": "a"},
                             {"Name": "CPU_CLK_UNHALTED.THREAD", "Alias": "b"}],
                  "Constants": [{"Name": "HYPERTHREADING_ON", "Alias": "smt"}]}]},
    [{"MetricName": "tma_divider", "MetricGroup": "tma_L3_group;tma_core_bound_group",
      "MetricExpr": r"cpu@ARITH.DIV\,cmask\=1@ / tma_clks", "ScaleUnit": "100%"},
     {"MetricName": "tma_clks", "MetricExpr": "2 * cycles"},
     {"MetricName": "loop", "MetricExpr": "loop + 1"}]])
def test_a_vendors_file(content):
    counted(ICELAKE, {"cpu/arith.div,cmask=1/": 10, "cycles": 100})
    save(json.dumps(content).encode("utf-16"), "m.json")
    assert metrics("stat.txt", "--metrics", "m.json")["divider"] == pytest.approx(5)


def test_random_formulas_mean_what_they_do_in_python():
    rng = random.Random(1)

    def formula(depth):
        if not depth:
            return str(rng.randint(1, 9))
        a, b, c = (formula(depth - 1) for _ in range(3))
        return rng.choice([f"{a} + {b}", f"{a} - {b}", f"{a} * {b}", f"({a}) / 7", f"-({a})",
                           f"min({a}, {b})", f"({a} if ({b}) > ({c}) else {c})"])
    formulas = {f"m{i}": formula(3) for i in range(200)}
    save(json.dumps([{"MetricName": n, "MetricExpr": f} for n, f in formulas.items()]), "m.json")
    (core,) = ask("topdown", counted(ICELAKE), "--metrics", "m.json")["cores"]
    assert {metric["name"]: metric["value"] for metric in core["other_metrics"]} == pytest.approx(
        {name: eval(text) for name, text in formulas.items()})


@pytest.mark.parametrize("formula", ["(" * 100_000, "1 +" * 100_000 + "1", "1 if 2", "a b"], ids=len)
def test_a_bad_formula_is_named(formula):
    save(json.dumps([{"MetricName": "odd", "MetricExpr": formula}]), "m.json")
    done = run("topdown", counted(ICELAKE), "--metrics", "m.json", status=1)
    assert "m.json: the formula of" in done.stderr


def test_a_file_on_one_long_line_whose_formulas_name_its_last_metric():
    entries = [{"MetricName": f"m{i}", "MetricExpr": "+".join(["LAST"] * 50)} for i in range(4000)]
    save(json.dumps([*entries, {"MetricName": "last", "MetricExpr": "2"}]), "m.json")
    (core,) = ask("topdown", counted(ICELAKE), "--metrics", "m.json")["cores"]
    assert [metric["value"] for metric in core["other_metrics"]] == [100] * 4000 + [2]
    save("[" + " " * (5 << 20) + '{"MetricName": "far", "MetricExpr": "3"}]', "m.json")
    assert ask("topdown", "stat.txt", "--metrics", "m.json")["cores"][0]["other_metrics"][0]["value"] == 3


def test_a_bad_formula_costs_only_its_own_metric():
    formulas = {"odd": "slots[0]", "uses_odd": "odd + 1", "fine": "2 * slots"}
    save(json.dumps([{"MetricName": n, "MetricExpr": f} for n, f in formulas.items()]), "m.json")
    (core,) = ask("topdown", counted(ICELAKE, {"slots": 100}), "--metrics", "m.json")["cores"]
    assert [(metric["name"], metric["value"]) for metric in core["other_metrics"]] == [("fine", 200)]
    assert any("1 unreadable formula, such as the formula of odd" in note for note in core["notes"])


def test_an_event_is_not_compared_with_itself_under_another_name():
    save(json.dumps([{"MetricName": "mux", "MetricExpr": "CPU_CLK_UNHALTED.THREAD_P / cycles"}]), "m.json")
    for second, values in (({}, []), ({"cpu_clk_unhalted.thread_p": 40}, [0.8])):
        (core,) = ask("topdown", counted(ICELAKE, {"cycles": 50}, second), "--metrics", "m.json")["cores"]
        assert [metric["value"] for metric in core["other_metrics"]] == values


def test_arms_file_names_its_cpu_and_splits_the_stalls():
    save(json.dumps({
        "product_configuration": {"implementer": "0x41", "part_num": "0xd8e", "major_revision": "0",
                                  "minor_revision": "0"},
        "metrics": {"waits": {"formula": "STALL_BACKEND_MEMBOUND / STALL_BACKEND * 100", "title": "Waits",
                              "units": "percent of cycles"},
                    "ipc": {"formula": "OP_RETIRED / CPU_CYCLES", "units": "per cycle"}},
        "methodologies": {"topdown_methodology": {"decision_tree": {"metrics": [
            {"name": "backend_bound", "next_items": ["waits", "A_Group"]}]}}}}), "m.json")
    counted(ARM, {"stall_backend": 80, "stall_backend_membound": 60})
    (core,) = ask("topdown", "stat.txt", "--metrics", "m.json")["cores"]
    assert (core["model"], core["other_metrics"][0]["value"]) == ("neoverse-n3", 1)
    assert core["metrics"] == pytest.approx(dict(zip(LEVEL_1, (20, 10, 30, 40)), waits=75))
    assert "of its parent's stalls" in run("topdown", "stat.txt", "--metrics", "m.json").stdout
    (core,) = ask("topdown", "stat.txt", "--metrics", "m.json", "--cpu-model", "neoverse-n2-r0p3")["cores"]
    assert "waits" not in core["metrics"] and any("another CPU" in note for note in core["notes"])


@pytest.mark.parametrize("other", [
    "cpu/uops_issued.any,edge/", "cpu/uops_issued.any,cmask=1,inv/", "uops_issued.any:edge",
    "uops_issued.any:G", "uops_issued.any:h", "cpu/uops_issued.any,percore/", "arm_dsu_0/cycles/",
    "uncore_imc/uops_issued.any/", "cpu/event=0xe,name=uops_issued.any/k"])
def test_other_events_are_not_taken_for_repeats(other):
    shares = metrics(counted(SKYLAKE, {other: 7}))
    assert [shares[name] for name in LEVEL_1] == pytest.approx([20, 10, 30, 40])


@pytest.mark.parametrize("same", ["cpu/uops_issued.any,cmask=0,period=99/", "UOPS_ISSUED.ANY:ukpp"])
def test_other_spellings_are_repeats(same):
    assert metrics(counted(SKYLAKE, {same: 300}))["bad_speculation"] == pytest.approx(12)


@pytest.mark.parametrize("events, options, why", [
    ({f"armv8_pmuv3_{pmu}/{name}/": n for pmu in (0, 1) for name, n in ARM.items()},
     ["--cpu-model", "neoverse-n3"], "several kinds of core"),
    ({**ICELAKE, "slots": 400}, [], "small part of the slots"),
    ({**ZEN, "ls_not_halted_cyc": 999}, ["--cpu-model", "zen5"], "small part of the slots"),
    ({name + ":k" * ("IDQ" in name): n for name, n in SKYLAKE.items()}, [], "idq_uops")])
def test_counters_that_do_not_belong_together(events, options, why):
    assert why in refusal(counted(events), *options)


def test_an_interval_that_was_not_wholly_counted_is_left_out():
    lines = [f"{second}.000000001 {'<not counted>' if second == 2 and count == 40 else count} {name}"
             for second in (1, 2) for name, count in ICELAKE.items()]
    assert metrics(save("\n".join(lines)), "--time", "0-1")["backend_bound"] == 40
    assert metrics("perf.data")["backend_bound"] == 40
