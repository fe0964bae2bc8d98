"""Forward selection: growing a set of features by the one that lowers its cost most."""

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
