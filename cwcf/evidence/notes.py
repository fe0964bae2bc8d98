"""Notes that a reader needs if the records have blanks, groups or a final model's answers."""

import numpy as np

from cwcf.core.rows import UNASKED, Rows
from cwcf.evidence.rivals import OWN
from cwcf.fit.records.censoring import Weighting
from cwcf.fit.records.reference import has_unasked
from cwcf.plans.wording import listed
from cwcf.runtime.model import Model

FEW_GROUPS, MOST_NAMED = 10, 3
AS_RECORDED = "if tests are as often lacking as in these records"
UNSUPPORTED = "The records cannot support a figure for this model where every test can be had."
CURE = (
    "Give a random share of cases every test (--audit). If blanks will stay: --blanks unavailable."
)


def about_blanks(model: Model, weightings: dict[str, Weighting]) -> list[str]:
    """Returns notes on what is missing, what that means for the figures, and what to do.

    `weightings` are those of the model and of each rival, by name.
    """
    own = weightings[OWN]
    lacking = next((weighted.lacking for weighted in weightings.values() if weighted.lacking), [])
    if not lacking:
        return []
    tests = [repr(model.features[feature]) for feature in lacking[:MOST_NAMED]]
    tests += [f"{len(lacking) - MOST_NAMED} more"] * (len(lacking) > MOST_NAMED)
    buyer = "the model" if own.lacking else "a rival"
    missing = f"In some rows nobody ordered {listed(tests)}, and {buyer} would."
    if own.weights is None:
        return [missing, UNSUPPORTED, CURE]
    meaning = "Like rows stand in, which assumes that ordering depended only on what is recorded"
    meaning += f" ({own.effective_rows:,.0f} effective rows)." if own.lacking else "."
    supported = [one.stranded for one in weightings.values() if one.weights is not None]
    if stranded := np.any(supported, 0).sum():
        meaning += f" For {stranded:,} of the rows none can, which widens the intervals."
    if without := [name for name, weighted in weightings.items() if weighted.weights is None]:
        meaning += f" The records cannot support a figure for {listed(without)} in use."
    return [missing, meaning, CURE]


def about_the_final_model(rows: Rows, reference: Weighting) -> list[str]:
    """Returns notes on how the answers of the user's own model were used.

    `reference` holds the rows' weights for measuring the agreement with that model.
    """
    if rows.final is None:
        return []
    if not has_unasked(rows):
        said = ["Your model's answers count as the true classes here."]
        if rows.weight is not None:
            said.append("Like rows stand in, by weight, for any that lack one of its tests.")
        return said if (rows.y == rows.final).all() else []
    unasked = np.count_nonzero(rows.final == UNASKED)
    rest = f"The agreement rests on the others: {reference.effective_rows:,.0f} effective rows."
    if reference.weights is None:
        rest = "Too few like rows have every test, so there is no figure for the agreement."
    return [f"Your model was not asked about {unasked:,} rows that lack one of its tests. {rest}"]


def about_groups(rows: Rows) -> list[str]:
    if rows.group is None or rows.independent >= FEW_GROUPS:
        return []
    return [
        f"The rows make only {rows.independent} groups. The intervals are for the mean"
        " over other groups like these, of which so few tell little, so they are wide."
    ]
