"""Many uploads at once: failures stay apart, work is not repeated, and shards add up."""
import os
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

from support import perfwriter as pw
from support.command import BINARY, ask, run, save


def uploads(count):
    return [str(save(pw.simple(10 + i).file(), f"customer {i}/perf.data")) for i in range(count)]


def summary(query, folder="out"):
    with closing(sqlite3.connect(f"{folder}/summary.db")) as db:
        return db.execute(query).fetchall()


def written():
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in Path("out/reports").iterdir()}


@pytest.fixture
def stuck():
    """An input that never ends."""
    os.mkfifo("stuck")
    writer = os.open("stuck", os.O_RDWR)
    yield "stuck"
    os.close(writer)


def wait_for(condition):
    for _ in range(1200):
        if result := condition():
            return result
        time.sleep(0.05)
    pytest.fail("it never happened")


def test_each_upload_gets_its_own_outcome():
    names = [*uploads(2), save(pw.simple(0).file(), "empty.data"), save(pw.simple().file()[:9000], "cut.data"),
             save("Precise Event Based Sampling (PEBS) is not supported.\n", "only.log"),
             save(b"\0\1\2" * 99, "noise"), "absent"]
    inputs = ask("batch", *names, "-o", "out", status=3)["inputs"]
    assert [(entry["name"], entry["status"]) for entry in inputs] == [
        (str(name), "done" if i < 5 else "failed") for i, name in enumerate(names)]
    assert len({(Path("out") / entry["report"]).read_bytes() for entry in inputs[:5]}) == 5
    assert "No such file" in inputs[-1]["reason"]
    assert summary("SELECT upload FROM uploads WHERE NOT complete") == [("cut.data",)]
    assert ("only.log",) in summary("SELECT upload FROM findings WHERE id LIKE '%pebs%' OR id LIKE '%precise%'")
    assert summary("SELECT sum(samples) FROM hotspots WHERE upload = 'customer 1/perf.data'") == [(11,)]


@pytest.mark.parametrize("limit, reason", [(("--timeout", 2), "--timeout"),
                                           (("--max-memory", "1K"), "--max-memory")])
def test_limits(stuck, limit, reason):
    inputs = ask("batch", stuck, *uploads(2), "-o", "out", "--jobs", 1, *limit, status=3)["inputs"]
    assert reason in inputs[0]["reason"]
    assert reason == "--max-memory" or [entry["status"] for entry in inputs[1:]] == ["done", "done"]


def test_a_worker_that_dies_costs_one_upload(stuck):
    with subprocess.Popen([BINARY, "batch", stuck, *uploads(2), "-o", "out", "--jobs", "1"],
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as batch:
        (worker,) = wait_for(lambda: subprocess.run(["pgrep", "-P", str(batch.pid)], text=True,
                                                    capture_output=True).stdout.split())
        os.kill(int(worker), signal.SIGKILL)
        assert "stuck: its worker died: Killed\n2 done, 1 failed" in batch.stdout.read()
    assert batch.returncode == 3


def test_after_a_kill_only_the_rest_is_done(stuck):
    names = uploads(4)
    with subprocess.Popen([BINARY, "batch", *names[:2], stuck, *names[2:], "-o", "out", "-j", "1"]) as batch:
        wait_for(lambda: len(list(Path("out").glob("state/results/*"))) == 2)
        batch.kill()
    before = written()
    assert all(path.read_text().endswith("</html>\n") for path in Path("out/reports").iterdir())
    assert "4 done (2 of them before)" in run("batch", *names, "-o", "out").stdout
    assert before.items() <= written().items()
    before = written()
    save(pw.simple(99).file(), names[1])
    run("batch", *names, "-o", "out")
    assert len(written().items() - before.items()) == 1
    assert "4 done, 0 failed" in run("batch", *names, "-o", "out", "--symbols", save("", "x")).stdout


@pytest.mark.parametrize("saved", [
    lambda names: "\n".join(names).encode(), lambda names: "\r\n".join(names).encode("utf-16"),
    lambda names: "\ufeff# today\r\n\r\n".encode() + "".join(f' "{name}" \n' for name in names).encode()])
def test_a_list_however_it_was_saved(saved):
    names = uploads(3)
    inputs = ask("batch", "--from", "-", "-o", "out", stdin=saved(names))["inputs"]
    assert [entry["name"] for entry in inputs] == names


def test_shards_and_a_missing_one(monkeypatch):
    names = uploads(12)
    run("batch", *names, "-o", "alone")
    run("batch", *names[:3], "-o", "out", "--shard", "1/3")
    run("batch", *names, "-o", "out", "--shard", "0/3")
    with monkeypatch.context() as slurm:
        for key, value in {"ID": 3, "MIN": 1, "MAX": 3, "COUNT": 3}.items():
            slurm.setenv(f"SLURM_ARRAY_TASK_{key}", str(value))
        assert "shard 2/3" in run("batch", *names, "-o", "out").stdout
    assert not Path("out/summary.db").exists()
    assert "shard 1/3 did not finish" in run("batch", "--merge", "-o", "out", status=3).stderr
    assert "shard 1/3" in Path("out/index.html").read_text()
    run("batch", *names, "-o", "out", "--shard", "1/3")
    assert [entry["name"] for entry in ask("batch", "--merge", "-o", "out")["inputs"]] == names
    assert Path("out/index.html").read_text() == Path("alone/index.html").read_text()
    assert summary("SELECT * FROM hotspots") == summary("SELECT * FROM hotspots", "alone")


def test_somebody_elses_index_is_not_replaced():
    save("mine", "out/index.html")
    run("batch", *uploads(1), "-o", "out", status=1)
    assert Path("out/index.html").read_text() == "mine"
