"""Chooses the sets of features on which a cascade's models are trained.

The main ladder has nested sets, found by backward elimination. Side ladders are coarser and leave
some tests out, for cases that cannot get those tests and for later changes of the limits.
"""

from bisect import insort
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.panels import whole_panel, within_limits
from cwcf.core.terms import Terms
from cwcf.learners.cascade.ladder import Ladder, SideLadder
from cwcf.learners.cascade.panels import (
    addable,
    better_half,
    free_of_charge,
    smaller_panel,
    stand_ins,
)
from cwcf.learners.cascade.policy import start_without
from cwcf.learners.cascade.stopping import Schedule
from cwcf.learners.cascade.training import RungTrainer, Style, Trained
from cwcf.learners.training.task import Run

# An extra rung of cheap features is kept if it cuts the log loss to below this share of what it was
# without them.
TELLING = 0.98
# Each side ladder takes further training, so their numbers are capped.
MOST_FALLBACKS, MOST_CHEAPER_LADDERS = 5, 3
IMPORTANT = 0.15  # a test is important if shuffling it raises some rung's log loss by this share
# For that share, this much of the log loss with no features is added to the rung's own. Otherwise
# every test of a nearly perfect rung would be important.
LOSS_PADDING = 0.1
MAIN_PROGRESS = 0.7  # about the share of a fit's time that the main ladder takes


