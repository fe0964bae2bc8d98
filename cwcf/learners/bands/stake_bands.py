"""Which stakes to make a policy for, and the ranges ("bands") of stakes where each is cheapest.

The stake is the column that error costs are proportional to, such as the size of a claim. A
policy's cost for a row is a straight line in that row's stake. So any row can say what a policy
would cost at any stake, even at one that is rare or absent among the rows.
"""

from typing import NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import replay
from cwcf.core.loss import Loss
from cwcf.core.policy import Policy
from cwcf.core.rounding import FEW_ROWS
from cwcf.core.terms import Terms
from cwcf.learners.teacher.soft_rows import SoftRows

ROUND = np.array([1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8])  # edges are these times a power of ten
# Stakes tried within the rows' range, and above it. Each takes a search.
TRIED_WITHIN, TRIED_ABOVE = 6, 3
# At the largest stake tried, all prices together are this share of the cost of answering untested.
TRIVIAL = 2e-4
NEIGHBOURS = 0.2  # a stake's cost is estimated from this share of the rows, nearest in stake
BAND_CHARGE = 3e-3  # one more band must save this share of the total cost
UNSEEN_MISSES = 2  # mistakes charged to a policy that skips tests: see `cost_lines`
UNSEEN_TAIL = 0.25  # we assume this share of the money at stake lies above the largest stake seen


class CostLines(NamedTuple):
    """Each row's part of a policy's total cost, as `fixed + slope * stake`."""

    fixed: Array  # (n,)
    slope: Array  # (n,)


def cost_lines(
    policies: list[Policy], tried: list[float], rows: SoftRows, people: int, terms: Terms
) -> list[CostLines]:
    """Returns each policy's cost for each row, as a linear function of the stake.

    `policies` were planned for the stakes `tried`, so the last is that for the largest stake. One
    that skips a test which the last buys may show no mistake only because it was learned from few
    `people`, and at a large stake that would be costly. So it is charged for `UNSEEN_MISSES` more
    mistakes among that many people.
    """
    assert terms.stake
    pairs, shares = zip(policies, tried, strict=True), rows.mass.sum(1)
    outcomes, lines = [replay(policy, terms.at(stake), rows.x) for policy, stake in pairs], []
    following, constant = _parts(terms)
    for outcome in outcomes:
        skips = (outcomes[-1].bought & ~outcome.bought).any()
        unseen = skips * UNSEEN_MISSES / people * following.dearest * shares
        slope = following.incurred(rows.mass, outcome.proba, outcome.label) + unseen
        fixed = constant.incurred(rows.mass, outcome.proba, outcome.label)
        paid = shares * (outcome.spent + terms.wait_cost * outcome.waits)
        lines.append(CostLines(paid + fixed, slope / terms.stake.usual))
    return lines


def _parts(terms: Terms) -> tuple[Loss, Loss]:
    """Splits the loss into the part that is proportional to the stake, and the constant rest.

    Both are stated at the usual stake.
    """
    assert terms.stake
    return terms.loss.scaled(terms.stake.follows), terms.loss.scaled(1 - terms.stake.follows)


def median_of_the_money(stakes: Array, weights: Array) -> float:
    """Returns the stake-weighted median of `stakes`, rounded to one significant digit.

    Half of the summed stakes, with the rows' `weights`, lie below it. A method is first fitted at
    the error costs of this stake.
    """
    order = np.argsort(stakes)
    money = np.cumsum((stakes * weights)[order])
    return float(f"{stakes[order][money.searchsorted(money[-1] / 2)]:.1g}")


def stakes_to_try(rows: SoftRows, terms: Terms) -> list[float]:
    """Returns the stakes to plan a policy for, rising from where no test pays to where all do.

    The stake is the column that error costs are proportional to. The top of the range follows from
    the prices, so a claim far above any in training is still checked.
    """
    assert terms.stake
    prior, (following, constant) = rows.mass.sum(0), _parts(terms)
    slopes = following.blind_costs(prior) / terms.stake.usual  # of each answer's expected cost
    fixed = constant.blind_costs(prior)
    amounts = np.r_[terms.prices + terms.members @ terms.fees, terms.wait_cost, fixed]
    if not slopes.any() or not amounts.any():  # then the stake changes no decision
        return [terms.stake.usual]
    stakes = np.sort(terms.stakes(rows.x))
    low = max(amounts[amounts > 0].min() / slopes.max() / 2, np.quantile(stakes, 0.02))
    high = max(low, stakes[-FEW_ROWS:][0])
    top = (terms.full_price + terms.wait_cost + fixed.max()) / TRIVIAL / slopes[slopes > 0].min()
    tried = np.r_[
        _doubling(low, high, slopes.max(), TRIED_WITHIN),
        _doubling(high, top, slopes.max(), TRIED_ABOVE)[1:] if top > high else [],
    ]
    return np.unique(tried).tolist()


