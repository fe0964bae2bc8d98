"""Random answers and corrections of one case, each checked against the limits."""

from dataclasses import dataclass, field

import pytest

import cwcf
import ward

VALUES = {
    ward.FEVER: ["39", "38.5", "38", "40", "39.5", "37"],
    ward.PAIN: ward.PAINS,
    ward.SMOKER: ["0", "1"],
    ward.SEEN: ["2024-01-20", "2024-03-01"],
    **{name: ["0.5", "1.2", "2.5", "<2"] for name in (ward.IRON, ward.SUGAR, ward.SCAN)},
}
VALUES |= {"fever": VALUES[ward.FEVER], "scan": VALUES[ward.SCAN]}  # as in `ward.written`
VALUES |= {name: ["-1", "0.5", "2"] for name in ("a", "b", "c", "idle")} | {"ward": ["x", "y"]}
# The first leads to the edge of both limits, and the next two to results that are still out.
OPENINGS = [
    [{ward.FEVER: "39"}, {ward.SMOKER: "1"}, {ward.IRON: None}, {ward.SCAN: "2.5"}],
    [
        {ward.FEVER: "39"},
        {ward.SMOKER: "0"},
        {ward.PAIN: "it's"},
        {ward.IRON: "2.5", ward.SUGAR: "Pending"},
    ],
    [{ward.FEVER: "39"}, {ward.SMOKER: "1"}, {ward.IRON: None}, {ward.SCAN: "Pending"}],
    [],
]


def apply(case, action, values):
    """A value of None cannot be had."""
    if action == "answer":
        case.ask_all()
    for name, value in values.items():
        if action == "remove":
            case.remove(name)
        elif value != "Pending":
            (case.tell if name in case.pending or action == "answer" else case.correct)(name, value)
        elif name not in case.pending:
            case.mark_pending(name)


@dataclass
class Walk:
    model: cwcf.Model
    opening: list  # answers to give before the random ones
    files: list = field(default_factory=list)  # the case after each step, as a page would save it

    def case(self):
        return self.model.open_case(self.files[-1] if self.files else {})

    def draw(self, random):
        """An action and its values, or None."""
        if len(self.files) < len(self.opening):
            return "answer", self.opening[len(self.files)]
        case = self.case()
        entered, asked = [*case.bought, *case.unavailable, *case.pending], case.ask_all()

        def value(name, may_be_pending):
            others = [None, "Pending" if may_be_pending else None]
            return (
                random.choice(others)
                if random.random() < 0.35
                else random.choice(VALUES[name]).item()
            )

        if asked and (not entered or random.random() < 0.65):
            return "answer", {name: value(name, name in case.pending) for name in asked}
        if not entered:
            return None
        name = entered[-1 - int(len(entered) * random.random() ** 2)]
        return "remove" if random.random() < 0.25 else "correct", {name: value(name, True)}

    def take(self, action, values):
        """Takes the step, or returns the words with which it is refused."""
        before, after, terms = self.case(), self.case(), self.model.terms
        try:
            apply(after, action, values)
        except cwcf.InputError as error:
            assert action == "correct" and str(error) == before.cannot_order[next(iter(values))]
            return str(error)
        self.files.append(after.to_dict())
        after = self.case()
        given = [name for name, own in values.items() if own not in (None, "Pending")]
        first_back = [f for f in given if self.is_delayed(f) and f not in before.waited]
        assert 0 <= after.waits - before.waits <= len(first_back) * (action != "remove")
        assert after.spent == pytest.approx(self.bill(after.bought))
        # Only a result that has really come, or an order that is out already, may pass a limit.
        is_new_order = action == "answer" or (
            action == "correct" and values.keys() <= set(before.unavailable) and not given
        )
        if is_new_order and not before.passed_limits and not before.set_aside:
            assert not after.passed_limits
        is_over = after.spent > terms.budget + 1e-9 or after.waits > terms.max_waits
        assert after.passed_limits or not is_over
        awaited, rounds = set(after.pending) - set(after.set_aside), after.rounds
        if new := set(after.ask_all()) - awaited:
            most = max(terms.budget, after.spent)  # past the budget, only what is free
            assert self.bill([*after.bought, *awaited, *new]) <= most + 1e-9
            is_new_trip = after.rounds != rounds and any(map(self.is_delayed, new))
            assert not is_new_trip or after.waits < terms.max_waits
        return None

    def is_delayed(self, name):
        return self.model.features.index(name) in self.model.terms.delayed

    def bill(self, names):
        return self.model.terms.bill(self.model.mask(list(names))).item()
