"""The JSON that passes from the pipeline's plan to its jobs, and from them to the report."""

from typing import Any, NotRequired, TypedDict

Settings = dict[str, Any]  # a method's own, by name
# The libraries whose version can change a result: each module's name, and its package's.
LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "torch": "torch",
    "sklearn": "scikit-learn",
    "xgboost": "xgboost",
    "lightgbm": "lightgbm",
}


class Training(TypedDict):
    """Everything that identifies a training job. Its hash is the job's key."""

    study: str
    dataset: str
    method: str
    revision: int | str
    settings: Settings
    budget: float | None
    data_hash: str
    seed: int
    lambdas: list[float]
    side_run: NotRequired[str]  # the name of the extra experiment that it belongs to, if any


class DatasetFacts(TypedDict):
    rows: int
    features: int
    classes: int
    sizes: list[int]  # of the training, validation and test rows
    own_terms: bool  # it has real prices and error costs
    uneven_prices: bool
    majority: float  # the test accuracy of always answering the commonest class
    validation_majority: float


# One metric's value, with the conditions that it was measured under: a row of runs.csv.
Score = TypedDict(
    "Score",
    {
        "metric": str,
        "value": float,
        "lambda": float,
        "budget": float | None,
        "missing": str,
        "variant": str | None,
    },
    total=False,
)


class SizeScores(TypedDict):
    test: list[Score]
    validation: list[Score]


class PolicyMap(TypedDict):
    """An agent's action and Q-value on a grid over the two features of the Synthetic dataset."""

    actions: list[list[int]]
    q: list[list[float]]
    limits: list[list[float]]
    points: list[list[float]]
    overlap: tuple[float, float]


class RunRecord(Training):
    """The contents of the JSON file that a finished training job writes."""

    format: int
    key: str
    data: DatasetFacts
    test: list[Score]
    validation: list[Score]
    does_not_apply: NotRequired[str]  # why there are no scores
    curve: list[list[float]]  # updates, validation cost, CPU seconds
    fit_seconds: float
    cpu_seconds: float
    commit: str | None
    versions: dict[str, str]
    device: str
    processor: NotRequired[str]
    # Of the study `costly`.
    purchases: dict[str, Any]
    histogram: list[int]  # how many test rows buy 0, 1, 2, ... features
    cases: NotRequired[list[dict[str, Any]]]  # single test rows; never of a user's table
    chosen: NotRequired[str]
    by_size: NotRequired[dict[str, SizeScores]]
    second_purchases: NotRequired[dict[str, float]]
    map: NotRequired[PolicyMap]
    # Of the study `tradeoff`.
    full_price: float
    mistake: float
    histograms: list[tuple[float, list[int]]]
    # Added when it is read for a report, by comparing it with the training that is asked for.
    stale: bool
    cut_short: bool
    current_revision: int | str
    changed_settings: NotRequired[Settings]  # those that now have other values, with the new ones


class DatasetEntry(TypedDict):
    title: str
    credit: str
    user_supplied: bool
    limits: NotRequired[dict[str, float]]  # a user's table's budget and cap on waits, if it has any
    published_shape: tuple[int, int, int] | None
    absent: str | None  # why its files cannot be had
    studies: list[str]


class Summary(TypedDict):
    """All that a report is made from."""

    preset: str
    preset_note: str
    modified: dict[str, object]  # the config keys that depart from the preset
    target: str | None
    datasets: dict[str, DatasetEntry]
    not_run: list[Training]
    runs: list[RunRecord]
    installed: dict[str, str]  # the versions of LIBRARIES where the report is made
