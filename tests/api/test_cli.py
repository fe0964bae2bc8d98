import contextlib
import io
import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cwcf
from cwcf.cli import main
from cwcf.evidence.page_figures import tradeoff_figure
from toys import CLINIC_PRICES, clinic

pytestmark = [pytest.mark.brief("teacher"), pytest.mark.slow]

FORMULA, MARKUP = "=1+1", "<b>$well$"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    X, y = clinic(400)
    table = X.assign(outcome=y.map({"ill": FORMULA, "well": MARKUP}))
    table.insert(0, "patient", [f"{row:04}" for row in range(len(X))])
    table.to_csv(folder / "cases.csv", index=False, sep=";", decimal=",")
    CLINIC_PRICES.to_excel(folder / "prices.xlsx", index=False)
    command = (
        "fit cases.csv --target Outcome --id patient --prices prices.xlsx --error-cost 300 --effort"
        " 0.4 --folds 0 --no-frozen --blanks unavailable -o m.cwcf"
    )
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as out:
        assert main(command.split()) == 0
    return folder, table, out.getvalue()


@pytest.fixture
def cli(files, monkeypatch, capsys):
    monkeypatch.chdir(files[0])

    def run(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr()

    return run


def test_predict_equals_the_library_and_is_safe_in_a_spreadsheet(cli, files):
    out = pd.read_csv(
        io.StringIO(cli("predict m.cwcf cases.csv --budget 12").out), dtype={"patient": str}
    )
    expected = cwcf.load("m.cwcf").with_terms(budget=12).acquire(files[1])
    assert list(out) == ["patient", "label", "spent", "bought", f"p_{MARKUP}", f"p_{FORMULA}"]
    assert out["patient"].tolist() == files[1]["patient"].tolist()
    assert set(out["label"]) == {f"'{FORMULA}", MARKUP}
    assert out["bought"].tolist() == [";".join(order) for order in expected.order]
    np.testing.assert_allclose(out["spent"], expected.spent)


def test_next_equals_a_live_case(cli, files):
    (files[0] / "open.csv").write_text(
        "patient,age,pain,scan,iron,sugar\na,,,,,\nb,52,mid,unavailable,,\nc,70,high,6.5,2,2\n"
    )
    out = pd.read_csv(io.StringIO(cli("next m.cwcf open.csv").out), keep_default_na=False)
    model = cwcf.load("m.cwcf")
    second = model.new_case(bought={"age": 52, "pain": "mid"}, unavailable=["scan"])
    asked = [";".join(case.ask_all()) for case in (model.new_case(), second)]
    assert all(asked) and out["next"].tolist() == [*asked, ""]
    assert (out["label"].tolist(), out["spent"].tolist()) == (["", "", f"'{FORMULA}"], [0, 2, 40])


def test_evaluate(cli, files):
    scores = json.loads(cli("evaluate m.cwcf cases.csv --json --report page.html --no-rivals").out)
    answers, truth = cwcf.load("m.cwcf").predict(files[1]), files[1]["outcome"]
    assert scores["accuracy"] == (answers == truth).mean()
    assert scores["total_cost"] == pytest.approx(scores["spent"] + 300 * (1 - scores["accuracy"]))
    assert scores["classes"][FORMULA]["recall"] == (answers[truth == FORMULA] == FORMULA).mean()
    page = (files[0] / "page.html").read_text("utf-8")
    assert MARKUP not in page and "&lt;b&gt;$well$" in page and page.count("<img") == 4


def test_ask_repeats_a_question_after_a_slip(cli, files, monkeypatch):
    row = files[1].query("pain == 'mid'").dropna().iloc[0]  # which settles nothing
    case, typed = cwcf.load("m.cwcf").new_case(), []
    while (name := case.ask()) is not None:
        case.tell(name, row[name])
        typed += ["old", str(row[name])]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(typed) + "\n"))
    said = cli("ask m.cwcf")
    assert (
        said.out == f"Answer: {case.label}\nSpent: {case.spent:g}\n"
        and "takes a number" in said.err
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit cases.csv --target outcome --prices prices.xlsx -o x", "--prices needs"),
        ("fit cases.csv --target outcom -o x", "Did you mean 'outcome'"),
        ("fit absent.csv --target outcome -o x", "absent.csv cannot be read"),
        ("fit cases.csv --target outcome -o cases.csv", "one of the inputs"),
        ("fit cases.csv --target outcome -o no/x", "folder that exists"),
        ("predict cases.csv cases.csv", "not a cwcf model"),
        ("predict m.cwcf prices.xlsx", "prices.xlsx has no column 'age'"),
        ("predict m.cwcf cases.csv --error-cost -5", "0 or more"),
        ("predict m.cwcf cases.csv --error-cost lots", "neither a number nor a file"),
        ("predict m.cwcf cases.csv --budget 1,000", "--budget 1,000 can be read two ways"),
        ("predict m.cwcf cases.csv --mean-budget some", "--mean-budget is 'some'"),
        ("evaluate m.cwcf cases.csv --target pain", "row 2, column 'pain'"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(cli, command, message):
    said = cli(command, status=2)
    assert message in said.err and said.err.count("\n") == 1 and not said.out


def test_a_budget_is_read_like_any_number(cli):
    typed, plain = (cli(f"predict m.cwcf cases.csv --budget {each}") for each in ("12,5€", "12.5"))
    assert typed.out == plain.out


def test_ask_takes_the_word_unavailable(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("Unavailable\n" * 20))
    assert cli("ask m.cwcf").out.endswith("Spent: 0\n")


def test_an_unknown_class_among_validation_rows_is_located(cli, files):
    files[1].head(3).assign(outcome=[FORMULA, "odd", "odd"]).to_csv("odd.csv", index=False)
    said = cli("fit cases.csv --target outcome --validation odd.csv -o x", status=2)
    assert "odd.csv, row 3, column 'outcome': the model knows no class 'odd'" in said.err


@pytest.mark.parametrize(("full_price", "shown"), [(30, True), (1000, False)])
def test_a_dear_feature_does_not_squeeze_the_curve(full_price, shown):
    columns = ["error_cost", "spent", "accuracy", "total_cost"]
    curve = pd.DataFrame([[10, 1, 0.7, 31], [100, 10, 0.9, 20]], columns=columns)
    own = curve.iloc[1].to_dict()
    points = {"this model": own, "buying everything": own | {"spent": full_price}}
    figure = tradeoff_figure(curve, points)
    assert (figure.canvas.axes[0].get_xlim()[1] > full_price) == shown
    assert ("off the scale" in figure.caption) != shown


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "tsv"])
def test_the_outputs_name_says_its_format(cli, files, ending):
    cli(f"predict m.cwcf cases.csv -o out.{ending}")
    readers = {
        "xlsx": partial(pd.read_excel, dtype={"patient": str}),
        "parquet": pd.read_parquet,
        "tsv": partial(pd.read_csv, sep="\t", dtype={"patient": str}),
    }
    out, expected = readers[ending](f"out.{ending}"), cwcf.load("m.cwcf").acquire(files[1])
    assert out["patient"].tolist() == files[1]["patient"].tolist()
    assert out["label"].str.lstrip("'").tolist() == expected.label.tolist()
    np.testing.assert_allclose(out["spent"], expected.spent)


