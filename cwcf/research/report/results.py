"""Stored runs as tables of figures, and the published figures beside them."""

from functools import cache, cached_property
from pathlib import Path
from statistics import fmean
from typing import Literal

import numpy as np
import pandas as pd

from cwcf.data.source import sources
from cwcf.research import stats
from cwcf.research.records import DatasetFacts, RunRecord, Score, Summary, Training
from cwcf.research.report.subset_size import at_one_size
from cwcf.research.statistics import area, upper_hull

KEYS = ["study", "dataset", "method", "seed"]
COLUMNS = [*KEYS, "metric", "value", "lambda", "budget", "missing", "variant", "selected"]
TIMINGS = ["fit_seconds", "cpu_seconds", "seconds", "memory_mb", "device", "revision"]
FEWEST_SEEDS = 5  # for an interval or a verdict
REAL = ("wine", "healthrisk", "miniboone", "pendigits", "beans")
THESIS = ("synthetic", *REAL)
RFE, TRANSFORMER_AGENT = "rfe_mlp_unit", "transformer_dqn_undiscounted"
FULL_AGENT = "retrace_pretrained_hpc"
# Maps a paper's method to the most similar one, which is shown in its place while it has too few
# runs.
STAND_INS = {RFE: "rfe_mlp", TRANSFORMER_AGENT: "transformer_dqn", FULL_AGENT: "retrace_pretrained"}


@cache
def thesis_figures() -> dict[tuple[str, str, str], dict[str, float]]:
    table = pd.read_csv(Path(__file__).parent / "published" / "thesis.csv")
    return table.set_index(["dataset", "method", "metric"]).to_dict("index")


def hardware(run: RunRecord) -> str:
    """The name of the GPU or the processor that a run trained on."""
    return run.get("processor", "cpu") if run["device"] == "cpu" else run["device"]


def curve_of(run: RunRecord, part: Literal["validation", "test"]) -> list[dict[str, float]]:
    """A run's metrics on the "validation" or "test" rows, as one dict for each lambda."""
    points: dict[float, dict[str, float]] = {}
    for row in run[part]:
        points.setdefault(row["lambda"], {"lambda": row["lambda"]})[row["metric"]] = row["value"]
    return list(points.values())


def condition_of(run: RunRecord, score: Score) -> str:
    """Returns the condition under which a score was measured, as text.

    By the study, it is the budget, the number of training rows, the name of the missingness mask or
    the share of missing values. A score that names none gives "random", the default mask.
    """
    key = {"budget": "budget", "transfer": "variant"}.get(run["study"], "missing")
    return str(score.get(key, "random"))


def _key(job: Training) -> tuple[object, ...]:
    return tuple(map(job.get, KEYS))


def _score(run: RunRecord, metric: str, at: str) -> float | None:
    """Returns one run's test value of a metric under the condition `at`, or None if it has none."""
    if metric == "selectivity":
        return run["second_purchases"]["inside"] - run["second_purchases"]["outside"]
    if metric == "early_answers":
        return sum(run["histogram"][:3]) / sum(run["histogram"])
    if metric == "complete_accuracy":
        metric, at = "accuracy", "0"
    values = {
        condition_of(run, score): score["value"]
        for score in run["test"]
        if score["metric"] == metric.removeprefix("mean_")
    }
    if metric.startswith("mean_"):  # over every budget, number of missing features, or share
        return fmean(value for condition, value in values.items() if condition[0].isdigit())
    return values.get(at)


