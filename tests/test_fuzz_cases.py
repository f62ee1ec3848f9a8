"""Replays the fuzzers' seeds, and each input with which they once found a fault."""
import os
import subprocess

import pytest

from fuzz.seeds import SEEDS, write_seeds
from support.command import BINARY, ROOT


@pytest.mark.parametrize("target", SEEDS)
def test_replay(target):
    cases = [*write_seeds(target), *(ROOT / "testdata/fuzz").glob(f"{target}-*")]
    subprocess.run([BINARY.parent / "tests/replay", *cases], env={**os.environ, "FUZZ_TARGET": target},
                   check=True, timeout=120)
