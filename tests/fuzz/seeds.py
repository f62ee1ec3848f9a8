"""The fuzz targets: for each, its harness, its parser's files, and the inputs that it starts from."""
import ast
import gzip
import io
import json
import lzma
import platform
import shutil
import sqlite3
import struct
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path
from typing import Callable, Iterable, NamedTuple

import zstandard

import test_threading
from support import capturefile, devicewriter, pprofwriter, programs, schedwriter, tb7writer, tracingwriter
from support import gowriter
from support import perfwriter as pw
from support import spewriter as sw
from support import uprofwriter as uw
from support import vtunewriter as vw
from support.command import ROOT, TESTDATA, run, save

COMPRESSED = TESTDATA / "compressed.data"
TINY = """
__attribute__((noipa)) int leaf(int n) { volatile char room[n]; return *room = 1; }
static inline int inlined(int n) { return leaf(n) * leaf(n + 1); }
void _start(void) { inlined(3); }
"""
IN_PIECES = """
__attribute__((noipa, cold)) void rare(void) {}
static inline int inlined(volatile int *n) { if (*n > 5) rare(); return *n; }
__attribute__((noipa)) int leaf(int n) { return inlined(&n) + inlined(&n); }
void _start(void) { leaf(leaf(3)); for (;;); }
"""
TINY_FLAGS = "-O1", "-nostdlib", "-static", "-Wl,-n"
# DW_CFA_def_cfa_expression, with each operator that the unwinder knows.
FRAME_BY_FORMULA = 'asm(".cfi_escape 15,18,0x77,8,6,0x80,0,0x3f,0x1a,0x3b,0x2a,0x33,0x24,0x22,0x31,0x31,' \
                   '0x1e,0x1c,0x30,0x21");'


def upload(files):
    """Several files as one input; see targets.h."""
    return b"".join(f"\n--file {name}\n".encode() + (content.encode() if isinstance(content, str) else content)
                    for name, content in files.items())


def taken_folder(folder):
    files = {path: path.read_bytes() for path in sorted(Path(folder).rglob("*")) if path.is_file()}
    shutil.rmtree(folder)
    return upload(files)


