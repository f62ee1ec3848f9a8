"""Names come from the right binary, or not at all."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import perfwriter as pw
from support.command import TESTDATA, ask, counts, run, save, sql

SOURCE = r"""
#include <stdio.h>
int hot(int) __asm__("_ZN4shop3hotEi");
int hot(int x) { return x + puts("hi"); }
int main(int argc, char **argv) { return hot(argc); }
"""
BUILD_ID = bytes.fromhex("0123456789abcdef")
BASE = 0x7000000


def build(path, build_id=BUILD_ID, flags=("-fPIE", "-pie")):
    Path(path).parent.mkdir(exist_ok=True)
    subprocess.run(["cc", "-x", "c", "-", "-o", path, f"-Wl,--build-id=0x{build_id.hex()}", *flags],
                   input=SOURCE.encode(), check=True)
    return Path(path).resolve()


def offset_of(program, symbol):
    listing = subprocess.check_output(["objdump", "-dF", program], text=True)
    (line,) = (line for line in listing.splitlines() if f"<{symbol}>" in line and line[-1] == ":")
    return int(line.split()[-1].rstrip("):"), 16)


def record(program, symbol="_ZN4shop3hotEi", listed_id=BUILD_ID, **mmap):
    trace = pw.Trace()
    trace.mmap(10, BASE, 1 << 20, str(program), **mmap)
    if listed_id:
        trace.build_id(str(program), listed_id)
    trace.sample(BASE + offset_of(program, symbol) + 1)
    return save(trace.file())


def name(*options):
    (row,) = ask("hotspots", "perf.data", *options)["rows"]
    return row["function"] + "?" * row["unverified"]


@pytest.mark.parametrize("flags", [("-fPIE", "-pie"), ("-no-pie",)])
def test_functions_and_plt_stubs(flags):
    program = build("app", flags=flags)
    record(program)
    assert (name(), name("--no-demangle")) == ("shop::hot", "_ZN4shop3hotEi")
    record(program, "puts@plt")
    assert name() == "puts@plt"


@pytest.mark.parametrize("place", [{}, {"listed_id": None, "build_id": BUILD_ID}])
def test_another_build_is_not_used_but_a_store_keeps_its_names(place):
    run("import", record(build("app"), **place), "-o", "store.db")
    build("app", b"other id")
    assert name().startswith("app+0x")
    assert sql("perf.data", "SELECT symbols FROM modules WHERE module = 'app'") == [("mismatch",)]
    assert counts("store.db", "function") == {"shop::hot": 1}


def test_binaries_that_the_customer_sent():
    record(build("app"))
    os.renames("app", "sent/deep/renamed")
    assert name().startswith("app+0x")
    assert name("--symbols", "sent") == "shop::hot"
    assert "nowhere" in run("hotspots", "perf.data", "--symbols", "nowhere", status=1).stderr


def test_a_separate_debug_file():
    record(build("app"))
    os.mkdir("sent")
    subprocess.run(["objcopy", "--only-keep-debug", "app", "sent/app.debug"], check=True)
    subprocess.run(["strip", "app"], check=True)
    assert name().startswith("app+0x")
    assert name("--symbols", "sent") == "shop::hot"


def test_without_a_build_id_other_evidence_is_needed():
    program = build("app")
    record(program, listed_id=None)
    assert name().startswith("app+0x")
    os.mkdir("sent")
    shutil.copy(program, "sent")
    assert name("--symbols", "sent") == "shop::hot?"
    status = program.stat()
    record(program, listed_id=None,
           identity=(os.major(status.st_dev), os.minor(status.st_dev), status.st_ino, 0))
    assert name() == "shop::hot?"
    assert "unverified" in run("hotspots", "perf.data").stdout
    os.utime(program, (status.st_mtime + 99, status.st_mtime + 99))
    assert name().startswith("app+0x")


def test_a_path_that_is_a_fifo_is_not_opened():
    record(build("app"))
    os.remove("app")
    os.mkfifo("app")
    assert name().startswith("app+0x")


def test_the_demo_recording():
    functions = counts(TESTDATA / "demo", "function")
    assert (functions["find_customer"], functions["checksum"]) == (545, 301)
