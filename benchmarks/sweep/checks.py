"""The checks on a fitted model. Each yields a sentence for every fault that it finds."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.optimize import linprog

import cwcf
from benchmarks.sweep.performance import Performance, standard_error
from benchmarks.sweep.records import levels_of, past_records
from benchmarks.sweep.routes import by_every_route
from benchmarks.sweep.situation import GATE, STAKE
from benchmarks.sweep.trial import JUDGED_ROWS, Trial
from benchmarks.sweep.worlds import BLIND_COST
from cwcf.core.arrays import Array
from cwcf.runtime.acquisition import Acquisition

# Among thousands of comparisons, some honest 95% intervals and 90% promises must fail. So one
# cell is at fault only beyond these margins, and the run as a whole is held to the stated rates.
INTERVAL_STRETCH, PROMISE_SLACK = 1.8, 0.5
MEAN_BUDGET_SLACK = 0.1
# "Clearly dearer" is this share of the cost of answering blind, or what chance can explain among
# the training cases of the rarest class, whichever is more.
CLEARLY, CLEARLY_BY_CHANCE = 0.05, 0.75
UNTRUE, UNTRUE_BY_CHANCE = 0.05, 2.5  # the same for stated probabilities and estimates
CALIBRATION_BINS, ROUTED_ROWS, DIRECTION_ROWS = 5, 12, 500


@dataclass(frozen=True, eq=False)
class Checks:
    trial: Trial
    model: cwcf.Model
    tallies: dict[str, list[bool]] = field(default_factory=dict)  # for the run's overall rates

    def faults(self) -> list[str]:
        checks = (
            self.limits,
            self.directions,
            self.cost,
            self.probabilities,
            self.figures,
            self.routes,
        )
        return [f"{check.__name__}: {fault}" for check in checks for fault in check()]

    @cached_property
    def batch(self) -> Acquisition:
        return self.model.acquire(self.trial.judge.cases.X)

    @cached_property
    def truth(self) -> Performance:
        return self.trial.judge.of_batch(self.batch)

    @cached_property
    def chance(self) -> float:
        """About the relative error of anything that is learned of the rarest class."""
        rows = np.unique(self.trial.past.y, return_counts=True)[1].min()
        held_back = 2 if self.trial.situation.promises else 1
        return float((rows / self.trial.situation.visits / held_back) ** -0.5)

    def limits(self) -> Iterator[str]:
        situation, X, out = self.trial.situation, self.trial.judge.cases.X, self.batch
        in_hand = out.bought & X.notna().to_numpy()
        if not np.allclose(out.spent, situation.bill(in_hand)):
            yield "a bill is not that of the tests that were bought"
        if out.spent.max() > (situation.budget or np.inf) + 1e-9:
            yield f"a case spent {out.spent.max():g} of a budget of {situation.budget:g}"
        delayed = (in_hand & situation.is_delayed).sum(1)
        most = delayed.clip(max=situation.max_waits)
        if ((out.waits > most) | (out.waits < (delayed > 0))).any():
            yield "a case's waits pass the cap, or do not match its delayed tests"
        levels = levels_of(X, situation.world.tests)
        for test, needed, level in situation.requirements:
            allowed = in_hand[:, needed] & ((level is None) | (levels[:, needed] == level))
            if (out.bought[:, test] & ~allowed).any():
                yield f"test {test} was bought without its prerequisite"
        if (name := situation.never_had) and out.bought[
            levels[:, GATE] == 0, X.columns == name
        ].any():
            yield f"{name} was bought for a kind of case that never had it"
        if situation.written and any(order[:1] != [X.columns[GATE]] for order in out.order):
            yield "a case did not start with the test of the written first step"
        if aim := situation.mean_budget:
            spent, slack = self.truth.spent, MEAN_BUDGET_SLACK * aim
            if spent.sum() > aim + slack + 3 * standard_error(spent):
                yield f"it spends {spent.sum():.3g} on a mean budget of {aim:g}"
        for promise in self.model.promises:
            kept = getattr(self.truth, promise.measure).sum()
            self.tallies.setdefault("promises kept", []).append(bool(kept >= promise.recall))
            if kept < promise.recall - PROMISE_SLACK * (1 - promise.recall):
                yield f"its {promise.measure} is {kept:.3f}, where {promise.recall} was promised"

    def directions(self) -> Iterator[str]:
        """Each constrained test is raised step by step, in cases that lack some other tests."""
        X = self.trial.judge.cases.X[:DIRECTION_ROWS]
        X = X.mask((self.trial.random("directions").random(X.shape) < 0.15) & (X.columns != STAKE))
        for test, sign in self.trial.situation.directions.items():
            answers = np.array(
                [
                    self.model.acquire(X.assign(**{test: value})).label
                    for value in np.arange(0, 4, 0.25)
                ]
            )
            ranks = (answers == "well").astype(int) - (answers == "ill")  # a referral lies between
            if count := (sign * np.diff(ranks, axis=0) < 0).any(0).sum():
                yield f"a higher {test} moves the answer the wrong way in {count} cases"

    def cost(self) -> Iterator[str]:
        total = self.truth.total_cost
        if total.sum() < self.trial.optimum - 4 * standard_error(total):
            yield f"{total.sum():.1f} is under the least possible, {self.trial.optimum:.1f}"
        if (best := self._best_rival()) is None:
            return
        name, gap = best
        scale = self.trial.situation.full_price if self._agrees else BLIND_COST
        margin = scale * max(CLEARLY, CLEARLY_BY_CHANCE * self.chance)
        if gap.sum() > margin + 2 * standard_error(gap):
            yield f"it is {gap.sum():.1f} dearer than {name}, where {margin:.1f} is allowed"

    @property
    def _agrees(self) -> bool:
        return any(promise.measure == "agreement" for promise in self.model.promises)

    def _best_rival(self) -> tuple[str, Array] | None:
        """The model's cost less that of the best random mix of rivals that does what it does.

        A mix must keep the mean budget, and match the recall or the agreement that the model has.
        That is capped, so that a model cannot escape by overshooting its promise.
        """
        names, rivals = zip(*self.trial.rivals, strict=True)
        aim, needs = self.trial.situation.mean_budget, [([0] * len(rivals), 0)]
        if aim:
            needs.append(([rival.spent.sum() for rival in rivals], aim))
        for promise in self.model.promises:
            own, *others = (getattr(one, promise.measure).sum() for one in (self.truth, *rivals))
            needs.append((-np.array(others), -min(own, 1 - (1 - promise.recall) / 10)))

        def cost(one: Performance) -> Array:
            return one.waiting + one.spent * (not aim) + one.errors * (not self._agrees)

        costs, whole = np.array([cost(rival) for rival in rivals]), np.ones((1, len(rivals)))
        mix = linprog(costs.sum(1), *zip(*needs, strict=True), whole, [1]).x
        if mix is None:
            return None
        name = " or ".join(dict.fromkeys(np.array(names)[mix > 1e-6]))
        return name, cost(self.truth) - mix @ costs

    def probabilities(self) -> Iterator[str]:
        """With every test, and with each in turn unavailable for everyone.

        It takes all the cases, since only as a whole are they a stratified sample of the world.
        """
        world, cases = self.trial.situation.world, self.trial.judge.cases
        X, mass = cases.X, cases.mass
        margin = UNTRUE + UNTRUE_BY_CHANCE * self.chance
        for lost in [None, *world.tests]:
            proba = self.model.acquire(X.assign(**{lost: None}) if lost else X).proba
            error = np.mean([_relative_error(proba[:, at], mass, at) for at in range(len(mass.T))])
            if error > margin:
                when = f"without {lost}" if lost else "with every test"
                yield f"{when} they are off by {error:.0%}, where {margin:.0%} is allowed"

    def figures(self) -> Iterator[str]:
        found = self._evidence().to_dict()
        if not found["supported"]:
            if not any("cannot support" in note for note in found["notes"]):
                yield "they are withheld with no reason"
            self.tallies["figures given"] = [False]
            return
        self.tallies["figures given"] = [True]
        for name, interval in found["intervals"].items():
            if interval is None or not hasattr(self.truth, name):
                continue
            parts, value = getattr(self.truth, name), found[name]
            blur, offsets = standard_error(parts) * 1.96, np.array(interval) - value
            low, high = value + np.hypot(offsets, blur) * [-1, 1] + [-1e-9, 1e-9]
            self.tallies.setdefault("intervals cover", []).append(bool(low <= parts.sum() <= high))
            low, high = value + INTERVAL_STRETCH * (np.array([low, high]) - value)
            if not low <= parts.sum() <= high:
                ends = f"[{interval[0]:.3g}, {interval[1]:.3g}]"
                yield f"{name} is printed as {value:.3g} {ends}, and is {parts.sum():.3g}"

    def _evidence(self) -> "cwcf.Evidence":
        """On new records of the kind that it was fitted to, or on its own log of such cases."""
        situation, random = self.trial.situation, self.trial.random("judged")
        rows = max(JUDGED_ROWS, situation.rows)
        if not situation.audit:
            new = past_records(situation, rows, random)
            return cwcf.evaluate(self.model, new.X, new.y, rivals=False, **new.keywords)
        new = past_records(replace(situation, blanks=False), rows, random)
        out = self.model.acquire(new.X, audit=situation.audit, random_state=0)
        log = new.X.where(out.bought | (new.X.columns == STAKE))
        return cwcf.evaluate(self.model, log, new.y, rivals=False, **new.keywords)

    def routes(self) -> Iterator[str]:
        X = self.trial.judge.cases.X[:ROUTED_ROWS]
        lacking = (self.trial.random("routes").random(X.shape) < 0.15) & (X.columns != STAKE)
        found = by_every_route(self.model, X.mask(lacking), self.trial.users_model)
        for route, endings in found.items():
            for own, batch in zip(endings, found["batch"], strict=True):
                if own != batch:
                    yield f"{route} gives {own} where a batch gives {batch}"
                    break


def _relative_error(stated: Array, mass: Array, place: int) -> float:
    """The calibration error of one class's `stated` probabilities, over that class's share.

    Cases go into bins of like stated probability, and each bin is set against its truth.
    """
    weights, true = mass.sum(1), mass[:, place]
    if true.sum() > weights.sum() / 2:  # the commonest class is judged by its complement
        stated, true = 1 - stated, weights - true
    edges = np.quantile(stated, np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS)
    bins, parts = edges.searchsorted(stated), weights * stated - true
    noise = np.bincount(bins, parts**2) ** 0.5  # the cases are only a sample of the population
    return float((abs(np.bincount(bins, parts)) - noise).clip(0).sum() / true.sum())
