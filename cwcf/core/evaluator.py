"""Runs a policy on a batch of cases, with every purchase checked and billed, and scores it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.capabilities import to_hand_over
from cwcf.core.ledger import Ledger
from cwcf.core.policy import Policy
from cwcf.core.remembering import remembering
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms

# Given m row indices and an (m, F) mask of what they ask for, it returns the (m, F) values. Values
# that were not asked for are ignored.
Fetch = Callable[[Array, Array], Array]
CHUNK_ROWS, CHUNK_CELLS = 4096, 500_000


@dataclass(frozen=True)
class Outcome:
    """What a policy did for each of n cases: its answer, its purchases and their cost."""

    label: Array  # (n,)
    proba: Array  # (n, C)
    spent: Array  # (n,)
    step: Array  # (n, F): the round in which a feature was bought, or -1
    waits: Array  # (n,)
    asked_at: Array  # (n, F): like `step`, but also for what proved unavailable
    # (n,) bool: the rows that the user's own model is to answer. If left out, there are none.
    handed_over: Array = field(default_factory=lambda: np.zeros(0, bool))
    # (n,): each row's stake, to which its error costs are proportional. NaN if there is none.
    stakes: Array = field(default_factory=lambda: np.zeros(0))

    def __post_init__(self) -> None:
        if len(self.stakes) != len(self.label):
            object.__setattr__(self, "stakes", np.full(len(self.label), np.nan))
        if len(self.handed_over) != len(self.label):
            object.__setattr__(self, "handed_over", np.zeros(len(self.label), bool))

    def with_final_answers(self, rows: Rows) -> "Outcome":
        """Returns a copy with the answers of the user's own model filled in.

        They are taken from `rows.final`, for the rows that the policy passed on to that model.
        """
        if rows.final is None or rows.final_proba is None:
            return self
        due = self.handed_over & (
            rows.final >= 0
        )  # a row with unmeasured tests was never shown to that model
        label = np.where(due, rows.as_answered().truth, self.label)
        proba = np.where(due[:, None], rows.final_proba, self.proba)
        return replace(self, label=label, proba=proba)

    @staticmethod
    def joined(parts: list["Outcome"]) -> "Outcome":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return Outcome(*map(np.concatenate, columns))

    def __getitem__(self, rows: Array) -> "Outcome":
        return Outcome(*(part[rows] for part in vars(self).values()))

    @property
    def bought(self) -> Array:
        return self.step >= 0

    def order(self, row: int) -> Array:
        """Returns the features that one row bought, in the order of purchase."""
        features = np.flatnonzero(self.step[row] >= 0)
        return features[np.argsort(self.step[row, features], kind="stable")]

    def error_costs(self, mass: Array, terms: Terms) -> Array:
        """(n,): each answer's expected cost, given the true class probabilities `mass` (n, C)."""
        return terms.loss.incurred(mass, self.proba, self.label, self.stakes)

    def total_costs(self, truth: Array, terms: Terms) -> Array:
        """(n,): each row's cost of spending, waiting and errors together.

        `truth` (n,) holds the true class numbers, or the true values of a numeric target.
        """
        errors = terms.loss.realised(truth, self.proba, self.label, self.stakes)
        return self.spent + terms.wait_cost * self.waits + errors

    def metrics(self, y: Array, terms: Terms, weight: Array | None = None) -> dict[str, float]:
        by_row = {
            "spent": self.spent,
            "features": self.bought.sum(1),
            "total_cost": self.total_costs(y, terms),
        } | terms.loss.measures(y, self.proba)
        if terms.delayed:
            by_row["waits"] = self.waits
        means = {name: float(np.average(own, weights=weight)) for name, own in by_row.items()}
        return terms.loss.quality(y, self.label, weight) | means


@remembering()
def run(policy: Policy, ledger: Ledger, fetch: Fetch) -> Outcome:
    """Runs the policy round by round on every case of the ledger, until each has its answer."""
    live, asked_at = np.arange(len(ledger.state)), np.full_like(ledger.step, -1)
    while len(live):
        state = ledger.state[live]
        asked = ledger.next_round(state, policy)
        going = asked.any(1)
        live, asked = live[going], asked[going]
        if len(live):
            asked_at[live] = np.where(asked, ledger.state.steps[live, None], asked_at[live])
            ledger.record(live, asked, fetch(live, asked))
    label, proba = policy.classify(ledger.state, ledger.terms)
    state = ledger.state
    handed_over = to_hand_over(policy, state, ledger.terms)
    stakes = ledger.terms.stakes(state.values)
    return Outcome(
        label, proba, state.spent, ledger.step, state.waits, asked_at, handed_over, stakes
    )


def replay(policy: Policy, terms: Terms, x: Array, known: Array | bool = False) -> Outcome:
    """Simulates the policy on recorded rows `x` (n, F), in which NaN means unavailable.

    The features marked in `known` (F,) are in hand from the start, for free.
    """

    def run_on(records: Array) -> Outcome:
        ledger = Ledger(terms, np.where(known | terms.is_given, records, np.nan))
        return run(policy, ledger, lambda rows, _: records[rows])

    size = max(1, min(CHUNK_ROWS, CHUNK_CELLS // x.shape[1]))
    return Outcome.joined([run_on(x[start : start + size]) for start in range(0, len(x), size)])


def replay_rows(policy: Policy, terms: Terms, rows: Rows) -> Outcome:
    """Like `replay`, for a policy whose last step may be a fitted model that the user supplied.

    The rows that reach that step get the model's answers as recorded in `rows.final`.
    """
    return replay(policy, terms, rows.x).with_final_answers(rows)
