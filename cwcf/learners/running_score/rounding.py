"""From log odds to whole points, in as few bands as will do."""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.running_score.stopping import POINTS

BAND_CHARGE = 5e-5  # in mean log loss: a threshold that saves less is not worth a line on paper


def whole_points(log_odds: Array) -> Array:
    """Rounds log odds (..., C) to points.

    Only differences between classes count, so the median class gets none. Of two classes, the first
    gets none.
    """
    classes = log_odds.shape[-1]
    base = log_odds[..., :1] if classes == 2 else np.sort(log_odds)[..., classes // 2, None]
    return np.round(POINTS * (log_odds - base)).astype(int)


def joined(table: Array, importance: Array) -> tuple[Array, Array]:
    """Merges a numeric feature's similar bands, and returns the kept thresholds and whole points.

    The thresholds are given as indices. Neighbouring bands of the log odds `table` (bands, C) are
    merged, the most alike first, while that adds little to the log loss. `importance` (bands, C) is
    the loss's second derivative by each entry.
    """
    table, importance = table.astype(float), importance + 1e-6 * importance.mean() + 1e-30
    kept = list(range(len(table) - 1))
    while kept:
        low, high = importance[:-1], importance[1:]
        losses = (low * high / (low + high) * np.diff(table, axis=0) ** 2).sum(1) / 2
        if losses[at := int(losses.argmin())] > BAND_CHARGE:
            break
        table[at] += (table[at + 1] - table[at]) * high[at] / (low[at] + high[at])
        importance[at] += high[at]
        table, importance = np.delete(table, at + 1, 0), np.delete(importance, at + 1, 0)
        del kept[at]
    differs = np.diff(points := whole_points(table), axis=0).any(1)
    return np.array(kept, int)[differs], points[np.append(differs, True)]
