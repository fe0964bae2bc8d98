"""A plan of orders, branches and answers as YAML, for a person to edit and to fit again."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import yaml

from cwcf.core.conditions import ANY, Values
from cwcf.core.panels import rounds_of
from cwcf.core.terms import Terms
from cwcf.errors import InputError
from cwcf.files.pricing.comparisons import write_comparisons
from cwcf.files.tables.names import fold
from cwcf.plans.outlining import verdict
from cwcf.plans.plan import Plan
from cwcf.plans.steps import Answer, Branch, Order, Step, following, order_of
from cwcf.plans.wording import Wording
from cwcf.plans.written.draft import LEARN

HOW_TO_EDIT = (
    "# Round a threshold, or put an answer or `learn` in place of a branch. Then give this\n"
    "# file to `cwcf fit` as --protocol, with the same table and terms."
)


def as_yaml(plan: Plan, wording: Wording, terms: Terms, about: str) -> str:
    """Returns a decision tree as YAML that a user can edit and fit again.

    `read_protocol` reads it back as a plan with the same answers and bills. `about` becomes a
    comment at the top. A plan that adds up points or estimates a number raises `InputError`.
    """
    if not all(isinstance(step, Order | Branch | Answer) for step in plan.steps):
        raise InputError(
            "A written protocol has tests, branches and answers, and this model works with points"
            " or estimates a number. For a protocol to edit, fit classes with --method protocol."
        )
    plan = plan.changed(lambda step: _in_rounds(step, terms))
    uses = Counter(then for step in plan.steps for then in following(step))
    writer = _Writer(wording, {step for step, count in uses.items() if count > 1})
    heading = [f"# {line}" for line in _printable(about).splitlines()]
    return "\n".join([*heading, HOW_TO_EDIT, *writer.body(plan.start, frozenset()), ""])


def _in_rounds(step: Step, terms: Terms) -> Step:
    """Splits a fixed panel's order into one order for each round, with the delayed tests last.

    This is needed because an `order` in YAML sends out all that it can at once. Any other step is
    returned unchanged.
    """
    if not isinstance(step, Order) or not step.delayed_last:
        return step
    panel = terms.mask([item.feature for item in step.items])
    then = step.then
    for ordered in reversed([*rounds_of(panel, terms)]):
        then = order_of(np.flatnonzero(ordered), then)
    return then


@dataclass
class _Writer:
    wording: Wording
    shared: set[Step]  # written once with an anchor, and then as aliases
    anchors: dict[Step, str] = field(default_factory=dict)

    def entry(self, key: str, step: Step, seen: frozenset[int]) -> list[str]:
        """Returns the YAML lines of `key: step`, with an anchor or alias if the step is shared.

        `seen` are the features that earlier branches have shown to be available.
        """
        if isinstance(step, Answer) and fold(self.wording.answer(step.label)) != LEARN:
            return self._answer(key, step)
        if step in self.anchors:
            return [f"{key}: *{self.anchors[step]}"]
        if step not in self.shared:
            return _nested(f"{key}:", self.body(step, seen))
        anchor = self.anchors[step] = f"step{len(self.anchors) + 1}"
        return _nested(f"{key}: &{anchor}", self.body(step, frozenset()))

    def _answer(self, key: str, step: Answer) -> list[str]:
        found = verdict(step, self.wording)
        return [f"{key}: {_scalar(found.answer)}" + f"  # {found.figures}" * bool(found.figures)]

    def body(self, step: Step, seen: frozenset[int]) -> list[str]:
        if isinstance(step, Answer):
            return self._answer("answer", step)
        if isinstance(step, Branch):
            return self._branch(step, seen)
        assert isinstance(step, Order)
        features, then = [item.feature for item in step.items], step.then
        while (
            isinstance(then, Order) and then not in self.shared and {*then.items} <= {*step.items}
        ):
            then = then.then
        if not isinstance(then, Branch) or then in self.shared:
            return [self._order(features), *self.entry("then", then, seen)]
        lines = self._branch(then, seen)
        if features == [then.feature]:  # an `if` orders its own test
            return lines
        is_condition = lines[0].startswith("if:")
        return [self._order(features), *(lines if is_condition else _nested("then:", lines))]

    def _order(self, features: list[int]) -> str:
        names = (str(self.wording.schema.features[own]) for own in features)
        return f"order: [{', '.join(_scalar(name, in_list=True) for name in names)}]"

    def _branch(self, step: Branch, seen: frozenset[int]) -> list[str]:
        *cases, (_, last) = self._cases(step)
        within = seen | {step.feature}

        def chain(cases: list[tuple[Values, Step]]) -> list[str]:
            (values, then), *rest = cases
            text = " and ".join(write_comparisons(step.feature, values, self.wording.schema))
            lines = [f"if: {_scalar(text)}", *self.entry("then", then, within)]
            return lines + (
                _nested("else:", chain(rest)) if rest else self.entry("else", last, within)
            )

        if cases:
            lines = chain(cases)
        else:
            lines = [self._order([step.feature]), *self.entry("then", last, within)]
        if step.feature in seen:
            return lines
        return lines + self.entry("unavailable", step.unavailable, seen)

    def _cases(self, step: Branch) -> list[tuple[Values, Step]]:
        """Returns the branch's cases with the catch-all last, since it is written as `else`."""
        schema, cases = self.wording.schema, list(step.cases)
        if levels := schema.levels[step.feature]:
            left, cases = np.arange(len(levels)), []
            for values, then in step.cases:
                cases.append((Values.of(left[values.holds(left)]), then))
                left = left[~values.holds(left)]
            other = schema.other_level(step.feature)  # it has no name, so it must be the `else`
            cases = sorted(
                (own for own in cases if own[0]), key=lambda own: other in (own[0].among or ())
            )
        first_any = next((at for at, own in enumerate(cases) if own[0] == ANY), len(cases))
        return cases[: first_any + 1]


def _nested(heading: str, lines: list[str]) -> list[str]:
    return [heading, *(f"  {line}" for line in lines)]


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _scalar(text: str, in_list: bool = False) -> str:
    """Returns the text as a YAML scalar, quoted only if YAML would otherwise misread it."""
    try:
        line, expected = (f"[{text}]", [text]) if in_list else (text, text)
        if text.isprintable() and yaml.load(f"k: {line}", yaml.BaseLoader) == {"k": expected}:
            return text
    except yaml.YAMLError:
        pass
    if text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return yaml.dump(text, default_style='"', width=np.inf).strip()
