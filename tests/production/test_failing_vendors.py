"""A few bad rows are found in few calls, and a vendor that is down is left alone."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cwcf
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


def test_a_vendor_that_is_down_is_not_asked_in_later_rounds():
    vendor = Vendor(lambda name, rows: True)
    fetcher = Fetcher.checked(range(200), vendor, fitted("panel").schema, False, "unavailable")
    asked = np.tile(X.columns == "a", (100, 1))
    fetcher(np.arange(100), asked)
    calls = vendor.calls["a"]
    assert np.isnan(fetcher(np.arange(100, 200), asked)).all()
    assert vendor.calls["a"] == calls and len(fetcher.failures) == 200


def test_an_empty_result_is_billed_and_a_failed_call_is_not(model):
    def fetch(name, rows):
        if name == "a" and 0 in rows:
            raise TimeoutError
        return X[name].take(rows).mask((pd.Index(rows) == 1) & (name == "a"))

    out = model.acquire_lazily(range(3), fetch, on_error="unavailable")
    assert out.spent.tolist() == [15, 18, 18]
    assert out.bought.sum(1).tolist() == [5, 5, 6]
