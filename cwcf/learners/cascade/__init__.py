"""Cascade: boosted models on ever larger panels, which stops once going on does not pay."""

from cwcf.learners.candidate import candidate

CASCADE = candidate(
    "cascade",
    revision=4,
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
