"""Each limit in docs/limits.md refuses at once, and what has no limit takes linear work."""
import gzip
import io
import random
import resource
import sqlite3
import struct
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
import xxhash

from support import capturefile, tb7writer
from support import perfwriter as pw
from support.command import SANITIZED, ask, run, save

MILLION = 1_000_000


def capped(megabytes=512):
    """The CPU limit is far above linear work, and far below quadratic."""
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (100, 100))
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))
    return {"preexec_fn": cap}


def tar_that_claims(size):
    member = tarfile.TarInfo("perf.data")
    member.size = size
    return save(member.tobuf(tarfile.GNU_FORMAT) + bytes(1024), "a.tar")


def tar_of_empty_files(count):
    out = io.BytesIO()
    with gzip.open(out, "wb", 1) as packed:
        packed.write(tarfile.TarInfo("empty").tobuf() * count)
    return save(out.getvalue(), "a.tgz")


def nested(depth):
    content = pw.simple().file()
    for _ in range(depth):
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            member = tarfile.TarInfo("inner")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
        content = archive.getvalue()
    return save(content, "nested.tar")


def perf_events(count):
    trace = pw.Trace(*[pw.Event()] * count)
    del trace.features[12]
    return save(trace.pipe())


def perf_ids(count):
    trace = pw.Trace()
    for first in range(0, count, 8000):
        trace.add(64, trace.attr(pw.Event()) + struct.pack("<8000Q", *range(first + 999, first + 8999)))
    return save(trace.pipe())


def deep_store(depth):
    run("import", save(pw.simple(1).file()), "-o", "store.db")
    with closing(sqlite3.connect("store.db")) as db, db:
        db.executemany("INSERT INTO stack VALUES (?1 + 1, ?1, 1, NULL)", zip(range(1, depth)))
        db.execute("UPDATE chunk SET last_stack = ?", [depth])
    return "store.db"


def capture_that_claims(size):
    header = capturefile.HEADER.pack(capturefile.MAGIC, 1, 0, 1, 7, 0, 0, 8, size, 0)
    return save(header + struct.pack("<Q", xxhash.xxh64_intdigest(header)) + bytes(8), "a.tlc")


def dense_trace():
    trace = pw.simple(0)
    dice = random.Random(1)
    for i in range(60000):
        trace.sample(dice.getrandbits(47), dice.getrandbits(40), period=dice.getrandbits(40))
    return save(trace.file())


@pytest.mark.parametrize("command, cause", [
    (lambda: ("info", tar_that_claims(65 << 30)), "--max-unpacked"),
    (lambda: ("info", tar_of_empty_files(200_001)), "--max-files"),
    (lambda: ("info", nested(9)), "--max-nesting"),
    (lambda: ("info", perf_events(65537)), "events"),
    (lambda: ("info", perf_ids(4_200_000)), "ids"),
    (lambda: ("calltree", deep_store(16385)), "16384 frames"),
    (lambda: ("verify", capture_that_claims(257 << 20)), "larger than the format allows"),
    (lambda: ("verify", capture_that_claims(8193)), "larger than the format allows"),
    (lambda: ("pack", dense_trace(), "-o", "a.tlc", "--split", 1150), "999 parts"),
    (lambda: ("timeline", "any", "--buckets", 2001), "at most 2000"),
    (lambda: ("batch", "any", "-o", "out", "--shard", "0/100001"), "--shard"),
    (lambda: ("batch", "x" * 4001, "-o", "out"), "4000 bytes"),
])
def test_past_a_limit(command, cause):
    done = run(*command(), status=(1, 2, 3), **capped())
    assert cause in done.stderr + done.stdout
    assert not list(Path().glob("a.0*"))


def test_too_many_events_in_a_driver_dump():
    dump = tb7writer.simple(1, *[tb7writer.simple(0).events[0]] * 4097)
    done = run("info", save(dump.file(), "a.tb7"), status=(0, 1), **capped())
    assert done.stderr and len(done.stdout.splitlines()) < 4200


def with_records(trace, records):
    return save(trace.file(data=trace.data() + b"".join(records)))


def varied(trace, layout, *places):
    """Takes the trace's last record off, and returns a function that makes copies with other values."""
    record = bytearray(trace.records.pop())

    def make(*values):
        for place, value in zip(places, values):
            struct.pack_into(layout, record, place, value)
        return bytes(record)
    return make


def many_mappings():
    trace = pw.simple(0)
    trace.mmap(10, 0, 0x1000, "/a", time=0)
    mapping = varied(trace, "<Q", 16)
    trace.sample(0, 1)
    sample = varied(trace, "<Q", 16)
    places = [(i * 7919 % MILLION + 4096) << 12 for i in range(MILLION)]
    return with_records(trace, [*map(mapping, places), *map(sample, places)])


def many_threads():
    trace = pw.simple(0)
    trace.fork(10, 10, 0, tid=11)
    fork = varied(trace, "<i", 16)
    trace.sample(0x400000, 1)
    sample = varied(trace, "<i", 28)
    return with_records(trace, [*map(fork, range(11, MILLION + 11)), *map(sample, range(11, MILLION + 11))])


def many_stacks():
    trace = pw.simple(0)
    trace.sample(0x400000, callers=[1, 1])
    sample = varied(trace, "<Q", 80, 88)
    return with_records(trace, (sample(0x400001 + i % 1000, 0x400001 + i // 1000) for i in range(MILLION)))


def many_events():
    trace = pw.simple(0, *(pw.Event(f"e{i}") for i in range(65536)))
    trace.sample(0x400000)
    sample = varied(trace, "<Q", 8)
    return with_records(trace, (sample(100 + i % 65536) for i in range(MILLION)))


@pytest.mark.skipif(SANITIZED, reason="the other tests reach the same code")
@pytest.mark.parametrize("make", [many_mappings, many_threads, many_stacks, many_events])
def test_a_million_of_anything(make):
    run("pack", make(), "-o", "a.tlc", **capped(1024))
    run("import", "a.tlc", "-o", "store.db", **capped(1024))
    run("report", "store.db", "-o", "r.html", **capped(1024))
    assert ask("verify", "store.db", **capped())["samples"] == MILLION
    assert Path("r.html").stat().st_size < 5e6
