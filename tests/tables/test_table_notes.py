"""A leaked outcome and a row for each test get a note, and ordinary tables get none."""

import warnings

import numpy as np
import pandas as pd
import pytest

from cwcf.fit.training_data import TrainingData

N = 400
RANDOM = np.random.default_rng(0)
ILL = RANDOM.random(N) < 0.3
NOISE, LUCK = RANDOM.normal(size=N), RANDOM.random(N)


def notes(X, y, groups=None):
    with warnings.catch_warnings(record=True, action="always") as said:
        TrainingData.read(X, y, None, None, None, "the model", groups, None)
    return "\n".join(str(note.message) for note in said)


LEAKS = {
    "other words": np.where(ILL, "ward", "home"),
    "several words a class": np.where(ILL, np.where(NOISE > 0, "ward", "surgery"), "home"),
    "codes": np.where(ILL, 2, 1),
    "with blanks": np.where(LUCK < 0.2, np.nan, ILL),
    "an amount that only one class has": np.where(ILL, 1 + LUCK, 0),
    "filled in for one class": np.where(ILL, LUCK, np.nan),
}
HONEST = {
    "a test that is right for 98%": np.where(ILL ^ (LUCK < 0.02), "positive", "negative"),
    "a measurement that separates the classes": 10 * ILL + NOISE,
    "a score that separates the classes": 4 * ILL + (4 * LUCK).astype(int),
    "an identifier": [f"case {row}" for row in range(N)],
    "a rare sure sign": ILL & (LUCK < 0.3),
    "a constant": np.ones(N),
    "an empty column": np.full(N, np.nan),
}


@pytest.mark.parametrize("column", LEAKS)
def test_a_column_that_is_the_outcome_is_named(column):
    said = notes(pd.DataFrame({"noise": NOISE, "later": LEAKS[column]}), ILL)
    assert "can be read off 'later'," in said and "--ignore" in said


@pytest.mark.parametrize("column", HONEST)
def test_a_strong_test_is_no_leak(column):
    assert "read off" not in notes(pd.DataFrame({"noise": NOISE, "test": HONEST[column]}), ILL)


def long_table(test, result, scales):
    person, which = np.divmod(np.arange(N), 4)
    columns = {"age": 30 + person % 50, test: np.array(list("abcd"))[which]}
    return pd.DataFrame(columns | {result: NOISE + scales * which}), ILL[person], person


@pytest.mark.parametrize(
    ("test", "result", "scales", "has_ids"),
    [("test", "result", 20, False), ("variable", "value", 0, True), ("Größe", "Wert", 20, True)],
)
def test_a_row_for_each_test_is_to_be_pivoted(test, result, scales, has_ids):
    X, y, person = long_table(test, result, scales)
    advice = f"columns={test!r}, values={result!r}"
    assert advice in notes(X, y, person if has_ids else None)
    assert advice in notes(X.assign(person=person, unit=X[test] + "/l"), y)


def test_repeated_visits_and_kinds_of_test_are_no_long_layout():
    X, y, person = long_table("visit", "weight", 0.3)
    assert "Pivot" not in notes(X, y, person)
    X, y, person = long_table("visit", "weight", 20)
    assert "Pivot" not in notes(X.assign(pulse=LUCK), y, person)
    assert "Pivot" not in notes(X, ILL)
    assert "Pivot" not in notes(long_table("test", "result", 0)[0], ILL)
