"""uProf's sessions, with any of their files missing or cut."""
import shutil

import pytest

from support import perfwriter as pw
from support import uprofwriter as uw
from support.command import ask, counts, run, save, sql, trace_info

RAW = "cpu/a.caperf"
USER = {"work": 200, "main": 100}


def session(*names, changed=None):
    files = {"session.uprof": uw.description, RAW: uw.caperf, "cpu.db": uw.cpu_db, "os.db": uw.os_db,
             "report.csv": lambda: uw.REPORT}
    for name, content in ({name: files[name]() for name in names} | (changed or {})).items():
        save(content, f"up/s/{name}")
    return "up"


def findings(source):
    return {finding["id"]: finding for finding in ask("doctor", source)["findings"]}


def named(source, *options):
    return {name: n for name, n in counts(source, "function", *options).items() if "0x" not in name}


def waits(source, key):
    return {row[key]: pytest.approx(row["seconds"]) for row in ask("waits", source, "--by", key)["rows"]}


def test_whole_session_is_one_trace_in_any_wrapping():
    folder = session("session.uprof", RAW, "cpu.db", "os.db", "report.csv")
    run("import", folder, "-o", "store.db")
    run("pack", folder, "-o", "packed.tlc")
    archive = shutil.make_archive("sent", "gztar", folder)
    for source in folder, "up/s/session.uprof", archive, "store.db", "packed.tlc":
        assert (trace_info(source)["format"], trace_info(source)["samples"]) == ("uprof", 310)
        assert named(source) == USER
        summary = ask("summary", source)
        assert [summary[key] for key in ("elapsed", "cpu_seconds", "wait_seconds")] == [1.5, 0.62, 0.5]
    facts = dict(sql(folder, "SELECT key, value FROM property"))
    assert [facts[key] for key in ("command", "host.name", "os.release", "cpu.id", "tool.version")] == [
        "./app -n 3", "customer-7", "6.1.0", "AuthenticAMD,25,17", "5.3.1.0"]


def test_raw_file_alone():
    whole = uw.caperf()
    assert counts(save(whole, "a"), "module") == {"app": 300, "[kernel.kallsyms]": 10}
    assert trace_info(save(whole[:-50], "cut"))["samples"] == 308
    assert "truncated" in findings("cut")
    assert trace_info(save(uw.caperf(finished=False), "killed"))["samples"] == 310
    assert "not by killing uProf" in findings("killed")["unfinished-recording"]["fix"]
    assert run("dump", "a").stdout.count("sample") >= 310
    assert "list of events" in run("info", save(whole[:200], "stump"), status=1).stderr


def test_events_go_by_their_ids_and_add_up_over_ranks():
    files = {}
    for pid in 10, 20:
        trace = uw.recording(uw.CLOCK, pw.Event("", uw.CLOCK.fields, type=4, config=0x76), pid=pid)
        trace.sample(uw.CODE, pid=pid, event=1)
        files[f"cpu/{pid}.caperf"] = uw.caperf(trace)
    events = trace_info(session("session.uprof", changed=files))["events"]
    assert [(event["name"], event["samples"]) for event in events] == [
        ("CPU_TIME", 620), ("CYCLES_NOT_IN_HALT", 2)]


def test_kernel_module_without_a_name():
    trace = uw.recording()
    trace.side_band(1, trace.pack("iiQQQ", 0, 0, 0xFFFFFFFFC0000000, 4096, 0) + pw.padded(""), None, pw.KERNEL)
    trace.sample(0xFFFFFFFFC0000010, time=5, mode=pw.KERNEL)
    assert counts(save(uw.caperf(trace)), "module")["[kernel module]"] == 1


@pytest.mark.parametrize("raw, finding", [
    (None, "no-raw-data"), (uw.caperf()[:2000], "truncated"), (b"", "unreadable-trace")],
    ids=["missing", "cut", "empty"])
def test_database_stands_in_for_raw_data(raw, finding):
    folder = session("session.uprof", "cpu.db", changed={} if raw is None else {RAW: raw})
    assert named(folder) == USER
    assert counts(folder, "function", "--inclusive", field="total_samples")["main"] == 300
    assert counts(folder, "module", "--event", "CYCLES_NOT_IN_HALT", field="period") == {"app": 2_100_000}
    assert ask("summary", folder)["cpu_seconds"] == 0.6
    assert findings(folder)[finding]["severity"] != "error"
    assert "from uProf's database" in run("info", folder).stdout


