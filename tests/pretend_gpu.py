"""A CPU that torch's callers take for a GPU, and that holds them to a GPU's rules.

`PretendGpu` fails an operation that mixes tensors of the two devices. `Graph` records operations
and replays them as a CUDA graph does: on the same memory, with no Python in between.
"""

from contextlib import contextmanager, nullcontext
from unittest.mock import MagicMock, patch

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

CUDA = torch.device("cuda", 0)
# These may take tensors of both devices.
MIXING = {"copy_", "__set__", "_has_compatible_shallow_copy_type", "_parse_to"}
INDEXING = {"__getitem__", "__setitem__"}
# These make the host wait for the device, or copy from the host. A capture allows neither.
WAITING = {"_local_scalar_dense", "nonzero", "masked_select", "_unique2", "is_nonzero", "equal"}


def tensors_in(*values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


def is_on_gpu(tensor):
    return getattr(tensor.untyped_storage(), "on_gpu", False)


def put_on_gpu(result):
    for tensor in tensors_in(result):
        tensor.untyped_storage().on_gpu = True
    return result


def is_cuda(device):
    return isinstance(device, str | torch.device) and str(device).startswith("cuda")


class PretendGpu(TorchFunctionMode):
    """A tensor is on the GPU if its storage is marked so."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), func.__name__
        on_gpu = [is_on_gpu(tensor) for tensor in tensors_in(args, kwargs)]
        if name == "__get__" and on_gpu[0] and func.__self__.__name__ in ("device", "is_cuda"):
            return CUDA if func.__self__.__name__ == "device" else True
        if name == "numpy" and on_gpu[0]:
            raise TypeError("A tensor on the GPU cannot become an array.")
        if Graph.capturing and (
            name in ("cpu", "tolist") or name == "tensor" and "device" in kwargs
        ):
            raise RuntimeError(f"{name} copies between host and device during a capture.")
        if name == "cpu" or (name == "to" and "cpu" in map(str, args[1:2])):
            return func(*args, **kwargs).clone()
        if name == "to" and any(map(is_cuda, args[1:])):
            moved = func(*("cpu" if is_cuda(value) else value for value in args), **kwargs)
            return moved if on_gpu[0] else put_on_gpu(moved.clone())
        if is_cuda(kwargs.get("device")):
            return put_on_gpu(func(*args, **kwargs | {"device": "cpu"}))
        is_on_host = any(t.dim() and not is_on_gpu(t) for t in tensors_in(args, kwargs))
        may_mix = name in MIXING or (name in INDEXING and on_gpu[0] and not Graph.capturing)
        if any(on_gpu) and is_on_host and not may_mix:
            raise RuntimeError(f"{name} has tensors on two devices.")
        result = func(*args, **kwargs)
        return put_on_gpu(result) if any(on_gpu) and name not in MIXING else result


class Graph(TorchDispatchMode):
    """Stands in for torch.cuda.CUDAGraph. Its capture runs the step, in place of a first replay."""

    capturing, replays = False, 0

    def capture_begin(self, pool):
        self.operations, self.has_just_run = [], True
        Graph.capturing = True
        self.__enter__()

    def capture_end(self):
        self.__exit__(None, None, None)
        Graph.capturing = False

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        name = func.overloadpacket.__name__
        by_mask = name == "index" and any(t.dtype == torch.bool for t in tensors_in(args[1:]))
        if name in WAITING or by_mask:
            raise RuntimeError(f"{name} waits for the device during a capture.")
        result = func(*args, **kwargs or {})
        if not func.is_view and torch.Tag.inplace_view not in func.tags:
            # Aliases keep the shapes of this moment, whatever is done to the tensors later.
            recorded = tree_map_only(
                torch.Tensor, torch.Tensor.detach, (args, kwargs or {}, result)
            )
            self.operations.append((func, *recorded))
        return result

    def replay(self):
        if self.has_just_run:
            self.has_just_run = False
            return
        Graph.replays += 1
        with torch._C.DisableTorchFunction(), torch.no_grad():
            for func, args, kwargs, recorded in self.operations:
                result = func(*args, **kwargs)
                for old, new in zip(tensors_in(recorded), tensors_in(result), strict=True):
                    if old.data_ptr() != new.data_ptr():
                        old.copy_(new)


@contextmanager
def pretend_gpu(graphs):
    """Without `graphs`, every step runs anew."""
    stand_ins = {name: MagicMock() for name in ("current_stream", "synchronize", "empty_cache")}
    stand_ins |= {
        name: MagicMock() for name in ("graph_pool_handle", "manual_seed", "current_device")
    }
    stand_ins |= {"Stream": MagicMock(), "stream": nullcontext, "CUDAGraph": Graph}
    fork_rng = torch.random.fork_rng
    with (
        patch.multiple(torch.cuda, **stand_ins),
        patch("torch.random.fork_rng", lambda devices: fork_rng([])),
        patch("cwcf.learners.training.device._SIDE_STREAMS", {}),
        patch("cwcf.learners.training.device.GraphedStep.WARM_UP", 2 if graphs else float("inf")),
        PretendGpu(),
    ):
        yield
