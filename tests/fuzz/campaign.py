"""Fuzzes each target, one per CPU, and reports its speed and its parser's line coverage.

The quick fuzzer makes the runs. The checked one, with all sanitizers, then replays what those kept, and
goes on from there for a share of the runs.
"""
import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Lock

from fuzz.seeds import TARGETS, kept_cases, write_seeds
from support.command import ROOT, save

PARSERS = "formats", "importers", "symbols", "upload"
EDGES = [2**bits - less for bits in (15, 16, 31, 32, 63, 64) for less in (0, 1)]
TALLY = Path("tally.txt")
RUNS_PER_CHECKED_RUN = 100
LEAST_ROOM = 512
# A stack for every allocation, and the pages that a long quarantine keeps cold, cost more than most parsers.
SANITIZERS = {"ASAN_OPTIONS": "malloc_context_size=0:quarantine_size_mb=4:handle_abort=1:"
                              "allocator_release_to_os_interval_ms=-1",
              "UBSAN_OPTIONS": "print_stacktrace=1"}
QUICK_MALLOC = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=2000:glibc.malloc.trim_threshold=67108864:"
                                  "glibc.malloc.mmap_threshold=33554432"}
tally_lock = Lock()


def read_tally():
    """{"target.stage": (runs, CPU seconds)} of all calls so far."""
    rows = map(str.split, TALLY.read_text().splitlines()) if TALLY.exists() else ()
    return {name: (int(runs), float(seconds)) for name, runs, seconds in rows}


def add_to_tally(name, runs, seconds):
    with tally_lock:
        tally = read_tally()
        earlier_runs, earlier_seconds = tally.get(name, (0, 0))
        tally[name] = earlier_runs + runs, earlier_seconds + seconds
        TALLY.write_text("".join(f"{key} {row[0]} {row[1]:.2f}\n" for key, row in tally.items()))


