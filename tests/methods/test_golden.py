"""Behaviour may change only together with a revision, which makes the pipeline train again."""

import json
import shutil
from dataclasses import replace

import pytest

import golden
from cwcf.learners.methods import methods
from cwcf.research.agents import dqn

CASES = golden.cases()


@pytest.mark.parametrize("name", CASES)
def test_behaviour_is_that_of_its_revision(name):
    values = golden.stored(name, CASES[name])
    assert values, f"{name} has no golden values at its revision. Run `make golden`."
    assert golden.difference(CASES[name], values) <= golden.TOLERANCE, (
        f"{name} behaves differently. If that is meant, raise its revision and run `make golden`."
    )


def test_values_are_renewed_only_for_a_new_revision(tmp_path, monkeypatch):
    path = tmp_path / "dqn.json"
    shutil.copy(golden.FOLDER / path.name, path)
    before = path.read_text()
    monkeypatch.setattr(golden, "FOLDER", tmp_path)
    monkeypatch.setattr(dqn, "UPDATES_AN_EPISODE", 2)
    assert golden.renew(["dqn"]) == ["dqn"] and path.read_text() == before

    monkeypatch.setitem(methods(), "dqn", replace(methods()["dqn"], revision=99))
    assert golden.renew(["dqn"]) == [] == golden.renew(["dqn"])
    assert json.loads(path.read_text())["revision"] == 99
