"""Panel: one fixed set of features for every case."""

from cwcf.learners.candidate import Candidate

PANEL = Candidate("panel", revision=3, size_unit="features", readable=True)
