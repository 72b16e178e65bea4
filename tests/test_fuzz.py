"""Replays the fuzz targets on their seeds and past findings, and runs a little of `make damage`."""

import os
import re

import pytest
from fuzz import damage
from fuzz.seeds import TARGETS, findings, seeds
from support.tool import BUILD, FIXTURES, ROOT, run, write


@pytest.mark.parametrize("target", TARGETS)
def test_seeds_and_findings_replay(target, tmp_path):
    inputs = {**dict(enumerate(seeds(target))), **findings(target)}
    assert inputs
    paths = [write(tmp_path / str(name), content) for name, content in inputs.items()]
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    run(BUILD / "tests" / "fuzz" / "replay", target, *paths, env=environment, timeout=300)


@pytest.mark.parametrize("target", [name for name in TARGETS if TARGETS[name][1]])
def test_damaged_inputs_end_well(target):
    statuses, faults = damage.trials([target], 10, seed=0)
    assert faults == [] and sum(statuses.values()) == 10


def test_every_reader_and_sample_has_a_target():
    table = re.findall(
        r'^    \{"(\w+)", "(.*?)"', (ROOT / "tests/fuzz/targets.c").read_text(), re.M
    )
    assert table == [(target, name) for target, (name, _, _) in TARGETS.items()]
    readers = {path.stem.removeprefix("reader_") for path in ROOT.glob("src/**/reader_*.c")}
    samples = {path.name.split("-")[0] for path in FIXTURES.glob("fuzz/*/*")}
    assert readers | samples <= set(TARGETS)
