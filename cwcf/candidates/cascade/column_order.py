"""Fitting with the features in a fixed order, so that the order of a table's columns is moot."""

from dataclasses import replace

import numpy as np

from cwcf.arrays import Array
from cwcf.candidates.cascade.boosted_trees import LEAF
from cwcf.candidates.cascade.ladder import Ladder
from cwcf.candidates.cascade.rung import Rung
from cwcf.training.task import Task


def with_features_in(order: Array, task: Task) -> Task:
    """The task whose kth feature is `order[k]`."""
    terms, place = task.terms, order.argsort().tolist()
    terms = replace(
        terms,
        prices=terms.prices[order],
        members=terms.members[order],
        delayed=tuple(place[own] for own in terms.delayed),
        requires=tuple((place[own], place[needed], value) for own, needed, value in terms.requires),
        mandatory=tuple(place[own] for own in terms.mandatory),
        stake=terms.stake and terms.stake._replace(feature=place[terms.stake.feature]),
    )
    train, valid = (replace(rows, x=rows.x[:, order]) for rows in (task.train, task.valid))
    return Task(train, valid, terms, task.categories[order])


def with_features_restored(order: Array, ladder: Ladder) -> Ladder:
    """A ladder that was fitted to `with_features_in(order, task)`, for `task` itself."""
    place = order.argsort()

    def restored(rung: Rung) -> Rung:
        old = rung.model.feature
        model = replace(
            rung.model, feature=np.where(old == LEAF, LEAF, order[old]).astype(np.int32)
        )
        stated = rung.stated and restored(rung.stated)
        return replace(rung, panel=rung.panel[place], model=model, stated=stated)

    sides = [
        replace(
            side,
            rungs=[*map(restored, side.rungs)],
            lacks=None if side.lacks is None else int(order[side.lacks]),
        )
        for side in ladder.sides
    ]
    rows = replace(ladder.rows, x=ladder.rows.x[:, place])
    return replace(ladder, rungs=[*map(restored, ladder.rungs)], rows=rows, sides=sides)