def texts_in(*tests):
    """The strings of several lines in these tests' source."""
    for test in tests:
        for node in ast.walk(ast.parse((ROOT / f"tests/test_{test}.py").read_text())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and "\n" in node.value[:-1]:
                yield node.value.encode(errors="replace")[:4096]


def shrink(database):
    with closing(sqlite3.connect(database)) as db:
        db.executescript("PRAGMA synchronous = OFF; PRAGMA page_size = 512; VACUUM")


def vtune_databases():
    for script in vw.USER_MODE + vw.LINES + vw.RUN, vw.USER_MODE, vw.ALLOCATIONS, vw.COUNTED, "", None:
        if script is None:
            test_threading.result(samples=range(1, 6), waits=test_threading.CONTENDED)
        else:
            vw.finalize("result", script)
        if script in (vw.COUNTED, ""):
            vw.pack_samples("result", [1, 2, 1, 2])
        if script == vw.USER_MODE:
            save(pw.simple(3).file(), "result/data.0/7.perf")
        shrink("result/sqlite-db/dicer.db")
        yield taken_folder("result")


def vtune_folders():
    counts = "# AMPLXE_PERF_STAT\n# hostname : h\n# time source : tsc\n# start time : 1\n" \
             "8000000001;0;8000000;0\n8000000001;1;20;1\n9000000001;0;9000000;0\n;;7;1\n;;<not supported>;2\n"
    trace = pw.simple(3)
    for files in ({"a.emon": vw.EMON}, {"7.stat.perf": counts}, {"7.perf": trace.file()},
                  {"7.perf": trace.file(data=trace.records[0]), "7.perf.0": trace.data(81)},
                  {"7.perf/data": trace.file(), "7.perf/data.0": trace.data()},
                  {"a.tb7": tb7writer.simple(3).file()},
                  {"1-2.0.trace": "x", "amplxe-perf.5.log": "Error: failed with 13 (Permission denied)\n"}):
        vw.describe("result", [(2, "Cannot count."), (3, "Failed.")], "KVM", "AMD EPYC")
        if "7.perf" not in files:
            vw.set_clock("result", 2_000_000_000)
        vw.map_events("result", {"UNC_M_CAS_COUNT.RD[UNIT0]": "0,1", "B:sa=1000": "1", "cycles": "0"})
        for name, content in files.items():
            save(content, f"result/data.0/{name}")
        yield taken_folder("result")
    yield upload({
        "r/r.vtune": '<r><rdmgr><collectionTimeBegin>9</collectionTimeBegin></rdmgr></r>',
        "r/config/collection.cfg": '<bag launch_app.app_to_launch="app" launch_app.app_parameters="-n 3"/>',
        "r/log/perfrun.log": "1 ERROR Messenger::say: Failed.\n2 WARN Messenger::say: Slow.\n3 INFO\n",
        "r/data.0/pinerr.tpsslog": "<e><description>No memory </description><severity>ERROR</severity></e>",
        "r/.bad": "x"})


def uprof_databases():
    few_samples = uw.cpu_db("DELETE FROM UnifiedSampleSeries WHERE rowid > 6; VACUUM")
    raw = pw.Trace(uw.CLOCK, attr_size=112)
    raw.mmap(10, uw.CODE, 0x10000, "/nowhere/app", offset=0x3000)
    raw.sample(uw.CODE + 0x108)
    for files in ({"cpu.db": few_samples}, {"os.db": uw.os_db()}, {"cpu.db": few_samples, "os.db": uw.os_db()},
                  {"cpu.db": few_samples, "cpu/a.caperf": uw.caperf(raw)}):
        yield upload({**files, "session.uprof": uw.description(["cpu", "os"])})


def uprof_folders():
    raw = uw.caperf(pw.simple(3, uw.CLOCK, attr_size=112))
    for files in ({"cpu/a.caperf": raw}, {"cpu.db": uw.DUCKDB, "report.csv": uw.REPORT},
                  {"cpu.db": uw.DUCKDB, "cpu/a.caperf": raw, "cpu/b.caperf": raw},
                  {"cpu/a.prd": "x", ".error/a.log": "ERROR: failed\n", ".log/a.log": "[Error] failed\n"}):
        yield upload({**files, "session.uprof": json.dumps(json.loads(uw.description()))})


def perf_files():
    every_field = sum(1 << bit for bit in range(24)) & ~pw.READ
    for events, order in ((), "<"), ((pw.Event(fields=every_field), pw.Event("b", every_field)), ">"):
        trace = pw.simple(5, *events, order=order)
        trace.kernel()
        trace.fork(11, 10, 5)
        trace.build_id("/nowhere/app", b"id")
        trace.sample(pw.KERNEL_BASE, pid=11, mode=pw.KERNEL, address=0x700008, weight=9, source=0x68100142)
        trace.sample(0x400000, chain=[pw.DEFERRED, 7])
        trace.deferred_chain(7, [0x400000, 0x700001])
        yield from (trace.file(), trace.file(81), trace.pipe(), trace.pipe(83))
    yield pw.simple(3).file(data=b"") + pw.simple(3).data()
    group = pw.Trace(*(pw.Event(name, pw.USUAL | pw.READ, read_format=0b1111) for name in "ab"))
    for time in 1, 2:
        group.sample(0x400000, time, totals=[2, 9 * time, 5 * time, 7 * time, 100, 3 * time, 101])
    group.cgroup(1, "/user.slice")
    for kind in 2, 5, 6, 8, 11, 12, 13, 15, 16, 17, 18, 20, 21, 68, 69, 72, 74, 75, 76, 77, 78, 79, 82:
        group.side_band(kind, group.pack("4Q", 1, 100, 1, 1) + pw.padded("name"), 3)
    for feature in range(4, 32):
        group.features.setdefault(feature, group.pack("I", 1) + group.string("a") + group.string("1"))
    yield group.file()
    yield tracingwriter.with_every_shape().file()
    yield tracingwriter.piped(tracingwriter.with_every_shape())


def special_perf_files():
    """Of `perf stat record`, `perf record --off-cpu` and `perf mem record`."""
    counted = pw.Trace(pw.Event(), pw.Event("instructions"))
    for second in 1, 2:
        counted.add(76, counted.pack("QIIQQQ", 100, 0, 0, 500 * second, 9 * second, 7 * second))
        counted.add(77, counted.pack("QQ", second - 1, second * 10**9))
    off_cpu = pw.simple(1, pw.Event(), pw.Event("offcpu-time", pw.USUAL | pw.RAW, type=1, config=10))
    off_cpu.sample(0, 5, event=1, raw=off_cpu.pack("II4Q", 10, 10, 10**6, 2, pw.IN_USER, 0x400000))
    memory = pw.simple(0, pw.Event("mem-loads", pw.USUAL | pw.ADDR | pw.WEIGHT | pw.DATA_SRC))
    memory.mmap(10, 0x900000, 0x1000, "/dev/shm/a", shared=True)
    for number in range(16):
        memory.sample(0x400000, number, address=0x900008, weight=number,
                      source=2 << number % 2 | 1 << 5 + number | number << 33 | number % 3 << 37)
    return [trace.file() for trace in (counted, off_cpu, memory)]


def spe_files():
    return [sw.mixed(6).file(), sw.mixed(6, layout=2, context=False).pipe()]


def simpleperf_files():
    off_cpu = devicewriter.Simpleperf(pw.Event("cpu-clock", type=1), pw.Event("sched:sched_switch", type=2),
                                      trace_offcpu="true")
    for time in 0, 10**6:
        off_cpu.sample(0x70000, time)
        off_cpu.sample(0x70000, time + 10, event=1)
        off_cpu.switch(time + 20, True)
        off_cpu.switch(time + 900, False)
    return [trace.file() for trace in (devicewriter.app(), devicewriter.app(newer=True), devicewriter.oldest(3),
                                       off_cpu)]


def perf_series():
    parts = []
    for second in range(3):
        trace = pw.simple(0)
        trace.features[11] = trace.pack("I", 2) + trace.string("record") + trace.string("--switch-output=1s")
        trace.add(73, trace.pack("QQ16x", 1, 10))
        for ms in 0, 990:
            trace.sample(0x400010, second * 10**9 + ms * 10**6)
        parts.append(trace)
    for compress in None, 81:
        yield upload({f"perf.data.20260314093{i}0000": part.file(compress) for i, part in enumerate(parts)})
    yield upload({"perf.data": parts[0].file(), "perf.data.old": parts[0].file()})
    yield upload({"p/data": parts[0].file(), "p/data.0": parts[1].data(), "p/data.1": parts[2].data(81)})


def scheduler_files():
    """With switch records and without them, whole and with a loss."""
    for has_records in True, False:
        trace = schedwriter.Schedule(*schedwriter.LAYOUTS, names={11: "client", 12: "server"}, cpus=2)
        for ms in 0, 10, 20:
            trace.switch(ms, 0, 11, 0)
            if has_records:
                trace.enter(ms, 11)
            trace.sample(0x400000, (ms + 1) * schedwriter.MS, tid=11)
            trace.call(ms + 2, 11, 202)
            trace.stack(ms + 3, 11, 0x400010, 0x400020)
            trace.switch(ms + 3, 11, 12, chain=[0x400010])
            if has_records:
                trace.leave(ms + 3, 11)
            trace.wake(ms + 6, 12, 11, cpu=1)
            trace.switch(ms + 7, 12, 0)
            trace.end_round()
        for bit in range(1, 9):
            trace.switch(27 + bit / 4, 20 + bit, 21 + bit, state=1 << bit)
        trace.come_back(30, 11, 202)
        yield trace.file()
        trace.lose(31)
        trace.exit(32, 11)
        yield tracingwriter.piped(trace)


def tiny_program(*flags, **options):
    return programs.compile_c("app", TINY, (*TINY_FLAGS, *flags), **options)


def trace_of(program):
    event = pw.Event(fields=pw.USUAL | pw.REGS_USER | pw.STACK_USER, user_registers=0b111000010)
    trace = programs.mapped("/nowhere/app", None, [event])
    caller = programs.place(program, "_start", "call") + 5
    for at, _ in programs.instructions(program, "leaf")[::3]:
        trace.sample(programs.BASE + at, chain=[], registers=[0, 0x9000, 0x9000, programs.BASE + at],
                     stack=struct.pack("4Q", caller, caller, 0, 0))
    return trace.file()


def with_program(program, *objcopy, **others):
    trace = trace_of(program)
    programs.tool("objcopy", *objcopy, program)
    return trace + upload({"app": program.read_bytes(), **others})


def elf_files():
    """With .eh_frame alone, with symbols, Go's table, packed symbols or a PLT, and of 32 bits."""
    yield with_program(tiny_program(), "--strip-all")
    yield with_program(tiny_program())
    start = programs.place(tiny_program(), "leaf") - programs.BASE + 0x400000
    for magic in gowriter.GO_1_16, gowriter.GO_1_20:
        save(gowriter.table(magic, start, [("main.f", 8, 3), ("main.g", 16, 9)]), "table")
        yield with_program(tiny_program(), "--strip-all", "--add-section", ".gopclntab=table")
    programs.tool("objcopy", "--only-keep-debug", tiny_program(), "mini")
    save(lzma.compress(Path("mini").read_bytes(), preset=0), "mini.xz")
    yield with_program(tiny_program(), "--strip-all", "--add-section", ".gnu_debugdata=mini.xz")
    flags = ("-O1", "-nostdlib", "-shared", "-fPIC", "-Wl,-z,max-page-size=16,-z,noseparate-code,-z,norelro")
    yield with_program(programs.compile_c("app", TINY, flags))
    if platform.machine() == "x86_64":
        yield with_program(tiny_program("-m32", "-fno-pie"), "--strip-all")
        source = TINY.replace("volatile", FRAME_BY_FORMULA + "volatile")
        yield with_program(programs.compile_c("app", source, TINY_FLAGS), "--strip-all")
    yield trace_of(tiny_program())


def files_to_tell_apart():
    """Builds of one path, of which the trace has the build ids and inodes; a packed kernel module; a kernel."""
    trace, files = pw.Trace(), {}
    for pid, folder in enumerate(("host", "rootfs"), 10):
        program = tiny_program(build_id=bytes([pid]) * 20)
        files[f"{folder}/nowhere/app"] = program.read_bytes()
        trace.mmap(pid, programs.BASE, 0x1000, "/nowhere/app", identity=(8, 1, pid, 0))
        trace.sample(programs.place(program, "leaf"), pid=pid)
        trace.build_id("/nowhere/app", bytes([pid]) * 20)
        yield trace.file() + upload(files)
    trace = pw.Trace()
    trace.kernel("/lib/modules/wlan.ko.gz", pw.KERNEL_BASE, 0x1000)
    trace.build_id("/lib/modules/wlan.ko.gz", programs.BUILD_ID)
    trace.sample(pw.KERNEL_BASE + 4, mode=pw.KERNEL)
    module = programs.compile_c("wlan.ko", TINY, ("-O1", "-nostdlib", "-r")).read_bytes()
    yield trace.file() + upload({"wlan.ko": module})
    yield trace.file() + upload({"wlan.ko.gz": gzip.compress(module)})
    trace = pw.Trace()
    trace.kernel()
    trace.build_id("[kernel.kallsyms]", programs.BUILD_ID)
    trace.sample(pw.KERNEL_BASE + 4, mode=pw.KERNEL)
    yield trace.file() + upload({"vmlinux": tiny_program("-Dleaf=_text").read_bytes()})


def dwarf_files():
    for flag in "-gdwarf-4", "-gdwarf-5", "-fno-asynchronous-unwind-tables":
        yield with_program(tiny_program("-g", flag))
    for method in "zlib", "zlib-gnu", "zstd":
        yield with_program(tiny_program("-g"), f"--compress-debug-sections={method}")
    for version in "-gdwarf-4", "-gdwarf-5":
        program = programs.compile_c("app", IN_PIECES, (*TINY_FLAGS, "-O2", version, "-gsplit-dwarf"))
        yield with_program(program, **{unit.name: unit.read_bytes() for unit in Path().glob("*.dwo")})
    programs.tool("objcopy", "--only-keep-debug", tiny_program("-g"), "app.debug")
    yield with_program(program, "--strip-all", "--add-gnu-debuglink=app.debug",
                       **{"app.debug": Path("app.debug").read_bytes()})


def captures():
    dumps, perf = trace_of(tiny_program("-g")), list(perf_files())
    for content, *options in ([dumps], [dumps, "--symbols", "app"], [perf[0]], [perf[4]], [perf[-1]],
                              [next(scheduler_files())], [STAT[0]], [PERF_REPORT[0]]):
        run("pack", save(content), "-o", "seed.tlc", "--force", *options)
        yield Path("seed.tlc").read_bytes()


def segments():
    for capture in captures():
        for start, end, _ in capturefile.segments(capture):
            yield zstandard.ZstdDecompressor().decompressobj().decompress(capture[start + 56:end])


def stores():
    for content in trace_of(tiny_program("-g")), next(scheduler_files()), next(perf_files()), STAT[0]:
        run("import", save(content), "-o", "seed.db", "--force", "--symbols", "app")
        with closing(sqlite3.connect("seed.db")) as db:
            views = db.execute("SELECT name FROM sqlite_master WHERE type = 'view'").fetchall()
            # Parsing them would take a third of each run.
            for view, in views if content != STAT[0] else ():
                db.execute(f"DROP VIEW {view}")
        shrink("seed.db")
        yield Path("seed.db").read_bytes()


def jit_files():
    trace = pw.Trace(pw.Event(clock=1))
    trace.mmap(10, 0x5000, 0x1000, "//anon")
    trace.sample(0x5004, callers=[0x5013])
    trace.sample(0x5004, 10)
    replaced = programs.JitDump(order=">")
    for time in 0, 5:
        replaced.load(time, 0x5000, f"version {time}")
    yield trace.file() + upload({"perf-10.map": b"5000 10 first\n0x5002 0x20 _ZN1a1bEv\r\n"})
    yield trace.file() + upload({"perf-3.map": b"5000 20 in a container\n"})
    for dump in programs.jitdump(), replaced.bytes:
        yield trace.file() + upload({"jit-10.dump": dump})


def kallsyms_files():
    trace, base = pw.Trace(), pw.KERNEL_BASE
    trace.kernel()
    trace.kernel("/lib/modules/wlan.ko", base - 0x1000, 0x1000)
    for address in base + 0x14, base - 0xFFC:
        trace.sample(address, mode=pw.KERNEL)
    listing = (f"{base:x} T _text\n{base + 16:x} t schedule\n{base + (1 << 24):x} T _etext\n"
               f"{base - 0x1000:x} t wlan_rx\t[wlan]\n")
    return [trace.file() + upload({name: listing}) for name in ("kallsyms", "System.map")]


def archives():
    plain, zipped = io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=plain, mode="w") as tar:
        tar.add(save(b"main;f 3\n", "folded"))
    tar = plain.getvalue()[:3072]
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("../a/b.txt", "text")
        archive.writestr("inner.tar.gz", gzip.compress(tar))
    return [tar, zipped.getvalue(), gzip.compress(b"text"), zstandard.compress(tar),
            gzip.compress(lzma.compress(tar, preset=0))]


