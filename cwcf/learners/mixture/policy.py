"""The mixture's policy: buy the most information for the money, while a test is worth its price."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.loss import Loss
from cwcf.core.policy import Answer, State, one_each
from cwcf.core.rounding import round_between
from cwcf.core.terms import Terms
from cwcf.learners.mixture.classifier import Appraisal, MixtureClassifier
from cwcf.learners.mixture.information import Contest
from cwcf.learners.mixture.quotes import Quotes
from cwcf.learners.needed_tests import idle_tests

DECISIVE = 0.9  # a test is decisive if it removes this share of the uncertainty
# A lower tuned `rate` shows that the density is unreliable, so decisive tests are then discounted
# too.
TRUSTING_RATE = 0.35


@dataclass(frozen=True, eq=False)
class MixturePolicy:
    STORED_AS: ClassVar[str] = "mixture"

    classifier: MixtureClassifier
    asks_for: Array  # (F,)
    rate: float  # converts information to money; at 0 only free tests are taken
    caution: float = 1.0  # a test joins an order if it is worth this many times its price
    # Prefer a test that settles the case to one with more information for its price.
    decisive_first: bool = False
    opening: int | None = None  # the first test; None picks the most informative for its price

    @property
    def size(self) -> int:
        return len(self.classifier.density.labels)

    def classify(self, state: State, terms: Terms) -> Answer:
        proba = self.classifier.proba(self._values(state))
        return Answer(terms.answer(proba), proba)

    def choose(self, state: State, terms: Terms) -> Array:
        quotes, rows = Quotes.of(state, terms), np.arange(len(state))
        appraisal = self._appraised(state, terms)
        prices = np.where(self.asks_for, quotes.prices, np.inf)
        worth = self._worth(appraisal, state, terms.loss)
        best, pays = _best_bargain(appraisal.information, prices, worth)
        if self.decisive_first:
            decisive = appraisal.information > DECISIVE * appraisal.doubt[:, None]
            surest, is_any = _best_bargain(appraisal.information, prices, worth * decisive)
            best = np.where(is_any, surest, best)
        if self.opening is not None:
            opens = ~state.known.any(1) & (worth > prices)[:, self.opening]
            best = np.where(opens, self.opening, best)
        # Where no test pays for its fee or its wait alone, several may do so together.
        leader, may_pay = _best_bargain(appraisal.information, prices - quotes.shared, worth)
        best = quotes.first[rows, np.where(pays, best, leader)]
        choice = one_each(best, len(terms.prices)) & may_pay[:, None]
        gathers = may_pay & (~pays | (terms.waits_matter & terms.is_delayed[best]))
        if (some := np.flatnonzero(gathers)).size:
            choice[some] = self._orders(state[some], terms, best[some], pays[some])
        free = (prices == 0) & (quotes.first == np.arange(len(terms.prices)))
        if terms.waits_matter:
            free &= ~terms.is_delayed
        return np.where(free.any(1, keepdims=True), free, choice)

    def worth(self, state: State, terms: Terms) -> Array:
        worth = self._worth(self._appraised(state, terms), state, terms.loss)
        return np.where(state.for_sale(terms) & self.asks_for, worth, np.nan)

    def bargains(self, terms: Terms) -> Array:
        """Returns each test's information per unit of price (F,), before any value is known.

        It is 0 for a test that is not worth its price.
        """
        nothing = np.zeros((1, len(terms.prices)), bool)
        state = State(np.full(nothing.shape, np.nan), nothing, nothing, *np.zeros((2, 1), int))
        appraisal = self._appraised(state, terms)
        prices = np.where(self.asks_for, Quotes.of(state, terms).prices, np.inf)
        pays = self._worth(appraisal, state, terms.loss) > prices
        return (pays * appraisal.information / (prices + 1e-200))[0]

    def cut_points(self, feature: int) -> Array:
        knots = np.unique(self.classifier.scaler.knots[self.classifier.columns == feature, 2::6])
        return round_between(knots[:-1], knots[1:])

    def frozen(self, terms: Terms, rows: Array | None, counts: Array) -> "MixturePolicy":
        """Returns a copy that never buys a categorical feature for which it has no use on `rows`.

        A saved file then need not name those categories, which could identify a person.
        """
        coded = self.classifier.columns[self.classifier.scaler.categories > 0]
        if rows is None or not len(coded):
            return self
        asks_for = self.asks_for.copy()
        asks_for[idle_tests(self, terms, rows, coded)] = False
        return replace(self, asks_for=asks_for)

    def _values(self, state: State) -> Array:
        return np.where(self.asks_for, state.values, np.nan)

    def _appraised(self, state: State, terms: Terms) -> Appraisal:
        if len(state) > 1 and not state.known.any():  # all new cases start alike
            first = self.classifier.appraised(state.values[:1], terms.loss)
            return Appraisal(*(part.repeat(len(state), 0) for part in first))
        return self.classifier.appraised(self._values(state), terms.loss)

    def _worth(
        self, appraisal: Appraisal, state: State, loss: Loss, risk: Array | None = None
    ) -> Array:
        """Returns (n, F) each test's expected saving, which cannot exceed the `risk` (n,).

        It is the larger of two estimates. One suits a weak test: its information times `rate`,
        scaled by the square root of the risk. That would undervalue a decisive test for a case that
        is nearly sure. So by the other, a test that removes a share s of the uncertainty saves up
        to s squared times the risk.
        """
        proba, doubt, information = appraisal
        risk = (loss.risk(proba) if risk is None else risk).clip(0)[:, None]
        of_weak = self.rate * information * np.sqrt(risk * (proba @ loss.misses)[:, None])
        share = information / (doubt[:, None] + 1e-300)
        # The rate was tuned with every test at hand. It says nothing of a case in which one failed.
        is_thwarted = (state.unavailable & self.asks_for).any(1, keepdims=True) & (self.rate > 0)
        trust = np.where(is_thwarted, 1, min(self.rate / TRUSTING_RATE, 1))
        of_decisive = trust * risk * share**2
        return np.minimum(np.maximum(of_weak, of_decisive), risk)

    def _orders(self, state: State, terms: Terms, leaders: Array, pays: Array) -> Array:
        """Returns the (n, F) mask of what to order now, given each row's best first test `leaders`.

        `pays` (n,) says whether that test is worth its price alone. If not, it is ordered only if
        it pays together with the tests that would share its fee or its wait. Delayed tests go out
        together. Tests that only share a fee are still bought one at a time.
        """
        orders, gains = np.zeros(state.values.shape, bool), np.zeros(len(state))
        for rows, contest in self.classifier.contests(self._values(state), terms.loss):
            orders[rows], gains[rows] = self._grown(contest, state[rows], terms, leaders[rows])
        together = terms.waits_matter & terms.is_delayed[leaders, None]
        orders = np.where(together, orders, one_each(leaders, len(terms.prices)))
        return orders & (pays | (gains > 0))[:, None]

    def _grown(
        self, contest: Contest, state: State, terms: Terms, leaders: Array
    ) -> tuple[Array, Array]:
        """Returns (n, F) sets of tests to order together, and (n,) their savings net of price.

        A row's set starts with its test in `leaders` (n,). The tests that share that one's fee or
        wait are added greedily, by information per unit of price, for as long as one is worth its
        price.
        """
        rows, loss = np.arange(len(state)), terms.loss
        proba, doubt = self.classifier.proba(self._values(state)), contest.doubt() + 1e-300
        sharing = (terms.members[leaders] @ terms.members.T > 0) & ~terms.is_delayed[leaders, None]
        sharing |= terms.is_delayed[leaders, None] & terms.is_delayed
        order, information = np.zeros(sharing.shape, bool), np.zeros(sharing.shape)
        paid, saving = state.paid(terms) | state.owed(terms), np.zeros(len(state))
        added, going = leaders, np.ones(len(state), bool)
        while True:
            left = contest.doubt()
            information[:, self.classifier.columns] = contest.information()
            risk = loss.risk(proba) * left / doubt
            worth = self._worth(Appraisal(proba, left, information), state, loss, risk)
            if order.any():
                open_ = (
                    sharing & self.asks_for & ~order & state.for_sale(terms, order) & ~state.known
                )
                prices = np.where(open_, np.where(paid, 0, terms.quote(paid | order)), np.inf)
                added, pays = _best_bargain(information, self.caution * prices, worth)
                if not (going := going & pays).any():
                    break
            order[rows, added] |= going
            saving += going * worth[rows, added]
            contest = contest.with_ordered(self._places[added])
        price = (
            terms.bill(paid | order)
            - terms.bill(paid)
            + terms.wait_cost * terms.is_delayed[leaders]
        )
        return order, np.minimum(saving, loss.risk(proba)) - price

    @cached_property
    def _places(self) -> Array:
        """(F,): each feature's place among the classifier's columns; -1 if it is not one."""
        places = np.full(len(self.asks_for), -1)
        places[self.classifier.columns] = np.arange(len(self.classifier.columns))
        return places


def _best_bargain(information: Array, prices: Array, worth: Array) -> tuple[Array, Array]:
    """Returns each row's best test (n,), and whether it has any that is worth its price.

    Among those that are, the best has the most information for its price.
    """
    pays = worth > prices
    return np.where(pays, information / (prices + 1e-200), -1).argmax(1), pays.sum(1) > 0
