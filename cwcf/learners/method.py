"""The declaration of a learner: all that can be known about it without importing its code."""

import importlib
import math
import pkgutil
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, is_dataclass, replace
from typing import Any

from cwcf.core.planner import Planner, SamePolicy
from cwcf.errors import CwcfWarning, InputError, about_missing, suggest

SHORTEST_TRAINING = 20  # the fewest steps, episodes or rounds that a low effort leaves


@dataclass(frozen=True, kw_only=True)
class Method:
    """A learner under a name: a way to train an agent or a classifier.

    Parameters
    ----------
    name : str
        Letters, digits and underscores. It is what `method=` and `methods=[...]` take.
    module : str
        The module that has `fit(task, settings, run)`. It is imported at the first fit. For an
        agent, `fit` returns a `Planner`, or just a `Policy`.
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
        One fit serves any prices and error costs, as it does if `fit` returns a `Planner`. Per-row
        error costs, promises such as `min_recall`, mean budgets and `with_terms` need this. The
        pipeline then trains it once for a whole sweep over lambda, the weight of the prices.
    fit_at_middle : bool
        With `any_terms`: the one fit is made at the geometric middle of the range of lambdas, and
        not at the lowest lambda.
    two_classes_only : bool
        The pipeline records "does not apply" for it on a dataset with more classes.
    imputes : bool
        It uses the MICE imputer that the pipeline fits once for each seed and `holes` setting.
    extra_answers : bool
        It can give extra answers, like "refer": error costs may have more columns than rows.
    needs_validation : bool
        If False, an estimator sets no rows aside for it, and `task.valid` may be empty.
    choices : mapping
        The allowed values of those settings that have a fixed list.
    may_be_zero : sequence of str
        Numeric settings must be above zero, except these and those whose default is zero.
    added_settings : sequence of str
        Settings that came later than the revision, with defaults that change no result. At its
        default such a setting is no part of a result's identity, so finished runs still stand.
    parts : str or None
        As "module:NAME", a list of the dataclasses that its planner and its policy are made of.
        With it, a model can be saved and served. Loading builds only classes that are so listed.
    requires : str or None
        A package that only its training needs. `auto` leaves it out if that cannot be imported.
    cannot_serve : callable or None
        Given the `Terms`, returns the reason why it cannot learn for them, or None if it can.
    any_loss : bool
        It asks `terms.loss` for all risks and costs, and so needs no error matrix.
    for_numbers : mapping or None
        None if it cannot learn a target that is a number. Otherwise, any of these fields that
        differ for such a target.
    keeps_directions : bool
        Its policy's final answer is always monotonic in the features of `terms.directions`.
    in_auto : bool
        It competes as a candidate of `auto`. That takes `any_terms`.
    fewest_rows : int
        `auto` tries it only on a table with at least this many people.
    readable : bool
        A person can follow its policy. `auto` prefers such a one, and `max_leaves` allows no other.
    size_unit : str
        What its policy's `size` counts, if it has one, for the table of candidates.
    judges_itself : bool
        If False, `auto` fits it to some of the rows and judges it on the others. If True it gets
        all rows, and its planner has `unseen_estimate(terms)` and `judged_rows`.
    taught : bool
        In `auto` it learns from synthetic rows that an ensemble has labelled, which it finds in
        `task.race`, and its planner is a `Pupil`. Its `fit` may give up by raising `Dropped`.
    quick : bool
        Its planner does all the work, within seconds. Nothing is trained for the fit's own terms.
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
    parts: str | None = None
    requires: str | None = None
    cannot_serve: Callable[[Any], str | None] | None = None
    any_loss: bool = False
    for_numbers: Mapping[str, Any] | None = None
    keeps_directions: bool = False
    in_auto: bool = False
    fewest_rows: int = 0
    readable: bool = False
    size_unit: str = "size"
    judges_itself: bool = False
    taught: bool = False
    quick: bool = False

    def __post_init__(self) -> None:
        if not self.name.isidentifier():  # it becomes a folder's name
            raise InputError(f"A method cannot be named {self.name!r}. Use letters, digits and _.")
        if not is_dataclass(self.default_settings) or isinstance(self.default_settings, type):
            raise InputError(f"{self.name}'s default_settings must be an instance of a dataclass.")
        for key in [*filter(None, [self.effort_scales]), *self.choices, *self.added_settings]:
            self._require_setting(key)
        if self.in_auto and not (self.is_agent and self.any_terms):
            raise InputError(f"To compete in auto, {self.name} must be an agent with any_terms.")

    def variant(self, name: str, **settings: Any) -> "Method":
        """The same code and revision under another name, with other default settings.

        It does not compete in `auto`.
        """
        defaults = replace(self.default_settings, **settings)
        return replace(self, name=name, default_settings=defaults, in_auto=False)

    def serving(self, terms: Any) -> "Method":
        """Returns the declaration that applies to the kind of target in `terms`.

        For classes it is this one. For a numeric target it has the fields of `for_numbers`, or else
        it refuses to learn.
        """
        if not terms.loss.OF_A_NUMBER:
            return self
        if self.for_numbers is None:
            return replace(self, any_loss=True, cannot_serve=_only_classes)
        return replace(self, **{"any_loss": True, **self.for_numbers})

    def refusal(self, terms: Any) -> str | None:
        """Returns the reason why it cannot learn for `terms`, or None if it can."""
        from cwcf.core.error_matrix import ErrorMatrix  # listing the methods imports no NumPy

        own = self.serving(terms)
        if not (own.any_loss or isinstance(terms.loss, ErrorMatrix)):
            return f"it cannot learn for the loss {type(terms.loss).__name__}"
        if terms.directions and not own.keeps_directions:
            return "it cannot guarantee that a feature moves the answer in only one direction"
        return own.cannot_serve(terms) if own.cannot_serve else None

    @property
    def defaults(self) -> dict[str, Any]:
        """The default settings, by name."""
        return asdict(self.default_settings)

    def settings(self, overrides: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the defaults with `overrides`, checked and converted to their types."""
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
        """Returns the settings that go into a run's key, by which stored runs are recognised.

        A setting in `added_settings` is left out while it has its default, so that adding one does
        not make earlier runs stale.
        """
        return {
            key: value
            for key, value in self.settings(overrides).items()
            if key not in self.added_settings or value != self.defaults[key]
        }

    def at_effort(self, effort: float) -> dict[str, Any]:
        """Returns the overrides that make training `effort` times as long, or warns if none can."""
        if self.effort_scales is None:
            if effort != 1:
                message = f"{self.name} ignores effort: its training has no length to scale."
                warnings.warn(message, CwcfWarning, stacklevel=2)
            return {}
        default = self.defaults[self.effort_scales]
        if isinstance(default, float):
            return {self.effort_scales: default * effort}
        return {self.effort_scales: max(min(SHORTEST_TRAINING, default), round(default * effort))}

    def learn(self, task: Any, overrides: Mapping[str, Any], run: Any) -> Planner:
        """Imports an agent's code and trains it. Returns its planner."""
        trained = self._trained(task, overrides, run)
        return trained if isinstance(trained, Planner) else SamePolicy(trained)

    def fit(self, task: Any, overrides: Mapping[str, Any], run: Any) -> Any:
        """Imports its code and trains it. Returns its classifier, or its policy for the task."""
        trained = self._trained(task, overrides, run)
        return trained.plan(task.terms) if isinstance(trained, Planner) else trained

    def _trained(self, task: Any, overrides: Mapping[str, Any], run: Any) -> Any:
        settings, method = self.configured(overrides), self
        if self.is_agent and (reason := (method := self.serving(task.terms)).refusal(task.terms)):
            raise InputError(
                f"The method {self.name!r} cannot be used here: {reason}. Use the default method."
            )
        try:
            return importlib.import_module(method.module).fit(task, settings, run)
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(about_missing(error), name=error.name) from error

    def configured(self, overrides: Mapping[str, Any]) -> Any:
        """Its settings with `overrides`, as the dataclass that its code is given."""
        return replace(self.default_settings, **self.settings(overrides))

    def stored_classes(self) -> list[type]:
        """The classes that `parts` names."""
        lists = filter(None, [self.parts, (self.for_numbers or {}).get("parts")])
        return [part for name in lists for part in pkgutil.resolve_name(name)]

    def fault(self) -> str | None:
        """Says why its required package cannot be loaded, and the cure. None means that it can."""
        try:
            if self.requires:
                importlib.import_module(self.requires)
        except ImportError:
            return f"{self.requires} is not installed. Run: pip install {self.requires}"
        except OSError as error:
            cause = str(error).partition("\n")[0]
            return (
                f"{self.requires} cannot be loaded ({cause}). It needs OpenMP."
                " On macOS, run: brew install libomp. On Debian or Ubuntu: apt-get install libgomp1"
            )
        return None

    def check_loads(self) -> None:
        """Raises an `InputError` if the package that it requires cannot be loaded."""
        if fault := self.fault():
            raise InputError(f"The {self.name} cannot be trained, as {fault}")

    def _require_setting(self, key: str) -> None:
        if key not in self.defaults:
            raise InputError(f"{self.name} has no setting {key!r}. {suggest(key, self.defaults)}")


def _only_classes(terms: Any) -> str:
    return "it cannot estimate a number"


def _typed_like(default: Any, value: Any, may_be_zero: bool) -> Any:
    """Converts `value` to the type of `default`, as command lines and YAML give numbers as text."""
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
