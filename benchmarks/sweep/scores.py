"""The sweep's cells for a score: the same features in combination, in a world of normal tests.

The score is linear in the tests, with normal noise. No case then gains from other tests than the
rest, so the best policy is the best fixed set, which is found here by trying all.
"""

import json
import tempfile
import time
import traceback
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import cwcf
from cwcf.core.arrays import Array
from cwcf.runtime.acquisition import Acquisition
from cwcf.serve.requests import read_request
from cwcf.serve.steps import Steps

TESTS = [f"test {number}" for number in range(6)]
SLOPES, PRICES = np.array([0.5, 2, 1.5, 1, 0, 3]), np.array([1.0, 2, 2, 3, 1, 8])
COVARIANCE, NOISE = 0.3 + 0.7 * np.eye(6), 1.0
VARIANCE = float(SLOPES @ COVARIANCE @ SLOPES) + NOISE**2
ERROR_COST, BUDGET, MEAN_BUDGET, MAX_ERROR, FEE, WAIT_COST = 100 / VARIANCE, 16, 10, 3.2, 2, 3
DELAYED, SHARING_A_FEE, GATE, GATED = [2, 5], [1, 3], 0, 1
FEATURES = (
    *("budget", "mean_budget", "waits", "prerequisites", "fees", "max_error", "stakes"),
    *("final_model", "groups", "weights", "blanks", "new_terms"),
)
METHODS = ["auto", "protocol", "cascade"]  # these take turns, and the running score does all
ROWS, NEW_ROWS, ROUTED_ROWS = 1200, 6000, 8
# By how much a fit may be dearer than the optimum, where answering blind costs 100. A tree can only
# approach a straight line in steps.
CLEARLY = {"protocol": 25.0, "other": 6.0}
COVERAGES = (0.83, 0.97)


def combinations_for(seed: int) -> Iterator[tuple[str, ...]]:
    """Triples of features in which every pair meets."""
    left, triples = set(combinations(FEATURES, 2)), list(combinations(FEATURES, 3))
    triples = [triples[at] for at in np.random.default_rng(seed).permutation(len(triples))]
    while left:
        yield (best := max(triples, key=lambda own: len(left.intersection(combinations(own, 2)))))
        left -= set(combinations(best, 2))


def cells(seed: int) -> Iterator["Cell"]:
    for turn, features in enumerate(combinations_for(seed)):
        methods = ["running_score", METHODS[turn % len(METHODS)]]
        yield from (
            Cell(features, own, seed)
            for own in (["auto"] if "final_model" in features else methods)
        )


