"""Every job of a run, with its files.

A file's name holds a hash of all that went into it: code, settings and the names of its inputs.
So a stale result is simply not the file that is asked for, whatever its date, and is never lost.
"""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from cwcf import code
from cwcf.data.source import sources
from cwcf.methods import methods
from planning.config import checked
from planning.selection import Selection
from planning.shapes import Shape, rough_shape

SCRIPTS = Path(__file__).parent.parent


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


@cache
def file_digest(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Step:
    output: str
    inputs: dict[str, str]
    arguments: dict[str, Any]
    shape: Shape = field(default=(0, 0, 0))

    @property
    def key(self) -> str:
        return self.output.split(".")[-2]

    @property
    def is_done(self) -> bool:
        return Path(self.output).exists()

    @property
    def everything(self) -> dict[str, Any]:
        """What its script is given."""
        return self.inputs | self.arguments | {"output": self.output}


class Plan:
    def __init__(self, config: dict[str, Any]) -> None:
        self.config = checked(config)
        self.selection = Selection(self.config)
        self.folder = Path(self.config["results_dir"]) / self.config["preset"]
        self.steps: dict[str, Step] = {}  # by output
        self._trainings: dict[str, list[Step]] = {}
        self.absent: dict[str, str] | None = None

    def datasets(self, target: str | None = None) -> list[str]:
        return [target] if target else self.selection.datasets()

    def out_of_reach(self, download: bool) -> dict[str, str]:
        """The datasets that nobody named and that cannot be had, each with its cause and cure."""
        if self.absent is None:
            from cwcf.data.download import Downloader, OutOfReach

            self.absent, downloader = {}, Downloader()
            for name in self.datasets() if self.config["datasets"] is None else []:
                stored = self.data(name).is_done or all(
                    step.is_done for step in self.trainings(name)
                )
                if name not in self.config["tables"] and not stored:
                    try:
                        downloader.locate(name, download)
                    except OutOfReach as error:
                        self.absent[name] = str(error)
        return self.absent

    def _add(self, name: str, script: str, inputs: dict[str, Step], **arguments: Any) -> Step:
        """`name` has a {} where the hash goes."""
        keys = {role: step.key for role, step in inputs.items()}
        output = name.format(digest(code.fingerprint(SCRIPTS / f"{script}.py"), keys, arguments))
        paths = {role: step.output for role, step in inputs.items()}
        return self._keep(Step(str(self.folder / output), paths, arguments))

    def _keep(self, step: Step) -> Step:
        return self.steps.setdefault(step.output, step)

    def data(self, name: str) -> Step:
        folder = self.folder / "data" / name
        if table := self.config["tables"].get(name):
            table = {key: value for key, value in table.items() if key not in ("budget", "sizes")}
            files = [
                key for key in ("path", "prices", "error_cost") if isinstance(table.get(key), str)
            ]
            contents = table | {key: file_digest(table[key]) for key in files}
            key = digest(code.fingerprint(SCRIPTS / "parse_table.py"), contents)
            return self._keep(Step(str(folder / f"table.{key}.npz"), {}, {"table": table}))
        reader = code.path_of(sources()[name].module)
        assert reader is not None
        key = digest(code.fingerprint(reader), name)  # the reader holds its files' checksums
        self._keep(Step(str(folder / f"files.{key}.json"), {}, {"dataset": name}))
        return self._keep(Step(str(folder / f"dataset.{key}.npz"), {}, {"dataset": name}))

    def shape(self, name: str) -> Shape:
        if name in self.config["tables"]:
            return rough_shape(Path(self.config["tables"][name]["path"]))
        return sources()[name].shape

    def trainings(self, dataset: str) -> list[Step]:
        if dataset not in self._trainings:
            data, selection = self.data(dataset), self.selection
            rows, features, classes = self.shape(dataset)
            shape = min(rows, selection.option(dataset, "max_rows") or rows), features, classes
            self._trainings[dataset] = [
                step
                for study, method in selection.methods(dataset)
                for step in self._runs(study, dataset, method, data, shape)
            ]
        return self._trainings[dataset]

    def _inputs(
        self, study: str, dataset: str, data: Step, seed: int, holes: str | None
    ) -> dict[str, Step]:
        table, option = self.config["tables"].get(dataset), self.selection.option
        sizes = table.get("sizes") if table else sources()[dataset].poster_sizes
        sizes, max_rows = sizes if study == "tradeoff" else None, option(dataset, "max_rows")
        stem = f"data/{dataset}/{{}}/seed{seed}.{{{{}}}}.npz"
        inputs = {"data": data}
        split = self._add(
            stem.format("split"), "split", inputs, seed=seed, sizes=sizes, max_rows=max_rows
        )
        inputs["normalised"] = self._add(
            stem.format("normalised"), "normalise", inputs | {"split": split}
        )
        if study == "missing":
            rows = option(dataset, "curve_rows")
            inputs["masks"] = self._add(
                stem.format("masks"), "mask", inputs, seed=seed, curve_rows=rows
            )
        if holes:
            inputs["imputer"] = self._add(
                stem.format("imputer"), "impute", inputs, seed=seed, holes=holes
            )
        return inputs

    def _runs(self, study: str, dataset: str, name: str, data: Step, shape: Shape) -> list[Step]:
        method, settings = methods()[name], self.selection.settings(study, dataset, name)
        sweeps: dict[str, list[float]] = {"": []}
        if study == "tradeoff":
            lambdas = self.selection.lambdas(dataset)
            each = {f".lambda{value!r}": [value] for value in lambdas}
            sweeps = {"": lambdas} if method.any_terms else each
        about = {
            "study": study,
            "dataset": dataset,
            "method": name,
            "settings": settings,
            "budget": self.config["tables"].get(dataset, {}).get("budget"),
            "code_hash": code.fingerprint(
                SCRIPTS / f"train_{study}.py",
                SCRIPTS / "training.py",
                *filter(None, [code.path_of(method.module)]),
            ),
            "data_hash": data.key,
        }
        steps = []
        for seed in self.selection.seeds(study, dataset, name):
            holes = settings["holes"] if method.imputes else None
            inputs = self._inputs(study, dataset, data, seed, holes)
            for suffix, lambdas in sweeps.items():
                own = about | {"seed": seed, "lambdas": lambdas}
                key = digest(own, [step.key for step in inputs.values()])
                path = f"{study}/{dataset}/{name}/seed{seed}{suffix}.{key}"
                arguments = {
                    "about": own,
                    "scratch": str(self.folder / "checkpoints" / path.replace("/", ".")),
                    "gpu": method.uses_gpu,
                }
                paths = {role: step.output for role, step in inputs.items()}
                steps.append(
                    self._keep(Step(f"{self.folder}/runs/{path}.json", paths, arguments, shape))
                )
        return steps
