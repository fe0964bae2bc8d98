"""Turns a user's YAML decision tree into a plan, with placeholders for the branches to learn."""

from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from cwcf.core.conditions import ANY
from cwcf.errors import InputError, note, suggest
from cwcf.files.pricing.comparisons import Comparison, find_feature, read_condition
from cwcf.files.tables.levels import Levels
from cwcf.files.tables.names import fold
from cwcf.plans.plan import Plan
from cwcf.plans.steps import Answer, Branch, Order, Step, following, order_of
from cwcf.plans.wording import Wording
from cwcf.plans.written.nodes import DEEPEST, Node, Source

LEARN = "learn"
UNDECIDED = -1  # the label of an answer that is still to be found


class Fork(NamedTuple):
    """The `then` or the `else` of a written `if`, kept so that we can warn if no row takes it."""

    start: Step
    end: Step
    key: str  # "then" or "else"
    where: str


@dataclass(frozen=True, eq=False)
class Draft:
    """A user's YAML decision tree as a plan, before it is fitted to rows.

    Its answers have no probabilities yet. A branch that is left for cwcf to learn is "open", and
    its answer is a placeholder with no label.
    """

    plan: Plan
    open: dict[Answer, bool]  # each open branch, and whether it says `learn` explicitly
    places: dict[Order, str]  # the line that each order comes from
    forks: list[Fork]

    @property
    def has_learn(self) -> bool:
        return any(self.open.values())


def drafted(source: Source, wording: Wording, classes: int) -> Draft:
    """Turns a parsed YAML decision tree into an unfitted plan, and checks its names and values.

    `wording` has the table's features and answers, and `classes` is the number of classes. An
    `InputError` names the line at fault.
    """
    drafter = _Drafter(wording, classes)
    plan, depths = Plan(drafter.step(source.root)), dict[Step, int]()
    for step in reversed(plan.steps):
        deepest = max(map(depths.__getitem__, following(step)), default=0)
        depths[step] = deepest + isinstance(step, Branch)
    if depths[plan.start] > DEEPEST:
        raise source.root.error(f"a path makes more than {DEEPEST} comparisons. Use fewer.")
    return Draft(plan, drafter.open, drafter.places, drafter.forks)


