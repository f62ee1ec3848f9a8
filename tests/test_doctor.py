"""The findings about traces, their order, and what the doctor says where it finds nothing."""
import re
from pathlib import Path

import pytest

from support import perfwriter as pw
from support import vtunewriter as vw
from support.command import ROOT, TESTDATA, ask, patched, run, save
from test_symbols import build, record
from test_topdown import ICELAKE, SKYLAKE, counted


def found(*uploads):
    return {finding["id"]: finding["severity"] for finding in ask("doctor", *uploads)["findings"]}


def losing(count):
    trace = pw.simple()
    trace.side_band(2, trace.pack("QQ", 100, count), 5)
    return save(trace.file())


def throttling(count):
    trace = pw.simple()
    for _ in range(count):
        trace.side_band(5, trace.pack("QQQ", 0, 100, 100), 6)
    return save(trace.file())


def sampling(count, **sample):
    trace = pw.simple(200)
    trace.kernel(start=0, size=0)
    trace.mmap(10, 0x900000, 0x1000, "/usr/lib/libc.so.6")
    for _ in range(count):
        trace.sample(0x900000, **sample)
    return save(trace.file())


def taking_turns(seconds):
    return save(f"5 cycles (25.00%)\n{seconds} seconds time elapsed")


@pytest.mark.parametrize("finding, make, bad, tolerable, mild", [
    ("lost-samples", losing, 130, 1, "note"), ("throttled", throttling, 50, 3, "note"),
    ("few-samples", lambda n: save(pw.simple(n).file()), 99, 100, None),
    ("guest-samples", lambda n: sampling(n, mode=pw.GUEST_USER), 100, 1, "note"),
    ("kernel-symbols-hidden", lambda n: sampling(n, mode=pw.KERNEL), 100, 0, "note"),
    ("missing-symbols", sampling, 0, 5000, "note"),
    ("broken-stacks", lambda n: sampling(900, callers=[0x900010] * n), 1, 2, None),
    ("multiplexed", taking_turns, 0.1, 5.5, "note")])
def test_warnings_need_enough_evidence(finding, make, bad, tolerable, mild):
    assert found(make(bad))[finding] == "warning"
    assert found(make(tolerable)).get(finding) == mild


def test_counters():
    assert found(counted(ICELAKE, {"cycles:pp": "<not supported>"})) == {}
    assert found(counted({"cycles": "<not supported>"})) == {"pmu-unavailable": "error"}
    assert found(counted({"cpu-clock": "<not supported>", "cycles": "<not supported>"})) == {
        "unrecognised-error": "error"}
    assert found(counted({**SKYLAKE, "UOPS_ISSUED.ANY": 0})) == {"topdown-implausible": "error"}


def test_counting_nothing_is_no_all_clear():
    idle = {"cpu_core/cycles/": "<not counted>"}
    (finding,) = ask("doctor", counted(idle))["findings"]
    assert finding["id"] == "events-not-counted" and "taskset" in finding["fix"]
    assert found(counted(idle, {"cpu_atom/cycles/": 5})) == {}


def test_damage():
    whole = pw.simple().file()
    for finding, content in {"truncated": whole[:20000], "corrupt": patched(whole, 9000, bytes(500)),
                             "unreadable-trace": whole[:50],
                             "unfinished-recording": patched(whole, 48, bytes(8))}.items():
        assert finding in found(save(content)) and finding not in found(save(whole))


def test_another_build():
    record(build("app"))
    assert "build-id-mismatch" not in found("perf.data")
    build("app", b"other id")
    assert found("perf.data")["build-id-mismatch"] == "warning"


def test_a_healthy_recording():
    run("doctor", TESTDATA / "demo", "--fail-on", "warning")
    assert [(row["question"], row["answerable"])
            for row in ask("doctor", TESTDATA / "demo")["questions"]] == [
        ("hotspots", True), ("hotspots --inclusive", True), ("waits", False), ("topdown", False),
        ("memory", False)]


