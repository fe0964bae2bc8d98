"""No leaf, bin, knot or cluster rests on fewer than five people."""

import numpy as np
import pandas as pd
import pytest

import cwcf
from cwcf.core.people import spaced_by_people
from cwcf.core.rows import Rows
from cwcf.learners.networks.rank_scaler import RankScaler
from cwcf.learners.protocol.policy import LEAF
from cwcf.learners.sizing import TAUGHT_ROWS
from cwcf.learners.teacher.binning import Binning
from cwcf.learners.teacher.plain_tree import PlainTree
from cwcf.runtime.drift.drift_monitor import DriftMonitor

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")


def visits(people, each, blanks=0.0):
    """Rows, labels with some noise in them, and whose each row is. A person's visits are alike."""
    random, person = np.random.default_rng(0), np.arange(people).repeat(each)
    usual = random.normal(size=(people, 3))
    y = usual[:, 0] * usual[:, 1] + usual[:, 2] + random.normal(0, 0.5, people) > 0
    x = usual[person] + random.normal(0, 0.01, (len(person), 3))
    return np.where(random.random(x.shape) < blanks, np.nan, x), y[person], person


def people_by_leaf(tree, x, person, node=0):
    """The branch for an unavailable test is fitted to all who reach the test, so it counts all."""
    if (feature := tree.feature[node]) == LEAF:
        return [len(set(person))]
    branch = tree.branch(np.full(len(x), node), x[:, feature])
    low, high, fallback = tree.children[node]
    parts = {high: branch == 1} | {low: branch == 0, fallback: branch >= 0}
    return [
        count
        for child, rows in parts.items()
        for count in people_by_leaf(tree, x[rows], person[rows], child)
    ]


def people_by_bin(edges, values, person):
    return pd.Series(person).groupby(np.unique(edges).searchsorted(values)).nunique()


@pytest.mark.parametrize(
    ("people", "each", "blanks", "options"),
    [
        (150, 1, 0, {}),
        (200, 1, 0.2, {}),
        (60, 6, 0, {}),
        (20, 12, 0, {}),
        (40, 1, 0, {"max_leaves": 8}),
        pytest.param(300, 1 + TAUGHT_ROWS // 300, 0, {}, marks=pytest.mark.slow),
    ],
)
def test_five_people_reach_every_leaf_of_a_protocol(people, each, blanks, options):
    x, y, person = visits(people, each, blanks)
    options = {"method": "protocol", "effort": 0.1, "blanks": "unavailable", **options}
    estimator = cwcf.CostAwareClassifier(1, 2000, **options).fit(x, y, groups=person)
    counts = people_by_leaf(estimator.model_.acting_policy, x, person)
    assert len(counts) > 2 and min(counts) >= 5


def test_and_of_one_that_a_saved_model_makes_for_new_terms(tmp_path):
    x, y, person = visits(60, 6)
    estimator = cwcf.CostAwareClassifier(1, 10, method="protocol", effort=0.1)
    estimator.fit(x, y, groups=person).save(tmp_path / "m.cwcf", frozen=False)
    tree = cwcf.load(tmp_path / "m.cwcf").with_terms(error_cost=5000).model_.acting_policy
    counts = people_by_leaf(tree, x, person)
    assert len(counts) > 5 and min(counts) >= 5


def test_a_prerequisite_that_only_two_people_fail_still_opens_its_test():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"consent": np.arange(200) >= 2, "scan": random.normal(size=200)})
    prices = pd.DataFrame(
        {"feature": ["consent", "scan"], "price": 1, "requires": [None, "consent=1"]}
    )
    estimator = cwcf.CostAwareClassifier(prices, 100, method="protocol", effort=0.1)
    assert estimator.fit(X, X["scan"] > 0).score(X, X["scan"] > 0) > 0.95


def test_of_two_edges_that_are_too_close_the_favoured_or_rounder_one_stays():
    edges, values = np.array([2.5, 9.5, 10.0, 11.3, 19.0]), np.arange(21.0)
    kept = spaced_by_people(edges, values, np.arange(21))
    assert edges[kept].tolist() == [10]
    assert edges[spaced_by_people(edges, values, np.arange(21), edges == 11.3)].tolist() == [11.3]


@pytest.mark.parametrize("each", [1, 8])
def test_every_bin_that_a_model_stores_holds_five_people(each):
    x, y, person = visits(80, each)
    rows, numbers = Rows(x, y.astype(int), group=person), np.zeros(3, int)
    estimator = cwcf.CostAwareClassifier(method="panel", effort=0.05).fit(x[::each], y[::each])
    schema = estimator.model_.schema
    stored = [
        Binning.of(x, rows, PlainTree.fit(x, rows.y, numbers, 2)).edges,
        DriftMonitor.of(x, schema, person).histograms.edges,
        *[RankScaler.for_saving(rows, numbers).knots] * (each > 1),
    ]
    for edges in stored:
        for feature in range(3):
            counts = people_by_bin(edges[feature], x[:, feature], person)
            assert len(counts) > 4 and counts.min() >= 5


def test_a_range_does_not_end_at_one_person_with_many_visits():
    x, _, person = visits(80, 8)
    x[person == 0, 0] = 987.6 + np.arange(8) / 100
    assert (
        RankScaler.for_saving(Rows(x, person, group=person), np.zeros(3, int)).knots[0, -1] == 1000
    )


def test_a_few_people_of_rare_levels_get_no_bin_of_their_own():
    codes, y = np.repeat([0.0, 1, 2], [60, 38, 2])[:, None], np.arange(100) % 2
    binning = Binning.of(codes, Rows(codes, y), PlainTree.fit(codes, y, np.array([3]), 2))
    assert binning.level_bins.tolist() == [[0, 1, 0]]


@pytest.mark.slow
def test_a_prototype_is_the_mean_of_five_people():
    import torch

    from cwcf.learners.lookahead.clusters import clusters

    x, _, person = visits(40, 10)
    torch.manual_seed(0)
    cluster = clusters(torch.tensor(x), torch.tensor(person), 8).numpy()
    counts = pd.Series(person).groupby(cluster).nunique()
    assert len(counts) > 1 and counts.min() >= 5


@pytest.mark.parametrize(
    ("groups", "each", "people"), [(4, 12, 48), (20, 12, 20), (20, 200, 4000), (40, 200, 40)]
)
def test_groups_are_people_unless_they_are_sites(groups, each, people):
    group = np.arange(groups).repeat(each)
    assert len(set(Rows(group[:, None], group % 2, group=group).persons)) == people
