"""A panel's rounds and waits, worked out beforehand, are those that the ledger finds in use."""

from dataclasses import replace

import numpy as np
import pytest

from cwcf.core.evaluator import replay
from cwcf.core.panels import FixedSet, rounds_of, whole_panel, within_limits
from cwcf.core.rules import waits_for
from cwcf.core.terms import Terms


@pytest.mark.parametrize("seed", range(30))
def test_rounds_and_waits_are_the_ledgers(seed):
    random = np.random.default_rng(seed)
    names = random.permutation(7).tolist()  # each may require those before it, so there is no cycle
    pairs = [(own, needed, None) for at, own in enumerate(names) for needed in names[:at]]
    terms = replace(
        Terms.plain(np.ones(7), 10, 2),
        requires=tuple(sorted(pair for pair in pairs if random.random() < 0.3)),
        delayed=tuple(np.flatnonzero(random.random(7) < 0.6).tolist()),
    )
    panels = whole_panel(random.random((3, 7)) < 0.5, terms)
    for panel, waits in zip(panels, waits_for(panels, terms), strict=True):
        outcome = replay(FixedSet(panel, lambda x: np.ones((len(x), 2))), terms, np.zeros((1, 7)))
        steps = outcome.step[0]
        rounds = [own.tolist() for own in rounds_of(panel, terms)]
        assert rounds == [(steps == own).tolist() for own in range(steps.max() + 1)]
        assert waits == outcome.waits[0]
        assert within_limits(panel, replace(terms, max_waits=waits, budget=panel.sum()))
        assert not within_limits(panel, replace(terms, max_waits=waits - 1))
        assert not within_limits(panel, replace(terms, budget=panel.sum() - 0.5))
