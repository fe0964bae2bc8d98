"""Retrace targets (Munos et al. 2016) for episodes laid end to end."""

import torch
from torch import Tensor


def retrace_returns(
    rewards: Tensor, goes_on: Tensor, values: Tensor, taken: Tensor, traces: Tensor, longest: int
) -> Tensor:
    """Returns the Retrace targets G, capped at 0.

    G[t] = min(0, r[t] + V[t+1] + c[t+1] (G[t+1] - Q[t+1])), or r[t] where `goes_on` says that an
    episode ends. Here r are the `rewards`, V the states' `values`, Q those of the actions `taken`,
    and c the `traces`. `longest` bounds an episode's length.

    Inputs have T + 1 steps and the result T: the last step serves only to bootstrap.
    """
    slope = traces[1:] * goes_on[:-1]
    slope[-1:] = 0
    shift = rewards[:-1] + values[1:] * goes_on[:-1] - slope * taken[1:]
    cap = torch.zeros_like(shift)
    # Each step is a map g -> min(cap, shift + slope * g), and two such maps compose into a third.
    # Doubling the span that each covers takes log2(longest) passes in place of `longest`.
    span = 1
    while span < longest:
        own_cap, own_shift, own_slope = cap[:-span], shift[:-span], slope[:-span]
        own_cap.copy_(torch.minimum(own_cap, torch.addcmul(own_shift, own_slope, cap[span:])))
        own_shift.add_(own_slope * shift[span:])
        own_slope.copy_(own_slope * slope[span:])
        span *= 2
    return torch.minimum(cap, shift)
