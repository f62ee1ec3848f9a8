"""Names and lines from whatever the customer or a server can send."""
import gzip
import lzma
import os
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from support import perfwriter as pw
from support.command import ask, counts, run, save, sql
from support.programs import BUILD_ID, SHOP, compile_c, shop_trace, tool

KALLSYMS = ("ffffffff81000000 T _text\nffffffff81000100 T schedule\nffffffff81000200 t idle\n"
            "ffffffffc0000000 t ext4_read\t[ext4]\n")


def record_shop(build_id=BUILD_ID):
    """Leaves perf.data, and the only copy of its program in built/."""
    program = compile_c("built/shop", build_id=build_id)
    save(shop_trace(program, path="/nowhere/shop", build_id=build_id).file())
    Path("given").mkdir()
    return program


def split_debug(program, debug, *options):
    Path(debug).parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--only-keep-debug", *options, program, debug)
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program, "given/shop")


def assert_named(*options, source="perf.data"):
    assert counts(source, "function", *options) == {"price": 100}
    assert counts(source, "function", "--inline", *options) == {"tax": 60, "price": 40}


def status(*options):
    return ask("symbols", "perf.data", *options)["rows"][0]["status"]


@pytest.mark.parametrize("options", [(), ("--compress-debug-sections=zlib",),
                                     ("--compress-debug-sections=zlib-gnu",),
                                     ("--compress-debug-sections=zstd",)])
def test_separate_debug_file(options):
    split_debug(record_shop(), "given/lib/any.debug", *options)
    assert_named("--symbols", "given")
    assert status("--symbols", "given") == "verified"
    Path("given/shop").unlink()
    assert_named("--symbols", "given")
    assert status("--symbols", "given") == "unverified"


def test_debuglink_is_checked_by_its_checksum():
    split_debug(record_shop(None), "given/shop.debug")
    assert_named("--symbols", "given")
    with open("given/shop.debug", "ab") as debug:
        debug.write(b"x")
    (row,) = ask("symbols", "perf.data", "--symbols", "given")["rows"]
    assert (row["named_samples"], row["reason"]) == (0, "stripped; needs its debug file")


def test_dwz_and_its_path_is_not_followed_blindly():
    program, twin = record_shop(), compile_c("built/twin", build_id=b"twin")
    tool("dwz", "-m", "given/common.debug", "-M", Path("fifo").resolve(), program, twin)
    os.mkfifo("fifo")
    assert counts("perf.data", "function", "--inline", "--symbols", program) == {"price": 100}
    assert_named("--symbols", program, "--symbols", "given")


def test_minidebuginfo():
    program = record_shop()
    tool("objcopy", "--only-keep-debug", program, "mini")
    tool("objcopy", "--strip-debug", "mini")
    save(lzma.compress(Path("mini").read_bytes()), "mini.xz")
    tool("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=mini.xz", program, "given/shop")
    assert counts("perf.data", "function", "--symbols", "given") == {"price": 100}


def make_deb():
    save("Package: shop\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: test\n",
         "built/DEBIAN/control")
    Path("built/DEBIAN").chmod(0o755)
    tool("dpkg-deb", "--build", "built", "given/package")


def make_rpm():
    here = Path.cwd()
    save("Name: shop\nVersion: 1\nRelease: 1\nSummary: test\nLicense: MIT\n%description\ntest\n"
         f"%install\nmkdir -p %{{buildroot}}/opt; cp {here}/built/shop %{{buildroot}}/opt\n"
         "%files\n/opt/shop\n", "shop.spec")
    tool("rpmbuild", "-bb", "shop.spec", "-D", f"_topdir {here}/rpm", "-D", f"_rpmdir {here}/given",
         "-D", f"_tmppath {here}/rpm", "-D", "__os_install_post %{nil}", "-D", "_build_id_links none")


def make_perf_archive():
    save(Path("built/shop").read_bytes(), f"cache/nowhere/shop/{BUILD_ID.hex()}/elf")
    tool("tar", "cjf", "given/perf.data.tar.bz2", "-C", "cache", ".")


@pytest.mark.parametrize("make", [make_deb, make_rpm, make_perf_archive])
def test_packages_with_a_flag_or_in_the_upload(make):
    record_shop()
    make()
    assert_named("--symbols", "given")
    shutil.move("perf.data", "given")
    assert_named(source="given")


def test_debuginfod_only_when_asked(monkeypatch):
    save(record_shop().read_bytes(), f"served/buildid/{BUILD_ID.hex()}/executable")
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert "DEBUGINFOD_URLS" in run("hotspots", "perf.data", "--debuginfod", status=2).stderr
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="served")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
        assert status() == "missing"
        assert_named("--debuginfod")
        server.shutdown()


def kernel_trace(start=0xFFFFFFFF9A000000, build_id=None):
    trace = pw.Trace()
    trace.kernel(start=start)
    trace.mmap(-1, 0xFFFFFFFFC0000000, 0x1000, "/lib/modules/6.1/ext4.ko.xz", mode=pw.KERNEL)
    if build_id:
        trace.build_id("[kernel.kallsyms]", build_id)
    trace.sample(start + 0x110, mode=pw.KERNEL)
    trace.sample(0xFFFFFFFFC0000010, mode=pw.KERNEL)
    return save(trace.file(), "upload/perf.data")


