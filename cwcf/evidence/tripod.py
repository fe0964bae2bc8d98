"""What TRIPOD+AI (Collins and others, BMJ 2024) asks of a report, as far as cwcf knows it."""

from typing import Any

import numpy as np

from cwcf.core.rows import Rows
from cwcf.evidence.page_tables import Row, share
from cwcf.evidence.pages.tables import Cell, Table
from cwcf.plans.wording import listed
from cwcf.runtime.model import Model
from cwcf.version import __version__

NOT_KNOWN = "Nothing."
MOST_NAMED = 20  # features or classes in one cell


def tripod_table(found: dict[str, Any], model: Model, rows: Rows, is_readable: bool) -> Table:
    """Returns the TRIPOD+AI table. `is_readable` says whether the page prints the whole model."""
    items = [*_about_the_data(found, model, rows), *_about_the_model(found, model, is_readable)]
    cells: list[Row] = [[Cell(text, style="words") for text in item] for item in items]
    caption = (
        "TRIPOD+AI is the guideline for reporting a clinical prediction model. The numbers are its"
        " items. This is a start, not a completed checklist."
    )
    header = ["item", "what cwcf knows", "what the authors must add"]
    return Table("tripod", "For a paper: TRIPOD+AI", caption, header, cells, kind="folded")


def _some(texts: list[str]) -> str:
    return listed(
        texts[:MOST_NAMED] + [f"{len(texts) - MOST_NAMED} more"] * (len(texts) > MOST_NAMED)
    )


def _about_the_data(found: dict[str, Any], model: Model, rows: Rows) -> list[tuple[str, str, str]]:
    wording, blank = model.wording, np.isnan(rows.x).mean(0)
    counts = _some([f"{label} {own['rows']:,}" for label, own in found["classes"].items()])
    gaps = [
        f"{wording.name(place)} {share(blank[place])}" for place in np.flatnonzero(blank).tolist()
    ]
    missing = "No judged row has a blank."
    if gaps:
        missing = (
            f"Blank in the judged rows: {_some(gaps)}. A test that cannot be had is done without."
            " For one that nobody ordered, like rows that have it are weighted to stand in."
        )
    learned = f"{model.training_rows:,}" if model.training_rows else "an unrecorded number of"
    target = f"The column {model.target_column}" if model.target_column else "The outcome"
    return [
        (
            "1 to 4. Title, abstract, background, objectives",
            NOT_KNOWN,
            "All of it, with the intended users and population, and known health inequalities.",
        ),
        (
            "5 to 7. Sources, participants, preparation",
            NOT_KNOWN,
            "Where and when the cases arose, who was eligible, any treatment, and any cleaning.",
        ),
        (
            "8. Outcome",
            f"{target} has the classes {_some(list(found['classes']))}.",
            "How and when it was assessed, by whom, and whether blind to the predictors.",
        ),
        (
            "9. Predictors",
            f"{len(model.features):,} were offered, each at a price. The model chooses among them.",
            "Why these, how and when each is measured, and where the prices come from.",
        ),
        (
            "10, 20, 21. Size and participants",
            f"Fitted on {learned} rows, and judged on {found['rows']:,}. Judged cases by class:"
            f" {counts}.",
            "Why that many suffice, the flow of participants, and their characteristics.",
        ),
        ("11. Missing data", missing, "Why values are missing, and which rows were left out."),
    ]


def _about_the_model(
    found: dict[str, Any], model: Model, is_readable: bool
) -> list[tuple[str, str, str]]:
    tried = [own["method"] for own in model.candidates]
    chosen = f", chosen among {listed(tried)}" if len(tried) > 1 else ""
    by, sites = list(found["by"]), list(found["sites"])
    fairness = f"Figures are given by {listed(by)}." if by else "No subgroup was asked for (--by)."
    fairness += (
        " A search of the columns of few values for a class that is missed more often gave"
        f" {len(found['neglected'])} findings. The fit has no constraint on fairness."
    )
    drift = " ".join(found["warnings"]) or "No warning that the judged rows differ from the fit's."
    return [
        (
            "12a to 12c. Model and validation",
            f"The method is {model.method}{chosen}, by cwcf {__version__}. {found['basis']}.",
            "Whether the judged rows played any part in choosing the terms or the settings.",
        ),
        (
            "12d, 23b. Differences between centres",
            f"Figures are given for each {sites[0]}."
            if sites
            else "No centres were named (--split-by).",
            "How the centres differ.",
        ),
        (
            "12e, 23a. Performance",
            "Costs, accuracy, recall and calibration with 95% intervals, and the AUC, are above"
            + (", as is a decision curve." if found["decision_curve"] else "."),
            "Why these measures suit the decision.",
        ),
        ("12f, 24. Updating", "The model was not updated for this page.", "Any earlier updating."),
        (
            "13, 15. Class imbalance and output",
            "It gives a probability for each class, and an answer. Unless the protocol was written"
            " by hand, that is the answer of least expected error cost.",
            "Where the error costs come from, and any resampling or weighting of the table.",
        ),
        ("14. Fairness", fairness, "Which groups matter, and what was done about any gap."),
        (
            "16. Training against evaluation",
            "They are parts of one table." if found["refitted"] else drift,
            "Differences in setting, eligibility, outcome and predictors.",
        ),
        (
            "17 to 19. Ethics, open science, patients",
            NOT_KNOWN,
            "Approval, funding, conflicts, protocol, registration, sharing, public involvement.",
        ),
        (
            "12g, 22. The model itself",
            f"Its fingerprint is {model.fingerprint}. "
            + ("It is written out above." if is_readable else "Its saved file specifies it."),
            "Where others can get it, and on what conditions.",
        ),
        (
            "25 to 27. Interpretation, limits, use",
            "In use, it goes on without a test that cannot be had, and warns of unusual values.",
            "What the results mean, their limits, the expertise that users need, and next steps.",
        ),
    ]
