"""What people see: layout, help, and text from a trace in each output format."""
import csv
import io
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from support import capturefile
from support import perfwriter as pw
from support.command import BINARY, ROOT, TESTDATA, counts, run, save

HOSTILE = '=cmd|"<b>\x1b[2J\u202e,*'
COMMANDS = re.findall(r"^  (\w+)  ", run("--help").stdout, re.M)


def with_module(name):
    trace = pw.Trace()
    trace.mmap(10, 0x1000, 0x1000, b"/x/" + name)
    trace.sample(0x1000)
    return save(trace.file())


def on_terminal(*words, **environment):
    ours, theirs = os.openpty()
    subprocess.run([BINARY, *words], stdout=theirs, env={**os.environ, **environment}, check=True)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as screen:
        return screen.read(4096).decode()


def test_text_from_a_trace_stays_text():
    path = with_module(HOSTILE.encode())
    assert counts(path, "module") == {HOSTILE: 1}
    shown = {name: run("hotspots", path, "--format", name).stdout
             for name in ("text", "csv", "markdown")}
    assert not any(re.search("[\x1b\u202e]", text) for text in shown.values())
    (row,) = csv.DictReader(io.StringIO(shown["csv"]))
    assert row["module"].startswith("'=cmd|\"<b>") and row["samples"] == "1"
    assert r'=cmd\|"\<b\>' in shown["markdown"]


def test_invalid_utf8_gives_valid_output():
    assert counts(with_module(b"a\xffb"), "module") == {"a\ufffdb": 1}
    assert r"a\xffb" in run("hotspots", "perf.data").stdout


def test_bars_and_colour_only_on_a_terminal():
    path = str(with_module(b"start" + "ü".encode() * 300 + b"end"))
    assert not re.search("[█\x1b]", run("hotspots", path).stdout)
    assert "\x1b[" in on_terminal("hotspots", path)
    plain = on_terminal("hotspots", path, NO_COLOR="1", COLUMNS="70")
    assert "\x1b" not in plain and "█" in plain and re.search("startü+…ü+end", plain)
    assert max(map(len, plain.splitlines())) <= 70


@pytest.mark.parametrize("words, hint", [
    ("hotpsots x", "did you mean hotspots?"), ("hotspots x --limt 3", "did you mean --limit?"),
    ("hotspots x --by thred", "did you mean thread?"), ("hotspots x --time 5", "range of seconds"),
    ("hotspots x --limit -1", "whole number"), ("hotspots x --pid", "needs a value"),
    ("hotspots", "usage"), ("info a b", "unexpected"), ("import x", "-o STORE"), ("", "Commands")])
def test_wrong_usage(words, hint):
    done = run(*words.split(), status=2)
    assert hint in done.stderr and not done.stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_the_examples_in_help_are_valid_usage(command):
    examples = re.findall(r"^  tracelite (.*)", run(command, "--help").stdout, re.M)
    assert examples
    for example in examples:
        # No process has this id, so that none of this machine's is recorded.
        run(*shlex.split(example.replace("--pid 1234", "--pid 4194305")), status=(0, 1, 3))


def test_version():
    assert re.fullmatch(r"tracelite \d+\.\d+\.\d+\n", run("--version").stdout)


def test_a_failed_write_of_the_answer_is_an_error():
    with open("/dev/full", "w") as full:
        done = subprocess.run([BINARY, "info", TESTDATA / "demo"], stdout=full,
                              stderr=subprocess.PIPE)
    assert done.returncode == 1 and b"No space left" in done.stderr


@pytest.mark.parametrize("page", [page for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
                                  if "```console" in page.read_text()], ids=lambda page: page.name)
def test_the_manuals_examples(page):
    """Each command must succeed, and print the lines that are shown below it, in any column widths."""
    shutil.copytree(TESTDATA / "demo", "upload")
    shutil.copy(TESTDATA / "demo.c", ".")
    shutil.copy(TESTDATA / "demo/perf.data", ".")
    blocks = "".join(re.findall(r"```console\n(.*?)```", page.read_text(), re.S))
    for command, shown in re.findall(r"^\$ tracelite (.*)\n((?:[^$].*\n|\n)*)", blocks, re.M):
        printed = [line.split() for line in run(*shlex.split(command, comments=True)).stdout.splitlines()]
        assert all(line.split() in printed for line in shown.splitlines() if line.strip() not in ("", "..."))


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")], ids=lambda page: page.name)
def test_the_manuals_links(page):
    for name, anchor in re.findall(r"\]\(([^#):]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_manuals_queries_give_rows():
    queries = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/store.md").read_text(), re.S)
    assert queries
    for query in queries:
        assert run("sql", TESTDATA / "demo", query, "--format", "csv").stdout.count("\n") > 1


def test_totals_over_traces_do_not_wrap_around():
    for name in "abc":
        save(f"main;{name} {4 * 10**18}\n", f"up/{name}.folded")
    for words in "import up -o s.db", "pack up -o s.tlc", "verify up":
        assert " 9,223,372,036,854,775,807 " in run(*words.split()).stdout


def test_equal_totals_without_times_are_not_called_a_copy():
    warning = run("import", save("a;b 70\n", "one"), save("a;c 70\n", "two"), "-o", "s.db").stderr
    assert "two has the same totals as one" in warning and "already" not in warning


def test_bars_of_a_huge_count():
    def forge(tables):
        if "sample" in tables:
            tables["sample"]["count"][0] = 2**61 + 5
        return tables
    run("pack", save(pw.simple().file()), "-o", "a.tlc")
    save(capturefile.rewritten(Path("a.tlc").read_bytes(), forge, (1, 1)), "huge.tlc")
    assert run("timeline", "huge.tlc").stdout.count("█") == 1
    run("report", "huge.tlc", "-o", "r.html")
    assert Path("r.html").read_text().count("V0h1") == 1


def test_the_slurm_script_says_that_it_lacks_the_program():
    done = subprocess.run([ROOT / "packaging/tracelite-sbatch", "1", save("", "list"), "out"], text=True,
                          env={**os.environ, "TRACELITE": "./absent"}, capture_output=True)
    assert done.returncode == 1 and "cannot find ./absent" in done.stderr
