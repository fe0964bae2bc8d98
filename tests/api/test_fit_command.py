"""What `cwcf fit` says, and its flags for promises and evidence."""

import json
from argparse import Namespace

import pytest

import cwcf
from cwcf.cli import main
from cwcf.cli.promises import promised
from toys import CLINIC_PRICES, clinic

pytestmark = [pytest.mark.brief("teacher", "trees"), pytest.mark.slow]

FIT = "fit past.csv --target outcome --prices prices.csv --error-cost 300 --effort 0.1 -o m.cwcf"


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, rows in [("past", 200), ("new", 150), ("tiny", 12)]:
        X, y = clinic(rows, seed=rows)
        X.assign(outcome=y).to_csv(f"{name}.csv", index=False)
    CLINIC_PRICES.to_csv("prices.csv", index=False)

    def run(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr()

    return run


def test_it_shows_the_candidates_and_the_next_steps(cli):
    said = cli(f"{FIT} --folds 0").out
    rows = [line.split() for line in said.splitlines()[2:8]]
    assert [row[0] for row in rows] == [
        "panel",
        "protocol",
        "running_score",
        "mixture",
        "cascade",
        "lookahead",
    ]
    chosen = [row[0] for row in rows if {"chosen", "chosen;"} & set(row)]
    assert chosen == [cwcf.load("m.cwcf").method_] and said.endswith("cwcf serve m.cwcf\n")


def test_a_small_table_is_cross_validated_and_the_model_learns_from_all_of_it(cli):
    said = cli(f"{FIT} --method protocol --max-leaves 4 --folds 2 --compare age,pain").out
    model = cwcf.Model.load("m.cwcf")
    assert model.training_rows == 200 and model.candidates[0]["size"] <= 4
    assert model.describe() in said and "cwcf export m.cwcf -o chart.pdf" in said
    assert "Cross-validated on 200 rows (2 folds)" in said and "panel buys age, pain." in said


def test_validation_rows_are_judged_as_evaluate_judges_them(cli, tmp_path):
    flags = "--method panel --min-recall ill=80% --confidence 0,95 --frozen --report page.html"
    fitted = json.loads(cli(f"{FIT} {flags} --validation new.csv --json").out)
    judged = json.loads(cli("evaluate m.cwcf new.csv --training past.csv --json").out)
    for key in ("rows", "total_cost", "confusion", "promises"):
        assert fitted[key] == judged[key]
    assert fitted["rivals"]["buying everything"] == judged["rivals"]["buying everything"]
    assert (judged["promises"][0]["min_recall"], judged["promises"][0]["confidence"]) == (0.8, 0.95)
    assert "misses at most 20% of the new cases" in (tmp_path / "page.html").read_text("utf-8")


def test_a_tiny_table_gives_a_model_but_no_evidence(cli):
    said = cli(f"{FIT} --method protocol".replace("past", "tiny"))
    assert "cannot be judged" in said.err and cwcf.Model.load("m.cwcf").training_rows == 12


def test_a_wrong_unit_is_noted_by_the_commands(cli):
    cli(f"{FIT} --method protocol --folds 0")
    X, y = clinic(50)
    wrong = {name: 1000 * X[name] for name in ("sugar", "iron", "scan")}  # it buys one at least
    X.assign(outcome=y, **wrong).to_csv("wrong.csv", index=False)
    for command in ("predict", "next", "evaluate --no-rivals"):
        assert "far outside its training range" in cli(f"{command} m.cwcf wrong.csv").err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--min-recall ill", "write CLASS=SHARE"),
        ("--min-recall il=0.9", "Did you mean 'ill'"),
        ("--min-recall ill=95", "0.95 or 95%"),
        ("--min-recall ill=0.9 --min-recall ILL=0.8", "twice"),
        ("--min-recall ill=0.99", "at least 460 such rows"),
        ("--confidence 1", "--confidence 1: give a share"),
        ("--max-leaves 0", "1 or more"),
        ("--max-leaves 5 --method dqn", "no leaves"),
        ("--compare scna", "Did you mean 'scan'"),
        ("--compare scan --no-rivals", "names a rival"),
        ("--folds 1", "2 or more"),
        ("--folds 0 --report page.html", "need rows to judge"),
        ("--report m.cwcf", "the same file"),
        ("--report past.csv", "one of the inputs"),
    ],
)
def test_a_bad_flag_is_refused_before_any_training(cli, flags, message, monkeypatch):
    monkeypatch.delattr("cwcf.learners.methods.Method.learn")
    assert message in cli(f"{FIT} {flags}", status=2).err


def test_a_class_may_have_a_plus_or_an_equals_sign_in_its_name():
    typed = ["ER++>=50=0.9", "ER+=0.8", "2.0+ER=0.7"]
    options = Namespace(min_recall=typed, min_agreement=[], confidence="0.9")
    options.max_error = options.error_cost = None
    promises = promised(options, ["2", ">=50", "ER", "ER+"])
    assert [(own.classes, own.recall) for own in promises] == [
        ([1, 3], 0.9),
        ([3], 0.8),
        ([0, 2], 0.7),
    ]
