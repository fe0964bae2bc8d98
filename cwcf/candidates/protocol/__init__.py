"""Protocol: a decision tree with a price on every test."""

from cwcf.candidates.candidate import Candidate

PROTOCOL = Candidate("protocol", revision=2, size_unit="leaves", readable=True)
