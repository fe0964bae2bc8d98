"""AdamW and its schedules."""

import copy
import math

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw


class Optimiser:
    """torch's fused AdamW, with its state as plain tensors that a checkpoint or a graph can hold.

    We call torch's functional `adamw`, since its optimiser class imports the compiler, which takes
    1.5 s in every job.
    """

    def __init__(self, network: nn.Module, decay: float = 0, clip: float = 0) -> None:
        self.weights: list[Tensor] = list(network.parameters())
        self.decay, self.clip = decay, clip
        device = self.weights[0].device
        self.rate = torch.zeros((), device=device)
        self.means = [torch.zeros_like(weight) for weight in self.weights]
        self.squares = [torch.zeros_like(weight) for weight in self.weights]
        self.counts = [torch.zeros((), device=device) for _ in self.weights]

    def tensors(self) -> list[Tensor]:
        return [*self.weights, *self.means, *self.squares, *self.counts, self.rate]

    def step(self, loss: Tensor) -> None:
        found = torch.autograd.grad(loss, self.weights, materialize_grads=True)
        self.descend([gradient.contiguous() for gradient in found])

    @torch.no_grad()
    def descend(self, gradients: list[Tensor]) -> None:
        shrink = None
        if self.clip:
            shrink = (nn.utils.get_total_norm(gradients, foreach=True) / self.clip).clamp(min=1)
        adamw(
            self.weights, gradients, self.means, self.squares, [], self.counts,
            fused=True, capturable=self.rate.is_cuda, grad_scale=shrink, lr=self.rate,
            beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=self.decay,
            amsgrad=False, maximize=False,
        )  # fmt: skip

    def cut_to(self, gradients: list[Tensor]) -> "Optimiser":
        """Returns a view of this optimiser that updates only the first rows of each weight.

        Each weight is cut to as many rows as its entry in `gradients` has.
        """
        view = copy.copy(self)
        view.weights, view.means, view.squares = (
            [whole.detach()[: len(part)] for whole, part in zip(tensors, gradients, strict=True)]
            for tensors in (self.weights, self.means, self.squares)
        )
        return view


def cosine(done: float, warm_up: float = 0.03) -> float:
    """The learning rate's factor after the share `done` of training: warm-up, then cosine decay."""
    return min(1, (done + 1e-3) / warm_up) * (1 + math.cos(math.pi * done)) / 2


@torch.no_grad()
def follow(target: nn.Module, online: nn.Module, share: float = 1) -> None:
    """Move a target network `share` of the way to the online one."""
    for slow, fast in zip(target.parameters(), online.parameters(), strict=True):
        slow.lerp_(fast, share)
