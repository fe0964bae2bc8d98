"""What `evaluate` and `cross_validate` return."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cwcf.evidence import figures
from cwcf.evidence.rivals import OWN
from cwcf.evidence.text import as_text
from cwcf.files import write_text
from cwcf.model.model import Model
from cwcf.problem.evaluator import Outcome
from cwcf.problem.rows import Rows


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    """How a model and its rivals did on the same rows. Print it, or read its parts.

    Attributes
    ----------
    comparison : DataFrame
        A row for the model and each rival: the means for one case, and `difference`, the model's
        total cost less the rival's, with its paired 95% interval from `low` to `high`.
    confusion : DataFrame
        Counts, with true classes as rows and answers as columns.
    """

    model: Model
    rows: Rows
    outcomes: dict[str, Outcome]  # the model's first
    basis: str  # which rows, and how
    notes: list[str]  # what it takes to read the figures rightly
    warnings: list[str]  # how the rows are unlike those of training
    handicapped: list[str]  # rivals that had far fewer rows to learn from
    refitted: bool  # the outcomes are those of refits, as the model has seen these rows
    training: Rows | None = None  # the rows of the fit, if they were given

    @cached_property
    def confusion(self) -> pd.DataFrame:
        counts = figures.confusion(self.model, self.outcomes[OWN], self.rows.y)
        return pd.DataFrame(counts, self.model.classes, self.model.answers)

    @property
    def found_by_class(self) -> list[list[int]]:
        """For each class, how many of its rows the model gave that answer, and how many it has."""
        counts = self.confusion.to_numpy()
        return np.column_stack([counts.diagonal(), counts.sum(1)]).tolist()

    @property
    def comparison(self) -> pd.DataFrame:
        found, table = self._figures, {}
        for name, each in ({OWN: found} | found["rivals"]).items():
            low, high = each.get("difference_interval") or (None, None)
            table[name] = {key: each[key] for key in found["intervals"]}
            table[name] |= {"difference": each.get("difference"), "low": low, "high": high}
        return pd.DataFrame(table, dtype=float).T

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as `--json` prints it. docs/your-data.md lists the keys."""
        return dict(self._figures)

    @cached_property
    def _figures(self) -> dict[str, Any]:
        model, y, own = self.model, self.rows.y, self.outcomes[OWN]
        rivals = {}
        for name, outcome in list(self.outcomes.items())[1:]:
            rivals[name] = figures.summary(model, outcome, y)
            rivals[name] |= figures.difference(model, own, outcome, y)
            rivals[name]["bought"] = figures.usually_bought(model, outcome)
            if name in self.handicapped:
                rivals[name]["verdict"] = "it had too few rows"
        notes = list(self.notes)
        if rivals and (model.promises or model.goal.mean_budget is not None):
            limit = "make no promise" if model.promises else "keep no mean budget"
            notes.append(f"The rivals {limit}: they minimise total cost alone.")
        return {"rows": len(y), **figures.summary(model, own, y)} | {
            "confusion": self.confusion.rename(index=str, columns=str).to_dict("index"),
            "rivals": rivals,
            "method": model.method,
            "basis": self.basis,
            "notes": notes,
            "warnings": self.warnings,
        }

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

    def __str__(self) -> str:
        return as_text(self._figures)

    def __repr__(self) -> str:
        return f"Evidence({self.basis.lower()}: total cost {self._figures['total_cost']:.4g})"
