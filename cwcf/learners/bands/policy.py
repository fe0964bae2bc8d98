"""Several policies that act as one: the value of one feature says which of them a case follows.

That feature is either the column that error costs are proportional to (the "stake"), or a cheap
test that shares the cases out between two policies to meet a mean budget.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from textwrap import indent
from typing import Any, ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.capabilities import Explains, Freezes, asked_by, ends_in_final_model, to_hand_over
from cwcf.core.conditions import Bound, bands_of
from cwcf.core.policy import Answer, Policy, State
from cwcf.core.terms import Terms
from cwcf.plans import outlining, steps
from cwcf.plans.describing import has_plan, is_written_out
from cwcf.plans.plan import Plan
from cwcf.plans.wording import Wording


@dataclass(frozen=True, eq=False)
class Bands:
    """A policy that first gets `feature`, and then follows the policy for that range of values."""

    STORED_AS: ClassVar[str] = "bands"

    feature: int
    edges: Array  # (B - 1,): each band's upper end, which belongs to it
    stakes: list[float]  # the stake that each policy was planned for; empty with `scales`
    policies: list[Any]
    scales: list[float] | None = None  # or else each policy's factor on the error costs
    fallback: int = -1  # the band of a case that has no value
    # (B, C): factors on each band's class probabilities, since being in a band is itself evidence
    # about the class.
    tilts: Array | None = None
    features: int = 0  # F. Older files lack it, and do not need it: their policies have `asks_for`

    def terms_of(self, band: int, terms: Terms) -> Terms:
        """Returns the terms that a band's policy was planned for, and acts under."""
        return terms.scaled(self.scales[band]) if self.scales else terms.at(self.stakes[band])

    def band_of(self, x: Array) -> Array:
        values = x[:, self.feature]
        return np.where(np.isnan(values), self.fallback, self.edges.searchsorted(values))

    def tilted(self, proba: Array, bands: Array | int) -> Array:
        if self.tilts is None:
            return proba
        return (mass := proba * self.tilts[bands]) / mass.sum(1, keepdims=True)

    def parts(self) -> Iterator[Policy]:
        """Yields the underlying policies, looking inside any nested `Bands`."""
        for policy in self.policies:
            yield from policy.parts() if isinstance(policy, Bands) else [policy]

    def _by_band(
        self, state: State, terms: Terms, act: Callable[[Any, State, Terms], Array]
    ) -> Array:
        """Calls `act` on each band's rows with its policy and terms, and restores the row order."""
        bands = self.band_of(state.values)
        parts = [
            act(self.policies[band], state[bands == band], self.terms_of(band, terms))
            for band in np.unique(bands)
        ]
        return np.concatenate(parts)[bands.argsort(stable=True).argsort()]

    def _first_step(self, state: State, terms: Terms) -> Array:
        """(n, F): `feature`, for the cases that have yet to get it."""
        return state.affordable(np.arange(len(terms.prices)) == self.feature, terms)

    def choose(self, state: State, terms: Terms) -> Array:
        first = self._first_step(state, terms)
        if first.any(1).all():
            return first
        later = self._by_band(state, terms, lambda policy, *given: policy.choose(*given))
        return np.where(first.any(1, keepdims=True), first, later)

    def classify(self, state: State, terms: Terms) -> Answer:
        proba = self._by_band(state, terms, lambda policy, *given: policy.classify(*given).proba)
        proba = self.tilted(proba, self.band_of(state.values))
        # A mix or a written plan keeps each band's own answers. Otherwise the answer is decided at
        # the row's exact stake.
        if self.scales or self.has_plan:
            label = self._by_band(state, terms, lambda own, *given: own.classify(*given).label)
            return Answer(label, proba)
        return Answer(terms.answer(proba, terms.stakes(state.values)), proba)

    @property
    def ends_in_final_model(self) -> bool:
        return any(map(ends_in_final_model, self.policies))

    def hands_over(self, state: State, terms: Terms) -> Array:
        return self._by_band(state, terms, to_hand_over)

    def worth(self, state: State, terms: Terms) -> Array:
        first = self._first_step(state, terms)
        later = self._by_band(state, terms, _worth)
        at_its_price = np.where(first, terms.quote(state.bought), np.nan)
        return np.where(first.any(1, keepdims=True), at_its_price, later)

    def cut_points(self, feature: int) -> Array:
        cuts = [own.cut_points(feature) for own in self.policies if isinstance(own, Explains)]
        return np.unique(np.concatenate([*cuts, self.edges if feature == self.feature else []]))

    @property
    def asks_for(self) -> Array:
        asked = np.any([asked_by(policy, self.features) for policy in self.policies], 0)
        return asked | (np.arange(len(asked)) == self.feature)

    def frozen(self, terms: Terms, rows: Array | None, counts: Array) -> "Bands":
        policies = [
            policy.frozen(self.terms_of(band, terms), rows, counts)
            if isinstance(policy, Freezes)
            else policy
            for band, policy in enumerate(self.policies)
        ]
        frozen = replace(self, policies=policies)
        return frozen.reading(frozen.asks_for)

    def reading(self, listed: Array) -> "Bands":
        """Returns a copy in which every policy may use the categorical features `listed` (F,).

        For privacy, a saved policy gives up a categorical feature that it seldom buys, so that the
        file need not name its categories. If another of the policies buys it, the file names them
        anyway.
        """
        policies = [
            own.reading(listed) if hasattr(own, "reading") else own for own in self.policies
        ]
        return replace(self, policies=policies)

    @property
    def has_plan(self) -> bool:
        return all(map(has_plan, self.policies))

    def as_plan(self, terms: Terms) -> Plan:
        """A branch on `feature`, and then each band's plan."""
        starts = [
            policy.as_plan(self.terms_of(band, terms)).changed(partial(self._in_band, band)).start
            for band, policy in enumerate(self.policies)
        ]
        cases = tuple(zip(bands_of(self.edges, len(starts)), starts, strict=True))
        return Plan(
            steps.order_of([self.feature], steps.Branch(self.feature, cases, starts[self.fallback]))
        )

    def _in_band(self, band: int, step: steps.Step) -> steps.Step:
        """Adapts a step of the plan for one range of values, number `band`, to the joined plan.

        It reweights the probabilities by that range's class factors in `tilts`. It drops the share
        of cases, which the range's policy had counted over all cases.
        """
        tilt = 1.0 if self.tilts is None else self.tilts[band][:, None]
        if isinstance(step, steps.Answer):
            proba = self.tilted(np.array([step.proba]), band)[0]
            return replace(step, proba=tuple(proba.tolist()), share=None)
        if isinstance(step, steps.ScoredAnswer):  # the costs undo the tilt, so the answers stay
            prior = self.tilted(step.prior[None], band)[0]
            return replace(step, prior=prior, costs=step.costs / tilt, share=None)
        return replace(step, share=None) if isinstance(step, steps.End) else step

    def in_words(self, wording: Wording, terms: Terms) -> str | None:
        """Describes each band's policy in text, or returns None if one cannot be written out.

        This serves when some band has no plan. It is not called `describe`, since having that
        method would claim that answers change only at the cut points.
        """
        if not all(map(is_written_out, self.parts())):
            return None
        name, lines = wording.name(self.feature), []
        for band, (low, high) in enumerate(pairwise([-np.inf, *self.edges.tolist(), np.inf])):
            codes = [code for code in range(wording.choices(self.feature)) if low < code <= high]
            span = (
                wording.among(self.feature, codes)
                if codes
                else wording.between(self.feature, Bound(low), Bound(high))
            )
            if self.scales:
                span += ", or unavailable" * (band == self.fallback)
            else:
                span += f" (error costs are counted at {float(f'{self.stakes[band]:.2g}'):g})"
            policy, own = self.policies[band], self.terms_of(band, terms)
            if has_plan(policy):
                text = outlining.describe(policy.as_plan(own), wording, own)
            else:
                write = policy.in_words if isinstance(policy, Bands) else policy.describe
                text = write(wording, own) or ""
            lines += [f"If {name} is {span}:", indent(text, "    ")]
        return "\n".join(lines)


def _worth(policy: Policy, state: State, terms: Terms) -> Array:
    if isinstance(policy, Explains):
        return policy.worth(state, terms)
    return np.full(state.values.shape, np.nan)
