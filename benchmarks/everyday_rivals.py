"""The two things that a practised user would try. Each returns its answers and what it bought."""

import itertools
from collections.abc import Callable
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from everyday_tables import Problem

Result = tuple[np.ndarray, np.ndarray]
TRADEOFFS, LEAVES, ROUNDS = (0.5, 1, 2, 4, 8, 16), (4, 16), (1, 3, 10, 30, 60)
QUIET = {"verbose": -1, "num_threads": 1}


def coded(problem: Problem) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """Training and test rows as floats, and the columns that are categories."""
    both, categories = pd.concat([problem.X, problem.X_test]), []
    for place, name in enumerate(both):
        if both[name].dtype.kind not in "if":
            levels = sorted(problem.X[name].dropna().unique())
            both[name] = both[name].astype(object).map(dict(zip(levels, itertools.count())))
            categories.append(place)
    x = both.to_numpy(float)
    return x[: len(problem.X)], x[len(problem.X) :], categories


def _weights(problem: Problem) -> np.ndarray:
    misses = problem.costs.max(1)[problem.y]
    return misses / misses.mean()


def _paths(node: dict[str, Any], above: list[int], used: np.ndarray) -> np.ndarray:
    """Fills `used` (leaves, F) with the features on the way to each leaf."""
    if "split_feature" in node:
        for side in ("left_child", "right_child"):
            _paths(node[side], [*above, node["split_feature"]], used)
    else:
        used[node.get("leaf_index", 0), above] = True
    return used


def boosting(problem: Problem) -> Result:
    """LightGBM's cost-efficient boosting: the best of 60 settings by 3-fold cross-validation."""
    (x, x_test, categories), y, classes = coded(problem), problem.y, len(problem.costs)
    goal = (
        {"objective": "multiclass", "num_class": classes}
        if classes > 2
        else {"objective": "binary"}
    )

    def fit(rows: np.ndarray, tradeoff: float, leaves: int) -> Callable[[np.ndarray, int], Result]:
        settings = goal | QUIET | {"learning_rate": 0.15, "num_leaves": leaves, "lambda_l2": 1}
        settings |= {"min_data_in_leaf": 8, "min_data_per_group": 10, "cegb_tradeoff": tradeoff}
        settings["cegb_penalty_feature_lazy"] = (problem.prices / 100).tolist()
        data = lightgbm.Dataset(
            x[rows], y[rows], weight=_weights(problem)[rows], categorical_feature=categories
        )
        model = lightgbm.train(settings, data, ROUNDS[-1])
        paths = [
            _paths(tree["tree_structure"], [], np.zeros((tree["num_leaves"], x.shape[1]), bool))
            for tree in model.dump_model()["tree_info"]
        ]

        def use(new: np.ndarray, rounds: int) -> Result:
            proba = model.predict(new, num_iteration=rounds)
            reached = model.predict(new, num_iteration=rounds, pred_leaf=True).reshape(len(new), -1)
            bought = np.any([used[at] for used, at in zip(paths, reached.T, strict=False)], 0)
            return proba.argmax(1) if classes > 2 else (proba > 0.5) * 1, bought & ~np.isnan(new)

        return use

    totals = dict.fromkeys(itertools.product(TRADEOFFS, LEAVES, ROUNDS), 0.0)
    for kept, held in StratifiedKFold(3, shuffle=True, random_state=0).split(x, y):
        for setting in itertools.product(TRADEOFFS, LEAVES):
            use = fit(kept, *setting)
            for rounds in ROUNDS:
                answers, bought = use(x[held], rounds)
                total = problem.costs[y[held], answers] + bought @ problem.prices
                totals[*setting, rounds] += total.mean()
    *setting, rounds = min(totals, key=totals.__getitem__)
    return fit(np.arange(len(y)), *setting)(x_test, rounds)


def _normal_scores(column: np.ndarray, training_rows: int) -> np.ndarray:
    """By mid-ranks among the training values, so that many ties make no outlier. A hole is 0."""
    seen = np.sort(column[:training_rows][~np.isnan(column[:training_rows])])
    ranks = (seen.searchsorted(column) + seen.searchsorted(column, "right") + 1) / 2
    return np.where(np.isnan(column), 0, norm.ppf(ranks / (len(seen) + 1)))


def fixed_panel(problem: Problem) -> Result:
    """Forward selection by discriminant analysis; then logistic regression or boosting.

    The size of the panel and its classifier are chosen by 4-fold cross-validation.
    """
    (x, x_test, categories), y, prices = coded(problem), problem.y, problem.prices
    both, weights = np.vstack([x, x_test]), _weights(problem)
    blocks = [_normal_scores(column, len(y))[:, None] for column in both.T]
    for place in categories:
        blocks[place] = 1.0 * (both[:, [place]] == np.unique(x[:, place]))
    folds = list(StratifiedKFold(4, shuffle=True, random_state=0).split(x, y))

    def smooth_cost(panel: list[int]) -> float:
        z, total = np.hstack([blocks[each][: len(y)] for each in panel]), 0.0
        for kept, held in folds:
            means = np.array([z[kept][y[kept] == label].mean(0) for label in np.unique(y)])
            spread = z[kept] - means[y[kept]]
            slopes = np.linalg.solve(
                spread.T @ spread / len(kept) + 0.05 * np.eye(z.shape[1]), means.T
            )
            logits = 3 * (z[held] @ slopes - np.vecdot(means, slopes.T) / 2)
            odds = np.exp(logits - logits.max(1, keepdims=True))
            total += (odds / odds.sum(1, keepdims=True) * problem.costs[y[held]]).sum()
        return total / len(y) + prices[panel].sum()

    path: list[list[int]] = [[]]
    while len(path[-1]) < min(14, len(prices)):
        larger = [[*path[-1], each] for each in range(len(prices)) if each not in path[-1]]
        path.append(min(larger, key=smooth_cost))
    size, options = len(min(path[1:], key=smooth_cost)), []
    for panel in path[max(1, size - 2) : size + 3]:
        trees = lightgbm.LGBMClassifier(
            n_estimators=60,
            learning_rate=0.08,
            num_leaves=8,
            min_child_samples=15,
            verbose=-1,
            n_jobs=1,
        )
        inputs = np.hstack([blocks[each] for each in panel])
        for model, z in [(LogisticRegression(max_iter=200), inputs), (trees, both[:, panel])]:
            errors = sum(
                problem.costs[
                    y[held], model.fit(z[kept], y[kept], weights[kept]).predict(z[held])
                ].sum()
                for kept, held in folds
            )
            options.append((errors / len(y) + prices[panel].sum(), panel, model, z))
    _, panel, model, z = min(options, key=lambda option: option[0])
    answers = model.fit(z[: len(y)], y, weights).predict(z[len(y) :])
    return answers, np.isin(np.arange(len(prices)), panel) & ~np.isnan(x_test)
