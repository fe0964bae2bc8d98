"""Panel, protocol and auto, on tasks whose optimum is known."""

import itertools
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

import cwcf
from cwcf.core.evaluator import replay
from cwcf.core.rounding import round_between
from cwcf.core.terms import Terms
from cwcf.learners.methods import methods
from cwcf.learners.protocol.policy import LEAF, UNAVAILABLE
from cwcf.learners.training.task import Run
from toys import CLINIC_PRICES, clinic, signs, task_of

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("shared_teachers")]


def learn(name, make, terms, rows=1500, **settings):
    task, test = task_of(make, terms, rows)
    return methods()[name].learn(replace(task, valid=task.valid[:0]), settings, Run()), test


def solve(name, make, terms, rows=1500, **settings):
    planner, test = learn(name, make, terms, rows, **settings)
    return planner.plan(terms), test


def cost(policy, terms, test):
    return replay(policy, terms, test.x).total_costs(test.y, terms).mean()


@pytest.mark.parametrize("name", ["panel", "protocol", "auto"])
def test_xor_of_two_among_ten(name):
    def make(random, rows):
        x, bits = signs(random, rows, 10)
        return x, bits[:, 3] ^ bits[:, 7]

    terms = Terms.plain(np.full(10, 3), 200, 2)
    policy, test = solve(name, make, terms)
    assert cost(policy, terms, test) < 6 + 0.5


def test_a_fee_that_pays_off_only_with_two_of_its_group():
    def make(random, rows):
        x, bits = signs(random, rows, 4)
        return x, bits[:, 0] ^ bits[:, 1]

    members = np.array([[1.0], [1], [0], [0]])
    terms = replace(Terms.plain([2, 2, 10, 10], 200, 2), members=members, fees=np.array([60.0]))
    planner, test = learn("protocol", make, terms)
    assert cost(planner.plan(terms), terms, test) < 64 + 0.5
    dearer = replace(terms, fees=np.array([150.0]))
    assert not replay(planner.plan(dearer), dearer, test.x).spent.any()


def test_a_cheap_feature_tells_which_dear_one_matters():
    def make(random, rows):
        x, bits = signs(random, rows, 3)
        return x, np.where(bits[:, 0], bits[:, 1], bits[:, 2])

    terms = Terms.plain([1, 20, 20], 200, 2)
    planner, test = learn("auto", make, terms, effort=0.3)
    assert planner.favourite == "protocol" and cost(planner.plan(terms), terms, test) < 21 + 0.5


def test_new_prices_move_it_between_two_routes():
    def make(random, rows):
        x, bits = signs(random, rows, 12)
        y = bits[:, 2] ^ bits[:, 9]
        x[:, 5] = np.abs(x[:, 5]) * (2 * y - 1)
        return x, y

    terms = Terms.plain(np.where(np.arange(12) == 5, 20, 3), 200, 2)
    planner, test = learn("auto", make, terms, effort=0.3)
    for direct, route in [(20, [2, 9]), (4, [5]), (7, [2, 9])]:
        own = replace(terms, prices=np.where(np.arange(12) == 5, direct, 3.0))
        outcome = replay(planner.plan(own), own, test.x)
        assert np.flatnonzero(outcome.bought.any(0)).tolist() == route
        assert outcome.total_costs(test.y, own).mean() < min(direct, 6) + 0.5


@pytest.mark.parametrize("name", ["panel", "protocol", "auto"])
def test_dozens_of_cheap_useless_flags_are_left_alone(name):
    def make(random, rows):
        x, bits = signs(random, rows, 2)
        flags = random.random((rows, 38)) < 0.03
        return np.hstack([x, flags]), bits[:, 0] ^ (random.random(rows) < 0.15)

    terms = Terms.plain(np.full(40, 0.4), 200, 2)
    policy, test = solve(name, make, terms, effort=0.3)
    assert replay(policy, terms, test.x).bought.sum(1).mean() <= 2


