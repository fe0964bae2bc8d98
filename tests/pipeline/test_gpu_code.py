"""The code that runs only on a GPU, checked without one."""

import gc
from unittest.mock import MagicMock

import numpy as np
import pytest
import torch

import tiny_fits
from cwcf.learners.methods import methods
from cwcf.learners.training import device
from cwcf.learners.training.device import GraphedStep
from cwcf.learners.training.task import Run
from pretend_gpu import Graph, pretend_gpu

pytestmark = [pytest.mark.brief("teacher", "trees", "networks"), pytest.mark.slow]

# One method for each module that trains on a GPU, and those whose settings take other branches.
NAMES = """
    all_features dime dqn dqn_su_ra_aa transformer_dqn plain_dqn retrace_pretrained_hpc lookahead
    transformer_epoch transformer_batch mice_transformer_static mlp_masked gdfs decoder_dqn
    transformer_dqn_normalised
""".split()  # noqa: SIM905


@pytest.mark.parametrize("name", NAMES)
def test_a_fit_keeps_to_one_device_and_its_graphs_replay_what_its_steps_do(name):
    method, behaviours, before = methods()[name], [], Graph.replays
    for graphs in (False, True):
        with pretend_gpu(graphs):
            run = Run(seed=1, device="cuda")
            behaviours.append(tiny_fits.behaviour(method, tiny_fits.tiny_settings(method), run))
    assert Graph.replays > before
    np.testing.assert_allclose(*behaviours, atol=1e-5)


def test_the_pretend_gpu_finds_a_tensor_left_on_the_host():
    with pretend_gpu(False), pytest.raises(RuntimeError, match="two devices"):
        torch.ones(2, device="cuda").exp() + torch.ones(2)


def test_the_pretend_graph_finds_a_step_that_waits_or_reads_a_python_number():
    with pretend_gpu(True):
        total, amounts = torch.zeros((), device="cuda"), iter(range(1, 6))
        step = GraphedStep(lambda: total.add_(next(amounts)), "cuda")
        for _ in range(5):
            step()
        assert total.item() == 1 + 2 + 3 + 3 + 3
        waiting = GraphedStep(total.item, "cuda")
        with pytest.raises(RuntimeError, match="waits for the device"):
            for _ in range(3):
                waiting()


@pytest.fixture
def cuda(monkeypatch):
    monkeypatch.setattr(torch, "cuda", mock := MagicMock())
    monkeypatch.setattr(device, "_SIDE_STREAMS", {})
    return mock


def test_the_cache_is_emptied_before_a_capture_and_no_garbage_collected_during_it(cuda):
    events, graph = [], cuda.CUDAGraph.return_value
    cuda.empty_cache = lambda: events.append("emptied")
    graph.capture_begin = graph.capture_end = lambda *_: events.append(gc.isenabled())
    step = GraphedStep(lambda: events.append(gc.isenabled()), "cuda")
    for _ in range(4):
        step()
    assert events == [True, True, "emptied", False, False, False] and gc.isenabled()
    assert graph.replay.call_count == 2


def test_steps_go_on_without_a_graph_if_its_memory_runs_out(cuda):
    graph, done = cuda.CUDAGraph.return_value, []

    def step():
        if graph.capture_begin.call_count > graph.capture_end.call_count:
            raise torch.OutOfMemoryError
        done.append(True)

    graphed = GraphedStep(step, "cuda")
    for _ in range(6):
        graphed()
    assert (len(done), graph.capture_end.call_count, graph.replay.call_count) == (6, 1, 0)


def test_all_steps_share_one_side_stream_which_is_never_the_callers(cuda):
    cuda.Stream.side_effect = ["the caller's", "free", "another"]
    cuda.current_stream.return_value = "the caller's"
    assert [GraphedStep(print, "cuda").stream for _ in range(2)] == ["free", "free"]
