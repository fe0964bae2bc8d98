"""Keeping a running score monotonic in the features that have a direction.

Every case takes the tests in one order. If a feature's points never fall, then raising it raises
every later total. The case can then only stop sooner at the upper limit, or later at the lower.
So the final answer is monotonic, provided that only the last stage gives an answer in between.
"""

from dataclasses import replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.directions import answer_ranks
from cwcf.core.terms import Terms
from cwcf.learners.running_score.bands import BandedRows, Tables
from cwcf.learners.running_score.policy import RunningScore


def monotonic_tables(rows: BandedRows, tables: Tables) -> Tables:
    """Returns the nearest tables whose log odds move only in each feature's direction."""
    tables = dict(tables)
    for feature, sign in rows.terms.directions:
        if (table := tables.get(feature)) is not None:
            weights = np.bincount(rows[feature].band, rows.weights, len(table))[:-1] + 1e-9
            log_odds = sign * isotonic(sign * (table[:-1, 1] - table[:-1, 0]), weights)
            tables[feature] = np.zeros_like(table)  # its last row, for no result, stays 0
            tables[feature][:-1, 1] = log_odds
    return tables


def isotonic(values: Array, weights: Array) -> Array:
    """Returns the weighted least-squares fit that never falls, by pooling adjacent violators."""
    pools: list[tuple[float, float, int]] = []  # mean, weight and length
    for mean, weight in zip(values.tolist(), weights.tolist(), strict=True):
        length = 1
        while pools and pools[-1][0] > mean:
            before, its_weight, its_length = pools.pop()
            mean = (before * its_weight + mean * weight) / (its_weight + weight)
            weight, length = weight + its_weight, length + its_length
        pools.append((mean, weight, length))
    means, _, lengths = zip(*pools, strict=True)
    return np.repeat(means, lengths)


def with_answers_in_order(score: RunningScore, terms: Terms) -> RunningScore:
    """Returns the score, changed if need be so that its answers are monotonic in the total.

    The last stage may give a separate answer, such as "refer", where neither class is far ahead. In
    the rare case that this breaks the order of the answers as the total rises, it is dropped, and
    the leading class is answered. Without monotonic constraints, nothing changes.
    """
    if not terms.directions or not score.stages:
        return score
    *earlier, last = score.stages
    long, short = last.answers
    as_the_total_rises = [long[0], *short[last.unsure > 0], long[1]]
    if (np.diff(answer_ranks(terms)[as_the_total_rises]) >= 0).all():
        return score
    return replace(score, stages=[*earlier, replace(last, sure=np.zeros(2), unsure=np.zeros(2))])
