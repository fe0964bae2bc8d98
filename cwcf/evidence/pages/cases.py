"""The table that shows a few cases in full."""

from typing import Any

from cwcf.evidence.pages.tables import Cell, Table

MOST_SHOWN = 12


def cases_table(name: str, title: str, cases: list[dict[str, Any]]) -> Table:
    rows: list[list[Cell | str]] = []
    for case in cases:
        # A step is a feature and its value, or in a published record the feature alone.
        steps = [" = ".join(step) for step in case["bought"][:MOST_SHOWN]]
        steps += [f"{len(case['bought']) - MOST_SHOWN} more"] * (len(case["bought"]) > MOST_SHOWN)
        bought = Cell("; ".join(steps) or "nothing", style="prose")
        rows.append(
            [
                bought,
                f"{case['spent']:.2f}",
                case["answer"],
                "" if case["probability"] is None else f"{case['probability']:.2f}",
                case["truth"],
            ]
        )
    caption = "A cheap, a typical and a dear case, and a mistake if there was one."
    return Table(
        name,
        title,
        caption,
        ["bought, in order", "spent", "answer", "its probability", "truth"],
        rows,
    )
