"""Telling the user when the costs make it cheapest never to give some class as the answer."""

import numpy as np

from cwcf.core.rows import Rows
from cwcf.errors import note
from cwcf.plans.wording import listed
from cwcf.runtime.model import Model

ROWS, MOST_NAMED = 1000, 5


def note_unanswered_classes(model: Model, train: Rows) -> None:
    """Warns if the model never answers some class, even for its own training rows.

    Such a model may be right most of the time, and still find none of the cases that it was wanted
    for.
    """
    rows = train.at_most(ROWS, len(model.classes))
    outcome = model.replay(rows.x).with_final_answers(rows)
    referred = rows.y[outcome.label >= len(model.classes)]
    never = np.setdiff1d(rows.y, np.r_[outcome.label, referred])
    if not len(never):
        return
    names = [repr(label) for label in model.classes[never].tolist()]
    names[MOST_NAMED:] = ["others"] * (len(names) > MOST_NAMED)
    if model.fitted_with.get("protocol"):
        note(
            f"The protocol never answers {listed(names, 'or')}, even for its training rows. If"
            " those cases must be found, give them a branch, or put `learn` in place of an answer."
        )
        return
    note(
        f"At these costs the model {'buys nothing and ' * (not outcome.spent.any())}never answers"
        f" {listed(names, 'or')}, even for its training rows. If those cases must be found, say"
        " what a miss costs with --error-cost, or promise a recall with --min-recall (in Python,"
        " error_cost and min_recall)."
    )
