"""What `evaluate` and `cross_validate` return."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.core.rows import Rows, effective_rows
from cwcf.evidence import page_tables
from cwcf.evidence.calibration import calibration_lines
from cwcf.evidence.decision_curve import decision_curve
from cwcf.evidence.differences import differences
from cwcf.evidence.figures import DIFFERENCES, Judged
from cwcf.evidence.final_model import about_the_final_model
from cwcf.evidence.intervals import Design
from cwcf.evidence.notes import AS_RECORDED, about_blanks, about_groups
from cwcf.evidence.opening import opening
from cwcf.evidence.pages.templating import render
from cwcf.evidence.questions import Questions
from cwcf.evidence.rivals import EVERYTHING, FINAL, OWN
from cwcf.evidence.subgroups.columns import Subgroups
from cwcf.evidence.subgroups.search import neglected_subgroups
from cwcf.evidence.subgroups.tables import SMALL, subgroup_tables
from cwcf.evidence.text import as_text
from cwcf.files.atomic import write_text
from cwcf.fit.records.audit_log import Weigher
from cwcf.fit.records.blanks import UNAVAILABLE
from cwcf.fit.records.censoring import Weighting
from cwcf.fit.records.reference import has_unasked
from cwcf.runtime.model import Model
from cwcf.runtime.totals import about_totals, error_cost_source, has_total_cost


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    """How a model and its rivals did on the same rows. Print it, or read its parts.

    Attributes
    ----------
    comparison : DataFrame
        A row for the model and each rival: the means for one case, and `difference`, the model's
        total cost less the rival's, with its paired 95% interval from `low` to `high`. With no
        error cost these and `total_cost` are NaN: read `spent_difference` and
        `accuracy_difference`.
    confusion : DataFrame
        Counts, with true classes as rows and answers as columns.
    as_recorded : Evidence or None
        Where rows lack tests that nobody ordered: the same, if tests are as often lacking as in
        these records. That needs no assumption, so it has figures even where this has none.
    """

    model: Model
    rows: Rows
    outcomes: dict[str, Outcome]  # the model's first
    design: Design
    basis: str  # says which rows were judged, and how
    notes: list[str]  # what a reader needs to interpret the figures
    warnings: list[str] = field(default_factory=list)  # how the rows are unlike those of training
    handicapped: list[str] = field(default_factory=list)  # rivals with far fewer training rows
    refitted: bool = False  # the outcomes are those of refits, as the model has seen these rows
    training: Rows | None = None  # the rows of the fit, if they were given
    # By how much the model's means exceed those of each refit, each on its own training rows.
    offsets: dict[str, Array] = field(default_factory=dict)
    # The same for a subgroup. Here the model is on each refit's rows, so equal policies give 0.
    paired_offsets: dict[str, Array] = field(default_factory=dict)
    # As `offsets`, but with both on all rows. The mean is Burman's (1989) estimate of what the
    # model gains over the refits by having learned from more rows.
    corrections: dict[str, Array] = field(default_factory=dict)
    differing: frozenset[str] = frozenset()  # for a subgroup: rivals that differ on the whole table
    questions: Questions = field(default_factory=Questions)
    tests_lack: bool = False  # this is the `as_recorded` of some other evidence

    @cached_property
    def _weigher(self) -> Weigher:
        return Weigher.of(self.model, self.rows)

    @cached_property
    def _weightings(self) -> dict[str, Weighting]:
        return {name: self._weigher.weighting(own) for name, own in self.outcomes.items()}

    @cached_property
    def _references(self) -> dict[str, Weighting]:
        """The rows' weights for measuring each policy's agreement with the user's own model."""
        if not has_unasked(self.rows):
            return self._weightings
        return {name: self._weigher.against_final_model(own) for name, own in self.outcomes.items()}

    @property
    def weights(self) -> dict[str, Array | None]:
        """Each row's weight in the figures of the model and each rival; None where unsupported."""
        return {name: own.weights for name, own in self._weightings.items()}

    @cached_property
    def as_recorded(self) -> Self | None:
        """The same evaluation with blanks read as unavailable, not as tests that nobody ordered.

        That needs no reweighting, so it gives figures even where the records lack too many tests.
        It is None if no test is lacking, if the rows are a log of the model in use, or if the
        user's own model could not be run on some rows.
        """
        lacks = any(own.lacking for own in self._weightings.values())
        if not lacks or self._weigher.log or has_unasked(self.rows):
            return None
        model = replace(self.model, fitted_with=self.model.fitted_with | {"blanks": UNAVAILABLE})
        notes = [*self.notes, *about_blanks(model, self._weightings, as_recorded=True)]
        basis = f"{self.basis}, {AS_RECORDED}"
        unwidened = replace(self, offsets={}, paired_offsets={}, corrections={})
        return replace(unwidened, model=model, basis=basis, notes=notes, tests_lack=True)

    @property
    def _shown(self) -> Self:
        """The evidence to print: this, or `as_recorded` if too many tests lack for any figure."""
        return (self.weights[OWN] is None and self.as_recorded) or self

    def _judged(self, name: str) -> Judged:
        return Judged(
            self.model,
            self._weightings[name].billed(self.outcomes[name], self.model.terms),
            self.rows.y,
            self.rows.weights,
            self._weightings[name],
            self.design,
            self.offsets if name == OWN else {},
            self.outcomes[FINAL].label if FINAL in self.outcomes else None,
            self._references[name],
            name in self.differing,
            self.corrections if name == OWN else {},
        )

    @cached_property
    def confusion(self) -> pd.DataFrame:
        return pd.DataFrame(self._judged(OWN).confusion(), self.model.classes, self.model.answers)

    @property
    def found_by_class(self) -> list[list[int]] | None:
        """For each class: how many of its rows the model got right, and how many rows it has."""
        counts = self.confusion.to_numpy()
        return (
            np.column_stack([counts.diagonal(), counts.sum(1)]).tolist() if counts.any() else None
        )

    @property
    def comparison(self) -> pd.DataFrame:
        found, table = self._figures, {}
        for name, figures in ({OWN: found} | found["rivals"]).items():
            low, high = figures.get("difference_interval") or (None, None)
            table[name] = {key: figures[key] for key in found["intervals"]}
            table[name] |= {"difference": figures.get("difference"), "low": low, "high": high}
            if not has_total_cost(self.model):
                keys = (key for mean, key in DIFFERENCES.items() if mean in found)
                table[name] |= {key: figures.get(key) for key in keys}
        return pd.DataFrame(table, dtype=float).T

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as `--json` prints it. docs/evidence.md lists the keys."""
        return dict(self._figures)

    @cached_property
    def _figures(self) -> dict[str, Any]:
        model, found = self.model, self.figures()
        for name in self._practices:
            found["rivals"][name]["differences"] = self._differences(name)
        notes = about_the_final_model(self.rows, self._references[OWN])
        if EVERYTHING in self.outcomes and (model.promises or model.goal.mean_budget is not None):
            limit = "make no promise" if model.promises else "keep no mean budget"
            aim = ": they minimise total cost alone" * has_total_cost(model)
            notes.append(f"The rivals {limit}{aim}.")
        written = {*self.questions.comparisons.protocols}
        models = {OWN: model} | self.questions.comparisons.models
        written |= {name for name, own in models.items() if own.fitted_with.get("protocol")}
        judged = {name: self._judged(name) for name in [OWN, *self._alternatives]}
        found |= {"tests_lack": self.tests_lack, "neglected": self._neglected()}
        found |= {"decision_curve": decision_curve(judged, written)}
        return found | self._context(notes)

    def _context(self, own_notes: list[str]) -> dict[str, Any]:
        """Returns the entries of `to_dict` that are the same for classes and for a score."""
        model = self.model
        notes = [*self.notes, *self.questions.notes, *about_blanks(model, self._weightings)]
        return {
            "as_recorded": self.as_recorded and self.as_recorded.figures(),
            "today": self._today,
            "by": self._by_subgroup(self.questions.by),
            "sites": self._by_subgroup(self.questions.sites),
            "error_cost_source": error_cost_source(model),
            "method": model.method,
            "basis": self.basis,
            "refitted": self.refitted,
            "notes": [*notes, *about_groups(self.rows), *about_totals(model), *own_notes],
            "warnings": self.warnings,
        }

    def figures(self) -> dict[str, Any]:
        """Returns the metrics of the model and its rivals, without notes, subgroups or curves.

        It is the part of `to_dict` that is also given for each subgroup.
        """
        own, rivals = self._judged(OWN), {}
        for name in list(self.outcomes)[1:]:
            rival = self._judged(name)
            rivals[name] = rival.summary() | own.against(rival) | {"bought": rival.usually_bought()}
            rivals[name]["effective_rows"] = self._weightings[name].effective_rows
            if name in self.handicapped and rivals[name]["spent_difference"] is not None:
                rivals[name]["verdict"] = "it had too few rows"
        confusion = self.confusion.rename(index=str, columns=str).to_dict("index")
        return {"rows": len(self.rows), **own.summary()} | {
            "effective_rows": self._weightings[OWN].effective_rows,
            "confusion": None if own.weights is None else confusion,
            "calibration": own.calibration(),
            "calibration_lines": calibration_lines(own),
            "rivals": rivals,
        }

    def among(self, members: Array) -> "Evidence":
        """Returns the evidence for the subgroup of rows that `members` (n,) marks.

        A row that lacks a test is then represented by rows of the subgroup alone. If the subgroup
        is one site, the intervals count its people as independent, where otherwise they count
        sites.
        """
        rows, questions = self.rows[members], self.questions[members]
        if questions.people is not None and rows.independent == 1:
            rows = replace(rows, group=questions.people)
        periods, stakes = self.design.periods, np.nan_to_num(self.outcomes[OWN].stakes)
        design = replace(
            self.design,
            groups=rows.groups,
            periods=None if periods is None else periods[members],
            stake_share=stakes[members].mean() / stakes.mean() if stakes.any() else 1,
        )
        outcomes = {name: outcome[members] for name, outcome in self.outcomes.items()}
        answers = self.outcomes[OWN].label
        differing = {name for name, own in self.outcomes.items() if (own.label != answers).any()}
        return replace(
            self,
            rows=rows,
            outcomes=outcomes,
            design=design,
            questions=questions,
            offsets=self.paired_offsets,
            differing=self.differing | differing,
        )

    @property
    def _practices(self) -> list[str]:
        """The names of the rivals that the user supplied, with the current practice first.

        That is the user's own final model if there is one, and else the first thing to compare
        with.
        """
        brought = [FINAL, *self.questions.comparisons.names]
        return [name for name in brought if name in self.outcomes]

    @property
    def _alternatives(self) -> list[str]:
        return [*self._practices, *[EVERYTHING] * (EVERYTHING in self.outcomes)]

    @property
    def _today(self) -> str | None:
        """The name of the alternative that stands for today's practice, or None.

        It is the first that the user supplied, or else buying everything.
        """
        return next(iter(self._alternatives), None)

    @property
    def _people(self) -> Array:
        """(n,): the number of each row's person."""
        return self.rows.groups if self.questions.people is None else self.questions.people

    def _by_subgroup(self, columns: dict[str, Subgroups]) -> dict[str, dict[str, Any]]:
        found: dict[str, dict[str, Any]] = {name: {} for name in columns}
        for name, column in columns.items():
            for value, description, members in column.members():
                part = self.among(members)
                weights = part.weights[OWN]
                weights = part.rows.weights if weights is None else weights
                found[name][value] = part.figures() | {
                    "description": description,
                    "people": len(np.unique(part._people)),
                    "small": bool(round(effective_rows(weights, part._people), 6) < SMALL),
                }
        return found

    def _neglected(self) -> list[dict[str, Any]]:
        if (weights := self.weights[OWN]) is None:
            return []
        y, answered = self.rows.y, weights * ~self._weightings[OWN].stranded
        missed, classes = self.outcomes[OWN].label != y, list(map(str, self.model.classes.tolist()))
        return neglected_subgroups(
            self.questions.searched, y, missed, answered, self._people, classes
        )

    def _differences(self, name: str) -> list[dict[str, Any]] | None:
        """Groups the rows by how the model and the rival `name` differ in their tests and answers.

        Each group comes with its part of the difference in spending, accuracy and total cost.
        Returns None if too few rows have a value for every test that either of the two asks for.
        """
        own, other = self.outcomes[OWN], self.outcomes[name]
        afterwards = np.where(other.asked_at < 0, -1, other.asked_at + own.asked_at.max() + 1)
        both = replace(own, asked_at=np.where(own.asked_at < 0, afterwards, own.asked_at))
        if (weights := self._weigher.weighting(both).weights) is None:
            return None
        return differences(self.model, own, other, self.rows.y, weights, self.design)

    def save_page(
        self, path: str | os.PathLike[str], source: str | None = None, real_cases: bool = False
    ) -> None:
        """Write one HTML page for a decision maker.

        Parameters
        ----------
        path : str or path
        source : str, optional
            The name of the rows' file.
        real_cases : bool, default False
            Work through up to four of the rows, with their values. The page is then as private as
            they are.
        """
        from cwcf.evidence.page import render_page

        write_text(os.fspath(path), render_page(self._shown, source, real_cases))

    def _repr_html_(self) -> str:
        """Returns what a notebook shows."""
        found = self._shown._figures
        tables = [page_tables.comparison_table(found, self.model.wording)]
        tables += [page_tables.recall_table(found)] if found["rivals"] else []
        tables += [] if found["confusion"] is None else [page_tables.confusion_table(found)]
        return render(
            "cwcf.evidence",
            "notebook.html",
            paragraphs=opening(found, self.model),
            tables=tables + subgroup_tables(found),
            notes=[*found["warnings"], *found["notes"]],
        )

    def __str__(self) -> str:
        return as_text(self._shown._figures, self.model)

    def __repr__(self) -> str:
        names = ["total_cost"] if has_total_cost(self.model) else ["spent", "accuracy"]
        values = {name.replace("_", " "): self._shown._figures[name] for name in names}
        shown = (
            f"{name} {'unknown' if own is None else f'{own:.4g}'}" for name, own in values.items()
        )
        return f"Evidence({self._shown.basis.lower()}: {', '.join(shown)})"