@cache
def twins():
    """Feature 0 is always right; feature 1 is right nine times in ten."""

    def make(random, rows):
        x, bits = signs(random, rows, 3)
        x[:, 1] = np.abs(x[:, 1]) * np.sign(x[:, 0]) * np.where(random.random(rows) < 0.9, 1, -1)
        return x, bits[:, 0]

    terms = Terms.plain([10, 6, 6], 200, 2)
    return *learn("protocol", make, terms), terms


def test_when_the_best_is_unavailable_a_protocol_takes_the_next_and_knows_its_odds():
    planner, test, terms = twins()
    policy = planner.plan(terms)
    assert cost(policy, terms, test) == pytest.approx(10, abs=0.2)
    outcome = replay(policy, terms, test.hiding(np.array([True, False, False])).x)
    assert outcome.total_costs(test.y, terms).mean() == pytest.approx(6 + 20, abs=2)
    assert outcome.proba.max(1).mean() == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize("unit", [2.0**-14, 2.0**26])
def test_only_ratios_matter(unit):
    planner, test, terms = twins()
    policy = planner.plan(terms)
    scaled = replace(terms, prices=terms.prices * unit, loss=terms.loss.scaled(unit))
    assert np.array_equal(
        replay(policy, terms, test.x).step, replay(planner.plan(scaled), scaled, test.x).step
    )


@pytest.mark.parametrize("name", ["panel", "protocol", "lookahead"])
def test_a_noise_column_with_three_values_does_no_harm(name):
    random = np.random.default_rng(0)
    y = random.integers(2, size=800)
    x = np.column_stack([4 * y + random.normal(size=800), random.normal(size=800)])
    past = np.where((np.arange(400)[:, None] >= 3) & [False, True], np.nan, x[:400])
    model = cwcf.CostAwareClassifier([3, 0], 200, method=name, effort=0.3).fit(past, y[:400])
    assert model.score(x[400:], y[400:]) > 0.96
    assert (model.new_case({0: 4.0, 1: -3.0}).proba == model.new_case({0: 4.0}).proba).all()


@pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")
def test_a_test_that_only_the_ill_were_given_is_no_sign_of_illness():
    X, y = clinic(500)
    past = X.assign(größe=X["größe"].where(y == "ill"))
    model = cwcf.CostAwareClassifier(CLINIC_PRICES, 300, method="protocol").fit(past, y)
    assert model.score(*clinic(2000, seed=1)) > 0.93


def test_a_protocol_in_words():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"fever": random.integers(360, 410, 900) / 10, "noise": random.random(900)})
    X["rash"] = random.choice(["none", "pink", "red"], 900)
    y = np.where((X["fever"] > 38.5) & (X["rash"] == "red"), "ill", "well")
    model = cwcf.CostAwareClassifier([5, 1, 1], 200, method="protocol", max_leaves=3).fit(X, y)
    assert re.sub(r" \([^(]*of cases.*\)", "", model.describe()).splitlines() == [
        "Get rash (price 1)",
        "If rash is none or pink: Answer well",
        "If rash is red:",
        "    Get fever (price 5)",
        "    If fever is at most 38.5: Answer well",
        "    If fever is above 38.5: Answer ill",
        "    If fever is unavailable: Answer " + model.new_case({"rash": "red"}).label,
        "If rash is unavailable, or is none of these: Answer well",
    ]


@pytest.mark.parametrize("most", [1, 2, 5])
@pytest.mark.brief("teacher")
def test_max_leaves_caps_a_protocol_whose_every_test_has_a_fallback(most):
    model = cwcf.CostAwareClassifier(CLINIC_PRICES, 300, method="protocol", max_leaves=most)
    protocol = model.fit(*clinic(400)).model_.acting_policy
    assert most / 2 < protocol.leaves <= most
    assert protocol.children[protocol.feature != LEAF, UNAVAILABLE].all()
    assert model.with_terms(error_cost=3000).model_.acting_policy.leaves <= most


def test_a_fourth_leaf_is_put_to_use_on_wine():
    """Cutting large trees down gives the same three leaves for both caps."""
    X, y = load_wine(return_X_y=True)
    three, four = (
        cwcf.CostAwareClassifier(3, 200, method="protocol", max_leaves=most).fit(X, y).candidates_
        for most in (3, 4)
    )
    assert four["size"].item() == 4
    assert four["total_cost"].item() < three["total_cost"].item() - 3


