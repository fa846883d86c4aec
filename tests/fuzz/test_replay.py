"""Gives the fuzz targets their seeds, and what fuzzing has found."""

import subprocess
from pathlib import Path

import pytest

import oracle
from fuzz import seeds


def replay(target, paths):
    """The word for each input: accepted or refused. A finding ends the program."""
    program = Path(oracle.program()[-1]).with_name(f"fuzz_{target}")
    done = subprocess.run([program, *paths], capture_output=True, text=True, errors="replace", timeout=600)
    assert done.returncode == 0, done.stdout[-200:] + done.stderr
    return [line.split()[-1] for line in done.stdout.splitlines()]


def test_each_target_has_seeds():
    assert {path.stem for path in Path(__file__).with_name("targets").iterdir()} == set(seeds.TARGETS)


@pytest.mark.parametrize("target", seeds.TARGETS)
def test_seeds_get_past_the_first_checks(target, tmp_path):
    # test_cases.py optimizes every case, so a sample will do.
    paths = seeds.write(target, tmp_path)[:: 10 if target == "flow" else 1]
    words = replay(target, paths)
    assert len(words) == len(paths)
    assert words.count("accepted") > len(words) / 3
