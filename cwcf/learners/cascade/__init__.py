"""Cascade: boosted models on ever larger panels, which stops once going on does not pay."""

from cwcf.learners.candidate import Candidate

CASCADE = Candidate(
    "cascade", revision=2, size_unit="steps", trains=True, requires="lightgbm", fewest_rows=2500
)