def metric_files():
    intel = {"MetricName": "Backend_Bound", "Formula": "100 * a / b", "CountDomain": "Slots",
             "Events": [{"Alias": "a", "Name": "A.B:c1"}], "Constants": [{"Alias": "b", "Name": "20"}]}
    perf = {"MetricName": "tma_memory_bound", "MetricExpr": "a / tma_backend_bound", "ScaleUnit": "100%",
            "MetricGroup": "TopdownL2;tma_backend_bound_group", "Unit": "cpu_core", "BriefDescription": "b"}
    tree = {"metrics": [{"name": "backend_bound", "next_items": ["m"]}]}
    arm = {"product_configuration": {"part_num": "0xd0c", "implementer": 65},
           "metrics": {name: {"formula": "A / B", "units": "of slots"} for name in ("backend_bound", "m")},
           "methodologies": {"topdown_methodology": {"decision_tree": tree}}}
    below = {**intel, "MetricName": "Core_Bound", "ParentCategory": "Backend_Bound"}
    return [json.dumps(file) for file in ({"Metrics": [intel, below]}, [perf], arm)]


def pprof_files():
    return [pprofwriter.profile([("samples", "count"), ("cpu", unit)], [
        ([["a", "b"], 0x1234, "main"], [2, value], {"thread": "t", "tid": 3})])
        for unit, value in (("nanoseconds", 20), ("seconds", -5))]