def test_database_alone_gives_no_seconds():
    rows = ask("hotspots", save(uw.cpu_db(), "attachment"))["rows"]
    assert [(row["function"], row["samples"], row["seconds"]) for row in rows] == [
        ("work", 200, None), ("main", 100, None)]


def test_cut_database_keeps_its_first_rows():
    folder = session("session.uprof", changed={"cpu.db": uw.cpu_db()[:-2500]})
    assert 200 < sum(named(folder).values()) < 300
    assert "at least" in run(folder).stdout
    assert "truncated" in findings(folder)


def test_endless_view_costs_only_the_database():
    endless = uw.cpu_db("DROP TABLE Function; CREATE VIEW Function AS WITH RECURSIVE n(id) AS (SELECT 1 UNION "
                        "ALL SELECT id FROM n) SELECT id, 3 moduleId, 'f' name, 0 startOffset, 1 size FROM n")
    folder = session(RAW, changed={"cpu.db": endless})
    assert trace_info(folder)["samples"] == 310
    assert "far longer" in findings(folder)["corrupt"]["evidence"][0]


def test_report_names_the_functions_beside_duckdb():
    folder = session("session.uprof", RAW, "report.csv", changed={"cpu.db": uw.DUCKDB})
    run("pack", folder, "-o", "packed.tlc")
    for source in folder, "packed.tlc":
        assert ask("info", source)["complete"]
        assert counts(source, "function", field="seconds") == {"work": 0.4, "main": 0.15}
        assert counts(source, "module") == {"app": 300, "[kernel.kallsyms]": 10}
        assert ask("hotspots", source)["other_events"] == []
        assert not ask("hotspots", source, "--time", "0-0.1").get("reported")
        assert ask("summary", source)["functions"][0]["function"] == "work"
        assert all("report.csv" in run(command, source).stdout for command in ("hotspots", "summary"))
    run("report", folder, "-o", "page.html")
    assert "truncated" in findings(session(changed={"report.csv": uw.REPORT[:-12]}))


def test_report_stands_in_for_all_samples():
    folder = session("session.uprof", "report.csv", "os.db")
    assert counts(folder, "function", field="seconds") == {"work": 0.4, "main": 0.15}
    assert waits(folder, "function") == {"main": 0.3, "work": 0.2}
    assert ask("summary", folder)["elapsed"] == 1.5
    assert findings(folder)["no-raw-data"]["severity"] == "note"


def test_waits_count_a_sleep_once():
    folder = session("os.db")
    assert waits(folder, "function") == {"main": 0.3, "work": 0.2}
    assert waits(folder, "call") == {"usleep": 0.3, "pthread_mutex_lock": 0.2}
    assert waits(folder, "object")["Mutex@0xabc0"] == 0.2
    assert not findings(folder)


def test_session_without_data():
    assert "cpu folder" in findings(session("session.uprof"))["no-raw-data"]["fix"]
    assert "AMDuProfCLI report" in findings(session(changed={"cpu/a.ums": b"\0"}))["not-finalized"]["fix"]


def test_session_that_only_traces_is_no_fault():
    described = uw.description(["mpitrace"])
    folder = session(changed={"session.uprof": described, "sessions/session-a-1.uprof": described})
    assert trace_info(folder)["samples"] == 0
    assert not findings(folder)
    assert "did not sample" in ask("summary", folder)["verdict"]["text"]


def test_cut_description_keeps_what_precedes_the_cut():
    folder = session("cpu.db", changed={"session.uprof": uw.description()[:-300]})
    assert ask("summary", folder)["cpu_seconds"] == 0.6
    assert "truncated" in findings(folder)


def test_redaction_hides_the_host_and_the_command():
    run("pack", session("session.uprof", RAW, "cpu.db", "report.csv"), "--redact", "-o", "packed.tlc")
    values = str(sql("packed.tlc", "SELECT value FROM property"))
    assert "customer-7" not in values and "-n 3" not in values
    assert trace_info("packed.tlc")["samples"] == 310


def test_a_stack_past_the_limit_is_said_to_be_cut():
    deeper = ("WITH RECURSIVE d(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM d WHERE n < {}) "
              f"INSERT INTO CallstackFrame SELECT 5, 10, {uw.MAIN}, 0x210, n FROM d")
    for depth, is_cut in (1024, False), (1025, True):
        source = session("session.uprof", changed={"cpu.db": uw.cpu_db(deeper.format(depth))})
        warnings = run("hotspots", source, "--inclusive").stderr
        assert ("200 of 300 stacks are cut short" in warnings) == is_cut and "--call-graph" not in warnings
