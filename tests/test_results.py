"""VTune result directories."""
import pytest

from support import perfwriter as pw
from support import tb7writer as tw
from support import vtunewriter as vw
from support.command import ask, counts, run, save, sql, trace_info


def test_raw_samples_get_vtunes_names():
    vw.describe("up/deep/r000", [(2, "Careful."), (1, "Started."), (4, "It broke.")], "KVM")
    vw.finalize("up/deep/r000")
    dump = tw.simple(12)
    dump.module(20, 0x400000, 0x1000, "other.exe")
    dump.sample(0x400010, pid=20)
    save(dump.file(), "up/deep/r000/data.0/a.tb7")
    info = trace_info("up")
    assert (info["name"], info["format"], info["samples"]) == ("up/deep/r000", "vtune", 13)
    assert info["properties"]["hypervisor"] == "KVM"
    assert [(e["kind"], e["detail"]) for e in info["evidence"]] == [
        ("collector-warning", "Careful."), ("collector-error", "It broke.")]
    functions = counts("up/deep/r000/result.vtune", "function")
    assert (functions["solve"], functions["app.exe+0x30"], functions["other.exe+0x10"]) == (2, 2, 1)


def test_each_error_of_the_collector_is_evidence_once():
    vw.describe("r", [(2, "Cannot locate debugging information for file `libc.so.6'."),
                      (2, "Cannot locate file `[vdso]'."), (4, "Cannot locate a pre-built driver.")])
    save("9 [1] ERROR perfrun.launcher <> - Messenger::say: [Instrumentation Engine]: first \n",
         "r/log/perfrun-1.log")
    save("<log>" + "".join(f"<msg><description>{text} </description><severity>{severity}</severity></msg>"
                           for text, severity in [("first", "ERROR"), ("aside", "INFO"), ("second", "ERROR")])
         + "</log>", "r/data.0/pinerr.tpsslog")
    assert sorted(e["detail"] for e in trace_info("r")["evidence"] if e["kind"].startswith("collector")) == [
        "Cannot locate a pre-built driver.", "[Instrumentation Engine]: first",
        "[Instrumentation Engine]: second"]


def test_files_of_one_run_add_up_but_another_run_stays_apart():
    for name in ("data.0/a.tb7", "data.0/b.tb7", "data.1/a.tb7"):
        save(tw.simple(30).file(), f"r/{name}")
    assert [event["samples"] for event in trace_info("r")["events"]] == [60, 30]


@pytest.mark.parametrize("multiplexed_clocks, scale", [(10, 2), (400, 3)])
def test_driverless_parts_are_joined_and_scaled(multiplexed_clocks, scale):
    groups = {"CPU_CLK_UNHALTED.THREAD": "0,1", "CPU_CLK_UNHALTED.THREAD_P": "0", "X": "1"}
    trace = pw.simple(1200, *map(pw.Event, groups))
    save(trace.file(data=trace.records[0]), "r/data.0/7.perf")
    save(trace.data(81), "r/data.0/7.perf.0")
    save(b"", "r/data.0/7.perf.1")
    trace.records.clear()
    for event in [1] * multiplexed_clocks + [2]:
        trace.sample(0x400000, event=event)
    save(trace.data(81), "r/data.0/7.perf.2")
    vw.map_events("r", groups)
    assert trace_info("r")["complete"]
    assert counts("r", "module", "--event", "X", field="period") == {"app": 1000 * scale}


@pytest.mark.parametrize("others", [0, 4000])
def test_a_file_finds_its_parts_in_a_folder_of_any_size(others):
    trace = pw.simple(100)
    for number in range(others):
        save(b"", f"upload-{number:020}")
    for number in 0, 3, 200:
        save(trace.data(81), f"7.perf.{number}")
    assert trace_info(save(trace.file(data=trace.records[0]), "7.perf"))["samples"] == 300


def test_counts_without_samples():
    vw.map_events("r", {"A": "0,1", "B": "1", "C": "0"})
    save("# AMPLXE_PERF_STAT\n# hostname : h\n5;0;10;0\n5;1;20;0\n;;7;1\n;;<not supported>;2\n",
         "r/data.0/7.stat.perf")
    assert [(e["name"], e["count"], e["running_percent"]) for e in trace_info("r")["events"]] == [
        ("A", 30, 100), ("B", 7, 50), ("C", None, 50)]
    assert "only counts" in run("hotspots", "r", status=1).stderr


def test_user_mode_samples_and_stacks_come_from_the_database():
    vw.finalize("r", vw.USER_MODE)
    assert "finalized database" in run("info", "r").stdout
    assert counts("r", "function", "--inclusive", field="total_period") == {
        "main": 25_000_000, "solve": 20_000_000, "app.exe+0x30": 5_000_000}
    assert sql("r", "SELECT DISTINCT pid, tid, comm FROM samples") == [(10, 11, "worker")]


def test_packed_samples_stand_in_for_a_missing_dump():
    vw.finalize("r")
    vw.pack_samples("r", [1, 1, 2])
    assert counts("r", "function", field="period") == {"solve": 4000, "app.exe+0x30": 2000}


@pytest.mark.parametrize("extra, why", [
    (".bad", "collection failed"), ("data.0/1.trace", "private format"), ("x", "is missing")])
def test_a_result_without_samples_says_why(extra, why):
    vw.describe("r")
    save(b"", f"r/{extra}")
    assert why in run("info", "r").stdout


def test_broken_parts_do_not_hide_the_samples():
    vw.describe("r")
    save("<bag><message", "r/config/log.cfg")
    save(b"SQLite format 3\0" + b"x" * 999, "r/sqlite-db/dicer.db")
    save(tw.simple().file(), "r/data.0/a.tb7")
    assert ask("hotspots", "r")["samples"] == 300


def test_an_endless_view_or_a_cycle_of_callers_ends():
    vw.finalize("cycle", vw.USER_MODE + "UPDATE dd_callsite SET parent = 3 WHERE rowid = 1")
    assert counts("cycle", "function", "--inclusive", field="total_samples")["main"] == 3
    assert "3 of 3 stacks are cut short" in run("hotspots", "cycle", "--inclusive").stderr
    vw.finalize("endless", "CREATE VIEW pmu_data AS WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL "
                "SELECT n FROM c) SELECT n end_tsc, n count, n duration, 9 attr, n __bucket_idx "
                "FROM c")
    assert "far longer" in run("info", "endless").stderr
