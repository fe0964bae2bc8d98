"""A scorecard as the boxes of a flowchart: one for each feature, and one for the sum."""

from cwcf.export.flowchart.chart import Box, Branch, Line
from cwcf.export.flowchart.words import CANNOT_BE_HAD, answer_box
from cwcf.learners.panel.decisions import decision
from cwcf.learners.panel.policy import Scorecard
from cwcf.plans.outline import Verdict, unavailable_text
from cwcf.runtime.model import Model


def scorecard_boxes(model: Model, card: Scorecard) -> tuple[Box, list[str]]:
    """The first box, and the lines of any table that the last one refers to."""
    wording, classes, counts = model.wording, len(card.prior), model.usual_answers

    def answer(place: int) -> Box:
        share = None if counts is None else counts[place] / counts.sum()
        return answer_box(Verdict(wording.answer(place), share, None))

    if not card.features:
        return answer(int(model.acting_terms.answer(card.prior))), []
    instructions, outcomes, table = decision(card, wording, model.acting_terms)
    heading = Line("Add up the points" if classes == 2 else "Add up each class's points", True)
    ends = [Branch(words, answer(place)) for words, place in outcomes]
    box = Box([heading, *map(Line, instructions)], ends)
    for place, feature in reversed(list(enumerate(card.features))):
        branches = []
        for result, points in card.bands(place, wording):
            by_class = (f"{wording.answer(at)} {own:+d}" for at, own in enumerate(points))
            text = f"{points[1]:+d}" if classes == 2 else "; ".join(by_class)
            branches.append(Branch(result, Box([Line(text, classes <= 3)], kind="points")))
        none = Box([Line("no points")], kind="points")
        absent = Branch(unavailable_text(feature, wording, CANNOT_BE_HAD), none, unavailable=True)
        heading = Line(f"Points for {wording.name(feature)}", True)
        box = Box([heading], [*branches, absent, Branch("", box)])
    return box, table
