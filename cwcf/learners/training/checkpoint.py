"""A training's whole state in one file."""

import json
import warnings
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cwcf.errors import CwcfWarning
from cwcf.files.atomic import atomic


def save(path: Path, tensors: Sequence[Tensor], notes: dict[str, Any]) -> None:
    """Writes the tensors, the state of torch's generators, and `notes` as JSON."""
    states = [*tensors, torch.get_rng_state()]
    if tensors[0].is_cuda:
        states.append(torch.cuda.get_rng_state())
    arrays = [state.detach().cpu().numpy() for state in states]
    with atomic(path) as file:
        np.savez(file, *arrays, notes=json.dumps(notes))


def restore(path: Path, tensors: Sequence[Tensor]) -> dict[str, Any] | None:
    """Copies a checkpoint into `tensors` and torch's generators, and returns its notes.

    Returns None if there is no file or, with a warning, if it is damaged.
    """
    if not path.exists():
        return None
    try:
        with np.load(path) as stored:  # a zip: reading checks each member's CRC
            notes = json.loads(stored["notes"].item())
            states = [torch.from_numpy(stored[f"arr_{i}"]) for i in range(len(stored) - 1)]
        shapes = [state.shape for state in states[: len(tensors)]]
        if len(states) <= len(tensors) or shapes != [tensor.shape for tensor in tensors]:
            raise ValueError("it belongs to another network")
    except (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile) as error:
        warnings.warn(f"{path} is damaged ({error}); starting again.", CwcfWarning, stacklevel=2)
        return None
    with torch.no_grad():
        for tensor, state in zip(tensors, states, strict=False):
            tensor.copy_(state)
    on_cpu, *on_gpu = states[len(tensors) :]
    torch.set_rng_state(on_cpu)
    if on_gpu and tensors[0].is_cuda:
        torch.cuda.set_rng_state(on_gpu[0])
    return notes
