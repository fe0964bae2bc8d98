"""A saved model, used where nothing heavy can be imported."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from toys import clinic

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).parent.parent / "fixtures"
HEAVY = ["torch", "sklearn", "pandas", "scipy", "xgboost", "narwhals", "pyarrow", "matplotlib"]
USE = """
import cwcf, json
model, rows = cwcf.Model.load("m.cwcf"), json.load(open("rows.json"))
case = model.new_case()
while (name := case.ask()) is not None:
    str(case.reason())
    case.tell(name, rows[0][name])
model.with_terms(prices=dict.fromkeys(model.features, 2), budget=4).save("cheap.cwcf")
lazy = model.acquire_lazily(rows, lambda name, some: [row[name] for row in some])
cheap = cwcf.Model.load("cheap.cwcf").acquire(rows)
assert cheap.spent.max() <= 4 and all("scan" in order for order in cheap.order)  # it was 30
print(json.dumps([case.label, lazy.order, model.acquire(rows).proba.tolist()]))
"""


def without(modules, program, folder):
    blocked = f"import sys; sys.modules.update(dict.fromkeys({modules}))\n"
    command = [sys.executable, "-c", blocked + program]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, input="\n" * 9)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_cases_batches_new_terms_and_saving(clinic_model, tmp_path):
    X = clinic(20, seed=3)[0]
    clinic_model.save(tmp_path / "m.cwcf", frozen=False)
    X.to_json(tmp_path / "rows.json", orient="records")
    out = clinic_model.acquire(X)
    assert json.loads(without(HEAVY, USE, tmp_path)) == [
        out.label[0],
        out.order,
        out.proba.tolist(),
    ]


@pytest.mark.parametrize("name", ["cost_aware", "wide", "missing_value"])
def test_format_1_needs_no_torch(name):
    program = f"import cwcf; print(cwcf.Model.load('format_1_{name}.cwcf').new_case().ask())"
    assert without(HEAVY, program, FIXTURES) == ("f5\n" if name == "wide" else "age\n")


@pytest.mark.parametrize("command", ["predict m.cwcf new.csv", "next m.cwcf new.csv", "ask m.cwcf"])
def test_the_commands_that_use_a_model_need_no_training_stack(clinic_model, tmp_path, command):
    clinic_model.save(tmp_path / "m.cwcf")
    clinic(5)[0].to_csv(tmp_path / "new.csv", index=False)
    program = f"from cwcf.cli import main; sys.exit(main({command.split()}))"
    assert "spent" in without(["torch", "sklearn", "xgboost"], program, tmp_path).lower()
