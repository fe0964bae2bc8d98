"""Scoring in production: `python production.py PART [ROWS]`.

sql      ten million rows through the query on DuckDB, against `acquire`
spark    a million rows on a local Spark, with two workers against one. It needs an idle machine
vendors  the calls that five bad rows among 20,000 cost, and those to a vendor that is down
reasons  each candidate's first reason, against the true one of a made-up table
sample   what fitting on a sample of a large table costs. It needs the dataset forest
"""

import os
import sys
import tempfile
import time
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # also in Spark's workers

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402

import cwcf  # noqa: E402
from cwcf.core.arrays import Array  # noqa: E402
from cwcf.learners.methods import candidates  # noqa: E402

SLOPES = pd.Series([1.6, -1.3, 1.1, 0.9, -0.7, 0.5, 0, 0], [f"x{at}" for at in range(8)])
CHUNK = 1_000_000


def applicants(rows: int, seed: int, holes: float = 0.05) -> tuple[pd.DataFrame, Array]:
    """Independent normal values whose effects on the log odds add up, and a useless category."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, len(SLOPES))).round(2), columns=SLOPES.index)
    y = (random.logistic(size=rows) < X.to_numpy() @ SLOPES.to_numpy()).astype(int)
    X = X.mask(random.random(X.shape) < holes)
    return X.assign(region=pd.Categorical.from_codes(random.integers(4, size=rows), [*"NESW"])), y


def fitted(method: str, price: float = 1, holes: float = 0.05) -> cwcf.Model:
    estimator = cwcf.CostAwareClassifier(
        price, 100, method=method, effort=0.3, blanks="unavailable"
    )
    return estimator.fit(*applicants(3000, 0, holes)).model_.frozen_copy()


def sql(rows: int = 10_000_000) -> None:
    import duckdb

    model, engine = fitted("protocol"), duckdb.connect(config={"threads": 1})
    query = model.to_sql("duckdb", id_column="id")
    in_python, labels, bills = 0.0, [], []
    for start in range(0, rows, CHUNK):
        X = applicants(min(CHUNK, rows - start), 1 + start)[0]
        engine.register("part", X.assign(id=start + X.index))
        engine.execute(f"{'INSERT INTO cases' if start else 'CREATE TABLE cases AS'} FROM part")
        began, out = time.process_time(), model.acquire(X)
        in_python += time.process_time() - began
        labels, bills = [*labels, out.label], [*bills, out.spent]
    began = time.process_time()
    engine.execute(f"CREATE TABLE answers AS {query}")
    in_sql = time.process_time() - began
    found = engine.execute("SELECT label, spent FROM answers ORDER BY id").fetchnumpy()
    differ = (found["label"] != np.concatenate(labels)) | (found["spent"] != np.concatenate(bills))
    print(
        f"A protocol of {model.policy.size} leaves on {rows:,} rows: {differ.sum()} differ. CPU"
        f" seconds: the query {in_sql:.1f}, acquire {in_python:.1f}, a ratio of"
        f" {in_sql / in_python:.2f}."
    )


def spark(rows: int = 1_000_000) -> None:
    """One Spark with two cores. The rows lie in one partition, and then in two."""
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    import pyarrow.parquet
    from pyspark.sql import SparkSession

    model, X = fitted("cascade"), applicants(rows, 1)[0]
    table = pyarrow.table(X.astype({"region": str}).assign(id=X.index))
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    settings |= dict.fromkeys(["spark.driver.host", "spark.driver.bindAddress"], "127.0.0.1")
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    with tempfile.TemporaryDirectory() as folder:
        for half in range(2):
            part = table[half * rows // 2 : (half + 1) * rows // 2]
            pyarrow.parquet.write_table(part, Path(folder, f"{half}.parquet"))
        frame = session.read.parquet(folder)
        assert frame.rdd.getNumPartitions() == 2

        def timed(own: Any) -> tuple[float, Any]:
            began, found = time.perf_counter(), model.acquire_on_spark(own, keep=["id"])
            found = found.select("id", "label", "spent").toArrow()
            return time.perf_counter() - began, found.sort_by("id")

        timed(frame.where("id % 10 = 0"))  # starts the workers, and warms up the JVM
        (one, alone), (two, shared) = timed(frame.coalesce(1)), timed(frame)
    session.stop()
    out = model.acquire(X)
    differ = sum(
        int(((own["label"].to_numpy() != out.label) | (own["spent"].to_numpy() != out.spent)).sum())
        for own in (alone, shared)
    )
    print(
        f"A cascade on {rows:,} rows: {differ} differ. One worker {one:.1f} s, two {two:.1f} s:"
        f" {one / two:.2f} times as fast."
    )


def vendors(rows: int = 20_000) -> None:
    model, X = fitted("protocol"), applicants(rows, 1)[0]

    def most_calls(bad: set[int]) -> int:
        calls = Counter[str]()

        def fetch(name: str, ids: list[int]) -> Any:
            calls[name] += 1
            if not bad.isdisjoint(ids):
                raise TimeoutError
            return X[name].take(ids)

        out = model.acquire_lazily(range(rows), fetch, on_error="unavailable")
        assert {row for row, _, _ in out.failures} == bad
        return max(calls.values())

    draws = (np.random.default_rng(seed).choice(rows, 5, replace=False) for seed in range(10))
    counts = [most_calls(set(bad.tolist())) for bad in draws]
    print(f"Five bad rows: {min(counts)} to {max(counts)} calls for the feature with most.")
    print(f"Every vendor down: {most_calls(set(range(rows)))} calls for the feature with most.")


def reasons(rows: int = 500) -> None:
    """The true reason is the bought value whose term in the log odds most favours the answer."""
    X = applicants(rows, 1, holes=0)[0]
    terms = X[SLOPES.index].mul(SLOPES).assign(region=0).to_numpy()
    for method in candidates():
        model = fitted(method, price=0.3, holes=0)
        began, plain = time.process_time(), model.acquire(X)
        between, out = time.process_time(), model.acquire(X, reasons=1)
        ratio = (time.process_time() - between) / (between - began)
        favour = np.where(out.bought, terms * (2 * out.label[:, None] - 1), -np.inf)
        truth, judged = X.columns[favour.argmax(1)], (out.bought.sum(1) > 1) & (favour.max(1) > 0)
        unusual = np.where(out.bought, abs(X.assign(region=0)), -1).argmax(1)
        guesses = {
            "cwcf": [own[0].split(" is ")[0] if own else "" for own in out.reasons],
            "the last value bought": [own[-1] for own in plain.order],
            "the most unusual value": X.columns[unusual],
        }
        shares = (f"{name} {(truth == own)[judged].mean():.0%}" for name, own in guesses.items())
        print(f"{method}: {', '.join(shares)}; {ratio:.0f} times as long", flush=True)


def sample(rows: int = 200_000) -> None:
    from demanding import catalogued
    from everyday_tables import problem

    X, y = catalogued("forest")
    area, soil = (X.iloc[:, flags].idxmax(axis=1) for flags in (slice(10, 14), slice(14, 54)))
    whole = problem("forest", X.iloc[:, :10].assign(area=area, soil=soil), (y == 1) * 1, rows, 0)
    for method in ("protocol", "cascade"):
        for size in (rows // 100, rows // 10, rows):  # the rows are shuffled already
            case = replace(whole, X=whole.X[:size], y=whole.y[:size])
            estimator = cwcf.CostAwareClassifier(case.prices, case.costs, method=method)
            began, out = time.process_time(), estimator.fit(case.X, case.y).acquire(case.X_test)
            costs = case.costs[case.y_test, out.label] + out.spent
            print(
                f"{method} on {size:,} rows: total cost {costs.mean():.1f} (standard error"
                f" {costs.std() / len(costs) ** 0.5:.1f}), {time.process_time() - began:.0f} s",
                flush=True,
            )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {own.__name__: own for own in (sql, spark, vendors, reasons, sample)}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        raise SystemExit(__doc__)
    parts[sys.argv[1]](*map(int, sys.argv[2:]))
