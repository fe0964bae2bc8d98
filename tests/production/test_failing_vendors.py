"""A few bad rows are found in few calls, and a vendor that is down is left alone."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cwcf
from cwcf.core.loss import Stake
from cwcf.runtime.fetching import Fetcher
from random_terms import fitted, table

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning")
X = table(20_000, 1)[0]


@pytest.fixture(scope="module")
def model():
    """It gets every test in one round, at a price of 3 that is billed even with no result."""
    own = fitted("panel")
    every = np.ones(len(own.features), bool)
    prices = replace(own.goal.prices, mandatory=every, billed_if_unavailable=every)
    return replace(own, goal=replace(own.goal, prices=prices))


class Vendor:
    def __init__(self, fails):
        self.fails, self.calls, self.given = fails, Counter(), Counter()

    def __call__(self, names, rows):
        listed = names if isinstance(names, list) else [names]
        self.calls.update(listed)
        if any(self.fails(name, rows) for name in listed):
            raise TimeoutError("no answer")
        self.given.update(dict.fromkeys(listed, len(rows)))
        return X[names].take(rows)


def failed_rows(out, feature):
    return sorted(row for row, name, _ in out.failures if name == feature)


@pytest.mark.parametrize("bad", [[0, 5000, 10_000, 15_000, 19_999], [17, 2222, 9001, 9002, 18_000]])
def test_five_bad_rows_in_20000_take_under_150_calls(model, bad):
    vendor = Vendor(lambda name, rows: name == "a" and not set(bad).isdisjoint(rows))
    out = model.acquire_lazily(range(len(X)), vendor, on_error="unavailable")
    assert vendor.calls["a"] < 150 and vendor.calls["b"] == 1
    assert failed_rows(out, "a") == bad and vendor.given["a"] == len(X) - 5  # none came twice
    assert (out.label == model.acquire(X.assign(a=X["a"].drop(bad))).label).all()


@pytest.mark.parametrize("bad", [range(60), range(0, 600, 3)], ids=["a run", "a third"])
def test_many_bad_rows_are_not_taken_for_an_outage(model, bad):
    vendor = Vendor(lambda name, rows: name == "a" and not set(bad).isdisjoint(rows))
    out = model.acquire_lazily(range(600), vendor, on_error="unavailable")
    assert failed_rows(out, "a") == list(bad)


@pytest.mark.parametrize("by_round", [False, True])
def test_a_vendor_that_is_down_is_given_up_and_the_others_are_not(model, by_round):
    vendor = Vendor(lambda name, rows: name == "a")
    with pytest.warns(cwcf.CwcfWarning, match="'a' seems to be down"):
        out = model.acquire_lazily(range(2000), vendor, by_round, on_error="unavailable")
    assert vendor.calls["a"] < 40
    assert failed_rows(out, "a") == list(range(2000)) and len(out.failures) == 2000
    assert (out.bought == (X.columns != "a")).all()


@pytest.mark.parametrize("is_down", [True, False])
def test_one_row_shows_whether_a_vendor_is_still_down_in_a_later_round(is_down):
    """It may never have been: the bad rows of a batch tend to reach the same test together."""
    vendor = Vendor(lambda name, rows: is_down or min(rows) < 100)
    fetcher = Fetcher.checked(range(200), vendor, fitted("panel").schema, False, "unavailable")
    asked = np.tile(X.columns == "a", (100, 1))
    fetcher(np.arange(100), asked)
    vendor.calls.clear()
    values = fetcher(np.arange(100, 200), asked)[asked]
    np.testing.assert_array_equal(values, np.nan if is_down else X["a"][100:200])
    assert (vendor.calls["a"], len(fetcher.failures)) == ((1, 200) if is_down else (2, 100))


@pytest.mark.parametrize(("rows", "bad"), [(3, range(3)), (500, [7]), (500, range(0, 500, 10))])
def test_a_round_loses_only_the_values_of_the_vendor_that_failed(model, rows, bad):
    vendor = Vendor(lambda name, rows: name == "a" and not set(bad).isdisjoint(rows))
    out = model.acquire_lazily(range(rows), vendor, by_round=True, on_error="unavailable")
    assert failed_rows(out, "a") == list(bad) and len(out.failures) == len(bad)
    assert vendor.given["b"] == rows and not any("down" in text for text in out.warnings)


@pytest.mark.parametrize("by_round", [False, True])
def test_a_value_that_cannot_be_read_does_not_make_the_others_be_bought_again(model, by_round):
    records, calls = X[:50].astype(object), []
    records.loc[7, "a"] = "ERROR"

    def fetch(names, rows):
        calls.append(names)
        return records.loc[rows, names]

    out = model.acquire_lazily(range(50), fetch, by_round, on_error="unavailable")
    assert len(calls) == (1 if by_round else 6)
    assert [failure[:2] for failure in out.failures] == [(7, "a")]
    assert out.bought.sum() == 50 * 6 - 1 and (out.spent == 18).all()


def test_a_stake_that_cannot_be_fetched_is_an_error_with_its_cause(model):
    stake = Stake(model.features.index("d"), 1.0, np.ones_like(model.goal.error_costs))
    loss = replace(model.acting_loss, stake=stake)
    staked = replace(model, goal=replace(model.goal, stake=stake), acting_loss=loss)
    vendor = Vendor(lambda name, rows: 2 in rows)
    with pytest.raises(cwcf.InputError, match="'d' could not be fetched.* is 2: TimeoutError"):
        staked.acquire_lazily(range(3), vendor, on_error="unavailable")
    assert list(vendor.calls) == ["d"]


def test_an_empty_result_is_billed_and_a_failed_call_is_not(model):
    def fetch(name, rows):
        if name == "a" and 0 in rows:
            raise TimeoutError
        return X[name].take(rows).mask((pd.Index(rows) == 1) & (name == "a"))

    out = model.acquire_lazily(range(3), fetch, on_error="unavailable")
    assert out.spent.tolist() == [15, 18, 18]
    assert out.bought.sum(1).tolist() == [5, 5, 6]
