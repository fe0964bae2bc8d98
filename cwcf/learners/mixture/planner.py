"""Tunes a fitted mixture's buying rule to given prices and error costs, on held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.loss import Loss
from cwcf.core.planner import Planner
from cwcf.core.terms import Terms
from cwcf.learners.mixture.classifier import Appraisal, MixtureClassifier
from cwcf.learners.mixture.density import Density
from cwcf.learners.mixture.policy import MixturePolicy
from cwcf.learners.networks.fitted import softmax
from cwcf.learners.teacher.soft_rows import Estimate, SoftRows

# The rate at which information is worth money. Its logarithm has a normal prior, which keeps a few
# hundred noisy rows from choosing an extreme one.
USUAL_RATE, RATE_SPREAD = 0.7, 1.0
RATES = USUAL_RATE * 2.0 ** np.arange(-2, 4)
# The values to try for how many times its price a test must be worth, to join others in one wait.
CAUTIONS = (0.5, 1.0, 2.0, 4.0)
TUNING_ROWS = 1200  # about the most rows on which each option is replayed, for speed
# With at least OPENING_ROWS rows to evaluate on, up to OPENINGS choices of first test are compared.
# Each must offer more than NEARLY times the best test's information per unit of price.
OPENING_ROWS, OPENINGS, NEARLY = 1500, 8, 0.75
LONG_CASE = 4  # with a mean bill of this many first tests, which comes first matters little
HOPELESS = 3  # standard errors above the best so far, past which no higher rate is tried


@dataclass(frozen=True, eq=False)
class MixturePlanner(Planner):
    STORED_AS: ClassVar[str] = "mixture_planner"

    classifier: MixtureClassifier  # of all rows
    fold_densities: list[Density]
    fold_rows: list[SoftRows]  # for each of those, real rows that it has not learned

    def plan(self, terms: Terms) -> MixturePolicy:
        return replace(self._tuning(terms).policy, classifier=self.classifier)

    def unseen_estimate(self, terms: Terms) -> Estimate:
        """Returns the cross-validated cost of the policy for `terms`."""
        return self._tuning(terms).estimate

    def errors_with_everything(self, loss: Loss) -> float:
        """Returns the mixture's cross-validated error cost when it is given every value."""
        total = 0.0
        for density, rows in zip(self.fold_densities, self.fold_rows, strict=True):
            proba = replace(self.classifier, density=density).proba(rows.x)
            total += loss.incurred(rows.mass, proba).sum()
        return float(total)

    @property
    def judged_rows(self) -> SoftRows:
        return SoftRows.joined(self.fold_rows)

    @property
    def example_rows(self) -> Array:
        return self.judged_rows.x

    def _tuning(self, terms: Terms) -> "_Tuning":
        if not any(own.terms is terms for own in self._latest):
            self._latest[:] = [_Tuning.of(self, terms)]
        return self._latest[0]

    @cached_property
    def _latest(self) -> list["_Tuning"]:
        return []


@dataclass(frozen=True)
class _Tuning:
    terms: Terms
    policy: MixturePolicy
    estimate: Estimate

    @staticmethod
    def of(planner: MixturePlanner, terms: Terms) -> "_Tuning":
        whole = planner.classifier
        folds: list[Any] = [
            _Remembering(replace(whole, density=density), terms.loss)
            for density in planner.fold_densities
        ]
        stride = 1 + (len(planner.judged_rows.x) - 1) // TUNING_ROWS
        sample = [_thinned(rows, stride) for rows in planner.fold_rows]

        def estimate(policy: MixturePolicy, parts: list[SoftRows] = sample) -> Estimate:
            return Estimate.joined(
                rows.estimate(replace(policy, classifier=fold), terms)
                for fold, rows in zip(folds, parts, strict=True)
            )

        policy = MixturePolicy(
            whole, np.isin(np.arange(len(terms.prices)), whole.columns), USUAL_RATE
        )
        if terms.waits_matter:
            options = [replace(policy, caution=caution) for caution in CAUTIONS]
            policy = min(options, key=lambda option: estimate(option).total_cost)
        direct = replace(policy, decisive_first=True)
        if _standard_scores([estimate(policy), estimate(direct)])[0] > 1:
            policy = direct
        tried: list[Estimate] = []
        for rate in RATES:
            tried.append(estimate(replace(policy, rate=rate)))
            if _standard_scores(tried)[-1] > HOPELESS:
                break
        policy = replace(policy, rate=_likeliest_rate(tried))
        if len((judged := planner.judged_rows).x) >= OPENING_ROWS:
            policy = _with_best_opening(
                policy, terms, judged, lambda option: estimate(option, planner.fold_rows)
            )
        options = [replace(policy, rate=0.0), policy]
        estimates = [estimate(option, planner.fold_rows) for option in options]
        best = int(estimates[1].total_cost < estimates[0].total_cost)
        return _Tuning(terms, options[best], estimates[best])


