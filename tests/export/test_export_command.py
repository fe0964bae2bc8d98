import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import cwcf
import ward
from cwcf.cli import main

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("handing over")]
ENDINGS = "svg", "pdf", "html", "json"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ward.fitted("protocol").save("ward.cwcf", frozen=False)
    return tmp_path


def test_exports_hold_no_row_and_repeat_to_the_byte(folder):
    """A frozen model holds no row, so neither does what equals its export."""
    ward.fitted("protocol").save("frozen.cwcf", frozen=True)
    for ending in ENDINGS:
        for name in ("ward", "frozen"):
            assert main(["export", f"{name}.cwcf", "-o", f"{name}.{ending}", "--title", "T"]) == 0
        assert (folder / f"ward.{ending}").read_bytes() == (
            folder / f"frozen.{ending}"
        ).read_bytes()
    document = json.loads((folder / "ward.json").read_text("utf-8"))
    assert [each["name"] for each in document["features"]] == list(ward.PRICES["feature"])
    assert set(document["classes"]) == {ward.ILL, ward.MILD, ward.WELL}


def test_the_manuals_commands_make_a_flowchart(folder):
    manual = (Path(__file__).parents[2] / "docs/handing-over.md").read_text("utf-8")
    [commands] = re.findall(r"```sh\n(.*?)```", manual, re.S)
    for program, *arguments in map(shlex.split, commands.splitlines()):
        if program == "python":
            exec(arguments[1], {})
        else:
            assert main(arguments) == 0
    grey_boxes = (folder / "flowchart.svg").read_text("utf-8").count('fill="#e8e8e8"')
    assert grey_boxes == cwcf.Model.load("wine.cwcf").acting_policy.leaves in (3, 4)


def test_neither_command_imports_the_training_stack():
    program = f"""
import sys, cwcf.cli, cwcf.cli.serve
for ending in {ENDINGS}:
    assert cwcf.cli.main(["export", "ward.cwcf", "-o", "ward." + ending]) == 0
print({{"torch", "sklearn", "xgboost", "pandas", "scipy"}} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "set()\n", done.stderr


def test_a_lookahead_model_is_told_how_to_get_a_protocol(clinic_models, folder, capsys):
    clinic_models("lookahead").save("m.cwcf", frozen=False)
    assert main(["export", "m.cwcf", "-o", "m.pdf"]) == 2
    said = capsys.readouterr().err
    costs = re.search(r"--method protocol.* estimated at ([\d.]+) a case, against ([\d.]+)", said)
    assert all(1 < float(each) < 0.4 * 300 for each in costs.groups())  # guessing costs 120
    clinic_models("lookahead").save("m.cwcf", frozen=True)
    assert main(["export", "m.cwcf", "-o", "m.pdf"]) == 2
    assert re.search("--method protocol.*holds no estimate", capsys.readouterr().err)
    assert not (folder / "m.pdf").exists()


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["-o", "chart.png"], "End it in .svg or .pdf"),
        (["-o", "chart.pdf", "--font", "ward.cwcf"], "ward.cwcf is not a font"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(flags, said, folder, capsys):
    assert main(["export", "ward.cwcf", *flags]) == 2
    assert said in capsys.readouterr().err and len(list(folder.iterdir())) == 1
