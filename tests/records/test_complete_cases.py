"""Rows that have a policy's tests stand in for those of their class that lack them."""

import numpy as np

from blind_spot import asking, cases
from cwcf.core.complete_cases import complete_case_mass


def test_only_a_blank_in_an_ordered_test_that_nobody_ordered_moves_a_rows_mass():
    model, (X, y) = asking("scan"), cases()
    x, y = model.encode(X), model.classes.searchsorted(y)
    mass, scan = np.eye(2)[y] / len(y), np.array(model.features) == "scan"
    lacks = np.arange(len(y)) % np.where(y, 2, 4) > 0

    def moved(holes, unmeasured=True):
        gappy = np.where(holes, np.nan, x)
        return complete_case_mass(model.policy, model.terms, gappy, mass, unmeasured)

    share = np.bincount(y, ~lacks) / np.bincount(y)
    assert np.allclose(moved(np.outer(lacks, scan)), mass * ~lacks[:, None] / share)
    assert np.allclose(moved(np.outer(lacks, ~scan)), mass)
    assert np.allclose(moved(np.outer(lacks, scan), unmeasured=~scan), mass)
    assert np.allclose(moved(np.outer(np.arange(len(y)) >= 10, scan)), mass)  # too few are left