def _with_best_opening(
    policy: MixturePolicy,
    terms: Terms,
    judged: SoftRows,
    estimate: Callable[[MixturePolicy], Estimate],
) -> MixturePolicy:
    """Returns `policy` with the first test that makes the whole case cheapest on the rows `judged`.

    Several tests are often about equally informative alone, but differ in how well the later ones
    complement them. The differences are small beside the noise of the labels. So we average the
    error cost that the labels show with the one that the policy's own calibrated probabilities
    predict. `estimate` returns a policy's cross-validated cost on those rows.
    """
    bargains, shares = policy.bargains(terms), judged.mass.sum(1)
    ranked = np.argsort(-bargains, stable=True)[1:OPENINGS]
    others = ranked[bargains[ranked] > NEARLY * bargains.max()].tolist()
    first_bill = terms.bill(np.arange(len(bargains)) == bargains.argmax())
    if not others or estimate(policy).spent > LONG_CASE * first_bill:
        return policy

    def cost(option: MixturePolicy) -> float:
        found = estimate(option)
        assert found.proba is not None
        errors = terms.loss.incurred(judged.mass, found.proba).sum()
        return float(found.total_cost + (shares @ terms.loss.risk(found.proba) - errors) / 2)

    return min([policy, *(replace(policy, opening=own) for own in others)], key=cost)


def _standard_scores(tried: list[Estimate]) -> Array:
    """Returns by how many standard errors each estimated total cost lies above the lowest."""
    best = min(tried, key=lambda own: own.total_cost)
    errors = np.array([own.standard_error_against(best) for own in tried])
    return np.array([own.total_cost - best.total_cost for own in tried]) / (errors + 1e-300)


def _likeliest_rate(tried: list[Estimate]) -> float:
    """Returns the best estimate of the policy's `rate`, which converts information to money.

    `tried` are the cost estimates at the first few `RATES`. To be less noisy than taking the
    cheapest, we take the posterior mean of the log rate, with a prior around `USUAL_RATE`.
    """
    logs = np.log(RATES[: len(tried)] / USUAL_RATE)
    belief = softmax(-(_standard_scores(tried) ** 2 + (logs / RATE_SPREAD) ** 2) / 2)
    return float(USUAL_RATE * np.exp(belief @ logs))


def _thinned(rows: SoftRows, stride: int) -> SoftRows:
    """Keeps every `stride`-th row of each class, weighted so that classes keep their shares."""
    labels = rows.mass.argmax(1)
    sizes = np.bincount(labels)
    strides = np.where(sizes * len(sizes) < len(labels) / stride, 1, stride)  # rare ones stay whole
    kept = np.concatenate(
        [np.flatnonzero(labels == own)[:: strides[own]] for own in np.unique(labels)]
    )
    mass = rows.mass[kept]
    return SoftRows(rows.x[kept], mass * rows.mass.sum(0) / mass.sum(0).clip(1e-300))


@dataclass(frozen=True)
class _Remembering:
    """Wraps the mixture classifier, and caches its results for each set of known values.

    The results are the class probabilities, their uncertainty, and how informative each further
    test would be. Tuning replays the same rows under several buying rules, and a row passes through
    mostly the same states under each, so most calls are answered from the cache.
    """

    classifier: MixtureClassifier
    loss: Loss
    memory: dict[bytes, Array] = field(default_factory=dict)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.classifier, name)

    def appraised(self, values: Array, loss: Loss) -> Appraisal:
        keys = [row.tobytes() for row in values]
        if new := {key: row for row, key in enumerate(keys) if key not in self.memory}:
            found = self.classifier.appraised(values[list(new.values())], loss)
            self.memory.update(zip(new, np.column_stack(found), strict=True))
        table, classes = np.array([self.memory[key] for key in keys]), loss.classes
        return Appraisal(table[:, :classes], table[:, classes], table[:, classes + 1 :])

    def proba(self, values: Array) -> Array:
        return self.appraised(values, self.loss).proba


PARTS = [MixturePlanner, MixturePolicy, MixtureClassifier, Density]