def test_a_scorecard_worked_by_hand_gives_the_models_answers():
    random = np.random.default_rng(0)
    x = random.integers(2, size=(2000, 6))
    y = x @ [3, 2, 2, 1, 1, 1] + random.logistic(size=2000) / 4 > 5.5
    model = cwcf.CostAwareClassifier(0.1, 200, method="panel").fit(x, y)
    text = model.describe()
    points = {
        int(name): (int(no), int(yes))
        for name, no, yes in re.findall(r"    (\d)\n +0: (\S+)\n +1: (\S+)", text)
    }
    cut = int(re.search(r"at most (\S+): Answer False", text)[1])
    totals = sum(np.array(pair)[x[:, name]] for name, pair in points.items())
    assert len(points) == 6 and np.array_equal(totals > cut, model.predict(x))


@pytest.mark.parametrize(
    ("low", "high", "roundest"),
    [
        (0.0059, 0.0064, 0.006),
        (45, 46, 45),
        (-0.6, 0.7, 0),
        (1234, 1890, 1500),
        (0.11, 0.13, 0.12),
        (-38.7, -38.2, -38.5),
        (0.3, 0.4, 0.3),
    ],
)
def test_round_numbers(low, high, roundest):
    assert round_between(np.array([low]), np.array([high])).tolist() == [roundest]


@pytest.mark.filterwarnings("error")
def test_round_numbers_between_single_precision_values():
    assert round_between(*np.float32([[0, 0.25], [0, 0.35]])).tolist() == [0, 0.3]


def optimum(joint, terms):
    """The least total cost over all policies, for a joint distribution (2, ..., 2, C) of flags."""
    features = range(joint.ndim - 1)

    @cache
    def best(seen, waits):
        """`seen` holds a value or None for each feature. Costs are weighted by the chance of it."""
        mass = joint[tuple(slice(None) if each is None else each for each in seen)]
        mass = mass.reshape(-1, joint.shape[-1]).sum(0)
        least, open_ = (mass @ terms.error_costs).min(), [f for f in features if seen[f] is None]
        late = [f for f in open_ if f in terms.delayed] if waits < terms.max_waits else []
        orders = [(f,) for f in open_ if f not in terms.delayed]
        orders += [each for size in features for each in itertools.combinations(late, size + 1)]
        for order in orders:
            waited = order[0] in terms.delayed
            total = mass.sum() * (terms.prices[list(order)].sum() + terms.wait_cost * waited)
            for values in itertools.product((0, 1), repeat=len(order)):
                after = dict(enumerate(seen)) | dict(zip(order, values, strict=True))
                total += best(tuple(after.values()), waits + waited)
            least = min(least, total)
        return least

    return best((None,) * len(features), 0)


@pytest.mark.parametrize("seed", range(8))
def test_rounds_are_within_two_percent_of_brute_force(seed):
    random = np.random.default_rng(seed)
    cells = np.array(list(itertools.product((0, 1), repeat=5)))
    signed = 2 * cells - 1
    odds = signed @ random.normal(size=5) + 2 * signed[:, 0] * (signed[:, 2] - signed[:, 3])
    joint = np.column_stack([np.ones(32), np.exp(odds)]) / (32 + 32 * np.exp(odds))[:, None]
    terms = replace(
        Terms.plain(random.uniform(1, 9, 5), 200, 2),
        delayed=(2, 3, 4),
        wait_cost=random.uniform(0, 12),
        max_waits=[1, 2, np.inf][seed % 3],
    )

    def make(random, rows):
        drawn = random.choice(64, rows, p=joint.ravel())
        return cells[drawn // 2].astype(float), drawn % 2

    outcome = replay(solve("protocol", make, terms, 8000)[0], terms, cells.astype(float))
    found = sum(joint[:, y] @ outcome.total_costs(np.full(32, y), terms) for y in (0, 1))
    least = optimum(joint.reshape(2, 2, 2, 2, 2, 2), terms)
    assert least - 1e-9 <= found <= 1.02 * least
