"""A scorecard as the boxes of a flowchart: one for each feature, and one for the sum."""

import numpy as np

from cwcf.candidates.panel.policy import Scorecard
from cwcf.export.flowchart.chart import Box, Branch, Line
from cwcf.export.flowchart.words import CANNOT_BE_HAD, answer_box, result_words
from cwcf.model.model import Model


def scorecard_boxes(model: Model, card: Scorecard) -> Box:
    classes, answers = model.classes.tolist(), _answer_boxes(model)
    if not card.features:
        return answers[model.acting_terms.answer(card.prior)]
    box = _sum_box(model, card, answers)
    for place in reversed(range(len(card.features))):
        branches = []
        for result, points in card.bands(place, model.wording):
            each_class = (f"{name} {own:+d}" for name, own in zip(classes, points, strict=True))
            words = result_words(model, card.features[place], result)
            text = f"{points[1]:+d}" if len(classes) == 2 else "; ".join(each_class)
            branches.append(Branch(words, Box([Line(text, len(classes) <= 3)], kind="points")))
        none = Box([Line("no points")], kind="points")
        branches += [Branch(CANNOT_BE_HAD, none, unavailable=True), Branch("", box)]
        box = Box([Line(f"Points for {model.wording.name(card.features[place])}", True)], branches)
    return box


def _answer_boxes(model: Model) -> list[Box]:
    """With figures from the model's sample of rows. A frozen model has kept only the shares."""
    counts, right = model.usual_answers, {}
    if model.sample is not None:
        outcome = model.replay(model.sample)
        right = {
            each: outcome.proba[outcome.label == each, each].mean()
            for each in np.unique(outcome.label).tolist()
            if each < len(model.classes)
        }
    return [
        answer_box(model, at, None if counts is None else counts[at] / counts.sum(), right.get(at))
        for at in range(len(model.answers))
    ]


def _sum_box(model: Model, card: Scorecard, answers: list[Box]) -> Box:
    terms, wording = model.acting_terms, model.wording
    if len(card.prior) == 2:
        branches, above, spans = [], list[str](), card.answers_by_sum(terms)
        for most, answer in spans:
            up_to = [f"at most {most}"] if most < spans[-1][0] else []
            branches.append(Branch(" and ".join(above + up_to) or "any sum", answers[answer]))
            above = [f"above {most}"]
        return Box([Line("Add up the points", True)], branches)
    lines = [Line("Add up each class's points", True), *map(Line, card.decision(wording, terms))]
    if card.head_starts(terms) is not None:
        return Box(lines, [Branch("has the most", each) for each in answers])
    costs = [", ".join(f"{cost:.6g}" for cost in column) for column in terms.error_costs.T]
    labels = [f"error costs {each}" for each in costs]
    return Box(lines, [Branch(*pair) for pair in zip(labels, answers, strict=True)])
