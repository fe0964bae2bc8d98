"""The loss of a model that is to give the same answers as a user's own model."""

from dataclasses import dataclass
from typing import ClassVar

from cwcf.core.arrays import Array
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.core.rows import Rows


@dataclass(frozen=True, eq=False)
class Disagreement(ErrorMatrix):
    """An error matrix whose rows are the answers of the user's model, and not the true classes."""

    STORED_AS: ClassVar[str] = "disagreement"

    @staticmethod
    def truth(rows: Rows) -> Array:
        return rows.answers
