"""The counts and the warnings on rows with holes say what is true of those rows."""

import numpy as np
import pandas as pd
import pytest

import cwcf
from cwcf.evidence.subgroups.columns import Subgroups
from cwcf.evidence.subgroups.search import neglected_subgroups

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")
NUMBER = np.arange(600)
ILL = NUMBER % 3 == 0
X, Y = pd.DataFrame({"test": 5.0 * ILL + NUMBER % 7 / 7}), np.where(ILL, "ill", "well")
GAPPY = X.where(pd.Series(NUMBER % 5 < 2), axis=0)


def fitted(**arguments):
    estimator = cwcf.CostAwareClassifier(1, 100, method="protocol", effort=0.03, **arguments)
    return estimator.fit(GAPPY, Y).model_


@pytest.fixture(scope="module")
def model():
    return fitted()


def test_the_confusion_table_adds_up_to_each_class(model):
    # The ill had the test a little more often, which passes for chance.
    has = np.where(ILL, NUMBER < 318, NUMBER < 291)
    rows = X.assign(test=X["test"].mask(NUMBER < 30, 5.5).where(has))  # 20 false alarms
    evidence = cwcf.evaluate(model, rows, Y, rivals=False)
    alarms = 400 * 20 / 194
    assert evidence.confusion.to_numpy().tolist() == [[200, 0], [41, 359]]
    assert evidence.to_dict()["classes"]["ill"]["precision"] == pytest.approx(200 / (200 + alarms))


def test_a_subgroup_counts_the_cases_that_others_stand_in_for():
    inside, weights = NUMBER < 100, 2.0 * (NUMBER % 2)
    column = Subgroups(1 * inside, ["no", "yes"], ["old is no", "old is yes"], 0)
    [found] = neglected_subgroups({"old": column}, 0 * NUMBER, NUMBER < 50, weights, NUMBER, ["a"])
    assert (found["rows"], found["recall"], found["rows_elsewhere"]) == (100, 0.5, 500)


def test_lacking_tests_are_not_taken_for_a_shift_of_the_classes(model):
    assert model.acquire(GAPPY).warnings == []
    assert "answers have shifted" in model.acquire(X[ILL]).warnings[-1]


def test_a_promise_counts_on_the_tests_that_nobody_ordered():
    promised = fitted(min_recall={"ill": 0.7})
    [text] = promised.acquire(GAPPY).warnings
    assert "'test' is unavailable in 60%" in text and "blanks='unavailable'" in text
    assert promised.acquire(X).warnings == []
    assert cwcf.evaluate(promised, GAPPY, Y, rivals=False).warnings == []
    assert fitted(min_recall={"ill": 0.7}, blanks="unavailable").acquire(GAPPY).warnings == []
