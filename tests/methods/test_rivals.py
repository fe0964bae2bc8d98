"""The poster's methods against hand calculation and brute force."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.ensemble import RandomForestClassifier

from cwcf.core.evaluator import replay
from cwcf.core.terms import Terms
from cwcf.learners.training.task import Run
from cwcf.research.agents import adapt_gbrt, budget_prune
from cwcf.research.reinforcement.returns import retrace_returns
from cwcf.research.trees.flat import LEAF
from cwcf.research.trees.forests import as_trees
from toys import task_of


def test_retrace_by_hand():
    # Buy, buy, answer wrongly; then an episode that answers rightly at once; then a spare step.
    rewards = torch.tensor([-0.1, -0.2, -1, 0, -0.1])
    goes_on = torch.tensor([True, True, False, False, True])
    values = torch.tensor([-0.9, -0.5, -0.4, -0.9, -0.9])
    taken = torch.tensor([-0.9, -0.6, -0.3, -0.9, -0.9])
    traces = torch.tensor([1, 0.5, 0.8, 1, 1])
    second = -0.2 - 0.4 + 0.8 * (-1 + 0.3)
    first = -0.1 - 0.5 + 0.5 * (second + 0.6)
    returns = retrace_returns(rewards, goes_on, values, taken, traces, 3)
    assert returns.tolist() == pytest.approx([first, second, -1, 0])


def test_retrace_against_its_recursion_where_the_cap_bites():
    random = np.random.default_rng(0)
    rewards, values, taken = random.normal(size=(3, 200))
    goes_on, traces = random.random(200) < 0.9, random.random(200)
    expected = taken.copy()
    for t in reversed(range(199)):
        onward = values[t + 1] + traces[t + 1] * (expected[t + 1] - taken[t + 1])
        expected[t] = min(0, rewards[t] + goes_on[t] * onward)
    inputs = map(torch.tensor, (rewards, goes_on, values, taken, traces))
    np.testing.assert_allclose(retrace_returns(*inputs, 200), expected[:-1], atol=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_pruning_equals_brute_force(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(90, 4))
    y = (x[:, 0] + x[:, 1] * x[:, 2] > 0).astype(int)
    forest = RandomForestClassifier(2, max_leaf_nodes=5, random_state=seed).fit(x[:60], y[:60])
    trees = as_trees(forest, 2)
    mass = np.concatenate([each.tree_.weighted_n_node_samples / 60 for each in forest.estimators_])
    members, fees = np.array([[0.0], [1], [1], [0]]), random.random(1) * 0.03
    terms = replace(Terms.plain(random.random(4) * 0.06, 1, 2), members=members, fees=fees)

    def objective(pruned):
        """By walking the trees, and by the ledger."""
        nodes, error = list(pruned.roots), 0
        while nodes:
            if pruned.feature[node := nodes.pop()] == LEAF:
                error += mass[node] * (1 - pruned.value[node].max()) / 2
            else:
                nodes += list(pruned.children[node])
        return error + replay(budget_prune.ForestPolicy(pruned), terms, x[60:]).spent.mean()

    inner = np.flatnonzero(trees.feature != LEAF)
    cuts = (
        np.isin(np.arange(len(mass)), inner[list(cut)])
        for cut in itertools.product([False, True], repeat=len(inner))
    )
    best = min(
        objective(replace(trees, feature=np.where(cut, LEAF, trees.feature))) for cut in cuts
    )
    assert objective(budget_prune.prune(trees, mass, x[60:], terms)) == pytest.approx(
        best, abs=1e-6
    )


def test_soft_routes_follow_the_formula_and_meet_their_share():
    dear, gate, margin = np.array([[0.9, 0.6, 0.99], [0.5, -1, 0], [2, -1, 0.3]])
    routes = adapt_gbrt.soft_routes(dear, gate, margin, 0.3)
    a, b = dear / (1 + np.exp(-gate)), 1 / (1 + np.exp(-margin)) / (1 + np.exp(gate))
    assert routes.mean() == pytest.approx(0.3)
    assert np.ptp(routes / (1 - routes) * b / a) == pytest.approx(0, abs=1e-9)


def test_the_gate_sends_only_hard_rows_to_the_dear_model():
    def make(random, rows):
        x = random.random((rows, 3))
        return x, np.where(x[:, 0] < 0.3, (x[:, 1] > 0.5) ^ (x[:, 2] > 0.5), x[:, 0] > 0.65).astype(
            int
        )

    task, test = task_of(make, Terms.plain([1, 10, 10], 100, 2))
    settings = adapt_gbrt.Settings(rounds=25, full_shares=(0.3,), charges=(0.15,))
    outcome = replay(adapt_gbrt.fit(task, settings, Run()), task.terms, test.x)
    assert outcome.total_costs(test.y, task.terms).mean() < 1 + 0.3 * 20 + 4
