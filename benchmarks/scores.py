"""Estimating a number for less: `python scores.py survey|tables|time|promise|credit`.

Settings are chosen on `development`, never on the others. Every figure is of unseen rows.
"""

import argparse
import re
import time
import warnings
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import lightgbm
import numpy as np
import pandas as pd
from scipy.stats import rankdata, sem
from sklearn.base import clone
from sklearn.linear_model import RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, train_test_split
from threadpoolctl import threadpool_limits

import cwcf
from cwcf.runtime.acquisition import Acquisition
from everyday_tables import read_table
from smooth import REVERSED_ITEMS

# A table's source, its target, and columns that would give the target away or name a row.
REPORTED = {
    "diamonds": ("ggplot2/diamonds", "price"),
    "computers": ("Ecdat/Computers", "price"),
    "hotel rates": (
        "modeldata/hotel_rates",
        "avg_price_per_room",
        "arrival_date",
        "agent",
        "company",
        "country",
    ),
    "test scores": ("AER/CollegeDistance", "score"),
    "wages": ("AER/CPS1988", "wage"),
}
DEVELOPMENT = {
    "concrete": ("modeldata/concrete", "compressive_strength"),
    "houses": ("mosaicData/SaratogaHouses", "price"),
    "colleges": ("ISLR/College", "Outstate"),
    "deliveries": ("modeldata/deliveries", "time_to_delivery"),
}
ROWS, TEST_ROWS = 2000, 5000
BLIND_COSTS = (30, 300)  # what the error of the plain mean costs. The mean price is 2
LONGEST_PATH = 14  # of forward selection with LightGBM
CREDIT_SPLITS, SURVEY_SPLITS = 5, 6
Predict = Callable[[pd.DataFrame], np.ndarray]


@dataclass(frozen=True, eq=False)
class Case:
    X: pd.DataFrame
    y: np.ndarray
    X_test: pd.DataFrame
    y_test: np.ndarray
    prices: pd.Series


def cases(tables: dict[str, tuple[str, ...]], only: str) -> Iterator[tuple[str, Case]]:
    """Log-normal prices of mean 2, as in the everyday benchmark."""
    for name, (source, target, *dropped) in tables.items():
        if re.search(only, name):
            table = read_table(source).drop(columns=dropped).dropna()
            y, X = table.pop(target).to_numpy(float), as_categories(table)
            luck = np.random.default_rng(zlib.crc32(name.encode())).normal(size=X.shape[1])
            prices = pd.Series(np.exp(0.8 * luck), X.columns)
            size, seed = min(ROWS, len(y) * 3 // 4), 100 * (tables is DEVELOPMENT)
            X, X_test, y, y_test = train_test_split(X, y, train_size=size, random_state=seed)
            prices = (2 * prices / prices.mean()).round(2)
            yield name, Case(X, y, X_test[:TEST_ROWS], y_test[:TEST_ROWS], prices)


def as_categories(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))


def ridge(X: pd.DataFrame, y: np.ndarray) -> tuple[Predict, float]:
    """And its leave-one-out squared error."""
    scale = pd.get_dummies(X, dtype=float).std().clip(1e-9)
    model = RidgeCV(np.geomspace(1e-3, 1e3, 13)).fit(pd.get_dummies(X, dtype=float) / scale, y)
    return lambda new: model.predict(pd.get_dummies(new, dtype=float) / scale), -model.best_score_


