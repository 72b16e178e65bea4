"""Runs each cmocka program of tests/unit."""

import pytest
from support.tool import BUILD, ROOT, run


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("tests/unit/test_*.c")))
def test_unit_program(name):
    assert "[       OK ]" in run(BUILD / "tests" / "unit" / name)
