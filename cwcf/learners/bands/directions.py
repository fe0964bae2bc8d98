"""Chooses a policy for each range of stakes when the answer must be monotonic in the stake.

The stake is the column that error costs are proportional to, such as the size of a claim. If a
larger stake bought more tests, their results could overturn the answer that a smaller stake gets.
So all stakes share one monotonic policy. The exception is that the smallest stakes may be answered
with no test, if that answer is the extreme one that small stakes are meant to favour.
"""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.capabilities import asked_by
from cwcf.core.directions import answer_ranks
from cwcf.core.evaluator import replay
from cwcf.core.policy import Policy
from cwcf.core.terms import Terms
from cwcf.learners.bands.stake_bands import CostLines, cheapest_bands
from cwcf.learners.teacher.soft_rows import SoftRows


def monotonic_bands(
    policies: list[Policy], tried: list[float], lines: list[CostLines], rows: SoftRows, terms: Terms
) -> tuple[Array, list[int]]:
    """Assigns policies to ranges of stakes, so that the answer stays monotonic in the stake.

    `policies` were planned for the stakes `tried`, and `lines` give their costs on `rows` as linear
    functions of the stake. Returns the edges between the ranges, and the index of each range's
    policy. That is one policy for all stakes, or the first policy, if it buys nothing, for the
    smallest stakes and one other for the rest.
    """
    assert terms.stake
    sign, stakes = dict(terms.directions)[terms.stake.feature], terms.stakes(rows.x).clip(0)
    is_blind = not asked_by(policies[0], len(terms.prices)).any()
    answer = replay(policies[0], terms.at(tried[0]), rows.x[:1]).label[0]
    costs = np.array([line.fixed + line.slope * stakes for line in lines])  # (policies, n)
    options = []
    for place, stake in enumerate(tried):
        edges, picks = np.zeros(0), [place]
        if place and is_blind and answer == (sign * answer_ranks(terms.at(stake))).argmin():
            ends = [tried[0], tried[-1]]  # between which the edge may lie
            edges, picks = cheapest_bands(ends, [lines[0], lines[place]], rows, terms)
            picks = [place * pick for pick in picks]
        followed = np.array(picks)[edges.searchsorted(stakes)]
        options.append((costs[followed, np.arange(len(stakes))].sum(), edges, picks))
    _, edges, picks = min(options, key=lambda option: option[0])
    return edges, picks