def tb7_files():
    yield from (tb7writer.simple(count).file() for count in (0, 6))
    yield from (tb7writer.simple(3, old_events=True).file(), tb7writer.simple(3).file(unfinished="entries"))
    for model in 0x3F, 0x8F:
        names = "MEM_TRANS_RETIRED.LOAD_LATENCY", "MEM_UOPS_RETIRED.ALL_STORES", "MEM_LOAD_UOPS_RETIRED.L2_HIT"
        dump = tb7writer.simple(0, *((name, 9, 0, None) for name in names), precise=True, model=model)
        for number in range(6):
            dump.sample(0x400000, event=number % 3, pebs=(0x1000, 3 * number, 250 << 32 | 270))
        yield dump.file()


def raw_files():
    return [*perf_files(), *spe_files(), *simpleperf_files(), *tb7_files(), uw.caperf()[:1500]]


def one_of_each():
    return [*list(perf_files())[::4], *special_perf_files(), *scheduler_files(), *spe_files(),
            next(dwarf_files()), *pprof_files(), *STAT, *SCRIPT, *FOLDED, *PERF_REPORT, *VTUNE_REPORT,
            *UPROF_REPORT, *LOGS]


STAT = [
    b" Performance counter stats for 'a':\n\n  1,234.50 msec task-clock # 1.0 CPUs\n"
    b"  1.234.567  cpu_core/cycles/  (50,00%)\n  <not counted>  instructions:u\n\n"
    b"  1.5 seconds time elapsed\n",
    b"# started on Mon\n1.001;CPU0;5;;cycles;9;100.00;;\n2.002;S0-D0-C0;2;5;;cycles;9;50.00;;\n",
    b'{"counter-value" : "5.0", "unit" : "", "event" : "slots", "pcnt-running" : 100.00}\n',
    b'[\n {\n  "cache": "S0-D0-L3-ID0",\n  "counter-value": "5.0",\n  "event": "slots"\n }\n]\n',
    b"TopdownL1 (cpu_core) # 45.8 %  tma_backend_bound\n # 9.1 %  tma_retiring (50.00%)\n"
    b",9,50.00,,,TopdownL1\n,,,,,7,5,%  tma_frontend_bound\n",
    b"# time  retiring  bad speculation  %  tma_frontend_bound\n1.000000001 S0-C0 2 1.5% 2.5% 9.0%\n",
    b"C0 BE Backend_Bound % Slots 51.0 [ 8.0%]\nC0 BE/Mem Backend_Bound.Memory_Bound: 9 +- 1 % Slots\n",
    b"Elapsed Time: 2.5s\n CPU Time: 1s\n Efficient-core (E-core)\n  Retiring: 5% of Pipeline Slots\n"
    b"Hierarchy Level,Metric Name,Metric Value\n1,Back-End Bound,63.9\n"]
