"""How a model is to be fitted: the method, effort, seed, device and the like."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import joblib
import numpy as np
from tqdm.auto import tqdm

from cwcf.errors import InputError, suggest
from cwcf.fit.records.blanks import UNMEASURED
from cwcf.learners.methods import Method, methods
from cwcf.learners.training.task import Run
from cwcf.plans.wording import Wording
from cwcf.plans.written.nodes import Source
from cwcf.plans.written.source import read_protocol
from cwcf.runtime.model import Model


@dataclass(frozen=True)
class FitOptions:
    method: Method
    effort: float = 1.0
    seed: int = 0
    seed_given: bool = True  # else it was drawn, and is not worth recording
    device: str = "cpu"
    max_leaves: int | None = None
    blanks: Any = UNMEASURED  # as `read_blanks` takes them
    barred: tuple[int, ...] = ()  # tests to leave out, as a class or the latest rows lack them
    threads: int = 1
    verbose: bool = False
    protocol: Source | None = None  # one that a person wrote, to follow and to complete
    wording: Wording | None = None  # the names to read the protocol by; `fit_model` sets this

    def following(self, protocol: Any) -> "FitOptions":
        """Returns the options for following a written `protocol`. None changes nothing."""
        if protocol is None:
            return self
        if self.method.name not in ("auto", "protocol"):
            raise InputError(
                f"A written protocol is followed as it stands, so the method {self.method.name!r}"
                " has nothing to fit. Leave out the method."
            )
        source = protocol if isinstance(protocol, Source) else read_protocol(protocol)
        return replace(self, method=methods()["protocol"], protocol=source)

    @staticmethod
    def checked(
        method: str,
        effort: float,
        random_state: Any,
        device: str = "cpu",
        max_leaves: Any = None,
        buys: bool = True,
        n_jobs: Any = None,
        verbose: Any = 0,
        blanks: Any = UNMEASURED,
        protocol: Any = None,
    ) -> "FitOptions":
        """Checks an estimator's arguments, and returns them as options.

        With `buys`, the method must be one that buys features. Without, it must be a classifier for
        missing values.
        """
        valid = {
            name: declared for name, declared in methods().items() if declared.is_agent == buys
        }
        if method not in valid:
            raise InputError(f"There is no method {method!r}. {suggest(method, valid)}")
        if not isinstance(effort, int | float | np.number) or not 0 < effort < np.inf:
            raise InputError(f"effort is {effort!r}. Give a number above 0; 1 is the default.")
        _check_device(device)
        seed = _seed(random_state), isinstance(random_state, Integral)
        return FitOptions(
            valid[method],
            effort,
            *seed,
            device,
            _leaves(max_leaves, valid[method]),
            blanks,
            threads=workers(n_jobs),
            verbose=bool(verbose),
        ).following(protocol)

    @staticmethod
    def of(model: Model, method: str) -> "FitOptions":
        """Returns the options that `model` was fitted with, for another fit of `method`."""
        given, declared = model.fitted_with, methods()[method]
        leaves = given.get("max_leaves") if "max_leaves" in declared.defaults else None
        return FitOptions(
            declared,
            given["effort"],
            given["random_state"] or 0,
            max_leaves=leaves,
            blanks=given.get("blanks", UNMEASURED),
            barred=tuple(given.get("barred", ())),
            wording=model.wording,
        ).following(given.get("protocol") if method == "protocol" else None)

    def record(self, estimator: str) -> dict[str, Any]:
        """Returns what a model keeps in `fitted_with`: the estimator's name and its arguments."""
        written = {"protocol": self.protocol.text} if self.protocol else {}
        return (
            written
            | {
                "estimator": estimator,
                "method": self.method.name,
                "effort": self.effort,
                "random_state": self.seed if self.seed_given else None,
            }
            | self._size_cap
        )

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that the method gets in place of its defaults."""
        return self.method.at_effort(self.effort) | self._size_cap

    @property
    def _size_cap(self) -> dict[str, int]:
        return {"max_leaves": self.max_leaves} if self.max_leaves else {}

    @contextmanager
    def run(self) -> Iterator[Run]:
        """Yields a `Run` with a progress bar, which shows on a terminal or if `verbose`."""
        layout = "Fitting {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
        with tqdm(
            total=1, disable=False if self.verbose else None, leave=False, bar_format=layout
        ) as bar:
            yield Run(
                self.seed,
                self.device,
                on_progress=lambda share: bar.update(min(share, 1) - bar.n),
                on_stage=lambda text: bar.write(text, sys.stderr) if self.verbose else None,
                threads=self.threads,
            )


def workers(n_jobs: Any) -> int:
    """Returns the number of cores for `n_jobs`, as scikit-learn does: None is 1, and -1 is all."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or not n_jobs):
        raise InputError(f"n_jobs is {n_jobs!r}. Give a number of cores, or -1 for all.")
    return joblib.effective_n_jobs(n_jobs)


def _seed(random_state: Any) -> int:
    if random_state is None:
        return int(np.random.default_rng().integers(2**31))
    if isinstance(random_state, np.random.RandomState):
        return random_state.randint(2**31)
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**32:
        return int(random_state)
    raise InputError(f"random_state is {random_state!r}. Give a whole number, 0 or more, or None.")


def _leaves(leaves: Any, method: Method) -> int | None:
    if leaves is None:
        return None
    if isinstance(leaves, bool) or not isinstance(leaves, Integral) or leaves < 1:
        raise InputError(f"max_leaves is {leaves!r}. Give a whole number, 1 or more, or None.")
    if "max_leaves" not in method.defaults:
        raise InputError(
            f"The method {method.name!r} has no leaves to cap. Leave max_leaves out, or use the"
            " method 'protocol' or 'auto'."
        )
    return int(leaves)


def _check_device(device: str) -> None:
    if device not in ("cpu", "cuda"):
        raise InputError(f"device is {device!r}. Give 'cpu', or 'cuda' where torch sees a GPU.")
    if device == "cuda":
        from cwcf.learners.training.device import gpu_fault  # torch takes seconds to import

        if fault := gpu_fault():
            raise InputError(f"device is 'cuda', but {fault}. Give device='cpu'.")
