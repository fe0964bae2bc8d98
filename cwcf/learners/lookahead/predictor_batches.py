"""Training batches for lookahead's class predictor, each row with a mask of known features.

They mix states that the agent visited, random masks, and visited masks on rows that it has not
played.
"""

import torch
from torch import Tensor

from cwcf.learners.lookahead.experience import Experience, SyntheticRows, Visits

BATCH = 256  # rows in one update of the predictor
LARGEST_MASK = 100  # about the most features in a random mask
# The tests that a full mask loses on average. The agent always buys a free test, so without this
# the predictor would hardly learn what to state when that test is unavailable.
LOST = 0.5
REPEATS = 12  # the most uses of a played row in one cycle, or the predictor memorises it
GAINED = 0.1  # the tests that a visited mask gains on average, as when a user has one in hand
OVERSHOOT = 1.2  # random masks are drawn up to this many times the features, so that some are full


class PredictorBatches:
    """Draws the predictor's batches. It is refilled in place, as CUDA graphs read its tensors."""

    def __init__(self, experience: Experience) -> None:
        self.experience = experience
        self.fresh: list[Tensor] = []  # synthetic rows that were not played; none until a refill
        self.random_share, self.played_share = torch.ones(2, device=experience.z.device)

    def refill(self, fresh: SyntheticRows, played: int, steps: int) -> None:
        """Stores `fresh` synthetic rows, not used in any episode, for the next `steps` batches.

        `played` is the number of episodes just played. It sets the share of each batch that is
        taken from those, so that no played row is used often enough to be memorised.
        """
        self.fresh = self.fresh or list(fresh)
        for old, new in zip(self.fresh, fresh, strict=True):
            old.copy_(new)
        self.played_share.fill_(REPEATS * played / (steps * BATCH))

    def draw(self) -> Visits:
        visits = self.experience.draw(BATCH)
        features = visits.z.shape[1]
        luck = torch.rand_like(visits.z)
        size, kind, origin = torch.rand(3, BATCH, 1, device=luck.device)
        at_random = kind < self.random_share
        if self.fresh:
            visits = self._on_fresh_rows(visits, at_random | (origin > self.played_share))
        # Random masks are mostly small; visited ones now and then gain or lose a feature.
        anywhere = luck < (OVERSHOOT * min(features, LARGEST_MASK)) ** size / features
        visited = (visits.known | (luck < GAINED / features)) & (luck < 1 - LOST / features)
        return visits._replace(known=torch.where(at_random, anywhere, visited) & visits.present)

    def _on_fresh_rows(self, visits: Visits, chosen: Tensor) -> Visits:
        rows = torch.randint_like(visits.episodes, len(self.fresh[0]))
        z, present, y = (part.index_select(0, rows) for part in self.fresh)
        return visits._replace(
            z=z.where(chosen, visits.z),
            present=present.where(chosen, visits.present),
            y=y.where(chosen, visits.y),
        )