def boosted(X: pd.DataFrame, y: np.ndarray, quick: bool = False) -> tuple[Predict, float]:
    """LightGBM, with its size and its rounds chosen by cross-validation, and that squared error."""
    found, data = (
        [],
        lightgbm.Dataset(X, y, params={"feature_pre_filter": False}, free_raw_data=False),
    )
    folds = list(KFold(3 if quick else 5).split(X))
    for leaves, least in [(12, 10)] if quick else [(4, 20), (12, 10), (31, 5)]:
        settings = {
            "objective": "l2",
            "num_leaves": leaves,
            "min_data_in_leaf": least,
            "verbose": -1,
        }
        settings |= {"learning_rate": 0.35 if quick else 0.06, "num_threads": 1}
        stop = lightgbm.early_stopping(3 if quick else 20, verbose=False)
        errors = lightgbm.cv(settings, data, 40 if quick else 800, folds, callbacks=[stop])
        curve = np.array(errors["valid l2-mean"])
        found.append((curve.min(), len(curve), settings))
    error, rounds, settings = min(found, key=lambda own: own[0])

    def predict(new: pd.DataFrame) -> np.ndarray:
        return np.asarray(lightgbm.train(settings, data, rounds).predict(new))

    return predict, float(error)


@cache
def forward_path(case: Case, learner: str) -> list[tuple[list[str], float]]:
    """Ever larger sets of features, by the best fall in error for the price, and their errors."""
    path: list[tuple[list[str], float]] = [([], float(case.y.var()))]
    while (left := [*case.X.columns.difference(path[-1][0])]) and len(path) <= LONGEST_PATH + 99 * (
        learner == "ridge"
    ):
        chosen, before = path[-1]
        tried = (case.X[[*chosen, name]] for name in left)
        errors = np.array(
            [
                (ridge(X, case.y) if learner == "ridge" else boosted(X, case.y, True))[1]
                for X in tried
            ]
        )
        best = int(((before - errors) / case.prices[left].to_numpy()).argmax())
        path.append(([*chosen, left[best]], float(errors[best])))
    return path


@cache
def on_test_rows(case: Case, features: tuple[str, ...], learner: str) -> tuple[np.ndarray, float]:
    """The test rows' squared errors, and the cross-validated mean of them."""
    if not features:
        return (case.y_test - case.y.mean()) ** 2, float(case.y.var())
    predict, error = (ridge if learner == "ridge" else boosted)(case.X[list(features)], case.y)
    return (case.y_test - predict(case.X_test[list(features)])) ** 2, error


def rivals(case: Case, error_cost: float) -> dict[str, np.ndarray]:
    """Each rival's total cost in each test row. All choices are made by cross-validation."""
    totals, everything = {}, tuple(case.X.columns)
    for learner in ("ridge", "LightGBM"):
        costs = {
            tuple(own): case.prices[own].sum() + error_cost * error
            for own, error in forward_path(case, learner)
        }
        chosen = min(costs, key=costs.__getitem__)
        totals[learner] = (
            case.prices[list(chosen)].sum() + error_cost * on_test_rows(case, chosen, learner)[0]
        )
    squares = min((on_test_rows(case, everything, own) for own in totals), key=lambda own: own[1])[
        0
    ]
    return totals | {"everything": case.prices.sum() + error_cost * squares}


def coverage(out: Acquisition, y: np.ndarray) -> str:
    """Of all rows, and of those that spend less than the most."""
    covered, early = (out.low <= y) & (y <= out.high), out.spent < out.spent.max() - 1e-9
    among = (
        f", {covered[early].mean():.3f} of the {early.sum()} that stop early" if early.any() else ""
    )
    return f"coverage {covered.mean():.3f}{among}"


def tables(group: dict[str, tuple[str, ...]], options: argparse.Namespace) -> None:
    for name, case in cases(group, options.only):
        for blind in BLIND_COSTS:
            error_cost, start = blind / case.y.var(), time.process_time()
            model = cwcf.CostAwareRegressor(
                case.prices.to_dict(), error_cost, method=options.method
            )
            model.fit(case.X, case.y)
            seconds, out = time.process_time() - start, model.acquire(case.X_test)
            own = out.spent + error_cost * (out.value - case.y_test) ** 2
            print(
                f"{name}, blind {blind}: {own.mean():.2f} by {model.method_}, {seconds:.1f} s,"
                f" {coverage(out, case.y_test)}"
            )
            for rival, total in rivals(case, error_cost).items():
                gap, error = (own - total).mean(), (own - total).std() / len(own) ** 0.5
                print(f"    {rival} {total.mean():.2f} ({gap:+.2f} +- {error:.2f})", end="")
            print(flush=True)


