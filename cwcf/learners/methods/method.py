"""A method's declaration: all that can be known about it without importing its code."""

import importlib
import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, is_dataclass, replace
from typing import Any

from cwcf.errors import CwcfWarning, InputError, about_missing, suggest

SHORTEST_TRAINING = 20  # steps, episodes or rounds that a low effort leaves


@dataclass(frozen=True, kw_only=True)
class Method:
    """A way to train an agent or a classifier, under a name.

    Parameters
    ----------
    name : str
        Letters, digits and underscores. It is what `method=` and `methods=[...]` take.
    module : str
        The module that has `fit(task, settings, run)`. It is imported at the first fit.
    revision : int or str
        Part of every result's identity. Raise it when the same settings, data and seed would
        give another result; the pipeline then trains this method again.
    default_settings : dataclass instance
        The settings with their defaults: numbers, truth values, text, or tuples of those.
    effort_scales : str or None
        The setting that an estimator's `effort` multiplies. None if the method ignores effort.
    is_agent : bool
        True if it gets a `Task` and returns a policy that buys features. False if it gets a
        `MissingTask` and returns a classifier with `predict_proba`.
    uses_gpu : bool
        It trains on `run.device`, so the pipeline asks for a GPU for it.
    any_terms : bool
        One fit serves any prices and error costs, so a sweep over lambda trains it once.
    fit_at_middle : bool
        With `any_terms`: that fit is made at the sweep's geometric middle, not its lowest lambda.
    two_classes_only : bool
        The pipeline records "does not apply" for it on a dataset with more classes.
    imputes : bool
        It uses the MICE imputer that the pipeline fits once for each seed and `holes` setting.
    extra_answers : bool
        It can give answers that are no class: the error costs may have more columns than rows.
    needs_validation : bool
        If False, an estimator sets no rows aside for it, and `task.valid` may be empty.
    choices : mapping
        The allowed values of those settings that have a fixed list.
    may_be_zero : sequence of str
        Numeric settings must be above zero, except these and those whose default is zero.
    added_settings : sequence of str
        Settings that came later than the revision, with defaults that change no result. At its
        default such a setting is no part of a result's identity, so finished runs still stand.
    """

    name: str
    module: str
    revision: int | str
    default_settings: Any
    effort_scales: str | None = None
    is_agent: bool = True
    uses_gpu: bool = False
    any_terms: bool = False
    fit_at_middle: bool = False
    two_classes_only: bool = False
    imputes: bool = False
    extra_answers: bool = False
    needs_validation: bool = True
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)
    may_be_zero: Sequence[str] = ()
    added_settings: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not self.name.isidentifier():  # it becomes a folder's name
            raise InputError(f"A method cannot be named {self.name!r}. Use letters, digits and _.")
        if not is_dataclass(self.default_settings) or isinstance(self.default_settings, type):
            raise InputError(f"{self.name}'s default_settings must be an instance of a dataclass.")
        for key in [*filter(None, [self.effort_scales]), *self.choices, *self.added_settings]:
            self._require_setting(key)

    def variant(self, name: str, **settings: Any) -> "Method":
        """The same code and revision under another name, with other default settings."""
        return replace(self, name=name, default_settings=replace(self.default_settings, **settings))

    @property
    def defaults(self) -> dict[str, Any]:
        """The default settings, by name."""
        return asdict(self.default_settings)

    def settings(self, overrides: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults with `overrides`, checked and given their right types."""
        settings = self.defaults
        for key, value in overrides.items():
            self._require_setting(key)
            default, choices = settings[key], self.choices.get(key)
            if choices and value not in choices:
                raise InputError(
                    f"{self.name}'s {key} cannot be {value!r}. {suggest(value, choices)}"
                )
            try:
                settings[key] = _typed_like(default, value, key in self.may_be_zero)
            except (TypeError, ValueError, KeyError):
                raise InputError(
                    f"{self.name}'s {key} cannot be {value!r}: give a value like its default, "
                    f"{default!r}."
                ) from None
        return settings

    def identifying_settings(self, overrides: Mapping[str, Any]) -> dict[str, Any]:
        """The settings that a run's key and record hold: all but the added ones at a default."""
        return {
            key: value
            for key, value in self.settings(overrides).items()
            if key not in self.added_settings or value != self.defaults[key]
        }

    def at_effort(self, effort: float) -> dict[str, Any]:
        """The overrides that make training `effort` times as long. Warns if none can."""
        if self.effort_scales is None:
            if effort != 1:
                message = f"{self.name} ignores effort: its training has no length to scale."
                warnings.warn(message, CwcfWarning, stacklevel=2)
            return {}
        default = self.defaults[self.effort_scales]
        if isinstance(default, float):
            return {self.effort_scales: default * effort}
        return {self.effort_scales: max(min(SHORTEST_TRAINING, default), round(default * effort))}

    def fit(self, task: Any, overrides: Mapping[str, Any], run: Any) -> Any:
        """Imports the method's code and trains it. Returns its policy or classifier."""
        settings = replace(self.default_settings, **self.settings(overrides))
        try:
            return importlib.import_module(self.module).fit(task, settings, run)
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(about_missing(error), name=error.name) from error

    def _require_setting(self, key: str) -> None:
        if key not in self.defaults:
            raise InputError(f"{self.name} has no setting {key!r}. {suggest(key, self.defaults)}")


def _typed_like(default: Any, value: Any, may_be_zero: bool) -> Any:
    """`value` in the type of `default`: command lines and YAML deliver numbers as text."""
    if isinstance(default, tuple):
        if not isinstance(value, list | tuple) or not value:
            raise TypeError
        return tuple(_typed_like(default[0], element, 0 in default) for element in value)
    if isinstance(default, bool):
        return {"true": True, "false": False}[str(value).lower()]
    if isinstance(default, str):
        return str(value)
    number = float(value)
    in_range = 0 < number < math.inf or (number == 0 and (may_be_zero or default == 0))
    if not in_range or type(default)(number) != number:
        raise ValueError
    return type(default)(number)
