"""Running torch the same way on a CPU and on a GPU."""

import gc
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from cwcf.core.arrays import Array
from cwcf.learners.training.task import Run

_ONE_AT_A_TIME = threading.RLock()  # torch's generator and thread count belong to the process
_SIDE_STREAMS: dict[int, torch.cuda.Stream] = {}  # by GPU
FLOAT32_SLACK = 1 + 1e-5  # by which a sum of prices may pass a budget through rounding alone
NEVER = torch.iinfo(torch.int16).max  # the step of purchase of a feature that is never bought


def gpu_fault() -> str | None:
    """Returns why torch cannot train on the visible GPU, as a clause, or None if it can."""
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
        torch.set_flush_denormal(True)  # denormal weights would slow a CPU many times over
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
    """Draws `count` indices with replacement, by the weights whose running sum is `cumulative`."""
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
        self.step, self.may_record = step, device.startswith("cuda")
        self.calls: Counter[tuple[int, ...]] = Counter()
        self.graphs: dict[tuple[int, ...], torch.cuda.CUDAGraph] = {}
        if self.may_record:
            self.stream, self.pool = _side_stream(), torch.cuda.graph_pool_handle()

    def __call__(self, *shape: int) -> None:
        if shape in self.graphs:
            self.graphs[shape].replay()
        elif not self.may_record:
            self.step(*shape)
        else:
            self.calls[shape] += 1
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                if self.calls[shape] > self.WARM_UP and self._record(shape):
                    self.graphs[shape].replay()
                else:
                    self.step(*shape)
            torch.cuda.current_stream().wait_stream(self.stream)

    def _record(self, shape: tuple[int, ...]) -> bool:
        """Captures the step as a graph without running it. Returns False if memory runs out."""
        # A graph has a pool of its own, and cannot draw on the memory that torch keeps cached.
        torch.cuda.synchronize()
        torch.cuda.empty_cache()
        graph = torch.cuda.CUDAGraph()
        try:
            with _garbage_collection_paused():
                graph.capture_begin(self.pool)
                try:
                    self.step(*shape)
                finally:
                    graph.capture_end()
        except torch.OutOfMemoryError:
            self.may_record = False  # the steps that have no graph yet run without one
        else:
            self.graphs[shape] = graph
        return self.may_record


def _side_stream() -> torch.cuda.Stream:
    """The stream on which all steps of the current GPU are recorded.

    torch hands out streams in turn from two small pools, so a "new" one may be in use, and its
    other work would be recorded too. This one is taken once, from the high-priority pool, which
    other code seldom draws on, and again only if the caller is itself running on it.
    """
    gpu = torch.cuda.current_device()
    while gpu not in _SIDE_STREAMS or _SIDE_STREAMS[gpu] == torch.cuda.current_stream():
        _SIDE_STREAMS[gpu] = torch.cuda.Stream(priority=-1)
    return _SIDE_STREAMS[gpu]


@contextmanager
def _garbage_collection_paused() -> Iterator[None]:
    """Pauses garbage collection, since freeing an old graph during a capture invalidates it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
