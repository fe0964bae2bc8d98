"""What `evaluate` and `cross_validate` return."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.core.rows import Rows
from cwcf.evidence import page_tables
from cwcf.evidence.figures import DIFFERENCES, Judged
from cwcf.evidence.intervals import Design
from cwcf.evidence.pages.templating import render
from cwcf.evidence.rivals import FINAL, OWN
from cwcf.evidence.text import as_text
from cwcf.files.atomic import write_text
from cwcf.fit.records.audit_log import Weigher
from cwcf.fit.records.censoring import Weighting
from cwcf.fit.records.reference import UNASKED, has_unasked
from cwcf.runtime.model import Model
from cwcf.runtime.totals import about_totals, error_cost_source, has_total_cost

FEW_GROUPS = 10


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
    """

    model: Model
    rows: Rows
    outcomes: dict[str, Outcome]  # the model's first
    design: Design
    basis: str  # which rows, and how
    notes: list[str]  # what it takes to read the figures rightly
    warnings: list[str] = field(default_factory=list)  # how the rows are unlike those of training
    handicapped: list[str] = field(
        default_factory=list
    )  # rivals that had far fewer rows to learn from
    refitted: bool = False  # the outcomes are those of refits, as the model has seen these rows
    training: Rows | None = None  # the rows of the fit, if they were given
    # By how much the model's means exceed those of each refit, each on its own training rows.
    offsets: dict[str, Array] = field(default_factory=dict)

    @cached_property
    def _weigher(self) -> Weigher:
        return Weigher.of(self.model, self.rows)

    @cached_property
    def _weightings(self) -> dict[str, Weighting]:
        return {name: self._weigher.weighting(own) for name, own in self.outcomes.items()}

    @cached_property
    def _references(self) -> dict[str, Weighting]:
        """The weights under which each outcome is compared with the user's own model."""
        if not has_unasked(self.rows):
            return self._weightings
        return {name: self._weigher.against_final_model(own) for name, own in self.outcomes.items()}

    @property
    def weights(self) -> dict[str, Array | None]:
        """Each row's weight in the figures of the model and of each rival; None if it has none."""
        return {name: own.weights for name, own in self._weightings.items()}

    def _judged(self, name: str) -> Judged:
        return Judged(
            self.model,
            self._weightings[name].billed(self.outcomes[name], self.model.terms),
            self.rows.y,
            self._weightings[name],
            self.design,
            self.offsets if name == OWN else {},
            self.outcomes[FINAL].label if FINAL in self.outcomes else None,
            self._references[name],
        )

    @cached_property
    def confusion(self) -> pd.DataFrame:
        return pd.DataFrame(self._judged(OWN).confusion(), self.model.classes, self.model.answers)

    @property
    def found_by_class(self) -> list[list[int]] | None:
        """For each class, how many of its rows the model gave that answer, and how many it has."""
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
                table[name] |= {key: figures.get(key) for key in DIFFERENCES.values()}
        return pd.DataFrame(table, dtype=float).T

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as `--json` prints it. docs/your-data.md lists the keys."""
        return dict(self._figures)

    @cached_property
    def _figures(self) -> dict[str, Any]:
        model, own, rivals = self.model, self._judged(OWN), {}
        for name in list(self.outcomes)[1:]:
            rival = self._judged(name)
            rivals[name] = rival.summary() | own.against(rival) | {"bought": rival.usually_bought()}
            rivals[name]["effective_rows"] = self._weightings[name].effective_rows
            if name in self.handicapped and rivals[name]["spent_difference"] is not None:
                rivals[name]["verdict"] = "it had too few rows"
        notes = [*self.notes, *self._about_blanks(), *self._about_groups(), *about_totals(model)]
        notes += self._about_the_final_model()
        if rivals and (model.promises or model.goal.mean_budget is not None):
            limit = "make no promise" if model.promises else "keep no mean budget"
            aim = ": they minimise total cost alone" * has_total_cost(model)
            notes.append(f"The rivals {limit}{aim}.")
        confusion = self.confusion.rename(index=str, columns=str).to_dict("index")
        return {"rows": len(self.rows), **own.summary()} | {
            "effective_rows": self._weightings[OWN].effective_rows,
            "confusion": None if own.weights is None else confusion,
            "calibration": own.calibration(),
            "rivals": rivals,
            "error_cost_source": error_cost_source(model),
            "method": model.method,
            "basis": self.basis,
            "notes": notes,
            "warnings": self.warnings,
        }

    def _about_blanks(self) -> list[str]:
        def tests(weighted: Weighting) -> str:
            return ", ".join(repr(self.model.features[feature]) for feature in weighted.lacking[:3])

        notes, own = [], self._weightings[OWN]
        if any(weighted.lacking for weighted in self._weightings.values()):
            notes.append(
                "A blank is read as a test that nobody ordered, and that in use is bought and paid"
                " for. Like rows that have the test stand in for those that lack it. That assumes"
                " that ordering depended only on what the records hold, and that every kind of case"
                " had some chance of it. If a blank could not have been measured, give --blanks"
                " unavailable (in Python, blanks='unavailable')."
            )
        if own.weights is not None and own.lacking:
            notes.append(f"The model's figures rest on {own.effective_rows:,.0f} effective rows.")
        for name, weighted in self._weightings.items():
            if weighted.weights is None:
                notes.append(
                    f"The records cannot support a figure for {name}: too few of the cases for"
                    f" which it orders {tests(weighted)} have a result. Give every test to a random"
                    " share of cases, as --audit does."
                )
            elif stranded := np.count_nonzero(weighted.stranded):
                notes.append(
                    f"For {name}, no like row has the test that {stranded:,} of the rows lack."
                    " They are billed for it and answered without it, and the intervals allow for"
                    " anything that its result could have led to."
                )
        return notes

    def _about_the_final_model(self) -> list[str]:
        if self.rows.final is None:
            return []
        if not has_unasked(self.rows):
            said = ["Your model's answers count as the true classes here."]
            if self.rows.weight is not None:
                said.append("Like rows stand in, by weight, for any that lack one of its tests.")
            return said if (self.rows.y == self.rows.final).all() else []
        final = self._references[OWN]
        unasked = np.count_nonzero(self.rows.final == UNASKED)
        rest = f"The agreement rests on the others: {final.effective_rows:,.0f} effective rows."
        if final.weights is None:
            rest = "Too few like rows have every test, so there is no figure for the agreement."
        return [
            f"Your model was not asked about {unasked:,} rows that lack one of its tests. {rest}"
        ]

    def _about_groups(self) -> list[str]:
        if self.rows.group is None or self.rows.independent >= FEW_GROUPS:
            return []
        return [
            f"The rows make only {self.rows.independent} groups. The intervals are for the mean"
            " over other groups like these, of which so few tell little, so they are wide."
        ]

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

        write_text(os.fspath(path), render_page(self, source, real_cases))

    def _repr_html_(self) -> str:
        """In a notebook."""
        found = self._figures
        tables = [page_tables.comparison_table(found, self.model.wording)]
        tables += [page_tables.recall_table(found)] if found["rivals"] else []
        tables += [] if found["confusion"] is None else [page_tables.confusion_table(found)]
        notes = [*found["warnings"], *found["notes"]]
        return render(
            "cwcf.evidence", "notebook.html", basis=self.basis, tables=tables, notes=notes
        )

    def __str__(self) -> str:
        return as_text(self._figures)

    def __repr__(self) -> str:
        names = ["total_cost"] if has_total_cost(self.model) else ["spent", "accuracy"]
        values = {name.replace("_", " "): self._figures[name] for name in names}
        shown = (
            f"{name} {'unknown' if own is None else f'{own:.4g}'}" for name, own in values.items()
        )
        return f"Evidence({self.basis.lower()}: {', '.join(shown)})"
