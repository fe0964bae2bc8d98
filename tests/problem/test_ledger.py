from dataclasses import replace

import numpy as np
import pytest

from cwcf.core.evaluator import replay
from cwcf.core.ledger import IllegalPurchase
from cwcf.core.policy import Answer
from cwcf.core.terms import Terms

# Features 1 and 2 share a fee of 10; 3 and 4 are a panel for 7.
TERMS = Terms(
    np.array([1.0, 2, 3, 0, 0]),
    np.array([[0.0, 20], [100, 0]]),
    np.array([[0.0, 0], [1, 0], [1, 0], [0, 1], [0, 1]]),
    np.array([10.0, 7]),
)
FULL = np.ones((1, 5))


class Scripted:
    def __init__(self, *steps):
        self.steps, self.seen = steps, []

    def choose(self, state, terms):
        self.seen.append(state)
        step = state.steps[0]
        wanted = self.steps[step] if step < len(self.steps) else []
        return np.isin(np.arange(len(terms.prices)), wanted)[None]

    def classify(self, state, terms):
        return Answer(np.zeros(1, int), np.array([[1.0, 0]]))


@pytest.mark.parametrize(
    ("steps", "spent", "order"),
    [
        ([], 0, []),
        ([[2], [0], [1]], 3 + 10 + 1 + 2, [2, 0, 1]),
        ([[1, 2]], 2 + 3 + 10, [1, 2]),
        ([[4]], 7, [3, 4]),
    ],
)
def test_spending_by_hand(steps, spent, order):
    outcome = replay(Scripted(*steps), TERMS, FULL)
    assert outcome.spent[0] == spent
    assert outcome.order(0).tolist() == order
    assert outcome.total_costs(np.array([1]), TERMS)[0] == spent + 100


def test_an_unavailable_feature_is_free_and_hidden_until_asked_for():
    policy = Scripted([1], [2])
    outcome = replay(policy, TERMS, np.array([[1, np.nan, 1, 1, 1]]))
    assert [state.spent[0] for state in policy.seen] == [0, 0, 13]
    assert [state.unavailable[0, 1] for state in policy.seen] == [False, True, True]
    assert outcome.order(0).tolist() == [2]


def test_a_state_holds_only_what_was_bought():
    policy = Scripted([0])
    replay(policy, TERMS, FULL)
    assert policy.seen[-1].known.tolist() == [[True, False, False, False, False]]


@pytest.mark.parametrize(
    ("steps", "budget"), [([[0], [0]], np.inf), ([[1]], 11.9), ([[0, 1]], 12.5), ([[0], [3]], 7.5)]
)
def test_illegal_purchases_are_refused(steps, budget):
    with pytest.raises(IllegalPurchase):
        replay(Scripted(*steps), replace(TERMS, budget=budget), FULL)


def test_a_budget_is_not_missed_by_rounding():
    terms = Terms.plain([0.1, 0.2], 1, 2, budget=0.3)
    assert replay(Scripted([0], [1]), terms, np.ones((1, 2))).bought.all()


def test_repeats_pay_the_price_again_but_not_the_fee():
    assert replay(Scripted([1], [1]), replace(TERMS, repeats=True), FULL).spent[0] == 2 + 10 + 2


def test_error_costs_move_the_answer_off_the_likeliest_class():
    assert TERMS.answer(np.array([[0.8, 0.2], [0.9, 0.1]])).tolist() == [1, 0]
