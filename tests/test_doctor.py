"""Each rule with a case that fires it and a near miss that does not."""
import re
from pathlib import Path

import pytest

from support import perfwriter as pw
from support import vtunewriter as vw
from support.command import ROOT, TESTDATA, ask, patched, run, save
from test_symbols import build, record
from test_topdown import ICELAKE, SKYLAKE, counted

LOG_RULES = [
    ("hypervisor-unsupported", "An unsupported hypervisor has been detected.", "<hyperv>"),
    ("pmu-unavailable", "no PMU driver, software events only.", "Hypervisor detected: KVM"),
    ("pmu-unavailable", '<pmu state="off"/>', "<!-- <pmu state='off'/> --> <pmu state='on'/>"),
    ("pmu-unavailable", "Hardware collection of CPU events is not possible on this system.",
     "Hardware collection of CPU events is possible."),
    ("pmu-unavailable", "The cycles:u event is not supported.",
     "The cycles:ppp event is not supported."),
    ("pmu-unavailable", "PerfmonVersion: 0", "PerfmonVersion: 4"),
    ("precise-unsupported", "Sampling (PEBS) is not supported.", "PEBS fmt3+, Skylake events"),
    ("precise-unsupported", "'precise' request may not be supported.", "precise request granted"),
    ("precise-unsupported", "failed: memory events not supported", "memory events supported"),
    ("permission-denied", "Access to performance monitoring and observability operations is limited.",
     "perf_event_paranoid setting is 2"),
    ("permission-denied", "You may not have permission to collect stats.", "permission to collect"),
    ("permission-denied", "No permission to enable cycles event.", "No permission to enable Wi-Fi."),
    ("permission-denied", "Error: set /proc/sys/kernel/perf_event_paranoid to 0",
     "Consider reducing overhead by setting /proc/sys/kernel/perf_event_paranoid to 0"),
    ("driver-errors", "sep5_19: [warning] Cannot allocate", "sep5_19: driver has been loaded."),
    ("driver-errors", "PAX: [error] busy", "usb 1-1: device descriptor read/64, error -71"),
    ("collection-failed", "amplxe: Collection failed.", "metrics collection failed for disk"),
    ("collection-failed", "vtune: Error: Cannot start.", "vtune: Warning: Cannot locate symbols."),
    ("driver-errors", "sep5_45: [ERROR] [lwpmudrv.c:1] failed", "Jan 5 pax kernel: EXT4-fs error"),
    ("small-buffers", "Permission error mapping pages.", "No error mapping pages."),
    ("no-samples", "Error: 0x40000024 (No data)", "kvm: vcpu0 unhandled rdmsr: 0x40000024"),
    ("pmu-unavailable", "<pmu state='off'/> <!-- ops -->", "<!--\n<pmu state='off'/>\n-->"),
    ("pmu-unavailable", "The instructions event is not supported.",
     "The cycles-ct event is not supported."),
    ("pmu-unavailable", "cycles: PMU Hardware doesn't support sampling/overflow-interrupts.",
     "cycles:pp: PMU Hardware doesn't support sampling/overflow-interrupts."),
    ("collection-failed", "Failed to execute sep process.", "Failed to execute separate process."),
    ("collection-failed",
     "The sys_perf_event_open() syscall returned with 22 (Invalid argument) for event (r1234).",
     "sys_perf_event_open failed, error -22"),
    ("collection-failed", "Failure to open any events for recording.",
     "Failure to open event 'r1234' on PMU 'cpu' which will be removed."),
    ("collection-failed", "No supported events found.", "2 supported events found."),
    ("no-raw-data", "Error 0x4000001d", "address 0x4000001d00"),
    ("no-samples", "because 0 samples were collected", "10 samples were collected"),
    ("unfinished-recording", "The perf.data file's data size field is 0 which is unexpected.",
     "data size field is 8"),
    ("lost-samples", "Processed 9 events and lost 14 chunks!", "Processed 9 events and lost 0 chunks!"),
    ("lost-samples", "Processed 9 samples and lost 12.50%!", "Processed 9 samples and lost 0.00%!"),
    ("throttled", "perf: interrupt took too long (2597 > 2500)", "hrtimer: interrupt took 2500 ns"),
    ("kernel-symbols-hidden", "Access to /proc/kallsyms file is limited.", "cat /proc/kallsyms"),
    ("kernel-symbols-hidden", "Kernel address maps (/proc/{kallsyms,modules}) are restricted,",
     "Kernel address maps were read"),
    ("kernel-symbols-hidden", "areKernelPtrsRestricted: yes", "areKernelPtrsRestricted: no"),
    ("nmi-watchdog", "Some events weren't counted. Try disabling the NMI watchdog:",
     "NMI watchdog: Enabled."),
]


