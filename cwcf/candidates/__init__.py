"""The candidates of `auto`, one folder each. Listing them imports none of their code."""

from cwcf.candidates.cascade import CASCADE
from cwcf.candidates.lookahead import LOOKAHEAD
from cwcf.candidates.panel import PANEL
from cwcf.candidates.protocol import PROTOCOL

# Simplest first: of two that are about equally good, `auto` takes the earlier.
CANDIDATES = {candidate.name: candidate for candidate in (PANEL, PROTOCOL, CASCADE, LOOKAHEAD)}
