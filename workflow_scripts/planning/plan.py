"""Every job of a run, with its files.

A file's name holds its key (identity.py). So an outdated result is simply not the file that is
asked for, whatever its date, and is never overwritten.
"""

import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from cwcf.data.source import SOURCE_TABLES, TITLES_MODEL, sources
from cwcf.errors import InputError
from cwcf.learners.methods import methods
from cwcf.research.records import Training
from planning import identity
from planning.config import checked
from planning.selection import Selection
from planning.shapes import Shape, rough_shape
from planning.steps import Step

# The folder of each step that prepares a seed's rows.
PREPARED = {
    "split": "split",
    "normalise": "normalised",
    "mask": "masks",
    "impute": "imputer",
    "fit_predictor": "predictor",
}


class Plan:
    def __init__(self, config: dict[str, Any]) -> None:
        self.config = checked(config)
        self.selection = Selection(self.config)
        self.folder = Path(self.config["results_dir"]) / self.config["preset"]
        self.steps: dict[str, Step] = {}  # by output
        self._trainings: dict[str, list[Step]] = {}

    @staticmethod
    def load(path: str) -> "Plan":
        return Plan(json.loads(Path(path).read_text()))

    def datasets(self, target: str | None = None) -> list[str]:
        return [target] if target else self.selection.datasets()

    @cached_property
    def optional_datasets(self) -> dict[str, str | None]:
        """The datasets that the config does not name, and whose files are needed but absent.

        Each maps to the reason why it is out of reach, or to None if a download is worth a try.
        This uses no network.
        """
        from cwcf.data.download import OutOfReach, is_at_hand
        from cwcf.data.titles import check_installed

        found: dict[str, str | None] = {}
        for name in self.datasets() if self.config["datasets"] is None else []:
            if name in self.config["tables"] or all(step.is_done for step in self.trainings(name)):
                continue
            lacking = [
                each for each in [name, *self.source_tables(name)] if not self.data(each).is_done
            ]
            try:
                if self.source_tables(name) and not self._titles(name).is_done:
                    check_installed()
                    found[name] = None
                if not all(map(is_at_hand, lacking)):
                    found[name] = None
            except OutOfReach as error:
                found[name] = str(error)
        return found

    def source_tables(self, dataset: str) -> list[str]:
        """The datasets on which this one's methods pretrain: none, outside the study `transfer`."""
        studies = {study for study, _ in self.selection.methods(dataset)}
        return list(SOURCE_TABLES) if "transfer" in studies else []

    def out_of_reach(self) -> dict[str, str]:
        """The optional datasets that no download could bring, each with its cause and cure."""
        return {name: reason for name, reason in self.optional_datasets.items() if reason}

    def data(self, name: str) -> Step:
        """The step that reads a dataset into arrays."""
        folder = self.folder / "data" / name
        if table := self.config["tables"].get(name):
            table = {key: value for key, value in table.items() if key not in ("budget", "sizes")}
            key = identity.table_key(table)
            output = str(folder / f"table.{key}.npz")
            return self._keep(Step("parse_table", key, output, arguments={"table": table}))
        key, arguments = identity.dataset_key(name), {"dataset": name}
        self._keep(Step("fetch", key, str(folder / f"files.{key}.json"), arguments=arguments))
        output = str(folder / f"dataset.{key}.npz")
        return self._keep(Step("parse", key, output, arguments=arguments))

    def shape(self, name: str) -> Shape:
        if name in self.config["tables"]:
            return rough_shape(Path(self.config["tables"][name]["path"]))
        return sources()[name].shape

    def trainings(self, dataset: str) -> list[Step]:
        """Returns the training steps that the config asks for on a dataset."""
        if dataset not in self._trainings:
            self._trainings[dataset] = [
                self._keep(step)
                for study, method in self.selection.methods(dataset)
                for step in self._runs(study, dataset, method)
            ]
        return self._trainings[dataset]

    def training_of(self, wanted: Mapping[str, Any], holes: str | None) -> Step:
        """The step of a `Training`, or of a stored record, on this config's data and splits.

        `holes` names the rows on which its imputer is fitted, if it has one.
        """
        study, dataset, seed = wanted["study"], wanted["dataset"], wanted["seed"]
        data = self.data(dataset)
        fields = {name: wanted[name] for name in Training.__annotations__ if name in wanted}
        about = cast(Training, fields | {"data_hash": data.key})
        inputs = self._inputs(study, dataset, data, seed, holes)
        key = identity.run_key(about, _keys(inputs))
        path = f"{study}/{dataset}/{about['method']}/{_file_stem(about)}.{key}"
        arguments = {
            "about": about,
            "key": key,
            "scratch": str(self.folder / "checkpoints" / path.replace("/", ".")),
            "is_private": dataset in self.config["tables"],
        }
        rows, features, classes = self.shape(dataset)
        shape = min(rows, self.selection.option(dataset, "max_rows") or rows), features, classes
        output = str(self.folder / "runs" / f"{path}.json")
        return Step(f"train_{study}", key, output, inputs, arguments, shape)

    def _keep(self, step: Step) -> Step:
        return self.steps.setdefault(step.output, step)

    def _inputs(
        self, study: str, dataset: str, data: Step, seed: int, holes: str | None
    ) -> dict[str, Step]:
        """The steps that prepare one training's rows, by the name that its script gives each."""

        def prepare(script: str, inputs: dict[str, Step], **arguments: object) -> Step:
            key = identity.preparation_key(script, _keys(inputs), arguments)
            output = self.folder / "data" / dataset / PREPARED[script] / f"seed{seed}.{key}.npz"
            return self._keep(Step(script, key, str(output), dict(inputs), arguments))

        table, option = self.config["tables"].get(dataset), self.selection.option
        sizes = table.get("sizes") if table else sources()[dataset].poster_sizes
        is_sized = study == "tradeoff" or (not table and sources()[dataset].has_own_split)
        sizes, max_rows = sizes if is_sized else None, option(dataset, "max_rows")
        inputs = {"data": data}
        split = prepare("split", inputs, seed=seed, sizes=sizes, max_rows=max_rows)
        inputs["normalised"] = prepare("normalise", inputs | {"split": split})
        if study == "missing":
            rows = option(dataset, "curve_rows")
            inputs["masks"] = prepare("mask", inputs, seed=seed, curve_rows=rows)
        if holes:
            inputs["imputer"] = prepare("impute", inputs, seed=seed, holes=holes)
        if study == "shared":
            inputs["predictor"] = prepare("fit_predictor", inputs, seed=seed)
        if study == "transfer":
            inputs["titles"] = self._titles(dataset)
            inputs |= {name: self.data(name) for name in SOURCE_TABLES}
        return inputs

    def _titles(self, dataset: str) -> Step:
        """The step that embeds the titles of a dataset's features, and of its source tables'."""
        tables = {"own": dataset} | {name: name for name in SOURCE_TABLES}
        words = {
            role: () if name in self.config["tables"] else sources()[name].titles
            for role, name in tables.items()
        }
        if replaced := [name for name in SOURCE_TABLES if not words[name]]:
            raise InputError(
                f"The study transfer pretrains on the built-in {replaced[0]}, which your table of"
                " that name hides. Give your table another name, or leave that study out."
            )
        inputs, arguments = {"data": self.data(dataset)}, {"model": TITLES_MODEL, "titles": words}
        key = identity.preparation_key("embed", _keys(inputs), {**arguments})
        output = str(self.folder / "data" / dataset / f"titles.{key}.npz")
        return self._keep(Step("embed", key, output, inputs, arguments))

    def _runs(self, study: str, dataset: str, name: str) -> list[Step]:
        """One method's trainings: one for each seed, and for each lambda unless one serves all."""
        method, settings = methods()[name], self.selection.settings(study, dataset, name)
        sweeps: list[list[float]] = [[]]
        if study == "tradeoff":
            lambdas = self.selection.lambdas(dataset)
            sweeps = [lambdas] if method.any_terms else [[value] for value in lambdas]
        shared = {
            "study": study,
            "dataset": dataset,
            "method": name,
            "revision": method.revision,
            "budget": self.config["tables"].get(dataset, {}).get("budget"),
        }
        holes = settings["holes"] if method.imputes else None
        groups: list[tuple[dict[str, object], list[int]]]
        groups = [({"settings": settings}, self.selection.seeds(study, dataset, name))]
        groups += [
            ({"settings": side.settings, "side_run": side.name}, side.seeds)
            for side in self.selection.side_runs(study, dataset, name)
        ]
        return [
            self.training_of(shared | group | {"seed": seed, "lambdas": lambdas}, holes)
            for group, seeds in groups
            for seed in seeds
            for lambdas in sweeps
        ]


def _file_stem(about: Training) -> str:
    method = methods().get(about["method"])
    has_one_lambda = about["lambdas"] and not (method and method.any_terms)
    parts = [f"seed{about['seed']}", about.get("side_run")]
    parts += [f"lambda{about['lambdas'][0]!r}"] if has_one_lambda else []
    return ".".join(filter(None, parts))


def _keys(steps: dict[str, Step]) -> dict[str, str]:
    return {role: step.key for role, step in steps.items()}
