"""Flowcharts as Chromium and PDFium draw them: nothing overlaps, is clipped or is lost."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest

import ward
from cwcf.errors import InputError
from cwcf.export.flowchart.fonts import Ruler
from cwcf.export.flowchart.pages import Pager
from cwcf.export.flowchart.steps import chart_of
from cwcf.export.formats import export
from ward import FEVER, ILL, IRON, MILD, PAIN, SUGAR, WELL

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("handing over")]
LONG_NAMES = [
    "Thyroid-stimulating hormone, third-generation assay (mIU/L)",
    "pain",
    "血清中の遊離サイロキシン濃度（空腹時）の測定値と基準範囲",
    "Артериальное давление, ضغط الدم الانقباضي",
    "smoker",
    "seen",
    "a_very_long_column_name_from_a_database_export_of_2024_final",
]
# The boxes of the texts, frames and lines, as [left, top, right, bottom].
MEASURE = """() => {
  const box = (each) => ((b) => [b.left, b.top, b.right, b.bottom])(each.getBoundingClientRect());
  const all = (selector) => [...document.querySelectorAll(selector)];
  const stretches = (line) => [...line.points].map((p) => p.matrixTransform(line.getScreenCTM()))
    .map((p, at, points) => [p, points[at + 1] ?? p])
    .map(([p, q]) => [Math.min, Math.max].flatMap((end) => [end(p.x, q.x), end(p.y, q.y)]));
  const boxes = ["svg", "text", "g rect"].map((each) => all(each).map(box));
  return [...boxes, all("polyline").flatMap(stretches)];
}"""


def random_protocol(leaves, seed, names=None):
    """No branch is out of reach, and no test looks at the feature of the one before."""
    random = np.random.default_rng(seed)

    def grown(leaves, last, ends):
        answer = str(random.choice([ILL, MILD, WELL]))
        if leaves == 1:
            return answer
        name = str(random.choice([each for each in ends if each != last]))
        (low, high), left = ends[name], int(random.integers(1, leaves))
        cut = (low + high) / 2
        below = grown(left, name, ends | {name: (low, cut)})
        return name, cut, below, grown(leaves - left, name, ends | {name: (cut, high)}), answer

    ends = dict.fromkeys([FEVER, IRON, SUGAR, ward.SCAN], (0, 128))
    model = ward.with_tree(ward.fitted("protocol"), grown(leaves, None, ends))
    return replace(model, schema=replace(model.schema, features=names)) if names else model


CHARTS = {
    "by hand": ward.by_hand,
    "no test": lambda: ward.with_tree(ward.fitted("protocol"), WELL),
    "rules": lambda: ward.fitted("protocol", "rules"),
    "scorecard": lambda: ward.scorecard(3),
    "running score": lambda: ward.renamed(ward.running_score(5), LONG_NAMES, LONG_NAMES),
    "6 long": lambda: random_protocol(6, 0, LONG_NAMES),
    "16": lambda: random_protocol(16, 0),
    "40 long": lambda: random_protocol(40, 0, LONG_NAMES),
}


def overlaps(first, second, slack):
    """(m, n): whether the boxes (m, 4) and (n, 4) reach into each other by more than `slack`."""
    first, second = first[:, None], second[None]
    apart = (first[..., :2] + slack >= second[..., 2:]) | (
        second[..., :2] + slack >= first[..., 2:]
    )
    return ~apart.any(-1)


def inside(first, second):
    first, second = first[:, None], second[None]
    return ((first[..., :2] >= second[..., :2]) & (first[..., 2:] <= second[..., 2:])).all(-1)


def pdf_pages(model, path):
    export(model, path, "Ward")
    return list(pypdfium2.PdfDocument(path))


@pytest.mark.parametrize("chart", CHARTS)
def test_nothing_overlaps_or_is_clipped(chart, page, tmp_path):
    export(CHARTS[chart](), tmp_path / "chart.svg", "A title that runs on " * 6)
    page.goto((tmp_path / "chart.svg").as_uri())
    sheet, texts, frames, lines = (np.reshape(own, (-1, 4)) for own in page.evaluate(MEASURE))
    margin = 0.15 * (texts[:, 3] - texts[:, 1])  # a line's box is taller than its letters
    texts += margin[:, None] * [0, 1, 0, -1]
    assert inside(texts, sheet).all() and inside(frames, sheet).all()
    assert (overlaps(texts, texts, 0) == np.eye(len(texts))).all()
    assert (overlaps(frames, frames, 0) == np.eye(len(frames))).all()
    assert (overlaps(texts, frames, 0) == inside(texts, frames)).all()
    assert not overlaps(lines, texts, 0).any()
    assert (overlaps(lines, frames, 1) <= inside(lines, frames + [-1, -1, 1, 1])).all()


@pytest.mark.parametrize("seed", range(8))
def test_16_leaves_fit_one_a4_page_in_readable_type(seed, tmp_path):
    export(random_protocol(16, seed), tmp_path / "chart.svg", "Ward")
    text = (tmp_path / "chart.svg").read_text("utf-8")
    [scale] = re.findall(r"scale\(([\d.]+)\)", text)
    sides = map(float, re.findall(r'width="([\d.]+)pt" height="([\d.]+)pt"', text)[0])
    assert all(np.sort(list(sides)) <= [595.3, 842])
    assert float(scale) * min(map(float, re.findall(r'font-size="([\d.]+)"', text))) >= 6


def count_first_looks(tree, node=0, seen=()):
    if (feature := tree.feature[node]) < 0:
        return 0
    below = (count_first_looks(tree, child, (*seen, feature)) for child in tree.children[node, :2])
    return (feature not in seen) + sum(below)


def test_40_leaves_go_on_over_linked_pages(tmp_path, chinese_font):
    model = random_protocol(40, 0, LONG_NAMES)
    pages, first_looks = pdf_pages(model, tmp_path / "chart.pdf"), count_first_looks(model.policy)
    texts = [each.get_textpage().get_text_bounded() for each in pages]
    jumps = re.findall(r"Go to part (\d+), on page (\d+)", "".join(texts))
    assert len(pages) > 1 and {each.get_size()[0] // 1 for each in pages} == {595}
    assert len(jumps) == "".join(texts).count("continued from") >= len(pages) - 1
    assert all(f"Part {part}" in texts[int(number) - 1] for part, number in jumps)
    assert (tmp_path / "chart.pdf").read_bytes().count(b"/Subtype /Link") == len(jumps)
    # The first look at a feature has an answer for a hole too.
    assert "".join(texts).count("of cases,") == 40 + first_looks > 40
    assert "Артериальное" in "".join(texts) and "血清中の" in "".join(texts)


def test_an_svg_of_several_pages_prints_one_to_a_sheet(page, tmp_path):
    export(random_protocol(90, 0), tmp_path / "chart.svg", "Ward")
    page.goto((tmp_path / "chart.svg").as_uri())
    count = page.locator("svg > g").count()
    for paper in ({"prefer_css_page_size": True}, {"format": "A4"}, {"format": "Letter"}):
        sheets = [own.get_textpage() for own in pypdfium2.PdfDocument(page.pdf(**paper))]
        titles = [sheet.get_text_range(0, 20).splitlines()[0] for sheet in sheets]
        assert titles == [f"Ward ({number} of {count})" for number in range(1, count + 1)]
        assert np.ptp([sheet.get_charbox(0)[3] for sheet in sheets]) < 2 < count


@pytest.mark.parametrize("seed", range(4))
def test_no_page_holds_a_single_step(seed):
    tree = (FEVER, 37.5, WELL, ILL, (IRON, 1.5, WELL, ILL, MILD))
    model = random_protocol(18 + 9 * seed, seed) if seed else ward.with_tree(ward.by_hand(), tree)
    for page in Pager(Ruler(), chart_of(model, "Ward")).pages():
        assert sum(box.steps for box in page.parts) > 1


def test_a_chart_says_it_all_and_names_stay_text(tmp_path):
    pages = pdf_pages(ward.by_hand(), tmp_path / "chart.pdf")
    export(ward.by_hand(), tmp_path / "chart.svg", "<b>\0")
    elements = list(ElementTree.parse(tmp_path / "chart.svg").iter())
    tags = {each.tag.partition("}")[2] for each in elements}
    assert tags <= {
        "svg",
        "title",
        "style",
        "g",
        "path",
        "rect",
        "text",
        "polyline",
        "polygon",
        "a",
    }
    expected = [
        *[f"Get {FEVER} price 0.1", f"Get {PAIN} price 0.2", "</option> or it's", ILL, MILD],
        f"Order together: • {IRON} (3) • {SUGAR} (4) price 9 (7 + fee 2) wait for the results",
        *["at most 37.5", "above 37.5", "cannot be had", "50% of cases", "80% right"],
    ]
    printed = "".join(page.get_textpage().get_text_bounded() for page in pages)
    for text in (printed, "".join(e.text or "" for e in elements)):
        assert not [each for each in expected if "".join(each.split()) not in "".join(text.split())]


def test_rules_that_no_box_shows_are_noted(tmp_path):
    [page, *_] = pdf_pages(ward.fitted("protocol", "rules"), tmp_path / "chart.pdf")
    text = page.get_textpage().get_text_bounded()
    assert f"Mandatory where they apply: {PAIN}, {SUGAR}." in text and "A fee of 2 is paid" in text


def test_a_letter_that_no_font_has_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"No installed font has .* \(U\+10FFF0\).*--font"):
        export(ward.by_hand(), tmp_path / "chart.pdf", "\U0010fff0")
    assert not list(tmp_path.iterdir())
