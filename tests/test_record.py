"""Recording on this machine. Skipped where the kernel allows no sampling at all."""
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.command import BINARY, ask, counts, run, sql, trace_info
from support.programs import compile_c

BUSY = """
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#define KEPT __attribute__((noipa))
static double seconds;
KEPT static void spin(void) { for (volatile int i = 0; i < 99999; i++); }
KEPT static void *work(void *unused)
{
    struct timespec t;
    do spin(), clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t); while (t.tv_sec + t.tv_nsec / 1e9 < seconds);
    return NULL;
}
int main(int argc, char **argv)
{
    pthread_t thread;
    seconds = atof(argv[1]);
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    return pthread_join(thread, NULL);
}
"""


@pytest.fixture
def busy():
    trial = run("record", "-o", "trial.tlc", "--", "true", status=(0, 1))
    if "does not allow" in trial.stderr:
        pytest.skip(trial.stderr)
    return compile_c("busy", BUSY, ("-O1", "-g", "-pthread", "-fomit-frame-pointer"))


def wait_for(condition):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def test_threads_children_and_exit_status(busy):
    run("record", "-o", "a.tlc", "--call-graph", "dwarf", "-e", "cpu-clock,page-faults", "--", "sh", "-c",
        f"{busy} 0.2; sleep 0.6; {busy} 0.2; exit 7", status=7)
    busy.unlink()
    assert ask("verify", "a.tlc")["complete"]
    assert [event["samples"] > 0 for event in trace_info("a.tlc")["events"]] == [True, True]
    assert sql("a.tlc", "SELECT count(DISTINCT pid), count(DISTINCT tid) FROM samples "
                        "WHERE function = 'spin'") == [(2, 4)]
    (spin,) = ask("calltree", "a.tlc", "--callers", "--focus", "spin", "--event", 1)["roots"]
    assert [caller["function"] for caller in spin["children"]] == ["work"]
    assert "99999" in run("annotate", "a.tlc", "spin", "--event", 1).stdout


def test_a_running_process_for_a_while(busy):
    with subprocess.Popen([busy, "60"]) as process:
        wait_for(lambda: len(os.listdir(f"/proc/{process.pid}/task")) == 2)
        done = run("record", "-o", "a.tlc", "--pid", process.pid, "--duration", 0.5, status=(0, 1))
        assert process.poll() is None
        process.kill()
    assert done.returncode == 0, done.stderr
    assert len(counts("a.tlc", "thread", "--comm", "busy")) == 2 and "spin" in counts("a.tlc", "function")
    assert ("CPU clock" in done.stderr) == trace_info("a.tlc")["events"][0]["name"].startswith("cpu-clock")


def test_threads_stand_for_their_process_which_is_recorded_once(busy):
    with subprocess.Popen([busy, "60"]) as process:
        wait_for(lambda: len(os.listdir(f"/proc/{process.pid}/task")) == 2)
        (thread,) = set(os.listdir(f"/proc/{process.pid}/task")) - {str(process.pid)}
        done = run("record", "-o", "a.tlc", "-e", "cpu-clock", "--pid", thread, "--pid", thread,
                   "--duration", 0.3, status=(0, 1))
        process.kill()
    assert done.returncode == 0, done.stderr
    assert "spin" in counts("a.tlc", "function")
    # One counter's samples of a thread lie a millisecond apart; those of two, microseconds.
    assert sql("a.tlc", "SELECT avg(gap < 1e-4) < 0.1 FROM (SELECT time - lag(time) "
                        "OVER (PARTITION BY tid ORDER BY time) AS gap FROM samples)") == [(1,)]


def test_all_cpus_or_the_setting_to_change(busy):
    done = run("record", "-o", "a.tlc", "--all-cpus", "--duration", 0.4, "--", busy, 60, status=(0, 1))
    assert "perf_event_paranoid" in done.stderr if done.returncode else "spin" in counts("a.tlc", "function")


@pytest.mark.parametrize("number, complete", [(signal.SIGKILL, False), (signal.SIGINT, True)])
def test_stopped_by_a_signal(busy, number, complete):
    with subprocess.Popen([BINARY, "record", "-o", "a.tlc", "--", busy, "60"], start_new_session=True,
                          stderr=subprocess.DEVNULL) as recorder:
        wait_for(lambda: Path("a.tlc").exists() and trace_info("a.tlc")["samples"])
        os.killpg(recorder.pid, number)
    answer = ask("hotspots", "a.tlc")
    assert (answer["complete"], answer["rows"][0]["function"]) == (complete, "spin")


def test_a_command_that_cannot_run_replaces_nothing(busy):
    before = Path("trial.tlc").read_bytes()
    assert "cannot run ./absent" in run("record", "-o", "trial.tlc", "--force", "./absent", status=1).stderr
    assert "unknown event" in run("record", "-o", "a.tlc", "-e", "cycle", "touch", "ran", status=2).stderr
    assert Path("trial.tlc").read_bytes() == before and not Path("ran").exists()
