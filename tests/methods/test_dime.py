"""DIME against information that can be worked out by hand, and under hard budgets."""

from functools import cache

import numpy as np
import pytest
import torch

from cwcf.core.evaluator import replay
from cwcf.core.terms import Terms
from cwcf.data.rows import Dataset
from cwcf.data.split import Split
from cwcf.learners.methods import methods
from cwcf.learners.training.task import Run
from cwcf.research.studies import budget
from cwcf.research.studies.job import Job
from toys import signs, task_of

pytestmark = pytest.mark.slow

SETTINGS = {"steps": 600, "dropout": 0, "hidden": [32, 32], "epsilon": 0.5}


def signpost(random, rows):
    """The class is feature 0 and then, of features 1 and 2, the one that it points to."""
    x, bits = signs(random, rows, 4)
    return x, 2 * bits[:, 0] + np.where(bits[:, 0], bits[:, 2], bits[:, 1])


TASK, TEST = task_of(signpost, Terms.plain([1, 1, 1, 1], 100, 4))


@cache
def planner():
    return methods()["dime"].learn(TASK, SETTINGS, Run())


@cache
def fitted():
    return planner().plan(TASK.terms)


@pytest.mark.parametrize(("sign", "bits"), [(-1, [1, 0, 0]), (1, [0, 1, 0])])
def test_the_value_network_learns_the_conditional_mutual_information(sign, bits):
    x, known = torch.tensor([sign, 0.0, 0, 0]), torch.tensor([True, False, False, False])
    with torch.no_grad():
        information = fitted().network(x, known)[1][1:]
    assert information.tolist() == pytest.approx(np.log(2) * np.array(bits), abs=0.08)


def test_each_row_buys_the_signpost_and_what_it_points_to():
    outcome = replay(fitted(), TASK.terms, TEST.x)
    assert outcome.total_costs(TEST.y, TASK.terms).mean() == pytest.approx(2, abs=0.1)


def test_new_prices_need_no_new_fit():
    terms = Terms.plain([1, 1, 90, 1], 100, 4)  # feature 2 would save 50 at most
    outcome = replay(planner().plan(terms), terms, TEST.x)
    assert outcome.bought.mean(0) == pytest.approx([1, 0.5, 0, 0], abs=0.05)


@pytest.mark.parametrize(
    ("method", "settings", "with_two"), [("dime", SETTINGS, 1), ("greedy_subset", {}, 0.75)]
)
def test_under_a_budget_of_two_only_an_adaptive_method_is_always_right(method, settings, with_two):
    dataset = Dataset(TEST.x, TEST.y, list("abcd"), list("0123"))
    split = Split(dataset, None, TASK.train, TASK.valid, TEST, None)
    result = budget.run_job(Job(method, settings, [], None), split, Run())
    found = {(row["metric"], row["budget"]): row["value"] for row in result["test"]}
    accuracies = [found["accuracy", cap] for cap in budget.BUDGETS]
    assert accuracies == pytest.approx([0.5, with_two, 1, 1, 1], abs=0.03)
    assert all(found["features", cap] <= cap for cap in budget.BUDGETS)
