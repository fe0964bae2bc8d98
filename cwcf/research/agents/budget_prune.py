"""BudgetPrune (Nan, Wang and Saligrama 2016): prune all trees of a forest together.

The authors' linear program is a maximum-weight closure, which one minimum cut solves exactly.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow
from sklearn.ensemble import RandomForestClassifier

from cwcf.core.arrays import Array
from cwcf.core.policy import Answer, State
from cwcf.core.terms import Terms
from cwcf.learners.training.task import Run, Task
from cwcf.research.methods.poster import BudgetPruneSettings as Settings
from cwcf.research.trees.flat import LEAF, Trees
from cwcf.research.trees.forests import as_trees

CAPACITY = 2**30  # scipy's flows are 32-bit integers


@dataclass(frozen=True)
class ForestPolicy:
    """Buys the features that a row meets on its way down the trees, and averages their answers."""

    trees: Trees

    def choose(self, state: State, terms: Terms) -> Array:
        return self.trees.features_needed(state, terms)

    def classify(self, state: State, terms: Terms) -> Answer:
        proba = self.trees.total(state.values) / len(self.trees.roots)
        return Answer(terms.answer(proba), proba)


def heaviest_closure(weights: Array, items: Array, needs: Array) -> Array:
    """Solves the maximum-weight closure problem by a minimum cut, and returns the chosen mask.

    Among the nodes with these `weights`, it finds the set of greatest total weight such that, for
    each i, choosing the node `items[i]` also requires the node `needs[i]`.
    """
    count = len(weights)
    gaining, losing = np.flatnonzero(weights > 0), np.flatnonzero(weights < 0)
    if not len(gaining):
        return np.zeros(count, bool)
    source, sink = count, count + 1
    scaled = (np.abs(weights) * (CAPACITY / 2 / weights[gaining].sum())).clip(max=CAPACITY).round()
    tails = np.concatenate([np.full(len(gaining), source), losing, items])
    heads = np.concatenate([gaining, np.full(len(losing), sink), needs])
    capacities = np.concatenate([scaled[gaining], scaled[losing], np.full(len(items), CAPACITY)])
    edges = (tails.astype(np.int32), heads.astype(np.int32))
    graph = coo_array((capacities.astype(np.int32), edges), (count + 2, count + 2)).tocsr()
    spare = graph - maximum_flow(graph, source, sink).flow
    reached = breadth_first_order(spare > 0, source, return_predecessors=False)
    return np.isin(np.arange(count), reached)


def first_uses(trees: Trees, x: Array) -> tuple[Array, Array]:
    """Returns where the rows `x` pay for features, as two arrays: split nodes and row indices.

    A pair is listed if that split is the first on the row's path through that tree to use its
    feature.
    """
    splits, rows = [], []
    for root in trees.roots:
        met = np.zeros(x.shape, bool)
        live, at = np.arange(len(x)), np.full(len(x), root)
        while len(live):
            goes = (trees.feature[at] != LEAF) & ~np.isnan(x[live, trees.feature[at]])
            live, at = live[goes], at[goes]
            feature = trees.feature[at]
            new = ~met[live, feature]
            met[live, feature] = True
            splits.append(at[new])
            rows.append(live[new])
            at = trees.children[at, (x[live, feature] > trees.threshold[at]).astype(int)]
    return np.concatenate(splits), np.concatenate(rows)


def prune(trees: Trees, mass: Array, x: Array, terms: Terms) -> Trees:
    """Prunes the trees to minimise their average error cost plus the mean spending on rows `x`.

    A row pays once for each feature that it meets in any tree. `mass` holds, for each node, the
    share of its tree's training rows that reach it.
    """
    nodes, inner = len(mass), np.flatnonzero(trees.feature != LEAF)
    errors = mass * (trees.value @ terms.error_costs).min(1) / len(trees.roots)
    gains = np.zeros(nodes)
    gains[inner] = errors[inner] - errors[trees.children[inner]].sum(1)
    # The closure's constraints: keeping a split requires its parent, and that every row which
    # reaches it buys its feature. A purchase requires that the row pays the group's fee. Items are
    # numbered in the order nodes, purchases, fees.
    splits, rows = first_uses(trees, x)
    features, groups = terms.members.shape
    purchases, purchase = np.unique(rows * features + trees.feature[splits], return_inverse=True)
    grouped, group = np.nonzero(terms.members[purchases % features])
    fees, fee = np.unique(purchases[grouped] // features * groups + group, return_inverse=True)
    costs = np.concatenate([terms.prices[purchases % features], terms.fees[fees % max(groups, 1)]])
    items = np.concatenate([trees.children[inner].ravel(), splits, nodes + grouped])
    needs = np.concatenate([np.repeat(inner, 2), nodes + purchase, nodes + len(purchases) + fee])
    kept = heaviest_closure(np.concatenate([gains, -costs / len(x)]), items, needs)[:nodes]
    return replace(trees, feature=np.where(kept, trees.feature, LEAF))


def fit(task: Task, settings: Settings, run: Run) -> ForestPolicy:
    """Grows and prunes a forest for each setting, and keeps the best on validation rows."""
    train, policies = task.train.at_most(settings.rows, task.classes), []
    for share in settings.feature_shares:
        forest = RandomForestClassifier(
            settings.trees,
            criterion="entropy",
            # More than a few dozen at each split cost time and change little.
            max_features=max(1, min(round(share * task.features), 64)) if share else "sqrt",
            max_leaf_nodes=settings.leaves,
            random_state=run.seed,
        ).fit(train.x, train.y, train.weight)
        sizes = [estimator.tree_.weighted_n_node_samples for estimator in forest.estimators_]
        mass = np.concatenate([size / size[0] for size in sizes])
        trees, held_out = as_trees(forest, task.classes), task.valid.x[: settings.held_out_rows]
        for markup in settings.markups:
            terms = task.terms.with_error_costs(task.terms.error_costs / markup)
            policies.append(ForestPolicy(prune(trees, mass, held_out, terms)))
        run.on_progress(len(policies) / len(settings.feature_shares) / len(settings.markups))
    return min(policies, key=task.validation_cost)
