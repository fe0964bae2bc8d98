"""Running torch the same way on a CPU and on a GPU."""

import gc
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from cwcf.arrays import Array
from cwcf.training.task import Run

_ONE_AT_A_TIME = threading.RLock()  # torch's generator and thread count belong to the process


def gpu_fault() -> str | None:
    """Why torch cannot train on the visible GPU, as a clause. None if it can."""
    if not torch.backends.cuda.is_built():
        return "this build of torch has no CUDA"
    try:
        # A GPU may be listed and yet be too old for this torch, held by another process, or full.
        ones = torch.ones(2, 2, device="cuda")
        (ones @ ones).sum().item()
    except Exception as error:  # torch raises several kinds here, some from Exception itself
        reason = str(error).strip().partition("\n")[0]
        return f"torch cannot use the GPU ({reason})"
    return None


@contextmanager
def isolated(run: Run) -> Iterator[None]:
    """Seeds torch from `run` and limits it to one thread. Restores both on leaving."""
    on_gpu = run.device != "cpu"
    with _ONE_AT_A_TIME, torch.random.fork_rng([run.device] if on_gpu else []), torch.enable_grad():
        threads, flushed = torch.get_num_threads(), (torch.tensor(1e-38) / 100).item() == 0
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)  # decayed weights otherwise slow a CPU many times over
        torch.default_generator.manual_seed(run.seed)
        if on_gpu:
            torch.cuda.manual_seed(run.seed)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
            torch.set_flush_denormal(flushed)


def tensor(array: Array, device: str | torch.device, dtype: torch.dtype = torch.float32) -> Tensor:
    """A copy on the device; floats become `dtype`."""
    array = np.ascontiguousarray(array)
    return torch.tensor(array, device=device, dtype=dtype if array.dtype.kind == "f" else None)


def input_for(network: nn.Module, array: Array) -> Tensor:
    """`array` as a tensor on the network's device and in its precision."""
    weight = next(network.parameters())
    return tensor(array, weight.device, weight.dtype)


def draw(cumulative: Tensor, count: int) -> Tensor:
    """`count` random indices, weighted by the weights whose running sum is `cumulative`."""
    points = torch.rand(count, device=cumulative.device, dtype=cumulative.dtype) * cumulative[-1]
    return torch.searchsorted(cumulative, points, right=True).clamp_(max=len(cumulative) - 1)


def any_of(allowed: Tensor) -> Tensor:
    """For each row of the mask `allowed`, the index of one of its True entries, at random."""
    return (torch.rand(allowed.shape, device=allowed.device) + allowed).argmax(-1)


class GraphedStep:
    """A training step that a GPU records once and then replays as a CUDA graph.

    Small networks spend most of a step launching kernels. The step must keep its shapes for given
    arguments, never wait for the device, and change tensors only in place.
    """

    WARM_UP = 2

    def __init__(self, step: Callable[..., None], device: str) -> None:
        self.step, self.on_gpu = step, device.startswith("cuda")
        self.calls: Counter[tuple[int, ...]] = Counter()
        self.graphs: dict[tuple[int, ...], torch.cuda.CUDAGraph] = {}
        if self.on_gpu:
            self.stream, self.pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()

    def __call__(self, *shape: int) -> None:
        if not self.on_gpu:
            self.step(*shape)
        elif shape in self.graphs:
            self.graphs[shape].replay()
        else:
            self._warm_up_or_record(shape)

    def _warm_up_or_record(self, shape: tuple[int, ...]) -> None:
        self.calls[shape] += 1
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            if self.calls[shape] <= self.WARM_UP:
                self.step(*shape)
            else:
                graph = torch.cuda.CUDAGraph()
                with _garbage_collection_paused():
                    graph.capture_begin(self.pool)
                    try:
                        self.step(*shape)
                    finally:
                        graph.capture_end()
                self.graphs[shape] = graph
                graph.replay()
        torch.cuda.current_stream().wait_stream(self.stream)


@contextmanager
def _garbage_collection_paused() -> Iterator[None]:
    """Freeing an earlier fit's graph in the middle of a capture would invalidate the capture."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


FLOAT32_SLACK = 1 + 1e-5


NEVER = torch.iinfo(torch.int16).max
