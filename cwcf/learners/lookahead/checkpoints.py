"""How much dearer than the best checkpoint a later one may look, and still be preferred."""

import numpy as np
import torch

from cwcf.core.arrays import Array

USUAL_ERROR = 0.4  # of the cost of answering blind, over the root of the validation rows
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
        """Takes a new checkpoint's mean `cost`, and its costs on the validation rows."""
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
