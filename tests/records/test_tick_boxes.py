"""In a model's own log, a blank box is unticked only where someone looked."""

import numpy as np
import pandas as pd
import pytest

import cwcf
from cwcf.fit.records.grouping import Records
from cwcf.fit.training_data import TrainingData, labelled_rows

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")
PRICES, BOX = {"a": 1, "box": 4, "dear": 50}, 1


def cases(rows, seed):
    """The model always orders `a`, the box only if `a` leaves doubt, and never `dear`."""
    random = np.random.default_rng(seed)
    a, dear, ticked = *random.normal(size=(2, rows)), random.random(rows) < 0.5
    X = pd.DataFrame({"a": a, "box": np.where(ticked, 1, np.nan), "dear": dear})
    return X, 1 * (a + ticked - 0.5 > random.normal(0, 0.2, rows))


X, Y = cases(3000, 101)
WHOLE = X.fillna(0)


@pytest.fixture(scope="module")
def model():
    estimator = cwcf.CostAwareClassifier(PRICES, 60, method="protocol", effort=0.03)
    return estimator.fit(*cases(600, 100)).model_


def log_of(model, table, audit=0.2):
    return table.where(model.acquire(table, audit=audit, random_state=0).bought)


@pytest.mark.parametrize("audit", [0, 0.2])
@pytest.mark.parametrize("table", [X, WHOLE], ids=["ticks alone", "zeros written"])
def test_a_log_is_read_as_what_was_bought(model, table, audit):
    bought = log_of(model, WHOLE, audit).to_numpy()
    assert 0.2 < np.isnan(bought[:, BOX]).mean() < 0.8
    log = log_of(model, table, audit)
    assert np.array_equal(labelled_rows(model, log, Y).x, bought, equal_nan=True)
    refit = TrainingData.like(model, log, Y, Records())
    assert np.array_equal(refit.rows.x, bought, equal_nan=True)


def test_in_other_records_a_blank_is_unticked(model):
    sometimes = X.assign(dear=X["dear"].where(X.index % 3 == 0))
    for table in X, sometimes, X.assign(dear=np.nan):
        assert np.array_equal(labelled_rows(model, table, Y).x[:, BOX], WHOLE["box"])


RULE = "order: [a, box]\nif: box > 0.5\nthen: 1\nelse: 0\nunavailable: 0"


def test_a_rival_that_reads_the_box_gets_its_true_accuracy(model):
    found = cwcf.evaluate(model, log_of(model, X), Y, compare=RULE, rivals=False).to_dict()
    truth = np.mean(WHOLE["box"] == Y)
    assert found["rivals"]["your protocol"]["accuracy"] == pytest.approx(truth, abs=0.03)
    assert not any("unticked" in note for note in found["notes"])
    assert model.tradeoff(log_of(model, X), Y) == model.tradeoff(log_of(model, WHOLE), Y)


def test_where_only_a_tick_could_show_an_audit_there_is_no_figure_and_a_note():
    """The model orders `dear` for a high `a`, and never the box."""
    protocol = "if: a > 0\nthen: {if: dear > 0, then: 1, else: 0}\nelse: 0"
    model = cwcf.CostAwareClassifier(PRICES, 60, protocol=protocol).fit(*cases(600, 100)).model_
    for table, is_clear in (X, False), (WHOLE, True):
        found = cwcf.evaluate(model, log_of(model, table), Y, compare=RULE, rivals=False).to_dict()
        assert (found["rivals"]["your protocol"]["accuracy"] is not None) == is_clear
        assert any("unticked" in note for note in found["notes"]) != is_clear


def test_a_test_that_a_log_holds_for_only_some_cases_is_not_searched_for_neglected_groups(model):
    def found(table, **more):
        return cwcf.evaluate(model, table, Y, rivals=False, **more)

    assert "box" in found(X).questions.searched
    assert "box" not in found(log_of(model, X)).questions.searched
    for table, is_noted in (log_of(model, X), True), (X, False):
        notes = found(table, by="box").to_dict()["notes"]
        assert any("only where it was ordered" in note for note in notes) == is_noted
