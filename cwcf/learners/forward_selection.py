"""Forward selection: growing a set of features by the one that lowers its cost most.

This is for a cost that must be tried set by set, such as that of nearest neighbours. The scorecards
and the running estimate have their own searches, which rank all features at once from the last fit.
"""

from collections.abc import Callable, Iterator


def forward_selection(
    features: list[int], cost: Callable[[list[int]], float], shortlist: int | None = None
) -> Iterator[tuple[list[int], float]]:
    """Yields ever larger sets of `features`, each with its cost. The caller decides when to stop.

    With a `shortlist`, only so many of a step's runners-up are tried again in the next step.
    """
    chosen, left = list[int](), features
    while left:
        costs = {feature: cost([*chosen, feature]) for feature in left}
        best, *others = sorted(left, key=costs.__getitem__)
        chosen = [*chosen, best]
        left = others[:shortlist] if shortlist else [own for own in left if own != best]
        yield chosen, costs[best]
