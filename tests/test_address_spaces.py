"""Which module an address belongs to, at each moment."""
import random
from collections import Counter

import pytest

from support import perfwriter as pw
from support.command import counts, run, save, sql


def places(trace):
    return [row[0] for row in sql(save(trace.file()), "SELECT function FROM samples ORDER BY id")]


@pytest.mark.parametrize("seed", range(12))
def test_random_histories_in_any_file_order(seed):
    rng = random.Random(seed)
    trace, spaces, want = pw.Trace(), {pid: {} for pid in range(10, 15)}, Counter()
    for time in range(1, 1500):
        pid, page, action = rng.choice(list(spaces)), rng.randrange(40), rng.random()
        if action < 0.3:
            size, offset = rng.randint(1, 6), rng.randrange(8)
            trace.mmap(pid, page << 12, size << 12, f"/x/m{time}", time, offset << 12)
            spaces[pid].update({page + i: (f"m{time}", offset + i) for i in range(size)})
        elif action < 0.31:
            trace.comm(pid, "new", time, is_exec=True)
            spaces[pid] = {}
        elif action < 0.33:
            parent = rng.choice([other for other in spaces if other != pid])
            trace.fork(pid, parent, time)
            spaces[pid] = dict(spaces[parent])
        else:
            trace.sample(page << 12 | 8, time, pid, tid=pid + rng.choice([0, 1024]))
            module, offset = spaces[pid].get(page, (None, page))
            want[(f"{module}+" if module else "") + hex(offset << 12 | 8)] += 1
    rng.shuffle(trace.records)
    assert counts(save(trace.file()), "function") == dict(want)


def test_without_times_the_file_order_decides():
    trace = pw.Trace(pw.Event(fields=pw.IP | pw.TID))
    for name in ("/x/first", "/x/second"):
        trace.mmap(10, 0x1000, 0x1000, name)
        trace.sample(0x1001)
    assert places(trace) == ["first+0x1", "second+0x1"]
    assert "no times" in run("hotspots", "perf.data", "--time", "1-", status=1).stderr


def test_a_made_up_fork_copies_nothing():
    trace = pw.simple(0)
    trace.fork(11, 10, 1, made_up=True)
    trace.sample(0x400000, 2, pid=11)
    assert places(trace) == ["0x400000"]


def test_kernel_modules_and_generated_code():
    trace = pw.simple(0)
    module, program = pw.KERNEL_BASE + (1 << 25), pw.KERNEL_BASE + (1 << 26)
    trace.kernel()
    trace.kernel("/lib/modules/x/e1000.ko", module, 0x1000)
    for time, removed in ((5, 0), (9, 1)):
        body = trace.pack("QIHH", program, 64, 1, removed) + pw.padded("bpf_prog_filter")
        trace.side_band(17, body, time)
    for time, ip in ((1, pw.KERNEL_BASE + 16), (2, module + 4), (6, program), (10, program),
                     (11, 0x400000)):
        trace.sample(ip, time, mode=pw.KERNEL)
    assert places(trace) == ["[kernel.kallsyms]+0x10", "e1000.ko+0x4", "bpf_prog_filter",
                             hex(program), "0x400000"]


def test_guests_are_never_resolved_in_the_hosts_maps():
    trace = pw.simple(0)
    trace.kernel()
    trace.kernel("[guest.kernel.kallsyms]_text", mode=pw.GUEST_KERNEL)
    trace.sample(0x400000, 1, mode=pw.GUEST_USER, chain=[pw.IN_USER, 0x400000, 0x400010])
    trace.sample(pw.KERNEL_BASE, 2, mode=pw.GUEST_KERNEL,
                 chain=[pw.IN_GUEST_KERNEL, pw.KERNEL_BASE, pw.KERNEL_BASE + 9])
    assert counts(save(trace.file()), "module", "--inclusive", field="total_samples") == {
        "[unknown]": 1, "[guest.kernel.kallsyms]": 1}


def test_a_caller_is_its_call_but_an_interrupted_frame_is_not_moved():
    trace = pw.simple(0)
    trace.kernel()
    trace.sample(pw.KERNEL_BASE, mode=pw.KERNEL, chain=[
        pw.IN_KERNEL, pw.KERNEL_BASE, pw.KERNEL_BASE + 9, pw.IN_USER, 0x400020, 0x400031])
    assert sql(save(trace.file()), "SELECT address FROM frames ORDER BY stack") == [
        ("0x30",), ("0x20",), ("0x8",), ("0x0",)]


def test_thread_names_follow_forks_and_renames():
    trace = pw.simple(0)
    trace.fork(10, 10, 1, tid=11)
    trace.sample(1, 2, tid=11)
    trace.comm(10, "worker", 3, tid=11)
    trace.sample(1, 4, tid=11)
    path = save(trace.file())
    assert sql(path, "SELECT comm FROM samples") == [("app",), ("worker",)]
    assert counts(path, "thread", "--comm", "worker") == {11: 1}
    assert counts(path, "thread", "--comm", "app") == {11: 2}


def test_more_distinct_stacks_than_the_memory_budget():
    trace = pw.simple(0)
    for i in range(11000):
        trace.sample(0x400000, i, callers=range(0x9000000 + i * 100, 0x9000000 + i * 100 + 100))
    run("import", save(trace.file()), "-o", "store.db")
    assert sql("store.db", "SELECT count(*) > 1 FROM chunk") == [(1,)]
    assert counts("store.db", "module", "--inclusive", field="total_samples") == {
        "app": 11000, "[unknown]": 11000}
    assert counts("store.db", "cpu") == {0: 11000}