@pytest.mark.parametrize("ending", [".xls", ".json"])
def test_a_format_that_is_not_written_gets_csv_and_a_note(cli, files, ending):
    assert f"will hold CSV, not {ending}" in cli(f"predict m.cwcf cases.csv -o out{ending}").err
    assert Path(f"out{ending}").read_text("utf-8") == cli("predict m.cwcf cases.csv").out


def test_ids_come_back_as_they_were(cli, files):
    ids = [9e15, 9e15 + 2, 0.123456789012]
    files[1].head(3).assign(patient=ids).to_parquet("ids.parquet")
    written = [line.split(",")[0] for line in cli("predict m.cwcf ids.parquet").out.splitlines()]
    assert written[1:] == ["9000000000000000", "9000000000000002", "0.123456789012"]


def test_a_blank_row_is_a_new_case_where_nothing_names_the_cases(cli, files):
    (files[0] / "blank.csv").write_text("age,scan\n70,6.5\n,\n\n50,\n,\n")
    out = pd.read_csv(io.StringIO(cli("next m.cwcf blank.csv").out), index_col="row")
    assert out.index.tolist() == [2, 3, 5, 6] and out.loc[3, "spent"] == 0
    assert out.loc[3, "next"].split(";")[0] == cwcf.load("m.cwcf").new_case().ask()
    (files[0] / "blank.csv").write_text("patient,age\na,70\n,\nb,\n")
    assert cli("next m.cwcf blank.csv").out.count("\n") == 3