def test_causes_come_before_their_symptoms():
    vw.describe("r", [(4, "It broke.")])
    save("Hypervisor detected: KVM\n" + "software events only\n" * 3, "dmesg")
    save(bytes(100), "screenshot.png")
    findings = ask("doctor", "r", "dmesg", "screenshot.png")["findings"]
    assert [(finding["id"], finding["caused_by"]) for finding in findings] == [
        ("pmu-unavailable", None), ("collection-failed", "pmu-unavailable"),
        ("no-raw-data", "collection-failed"), ("no-samples", "no-raw-data"), ("unrecognised-error", None)]
    assert findings[0]["evidence"][1] == "dmesg:2: software events only (3 times)"
    assert findings[3]["fix"] == findings[0]["fix"]
    assert run("doctor", "r", "dmesg", "--fail-on", "error", status=3).stdout.count("Fix") == 2
    run("doctor", "dmesg", "--fail-on", "error")
    run("doctor", "screenshot.png", status=1)


@pytest.mark.parametrize("before", [8180, (1 << 20) - 5, 3 << 20])
def test_a_phrase_anywhere_in_an_endless_line(before):
    save("x" * before + " vtune: Collection failed " + "y" * 9000)
    (finding,) = ask("doctor", "perf.data")["findings"]
    assert "Collection failed" in finding["evidence"][0]


def test_the_manuals_own_rule():
    (rules,) = re.findall(r"```rules\n(.*?)```", (ROOT / "docs/rules.md").read_text(), re.S)
    save("\ufeff" + rules.replace("\n", "\r\n"), "team.rules")
    assert found(save("flexlm: License has EXPIRED"), "--rules", "team.rules") == {"licence": "error"}
    assert found(save("flexlm: license has not expired"), "--rules", "team.rules") == {}
    done = run("doctor", "perf.data", "--rules", save("\nid: x\nmatch: y\n", "bad"), status=1)
    assert "bad: line 2" in done.stderr
    assert "no rules" in run("doctor", "perf.data", "--rules", save("", "bad"), status=1).stderr


def test_a_cause_does_not_reach_into_another_trace_or_to_software_events():
    save(patched(pw.simple().file(), 48, bytes(8)), "killed")
    save(pw.simple(0, pw.Event("faults", type=1)).file(), "idle")
    findings = ask("doctor", "killed", "idle", save("software events only", "dmesg"))["findings"]
    assert [(f["id"], f["caused_by"]) for f in findings][0] == ("no-samples", None)


def test_a_broken_driver_explains_the_failure():
    save("vtune: Error: Cannot enable sampling due to a problem with the driver\nvtune: Collection failed.")
    assert list(found("perf.data")) == ["driver-errors", "collection-failed"]


def test_other_questions_warn():
    assert "30.2% of the samples were lost" in run("hotspots", losing(130)).stderr
    assert run("hotspots", losing(1)).stderr == ""


def test_losses_are_of_the_whole_recording_in_a_filtered_capture():
    run("pack", losing(130), "-o", "early.tlc", "--time", "0-0.00001")
    assert 0 < ask("hotspots", "early.tlc")["samples"] < 300
    assert "30.2% of the samples were lost" in run("hotspots", "early.tlc").stderr
    assert "30.2" in run("info", "early.tlc").stdout


def test_every_finding_is_explained_and_in_the_manual():
    ids = re.search("one of (.*)", run("doctor", "--explain", "?", status=2).stderr)[1].split(", ")
    for finding in ids:
        assert ask("doctor", "--explain", finding)["background"]
        assert f"`{finding}`" in (ROOT / "docs/triage.md").read_text()


def test_the_host():
    (host,) = ask("doctor", "--host")["traces"]
    assert host["properties"]["os.release"] == Path("/proc/sys/kernel/osrelease").read_text().strip()
