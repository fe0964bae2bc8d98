"""The prices that Turney (1995, JAIR 2) gave for some of UCI's medical tables."""

from pathlib import Path

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.core.terms import Terms


def entries(file: Path) -> dict[str, str]:
    """Parses one of Turney's files into a mapping from each feature's name to the text after it."""
    lines = (line.split(":") for line in file.read_text().splitlines() if ":" in line)
    return {feature: text.strip(" \t.") for feature, text in lines}


def priced(expense: Path, group: Path, error_costs: Array) -> tuple[list[str], Terms]:
    """Returns the names of the features that have a price, and their terms.

    `expense` and `group` are Turney's files of the prices and of the groups that share a fee.
    """
    expenses, groups = entries(expense), entries(group)
    full, discounted = np.array([text.split(",") for text in expenses.values()], float).T
    letters = [groups.get(feature, "") for feature in expenses]
    members = np.array(
        [[own == letter for letter in sorted(set(letters) - {""})] for own in letters]
    )
    # The first test of a group costs its full price and the others a discounted one, so the
    # difference is the group's fee.
    fees = ((full - discounted)[:, None] * members).max(0).round(2)
    return list(expenses), Terms(discounted, ErrorMatrix(error_costs), members.astype(float), fees)