def _doubling(low: float, high: float, slope: float, most: int) -> Array:
    """Returns a geometric series of stakes that covers `low` to `high`.

    Each is twice the last, or a higher power of two if that would take over `most` steps.

    `slope` is the error cost per unit of stake, and each stake times it is a power of two. A mean
    budget tries many scales of the error costs, and on this grid they ask for the same policies,
    which are cached.
    """
    first, last = np.log2([low * slope, high * slope])
    step = max(1, np.ceil((last - first) / most))
    return 2 ** (step * np.arange(np.floor(first / step), np.ceil(last / step) + 1)) / slope


def cheapest_bands(
    tried: list[float], lines: list[CostLines], rows: SoftRows, terms: Terms
) -> tuple[Array, list[int]]:
    """Divides the stakes into bands, and gives each the policy that is cheapest there.

    Returns the round, ascending edges, and for each band the index of its stake in `tried`. Dynamic
    programming finds them, with a charge for each further band.
    """
    stakes, shares = terms.stakes(rows.x).clip(0), rows.mass.sum(1)
    edges = np.array(
        [float(f"{own:.2g}") for own in np.outer(10.0 ** np.arange(-9, 15), ROUND).flat]
    )
    edges = edges[(max(tried[0], np.quantile(stakes, 0.01)) <= edges) & (edges < tried[-1])]
    cells, count = edges.searchsorted(stakes), len(edges) + 1
    cell_shares, money = (np.bincount(cells, own, count) for own in (shares, shares * stakes))
    typical = np.divide(money, cell_shares, out=np.r_[edges, tried[-1]], where=cell_shares > 0)
    a_case = _cost_of_a_case(typical, lines, stakes, shares)
    charge = BAND_CHARGE * cell_shares @ a_case.min(1) + 1e-12
    # A range of stakes with no rows gets a tiny weight, so that an edge within it still goes where
    # the costs cross.
    weights = cell_shares + 1e-6 / len(stakes)
    if (above := np.arange(count) > cells.max()).any():
        weights[above] = UNSEEN_TAIL * money.sum() / above.sum() / typical[above]
    path = _cheapest_rising_path(weights[:, None] * a_case, charge)
    return edges[np.diff(path) > 0], sorted(set(path))


def _cost_of_a_case(typical: Array, lines: list[CostLines], stakes: Array, shares: Array) -> Array:
    """Returns (typical, policies) each policy's mean cost for a case at each `typical` stake.

    It averages the cost `lines` of the rows whose own `stakes` are nearest, by their weights
    `shares`.
    """
    order, size = np.argsort(stakes, stable=True), int(np.ceil(NEIGHBOURS * len(stakes)))
    starts = (stakes[order].searchsorted(typical) - size // 2).clip(0, len(stakes) - size)

    def near(values: Array) -> Array:
        sums = np.r_[0, values[order].cumsum()]
        return sums[starts + size] - sums[starts]

    totals = np.column_stack([near(own.fixed) + typical * near(own.slope) for own in lines])
    return totals / near(shares)[:, None]


def _cheapest_rising_path(costs: Array, charge: float) -> list[int]:
    """Picks a column for each row of `costs`, with the least total (the Viterbi algorithm).

    The column may never decrease from one row to the next, and each change costs `charge`.
    """
    columns = np.arange(costs.shape[1])
    switching = np.where(columns[:, None] > columns, np.inf, charge * (columns[:, None] < columns))
    totals, came_from = costs[0], []
    for row in costs[1:]:
        came_from.append((totals[:, None] + switching).argmin(0))
        totals = (totals[:, None] + switching).min(0) + row
    path = [int(totals.argmin())]
    for before in reversed(came_from):
        path.insert(0, int(before[path[0]]))
    return path