def found(*uploads):
    return {finding["id"]: finding["severity"] for finding in ask("doctor", *uploads)["findings"]}


@pytest.mark.parametrize("finding, line, near_miss", LOG_RULES)
def test_log_rules(finding, line, near_miss):
    mailed = line.upper().replace(" ", " \u00a0").replace("'", "\u2019")
    dressed = f"[ 1.5] \x1b[31m{mailed}\x1b[0m\r\n".encode("utf-16")
    assert list(found(save(line, "a"))) == list(found(save(dressed, "b"))) == [finding]
    assert found(save(near_miss, "c")) == {}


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
    ("broken-stacks", lambda n: sampling(900, callers=[1] * n), 1, 2, None),
    ("multiplexed", taking_turns, 0.1, 5.5, "note")])
def test_warnings_need_enough_evidence(finding, make, bad, tolerable, mild):
    assert found(make(bad))[finding] == "warning"
    assert found(make(tolerable)).get(finding) == mild


def test_counters():
    assert found(counted(ICELAKE, {"cycles:pp": "<not supported>"})) == {}
    assert found(counted({"cycles": "<not supported>"})) == {"pmu-unavailable": "error"}
    assert found(counted({**SKYLAKE, "UOPS_ISSUED.ANY": 0})) == {"topdown-implausible": "error"}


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
        ("hotspots", True), ("hotspots --inclusive", True), ("topdown", False), ("memory", False)]


def test_causes_come_before_their_symptoms():
    vw.describe("r", [(4, "It broke.")])
    save("Hypervisor detected: KVM\n" + "software events only\n" * 3, "dmesg")
    save(bytes(100), "screenshot.png")
    findings = ask("doctor", "r", "dmesg", "screenshot.png")["findings"]
    assert [(finding["id"], finding["caused_by"]) for finding in findings] == [
        ("pmu-unavailable", None), ("collection-failed", "pmu-unavailable"),
        ("no-raw-data", "collection-failed"), ("no-samples", "no-raw-data")]
    assert findings[0]["evidence"][1] == "dmesg:2: software events only (3 times)"
    assert findings[3]["fix"] == findings[0]["fix"]
    assert run("doctor", "r", "dmesg", "--fail-on", "error", status=3).stdout.count("Fix") == 1
    run("doctor", "dmesg", "--fail-on", "error")
    run("doctor", "screenshot.png", status=1)


@pytest.mark.parametrize("before", [8180, (1 << 20) - 5, 3 << 20])
def test_a_phrase_anywhere_in_an_endless_line(before):
    save("x" * before + " vtune: Collection failed " + "y" * 9000)
    (finding,) = ask("doctor", "perf.data")["findings"]
    assert "Collection failed" in finding["evidence"][0]


def test_the_manuals_own_rule():
    (rules,) = re.findall(r"```rules\n(.*?)```", (ROOT / "docs/triage.md").read_text(), re.S)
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
    save("vtune: Error: Cannot enable sampling due to a problem with the driver")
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
