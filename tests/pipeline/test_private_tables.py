"""What the pipeline makes of a user's table holds nothing of any one row."""

import base64
import json
import re

import numpy as np
import pandas as pd
import pytest

from cwcf.files.atomic import write_json
from harness import DEFAULTS, Workflow
from planning.plan import Plan
from planning.summary import gather

pytestmark = pytest.mark.slow

ROWS = 120
LEVELS = 7_000_001 + 7919 * np.arange(ROWS)


def planted_table(folder):
    """Every level and every surname is one row's own."""
    table = pd.DataFrame({"level": LEVELS, "surname": [f"Zyx{row}q" for row in range(ROWS)]})
    table.loc[10:, "surname"] = np.resize(["Common", "Usual"], ROWS - 10)
    table["outcome"] = np.where(np.median(LEVELS) < LEVELS, "ill", "well")
    table.to_csv(folder / "clinic.csv", index=False)
    entry = {"path": str(folder / "clinic.csv"), "target": "outcome", "categorical": ["surname"]}
    return {"tables": {"clinic": entry}, "datasets": ["clinic"]}


def leaks(text):
    forms = {form for level in LEVELS for form in (str(level), f"{level:.6g}")}
    # A digit or a point before it would make it the tail of another number.
    numbers = set(re.findall(r"(?<![\d.])\d[\d.]*(?:e\+\d+)?", text))
    return (forms & {number.removesuffix(".0") for number in numbers}) | {
        *re.findall(r"Zyx\d+q", text)
    }


def test_no_planted_value_is_in_the_report_or_a_record(tmp_path):
    methods = ["lookahead", "all_features", "xgboost_static"]
    workflow = Workflow(
        tmp_path, **planted_table(tmp_path), methods=methods, studies=["costly", "missing"]
    )
    workflow.run()
    assert len(leaks((tmp_path / "clinic.csv").read_text())) == ROWS + 10
    made = [path for path in workflow.results.rglob("*") if path.is_file()]
    # data/ is the working copy of the table itself. A PDF shows what its SVG does.
    searched = [path for path in made if path.suffix not in (".npz", ".pdf")]
    assert {".html", ".json", ".csv", ".md", ".tex", ".svg", ".log"} <= {
        path.suffix for path in searched
    }
    assert all("data" in path.parts for path in made if path.suffix == ".npz")
    for path in searched:
        text = path.read_text("utf-8")
        images = re.findall(r"svg\+xml;base64,([^\"]+)", text)
        assert not leaks(text + "".join(base64.b64decode(image).decode() for image in images)), path


def test_rows_that_an_earlier_version_stored_stay_out_of_the_report(tmp_path):
    config = {"studies": ["costly"], "methods": ["svm"], "seeds": 1, "results_dir": str(tmp_path)}
    plan = Plan(DEFAULTS | planted_table(tmp_path) | config)
    [step] = plan.trainings("clinic")
    case = {"bought": [["level", str(LEVELS[3])], ["surname", "Zyx3q"]]}
    write_json(step.output, {"format": 2, **step.about, "cases": [case]})
    summary = gather(plan, None, {})
    assert len(summary["runs"]) == 1 and not leaks(json.dumps(summary))