SCRIPT = [
    b"# arch : a\na b 1/2 [003] K 1.000002: 5 cycles:u: \n\t12 f+0x1 (inlined)\n\t12 g (/a)\n  a.c:3\n\n"
    b"  a 2 cs:  ffffffff81000010 h ([kernel.kallsyms])\r\n",
    b"a 2 [000] 1.000000: sched:sched_switch: a:2 [120] S ==> b:3 [120]\n\t12 g (/a)\n\n"
    b"b 3 [000] 1.100000: sched:sched_waking: comm=a pid=2\nb 3 1.200000: PERF_RECORD_LOST lost 1\n"
    b"a 2 1.300000: PERF_RECORD_SWITCH IN\na 2 1.400000: raw_syscalls:sys_exit: NR 1 = 0\n",
    b"a 2 1.000000: 1 mem-loads:             7f10 v (//anon)        68100142 |OP LOAD|SNP None|LCK No"
    b"              42             1234 f (/a)\na 2 1.100000: a:b: x=1 y=a b\n"]
FOLDED = [b"main;a_[i];[libc.so.6] 3\nmain;b_[k] 1.5\n# x\n", b"a;b 1 2\na;0x12 3 0\n"]
SPEEDSCOPE = [
    b'{"shared":{"frames":[{"name":"a\\n","file":"f","line":1},{"name":"b"}]},"profiles":[{"name":"t 1/2",'
    b'"unit":"seconds","samples":[[0,1],[]],"weights":[1.5,2]},{"events":[{"type":"O","at":0,"frame":1},'
    b'{"type":"C","at":1e1,"frame":1}]}],"exporter":"tracelite@1","event":"e"}']
