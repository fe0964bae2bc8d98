"""The best fixed set of features for some terms, with a scorecard or a tree to answer from it."""

from dataclasses import replace

import numpy as np

from cwcf.core import rules
from cwcf.core.arrays import Array
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.core.panels import rounds_of
from cwcf.core.terms import Terms
from cwcf.learners.auto.search import NOISE, Search
from cwcf.learners.panel.policy import Panel
from cwcf.learners.panel.scorecard_fitting import ScorecardFitter, Tables
from cwcf.learners.protocol.policy import LEAF, ProtocolTree
from cwcf.learners.protocol.search import best_protocol
from cwcf.learners.purchases import Purchases
from cwcf.learners.running_score.search import score_on
from cwcf.learners.running_score.stopping import fallbacks
from cwcf.learners.teacher.column_order import terms_in
from cwcf.learners.teacher.population import Population

# These bound forward selection: its features, how many it refits from each of its two rankings at
# each step, and the steps without a gain after which it stops.
MOST_FEATURES, SHORTLIST, PATIENCE = 25, 2, 3
# A tree is fitted for each of several sets of features, so each gets only a short search.
TREE_EFFORT = 0.05
MUCH_USED = 0.3  # the tests that the best protocol orders for more cases are tried as a panel
DRAFT_ROWS = 4000  # of the population, for a quick draft of the best panel


def best_panel(search: Search, protocol: ProtocolTree) -> Panel:
    """Returns the best fixed set of features with a scorecard, unless a tree is clearly better.

    `protocol` is the best decision tree for the same terms. The tests that it orders most are tried
    as sets too. If error costs differ by row, the panel always answers by a tree.
    """
    terms, order = search.terms, search.population.search_order
    in_order = search.population.with_features_in(order), terms_in(order, terms)
    panels = candidate_panels(*in_order, protocol.with_features_in(order), search.max_leaves)
    panels = [panel.with_features_in(order.argsort()) for panel in panels]
    if terms.stake:  # the bands' panels are joined into one chart, which takes trees
        blind = PanelSearch(search.population, terms).with_tree([], search.max_leaves)[1]
        panels = [blind, *panels[1:]]
    elif _needs_a_table_of_amounts(panels[0], terms):
        score = score_on(panels[0].features, search.population, terms)
        panels = [replace(panels[0], classifier=score)] * bool(score.stages) + panels
    estimates = [search.holdout.estimate(panel, terms) for panel in panels]
    return panels[search.first_within_noise(estimates)]


def _needs_a_table_of_amounts(card: Panel, terms: Terms) -> bool:
    """Whether a person would need a lookup table of costs to get this scorecard's answer.

    That is so with three or more classes and uneven error costs. The search then also tries a
    running score with one stage, which answers by the highest total and its lead.
    """
    is_matrix = isinstance(terms.loss, ErrorMatrix)
    return is_matrix and terms.loss.classes > 2 and bool(card.size and len(fallbacks(terms)))


def draft_cost(search: Search, protocol: ProtocolTree) -> float:
    """Quickly estimates the best fixed panel's total cost, from a few rows and greedy trees.

    It errs on the low side, as the models are judged on the rows that they were fitted to.
    `protocol` is the best decision tree, whose most ordered tests are tried as panels.
    """
    whole, terms = search.population, search.terms
    mass = whole.mass[:DRAFT_ROWS]
    few = PanelSearch(replace(whole, bins=whole.bins[:DRAFT_ROWS], mass=mass / mass.sum()), terms)
    card = few.with_scorecard()
    costs = [few.price(np.flatnonzero(card.features).tolist()) + few.blind - card.saving]
    sets = _promising_sets(few, card, protocol)
    costs += [few.with_tree(features, 0, draft=True)[0] for features in sets]
    return min(costs) + float(whole.prior @ terms.loss.unavoidable)


def panel_price(features: Array, terms: Terms, learnable: Array) -> float:
    """Returns what it costs to get `features` (F,), with their prerequisites, fees and waits.

    It is infinite if they exceed a limit, or if one is neither `learnable` (F,) nor a prerequisite.
    """
    purchases, price = Purchases.empty(terms, learnable), 0.0
    for ordered in rounds_of(rules.with_prerequisites(features, terms), terms):
        if not purchases.for_sale[ordered].all():
            return np.inf
        purchases, added = purchases.after(tuple(np.flatnonzero(ordered).tolist()))
        price += added
    return price if terms.affords(purchases.spent) else np.inf


