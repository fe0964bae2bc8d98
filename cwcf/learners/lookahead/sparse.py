"""A first layer over many features, of which few are known."""

import torch
from torch import Tensor, nn

SPARSE_BELOW = 8  # a sparse product is used if under one value in this many is known


def sum_known(expanded: Tensor, known: Tensor, table: Tensor) -> Tensor:
    """Multiplies `expanded` (n, F, D), masked by `known` (n, F), by `table` (F * D, width).

    On a CPU it skips the unknown features.
    """
    if known.is_cuda or known.count_nonzero() > known.numel() / SPARSE_BELOW:
        return (expanded * known[..., None]).flatten(1) @ table
    (rows, features), size = known.nonzero(as_tuple=True), expanded.shape[-1]
    lines = features[:, None] * size + torch.arange(size)
    starts = size * torch.searchsorted(rows, torch.arange(len(known)))
    weights = expanded[rows, features].flatten()
    return nn.functional.embedding_bag(
        lines.flatten(), table, starts, mode="sum", per_sample_weights=weights
    )
