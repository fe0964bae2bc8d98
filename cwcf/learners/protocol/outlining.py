"""A decision tree as an outline, in the user's words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from cwcf.plans.orders import Path, Results
from cwcf.plans.outline import Branch, Step, Verdict
from cwcf.plans.wording import Bound

if TYPE_CHECKING:
    from cwcf.learners.protocol.policy import ProtocolTree


class Outliner:
    """`ordering` is False for a panel's tree, whose features are all ordered before it."""

    def __init__(self, tree: "ProtocolTree", ordering: bool, with_shares: bool = True) -> None:
        self.tree, self.ordering, self.with_shares = tree, ordering, with_shares

    def step(self, node: int, path: Path, said: int = 0) -> Step:
        """The subtree at `node`. The first `said` orders of the path stand in earlier steps."""
        tree = self.tree
        if (feature := int(tree.feature[node])) < 0:
            answer, proba = int(tree.answer(node, path.terms)), tree.proba[node]
            right = float(proba[answer]) if answer < len(proba) else None
            share = float(tree.share[node]) if self.with_shares else None
            verdict = Verdict(path.wording.answer(answer), share, right)
            ended = path.ending() if self.ordering else path
            return Step(ended.orders[said:], verdict=verdict)
        path, fallback = self._ordered(node, path), int(tree.children[node, -1])
        if not path.may_have(feature):
            return self.step(fallback, path, said)
        step, so_far = Step(path.orders[said:], feature), len(path.orders)
        before = path.seen.get(feature) or Results(tuple(range(path.wording.choices(feature))))
        other = path.wording.schema.other_level(feature)
        sides = sorted(self._sides(node, path, before), key=lambda side: other in side[1].codes)
        for child, results in sides:
            then = self.step(child, path.seeing(feature, results), so_far)
            step.branches.append(Branch(_words(feature, results, path), then))
        if feature not in path.seen:
            # Where such cases join a branch, its shares are stated there and are not theirs.
            joins = fallback in tree.children[node, :-1]
            outliner = Outliner(tree, self.ordering, self.with_shares and not joins)
            step.unavailable = outliner.step(fallback, path.missing(feature), so_far)
        return step

    def _ordered(self, node: int, path: Path) -> Path:
        wanted = self.tree.order[node].copy()
        wanted[self.tree.feature[node]] = True
        return path.ordering(wanted) if self.ordering else path

    def _sides(self, node: int, path: Path, before: Results) -> Iterator[tuple[int, Results]]:
        """Each node that a result leads to. Looks at one feature in a row become one."""
        tree = self.tree
        feature, (low, high, _) = int(tree.feature[node]), tree.children[node].tolist()
        if low == high:
            sides = [(low, before)]
        elif before.codes:
            codes = np.array(before.codes)
            goes_high = tree.branch(np.full(len(codes), node), codes.astype(float)).astype(bool)
            parts = [(low, codes[~goes_high]), (high, codes[goes_high])]
            sides = [(child, Results(tuple(own.tolist()))) for child, own in parts if len(own)]
        else:
            cut = float(np.clip(tree.threshold[node], before.low, before.high))
            both = [(low, before._replace(high=cut)), (high, before._replace(low=cut))]
            sides = [(child, results) for child, results in both if results.low < results.high]
        for child, results in sides:
            there = path.seeing(feature, results)
            if tree.feature[child] == feature and self._ordered(child, there).orders == path.orders:
                yield from self._sides(child, path, results)
            else:
                yield child, results


def _words(feature: int, results: Results, path: Path) -> str:
    wording = path.wording
    if not results.codes:
        is_any = results == Results()
        return "in hand" if is_any else wording.between(feature, *map(Bound, results[1:]))
    return wording.among(feature, results.codes, comes_last=True)