PERF_REPORT = [
    b"# Samples: 7K of events 'anon group { a, b }'\n# Event count (approx.): 9\n"
    b"#         Overhead      Pid:Command  Symbol    \n# ................  ...............  ..........\n"
    b"    60.00%   0.00%       12:app      [.] main\n            |--9.00%--f\n",
    b"# dso: a\n# Children;Self;Samples;Source:Line;CPU;Symbol\n 9.00% ; 1.00% ; 3 ;a.c:4;001;[k] 12ab\n",
    b"#    Overhead  Command / Symbol\n# ...........  ................\n"
    b"    50.00%     app\n       50.00%     [.] f (inlined)\n"]
VTUNE_REPORT = [
    b"Function  CPU Time  Spin Time  Module\n--------  --------  ---------  ------\n"
    b"func@0x1    1.000s             a\n[Loop in f]  2s  0s  b\n",
    b'Thread;PID;Hardware Event Count:A (K)\n"t (TID: 3)";2;1.500\n',
    b"Elapsed Time: 2s\n CPU Time: 3s\nTop Hotspots\nFunction  CPU Time  % of CPU Time(%)\nf  1s  33.3%\n"
    b"[Others]  2s  66.7%\nDRAM, GB/sec  9  3.0  1.5  0.0%\nCollection and Platform Info\n",
    b"Hierarchy Level,Metric Name,Metric Value\n0,Elapsed Time,1\n1,Retiring,5\n0,Top Hotspots,\n"
    b"0,Function,CPU Time\n0,f,1\n"]
