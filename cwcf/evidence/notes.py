"""Notes that a reader needs if the records have blanks, groups or a final model's answers."""

import numpy as np

from cwcf.core.rows import Rows
from cwcf.evidence.rivals import OWN
from cwcf.fit.records.censoring import Weighting
from cwcf.plans.wording import listed
from cwcf.runtime.model import Model

FEW_GROUPS, MOST_NAMED = 10, 2
AS_RECORDED = "if tests are as often lacking as in these records"
UNSUPPORTED = "So the records cannot support a figure for this model with every test done."
UNWEIGHTED = (
    "Here each row is answered with the values that it has, and no row stands in for another."
)
CURE = "Give a random share of cases every test (--audit), or give --blanks unavailable."


def about_blanks(
    model: Model, weightings: dict[str, Weighting], as_recorded: bool = False
) -> list[str]:
    """Returns three short sentences: what is missing, what that means, and what to do.

    `weightings` are those of the model and of each rival, by name. With `as_recorded`, the
    sentences go with the figures in which no row stands in for another.
    """
    own = weightings[OWN]
    lacking = next((weighted.lacking for weighted in weightings.values() if weighted.lacking), [])
    if not lacking:
        return []
    tests = [repr(model.features[feature]) for feature in lacking[:MOST_NAMED]]
    tests += [f"{len(lacking) - MOST_NAMED} more"] * (len(lacking) > MOST_NAMED)
    buyer = "the model" if own.lacking else "a rival"
    missing = f"In some rows nobody ordered {listed(tests)}, and {buyer} would."
    if own.weights is None or as_recorded:
        return [missing, UNSUPPORTED if own.weights is None else UNWEIGHTED, CURE]
    supported = [one.stranded for one in weightings.values() if one.weights is not None]
    counts = [f"{own.effective_rows:,.0f} effective rows"] * bool(own.lacking)
    if stranded := np.any(supported, 0).sum():
        counts.append(f"{stranded:,} with no stand-in")
    meaning = "Similar rows stand in, assuming that orders followed only recorded values"
    return [missing, f"{meaning} ({'; '.join(counts)})." if counts else f"{meaning}.", CURE]


def about_groups(rows: Rows) -> list[str]:
    if rows.group is None or rows.independent >= FEW_GROUPS:
        return []
    return [
        f"The rows make only {rows.independent} groups. The intervals are for the mean"
        " over other groups like these, of which so few tell little, so they are wide."
    ]
