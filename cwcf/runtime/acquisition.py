"""What a model did for a batch of rows."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.files.targets import Target

if TYPE_CHECKING:
    import pandas as pd


class Acquisition:
    """The result of `acquire` and `acquire_lazily`.

    Attributes
    ----------
    label : ndarray of shape (n,)
        The answer of least expected error cost: a class, or another answer such as "refer".
    proba : ndarray of shape (n, C)
        Class probabilities, in the order of the model's classes.
    value, low, high : ndarray of shape (n,)
        For a numeric target, in place of those two: the estimate, and the ends of its interval.
    spent : ndarray of shape (n,)
        The prices and group fees that each row paid.
    waits : ndarray of shape (n,)
        How often each row waited for delayed results.
    bought : ndarray of bool, shape (n, F)
        Columns are in the order that the model was fitted on.
    order : list of n lists
        The names of the features that each row bought, first to last.
    reasons : list of n lists of str, or None
        With `reasons=3`, up to three of each row's values, as in "debt is 5400 EUR". They are the
        ones that counted most for its answer and against the others, the weightiest first.
    reason_weights : ndarray of shape (n, F), or None
        What the reasons are ranked by. A value that spoke against the answer has a negative weight.
    audited : ndarray of bool, shape (n,)
        The rows that were drawn to get every feature.
    handed_over : ndarray of bool, shape (n,)
        The rows that got the answer of your own `final_model`.
    failures : list of (row, feature, exception)
        The fetches that failed under `on_error="unavailable"`. Where a final model failed, the
        feature is "final_model".
    warnings : list of str
        How the values that the policy saw, or its answers, are unlike those of training. Each is
        also a `CwcfWarning`.
    """

    label: Array
    proba: Array
    value: Array
    low: Array
    high: Array

    def __init__(
        self, outcome: Outcome, target: Target, features: list[Any], warnings: list[str]
    ) -> None:
        self.warnings = warnings
        self.outcome, self._features = outcome, features
        self.answer_columns = target.fields(outcome.label, outcome.proba)
        self.chances = target.chances(outcome.proba)
        vars(self).update(self.answer_columns | ({"proba": outcome.proba} if self.chances else {}))
        self.spent, self.waits, self.bought = outcome.spent, outcome.waits, outcome.bought
        self.handed_over = outcome.handed_over
        self.index: Any = None  # of the input, if it had one
        self.reasons: list[list[str]] | None = None
        self.reason_weights: Array | None = None
        self.audited = np.zeros(len(outcome.label), bool)
        self.failures: list[tuple[Any, Any, Exception]] = []

    @cached_property
    def order(self) -> list[list[Any]]:
        steps = np.where(self.bought, self.outcome.step, np.iinfo(np.int16).max)
        counts = self.bought.sum(1).tolist()
        return [
            [self._features[feature] for feature in row[:count].tolist()]
            for row, count in zip(steps.argsort(1, stable=True), counts, strict=True)
        ]

    def to_frame(self) -> "pd.DataFrame":
        """A row for each case, with the input's index.

        The columns are `label`, `spent`, `waits`, `bought` (the names, in order) and `p_CLASS`, and
        `audited` and `handed_over` if they mark any row, and `reasons` if they were asked for.
        A numeric target has `value`, `low` and `high` in place of the label and the probabilities.
        """
        import pandas as pd

        columns = {
            **self.answer_columns,
            "spent": self.spent,
            "waits": self.waits,
            "bought": self.order,
        }
        columns |= {
            name: vars(self)[name] for name in ("audited", "handed_over") if vars(self)[name].any()
        }
        columns |= {f"p_{label}": own for label, own in self.chances.items()}
        if self.reasons is not None:
            columns["reasons"] = self.reasons
        return pd.DataFrame(columns, self.index)

    def __repr__(self) -> str:
        return f"Acquisition({len(self.spent)} rows, mean spent {self.spent.mean():.4g})"
