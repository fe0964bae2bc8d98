"""RFE + MLP as the thesis reports it: one number of features for all of a dataset's seeds."""

from statistics import fmean

from cwcf.research.records import RunRecord


def validation_cost(run: RunRecord, size: str) -> float:
    rows = run["by_size"][size]["validation"]
    return next(row["value"] for row in rows if row["metric"] == "total_cost")


def best_size(seeds: list[RunRecord]) -> str:
    shared = sorted(set.intersection(*(set(run["by_size"]) for run in seeds)), key=int)
    return min(shared, key=lambda size: fmean(validation_cost(run, size) for run in seeds))


def at_one_size(runs: list[RunRecord]) -> list[RunRecord]:
    """Returns `runs`, with those that tried several numbers of features scored at just one.

    It is the number that is best on validation rows, and is the same for all the seeds of one
    method on one dataset.
    """
    groups: dict[tuple[str, str], list[RunRecord]] = {}
    for run in runs:
        if "by_size" in run:
            groups.setdefault((run["dataset"], run["method"]), []).append(run)
    sizes = {group: best_size(seeds) for group, seeds in groups.items()}
    sized = [run.copy() for run in runs]
    for run in sized:
        if "by_size" in run:
            scores = run["by_size"][sizes[run["dataset"], run["method"]]]
            run["test"], run["validation"] = scores["test"], scores["validation"]
    return sized
