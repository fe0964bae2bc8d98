"""Models a wide table as a mixture of cluster centres (prototypes), to rank its features.

Learning by trial which of hundreds of features to buy is too slow. A mixture needs no trials: given
any known values, its posterior and each other feature's distribution have closed forms.
"""

import torch
from torch import Tensor, nn

from cwcf.core.rounding import FEW_ROWS
from cwcf.learners.lookahead.clusters import clusters, group_offsets, people_with_values
from cwcf.learners.lookahead.fitted_prototypes import FAINT, PADDING, SHARPNESS
from cwcf.learners.lookahead.sparse import sum_known

ROWS_EACH = 12  # training rows for each prototype, on average
# The fewest prototypes in a class. For time and memory, the most in all, and the most prototypes
# times features.
FEWEST, MOST, MOST_CELLS = 3, 4000, 4_000_000
MOST_CHANNELS = 4  # of a category's one-hot code
FLOOR = 0.003  # of a mean level, so that no one value rules a prototype out
VOID = -1e6  # the log weight of a prototype with no rows
# In a feature's relevance: added to its variance, so that a nearly constant one cannot win, and to
# the result, so that none is ignored.
VARIANCE_PADDING, LEAST_RELEVANCE = 0.02, 1e-4
SPARSE_BELOW = 5  # a sparse sum is used if under one prototype in this many has any weight


