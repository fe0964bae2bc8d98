"""A panel: one fixed set of features, and a classifier that a person can work by hand."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cwcf.arrays import Array
from cwcf.candidates.protocol.policy import ProtocolTree
from cwcf.networks.fitted import softmax
from cwcf.problem.policy import Answer, State
from cwcf.problem.terms import Terms
from cwcf.problem.wording import Wording

POINTS = 10  # to one unit of log odds


@dataclass(frozen=True, eq=False)
class Scorecard:
    """Each result gives whole points to each class, and one that is unavailable gives none.

    The probabilities are the softmax of log(prior) + points / POINTS.
    """

    STORED_AS: ClassVar[str] = "scorecard"

    features: list[int]
    cuts: list[
        Array | None
    ]  # a number's rising thresholds (a value up to one is below it), or None
    points: list[Array]  # (bands, C) for each feature; a category has a band for each level
    prior: Array

    def totals(self, values: Array) -> Array:
        """(n, C) points, for rows (n, F)."""
        totals = np.zeros((len(values), len(self.prior)))
        for feature, cuts, points in zip(self.features, self.cuts, self.points, strict=True):
            there = ~np.isnan(column := values[:, feature])
            bands = column[there].astype(int) if cuts is None else cuts.searchsorted(column[there])
            totals[there] += points[bands]
        return totals

    def proba(self, totals: Array) -> Array:
        return softmax(np.log(self.prior) + totals / POINTS)

    def bands(self, place: int, wording: Wording) -> list[tuple[str, Array]]:
        """The results of the `place`th feature in words, each with its points (C,)."""
        feature, cuts, points = self.features[place], self.cuts[place], self.points[place]
        if cuts is not None:
            ends = [-np.inf, *cuts.tolist(), np.inf]
            return [
                (wording.between(feature, *ends[at : at + 2]), each)
                for at, each in enumerate(points)
            ]
        distinct, which = np.unique(points, axis=0, return_inverse=True)
        return [
            (wording.among(feature, np.flatnonzero(which.ravel() == at).tolist()), each)
            for at, each in enumerate(distinct)
        ]

    def answers_by_sum(self, terms: Terms) -> list[tuple[int, int]]:
        """Of two classes only the second has points: each answer, after the most sum it takes."""
        least = sum(min(0, each.min()) for each in self.points)
        totals = np.arange(least, sum(max(0, each.max()) for each in self.points) + 1)
        answers = terms.answer(self.proba(np.column_stack([0 * totals, totals])))
        return [(int(totals[at]), int(answers[at])) for at in [*np.diff(answers).nonzero()[0], -1]]

    def head_starts(self, terms: Terms) -> Array | None:
        """(C,) points to add so that the most points win, if the error costs allow that."""
        misses, others = terms.regrets.max(1), 1 - np.eye(len(self.prior))
        if terms.regrets.shape != others.shape or not misses.all():
            return None
        starts = POINTS * np.log(self.prior * misses)
        return starts - starts.max() if np.allclose(terms.regrets.T, misses * others) else None

    def decision(self, wording: Wording, terms: Terms) -> list[str]:
        """How to get from the points to the answer, as lines of text."""
        classes = wording.answers[: len(self.prior)]
        if len(classes) == 2:
            *first, (_, last) = self.answers_by_sum(terms)
            lines = [
                f"If the sum is at most {most}: Answer {wording.answers[answer]}"
                for most, answer in first
            ]
            opening = "Otherwise" if lines else "Whatever the sum"
            return [*lines, f"{opening}: Answer {wording.answers[last]}"]
        if (starts := self.head_starts(terms)) is not None:
            listed = ", ".join(
                f"{name} {each:+.3f}" for name, each in zip(classes, starts, strict=True)
            )
            return [f"Add {listed}. Answer the class with the most points."]
        shares = ", ".join(
            f"{name} {each:.6g}" for name, each in zip(classes, self.prior, strict=True)
        )
        return [
            f"Weigh each class by exp(points / {POINTS}) times its share ({shares}).",
            "Give the answer whose error costs, so weighted, have the least sum.",
        ]

    def lines(self, wording: Wording, terms: Terms) -> Iterator[str]:
        classes = wording.answers[: len(self.prior)]
        scored = classes[1:] if len(classes) == 2 else classes
        names = ", ".join(map(str, scored))
        yield f"Add up the points for {names}; an unavailable result gives none."
        for place, feature in enumerate(self.features):
            yield f"    {wording.name(feature)}"
            for words, points in self.bands(place, wording):
                listed = ", ".join(f"{each:+d}" for each in points[-len(scored) :])
                yield f"        {words}: {listed}"
        yield from self.decision(wording, terms)


@dataclass(frozen=True, eq=False)
class Panel:
    """Gets all its features that the rules allow: the immediate ones first, then the delayed."""

    STORED_AS: ClassVar[str] = "panel"

    features: Array  # (F,) bool
    classifier: Scorecard | ProtocolTree  # a protocol here orders nothing of its own
    saving: float  # what the whole panel saves in error costs

    @property
    def size(self) -> int:
        return int(self.features.sum())

    @property
    def asks_for(self) -> Array:
        return self.features

    def frozen(self, terms: Terms, rows: Array | None, counts: Array) -> "Panel":
        return self

    def choose(self, state: State, terms: Terms) -> Array:
        return state.next_of(self.features, terms)

    def classify(self, state: State, terms: Terms) -> Answer:
        if isinstance(self.classifier, ProtocolTree):
            return self.classifier.classify(state, terms)
        proba = self.classifier.proba(self.classifier.totals(state.values))
        return Answer(terms.answer(proba), proba)

    def worth(self, state: State, terms: Terms) -> Array:
        return np.where(self.choose(state, terms), self.saving, np.nan)

    def cut_points(self, feature: int) -> Array:
        card = self.classifier
        if isinstance(card, ProtocolTree):
            return card.cut_points(feature)
        cuts = dict(zip(card.features, card.cuts, strict=True)).get(feature)
        return np.zeros(0) if cuts is None else cuts

    def describe(self, wording: Wording, terms: Terms) -> str:
        lines, have = wording.house_rules(terms, self.features), np.zeros_like(self.features)
        for part in (self.features & ~terms.is_delayed, self.features & terms.is_delayed):
            if part.any():
                price = float(terms.bill(have | part) - terms.bill(have))
                lines.append(wording.order(np.flatnonzero(part).tolist(), price, terms))
                have = have | part
        if isinstance(self.classifier, ProtocolTree):
            return "\n".join([*lines, *self.classifier.lines(0, have, wording, terms)])
        return "\n".join([*lines, *self.classifier.lines(wording, terms)])


PARTS = [Panel, Scorecard]
