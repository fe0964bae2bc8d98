"""A person with the printed chart and a pencil reaches the model's own answer."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest

import ward
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.export.flowchart.steps import chart_of
from cwcf.export.formats import export
from cwcf.files.tables.schema import OTHER
from readers import boxes, follow_chart, follow_text, printed_prices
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
    "ties": tied_scorecard,
    "uneven costs": lambda: with_costs(ward.scorecard(3), [row[:3] for row in UNEVEN]),
    "uneven costs and refer": lambda: with_costs(ward.scorecard(3), UNEVEN),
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
    rows = [row | {SEEN: row[SEEN] and f"{row[SEEN]} 00:00"} for row in rows]
    readings = [follow_chart(chart, prices, row) for row in rows]
    assert [answer for answer, _ in readings] == out.label.tolist() and len(set(out.label)) > 1
    if OTHER in model.schema.levels[1]:  # else a category that is not listed is not paid for
        assert [clerk.bill(clerk.bought) for _, clerk in readings] == pytest.approx(out.spent)
    assert [follow_text(text, prices, [], row)[0] for row in rows] == out.label.tolist()
    read = [*chart.notes, *chart.table, model.fingerprint, model.fitted_on]
    for box in (box for box in boxes(chart.start) if not box.target):
        read += [box.lines[0].text, *(branch.result for branch in box.branches)]
    export(model, tmp_path / "chart.svg", "Ward")
    paper = squeezed("".join(ElementTree.parse(tmp_path / "chart.svg").getroot().itertext()))
    assert not [words for words in read if squeezed(words) not in paper] and "exp(" not in paper


@pytest.mark.parametrize(
    ("days", "words"),
    [(19783, "2024-03-01 00:00"), (19783.3, "2024-03-01 07:12"), (19783.00001, "00:00:00.864")],
)
def test_a_threshold_on_a_moment_has_its_time_of_day(days, words):
    model = ward.with_tree(ward.by_hand(), (SEEN, days, WELL, ILL, MILD))
    low, high, _ = chart_of(model, "").start.branches
    assert low.result.endswith(words) and high.result == low.result.replace("up to", "after")
    moment = low.result.removeprefix("up to ")
    assert model.new_case(known={SEEN: moment}).label == WELL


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
