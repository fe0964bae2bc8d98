"""Table cells for our estimates and for published figures."""

from cwcf.evidence.pages.tables import Cell
from cwcf.research.report.results import FEWEST_SEEDS
from cwcf.research.stats import Estimate

ABSENT = Cell("not run", style="absent", link="absent")
DOES_NOT_APPLY = Cell("does not apply", style="absent")


def digits(metric: str) -> int:
    return (
        2
        if metric.removeprefix("mean_").removeprefix("shared_")
        in ("return", "total_cost", "features")
        else 3
    )


def ours(estimate: Estimate | None, metric: str, signed: bool = False) -> Cell:
    """Formats our estimate as a table cell: its mean and interval, or "not run" for None.

    With under five runs, their number is shown in place of the interval. `metric` sets the number
    of decimals, and `signed` adds a plus sign, for differences.
    """
    if estimate is None:
        return ABSENT
    form, count = f"{'+' if signed else ''}z.{digits(metric)}f", len(estimate.values)
    if count < FEWEST_SEEDS:
        return Cell(f"{estimate.mean:{form}}", f"({count} run{'s' * (count > 1)})")
    return Cell(f"{estimate.mean:{form}}", f"[{estimate.low:{form}}, {estimate.high:{form}}]")


def theirs(published: dict[str, float] | None, metric: str) -> Cell:
    """A cell with a published figure and its interval, if it has one."""
    if published is None:
        return Cell("", style="published")
    value, low, high = (f"{published[key]:.{digits(metric)}f}" for key in ("value", "low", "high"))
    return Cell(value, "" if low == "nan" else f"[{low}, {high}]", "published")
