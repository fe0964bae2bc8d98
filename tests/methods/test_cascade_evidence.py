"""What a cascade may rest on: enough people, enough rows of a rare class, and no accident."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import cwcf
from cwcf.core.rows import Rows
from cwcf.learners.cascade.boosted_trees import LEAF
from cwcf.learners.teacher.real_rows import columns_in_fixed_order

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")


def cascade(prices, error_cost, **arguments):
    arguments = {"method": "cascade", "random_state": 100, "effort": 0.2} | arguments
    return cwcf.CostAwareClassifier(prices, error_cost, **arguments)


def fewest_people_in_a_leaf(trees, x, persons):
    nodes = np.tile(trees.roots, (len(x), 1))
    while (going := trees.feature[nodes] != LEAF).any():
        high = np.take_along_axis(x, trees.feature[nodes], 1) > trees.number[nodes]
        nodes = np.where(going, trees.child[nodes] + high, nodes)
    pairs = np.unique(nodes * len(x) + persons[:, None])
    return np.bincount(pairs // len(x), minlength=len(trees.feature))[trees.feature == LEAF].min()


@pytest.mark.parametrize("visits", [1, 6])
def test_no_leaf_holds_fewer_than_five_people(visits):
    random, people = np.random.default_rng(100), 1800 // visits
    persons = np.arange(people).repeat(visits)
    x = random.normal(size=(people, 3))[persons] + 0.01 * random.normal(size=(1800, 3))
    y = ((x[:, 0] * x[:, 1] > 0) ^ (random.random(people) < 0.02)[persons]) * 1
    model = cascade(1, 500).fit(x, y, groups=persons if visits > 1 else None)
    policy = model.model_.acting_policy
    assert model.score(x, y) > 0.9 and policy.fallbacks
    for step in (step for own in (policy, *policy.fallbacks) for step in own.steps):
        assert fewest_people_in_a_leaf(step.model, x, persons) >= 5


def test_the_trees_do_not_know_the_members_of_a_class_that_is_unrelated_to_the_features():
    random = np.random.default_rng(100)
    x, outsiders = random.normal(size=(2, 2000, 4))
    y = np.r_[[2] * 5, x[5:, 0] + 0.3 * random.normal(size=1995) > 0]
    model = cascade(0.1, np.array([[0, 50, 50], [50, 0, 50], [5000, 5000, 0]])).fit(x, y)
    assert model.predict_proba(np.r_[x[:5], outsiders])[:, 2] == pytest.approx(5 / 2000, rel=0.3)
    trees = model.model_.acting_policy.ladder.rungs[-1].model
    members, others = (trees.predict_proba(rows)[:, 2] for rows in (x[:5], outsiders))
    assert np.median(members) < np.quantile(others, 0.9)


def test_the_order_of_the_columns_changes_nothing():
    random = np.random.default_rng(100)
    X = pd.DataFrame(random.normal(size=(2000, 5)), columns=list("abcde"))
    X["kind"] = random.choice(list("xyz"), 2000)
    y = X[list("abcd")].sum(axis=1) + (X["kind"] == "x") + random.logistic(size=2000) / 2 > 0
    prices = pd.DataFrame({"feature": X.columns, "price": 1, "requires": ["e"] + [""] * 5})
    new = X[1500:].mask(random.random((500, 6)) < 0.1)
    first, second = (
        cascade(prices, 100).fit(X[:1500][names], y[:1500]).acquire(new[names])
        for names in (X.columns, X.columns[::-1])
    )
    assert np.allclose(first.proba, second.proba) and (first.bought == second.bought[:, ::-1]).all()


def test_flags_that_are_on_equally_often_get_a_fixed_order():
    random = np.random.default_rng(100)
    x = np.column_stack([*(random.permutation(40) < 9 for _ in range(4)), np.arange(40)]) * 1.0
    y, turned = np.zeros(40, int), x[::-1, ::-1]
    assert (
        columns_in_fixed_order(Rows(x, y)) == 4 - columns_in_fixed_order(Rows(1000 * turned, y))
    ).all()


@pytest.mark.parametrize(
    ("rows", "rare", "method"),
    [
        (3000, 15, "cascade"),
        pytest.param(20_000, 23, "cascade", marks=pytest.mark.slow),
        pytest.param(2400, 15, "auto", marks=pytest.mark.slow),
    ],
)
def test_a_rare_and_dear_class_costs_little_more_than_the_best_rule_on_everything(
    rows, rare, method
):
    """Answering blind costs 45. Each feature is standard normal, and shifted in the rare class."""
    random, shifts = np.random.default_rng(100), np.array([2.2, 1.8, 1.5, 1.2, 0, 0])

    def cases(usual, others):
        y = np.repeat([0, 1], [usual, others])
        return np.outer(y, shifts) + random.normal(size=(len(y), 6)), y

    costs = np.array([[0, 45 / (1 - rare / rows)], [45 * rows / rare, 0]])
    out = (
        cascade(0.5, costs, method=method)
        .fit(*cases(rows - rare, rare))
        .acquire(cases(4000, 1000)[0])
    )
    cost = out.spent[:4000].mean() + 45 * (out.label[:4000].mean() + 1 - out.label[4000:].mean())
    assert cost < 1.25 * (0.5 * 6 + 90 * norm.sf(np.linalg.norm(shifts) / 2))


WITHOUT_OPENMP = """
import sys, types
import numpy as np

def refuse(name, *rest):
    if name == "lightgbm":
        raise OSError("libgomp.so.1: cannot open shared object file")

sys.meta_path.insert(0, types.SimpleNamespace(find_spec=refuse))
import cwcf

x = np.random.default_rng(0).normal(size=(2600, 2))
y = x[:, 0] > 0
print(cwcf.CostAwareClassifier(1, 50, effort=0.05).fit(x, y).score(x, y) > 0.95)
own = types.SimpleNamespace(predict=lambda rows: np.asarray(rows)[:, 0] > 0)
for arguments in ({"method": "cascade"}, {"final_model": own}):
    try:
        cwcf.CostAwareClassifier(1, 50, **arguments).fit(x, y)
    except cwcf.InputError as error:
        print("libomp" in str(error))
"""


@pytest.mark.slow
def test_without_openmp_auto_fits_and_the_cure_is_named():
    done = subprocess.run([sys.executable, "-c", WITHOUT_OPENMP], capture_output=True, text=True)
    assert done.stdout.split() == ["True"] * 3 and "brew install libomp" in done.stderr, done.stderr


@pytest.mark.slow
def test_a_large_table_with_few_rows_of_a_dear_class_is_not_left_to_a_bare_tree():
    """Answering blind costs 45, and the best rule on everything about 6."""
    random, shifts = np.random.default_rng(100), np.full(6, 1.5)
    y = np.repeat([0, 1, 0, 1], [21_000, 23, 4000, 1000])
    x, costs = np.outer(y, shifts) + random.normal(size=(len(y), 6)), [[0, 45], [41_000, 0]]
    model = cascade(0.5, np.array(costs), method="protocol", effort=0.1)
    out = model.fit(x[:-5000], y[:-5000]).acquire(x[-5000:])
    errors = out.label[:4000].mean() + 1 - out.label[4000:].mean()
    assert out.spent[:4000].mean() + 45 * errors < 16