def timing(options: argparse.Namespace) -> None:
    """Against the classifier, which is given the thirds of the score as its classes."""
    for place, (name, case) in enumerate(cases(REPORTED, options.only)):
        prices, seconds = case.prices.to_dict(), []
        fits = [
            (cwcf.CostAwareRegressor(prices, BLIND_COSTS[1] / case.y.var()), case.y),
            (
                cwcf.CostAwareClassifier(prices, 1.5 * BLIND_COSTS[1]),
                pd.qcut(case.y, 3, labels=False),
            ),
        ]
        for model, y in fits:
            model.set_params(method=options.method)
            if not place:  # so that no import is timed
                clone(model).set_params(effort=0.05).fit(case.X[:250], y[:250])
            start = time.process_time()
            model.fit(case.X, y)
            seconds.append(time.process_time() - start)
        print(
            f"{name}: {seconds[0]:.1f} s against {seconds[1]:.1f} s, "
            f"{seconds[0] / seconds[1]:.2f} times",
            flush=True,
        )


def best_form(X: np.ndarray, y: np.ndarray, size: int) -> list[int]:
    """The items whose regression errs least: of all sets if they are few, else by a wide beam."""
    among, shared = np.cov(X.T), np.cov(X.T, y)[-1, :-1]

    def ranked(sets: np.ndarray) -> np.ndarray:
        slopes = np.linalg.solve(among[sets[:, :, None], sets[:, None]], shared[sets][..., None])
        return sets[np.argsort(-np.vecdot(slopes[..., 0], shared[sets]))]

    sets = ranked(np.array([*combinations(range(len(shared)), min(size, 6))]))
    while sets.shape[1] < size:
        larger = {
            (*sorted({*own, item}),)
            for own in sets[:2000].tolist()
            for item in range(len(shared))
            if item not in own
        }
        sets = ranked(np.array(sorted(larger)))
    return list(sets[0])


def survey(options: argparse.Namespace) -> None:
    """The sum of 25 personality items, from some of them, over several splits into halves.

    Many forms are nearly equally good, and which one a split's training half favours is chance.
    So the gap's standard error is taken over the splits.
    """
    items = (
        read_table("psych/bfi").drop(columns=["age", "gender", "education"]).dropna().astype(int)
    )
    score = (items @ np.where(items.columns.isin(REVERSED_ITEMS), -1, 1)).to_numpy(float)
    for size in (4, 6, 10):
        found = []
        for seed in range(SURVEY_SPLITS):
            X, X_test, y, y_test = train_test_split(items, score, test_size=0.5, random_state=seed)
            model = cwcf.CostAwareRegressor(budget=size, method=options.method).fit(X, y)
            out, form = model.acquire(X_test), items.columns[best_form(X.to_numpy(), y, size)]
            fixed = ridge(X[form], y)[0](X_test[form])
            errors = [np.mean((own - y_test) ** 2) ** 0.5 for own in (out.value, fixed)]
            found.append([*errors, ((out.low <= y_test) & (y_test <= out.high)).mean()])
            print(f"    split {seed}: {model.method_}", np.round(found[-1], 3), flush=True)
        own, fixed, covered = np.transpose(found)
        print(
            f"{size} items: error {own.mean():.2f}, the best fixed form's {fixed.mean():.2f},"
            f" s.e. of the gap {sem(own - fixed):.2f}, coverage {covered.mean():.3f}"
        )


