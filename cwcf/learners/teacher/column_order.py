"""Reorders a task's features, so that a fit does not depend on the order of a table's columns."""

from dataclasses import replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.terms import Terms
from cwcf.learners.training.task import Task


def terms_in(order: Array, terms: Terms) -> Terms:
    """Returns the terms whose kth feature is `order[k]`."""
    place = order.argsort().tolist()
    return replace(
        terms,
        prices=terms.prices[order],
        members=terms.members[order],
        delayed=tuple(sorted(place[own] for own in terms.delayed)),
        requires=tuple(
            sorted(
                ((place[own], place[needed], value) for own, needed, value in terms.requires),
                key=lambda need: need[:2],
            )
        ),
        mandatory=tuple(sorted(place[own] for own in terms.mandatory)),
        billed_if_unavailable=tuple(sorted(place[own] for own in terms.billed_if_unavailable)),
        directions=tuple(sorted((place[own], sign) for own, sign in terms.directions)),
        loss=terms.loss.with_features_in(order),
    )


def with_features_in(order: Array, task: Task) -> Task:
    """Returns the task whose kth feature is `order[k]`."""
    train, valid = (replace(rows, x=rows.x[:, order]) for rows in (task.train, task.valid))
    unmeasured = np.broadcast_to(task.unmeasured, len(order))[order]
    return Task(train, valid, terms_in(order, task.terms), task.categories[order], unmeasured)
