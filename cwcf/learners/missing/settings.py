"""The settings of `mlp_masked`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MaskedMlpSettings:
    effort: float = 1.0  # scales the steps, which follow from the number of rows
    width: int = 192
    depth: int = 3
    bins: int = 8
    batch: int = 256
    rate: float = 4e-3
    decay: float = 0.1