@dataclass(frozen=True)
class Cell:
    features: tuple[str, ...]
    method: str
    seed: int

    @property
    def situation(self) -> str:
        return f"score/{ROWS}/{'+'.join(self.features)}"

    def has(self, feature: str) -> bool:
        return feature in self.features

    def drawn(self, rows: int, purpose: str) -> tuple[pd.DataFrame, Array]:
        random = np.random.default_rng([self.seed, zlib.crc32((self.situation + purpose).encode())])
        X = pd.DataFrame(random.multivariate_normal(np.zeros(6), COVARIANCE, rows), columns=TESTS)
        y = X.to_numpy() @ SLOPES + NOISE * random.normal(size=rows) * (not self.has("final_model"))
        return X.assign(amount=random.choice([50, 150], rows)) if self.has("stakes") else X, y

    def terms(self) -> dict[str, Any]:
        table = pd.DataFrame({"feature": TESTS, "price": PRICES, "requires": ""})
        table["delayed"] = table.index.isin(DELAYED) & self.has("waits")
        table.loc[GATED, "requires"] = TESTS[GATE] * self.has("prerequisites")
        if self.has("fees"):
            table.loc[SHARING_A_FEE, ["group", "group_fee"]] = "laboratory", FEE
        return {
            "prices": table,
            "error_cost": f"{ERROR_COST / 100}*amount" if self.has("stakes") else ERROR_COST,
            "budget": BUDGET if self.has("budget") else None,
            "mean_budget": MEAN_BUDGET if self.has("mean_budget") else None,
            "wait_cost": WAIT_COST,
        }

    def bill(self, bought: Array) -> Array:
        return bought[..., :6] @ PRICES + FEE * self.has("fees") * bought[..., SHARING_A_FEE].any(
            -1
        )

    @cached_property
    def users_model(self) -> Any:
        X = self.drawn(50, "own")[0][TESTS]
        model = make_pipeline(SimpleImputer(), LinearRegression())
        return model.fit(X, X @ SLOPES) if self.has("final_model") else None

    def fitted(self, effort: float) -> cwcf.Model:
        (X, y), keywords = self.drawn(ROWS, "past"), dict[str, Any]()
        random = np.random.default_rng(self.seed)
        if self.has("weights"):  # half of the high scores were left out, and weights undo that
            kept = (y < 0) | (random.random(len(y)) < 0.5)
            X, y, keywords = X[kept], y[kept], {"sample_weight": 1.0 + (y[kept] >= 0)}
        if self.has("groups"):  # each person came twice
            people = np.arange(len(y)).repeat(2)
            X, y = X.iloc[people].reset_index(drop=True), y[people]
            X[TESTS] += 0.01 * random.normal(size=(len(X), 6))
            keywords = {name: own[people] for name, own in keywords.items()} | {"groups": people}
        if self.has("blanks"):  # a dear test was not ordered for everyone
            X = X.assign(**{TESTS[3]: X[TESTS[3]].where(random.random(len(X)) < 0.7)})
        aims = {
            "final_model": self.users_model,
            "max_error": MAX_ERROR if self.has("max_error") else None,
        }
        terms = self.terms() | (
            {"budget": 30, "mean_budget": None} if self.has("new_terms") else {}
        )
        estimator = cwcf.CostAwareRegressor(method=self.method, effort=effort, **terms, **aims)
        model = estimator.fit(X, None if self.users_model else y, **keywords).model_
        return model.with_terms(**self.terms()) if self.has("new_terms") else model

    @cached_property
    def optimum(self) -> float:
        """With stakes, it is the mean over their two values."""
        costs = []
        for bought in map(np.array, product([False, True], repeat=6)):
            lacks_gate = self.has("prerequisites") and bought[GATED] > bought[GATE]
            if not lacks_gate and not (self.has("budget") and self.bill(bought) > BUDGET):
                shared = (COVARIANCE @ SLOPES)[bought]
                explained = shared @ np.linalg.solve(COVARIANCE[bought][:, bought], shared)
                left = VARIANCE - explained - NOISE**2 * self.has("final_model")
                paid = self.bill(bought) + WAIT_COST * (self.has("waits") and bought[DELAYED].any())
                costs.append(
                    paid + ERROR_COST * left * np.array([0.5, 1.5] if self.has("stakes") else [1])
                )
        return float(np.min(costs, 0).mean())

    def faults(
        self, model: cwcf.Model, X: pd.DataFrame, y: Array, out: Acquisition, total: Array
    ) -> Iterator[str]:
        if not np.allclose(out.spent, self.bill(out.bought)):
            yield "limits: a bill is not that of the tests that were bought"
        if self.has("budget") and out.spent.max() > BUDGET + 1e-9:
            yield f"limits: a case spent {out.spent.max():g} of a budget of {BUDGET}"
        if self.has("prerequisites") and (out.bought[:, GATED] > out.bought[:, GATE]).any():
            yield "limits: a test was bought without its prerequisite"
        if self.has("mean_budget") and out.spent.mean() > 1.1 * MEAN_BUDGET:
            yield f"limits: it spends {out.spent.mean():.3g} on a mean budget of {MEAN_BUDGET}"
        error = float(np.mean((out.value - y) ** 2) ** 0.5)
        if model.promises and error > 1.05 * MAX_ERROR:
            yield f"limits: its error is {error:.3g}, where {MAX_ERROR} was promised"
        gap = total.mean() - self.optimum
        if not self.has("mean_budget") and gap > CLEARLY.get(model.method, CLEARLY["other"]):
            yield f"cost: it is {gap:.1f} dearer than the best possible"
        covered = ((out.low <= y) & (y <= out.high))[~out.handed_over]
        if len(covered) > 500 and not COVERAGES[0] < covered.mean() < COVERAGES[1]:
            yield f"intervals: they cover {covered.mean():.1%}"
        printed = cwcf.evaluate(model, X, y, rivals=False).to_dict()
        if not np.allclose(
            [printed["error"], printed["total_cost"]], [error, total.mean()], atol=1e-6
        ):
            yield "figures: the evidence's error or total cost is not that of its rows"
        yield from self._route_faults(model, X[:ROUTED_ROWS])

    def _route_faults(self, model: cwcf.Model, X: pd.DataFrame) -> Iterator[str]:
        lacking = np.random.default_rng(0).random(X.shape) < 0.15
        X = X.mask(lacking & X.columns.isin(TESTS))
        with tempfile.TemporaryDirectory() as folder:
            model.save(path := Path(folder) / "m.cwcf")
            saved = cwcf.Model.load(path, self.users_model)
        out, steps = model.acquire(X), Steps(saved)
        for row, values in enumerate(X.to_dict("records")):
            case: dict[str, Any] = {"bought": {}, "unavailable": []}
            case["known"] = {name: own for name, own in values.items() if name not in TESTS}
            while (step := steps.after(read_request(json.dumps(case).encode(), saved)))["next"]:
                case["rounds"] = step["rounds"]
                case["unavailable"] += [name for name in step["next"] if np.isnan(values[name])]
                case["bought"] |= {
                    name: values[name] for name in step["next"] if not np.isnan(values[name])
                }
            batch = [out.value[row], out.low[row], out.high[row], out.spent[row]]
            if not np.allclose([*step["estimate"].values(), step["spent"]], batch, atol=1e-5):
                yield f"routes: the saved model is served as {step['estimate']}, and not {batch}"
                return


def outcomes_of(cell: Cell, effort: float) -> list[dict[str, Any]]:
    """As the outcomes of a situation with classes."""
    found: dict[str, Any] = {"situation": cell.situation, "method": cell.method, "faults": []}
    start, (X, y) = time.process_time(), cell.drawn(NEW_ROWS, "new")
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=cwcf.CwcfWarning):
        try:
            out = (model := cell.fitted(effort)).acquire(X)
            errors = ERROR_COST * np.asarray(X.get("amount", 100)) / 100 * (out.value - y) ** 2
            total = out.spent + WAIT_COST * out.waits + errors
            found["faults"], found["acts"] = (
                list(cell.faults(model, X, y, out, total)),
                model.method,
            )
            found |= {"total_cost": total.mean(), "optimum": cell.optimum}
        except Exception as error:
            # A limit on spending may put the promised error out of reach.
            is_limited = cell.has("budget") or cell.has("mean_budget")
            if is_limited and isinstance(error, cwcf.InputError) and "be promised" in str(error):
                found["refused"] = str(error)
            else:
                found["faults"] = [f"it raised: {traceback.format_exc(-3)}"]
    return [found | {"seconds": time.process_time() - start}]
