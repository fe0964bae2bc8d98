"""A dueling Q-network's forward and backward passes, written out for speed.

The thesis's DQN makes 90,000 updates on a few dozen states each. Autograd's bookkeeping would take
a third of such an update, and half of the arithmetic would go on units that never fire.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from cwcf.research.networks.feed_forward import QNetwork


class BareQNetwork:
    """Works on the weights of a dueling `QNetwork` in place, outside autograd."""

    def __init__(self, network: QNetwork) -> None:
        self.network = network
        self.whole = [weight.detach() for weight in network.parameters()]
        bias = self.whole[-1]
        actions = len(bias) - 1
        centring = torch.eye(actions, device=bias.device) - 1 / actions
        self.dueling = nn.functional.pad(centring, (0, 0, 1, 0), value=1)  # (1 + A, A)
        self._keep(len(self.whole[-3]))

    def _keep(self, live: int) -> None:
        """Use only the first `live` units of the last hidden layer."""
        *first, weight, bias, last_weight, last_bias = self.whole
        used = [*first, weight[:live], bias[:live], last_weight[:, :live], last_bias]
        self.layers = list(zip(used[::2], used[1::2], strict=True))
        # An optimiser needs contiguous tensors, so the output layer's gradient stays whole.
        self.gradients = [
            torch.zeros_like(weight) for weight in (*used[:-2], last_weight, last_bias)
        ]
        parts = [*self.gradients[:-2], self.gradients[-2][:, :live], self.gradients[-1]]
        self._layer_gradients = list(zip(parts[::2], parts[1::2], strict=True))

    @torch.no_grad()
    def skip_dead_units(self, states: Tensor, moments: Sequence[Sequence[Tensor]] = ()) -> None:
        """Skips the last hidden layer's ReLU units that are 0 for all `states`.

        This holds until the next call. Those units are moved behind the others, which changes no
        output. `moments` are the optimiser's running statistics, such as Adam's two. Each has a
        tensor for every weight, which is reordered in the same way.
        """
        fires = self.network.layers[:-1](states).any(0)
        order = fires.byte().argsort(descending=True, stable=True)
        for *_, weight, bias, last_weight, _ in (self.whole, *moments):
            weight.copy_(weight[order])
            bias.copy_(bias[order])
            last_weight.copy_(last_weight[:, order])
        self._keep(max(1, int(fires.sum())))

    def _activations(self, states: Tensor) -> list[Tensor]:
        """Returns a list of the input `states`, each hidden layer's output, and the last layer's.

        The last holds the state's value and each action's advantage.
        """
        found = [states]
        for weight, bias in self.layers[:-1]:
            found.append(nn.functional.linear(found[-1], weight, bias).relu_())
        return [*found, nn.functional.linear(found[-1], *self.layers[-1])]

    def q_values(self, states: Tensor) -> Tensor:
        return self._activations(states)[-1] @ self.dueling

    def advantages(self, states: Tensor) -> Tensor:
        """The advantage of each action, which ranks the actions as their Q-values do."""
        return self._activations(states)[-1][:, 1:]

    def squared_error_gradients(self, states: Tensor, wanted: Tensor, counted: Tensor) -> None:
        """Fills `gradients` with those of the mean of (Q - wanted)^2.

        Only the cells marked in `counted` contribute an error, but the mean is over all cells.
        """
        *inputs, output = self._activations(states)
        errors = (output @ self.dueling).sub_(wanted).mul_(counted).mul_(2 / wanted.numel())
        slope = errors @ self.dueling.T
        for place in reversed(range(len(inputs))):
            of_weight, of_bias = self._layer_gradients[place]
            torch.mm(slope.T, inputs[place], out=of_weight)
            torch.sum(slope, 0, out=of_bias)
            if place:
                slope = (slope @ self.layers[place][0]).mul_(inputs[place].sign())