def write_dictionary(name):
    """The short strings and the large numbers in its parser's source, and numbers at the edges of types."""
    text = "".join(re.sub(r"#include.*", "", path.read_text()) for path in TARGETS[name].sources())
    words = {word.encode() for word in re.findall(r'"((?:[^"\\\n]|\\.)*)"', text) if 2 <= len(word) <= 40}
    words |= {b"1e308", b"-1", *(b"%d" % edge for edge in EDGES)}
    for number in *EDGES, *(int(digits, 0) for digits in re.findall(r"\b0x[\da-f]+|\b[1-9]\d\d+", text)):
        words.add(number.to_bytes((number.bit_length() + 7) // 8 or 1, "little"))
    return save("".join('"\\x' + word.hex(" ").replace(" ", "\\x") + '"\n' for word in sorted(words)),
                f"dictionaries/{name}")


def run_stage(name, stage, program, runs, options):
    """Returns whether it found no fault."""
    key, corpus, seeds = f"{name}.{stage}", Path("corpus", name), Path("seeds", name)
    if options.resume:
        runs -= read_tally().get(key, (0, 0))[0]
    if runs <= 0:
        return True
    corpus.mkdir(parents=True, exist_ok=True)
    log = save(b"", f"logs/{key}")
    # A run takes as long as its input is, so the quick stage keeps to the least that shows a feature.
    room = max(LEAST_ROOM, *(seed.stat().st_size for seed in seeds.iterdir()))
    sizes = [f"-max_len={room}"] if stage == "quick" else []
    with log.open("w") as out, tempfile.TemporaryDirectory(dir="/dev/shm") as home:
        fuzzer = subprocess.Popen(
            [program, corpus, seeds, f"-runs={runs}", f"-max_total_time={options.seconds}", *sizes, "-shrink=1",
             "-reduce_inputs=0", f"-dict={write_dictionary(name)}", f"-artifact_prefix=faults/{name}-",
             "-timeout=60", "-reload=0", "-entropic=0", "-verbosity=0", "-print_final_stats=1",
             "-print_funcs=0"], stderr=out,
            env={**SANITIZERS, **QUICK_MALLOC, **os.environ, **TARGETS[name].environment(), "HOME": home,
                 "TMPDIR": home, "LLVM_PROFILE_FILE": f"profiles/{name}.profraw"})
        _, status, usage = os.wait4(fuzzer.pid, 0)
    text, seconds = log.read_text(errors="replace"), usage.ru_utime + usage.ru_stime
    runs = sum(map(int, re.findall(r"^stat::number_of_executed_units: (\d+)", text, re.M)))
    add_to_tally(key, runs, seconds)
    print(f"{name}, {stage}: {runs:,} runs, {runs / seconds:,.0f} a CPU second",
          *re.findall(r"^SUMMARY.*|Test unit written.*", text, re.M), sep="\n  ", flush=True)
    return status == 0


def fuzz(name, options):
    runs = -(-options.runs // TARGETS[name].cost)
    return (run_stage(name, "quick", options.quick, runs, options)
            and run_stage(name, "checked", "./fuzzer", -(-runs // RUNS_PER_CHECKED_RUN), options))


def line_coverage():
    """{file: (lines reached, lines)} by the last call of each target."""
    subprocess.run(["llvm-profdata", "merge", "-sparse", "-o", "all.profdata", *Path("profiles").iterdir()],
                   check=True)
    summary = subprocess.run(["llvm-cov", "export", "-summary-only", "-instr-profile=all.profdata", "fuzzer"],
                             check=True, stdout=subprocess.PIPE).stdout
    files = {file["filename"]: file["summary"]["lines"] for file in json.loads(summary)["data"][0]["files"]}
    return {Path(name).resolve(): (lines["covered"], lines["count"]) for name, lines in files.items()}


def report():
    coverage = line_coverage()

    def share(files):
        reached, lines = map(sum, zip(*(coverage.get(file, (0, 0)) for file in files)))
        return f"{reached / max(lines, 1):6.0%} of {lines}"

    files = {file for folder in PARSERS for file in (ROOT / folder).rglob("*.c") if "live" not in file.parts}
    for file in sorted(files.union(*(target.sources() for target in TARGETS.values()))):
        print(f"{str(file.relative_to(ROOT)):44}{share([file])}")
    print(f"\n{'target':16}{'quick runs':>12}{'a CPU second':>14}{'checked runs':>14}{'a CPU second':>14}"
          "   lines reached")
    tally = read_tally()
    for name, target in TARGETS.items():
        if f"{name}.checked" in tally:
            (quick, quick_time), (checked, checked_time) = tally[f"{name}.quick"], tally[f"{name}.checked"]
            print(f"{name:16}{quick:12,}{quick / quick_time:14,.0f}{checked:14,}{checked / checked_time:14,.0f}"
                  f"{share(target.sources())}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="has the checked fuzzer, and keeps the corpus")
    parser.add_argument("quick", type=os.path.abspath, help="the quick fuzzer")
    parser.add_argument("runs", nargs="?", type=int, default=100_000, help="for each target")
    parser.add_argument("targets", nargs="*", help=", ".join(TARGETS))
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--seconds", type=int, default=0, help="after which a target stops early")
    parser.add_argument("--resume", action="store_true", help="count the runs of earlier calls")
    options = parser.parse_args()
    names = options.targets or list(TARGETS)
    if unknown := set(names) - set(TARGETS):
        parser.error(f"no such target: {', '.join(unknown)}")
    os.chdir(options.folder)
    Path("faults").mkdir(exist_ok=True)
    for name in names:
        write_seeds(name)
        for case in kept_cases(name):
            shutil.copy(case, f"seeds/{name}")
    with ThreadPoolExecutor(options.jobs) as pool:
        clean = list(pool.map(lambda name: fuzz(name, options), names))
    report()
    return not all(clean)


if __name__ == "__main__":
    sys.exit(main())
