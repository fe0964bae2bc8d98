"""RFE + MLP as the thesis reports it: one number of features for all of a dataset's seeds."""

from statistics import fmean

from cwcf.research.records import RunRecord


def validation_cost(run: RunRecord, size: str) -> float:
    rows = run["by_size"][size]["validation"]
    return next(row["value"] for row in rows if row["metric"] == "total_cost")


def at_one_size(runs: list[RunRecord]) -> list[RunRecord]:
    """A run that holds several sizes gets the figures of its dataset's best by validation."""
    sized = [run for run in runs if "by_size" in run]

    def best_size(dataset: str) -> str:
        seeds = [run for run in sized if run["dataset"] == dataset]
        shared = sorted(set.intersection(*(set(run["by_size"]) for run in seeds)), key=int)
        return min(shared, key=lambda size: fmean(validation_cost(run, size) for run in seeds))

    best = {dataset: best_size(dataset) for dataset in {run["dataset"] for run in sized}}
    return [run | run["by_size"][best[run["dataset"]]] if "by_size" in run else run for run in runs]