class LadderBuilder:
    """Chooses the panels. The main ladder is built at once, and side ladders on request."""

    def __init__(self, trainer: RungTrainer, usable: Array, terms: Terms, run: Run) -> None:
        self.trainer, self.usable, self.terms, self.run = trainer, usable, terms, run
        self.nothing = np.zeros_like(usable)
        self.allowed = addable(self.nothing, usable, terms)
        self.free = free_of_charge(terms) & self.allowed
        self.style = trainer.best_style(self.allowed)
        self.main = self._rungs(self.allowed, self.nothing, self.style)
        for panel in trainer.other_panels(self.main[:], terms):
            rung = trainer.trained(panel | self.free, self.style)
            if rung not in self.main:
                insort(self.main, rung, lo=1, key=lambda own: self._bill(own.panel))

    def important(self, ladder: Ladder, plan: Schedule) -> list[int]:
        """Returns the indices of the tests that need a fallback, for when they are unavailable.

        They are the few with the highest permutation importance in any model of `ladder`. Those
        that the chosen schedule `plan` orders come first.
        """
        harm = _harm([self.trainer.lowest, *self.trainer.behind(ladder.rungs)])
        for own, needed, _ in [*self.terms.requires] * len(self.terms.requires):
            harm[needed] = max(harm[needed], harm[own])
        ranked = np.lexsort([-harm, ~plan.panels[-1]])
        ranked = ranked[harm[ranked] > IMPORTANT][:MOST_FALLBACKS]
        # A test that the plan does not order matters only under new terms, so we train fewer of
        # those.
        return ranked[: max(plan.panels[-1][ranked].sum(), MOST_FALLBACKS // 2)].tolist()

    def fallback(self, feature: int, plan: Schedule) -> SideLadder:
        """Builds the side ladder for when `feature` is unavailable.

        One of its rungs reads exactly what a row has in hand when `plan` asks for that test.
        """
        start = start_without(feature, plan, self.terms)
        kept = start.in_hand & self.usable if plan.panels[-1][feature] else self.nothing
        return _side(self._quickly(self.allowed & ~start.lost, kept), feature)

    def for_other_limits(self) -> list[SideLadder]:
        """Builds side ladders, so that the model can take another budget or cap on waits later.

        Some use only cheaper tests, one adds the tests that the limits now forbid, and one uses no
        delayed test.
        """
        ladders = [*islice(self._ever_cheaper(), MOST_CHEAPER_LADDERS)]
        if (self.usable & ~self.allowed).any():
            unlimited = replace(self.terms, budget=np.inf, max_waits=np.inf)
            style = self._quick_style(self.usable)
            ladders.append([*self._eliminating(self.usable, self.nothing, unlimited, style)][::-1])
        at_once = addable(self.nothing, self.allowed, replace(self.terms, max_waits=0))
        if (at_once != self.allowed).any():
            ladders.append(self._quickly(at_once, self.nothing))
        return [_side(rungs) for rungs in ladders]

    def _ever_cheaper(self) -> Iterator[list[Trained]]:
        """Yields ladders on ever cheaper tests, for use under a smaller budget.

        Each time, it finds the most expensive important test that makes up at least half the bill
        of the first panel that has it. The next ladder uses only tests that are cheaper than that
        one. A budget that cannot pay for that test would otherwise be left with a much smaller
        panel.
        """
        every, rungs = np.arange(len(self.usable)), self.main
        prices = np.array([self._bill(every == feature) for feature in every])
        while True:
            first_bills = np.min(
                [np.where(own.panel, self._bill(own.panel), np.inf) for own in rungs], 0
            )
            dear = (_harm(rungs) > IMPORTANT) & (prices >= first_bills / 2)
            if not (cheaper := self.allowed & (prices < prices[dear].max(initial=0))).any():
                return
            yield (rungs := self._quickly(cheaper, self.nothing))

    def _quick_style(self, features: Array) -> Style:
        """Returns fast, slightly less accurate training options for a side ladder on `features`.

        It tests again whether boosting should start from a linear model: without the strong tests,
        the effects of the rest may be additive even if those of all features were not.
        """
        style = self.style._replace(quick=True)
        return style if style.from_linear else self.trainer.best_style(features, style)

    def _quickly(self, features: Array, kept: Array) -> list[Trained]:
        return self._rungs(features, kept, self._quick_style(features))

    def _rungs(self, features: Array, kept: Array, style: Style) -> list[Trained]:
        """Trains and returns the rungs of a ladder on the mask `features`, cheapest first.

        Their panels are nested, and come from backward elimination, which drops the features `kept`
        last. Where the price more than doubles from one rung to the next, extra rungs in between
        add only cheap features.
        """
        nested = self._nested(features, kept, style)
        rungs = nested[:1]
        for lower, upper in pairwise(nested):
            cheap = stand_ins(lower.panel, upper.panel, features, self.terms)
            rungs += [*[*self._beside(lower, cheap, style)][::-1], upper]
        return rungs

    def _nested(self, features: Array, kept: Array, style: Style) -> list[Trained]:
        """Returns rungs from no feature to all of `features`, by backward elimination.

        The features `kept` are dropped last.

        One rung makes full use of the budget and the cap on waits. Elimination drops weak tests
        first where a strong one holds the same information. If the limits then force the strong one
        out, we add the weak ones back with the money that this frees.
        """
        rungs, panel = [], features
        for rung in self._eliminating(features, kept, self.terms, style):
            if within_limits(panel := rung.panel, self.terms):
                break
            rungs.append(rung)
        while (more := addable(panel, features & ~panel, self.terms)).any():
            smaller = self._eliminating(panel | more, panel, self.terms, style._replace(quick=True))
            panel = next(own.panel for own in smaller if within_limits(own.panel, self.terms))
        return [*rungs, *self._eliminating(panel, kept, self.terms, style)][::-1]

    def _eliminating(
        self, panel: Array, kept: Array, terms: Terms, style: Style
    ) -> Iterator[Trained]:
        """Yields rungs by backward elimination, from `panel` to the free features, then none.

        The features `kept` are dropped last.
        """
        while (panel & ~self.free).any():
            yield (rung := self.trainer.trained(panel, style))
            last = kept | self.free if (panel & ~kept & ~self.free).any() else self.free
            panel = smaller_panel(panel, rung.importance, terms, last, style.quick)
            self.run.on_progress(
                MAIN_PROGRESS * (1 if style.quick else 1 - panel.sum() / len(panel))
            )
        if panel.any():
            yield self.trainer.trained(panel, style)
        yield self.trainer.lowest

    def _beside(self, lower: Trained, cheap: Array, style: Style) -> Iterator[Trained]:
        """Yields rungs that add some of the `cheap` features (F,) to the rung `lower`.

        The first adds them all, and each further one only the better half of those, by importance
        per unit of price. It stops once the log loss is no longer clearly below that of `lower`.
        """
        while cheap.any():
            rung = self.trainer.trained(lower.panel | cheap, style)
            if rung.loss >= TELLING * lower.loss:
                return
            yield rung
            cheap = better_half(cheap, rung.importance, self.terms)

    def _bill(self, panel: Array) -> float:
        return float(self.terms.bill(whole_panel(panel, self.terms)))


def _harm(rungs: list[Trained]) -> Array:
    """Returns (F,) the largest share by which shuffling each feature raises a rung's log loss."""
    return np.max([own.importance / (own.loss + LOSS_PADDING * rungs[0].loss) for own in rungs], 0)


def _side(rungs: list[Trained], lacks: int | None = None) -> SideLadder:
    return SideLadder([own.rung for own in rungs], lacks)
