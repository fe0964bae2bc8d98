"""The list of heuristics that `benchmarks/ablation.py` switches off must keep up with the code."""

from pathlib import Path

import pytest

from benchmarks.heuristics import listed


@pytest.mark.slow  # it imports torch
def test_every_listed_heuristic_can_be_switched_off():
    for heuristic in listed():
        with heuristic.switched_off():
            assert heuristic.off and heuristic.cases, heuristic.name
    assert len({own.name for own in listed()}) == len(listed()) > 0


def test_the_tests_that_heuristics_name_exist():
    for case in {case for own in listed() for case in own.cases if case.startswith("tests")}:
        file, name = case.partition("[")[0].split("::")
        assert f"def {name}(" in (Path(__file__).parents[1] / file).read_text(), case
