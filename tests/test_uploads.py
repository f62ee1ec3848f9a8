"""Archives and directories, as customers send them."""
import bz2
import gzip
import io
import lzma
import os
import struct
import subprocess
import tarfile
import zipfile
import zlib

import pytest
import zstandard

from support import perfwriter as pw
from support.command import ask, patched, run, save, sql, trace_info

TRACE = pw.simple(3000).file()


def tarred(members):
    """A str is a link to that place."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as tar:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.type, entry.linkname, content = tarfile.SYMTYPE, content, b""
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return out.getvalue()


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def seven_zipped(*options):
    subprocess.run(["7z", "a", *options, "made.7z", save(TRACE)], check=True, capture_output=True)
    return "made.7z"


PACKED = {
    "gz": gzip.compress(TRACE), "xz": lzma.compress(TRACE), "bz2": bz2.compress(TRACE),
    "zst": zstandard.compress(TRACE), "tar": tarred({"./a/b": TRACE}),
    "tgz": gzip.compress(tarred({"a": TRACE})), "zip": zipped({"Größe\\PERF.DATA": TRACE}),
    "nested": zipped({"in.bin": gzip.compress(tarred({"a": TRACE})), "note": b"see attached"}),
}


@pytest.mark.parametrize("kind", PACKED)
def test_any_packing_from_a_file_or_a_pipe(kind):
    info = trace_info(save(PACKED[kind], "upload"))
    assert (info["complete"], info["samples"]) == (True, 3000)
    assert ask("hotspots", "-", stdin=PACKED[kind])["samples"] == 3000


def test_7z():
    assert trace_info(seven_zipped())["samples"] == 3000


@pytest.mark.parametrize("kind", ["gz", "tar", "tgz", "zip"])
def test_an_upload_that_broke_off(kind):
    info = ask("info", save(PACKED[kind][:len(PACKED[kind]) * 3 // 4], "upload"))
    assert not info["complete"] and 1300 < info["traces"][0]["samples"] < 3000


@pytest.mark.parametrize("kind", ["gz", "tgz"])
@pytest.mark.parametrize("tenths", [2, 5, 9])
def test_a_cut_gzip_gives_all_that_can_be_decoded(kind, tenths):
    cut = PACKED[kind][:len(PACKED[kind]) * tenths // 10]
    decoded = zlib.decompressobj(wbits=31).decompress(cut)
    want = trace_info(save(decoded, "decoded"))["samples"]
    done = run("hotspots", save(cut, "upload"))
    assert trace_info("upload")["samples"] == want > 0 and done.stderr.count("breaks off") == 1


@pytest.mark.parametrize("tenths", [2, 9])
@pytest.mark.parametrize("wrap", [bytes, gzip.compress, bz2.compress], ids=["alone", "in-gz", "in-bz2"])
@pytest.mark.parametrize("kind", ["gz", "xz"])
def test_a_cut_stream_gives_all_inside_another_too(kind, wrap, tenths):
    cut = PACKED[kind][:len(PACKED[kind]) * tenths // 10]
    decoder = lzma.LZMADecompressor() if kind == "xz" else zlib.decompressobj(wbits=31)
    want = trace_info(save(decoder.decompress(cut), "decoded"))["samples"]
    done = run("hotspots", save(wrap(cut), "upload"))
    assert trace_info("upload")["samples"] == want > 0 and done.stderr.count("breaks off") == 1


@pytest.mark.parametrize("kind", ["gz", "tgz", "xz"])
def test_a_stream_that_fails_its_checksum(kind):
    info = ask("info", save(patched(PACKED[kind], len(PACKED[kind]) - 8, b"oops"), "upload"))
    assert (info["complete"], info["traces"][0]["samples"]) == (False, 3000)


@pytest.mark.parametrize("padding", [b"", bytes(512)], ids=["bare", "padded"])
@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress], ids=["gz", "xz"])
def test_streams_that_were_joined(compress, padding):
    info = ask("info", save(compress(TRACE[:999]) + compress(TRACE[999:]) + padding, "upload"))
    assert (info["complete"], info["traces"][0]["samples"]) == (True, 3000)


@pytest.mark.parametrize("options", [["-psecret"], ["-psecret", "-mhe"], ["-psecret", "-tzip"]])
def test_encrypted(options):
    assert "encrypted" in run("info", seven_zipped(*options), status=1).stderr


def test_names_and_links_lead_nowhere(tmp_path):
    real = save(TRACE, "real").resolve()
    save(tarred({"../escaped": TRACE, f"{tmp_path}/absolute": TRACE, "link": str(real)}), "upload")
    assert len(ask("info", "upload")["traces"]) == 2
    assert sorted(os.listdir(tmp_path)) == ["temp", "work"]


def test_links_and_fifos_in_a_directory_are_passed_over():
    save(TRACE, "up/perf.data")
    os.mkfifo("up/fifo")
    os.symlink(".", "up/loop")
    os.symlink("perf.data", "up/again")
    assert trace_info("up")["samples"] == 3000


@pytest.mark.parametrize("flag, enough, too_little", [
    ("--max-unpacked", "1M", "100K"), ("--max-files", 5, 2), ("--max-nesting", 2, 1)])
def test_limits(flag, enough, too_little):
    run("info", save(PACKED["nested"]), flag, enough)
    assert flag in run("info", "perf.data", flag, too_little, status=1).stderr


def test_logs_are_kept_and_a_refused_file_hides_no_other():
    save(zipped({"a.data": TRACE, "b.data": TRACE[:50], "dmesg": b"line\n" * 300_000}), "up")
    run("import", "up", "-o", "store.db")
    assert sql("store.db", "SELECT file, size FROM logs") == [("up/dmesg", 1_500_000)]
    assert sql("store.db", "SELECT kind, file FROM notes") == [("unreadable", "up/b.data")]


def test_a_store_in_an_archive():
    run("import", save(TRACE), "-o", "store.db")
    with open("store.db", "rb") as store:
        assert trace_info(save(zipped({"s": store.read()}), "up"))["samples"] == 3000


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress])
def test_an_empty_compressed_log_is_no_damage(compress):
    assert ask("info", save(zipped({"a": TRACE, "log": compress(b"")}), "up"))["complete"]


def test_blocks_of_an_xz_are_read_past_a_failed_check():
    first = bytearray(lzma.compress(TRACE[:9000], check=lzma.CHECK_CRC32))
    first[first.index(struct.pack("<I", zlib.crc32(TRACE[:9000])))] ^= 1
    info = ask("info", save(bytes(first) + lzma.compress(TRACE[9000:]), "upload"))
    assert (info["complete"], info["traces"][0]["samples"]) == (False, 3000)