class Results:
    """A summary's runs, looked up by study, dataset and method."""

    def __init__(self, summary: Summary) -> None:
        self.summary, self.datasets = summary, summary["datasets"]
        self.runs = at_one_size([run for run in summary["runs"] if "side_run" not in run])

    @cached_property
    def _scored(self) -> list[RunRecord]:
        """The runs that have test scores and are complete.

        A seed's curve may take a job for each lambda, and counts only once all of them are done.
        """
        partial = {_key(job) for job in self.summary["not_run"] if "side_run" not in job}
        return [run for run in self.runs if run["test"] and _key(run) not in partial]

    def side_run(self, name: str, part: Literal["validation", "test"] = "test") -> "Results":
        """Returns the side run `name`, with its scores on `part` in place of the test scores.

        A side run is an extra experiment in the config, such as training for twice as long. It is
        kept out of the main tables.
        """
        summary = self.summary.copy()
        summary["runs"] = [run.copy() for run in summary["runs"] if run.get("side_run") == name]
        summary["not_run"] = [
            job.copy() for job in summary["not_run"] if job.get("side_run") == name
        ]
        for job in [*summary["runs"], *summary["not_run"]]:
            del job["side_run"]
        for run in summary["runs"]:
            run["test"] = run[part]
        return Results(summary)

    def of(
        self, study: str, dataset: str | None = None, method: str | None = None
    ) -> list[RunRecord]:
        """The runs that have test figures, of one study and optionally one dataset and method."""
        return [
            run
            for run in self._scored
            if run["study"] == study
            and dataset in (None, run["dataset"])
            and method in (None, run["method"])
        ]

    def does_not_apply(self, study: str, dataset: str, method: str) -> bool:
        return any(
            "does_not_apply" in run
            for run in self.runs
            if (run["study"], run["dataset"], run["method"]) == (study, dataset, method)
        )

    def datasets_of(self, study: str) -> list[str]:
        return list(dict.fromkeys(run["dataset"] for run in self.of(study)))

    def datasets_with(self, study: str, methods: list[str]) -> list[str]:
        return [
            dataset
            for dataset in self.datasets_of(study)
            if {*methods} & {*self.methods_of(study, dataset)}
        ]

    def full_agent(self, dataset: str) -> str:
        """Returns the name of the poster's most extended agent that was run on `dataset`.

        The extensions are pre-training and the high-performance classifier. The fallback is
        "retrace", which has neither.
        """
        agent = self.available("tradeoff", dataset, FULL_AGENT)
        return agent if self.of("tradeoff", dataset, agent) else "retrace"

    def available(self, study: str, dataset: str, method: str) -> str:
        """Returns the name of the method whose runs are to be shown for `method`.

        That is `method` itself, unless it has too few seeds for a verdict and a close variant in
        `STAND_INS` has more.
        """

        def seeds(name: str) -> int:
            return min(FEWEST_SEEDS, len({run["seed"] for run in self.of(study, dataset, name)}))

        return max([method, STAND_INS.get(method, method)], key=seeds)

    def methods_of(self, study: str, dataset: str | None = None) -> list[str]:
        return list(dict.fromkeys(run["method"] for run in self.of(study, dataset)))

    def facts(self, dataset: str) -> DatasetFacts | None:
        return next((run["data"] for run in self.runs if run["dataset"] == dataset), None)

    def title(self, dataset: str) -> str:
        about = self.datasets.get(dataset)
        if about is None:
            return sources()[dataset].title
        return about["title"] + (" (user-supplied)" if about["user_supplied"] else "")

    def is_original(self, dataset: str) -> bool:
        """Tells whether published figures may be shown beside this dataset's.

        A user's table in place of a built-in dataset must have the original's shape.
        """
        about, facts = self.datasets[dataset], self.facts(dataset)
        if not about["user_supplied"] or facts is None:
            return True
        return [facts["rows"], facts["features"], facts["classes"]] == list(
            about["published_shape"] or []
        )

    def published(self, dataset: str, method: str, metric: str) -> dict[str, float] | None:
        key = dataset, STAND_INS.get(method, method), metric
        return thesis_figures().get(key) if self.is_original(dataset) else None

    def headline(self, dataset: str) -> str:
        """Returns the main metric: "total_cost" under real prices, or the thesis's "return"."""
        facts = self.facts(dataset)
        return "total_cost" if facts and facts.get("own_terms") else "return"

    def measure(self, study: str, dataset: str) -> str:
        """Returns the name of the metric by which methods are ranked in this study and dataset."""
        others = {"missing": "accuracy", "tradeoff": "area", "budget": "mean_accuracy"}
        others["transfer"], prefixes = "mean_accuracy", {"holes": "mean_", "shared": "shared_"}
        return others.get(study) or prefixes.get(study, "") + self.headline(dataset)

    def scores(
        self, study: str, dataset: str, method: str, metric: str, at: str = "random"
    ) -> dict[int, float]:
        """Returns a metric's test value for each seed.

        In a study that tests under several conditions, `at` picks one: a budget, a number of rows,
        a missingness mask or a share of missing values.
        """
        if metric == "area":
            return {
                seed: self._area(dataset, points)
                for seed, points in self.curves(dataset, method).groupby("seed")
            }
        if metric == "objective":
            return self._objective(dataset, method)
        if metric == "settling":
            return self._settling(dataset, method)
        found = {run["seed"]: _score(run, metric, at) for run in self.of(study, dataset, method)}
        return {seed: score for seed, score in found.items() if score is not None}

    def leads(
        self, study: str, dataset: str, pair: tuple[str, str], metric: str, at: str = "random"
    ) -> dict[int, float]:
        """The first method's score minus the second's, for each seed that both have."""
        first, second = (self.scores(study, dataset, method, metric, at) for method in pair)
        return {seed: value - second[seed] for seed, value in first.items() if seed in second}

    def estimate(
        self, study: str, dataset: str, method: str, metric: str, at: str = "random"
    ) -> stats.Estimate | None:
        scores = self.scores(study, dataset, method, metric, at)
        names = [f"{method} on {dataset}, seed {seed}," for seed in scores]
        return stats.bca(list(scores.values()), names) if scores else None

    @cached_property
    def _curves(self) -> pd.DataFrame:
        """All test points of the trade-off study, with a row for each run and lambda.

        A point is `selected` if its validation point lies on the upper convex hull of that seed's
        validation points.
        """
        points = [
            {key: run.get(key) for key in KEYS} | test
            | {"valid": (valid["spent"], valid["accuracy"])}
            | {"majority": run["data"]["majority"], "full_price": run["full_price"]}
            for run in self.of("tradeoff")
            for test, valid in zip(curve_of(run, "test"), curve_of(run, "validation"), strict=True)
        ]  # fmt: skip
        frame = pd.DataFrame(points, columns=None if points else KEYS).assign(selected=False)
        for _, group in frame.groupby(KEYS):
            frame.loc[group.index, "selected"] = upper_hull(*np.array(group["valid"].tolist()).T)
        return frame

    def curves(self, dataset: str, method: str) -> pd.DataFrame:
        frame = self._curves
        return frame[
            (frame["dataset"] == dataset) & (frame["method"] == method) & frame["selected"]
        ]

    def _area(self, dataset: str, points: pd.DataFrame) -> float:
        first = points.iloc[0]
        spent, accuracy = points["spent"].to_numpy(), points["accuracy"].to_numpy()
        return area(spent, accuracy, first["majority"], first["full_price"])

    def _objective(self, dataset: str, method: str) -> dict[int, float]:
        """Returns each seed's mean over the lambdas of accuracy minus lambda times spending.

        Seeds that lack a lambda are left out.
        """
        rewards: dict[int, list[float]] = {}
        for run in self.of("tradeoff", dataset, method):
            rewards.setdefault(run["seed"], []).extend(
                point["accuracy"] - point["lambda"] * point["spent"]
                for point in curve_of(run, "test")
            )
        lambdas = {value for run in self.of("tradeoff", dataset) for value in run["lambdas"]}
        return {seed: fmean(found) for seed, found in rewards.items() if len(found) == len(lambdas)}

    def _settling(self, dataset: str, method: str) -> dict[int, float]:
        """Returns a score by seed for how quickly a method learns; higher is better.

        It is minus the mean validation cost, in units of one mistake, over the first quarter of
        training.
        """
        costs: dict[int, list[float]] = {}
        for run in self.of("tradeoff", dataset, method):
            early = run["curve"][: max(2, min(8, run["settings"]["windows"]))]
            costs.setdefault(run["seed"], []).extend(point[1] / run["mistake"] for point in early)
        return {seed: -float(np.mean(early_costs)) for seed, early_costs in costs.items()}

    def runs_table(self) -> pd.DataFrame:
        chosen = {
            tuple(point[key] for key in [*KEYS, "lambda"]): point["selected"]
            for point in self._curves.to_dict("records")
        }
        rows = [
            {key: run.get(key) for key in KEYS}
            | dict(row)
            | {"selected": chosen.get((*_key(run), row.get("lambda")))}
            for run in self.runs
            for row in run["test"]
        ]
        return pd.DataFrame(rows, columns=COLUMNS)

    def timings_table(self) -> pd.DataFrame:
        rows = [
            run
            | {"lambda": run["lambdas"][0] if len(run["lambdas"]) == 1 else None}
            | {"device": hardware(run)}
            for run in self.runs
        ]
        return pd.DataFrame(rows, columns=[*KEYS, "lambda", *TIMINGS]).round(
            dict.fromkeys(TIMINGS[:3], 2)
        )
