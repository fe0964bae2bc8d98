"""Protocol: a decision tree with a price on every test."""

from cwcf.learners.candidate import Candidate

PROTOCOL = Candidate("protocol", revision=3, size_unit="leaves", readable=True)
