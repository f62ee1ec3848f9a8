"""Call stacks from stack dumps and branch records."""
import platform
import random
import struct

import pytest

from support import perfwriter as pw
from support import programs
from support.command import ask, counts, run, save, sql
from support.programs import BASE, compile_c, instructions, place, tool

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the programs are for x86-64")
OWN_FRAMES = ["_start", "main", "raises", "handler", "grows", "snapshot"]
ARM = """
    .text
    .macro function name
    .type \\name, %function
\\name: .cfi_startproc
    .endm
    .macro end name
    .cfi_endproc
    .size \\name, . - \\name
    .endm
    .globl _start
    function _start
    .cfi_undefined x30
    bl outer
    nop
    end _start
    function outer
    paciasp
    .cfi_negate_ra_state
    stp x29, x30, [sp, -32]!
    .cfi_def_cfa_offset 32
    .cfi_offset x29, -32
    .cfi_offset x30, -24
    bl leaf
    ret
    end outer
    function leaf
1:  subs x0, x0, 1
    b.ne 1b
    ret
    end leaf
"""


def stacks(source, *options):
    folded = run("export", source, "--to", "folded", "--weight", "samples", *options).stdout
    return [line.rsplit(" ", 1)[0].split(";")[1:] for line in folded.splitlines()]


def own_frames(source, *options):
    (stack,) = stacks(source, *options)
    return [frame for frame in stack if frame in OWN_FRAMES]


def cuts(source):
    return {cause: count for cause, count in ask("calltree", source)["cut_stacks"].items() if count}


def snapshot_program(*flags):
    return compile_c("app", programs.SNAPSHOT, ("-O2", "-fomit-frame-pointer", *flags))


@pytest.mark.parametrize("flags", [(), ("-g", "-fno-asynchronous-unwind-tables"), ("-static",)])
def test_through_alloca_and_a_signal_handler(flags):
    save(programs.snapshot_trace(snapshot_program(*flags)).file())
    assert own_frames("perf.data") == OWN_FRAMES
    assert cuts("perf.data") == {}


def test_a_short_dump_is_marked_and_counted():
    save(programs.snapshot_trace(snapshot_program(), keep=256, samples=3).file())
    assert own_frames("perf.data") == ["grows", "snapshot"]
    assert cuts("perf.data") == {"depth": 3}
    assert ask("calltree", "perf.data")["roots"][0]["cut_short"]
    assert "3 of 3 stacks are cut short" in run("hotspots", "perf.data", "--inclusive").stderr


def test_a_store_finishes_its_stacks_when_the_binary_arrives():
    program = snapshot_program()
    run("import", save(programs.snapshot_trace(program, "/gone/app", samples=5).file()), "-o", "s.db")
    assert cuts("s.db") == {"binary": 5}
    assert own_frames("s.db", "--symbols", program) == OWN_FRAMES
    assert cuts("s.db") == {"binary": 5}
    assert ask("symbols", "s.db", "--add", program)["stacks_waiting_for_binaries"] == 0
    program.unlink()
    assert own_frames("s.db") == OWN_FRAMES
    assert sql("s.db", "SELECT count(*), (SELECT count(*) FROM dump) FROM samples") == [(5, 0)]


def test_a_finished_stack_keeps_the_module_of_generated_code():
    program = compile_c("built/shop")
    event = pw.Event(fields=pw.USUAL | pw.REGS_USER | pw.STACK_USER, user_registers=0b111000010)
    trace, start = programs.mapped(events=[event]), place(program, "price")
    trace.mmap(10, 0x50000, 0x1000, "//anon")
    trace.sample(start, chain=[], registers=[0, 0, 0x9000, start], stack=struct.pack("2Q", 0x50011, 0))
    run("import", save(trace.file()), "-o", "s.db")
    for source in "perf.data", "s.db":
        assert counts(source, "module", "--inclusive", "--symbols", program, field="total_samples") == {
            "shop": 1, "[anon]": 1}


def test_random_stacks_end_and_keep_their_samples():
    program, dice = snapshot_program(), random.Random(5)
    trace = programs.snapshot_trace(program, samples=0)
    trace.mmap(10, BASE, 1 << 20, str(program), build_id=programs.BUILD_ID)
    code = [BASE + at for name in OWN_FRAMES for at, _ in instructions(program, name)]
    for i in range(2000):
        words = [dice.choice([dice.choice(code), 0x9000 + dice.randrange(64) * 8, dice.getrandbits(64)])
                 for _ in range(67)]
        trace.sample(code[i % len(code)], i, chain=[], stack=struct.pack("64Q", *words[3:]),
                     registers=[*words[:2], 0x9000, code[i % len(code)]])
    roots = ask("calltree", save(trace.file()), "--min-percent", 0)["roots"]
    assert sum(root["total_samples"] for root in roots) == 2000


