"""Our own candidates of `auto`, one folder each. Listing them imports none of their code."""

from cwcf.learners.cascade import CASCADE
from cwcf.learners.lookahead import LOOKAHEAD
from cwcf.learners.mixture import MIXTURE
from cwcf.learners.panel import PANEL
from cwcf.learners.protocol import PROTOCOL
from cwcf.learners.running_score import RUNNING_SCORE

# Simplest first: of two that are about equally good, `auto` takes the earlier.
CANDIDATES = {
    candidate.name: candidate
    for candidate in (PANEL, PROTOCOL, RUNNING_SCORE, MIXTURE, CASCADE, LOOKAHEAD)
}