UPROF_REPORT = [
    b'\n"AMD uProf (Version:5.0)"\nCPU Details:,"Family(0x19), Model(0x1)"\nProfile Duration:,"1 seconds"\n'
    b'MONITORED EVENTS\n,"A (PMCx1)",100\n\n"1 HOTTEST FUNCTIONS (Sort Event - CPU_TIME)"\n'
    b'FUNCTION,"CPU_TIME" (seconds),Inclusive Time,A,Module\n"f(int)",1.0000,2.0000,3.0000,"/a"\n\n'
    b'"1 HOTTEST PROCESSES (Sort Event - CPU_TIME)"\nPROCESS,CPU_TIME,A\n"a (PID:1)",2.0000,3.0000']
LOGS = [
    b"[ 1.5] perf: interrupt took too long (3130 > 2500), lowering\n\x1b[31mPEBS is not supported\n",
    "<domain><!-- x --><pmu state='off'/>\r\nperf_event_paranoid setting is 4".encode("utf-16"),
    b"> Jan  5 10:00:00 box sh[1]: $ perf record -b ./a, which is long enough to be\n> wrapped. Error:\n"
    b'{"log":"\\u001b[31mvtune: Error: \\"x\\"\\nC:\\\\a\\n","stream":"stderr"}\n']
RULES = [
    b"profiler: p\nwraps: perf\nphrases: a = one|^two*\n | three$\nmark: start\ntool: p\nmatch: mark\n"
    b"finding: no-samples\nsummary: s\nfix: f\nfinding: unrecognised-error\nsummary: s\nfix: f\n"
    b"finding: f\nsummary: s\nfix: f\nfix p windows: w\nexplains: no-samples\n"
    b"id: f\nrole: symptom\nmatch: {a} ... three\nnear: wraps\nunless run: zz|y\nticket: fix\n"
    b"id: unrecognised-error\nseverity: error\nonly: unfinished\nmatch: id\nexample: a\n | b\n"]
FORMULAS = [b"100 * (a + cpu@b\\,c@) / max(d, 1e3) if #smt_on > 0 else d_ratio(-e, first(f, 2))",
            b"min(a, b) <= has(c) | [x y] & 3"]


class Target(NamedTuple):
    seeds: Callable[[], Iterable[bytes | str]]
    patterns: str  # of its parser's files
    harness: str = "import"
    importer: str = ""  # the only one that is offered the input
    cost: int = 1  # what is no parser of its own gets this many times fewer runs

    def environment(self):
        return {"FUZZ_HARNESS": self.harness, "FUZZ_IMPORTER": self.importer}

    def sources(self):
        return sorted(path for pattern in self.patterns.split() for path in ROOT.glob(pattern + ".c"))


