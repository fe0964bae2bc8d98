"""Lookahead: two networks that plan one purchase at a time."""

from cwcf.learners.candidate import Candidate

LOOKAHEAD = Candidate("lookahead", revision=4, size_unit="weights", trains=True, requires="torch")