def test_aarch64_on_any_host():
    tool("aarch64-linux-gnu-as", "-march=armv8.3-a", "-o", "arm.o", input=ARM)
    tool("aarch64-linux-gnu-ld", "arm.o", "-o", "arm", "--eh-frame-hdr",
         f"--build-id=0x{programs.BUILD_ID.hex()}")
    at = {name: BASE + instructions("arm", name, "aarch64-linux-gnu-objdump")[0][0]
          for name in ("_start", "outer", "leaf")}
    event = pw.Event(fields=pw.USUAL | pw.REGS_USER | pw.STACK_USER, user_registers=2**33 - 1)
    trace = programs.mapped(events=[event])
    signed = at["_start"] + 4 | 0x35 << 48
    trace.sample(at["leaf"], chain=[], registers=[0] * 30 + [at["outer"] + 12, 0x9000, at["leaf"]],
                 stack=struct.pack("4Q", 0, signed, 0, 0))
    trace.sample(at["outer"], chain=[], registers=[0] * 30 + [at["_start"] + 4, 0x9000, at["outer"]],
                 stack=bytes(8))
    save(trace.file())
    assert stacks("perf.data", "--symbols", "arm") == [["_start", "outer"], ["_start", "outer", "leaf"]]
    (leaf,) = ask("annotate", "perf.data", "leaf", "--symbols", "arm")["functions"]
    assert [(row["instruction"].split()[0], row["hot_loop"]) for row in leaf["rows"]] == [
        ("subs", True), ("b.ne", True), ("ret", False)]
    assert "<leaf>" in run("annotate", "perf.data", "outer", "--symbols", "arm").stdout


@pytest.mark.parametrize("function, offset, link, want", [
    ("leaf", 0, "outer", ["_start", "outer", "leaf"]), ("outer", 0, "leaf", ["_start", "leaf", "outer"]),
    ("outer", 12, "leaf", ["_start", "outer"])])
def test_aarch64_takes_a_caller_from_the_link_register_only_while_it_is_live(function, offset, link, want):
    tool("aarch64-linux-gnu-as", "-march=armv8.3-a", "-o", "arm.o", input=ARM)
    tool("aarch64-linux-gnu-ld", "arm.o", "-o", "arm", "--eh-frame-hdr",
         f"--build-id=0x{programs.BUILD_ID.hex()}")
    at = {name: BASE + instructions("arm", name, "aarch64-linux-gnu-objdump")[0][0]
          for name in ("_start", "outer", "leaf")}
    trace = programs.mapped(events=[pw.Event(fields=pw.USUAL | pw.REGS_USER, user_registers=1 << 30)])
    trace.features[6] = trace.string("aarch64")
    trace.sample(at[function] + offset, callers=[at["_start"] + 4], stack=b"",
                 registers=[at[link] + 4 | 0x35 << 48])
    assert stacks(save(trace.file()), "--symbols", "arm") == [want]


def test_aarch64_without_sampled_registers_has_no_link_register():
    trace = programs.mapped(events=[pw.Event(user_registers=1 << 30)])
    trace.features[6] = trace.string("aarch64")
    trace.sample(BASE, callers=[BASE + 8])
    assert [len(stack) for stack in stacks(save(trace.file()))] == [2]


def test_branch_records_as_a_call_stack():
    program = compile_c("shop")
    trace = programs.mapped(program, events=[pw.Event(fields=pw.USUAL | pw.BRANCH_STACK,
                                                      branch_type=1 << 11)])
    calls = [place(program, "refund", "call"), place(program, "main", "call")]
    trace.sample(place(program, "price"), calls=calls)
    assert stacks(save(trace.file())) == [["main", "refund", "price"]]


def test_a_chain_at_the_kernels_limit_is_marked():
    trace = pw.simple(0)
    trace.sample(0x400000, callers=[0x400101] * 126)
    trace.sample(0x400000, callers=[0x400101] * 125)
    assert cuts(save(trace.file())) == {"depth": 1}


def samples_as_text(source):
    return set(run("export", source, "--to", "perf-script").stdout.strip().split("\n\n"))


def deferring(trace, cookie, time=0):
    trace.sample(pw.KERNEL_BASE + 4, time, mode=pw.KERNEL,
                 chain=[pw.IN_KERNEL, pw.KERNEL_BASE + 4, pw.KERNEL_BASE + 9, pw.DEFERRED, cookie])


@pytest.mark.parametrize("order", "<>")
def test_deferred_user_parts_in_any_order(order):
    joined, deferred = pw.simple(0, order=order), pw.simple(0, order=order)
    parts = {cookie: [0x400000 + cookie, 0x700001 + cookie] for cookie in range(1, 40)}
    for trace in joined, deferred:
        trace.kernel()
    first = len(deferred.records)
    for cookie, user in parts.items():
        deferred.deferred_chain(cookie, user)
        deferring(deferred, cookie)
        deferred.sample(user[0], chain=[pw.DEFERRED, cookie])
        joined.sample(pw.KERNEL_BASE + 4, mode=pw.KERNEL,
                      chain=[pw.IN_KERNEL, pw.KERNEL_BASE + 4, pw.KERNEL_BASE + 9, pw.IN_USER, *user])
        joined.sample(user[0], callers=user[1:])
    deferred.records[first:] = random.Random(3).sample(deferred.records[first:], 3 * len(parts))
    expected = samples_as_text(save(joined.file(), "joined.data"))
    assert samples_as_text(save(deferred.file())) == expected and len(expected) == 2 * len(parts)
    assert cuts("perf.data") == {}
    assert ask("verify", "perf.data")["samples"] == 2 * len(parts)


def test_a_deferred_part_that_never_comes():
    trace = pw.simple(0)
    deferring(trace, 1)
    trace.deferred_chain(2, [0x400000])
    assert cuts(save(trace.file())) == {"depth": 1}