TARGETS = {
    "perf": Target(lambda: [*perf_files(), *special_perf_files(), COMPRESSED.read_bytes()],
                   "formats/perf/[aefm]* formats/perf/records formats/perf/s[at]* importers/perf/perf "
                   "importers/perf/sideband importers/perf/counts importers/perf/deferred", importer="perf"),
    "perf-series": Target(perf_series, "importers/perf/rotation importers/perf/parts importers/perf/member",
                          importer="perf"),
    "scheduler": Target(scheduler_files, "importers/perf/scheduler builder/pairing builder/phases",
                        importer="perf"),
    "simpleperf": Target(simpleperf_files, "formats/perf/simpleperf */perf/device importers/perf/off_cpu",
                         importer="perf"),
    "hiperf": Target(lambda: [devicewriter.harmony().file()], "formats/perf/hiperf", importer="perf"),
    "spe-trace": Target(spe_files, "importers/perf/spe* formats/spe/setup", importer="perf"),
    "spe": Target(lambda: [sw.record(source=8, time=5, context=10) + sw.record(operation=sw.STORE, size=64)],
                  "formats/spe/decoder formats/spe/access", "spe"),
    "tracepoints": Target(lambda: [tracingwriter.with_every_shape(order=order).features[1] for order in "<>"],
                          "formats/perf/tracepoint*", "tracepoints"),
    "tb7": Target(tb7_files, "*/tb7/*", importer="tb7"),
    "caperf": Target(lambda: [uw.caperf()[:1500], uw.caperf(finished=False)[:1500]], "formats/perf/caperf",
                     importer="uprof"),
    "uprof": Target(uprof_folders, "formats/uprof/description importers/uprof/[frsu]*", importer="uprof"),
    "uprof-database": Target(uprof_databases, "formats/uprof/database importers/uprof/translated",
                             importer="uprof"),
    "uprof-report": Target(lambda: [*UPROF_REPORT, uw.REPORT, *texts_in("exported_reports")],
                           "formats/uprof/report importers/uprof_report", importer="uprof-report"),
    "vtune": Target(vtune_folders, "formats/vtune/[ex]* importers/vtune/[dev]* importers/vtune/result",
                    importer="vtune"),
    "vtune-database": Target(vtune_databases, "*/vtune/allocations */vtune/threading formats/vtune/[dr]* "
                             "importers/vtune/[cfm]* importers/vtune/rows", importer="vtune"),
    "vtune-report": Target(lambda: [*VTUNE_REPORT, *texts_in("exported_reports")],
                           "formats/vtune/summary* formats/vtune/table */report/cells importers/vtune_report",
                           importer="vtune-report"),
    "perf-report": Target(lambda: [*PERF_REPORT, *texts_in("perf_report")],
                          "formats/report/layout importers/perf_report", importer="report"),
    "stat": Target(lambda: [*STAT, *texts_in("stat", "pastes", "intervals")],
                   "formats/stat/* importers/stat importers/printed_shares", importer="stat"),
    "script": Target(lambda: [*SCRIPT, *texts_in("script")], "*/script/*", importer="script"),
    "folded": Target(lambda: [*FOLDED, *texts_in("weights")], "importers/weights/folded", importer="folded"),
    "pprof": Target(pprof_files, "formats/pprof/* importers/weights/pprof", importer="pprof"),
    "speedscope": Target(lambda: SPEEDSCOPE, "formats/speedscope/* importers/weights/speedscope",
                         importer="speedscope"),
    "capture": Target(captures, "formats/capture/header formats/capture/index importers/capture",
                      importer="capture"),
    "segment": Target(segments, "formats/capture/decoder formats/capture/sender builder/resolver", "segment",
                      importer="capture"),
    "saved-store": Target(stores, "formats/store/*reader importers/stored", importer="store"),
    "jit": Target(jit_files, "formats/jit/* symbols/jit_names builder/jit_owners", importer="perf"),
    "kallsyms": Target(kallsyms_files, "symbols/kallsyms", importer="perf"),
    "elf": Target(elf_files, "symbols/elf* symbols/bounds symbols/plt symbols/unwind/*", importer="perf"),
    "identity": Target(files_to_tell_apart, "symbols/identity symbols/finder symbols/supplied",
                       importer="perf"),
    "dwarf": Target(dwarf_files, "symbols/dwarf_* symbols/split_unit", importer="perf"),
    "go": Target(lambda: [gowriter.table(magic, 0x1000, [("main.f", 8, 3), ("main.g", 16, 9)])
                          for magic in gowriter.MAGICS], "symbols/go_table", "go"),
    "archive": Target(archives, "upload/archive upload/inflater", "archive"),
    "logs": Target(lambda: [*LOGS, *texts_in("doctor_rules", "doctor_vendors")],
                   "analyzer/doctor/l* analyzer/doctor/hits base/lines", "logs"),
    "rules": Target(lambda: RULES, "analyzer/doctor/rule_file analyzer/doctor/pattern", "rules"),
    "expression": Target(lambda: FORMULAS, "analyzer/topdown/expression", "expression"),
    "metrics": Target(metric_files, "analyzer/topdown/vendor", "metrics"),
    "dump": Target(lambda: [*raw_files(), *captures(), next(stores())], "formats/*/describe", "dump"),
    "repair": Target(raw_files, "formats/perf/rewriter importers/perf/repair", "repair"),
    "recognition": Target(one_of_each, "importers/probes importers/logs pipeline/import", cost=10),
    "threads": Target(lambda: [*perf_files(), *scheduler_files()], "formats/perf/scout base/readahead",
                      "threads", "perf", cost=10),
    "pack": Target(one_of_each, "formats/capture/[egw]*", "pack", cost=10),
    "questions": Target(one_of_each, "formats/store/*writer formats/store/bulk analyzer/report/*", "store",
                        cost=200),
}


def write_seeds(target):
    """Into seeds/TARGET under the current folder."""
    return [save(content, f"seeds/{target}/{number}") for number, content in enumerate(TARGETS[target].seeds())]


def kept_cases(target):
    """The inputs with which it once found a fault."""
    return sorted((TESTDATA / "fuzz").glob(f"{target}-*"))
