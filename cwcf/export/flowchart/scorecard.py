"""A score as the boxes of a flowchart: one for each feature, and one for the sum."""

from cwcf.export.flowchart.chart import Box, Branch, Line
from cwcf.export.flowchart.words import CANNOT_BE_HAD
from cwcf.plans.outline import Scoring, unavailable_text
from cwcf.plans.wording import Wording


def scorecard_boxes(scoring: Scoring, ends: list[Branch], wording: Wording) -> Box:
    """The first box. The last one adds up the points, and has the branches `ends`."""
    classes = scoring.classes

    def given(points: tuple[str, ...] | None) -> Box:
        if points is None:
            return Box([Line("no points")], kind="points")
        by_class = (f"{wording.answer(at)} {own}" for at, own in enumerate(points))
        text = points[0] if classes == 2 else "; ".join(by_class)
        return Box([Line(text, classes <= 3)], kind="points")

    heading = Line("Add up the points" if classes == 2 else "Add up each class's points", True)
    box = Box([heading, *map(Line, scoring.instructions)], ends)
    if len(ends) == 1 and not ends[0].result:  # nothing is decided yet
        box = ends[0].box
    for feature, bands, otherwise in reversed(scoring.tables):
        if feature is not None:
            branches = [Branch(result, given(points)) for result, points in bands]
            words = unavailable_text(feature, wording, CANNOT_BE_HAD)
            branches.append(Branch(words, given(otherwise), unavailable=True))
            heading = Line(f"Points for {wording.name(feature)}", True)
            box = Box([heading], [*branches, Branch("", box)])
        elif otherwise:
            start = Branch("every case", given(otherwise))
            box = Box([Line("Points to start with", True)], [start, Branch("", box)])
    return box