def simulated(rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Twelve correlated items. The score has a floor, and heavy-tailed noise that grows with it."""
    random = np.random.default_rng(seed)
    X = 0.5 * random.normal(size=(rows, 1)) + random.normal(size=(rows, 12))
    mean = np.maximum(0, 1 + X @ 0.85 ** np.arange(12))
    return X.round(2), mean + (0.3 + 0.1 * mean) * random.standard_t(6, rows)


def promise(options: argparse.Namespace) -> None:
    limit, (X_test, y_test), found = 1.2, simulated(40_000, 10**6), []
    for seed in range(options.samples):
        model = cwcf.CostAwareRegressor(max_error=limit, method=options.method, random_state=seed)
        out = model.fit(*simulated(1000, seed)).acquire(X_test)
        found.append([np.mean((out.value - y_test) ** 2) ** 0.5, out.spent.mean()])
    errors, spent = np.transpose(found)
    print(f"max_error={limit} held in {(errors <= limit).sum()} of {len(errors)} samples.")
    print(f"The mean error was {errors.mean():.3f}, for {spent.mean():.2f} of the 12 items.")


def auc_gap(bad: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> tuple[float, float]:
    """Returns our AUC less theirs on the same loans, and its standard error (DeLong's)."""

    def placements(risk: np.ndarray) -> list[np.ndarray]:
        ranks = rankdata(risk)
        return [(ranks[own] - rankdata(risk[own])) / (~own).sum() for own in (bad, ~bad)]

    gaps = [a - b for a, b in zip(placements(ours), placements(theirs), strict=True)]
    return float(gaps[0].mean()), float(sum(own.var(ddof=1) / len(own) for own in gaps) ** 0.5)


def auc_if_true(chance: np.ndarray, risk: np.ndarray) -> float:
    """Returns the AUC of `risk` if each loan goes bad with this `chance`. No label adds noise."""
    bad, weights = np.repeat([1, 0], len(risk)), np.r_[chance, 1 - chance]
    return float(roc_auc_score(bad, np.tile(risk, 2), sample_weight=weights))


def credit(options: argparse.Namespace) -> None:
    """LightGBM learns 3,000 loans. cwcf gets 4,000 others with no labels, and the rest judge."""
    loans, found = read_table("modeldata/lending_club"), []
    for seed in range(CREDIT_SPLITS):
        table = loans.sample(frac=1, random_state=seed)
        bad, X = (table.pop("Class") == "bad").to_numpy(), as_categories(table)
        risk = lightgbm.LGBMClassifier(
            n_estimators=150, learning_rate=0.03, num_leaves=8, verbose=-1, n_jobs=1
        )
        theirs = risk.fit(X[:3000], bad[:3000]).predict_proba(X[7000:])[:, 1]
        kept = cwcf.CostAwareRegressor(final_model=risk, max_error=0.01).fit(X[3000:7000])
        out = kept.acquire(X[7000:])
        gap, error = auc_gap(bad[7000:], out.value, theirs)
        found.append(
            {
                "error": np.mean((out.value - theirs) ** 2) ** 0.5,
                "spending": out.spent.mean() / X.shape[1],
                "handed over": out.handed_over.mean(),
                "its AUC": roc_auc_score(bad[7000:], theirs),
                "gap": gap,
                "s.e.": error,
                "gap if it is right": auc_if_true(theirs, out.value) - auc_if_true(theirs, theirs),
            }
        )
    splits = pd.DataFrame(found)
    print(pd.concat([splits, splits.mean().to_frame("mean").T]).round(4).to_string())


if __name__ == "__main__":
    parts: dict[str, Callable[[argparse.Namespace], None]] = {
        "survey": survey,
        "tables": lambda options: tables(REPORTED, options),
        "development": lambda options: tables(DEVELOPMENT, options),
        "time": timing,
        "promise": promise,
        "credit": credit,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=list(parts))
    parser.add_argument("method", nargs="?", default="auto")
    parser.add_argument("--only", default="", help="a regular expression for the tables' names")
    parser.add_argument("--samples", type=int, default=200, help="for the promise")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        parts[options.part](options)
