"""The outline: a plan in words, which `as_text` indents and the flowchart draws."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cwcf.core.conditions import Values
from cwcf.core.terms import Terms
from cwcf.plans.orders import WITHIN_LIMITS, Item, Order
from cwcf.plans.steps import Estimate, Lead, ScoredAnswer
from cwcf.plans.wording import Wording, listed, money, percent

RATIONING = (
    "Go down this list, and mark each test that the limits allow together with those marked. Get"
    " the marked ones that are not delayed, or if there is none, order the rest and wait. Start"
    " again with the tests that are left, until none can be marked"
)


class Verdict(NamedTuple):
    """An answer at an end of the outline, with the figures that are shown beside it."""

    answer: str
    share: float | None  # of all cases, those that end here
    right: float | None  # the share of those that is right; None for an answer like "refer"
    interval: str = ""  # of an estimate
    is_repeated: bool = False  # it appears in several places, and `share` covers them all
    estimate: Estimate | None = None  # the end that gives a number, if it is one

    @property
    def figures(self) -> str:
        cases = "of cases" + " in all" * self.is_repeated
        parts = zip((self.share, self.right), (cases, "right"), strict=True)
        shares = (f"{percent(share)} {what}" for share, what in parts if share is not None)
        return ", ".join(filter(None, [self.interval, *shares]))


class Branch(NamedTuple):
    result: str  # such as "above 0.006"
    step: "Step"
    leads: Sequence[Lead] = ()  # for a branch on the totals, its condition
    label: int | None = None  # instead, for a branch that `Scoring.end` decides, its answer


class Table(NamedTuple):
    """One feature's table in a scorecard: the points for each result, as texts such as "+3".

    With two classes, only the second gets any points.
    """

    feature: int | None  # None for the points that every case starts with
    bands: list[tuple[str, tuple[str, ...]]]  # a result in words, and its points
    otherwise: tuple[str, ...] | None  # for a case that has no result
    values: Sequence[Values] = ()  # those of each band
    per_unit: float = 0.0  # if not 0, a value's points are the value times this


class Scoring(NamedTuple):
    """The points that a step adds, and how their totals lead to an answer."""

    classes: int
    tables: Sequence[Table]
    instructions: Sequence[str] = ()  # how the totals give the answer
    amounts: Sequence[str] = ()  # the lines of a table that the instructions refer to
    end: ScoredAnswer | None = None  # if the answer is the one of least expected cost
    head_starts: tuple[str, ...] = ()  # the points that the instructions add for each class
    sums: str = ""  # what the points are added up for, in words
    advice: tuple[str, ...] = ()  # for a person who works it on paper


@dataclass(eq=False)
class Step:
    """One step of the outline: some orders, then a branch, some points to add, or an answer."""

    orders: Sequence[Order]
    feature: int | None = None
    branches: list[Branch] = field(default_factory=list)  # by that feature, or else by the totals
    unavailable: "Step | None" = None  # None if the feature is known to be in hand
    verdict: Verdict | None = None
    scoring: Scoring | None = None
    otherwise: "Step | None" = None  # after `scoring`, for totals that no branch takes
    is_part: bool = False  # several steps lead to it, so it is written once and jumped to

    @property
    def following(self) -> list["Step"]:
        onward = [*(branch.step for branch in self.branches), self.unavailable, self.otherwise]
        return list(filter(None, onward))

    def walk(self) -> Iterator["Step"]:
        """Yields this step and all the steps that follow it, each once."""
        seen, left = set[Step](), [self]
        while left:
            if (step := left.pop()) not in seen:
                seen.add(step)
                left += reversed(step.following)
                yield step


def item_text(item: Item, wording: Wording, price: float | None = None) -> str:
    """Returns a text such as "pregnant (1) only if sex is female"."""
    priced = "" if price is None else f" ({money(price)})"
    when = f" only if {' and '.join(item.conditions)}" if item.conditions else ""
    return f"{wording.name(item.feature)}{priced}{when}"


def order_lines(order: Order, wording: Wording, terms: Terms) -> list[str]:
    """Returns an order as one line, or as a heading and a list if its tests have conditions."""
    plain = [] if order.rationed else [item for item in order.items if not item.conditions]
    verb, wait = ("Order", ", and wait") if order.waits else ("Get", "")
    if order.rationed:
        heading = f"{RATIONING}:"
    elif len(order.items) == 1 and not plain:
        [item] = order.items
        price = terms.prices[item.feature] if item.optional else order.price
        fee = " and any fee" * bool(item.optional and terms.members[item.feature] @ terms.fees)
        return [f"{verb} {item_text(item, wording)} (price {money(price)}{fee}{wait})"]
    elif len(plain) == len(order.items):
        names = wording.names(item.feature for item in plain) + " together" * (len(plain) > 1)
        return [f"{verb} {names} (price {money(order.price)}{wait})"]
    else:
        heading = f"{verb} together ({price_text(order)}{wait}):"
    items = (item_text(item, wording, terms.prices[item.feature]) for item in order.items)
    return [heading, *(f"    - {text}" for text in items)]


def price_text(order: Order) -> str:
    some = [item.optional for item in order.items]
    if all(some):
        return "each at its price"
    return f"price {money(order.price)}{', and more for those that only some get' * any(some)}"


def rule_notes(orders: Sequence[Order], wording: Wording, terms: Terms) -> list[str]:
    """Returns notes for the reader on the shared fees, limits and mandatory tests of `orders`."""
    items, notes = [item for order in orders for item in order.items], []
    used = terms.mask([item.feature for item in items])
    limited = any(order.rationed for order in orders)
    limited |= any(WITHIN_LIMITS in item.conditions for item in items)
    bundled = np.zeros_like(used)
    for bundle in terms.bundles.T.astype(bool):
        if (bundle & used).any() and bundle.sum() > 1:
            bundled |= bundle
            notes.append(
                f"One fee buys all of {wording.names(np.flatnonzero(bundle).tolist())}. Asking for"
                " one is asking for all, but a delayed one comes only with an order that waits."
            )
    if delayed := np.flatnonzero(terms.is_delayed & (bundled | used & limited)).tolist():
        notes.append(f"Delayed: {wording.names(delayed)}.")
    if limited and terms.budget < np.inf:
        notes.append(
            f"Limit: the bill stays within {money(terms.budget)}, counting the mandatory tests"
            " that may still come."
        )
    if limited and terms.delayed and terms.max_waits < np.inf:
        times = "once" if terms.max_waits == 1 else f"{terms.max_waits:g} times"
        notes.append(f"Limit: a case waits for results at most {times}.")
    if billed := np.flatnonzero(terms.is_billed_anyway & (used | bundled)).tolist():
        notes.append(f"Billed even if there is no result: {wording.names(billed)}.")
    if terms.mandatory:
        notes.append(f"Mandatory where they apply: {wording.names(terms.mandatory)}.")
    for feature in np.flatnonzero(bundled | used & bool(terms.mandatory)).tolist():
        needs = [wording.requirement(*own[1:]) for own in terms.requires if own[0] == feature]
        if needs:
            notes.append(f"{wording.name(feature)} applies only if {listed(needs)}.")
    return notes


def unavailable_text(feature: int, wording: Wording, word: str) -> str:
    """Returns the label of the branch for when `feature` is unavailable.

    It is `word`, such as "cannot be had". A category that the model does not list takes that branch
    too, unless the feature has a catch-all level. The label then adds "or is none of these".
    """
    schema = wording.schema
    is_closed = schema.levels[feature] and schema.other_level(feature) is None
    return f"{word}, or is none of these" if is_closed else word


def scoring_lines(scoring: Scoring, wording: Wording, is_first: bool) -> Iterator[str]:
    if is_first:
        rule = "An unavailable or unlisted result gives none."
        has_lines = any(own.otherwise and own.bands for own in scoring.tables)
        yield f"Add up the points for {scoring.sums}." + f" {rule}" * (not has_lines)
    elif scoring.tables:
        yield "Add to the points so far."
    for feature, bands, otherwise, *_ in scoring.tables:
        if feature is not None:
            yield f"    {wording.name(feature)}"
            absent = [(unavailable_text(feature, wording, "unavailable"), otherwise)]
            for words, points in [*bands, *absent]:
                yield from [f"        {words}: {', '.join(points)}"] if points else []
        elif otherwise:
            yield f"    to start with: {', '.join(otherwise)}"
    yield from scoring.instructions


def as_text(start: Step, wording: Wording, terms: Terms, brief: bool = False) -> str:
    """Returns the outline from `start` as indented text: the main tree, its rules, then parts.

    A part is a subtree that is written once under a number, and reached by "go to part 2". `brief`
    leaves out the parts for unavailable tests, and a scorecard's lookup table of expected costs.
    """
    # The rest of its heading, its start, whether it is a main part.
    parts: list[tuple[str, Step, bool]] = []

    def lines(step: Step, is_main: bool, has_points: bool = False) -> Iterator[str]:
        for order in step.orders:
            yield from order_lines(order, wording, terms)
        if step.verdict:
            figures = step.verdict.figures
            yield f"Answer {step.verdict.answer}{f' ({figures})' * bool(figures)}"
            return
        ways = [(branch.result, branch.step) for branch in step.branches]
        if step.scoring:
            yield from scoring_lines(step.scoring, wording, not has_points)
            has_points = True
        elif step.feature is not None:
            if step.unavailable:
                absent = unavailable_text(step.feature, wording, "unavailable")
                ways.append((absent, step.unavailable))
            ways = [(f"{wording.name(step.feature)} is {result}", then) for result, then in ways]
        for condition, then in ways:
            if then.is_part or (is_main and then is step.unavailable and not then.verdict):
                if then not in (earlier := [own for _, own, _ in parts]):
                    heading = "" if then.is_part else f", when {condition}"
                    parts.append((heading, then, is_main and then is not step.unavailable))
                yield f"If {condition}: go to part {[*earlier, then].index(then) + 2}"
            elif then.verdict and not then.orders:
                yield f"If {condition}: {next(lines(then, is_main))}"
            else:
                yield f"If {condition}:"
                yield from (f"    {line}" for line in lines(then, is_main, has_points))
        if step.otherwise:
            yield from ["Otherwise go on."] * bool(ways)
            yield from lines(step.otherwise, is_main, has_points)

    orders = [order for step in start.walk() for order in step.orders]
    text = [*lines(start, True), *rule_notes(orders, wording, terms)]
    text += next((step.scoring.advice for step in start.walk() if step.scoring), ())
    if any(step.is_part for step in start.walk()):
        text.append("Ask for a test only once, whichever part calls for it.")
    for number, (heading, step, is_main) in enumerate(parts, 2):  # the list grows meanwhile
        part = ["", f"Part {number}{heading}", *lines(step, is_main)]
        text += part if is_main or not brief else []
    for step in () if brief else start.walk():
        text += ["", *step.scoring.amounts] if step.scoring and step.scoring.amounts else []
    return "\n".join(text)
