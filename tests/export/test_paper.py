"""A person with the printed chart and a pencil reaches the model's own answer."""

from dataclasses import replace
from functools import partial
from itertools import takewhile
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest

import ward
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.errors import InputError
from cwcf.export.flowchart.steps import chart_of
from cwcf.export.formats import export
from cwcf.files.tables.schema import OTHER
from printed import rows_of
from readers import (
    Clerk,
    boxes,
    cells_of,
    follow_chart,
    follow_text,
    follow_worksheet,
    printed_prices,
)
from ward import FEVER, ILL, MILD, PAIN, SEEN, SMOKER, WELL

pytestmark = [
    pytest.mark.xdist_group("handing over"),
    pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning"),  # random rows look shifted
]
UNEVEN = [[0, 700, 2000, 90], [200, 0, 1000, 90], [150, 200, 0, 90]]


def with_costs(model, costs):
    costs = np.array(costs, float)
    goal = replace(model.goal, error_costs=costs, extra_answers=["refer"] * (costs.shape[1] > 3))
    return replace(model, goal=goal, acting_loss=ErrorMatrix(costs))


def with_pains(model, pains):
    levels = [pains if own else own for own in model.schema.levels]
    return replace(model, schema=replace(model.schema, levels=levels))


def tied_scorecard():
    """With equal shares and costs, equal points are a true tie."""
    model = ward.scorecard(3)
    card = model.policy.classifier
    card = replace(card, prior=np.full(3, 1 / 3), points=[own // 8 for own in card.points])
    return replace(model, policy=replace(model.policy, classifier=card))


MODELS = {
    "by hand": ward.by_hand,
    "rules": lambda: ward.fitted("protocol", "rules"),
    "two classes": lambda: ward.scorecard(2),
    "three classes": lambda: ward.scorecard(3),
    "written": ward.written,
    "ties": tied_scorecard,
    "commas": lambda: with_pains(ward.by_hand(), ["a, b", "a", "b or a"]),
    "other in a tree": lambda: with_pains(ward.by_hand(), ["a", "b", OTHER]),
    "other in a scorecard": lambda: with_pains(ward.scorecard(3), ["a", "b", OTHER]),
}


def squeezed(text):
    return "".join(text.split())


def printed(model, path):
    export(model, path, "Ward")
    return [page.get_textpage().get_text_bounded() for page in pypdfium2.PdfDocument(path)]


@pytest.mark.parametrize("name", MODELS)
def test_a_reader_of_what_is_printed_gets_the_models_answers(name, tmp_path):
    model = MODELS[name]()
    chart, text, rows = chart_of(model, "Ward"), model.describe(), ward.random_rows(model, 600)
    for row in rows[::5]:
        row[PAIN] = "not listed"
    out, prices = model.acquire(rows), printed_prices(chart)
    readings = [follow_chart(chart, prices, row) for row in rows]
    assert [answer for answer, _ in readings] == out.label.tolist() and len(set(out.label)) > 1
    if OTHER in model.schema.levels[1]:  # else a category that is not listed is not paid for
        assert [clerk.bill(clerk.bought) for _, clerk in readings] == pytest.approx(out.spent)
    assert [follow_text(text, prices, [], row)[0] for row in rows] == out.label.tolist()
    read = [*chart.notes, model.fingerprint, model.fitted_on]
    for box in (box for box in boxes(chart.start) if not box.target):
        read += [*(line.text for line in box.lines[:1]), *(own.result for own in box.branches)]
        read += [cell for row in cells_of(box.worksheet) for cell in row] if box.worksheet else []
        assert len(box.branches) != 1
    export(model, tmp_path / "chart.svg", "Ward")
    paper = squeezed("".join(ElementTree.parse(tmp_path / "chart.svg").getroot().itertext()))
    assert not [words for words in read if squeezed(words) not in paper] and "exp(" not in paper


@pytest.mark.parametrize(
    ("days", "words"),
    [(19783, "2024-03-01 00:00"), (19783.3, "2024-03-01 07:12"), (19783.00001, "00:00:00.864")],
)
def test_a_threshold_on_a_moment_has_its_time_of_day(days, words):
    model = ward.with_tree(ward.by_hand(), (SEEN, days, WELL, ILL, MILD))
    model = replace(model, schema=replace(model.schema, whole_days=()))
    low, high, _ = chart_of(model, "").start.branches
    assert low.result.endswith(words) and high.result == low.result.replace("up to", "after")
    moment = low.result.removeprefix("up to ")
    assert model.new_case(known={SEEN: moment}).label == WELL


@pytest.mark.parametrize("days", [19783, 19783.5])
def test_a_threshold_on_plain_dates_names_the_last_day_of_its_side(days):
    model = ward.with_tree(ward.by_hand(), (SEEN, days, WELL, ILL, MILD))
    low, high, _ = chart_of(model, "").start.branches
    assert (low.result, high.result) == ("on or before 2024-03-01", "after 2024-03-01")
    assert [model.new_case({SEEN: f"2024-03-0{day}"}).label for day in (1, 2)] == [WELL, ILL]
    moments = {
        "2024-03-01 23:59": WELL,
        "2024-03-01T23:00-05:00": WELL,
        "1 March 2024 23:00 -05:00": WELL,
        "2024-03-02T00:30+02:00": ILL,
    }
    assert {moment: model.new_case({SEEN: moment}).label for moment in moments} == moments


@pytest.mark.parametrize("costs", [UNEVEN, [row[:3] for row in UNEVEN]])
def test_a_scorecard_that_takes_more_than_adding_is_refused_for_paper(costs, tmp_path):
    model = with_costs(ward.scorecard(3), costs)
    with pytest.raises(InputError, match="cannot be worked by hand.*protocol.*running_score"):
        export(model, tmp_path / "chart.pdf", "Ward")
    rows = ward.random_rows(model, 200)
    readings = [follow_text(model.describe(), {}, [], row)[0] for row in rows]
    assert readings == model.acquire(rows).label.tolist()


WORKSHEETS = {f"running, {count}": partial(ward.running_score, count) for count in (2, 3, 5)}
WORKSHEETS |= {name: MODELS[name] for name in ("two classes", "three classes")}
SCRIPTS = {
    "Latin": (
        ["ill", "mild", "well", "rare", "odd"],
        ["fever", "pain", "iron", "sugar", "smoker", "seen", "scan"],
    ),
    "Arabic and Hebrew": (
        ["مريض", "خفيف", "سليم", "نادر", "غريب"],
        ["חום גוף", "כאב", "حديد", "سكر الدم", "مدخن", "תאריך", "סריקה"],
    ),
}


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize("name", WORKSHEETS)
def test_a_worksheet_is_read_as_it_is_drawn(name, script, tmp_path):
    model = with_pains(ward.renamed(WORKSHEETS[name](), *SCRIPTS[script]), ["low", "mid", "high"])
    export(model, tmp_path / "sheet.pdf", "Ward")
    sheet, rows = list(rows_of(tmp_path / "sheet.pdf")), ward.random_rows(model, 300)
    answers = [follow_worksheet(sheet, Clerk(row, {}, [])) for row in rows]
    assert answers == model.acquire(rows).label.tolist() and len(set(answers)) > 1
    # The worked example is a case that the model treats in the same way.
    example = dict.fromkeys(model.features)
    heads = [at for at, row in enumerate(sheet) if row[-1] == "Example"]
    for at in (at for at in heads if sheet[at][0] in example):
        bands = takewhile(lambda row: not row[0].startswith("Sum"), sheet[at + 1 :])
        marked = (row[-1] for row in bands if len(row) == len(sheet[at]))
        example[sheet[at][0]] = next(marked, None)
    [ending] = (row for row in sheet if row[-1] == "ends here")
    out = model.acquire([example])
    assert set(out.order[0]) == {name for name, value in example.items() if value}
    assert ending[0] == "Lead needed" or ending[1] == out.label[0]


def test_a_sentence_with_names_in_arabic_is_drawn_in_its_own_order(tmp_path):
    model = ward.renamed(ward.by_hand(), *SCRIPTS["Arabic and Hebrew"])
    export(replace(model, unseen_recall=[[62, 73], [1, 2], [9, 10]]), tmp_path / "c.pdf", "Ward")
    line = "see: مريض 62 of 73 (84%); خفيف 1 of 2 (50%); سليم 9 of 10 (90%)."
    assert line in " ".join(cell for row in rows_of(tmp_path / "c.pdf") for cell in row)


def test_only_those_to_whom_a_test_applies_are_asked_and_billed():
    prices = ward.PRICES.assign(requires=[f"{SMOKER}=1", *[None] * 6])
    model = ward.under(ward.scorecard(3), prices=prices)
    assert model.describe().splitlines()[:2] == [
        f"Get {PAIN}, {SMOKER} together (price 1.2)",
        f"Get {FEVER} only if {SMOKER} is 1 (price 0.1)",
    ]


def test_the_main_tree_comes_first_and_whole_with_each_classs_recall(tmp_path):
    model = replace(ward.by_hand(), unseen_recall=[[62, 73], [0, 0], [199, 200]])
    first, second = map(squeezed, printed(model, tmp_path / "chart.pdf"))
    assert "Gotopart2,onpage2" in first and "Part2" in second and "Part2" not in first
    assert squeezed(f"did not see: {ILL} 62 of 73 (84%); {WELL} 199 of 200 (99%).") in first
    assert model.describe(brief=True).endswith(f"If {FEVER} is unavailable: go to part 2")
    assert f"\n\nPart 2, when {FEVER} is unavailable\nOrder " in model.describe()


def test_a_deep_tree_and_a_category_of_2000_levels(tmp_path):
    tree = WELL
    for depth in range(60):
        tree = ([FEVER, ward.SCAN][depth % 2], 100 - depth, [ILL, MILD][depth % 2], tree, WELL)
    model = ward.with_tree(ward.by_hand(), (PAIN, ["none"], tree, ILL, MILD))
    codes = np.arange(2000) % 2 == 0
    low = np.tile(codes, (len(model.policy.feature), 1))
    model = with_pains(model, [f"c{code}" for code in range(2000)])
    policy = replace(model.policy, low_levels=low, categories=model.schema.categories)
    export(replace(model, policy=policy), tmp_path / "chart.svg", "Ward")
    text = (tmp_path / "chart.svg").read_text("utf-8")
    assert "c1999" in text and "c1998" in text and "at most 100" in text