def count_for(rows: int, features: int, classes: int) -> int:
    """Returns the number of prototypes for each class."""
    return max(FEWEST, min(rows // ROWS_EACH, MOST, MOST_CELLS // features) // classes)


class Prototypes(nn.Module):
    """A mixture of cluster centres. Values are rescaled to levels from 0 (low) to 1 (high).

    A prototype holds each feature's mean level, which is treated like a Bernoulli probability.
    """

    low: Tensor  # (F, P): P is 1, or a few where there are categories
    slope: Tensor  # (F, P)
    means: Tensor  # (C, K, F * P)
    log_weights: Tensor  # (C, K)
    table: Tensor  # (F * (1 + P), C * K): log likelihoods, linear in 1 and the levels

    def __init__(self, features: int, channels: int, classes: int, count: int) -> None:
        super().__init__()
        channels = min(channels, MOST_CHANNELS)
        for name in ("low", "slope"):
            self.register_buffer(name, torch.zeros(features, channels))
        self.register_buffer("means", torch.full((classes, count, features * channels), 0.5))
        self.register_buffer("log_weights", torch.zeros(classes, count))
        self.register_buffer("table", torch.zeros(()), persistent=False)

    def _tabulate(self) -> None:
        means = self.means.flatten(0, 1).T.unflatten(0, self.low.shape)
        lines = [(-means).log1p().sum(1, keepdim=True), means.logit()]
        self.table = SHARPNESS * torch.cat(lines, 1).flatten(0, 1)

    def levels(self, expanded: Tensor) -> Tensor:
        return ((expanded[..., 1 : 1 + self.low.shape[1]] - self.low) * self.slope).clamp_(0, 1)

    def fit(
        self,
        expanded: Tensor,
        present: Tensor,
        y: Tensor,
        weights: Tensor,
        persons: Tensor,
        categorical: Tensor,
        unrelated: list[int],
    ) -> Tensor:
        """Fits prototypes by k-means within each class. Returns (F,) each feature's relevance."""
        values, there = expanded[..., 1 : 1 + self.low.shape[1]], present[..., None]

        def mean_of(chosen: Tensor) -> Tensor:
            return (values * chosen).sum(0) / chosen.sum(0).clamp(min=1)

        above = values > mean_of(there)
        self.low = mean_of(there & ~above)
        self.slope = above.any(0) / (mean_of(there & above) - self.low).clamp(min=1e-6)
        self.slope[~categorical, 1:] = 0  # a number's soft bins would only repeat it
        levels, there = self.levels(expanded).flatten(1), there.expand_as(values).flatten(1).float()
        centre = (levels * there).sum(0) / there.sum(0).clamp(min=1)
        levels = (levels - centre) * there
        classes, count = self.log_weights.shape
        offsets = group_offsets(levels, there, y, classes)
        # A mean of few people's values would show them, so the mean of a larger set stands for it.
        offsets *= people_with_values(there, persons, y, classes) >= FEW_ROWS
        offsets[unrelated] = 0
        # Clusters should follow the features that bear on the class, not the many that do not.
        explained = torch.bincount(y, minlength=classes).float() @ offsets.square()
        bearing = (
            explained / (levels.square().sum(0) + VARIANCE_PADDING * len(y)) + LEAST_RELEVANCE
        ).sqrt()
        self.log_weights.fill_(VOID)
        for label in y.unique().tolist():
            rows = y == label
            own = (levels[rows] - offsets[label]) * there[rows]
            cluster = clusters(
                own * bearing, persons[rows], min(count, max(FEWEST, len(own) // ROWS_EACH))
            )
            apart = group_offsets(own, there[rows], cluster, count)
            apart *= people_with_values(there[rows], persons[rows], cluster, count) >= FEW_ROWS
            shift = offsets[label] + apart * (label not in unrelated)
            self.means[label] = (centre + shift).clamp(FLOOR, 1 - FLOOR)
            mass = weights.new_zeros(count).index_add_(0, cluster, weights[rows])
            self.log_weights[label] = mass.log().clamp(min=VOID)
        self._tabulate()
        return bearing.view_as(self.low).amax(1)

    def _scores(self, expanded: Tensor, known: Tensor) -> Tensor:
        terms = nn.functional.pad(self.levels(expanded), (1, 0), value=1)
        return sum_known(terms, known, self.table) + self.log_weights.flatten()

    def forward(self, expanded: Tensor, known: Tensor, without: Tensor | None = None) -> Tensor:
        """Returns (n, C, K) the posterior. `without` (n,) names a prototype to skip in each row."""
        scores = self._scores(expanded, known)
        if without is not None:
            scores.scatter_(1, without[:, None], 2 * VOID)
        return scores.softmax(1).unflatten(1, self.log_weights.shape)

    def own_prototypes(self, expanded: Tensor, present: Tensor, y: Tensor) -> Tensor:
        """Returns (n,) the prototype of its own class that is nearest to each training row.

        The row helped to make that prototype, and so fits it better than a new case would. Training
        therefore leaves it out.
        """
        scores = self._scores(expanded, present).unflatten(1, self.log_weights.shape)
        own = scores[torch.arange(len(y), device=y.device), y]
        return y * own.shape[1] + own.argmax(1)

    def information(self, posterior: Tensor, stakes: Tensor) -> Tensor:
        """Returns (n, F) how informative each feature would be about the class, given `posterior`.

        That is the feature's between-class variance, as a share of its variance. The classes are
        weighted by their posterior and by `stakes`, the cost of missing each.
        """
        posterior = posterior * stakes[..., None]
        posterior *= posterior > FAINT * posterior.amax((1, 2), keepdim=True)
        posterior /= posterior.sum((1, 2), keepdim=True)
        proba, sums = posterior.sum(2, keepdim=True), self._weighted_means(posterior)
        mean = sums.sum(1)
        between = (proba.clamp(min=1e-9).reciprocal().mT @ sums.square_())[:, 0] - mean.square()
        shares = between.clamp(min=0) / (mean * (1 - mean) + PADDING)
        return shares.unflatten(1, self.low.shape).sum(-1)

    def _weighted_means(self, posterior: Tensor) -> Tensor:
        """Returns (n, C, F * P) each class's means, summed with the posterior as weights.

        Once a few features are known, most weights are 0, and a CPU skips those prototypes.
        """
        if posterior.is_cuda:
            return torch.bmm(posterior.transpose(0, 1), self.means).transpose(0, 1)
        vague = posterior.count_nonzero((1, 2)) > self.log_weights.numel() / SPARSE_BELOW
        sparse = (posterior * ~vague[:, None, None]).flatten(0, 1)
        bags, places = sparse.nonzero(as_tuple=True)
        classes, count = self.log_weights.shape
        sums = nn.functional.embedding_bag(
            bags % classes * count + places,
            self.means.flatten(0, 1),
            torch.searchsorted(bags, torch.arange(len(sparse))),
            mode="sum",
            per_sample_weights=sparse[bags, places],
        ).unflatten(0, (-1, classes))
        sums[vague] = torch.bmm(posterior[vague].transpose(0, 1), self.means).transpose(0, 1)
        return sums