@dataclass
class _Drafter:
    wording: Wording
    classes: int
    open: dict[Answer, bool] = field(default_factory=dict)
    places: dict[Order, str] = field(default_factory=dict)
    forks: list[Fork] = field(default_factory=list)
    done: dict[Node, Step] = field(default_factory=dict)

    def step(self, node: Node) -> Step:
        if node not in self.done:
            if isinstance(node.value, list):
                raise node.error("a step is not a list. Remove the dash or the brackets.")
            is_text = isinstance(node.value, str)
            self.done[node] = self._ending(node) if is_text else self._mapping(node)
        return self.done[node]

    def _undecided(self, label: int = UNDECIDED) -> Answer:
        return Answer(label, (1 / self.classes,) * self.classes)

    def _open(self, is_stated: bool) -> Answer:
        self.open[end := self._undecided()] = is_stated
        return end

    def _ending(self, node: Node) -> Answer:
        if fold(node.value) != LEARN:
            return self._answer(node)
        if Levels(self.wording.answers).find(LEARN) is not None:
            note(f"{node.where}: this branch is grown. For the class, write `answer: {LEARN}`.")
        return self._open(is_stated=True)

    def _answer(self, node: Node) -> Answer:
        text, answers = _text(node, "an answer, a nested step or `learn`"), self.wording.answers
        if (label := Levels(answers).find(text)) is None:
            raise node.error(
                f"{text!r} is not an answer. {suggest(text, [*answers, LEARN])} For one that is"
                " not a class, give the error costs a column of that name."
            )
        return self._undecided(label)

    def _mapping(self, node: Node) -> Step:
        assert isinstance(keys := node.value, dict)
        ordered = self._features(keys["order"]) if "order" in keys else []
        if "answer" in keys:
            _check_keys(node, keys, "answer", [], ["order"])
            step: Step = self._answer(keys["answer"])
        elif "if" in keys:
            _check_keys(node, keys, "if", ["then", "else"], ["order", "unavailable"])
            step = self._condition(keys)
        elif "order" in keys:
            _check_keys(node, keys, "order", ["then"], ["unavailable"])
            step = self.step(keys["then"])
            for feature in ordered[::-1] if "unavailable" in keys else []:
                absent = self.step(keys["unavailable"])
                step = Branch(feature, ((ANY, step),), absent, self._undecided())
        else:
            raise node.error("this step has no `if`, `order` or `answer`. Add one.")
        return self._order(ordered, step, keys["order"]) if ordered else step

    def _order(self, features: list[int], then: Step, node: Node) -> Order:
        self.places[order := order_of(set(features), then)] = node.where
        return order

    def _features(self, node: Node) -> list[int]:
        features, schema, words = [], self.wording.schema, self.wording.own_words
        for item in node.value if isinstance(node.value, list) else [node]:
            text = _text(item, "the tests, as in [a, b]")
            is_one = find_feature(text, schema, words) is not None
            for name in [text] if is_one else map(str.strip, text.split(",")):
                if (place := find_feature(name, schema, words)) is None:
                    raise item.error(f"{name!r} is not a feature. {suggest(name, schema.features)}")
                features.append(place)
        return features

    def _condition(self, keys: dict[str, Node]) -> Step:
        node, wording = keys["if"], self.wording
        text = _text(node, "a condition, such as `age > 55`")
        try:
            alternatives = read_condition(text, wording.schema, wording.own_words)
        except InputError as error:
            raise node.error(str(error)) from None
        then, else_ = self.step(keys["then"]), self.step(keys["else"])
        absent = self.step(keys["unavailable"]) if "unavailable" in keys else self._open(False)
        start = self._in_turn(alternatives, node, then, else_, absent)
        self.forks += [
            Fork(start, self.step(keys[key]), key, node.where) for key in ("then", "else")
        ]
        return start

    def _in_turn(
        self,
        alternatives: list[list[Comparison]],
        node: Node,
        then: Step,
        else_: Step,
        absent: Step,
    ) -> Step:
        """Returns the steps for a written condition, which test its comparisons from left to right.

        `alternatives` are joined by `or`, and the comparisons within each by `and`. A case goes to
        `then` or `else_` as soon as the result is certain, and orders no further test.

        A comparison on an unavailable test leaves the others to settle it: a false one settles an
        `and`, and a true one an `or`. Only if they do not does the case go to `absent`.
        """

        @cache
        def at(alternative: int, place: int, is_unsure: bool, was_unsure: bool) -> Step:
            """Returns the step for comparison number `place` of this alternative.

            `is_unsure` says that a test of this alternative was unavailable. `was_unsure` says that
            an earlier alternative was left unsettled.
            """
            if alternative == len(alternatives):
                return absent if was_unsure else else_
            # After two doubts, neither result of a further test in this alternative would matter.
            if place == len(alternatives[alternative]) or (is_unsure and was_unsure):
                return at(alternative + 1, 0, False, True) if is_unsure else then
            feature, values = alternatives[alternative][place]
            holds = at(alternative, place + 1, is_unsure, was_unsure)
            fails = at(alternative + 1, 0, False, was_unsure)
            unknown = at(alternative, place + 1, True, was_unsure)
            cases = ((values, holds), (ANY, fails)) if values else ((ANY, fails),)
            return self._order([feature], Branch(feature, cases, unknown, self._undecided()), node)

        return at(0, 0, False, False)


def _text(node: Node, wanted: str) -> str:
    if not isinstance(node.value, str) or not node.value:
        found = "nothing" if node.value == "" else "a list or a step"
        raise node.error(f"{found} stands here. Give {wanted}.")
    return node.value


def _check_keys(
    node: Node, keys: dict[str, Node], kind: str, needed: list[str], optional: list[str]
) -> None:
    for key in (key for key in keys if key not in (kind, *needed, *optional)):
        cure = "Add its `if`" if key == "else" and kind == "order" else "Remove it"
        raise keys[key].error(
            f"a step with `{kind}` has no `{key}`. {cure}, or indent it as meant."
        )
    for key in (key for key in needed if key not in keys):
        raise keys[kind].error(
            f"this `{kind}` has no `{key}`. Add one, indented like the `{kind}`: an answer, a"
            f" nested step, or `{key}: {LEARN}` to have cwcf grow it."
        )
