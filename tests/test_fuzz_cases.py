"""Replays the fuzzers' seeds, and each input with which they once found a fault."""
import os
import subprocess

import pytest

from fuzz.seeds import TARGETS, kept_cases, write_seeds
from support.command import BINARY


@pytest.mark.parametrize("target", TARGETS)
def test_replay(target):
    assert TARGETS[target].sources()
    subprocess.run([BINARY.parent / "tests/replay", *write_seeds(target), *kept_cases(target)],
                   env={**os.environ, **TARGETS[target].environment()}, check=True, timeout=120)
