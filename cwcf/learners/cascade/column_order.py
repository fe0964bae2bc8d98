"""Maps a ladder's features back from the canonical column order in which it was trained.

Training in that order makes the model independent of the order of the user's columns.
"""

from dataclasses import replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.cascade.boosted_trees import LEAF
from cwcf.learners.cascade.ladder import Ladder
from cwcf.learners.cascade.rung import Rung


def with_features_restored(order: Array, ladder: Ladder) -> Ladder:
    """Renumbers the features in a fitted ladder, back to the table's own column order.

    The ladder was trained on permuted columns, of which the kth is the table's column `order[k]`.
    """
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
