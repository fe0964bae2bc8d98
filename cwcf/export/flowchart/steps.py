"""A protocol or a panel as the boxes of a flowchart."""

import numpy as np

from cwcf.arrays import Array
from cwcf.candidates.panel.policy import Panel, Scorecard
from cwcf.candidates.protocol.policy import ProtocolTree
from cwcf.export.document import exportable_policy
from cwcf.export.flowchart.chart import Box, Branch, Line
from cwcf.export.flowchart.scorecard import scorecard_boxes
from cwcf.export.flowchart.tree import tree_box
from cwcf.export.flowchart.words import CANNOT_BE_HAD, order_lines
from cwcf.model.model import Model
from cwcf.problem.rules import owed_at_first


def first_box(model: Model) -> Box:
    """The start, from which all the others are reached."""
    policy, terms = exportable_policy(model), model.terms
    if isinstance(policy, Panel):
        wanted = policy.features | owed_at_first(terms)
        late = _after_a_wait(model)
        rounds = [wanted & ~late, wanted & late]
    else:
        rounds = [owed_at_first(terms) & ~_after_a_wait(model)]
    orders, have = [], np.zeros(len(terms.prices), bool)
    for features in filter(np.any, rounds):
        orders.append(order_lines(model, features, have))
        have = have | features
    classifier = policy.classifier if isinstance(policy, Panel) else policy
    if isinstance(classifier, Scorecard):
        box = scorecard_boxes(model, classifier)
    else:
        box = tree_box(model, classifier, 0, have)
    if not orders and not box.branches:
        orders = [[Line("No test is called for", True)]]
    for lines in reversed(orders):
        box = Box(lines, [Branch("", box)])
    return box


def _after_a_wait(model: Model) -> Array:
    """(F,): the delayed features, and those that require one."""
    late = model.terms.is_delayed.copy()
    for _ in model.terms.requires:
        for feature, needed, _value in model.terms.requires:
            late[feature] |= late[needed]
    return late


def legend(model: Model) -> str:
    target = "" if model.target_column is None else f" for \u201c{model.target_column}\u201d"
    return (
        "Start at the top and follow each result. Pay for a test only once. A rounded box is the"
        f" answer{target}; its share of all cases, and how often it is right, are estimates."
    )


def footnotes(model: Model) -> list[str]:
    """The rules that the boxes do not show."""
    policy, terms, name = exportable_policy(model), model.terms, model.wording.name
    ordered = policy.features if isinstance(policy, Panel) else policy.order.any(0)
    used, notes = ordered | owed_at_first(terms), []
    late = owed_at_first(terms) & _after_a_wait(model)
    if late.any() and isinstance(policy, ProtocolTree):
        listed = ", ".join(
            f"{name(each)} ({terms.prices[each]:.10g})" for each in np.flatnonzero(late).tolist()
        )
        notes.append(
            f"Mandatory before any answer: {listed}. What is delayed goes out with the first order"
            " that waits, or else at the end."
        )
    for feature in np.flatnonzero(used).tolist():
        needs = [
            f"{name(needed)} is {'in hand' if value is None else model.schema.show(needed, value)}"
            for own, needed, value in terms.requires
            if own == feature
        ]
        if needs:
            when = " and ".join(needs)
            notes.append(f"Get {name(feature)} only once {when}; otherwise it {CANNOT_BE_HAD}.")
    for bundle in terms.bundles.T.astype(bool):
        if (bundle & used).any() and bundle.sum() > 1:
            notes.append(f"One fee buys all of {', '.join(map(name, bundle.nonzero()[0]))}.")
    if terms.budget < np.inf:
        notes.append(f"If a test would take the bill over {terms.budget:.10g}, it {CANNOT_BE_HAD}.")
    if terms.max_waits < np.inf and terms.delayed:
        often = {0: "never", 1: "at most once"}.get(
            int(terms.max_waits), f"at most {terms.max_waits:g} times"
        )
        notes.append(f"A case waits {often}. A test that needs one more wait {CANNOT_BE_HAD}.")
    return notes + [each.describe(model.classes.tolist()) for each in model.promises]