class PanelSearch:
    def __init__(self, population: Population, terms: Terms) -> None:
        self.population, self.terms = population, terms
        self.fitter = ScorecardFitter(population, terms)
        self.blind = self.fitter.regret({})

    def mask(self, features: list[int]) -> Array:
        chosen = np.isin(np.arange(len(self.terms.prices)), features)
        return rules.with_prerequisites(chosen, self.terms)

    def price(self, features: list[int]) -> float:
        return panel_price(self.mask(features), self.terms, self.population.learnable)

    def cost(self, tables: Tables) -> float:
        return self.price(list(tables)) + self.fitter.regret(tables)

    def with_scorecard(self) -> Panel:
        """Builds a scorecard by forward selection, then drops any feature that is now needless."""
        fitter, terms, tables = self.fitter, self.terms, dict[int, Array]()
        best, least, misses = tables, self.blind, 0
        usual = terms.full_price / len(terms.prices) or 1
        while misses < PATIENCE and len(tables) < MOST_FEATURES:
            have = self.mask(list(tables))
            open_ = [
                feature
                for feature in np.flatnonzero(self.population.learnable).tolist()
                if feature not in tables
            ]
            gains = fitter.newton(open_, fitter.logits(tables), {})[1]
            quotes = (
                terms.quote(have)
                + terms.wait_cost * terms.is_delayed * ~(have & terms.is_delayed).any()
            )[open_]
            shortlist = dict[int, None]()
            for padding in (0.1, 3):  # rank mostly by gain for the price, then mostly by gain alone
                ranked = (open_[at] for at in np.argsort(-gains / (quotes + padding * usual)))
                within = (feature for feature in ranked if self.price([*tables, feature]) < least)
                shortlist |= dict.fromkeys(
                    feature for feature, _ in zip(within, range(SHORTLIST), strict=False)
                )
            if not shortlist:
                break
            trials = [
                fitter.fitted([*tables, feature], tables, 1 + (not tables)) for feature in shortlist
            ]
            tables = fitter.fitted(list(tables := min(trials, key=self.cost)), tables, 1)
            if (cost := self.cost(tables)) < least - 1e-3 * self.blind:
                best, least, misses = tables, cost, 0
            else:
                misses += 1
        for feature in list(best):
            fewer = fitter.fitted([other for other in best if other != feature], best, 2)
            if (cost := self.cost(fewer)) <= least:
                best, least = fewer, cost
        best = fitter.fitted([*dict.fromkeys([*best, *fitter.gates(best, terms)])], best, 5)
        if len(best) > 1:
            # Where one test repeats another, no points suit the rows with it and those without.
            # The usual rows then come first.
            robust = fitter.refitted_with_outages(best, terms, 8)
            noise = NOISE * self.blind / self.population.real_rows**0.5
            rise = fitter.regret_by_row(robust) - fitter.regret_by_row(best)
            best = robust if rise.sum() <= noise + np.linalg.norm(rise) else best
        return Panel(
            self.mask(list(best)), fitter.scorecard(best), self.blind - fitter.regret(best)
        )

    def with_tree(
        self, features: list[int], max_leaves: int, draft: bool = False
    ) -> tuple[float, Panel]:
        """Fits a tree on `features`, and returns the total cost and the panel that answers by it.

        The features that the tree never reads are left out of the panel. A `draft` is grown
        greedily, with no branches for unavailable tests.
        """
        closed = ~self.mask(features)
        free = replace(
            self.terms,
            prices=0 * self.terms.prices,
            fees=0 * self.terms.fees,
            budget=np.inf,
            delayed=(),
            mandatory=(),
            # Or the search would open every prerequisite, even of features outside the panel.
            requires=tuple(own for own in self.terms.requires if not closed[own[0]]),
        )
        tree = best_protocol(
            replace(self.population, learnable=self.population.learnable & ~closed),
            free,
            max_leaves,
            0 if draft else TREE_EFFORT,
            fallbacks=not draft,
        )
        used = np.unique(tree.feature[tree.feature != LEAF]).tolist()
        tree = replace(tree, order=np.zeros_like(tree.order))
        saving = float(tree.saving[0])
        return self.price(used) + self.blind - saving, Panel(self.mask(used), tree, saving)


def candidate_panels(
    population: Population, terms: Terms, protocol: ProtocolTree, max_leaves: int
) -> list[Panel]:
    """Returns the panel with the best scorecard and, if there is one, that with the best tree.

    Trees are tried on the scorecard's features, and on those that the tree `protocol` orders most.
    """
    search = PanelSearch(population, terms)
    card = search.with_scorecard()
    trees = [search.with_tree(own, max_leaves) for own in _promising_sets(search, card, protocol)]
    best = sorted((tree for tree in trees if tree[0] < np.inf), key=lambda tree: tree[0])[:1]
    return [card, *(panel for _, panel in best)]


def _promising_sets(search: PanelSearch, card: Panel, protocol: ProtocolTree) -> list[list[int]]:
    """Returns sets of features to try a tree on: the scorecard's, and those `protocol` orders most.

    `protocol` is a decision tree. It finds features that are informative only together, which a
    scorecard cannot see. A set that costs more than a perfect answer would save is left out.
    """
    usage = protocol.share @ protocol.order
    sets = [np.flatnonzero(own).tolist() for own in (card.features, usage > MUCH_USED)]
    allowed = {tuple(chosen) for chosen in sets if chosen and search.price(chosen) < search.blind}
    return [list(chosen) for chosen in sorted(allowed)]
