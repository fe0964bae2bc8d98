"""A panel: one fixed set of features, and a classifier that a person can work by hand."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.policy import Answer, State
from cwcf.core.terms import Terms
from cwcf.learners.networks.fitted import softmax
from cwcf.learners.panel.decisions import POINTS, decision
from cwcf.learners.protocol.outlining import Outliner
from cwcf.learners.protocol.policy import ProtocolTree
from cwcf.plans.orders import Path
from cwcf.plans.outline import Step, as_text, order_lines, rule_notes
from cwcf.plans.wording import Bound, Wording


@dataclass(frozen=True, eq=False)
class Scorecard:
    """Each result gives whole points to each class, and one that is unavailable gives none.

    The probabilities are the softmax of log(prior) + points / POINTS.
    """

    STORED_AS: ClassVar[str] = "scorecard"

    features: list[int]
    cuts: list[Array | None]  # a number's rising thresholds; a value up to one is below it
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

    def bands(self, index: int, wording: Wording) -> list[tuple[str, Array]]:
        """The results of the `index`th feature in words, each with its points (C,)."""
        feature, cuts, points = self.features[index], self.cuts[index], self.points[index]
        if cuts is not None and not wording.choices(feature):
            ends = list(map(Bound, [-np.inf, *cuts.tolist(), np.inf]))
            return [
                (wording.between(feature, *ends[at : at + 2]), own) for at, own in enumerate(points)
            ]
        every = np.arange(wording.choices(feature))  # a flag or an ordered category has cuts
        by_code = points if cuts is None else points[cuts.searchsorted(every)]
        codes: dict[tuple[int, ...], list[int]] = {}
        for code, own in enumerate(by_code.tolist()):
            codes.setdefault(tuple(own), []).append(code)
        other = wording.schema.other_level(feature)
        bands = sorted(codes.items(), key=lambda band: other in band[1])
        return [(wording.among(feature, alike, True), np.array(own)) for own, alike in bands]

    def lines(self, wording: Wording, terms: Terms) -> Iterator[str]:
        """The points, and how they give the answer."""
        classes = len(self.prior)
        scored = [1] if classes == 2 else list(range(classes))
        names = "; ".join(map(wording.answer, scored))
        yield f"Add up the points for {names}. An unavailable or unlisted result gives none."
        for index, feature in enumerate(self.features):
            yield f"    {wording.name(feature)}"
            for words, points in self.bands(index, wording):
                yield f"        {words}: {', '.join(f'{own:+d}' for own in points[scored])}"
        instructions, outcomes, table = decision(self, wording, terms)
        yield from instructions
        yield from (f"If {words}: Answer {wording.answer(answer)}" for words, answer in outcomes)
        yield from ["", *table] if table else []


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

    def with_features_in(self, order: Array) -> "Panel":
        """The same panel for rows whose kth feature is `order[k]`."""
        own = self.classifier
        if isinstance(own, Scorecard):
            own = replace(own, features=order.argsort()[own.features].tolist())
        else:
            own = own.with_features_in(order)
        return Panel(self.features[order], own, self.saving)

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

    def outline(self, wording: Wording, terms: Terms) -> Step:
        """With a scorecard, it holds the orders alone."""
        path = Path(wording, terms).for_panel(self.features)
        if isinstance(self.classifier, ProtocolTree):
            return Outliner(self.classifier, ordering=False).step(0, path)
        return Step(path.orders)

    def describe(self, wording: Wording, terms: Terms) -> str:
        start = self.outline(wording, terms)
        if isinstance(self.classifier, ProtocolTree):
            return as_text(start, wording, terms)
        lines = [line for order in start.orders for line in order_lines(order, wording, terms)]
        notes = rule_notes(start.orders, wording, terms)
        return "\n".join([*lines, *notes, *self.classifier.lines(wording, terms)])