def test_a_case_over_the_budget_gets_only_what_is_free_and_the_others_go_on(cli, files):
    (files[0] / "over.csv").write_text("patient,age,scan\nA,,6.5\nB,70,6.5\nC,,\n")
    said = cli("next m.cwcf over.csv --budget 5")
    out = pd.read_csv(io.StringIO(said.out))
    assert out["label"].notna().tolist() == [0, 1, 0] and out["next"].notna().tolist() == [1, 0, 1]
    assert out.loc[0, ["next", "price"]].tolist() == ["age", 0]
    assert out["spent"].tolist() == [30, 30, 0]
    assert "patient A, B: more than the budget of 5" in said.err and "only what is free" in said.err


def test_known_columns_are_free(cli, files):
    out = pd.read_csv(io.StringIO(cli("predict m.cwcf cases.csv --known Age,scan").out))
    expected = cwcf.load("m.cwcf").acquire(files[1], known=["age", "scan"])
    np.testing.assert_allclose(out["spent"], expected.spent)
    assert not out["bought"].fillna("").str.contains("age|scan").any()
    assert "Did you mean 'age'" in cli("next m.cwcf cases.csv --known agee", status=2).err


def test_delayed_features_are_ordered_together_and_waits_are_counted(cli, files, monkeypatch):
    rushed = CLINIC_PRICES["feature"].isin(["age", "pain"])
    CLINIC_PRICES.assign(delayed=rushed, mandatory=rushed).to_csv("slow.csv", index=False)
    terms = "--prices slow.csv --wait-cost 2 --max-waits 1"
    assert set(pd.read_csv(io.StringIO(cli(f"predict m.cwcf cases.csv {terms}").out))["waits"]) == {
        1
    }
    monkeypatch.setattr("sys.stdin", io.StringIO("50\n" + "\n" * 20))
    said = cli(f"ask m.cwcf {terms}")
    assert "Order together: age, pain" in said.err and said.out.endswith("Waits: 1\n")


def test_a_model_remembers_how_its_table_was_written(cli, files, monkeypatch):
    rows = [f"{2 + 5 * (row % 2)}.{row:03}\t{['здоров', 'болен'][row % 2]}\n" for row in range(80)]
    (files[0] / "ru.tsv").write_text("".join([*rows, "-9\tболен\n"]), "cp1251")
    flags = "--header none --target 2 --decimal , --encoding cp1251 --missing=-9"
    cli(f"fit ru.tsv {flags} --effort 0.1 --folds 0 --frozen -o ru.cwcf")
    monkeypatch.setattr("sys.stdin", io.StringIO("7.050\n"))
    assert cli("ask ru.cwcf").out == "Answer: болен\nSpent: 1\n"
    assert cwcf.Model.load("ru.cwcf").new_case(bought={"1": -9}).unavailable == ["1"]
    assert "frozen" in cli("ask ru.cwcf --budget 1", status=2).err

    monkeypatch.setattr("sys.stdin", io.StringIO("7.050\n"))
    with contextlib.redirect_stdout(io.TextIOWrapper(raw := io.BytesIO(), "ascii")):
        assert main(["ask", "ru.cwcf"]) == 0
        assert raw.getvalue().decode("unicode_escape").startswith("Answer: болен")


def test_using_a_model_imports_no_training_library(files):
    program = """
import sys
from cwcf.cli import main
for command in ("predict m.cwcf cases.csv", "next m.cwcf cases.csv", "ask m.cwcf"):
    assert main(command.split()) == 0
assert not {"torch", "sklearn", "scipy", "pandas"} & set(sys.modules)
"""
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, cwd=files[0], input=b"\n" * 20, capture_output=True)
    assert done.returncode == 0, done.stderr
