"""Clusters of rows, and shrunken estimates of their means."""

import torch
from torch import Tensor

from cwcf.core.rounding import FEW_ROWS

SWEEPS = 4  # of k-means; rough clusters are enough for prototypes
BLOCK = 4096  # points whose distances are taken at a time, to bound the memory
SHRINKAGE = 0.3  # in points: it draws a tiny cluster's centre in, and keeps an empty one's finite


def people_with_values(there: Tensor, persons: Tensor, groups: Tensor, count: int) -> Tensor:
    """Returns (count, V) how many people in each group have a value; `there` (n, V) is 0 or 1."""
    pairs, pair = torch.unique(persons * count + groups, return_inverse=True)
    has_value = there.new_zeros(len(pairs), there.shape[1]).index_add_(0, pair, there).sign()
    return there.new_zeros(count, there.shape[1]).index_add_(0, pairs % count, has_value)


def clusters(points: Tensor, persons: Tensor, count: int) -> Tensor:
    """Returns (n,) each point's cluster, after a few iterations of k-means with `count` centres.

    `persons` (n,) says whose each point is. The points of a cluster of under five people join
    larger clusters, since its mean would reveal their values.
    """
    centres = points[torch.randperm(len(points), device=points.device)[:count]]
    for _ in range(SWEEPS):
        cluster = torch.cat([torch.cdist(part, centres).argmin(1) for part in points.split(BLOCK)])
        sizes = torch.bincount(cluster, minlength=len(centres))[:, None]
        centres = torch.zeros_like(centres).index_add_(0, cluster, points) / (sizes + SHRINKAGE)
    sizes = people_with_values(points.new_ones(len(points), 1), persons, cluster, len(centres))
    large = (sizes[:, 0] >= min(FEW_ROWS, int(sizes.max()))).nonzero()[:, 0]
    if (strays := ~torch.isin(cluster, large)).any():
        cluster[strays] = large[torch.cdist(points[strays], centres[large]).argmin(1)]
    return cluster if sizes.max() >= FEW_ROWS else torch.zeros_like(cluster)


def group_offsets(values: Tensor, there: Tensor, groups: Tensor, count: int) -> Tensor:
    """Returns (count, V) the groups' means of centred `values` (n, V), shrunk towards 0.

    `there` (n, V) is 1 where a value is present, and `groups` (n,) numbers each row's group. The
    shrinkage is James and Stein's: one factor for each column, from its analysis of variance.
    """
    sums, seen = (
        values.new_zeros(count, values.shape[1]).index_add_(0, groups, part)
        for part in (values, there)
    )
    means, filled = sums / seen.clamp(min=1), (seen > 0).sum(0)
    between = (means * sums).sum(0)
    within = (values.square().sum(0) - between) / (seen.sum(0) - filled).clamp(min=1)
    return means * (1 - within * (filled - 1) / between.clamp(min=1e-12)).clamp(0, 1)
