"""Joins the versions of a user's decision tree that were completed for different error costs.

Each serves a range ("band") of the stake, the column that error costs are proportional to. They
differ only in the branches that were learned.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cache

from cwcf.core.arrays import Array
from cwcf.core.conditions import Values, bands_of
from cwcf.core.terms import Terms
from cwcf.learners.written.policy import WrittenProtocol
from cwcf.plans.plan import Plan
from cwcf.plans.steps import Answer, Branch, Order, Step, following, relinked


def joined_by_stake(
    policies: Sequence[WrittenProtocol], edges: Array, terms: Terms
) -> WrittenProtocol:
    """Returns one protocol, which branches on the stake only where the bands' protocols differ."""
    assert terms.stake
    stake, bands = terms.stake.feature, bands_of(edges, len(policies))
    was_grown = {own.plan.steps[place] for own in policies for place in own.grown}
    grown: set[Step] = set()

    @cache
    def joined(steps: tuple[Step, ...], first: int, has_parted: bool) -> Step:
        """Returns one step for `steps`, which stand at the same point in neighbouring bands.

        `first` is the index of the first of those bands. Where the steps differ, it adds a branch
        on the stake. `has_parted` says that there is such a branch above.
        """
        starts = [
            at for at in range(len(steps)) if not at or _says(steps[at - 1]) != _says(steps[at])
        ]
        if len(starts) > 1:
            cases = []
            for start, end in zip(starts, [*starts[1:], len(steps)], strict=True):
                values = Values(bands[first + start].low, bands[first + end - 1].high)
                cases.append((values, joined(steps[start:end], first + start, True)))
            # The cases of a branch must cover every value.
            cases[0] = Values(high=cases[0][0].high), cases[0][1]
            cases[-1] = Values(low=cases[-1][0].low), cases[-1][1]
            grown.add(step := Branch(stake, tuple(cases), cases[-1][1]))
            return step
        onward = zip(*map(following, steps), strict=True)
        following_ones = iter([joined(own, first, has_parted) for own in onward])
        own = relinked(steps[len(steps) // 2], lambda _: next(following_ones))
        # A band's share counts the cases of all bands, so it is wrong here.
        if isinstance(own, Answer):
            own = replace(own, share=None if has_parted else own.share)
        grown.update([own] * (steps[0] in was_grown))
        return own

    plan = Plan(joined(tuple(own.plan.start for own in policies), 0, False))
    return WrittenProtocol.of(plan, terms, grown)


def _says(step: Step) -> Hashable:
    """Returns a key for what a step does, ignoring its figures and the steps after it."""
    if isinstance(step, Branch):
        return step.feature, tuple(values for values, _ in step.cases)
    assert isinstance(step, Order | Answer)
    return step.items if isinstance(step, Order) else step.label
