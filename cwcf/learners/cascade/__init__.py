"""The cascade: boosted models on ever larger sets of features, with early exits.

A panel is a set of features, a rung is a panel with its model, and the ladder is all the rungs,
cheapest first. A cascade uses a few rungs as its steps. A case stops at the first step at which
buying the next panel is not expected to pay.
"""

from cwcf.learners.candidate import candidate

CASCADE = candidate(
    "cascade",
    revision=6,
    module="cwcf.learners.cascade.fitting",
    parts="cwcf.learners.cascade.planner:PARTS",
    requires="lightgbm",
    size_unit="steps",
    fewest_rows=2500,
    judges_itself=True,
    any_loss=True,
    # No other candidate learns a rough function of a number as well, however few the rows.
    for_numbers={"fewest_rows": 200},
)
