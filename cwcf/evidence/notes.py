"""What a reader must know to read the figures rightly, where the records are not plain."""

import numpy as np

from cwcf.core.rows import Rows
from cwcf.evidence.rivals import OWN
from cwcf.fit.records.censoring import Weighting
from cwcf.fit.records.reference import UNASKED, has_unasked
from cwcf.runtime.model import Model

FEW_GROUPS = 10


def about_blanks(model: Model, weightings: dict[str, Weighting]) -> list[str]:
    """`weightings` are those of the model and of each rival, by name."""

    def tests(weighted: Weighting) -> str:
        return ", ".join(repr(model.features[feature]) for feature in weighted.lacking[:3])

    notes, own = [], weightings[OWN]
    if any(weighted.lacking for weighted in weightings.values()):
        notes.append(
            "A blank is read as a test that nobody ordered, and that in use is bought and paid"
            " for. Like rows that have the test stand in for those that lack it. That assumes"
            " that ordering depended only on what the records hold, and that every kind of case"
            " had some chance of it. If a blank could not have been measured, give --blanks"
            " unavailable (in Python, blanks='unavailable')."
        )
    if own.weights is not None and own.lacking:
        notes.append(f"The model's figures rest on {own.effective_rows:,.0f} effective rows.")
    for name, weighted in weightings.items():
        if weighted.weights is None:
            notes.append(
                f"The records cannot support a figure for {name}: too few of the cases for"
                f" which it orders {tests(weighted)} have a result. Give every test to a random"
                " share of cases, as --audit does."
            )
        elif stranded := np.count_nonzero(weighted.stranded):
            notes.append(
                f"For {name}, no like row has the test that {stranded:,} of the rows lack."
                " They are billed for it and answered without it, and the intervals allow for"
                " anything that its result could have led to."
            )
    return notes


def about_the_final_model(rows: Rows, reference: Weighting) -> list[str]:
    """`reference` is the weighting under which the model is compared with the user's own."""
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