@pytest.mark.parametrize("saved", [
    KALLSYMS.encode(), gzip.compress(KALLSYMS.encode()), KALLSYMS.encode("utf-16"),
    ("\ufeff$ cat /proc/kallsyms\n" + KALLSYMS.replace("\t", "  ")).replace("\n", " \r\n").encode()],
    ids=["plain", "gzip", "utf-16", "pasted"])
def test_kallsyms_of_another_boot(saved):
    assert counts(kernel_trace(), "function", "--kallsyms", save(saved, "list")) == {
        "schedule": 1, "ext4_read": 1}


def test_kallsyms_in_an_upload_needs_evidence():
    save(KALLSYMS, "upload/kallsyms.txt")
    kernel_trace()
    assert "schedule" not in counts("upload", "function")
    kernel_trace(0xFFFFFFFF81000000)
    assert "schedule" in counts("upload", "function")
    kernel_trace(build_id=BUILD_ID)
    save(KALLSYMS, f"upload/[kernel.kallsyms]/{BUILD_ID.hex()}/kallsyms")
    assert "schedule" in counts("upload", "function")


def test_of_the_maps_in_boot_only_the_recorded_releases_is_used():
    trace = pw.Trace()
    trace.kernel(start=0xFFFFFFFF81000000)
    trace.sample(0xFFFFFFFF81000110, mode=pw.KERNEL)
    trace.features[4] = trace.string("5.4.0-2-generic")
    save(trace.file(), "upload/perf.data")
    for release in "5.4.0-1-generic", "5.4.0-2-generic+debug", "15.4.0-2-generic":
        save(KALLSYMS.replace("schedule", "other"), f"upload/boot/System.map-{release}")
    assert "other" not in counts("upload", "function")
    save(KALLSYMS, "upload/boot/System.map-5.4.0-2-generic")
    assert counts("upload", "function") == {"schedule": 1}


def test_kallsyms_with_hidden_addresses_is_refused():
    hidden = save("0000000000000000 T _text\n", "list")
    assert "sudo" in run("hotspots", kernel_trace(), "--kallsyms", hidden, status=1).stderr


def test_guest_kallsyms():
    trace = pw.Trace()
    trace.kernel("[guest.kernel.kallsyms]_text", mode=pw.GUEST_KERNEL)
    trace.sample(pw.KERNEL_BASE + 0x204, mode=pw.GUEST_KERNEL)
    save(trace.file())
    assert "idle" not in counts("perf.data", "function", "--kallsyms", save(KALLSYMS, "list"))
    assert counts("perf.data", "function", "--guest-kallsyms", "list") == {"idle": 1}


def test_vmlinux_and_a_compressed_module():
    source = 'asm(".globl _text; _text: .skip 0x110"); int schedule(int x) { return x + 1; }\n'
    image = compile_c("vmlinux", source, ("-g", "-nostdlib", "-static", "-Wl,-e,_text"))
    tool("cc", "-c", "-x", "c", "-", "-o", "ext4.o", input="int ext4_read(int x) { return x * x * 9; }")
    save(lzma.compress(Path("ext4.o").read_bytes()), "modules/ext4.ko.xz")
    trace = kernel_trace(build_id=BUILD_ID)
    assert counts(trace, "function", "--vmlinux", image, "--symbols", "modules") == {
        "schedule": 1, "ext4_read": 1}
    assert "return x + 1" in run("annotate", trace, "schedule", "--vmlinux", image).stdout
    done = run("hotspots", kernel_trace(build_id=b"other"), "--vmlinux", image)
    assert "schedule" not in done.stdout and "is not the recorded kernel" in done.stderr
    assert "build-id-mismatch" in run("doctor", trace, "--vmlinux", image).stdout


def test_adding_to_a_store_keeps_what_it_has():
    program = record_shop()
    run("import", "perf.data", save(pw.simple(30).file(), "b.data"), "-o", "store.db")
    before = sql("store.db", "SELECT trace, time, tid, module, address, period FROM samples")
    tool("python3", "-c", "import sqlite3; sqlite3.connect('store.db').execute('CREATE TABLE mine (x)')")
    run("symbols", "store.db", "--add", program)
    run("symbols", "store.db", "--add", "given")
    shutil.rmtree("built")
    assert_named("--trace", "perf.data", source="store.db")
    assert SHOP.splitlines()[4].strip() in run("annotate", "store.db", "price", "--trace",
                                               "perf.data").stdout
    assert sql("store.db", "SELECT trace, time, tid, module, address, period FROM samples") == before
    assert sql("store.db", "SELECT count(*) FROM mine") == [(0,)]
    assert "changes a store" in run("symbols", "perf.data", "--add", "given", status=1).stderr


@pytest.mark.parametrize("order", [("given/shop", "shop.debug"), ("shop.debug", "given/shop")])
def test_files_that_are_added_one_by_one_combine(order):
    split_debug(record_shop(), "shop.debug")
    run("import", "perf.data", "-o", "store.db")
    for path in order:
        run("symbols", "store.db", "--add", path)
    assert "shop.c:5" in run("annotate", "store.db", "price").stdout
