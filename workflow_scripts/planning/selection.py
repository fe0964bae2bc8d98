"""Which runs the config asks for, and with which settings."""

from dataclasses import dataclass
from fnmatch import fnmatch
from typing import Any, NamedTuple

from cwcf.errors import InputError
from cwcf.learners.methods import methods
from cwcf.research.records import Settings
from planning.config import seed_list, source_of

Seeds = int | list[int]  # a count from 0, or the seeds themselves
LENGTHS = ("episodes", "steps", "window", "effort", "rounds")
# Studies that run on a user's table only if the config names them: `budget` ignores its prices,
# `holes` and `shared` fit the agents again, and `transfer` needs an optional library.
ON_REQUEST = ("budget", "holes", "shared", "transfer")
OF_CLASSIFIERS = ("missing", "transfer")  # the other studies are of agents


class SideRun(NamedTuple):
    """Trainings of a method that stay out of its main results, to see what a setting changes."""

    name: str
    seeds: list[int]
    settings: Settings


@dataclass(frozen=True)
class Selection:
    config: dict[str, Any]

    def preset(self, dataset: str, name: str | None = None) -> list[dict[str, Any]]:
        """Returns the preset, followed by its entries for this dataset. Later entries win."""
        preset = self.config["presets"][name or self.config["preset"]]
        own = [
            entry
            for names, entry in (preset.get("by_dataset") or {}).items()
            if dataset in names.split()
            if source_of(self.config, dataset) or not entry.get("built_in_only")
        ]
        return [preset, *own]

    def option(self, dataset: str, key: str) -> Any:
        """Returns a preset's option for this dataset, or None if it is not set."""
        return next((layer[key] for layer in reversed(self.preset(dataset)) if key in layer), None)

    def datasets(self) -> list[str]:
        """Returns the datasets to run when the command names no single one as its target."""
        config = self.config
        usual = [name for study in config["contents"].values() for name in study["datasets"]]
        usual = [name for name in usual if not self.option(name, "only_when_named")]
        named = config["datasets"]
        wanted = dict.fromkeys([*usual, *config["tables"]] if named is None else named)
        found = [name for name in wanted if self.methods(name)]
        if not found:
            raise InputError(
                "These studies, datasets and methods leave nothing to run. Widen one of them."
            )
        return found

    def studies(self, dataset: str) -> list[str]:
        config = self.config
        own = [
            study
            for study, contents in config["contents"].items()
            if dataset in contents["datasets"]
            or (not source_of(config, dataset) and (study not in ON_REQUEST or config["studies"]))
            or study in (self.option(dataset, "methods") or {})
        ]
        if config["studies"] is None:
            return own
        # A dataset that is named along with a study joins it, even if it is not usually there.
        shared = [study for study in config["studies"] if study in own]
        named = dataset in (config["datasets"] or [])
        return config["studies"] if named else shared

    def methods(self, dataset: str) -> list[tuple[str, str]]:
        """Returns the (study, method) pairs to run on a dataset."""
        return [
            (study, name)
            for study in self.studies(dataset)
            for name in self._methods(study, dataset)
        ]

    def _methods(self, study: str, dataset: str) -> list[str]:
        config, contents = self.config, self.config["contents"]
        if config["methods"] is None:
            groups = ["methods", *(self.option(dataset, "also") or [])]
            usual = [name for group in groups for name in contents[study].get(group, [])]
            return (self.option(dataset, "methods") or {}).get(study, list(dict.fromkeys(usual)))

        def belongs(name: str, to: str) -> bool:
            return any(
                name in names for group, names in contents[to].items() if group != "datasets"
            )

        def fits(name: str) -> bool:
            anywhere = config["studies"] is not None or not any(
                belongs(name, other) for other in contents
            )
            return methods()[name].is_agent != (study in OF_CLASSIFIERS) and (
                anywhere or belongs(name, study)
            )

        return [name for name in config["methods"] if fits(name)]

    def seeds(self, study: str, dataset: str, method: str) -> list[int]:
        def first_match(by_pattern: dict[str, Seeds] | None) -> Seeds | None:
            matches = (
                seeds for pattern, seeds in (by_pattern or {}).items() if fnmatch(method, pattern)
            )
            return next(matches, None)

        seeds = first_match((self.option(dataset, "seeds_by_study") or {}).get(study))
        if study in ("costly", "missing"):
            seeds = seeds or first_match(self.option(dataset, "seeds_by_method"))
        seeds = seeds or self.option(dataset, "curve_seeds" if study == "tradeoff" else "seeds")
        return self.config["seeds"] or seed_list(seeds)

    def side_runs(self, study: str, dataset: str, method: str) -> list[SideRun]:
        """Returns a method's side runs on a dataset. There are none if the config sets `seeds`."""
        entries = {} if self.config["seeds"] else self.option(dataset, "side_runs") or {}
        found, length = [], methods()[method].effort_scales
        for name, entry in entries.items():
            if any(fnmatch(method, pattern) for pattern in entry["methods"].get(study, [])):
                settings = self.settings(study, dataset, method, entry.get("like"))
                changes = _matching(entry.get("settings"), method)
                settings = methods()[method].identifying_settings(settings | changes)
                if length and "length" in entry:
                    settings[length] = type(settings[length])(settings[length] * entry["length"])
                found.append(SideRun(name, seed_list(entry["seeds"]), settings))
        return found

    def lambdas(self, dataset: str) -> list[float]:
        return self.config["lambdas"] or sorted(self.option(dataset, "lambdas"))

    def settings(
        self, study: str, dataset: str, method: str, preset: str | None = None
    ) -> Settings:
        """Returns a method's settings in this run or, given `preset`, in that preset unmodified."""
        overrides: Settings = {}
        for layer in [*self.preset(dataset, preset), *([] if preset else [self.config])]:
            for key in ("settings", f"{study}_settings"):
                overrides |= _matching(layer.get(key), method)
        return methods()[method].identifying_settings(overrides)

    def is_cut_short(self, study: str, dataset: str, method: str) -> bool:
        """Tells whether the method trains for under half as long as it would under `standard`."""
        own, standard = (
            self.settings(study, dataset, method, preset) for preset in (None, "standard")
        )
        return any(own[key] < standard[key] / 2 for key in LENGTHS if key in own)


def _matching(by_pattern: dict[str, Settings | None] | None, method: str) -> Settings:
    """Merges the settings whose pattern matches the method's name. Later ones win."""
    merged: Settings = {}
    for pattern, values in (by_pattern or {}).items():
        merged |= (values or {}) if fnmatch(method, pattern) else {}
    return merged
