"""What `evaluate` and `cross_validate` return for a model that estimates a number."""

import os
from functools import cached_property
from typing import Any

import pandas as pd

from cwcf.errors import InputError
from cwcf.evidence.pages.templating import render
from cwcf.evidence.result import Evidence
from cwcf.evidence.rivals import OWN
from cwcf.evidence.scores import report
from cwcf.evidence.scores.figures import DIFFERENCES, JudgedScores
from cwcf.files.atomic import write_text
from cwcf.files.targets import Score


class ScoreEvidence(Evidence):
    """As `Evidence`, with the error, R squared and the intervals' coverage in place of accuracy.

    Attributes
    ----------
    comparison : DataFrame
        A row for the model and each rival: `error` (root mean squared), `r2`, `spent` and
        `total_cost`, and the model's differences from the rival.
    """

    def judged(self, name: str = OWN) -> JudgedScores:
        weighting = self._weightings[name]
        outcome = weighting.billed(self.outcomes[name], self.model.terms)
        gaps = (self.offsets, self.corrections) if name == OWN else ({}, {})
        return JudgedScores(self.model, outcome, self.rows.truth, weighting, self.design, *gaps)

    @cached_property
    def confusion(self) -> pd.DataFrame:
        raise InputError("A score has no confusion table. Read comparison, or to_dict().")

    @property
    def found_by_class(self) -> None:
        return None

    @property
    def comparison(self) -> pd.DataFrame:
        found, table = self._figures, {}
        for name, own in ({OWN: found} | found["rivals"]).items():
            low, high = own.get("difference_interval") or (None, None)
            table[name] = {key: own[key] for key in own["intervals"] if key != "coverage"}
            table[name] |= {key: own.get(key) for key in DIFFERENCES.values()}
            table[name] |= {"low": low, "high": high}
        return pd.DataFrame(table, dtype=float).T

    def figures(self) -> dict[str, Any]:
        own, rivals = self.judged(), {}
        for name in list(self.outcomes)[1:]:
            rival = self.judged(name)
            rivals[name] = rival.summary() | own.against(rival) | {"bought": rival.usually_bought()}
            if name in self.handicapped and rivals[name]["spent_difference"] is not None:
                rivals[name]["verdict"] = "it had too few rows"
        found, covered = own.summary(), own.coverage()
        found["intervals"]["coverage"] = covered.pop("interval")
        return {"rows": len(self.rows), **found, **covered} | {
            "effective_rows": self._weightings[OWN].effective_rows,
            "by_spending": own.by_spending(),
            "rivals": rivals,
        }

    @cached_property
    def _figures(self) -> dict[str, Any]:
        model = self.model
        assert isinstance(model.target, Score)
        notes = ["Your model's values count as the true scores here."] * bool(model.final_model)
        if len(self.outcomes) > 1 and (model.promises or model.goal.mean_budget is not None):
            notes.append(
                f"The rivals {'make no promise' if model.promises else 'keep no mean budget'}."
            )
        promises = [own.describe([]) for own in model.promises]
        stated = {"stated_coverage": model.target.coverage, "promises": promises}
        return self.figures() | stated | self._context(notes)

    def save_page(
        self, path: str | os.PathLike[str], source: str | None = None, real_cases: bool = False
    ) -> None:
        """Write the evaluation as one HTML page. `source` is the name of the rows' file.

        With `real_cases` it plots single rows, so the page must be kept as private as the data.
        """
        from cwcf.evidence.scores.page import render_page

        shown = self._shown
        write_text(os.fspath(path), render_page(shown.judged(), shown._figures, source, real_cases))

    def _repr_html_(self) -> str:
        found = self._shown._figures
        return render(
            "cwcf.evidence",
            "notebook.html",
            paragraphs=report.opening(found),
            tables=report.tables(found),
            notes=[*found["warnings"], *found["notes"]],
        )

    def __str__(self) -> str:
        return report.as_text(self._shown._figures)

    def __repr__(self) -> str:
        spent, error = (report.number(self._shown._figures[name]) for name in ("spent", "error"))
        return f"Evidence({self._shown.basis.lower()}: spent {spent}, error {error})"
