"""The planner of a user's own decision tree: it checks the limits, and learns missing branches."""

import warnings
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import replay
from cwcf.core.planner import Planner
from cwcf.core.terms import Terms
from cwcf.errors import CwcfWarning, note
from cwcf.files.pricing.own_words import OwnWords
from cwcf.files.tables.schema import Schema
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.written.growing import Ground
from cwcf.learners.written.policy import WrittenProtocol
from cwcf.learners.written.rare_paths import on_common_paths
from cwcf.plans.plan import Plan
from cwcf.plans.steps import Answer, Branch, Step, following
from cwcf.plans.wording import Wording
from cwcf.plans.written.draft import UNDECIDED, Draft, drafted
from cwcf.plans.written.paths import checked_paths


@dataclass(frozen=True, eq=False)
class WrittenPlanner(Planner):
    STORED_AS: ClassVar[str] = "written_planner"

    text: str
    names: dict[str, Any]  # what it takes to read the text: the schema, the answers, own words
    rows: SoftRows  # real ones, from which each answer gets its probabilities
    persons: Array  # (n,): whose row each is
    ground: Ground | None = None  # None if no branch is open

    @staticmethod
    def of(text: str, wording: Wording, rows: SoftRows, persons: Array) -> "WrittenPlanner":
        names = {
            "schema": wording.schema.to_json(),
            "answers": [wording.answer(at) for at in range(len(wording.answers))],
            "words": [
                [own.label, own.unit, list(map(list, own.levels.items()))]
                for own in wording.own_words
            ],
        }
        return WrittenPlanner(text, names, rows, persons)

    @cached_property
    def _wording(self) -> Wording:
        words = [
            OwnWords(label, unit, "", dict(levels)) for label, unit, levels in self.names["words"]
        ]
        return Wording(Schema.from_json(self.names["schema"]), self.names["answers"], words)

    @cached_property
    def draft(self) -> Draft:
        from cwcf.plans.written.source import read_protocol  # a frozen model needs no YAML reader

        with warnings.catch_warnings(action="ignore", category=CwcfWarning):  # the fit showed them
            return drafted(read_protocol(self.text), self._wording, self.rows.mass.shape[1])

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out the draft, whose chain of steps can be too deep to pickle."""
        return {own.name: getattr(self, own.name) for own in fields(self)}

    @property
    def example_rows(self) -> Array:
        return self.rows.x

    def plan(self, terms: Terms) -> WrittenProtocol:
        draft, branches = self.draft, dict[Step, Step]()
        ways = checked_paths(draft, self._wording, terms)
        reaching = self.ground.reaching(draft.plan, ways, self.rows.x) if self.ground else {}
        for end, is_stated in draft.open.items():
            if self.ground and end in reaching:
                branches[end] = self.ground.grown(reaching[end], ways[end], is_stated) or end
        whole = draft.plan.changed(lambda step: branches.get(step, step))
        grown = {step for end in draft.open for step in Plan(branches.get(end, end)).steps}
        figures = self._figures(whole, terms, grown)
        plan = whole.changed(lambda step: figures.get(step, step))
        # The two plans have the same shape, so their steps pair up.
        pairs = zip(whole.steps, plan.steps, strict=True)
        return WrittenProtocol.of(plan, terms, {new for old, new in pairs if old in grown})

    def _figures(self, plan: Plan, terms: Terms, grown: set[Step]) -> dict[Step, Answer]:
        """Maps each answer of `plan` to a copy with its share of the real rows.

        An answer that the user wrote also gets its probabilities, while a learned one, in `grown`,
        keeps its own. For privacy, a step that only paths of under five people reach has no share,
        and takes the probabilities of the step before.
        """
        reached, mass = rows_by_step(plan, terms, self.rows.x), self.rows.mass
        rows = on_common_paths(reached, self.persons)
        before, found = {plan.start: mass.sum(0) / mass.sum()}, dict[Step, Answer]()
        for step in plan.steps:
            here, proba = rows.get(step, np.zeros(0, int)), before[step]
            share = None if step in reached else 0.0
            if len(here):
                share = float(mass[here].sum() / mass.sum())
                # Smoothed by one row like those of the step before.
                if isinstance(step, Branch | Answer):
                    own = mass[here].sum(0) / mass[here].sum()
                    proba = (len(here) * own + proba) / (len(here) + 1)
            for then in following(step):
                before.setdefault(then, proba)
            if isinstance(end := getattr(step, "so_far", None) or step, Answer):
                if step in grown and end.label != UNDECIDED:
                    found[end] = replace(end, share=share)
                else:
                    label = int(terms.answer(proba)) if end.label == UNDECIDED else end.label
                    found[end] = Answer(label, tuple(proba.tolist()), share)
        return found


def rows_by_step(plan: Plan, terms: Terms, x: Array) -> dict[Step, Array]:
    """Returns the numbers of the full records `x` that pass through each step."""
    values = np.where(replay(plan, terms, x).bought | terms.is_given, x, np.nan)
    visits = plan.visits(values, np.zeros(x.shape, bool), ordering=False)
    return {visit.step: visit.rows for visit in visits}


def note_unused_branches(draft: Draft, terms: Terms, x: Array) -> None:
    """Warns of each written branch that no row takes.

    It probably contradicts a step above it, or has a threshold in the wrong unit.
    """
    reached = rows_by_step(draft.plan, terms, x)
    for start, end, key, where in draft.forks:
        if start in reached and end not in reached:
            note(
                f"{where}: no row takes this step's `{key}`. Check its condition against the steps"
                " above, and its values against the table's units."
            )


PARTS = [WrittenPlanner, WrittenProtocol, Ground]
