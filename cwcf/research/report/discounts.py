"""How the discount that chapter 5's two agents share in the confirmatory run was chosen."""

from statistics import fmean

from cwcf.evidence.pages.tables import Cell, Table
from cwcf.research.report.results import Results

AGENTS = ("dqn", "transformer_dqn")
DATASETS = ("pendigits", "beans")
SIDE_RUNS = {0.8: "matched_80", 0.9: "matched_90", 0.95: "matched_95", 1.0: "matched_100"}
PAIRS = [(dataset, agent) for dataset in DATASETS for agent in AGENTS]


def validation_returns(results: Results) -> dict[float, list[float]]:
    """Returns, for each discount that both agents ran with, a mean return for each of `PAIRS`."""
    found = {}
    for discount, name in SIDE_RUNS.items():
        runs = results.side_run(name, "validation")
        costs = [runs.scores("costly", *pair, "total_cost") for pair in PAIRS]
        if all(costs):
            # Under the thesis's terms, the return is 100 less the total cost.
            found[discount] = [100 - fmean(by_seed.values()) for by_seed in costs]
    return found


def table(results: Results) -> list[Table]:
    """Returns a list of one table, or an empty list if no discount was tried."""
    rows: list[list[Cell | str]] = [
        [f"{discount:g}", *(f"{value:.2f}" for value in [*returns, fmean(returns)])]
        for discount, returns in validation_returns(results).items()
    ]
    if not rows:
        return []
    header = ["discount", *(f"{agent}, {results.title(name)}" for name, agent in PAIRS), "mean"]
    caption = (
        "Validation return, as a mean over development seeds, with both agents at the thesis's"
        " length of training. The confirmatory run has the discount with the highest mean."
    )
    return [Table("discounts", "Both agents at one discount", caption, header, rows)]
