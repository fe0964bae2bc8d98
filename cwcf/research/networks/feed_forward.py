"""Plain feed-forward networks."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn


def mlp(inputs: int, hidden: Sequence[int], outputs: int, dropout: float = 0) -> nn.Sequential:
    """Linear layers of these sizes, with an activation after each hidden one."""
    sizes = [inputs, *hidden]
    layers: list[nn.Module] = []
    for before, after in pairwise(sizes):
        layers += [nn.Linear(before, after), nn.ReLU(inplace=True)]
        layers += [nn.Dropout(dropout)] if dropout else []
    return nn.Sequential(*layers, nn.Linear(sizes[-1], outputs))


class QNetwork(nn.Module):
    """An MLP of Q-values. If `dueling`: the state's value plus each action's centred advantage."""

    def __init__(self, inputs: int, hidden: Sequence[int], actions: int, dueling: bool) -> None:
        super().__init__()
        self.dueling = dueling
        self.layers = mlp(inputs, hidden, actions + dueling)

    def forward(self, states: Tensor) -> Tensor:
        out = self.layers(states)
        if not self.dueling:
            return out
        value, advantage = out.split([1, out.shape[-1] - 1], -1)
        return advantage + (value - advantage.mean(-1, keepdim=True))
