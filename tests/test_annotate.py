"""Disassembly shows the instructions that are there, and no others."""
import json

import pytest

from support import perfwriter as pw
from support import programs
from support.command import ask, run, save
from support.vector_code import VECTOR, assemble, by_offset, objdump_mnemonics

# APX's `add r16, 0x90909090`, in which a decoder that skips a byte finds other instructions.
NEWER = ".byte 0xd5, 0x18, 0x81, 0xc0, 0x90, 0x90, 0x90, 0x90"


def rows():
    return ask("annotate", "perf.data", "kernel", "--symbols", "app")["functions"][0]["rows"]


@pytest.mark.parametrize("bits, code", [
    (64, VECTOR), (32, "vpermb zmm3, zmm4, [eax+64]; inc eax; lds eax, [ebx]; kmovd k1, eax; ret"),
    (64, "1: je 1b; jne 1b; jae 1b; ja 1b; jge 1b; jg 1b; sete al; cmovg eax, ebx; tpause eax; ret")])
def test_instructions_are_those_of_objdump(bits, code):
    assemble(code, bits)
    assert {at: text.split()[0] for at, text in by_offset(rows()).items()} == objdump_mnemonics()


def test_operands():
    code = ["lock add dword ptr [rcx + rax*4 - 8], 1", "lea rax, [rip + 0x40]", "add rsp, -0x80",
            "mov rax, qword ptr fs:[0x28]", "vaddps zmm0 {k1}, zmm1, zmmword ptr [rdi + rsi]"]
    assemble("\n".join(code))
    assert [" ".join(row["instruction"].split()) for row in rows()] == code


@pytest.mark.parametrize("bits", [32, 64])
def test_targets_and_the_loop(bits):
    assemble("nop; 1: call helper; jne 1b; jmp kernel; jmp helper", bits, offsets=[1])
    assert [(row["target"], row["hot_loop"]) for row in rows()] == [
        (None, False), ("helper", True), (None, True), ("kernel", False), ("helper", False)]


@pytest.mark.parametrize("encoding", [
    "c4 e2 6b ff 84 8f 90909090", "c4 e3 69 ff 05 90909090 90", "c5 f8 ff 44 24 90",
    "64 62 f5 6c 48 ff 04 cd 90909090", "62 f1 78 08 c2 c1 90"])
def test_an_unknown_vector_instruction_is_one_row(encoding):
    code = bytes.fromhex(encoding)
    assemble(f".byte {', '.join(map(str, code))}; ret")
    assert by_offset(rows()) == {0: "(unknown)", len(code): "ret"}


@pytest.mark.parametrize("code, options, resumes", [
    (f"{NEWER}; cld; ret", {}, {}),
    (f"{NEWER}; cld; ret", {"offsets": [0, 9]}, {9: "ret"}),
    (f'.file 1 "app.c"; {NEWER}; .loc 1 1; cld; ret', {}, {8: "cld", 9: "ret"})])
def test_decoding_resumes_only_where_an_instruction_starts(code, options, resumes):
    assemble(code, **options)
    assert by_offset(rows()) == {0: "(unknown)", **resumes}


def test_decoding_resumes_at_a_jumps_target():
    assemble(f"je 1f; {NEWER}; cld; 1: ret")
    assert list(by_offset(rows()).items())[1:] == [(2, "(unknown)"), (11, "ret")]


def test_an_unknown_aarch64_instruction_is_four_bytes():
    programs.tool("aarch64-linux-gnu-as", "-o", "app.o",
                  input=".type kernel, %function\nkernel: .inst 0x00ffffff; ret\n.size kernel, 8\n")
    programs.tool("aarch64-linux-gnu-ld", "app.o", "-o", "app", f"--build-id=0x{programs.BUILD_ID.hex()}")
    trace = programs.mapped("/app")
    trace.sample(programs.BASE + programs.instructions("app", "kernel", "aarch64-linux-gnu-objdump")[0][0])
    save(trace.file())
    assert by_offset(rows()) == {0: "(unknown)", 4: "ret"}


def test_namesakes_past_the_limit_are_counted():
    program, trace = programs.compile_c("shop"), pw.Trace()
    for copy in range(10):
        trace.mmap(copy + 1, programs.BASE, 1 << 20, f"/nowhere/shop{copy}", build_id=programs.BUILD_ID)
        trace.sample(programs.place(program, "main"), pid=copy + 1)
    done = run("annotate", save(trace.file()), "main", "--symbols", program, "--format", "json")
    assert len(json.loads(done.stdout)["functions"]) == 8 and "hottest 8 of 10 functions" in done.stderr
    done = run("annotate", "perf.data", "main", "--symbols", program, "--module", "shop3")
    assert "hottest" not in done.stderr
