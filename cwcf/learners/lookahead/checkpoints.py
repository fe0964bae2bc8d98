"""How much higher a later checkpoint's validation cost may be, for it still to be preferred."""

import numpy as np
import torch

from cwcf.core.arrays import Array

# The assumed standard error of a difference between two checkpoints is this, times the cost of
# answering with no features, over the square root of the number of validation rows.
USUAL_ERROR = 0.4
CLEARLY = 3  # paired standard errors; it is high because the best of many checkpoints was lucky


class Tolerance:
    """A later checkpoint has trained longer, so it wins unless validation shows it to be worse.

    It is allowed the usual standard error of a difference between two checkpoints. Where the two
    give the same answers and differ only in spending, their difference has far less noise, so it is
    allowed less. Otherwise a checkpoint that buys useless features would pass for as good.
    """

    def __init__(self, blind_cost: float, rows: int) -> None:
        self.usual = self.allowed = USUAL_ERROR * blind_cost / rows**0.5
        # The least mean cost so far, then that checkpoint's cost on each row. It is a tensor so
        # that a resumed training has it too.
        self.best = torch.full((1 + rows,), torch.inf, dtype=torch.float64)

    def note(self, cost: float, by_row: Array, weights: Array) -> None:
        """Updates the tolerance for a new checkpoint, and remembers it if it is the best.

        `cost` is its mean validation cost, `by_row` its cost on each row, and `weights` the rows'
        weights.
        """
        least, best = float(self.best[0]), self.best[1:].numpy()
        is_whole = len(by_row) == len(best)  # on a wide table, it may have been judged on fewer
        self.allowed = self.usual
        if is_whole and np.isfinite(best).all():
            error = np.linalg.norm(weights * (by_row - best - (cost - least))) / weights.sum()
            self.allowed = min(self.usual, CLEARLY * float(error))
        if cost < least:
            self.best[0], best[:] = cost, by_row if is_whole else np.inf

    def __call__(self) -> float:
        return self.allowed
