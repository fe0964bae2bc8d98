"""Rough time and memory of a job, from a count of its operations. Good to a factor of about two."""

from itertools import pairwise

from cwcf.learners.methods import methods
from cwcf.learners.sizing import usual_cycles
from cwcf.learners.training.task import VALIDATION_CELLS, VALIDATION_ROWS
from cwcf.research.records import Settings, Training
from planning.shapes import Shape

START = 3.0  # seconds to import and load
MULTIPLY_ADD = 6e-11  # seconds, with the activations around it
UPDATE = 8e-4  # seconds of an update that do not depend on its size
BUDGETS_TRIED = 5
FITS = {"holes": 4, "transfer": 2}  # in one job of these studies
LOOKAHEAD_ROW = 2e-4  # seconds to take one row through its purchases


def weights(*sizes: int) -> int:
    return sum(before * after for before, after in pairwise(sizes))


def transformer_pass(settings: Settings, tokens: float) -> float:
    """Returns the seconds that one forward pass of the transformer takes for one row."""
    width = settings["width"]
    per_token = (4 + 2 * settings["expansion"]) * width**2 + 2 * tokens * width + 250 * width
    layers = settings["layers"] - 0.7  # the last one computes a single token
    return 1.5 * MULTIPLY_ADD * tokens * per_token * layers


def transformer_update(settings: Settings, tokens: float) -> float:
    return 3 * UPDATE + 3 * settings["batch"] * transformer_pass(settings, tokens)


def training_seconds(module: str, settings: Settings, shape: Shape) -> float:
    rows, features, classes = shape
    rows = int(0.6 * rows)

    def mlp_fit() -> float:
        update = UPDATE / 2 + 384 * MULTIPLY_ADD * weights(features, *settings["hidden"], classes)
        return min(settings["steps"], 3 * rows) * update

    def steps_until_stopped() -> float:
        """On a small table a long training stops early, for want of gains."""
        return min(settings["steps"], 10_000 + 2 * settings["patience"] * rows / settings["batch"])

    match module:
        case "dqn":
            passes = settings["batch"] * (
                3 + (1.3 * features if settings["update"] == "all" else 2)
            )
            size = weights(features, *settings["hidden"], features + classes)
            return 3 * settings["episodes"] * (UPDATE + MULTIPLY_ADD * passes * size) * 0.65
        case "transformer_dqn" | "decoder_dqn":
            tokens = 1 + features / (2 if module == "transformer_dqn" else 1)
            training = 1.6 * settings["steps"] * transformer_update(settings, tokens)
            # Half trained, it buys nearly everything, so validation can outlast a short training.
            states = min(min(rows / 3, VALIDATION_ROWS) * features, VALIDATION_CELLS / features)
            return training + settings["rounds"] * states * transformer_pass(settings, tokens)
        case "transformer":
            tokens = 1 + features / (2 if settings["holes"] == "batch" else 1)
            return steps_until_stopped() * transformer_update(settings, tokens)
        case "transformer_named":
            steps = settings["pretraining_steps"] + settings["steps"]
            return steps * transformer_update(settings, 1 + features / 2)
        case "mice" if settings["network"] == "transformer":
            return steps_until_stopped() * transformer_update(settings, 1 + features)
        case "mice" | "all_features":
            return mlp_fit()
        case "rfe_mlp":
            return min(features, 12) * mlp_fit()
        case "retrace":
            size = weights(
                2 * features, *[settings["width"]] * settings["layers"], features + classes
            )
            update = 3 * UPDATE + MULTIPLY_ADD * size * (4 * settings["batch"] + settings["fresh"])
            return settings["window"] * min(settings["windows"], 12) * update
        case "aaco":
            size = weights(2 * features, *settings["hidden"], classes)
            # A search for each test row and validation row, at each of about five steps.
            searches = (
                5 * (rows / 3 + 1500) * (features + settings["sets"]) * settings["neighbours"]
            )
            return mlp_fit() + 2 * MULTIPLY_ADD * size * searches
        case "dime" | "gdfs":
            states = settings["batch"] * min(features, settings["most_features"])
            size = weights(2 * features, *settings["hidden"], features)
            steps = min(settings["steps"], settings["epochs"] * rows / settings["batch"])
            return steps * (8 * UPDATE + 14 * MULTIPLY_ADD * size * states)
        case "auto" if settings["candidate"] != "any":
            return 2 + 2e-5 * min(rows * features * classes, 3e6)
        case "lookahead" | "auto":
            cycle = 0.9 if rows < 2000 else 1.7 if rows < 30_000 else 8
            return settings["effort"] * usual_cycles(rows, features) * cycle * (1 + features / 1000)
        case "masked_mlp":
            return settings["effort"] * min(60 * rows**0.5, 20_000) * 5e-3
        case _:  # trees and other classical models
            cells = min(rows, settings.get("rows", 50_000)) * min(features, 100)
            return 2 + 1.5e-4 * min(cells, 200_000) + 1e-5 * cells


def family(module: str) -> str:
    """The name under which `training_seconds` knows a method's module."""
    if not module.startswith("cwcf."):  # another package's counts as a classical model
        return module
    return "lookahead" if ".lookahead" in module else module.rpartition(".")[2]


def seconds(about: Training, shape: Shape) -> float:
    module = family(methods()[about["method"]].module)
    # Only lookahead's test takes long: up to half of the rows, once for each lambda.
    tested = shape[0] / 2 * max(1, len(about["lambdas"])) if module in ("lookahead", "auto") else 0
    refits = about["study"] == "budget" and not methods()[about["method"]].any_terms
    fits = BUDGETS_TRIED if refits else FITS.get(about["study"], 1)
    return (
        START + fits * training_seconds(module, about["settings"], shape) + LOOKAHEAD_ROW * tested
    )


def minutes_to_request(about: Training, shape: Shape) -> int:
    """Returns the minutes to request from a cluster, with room for the estimate's error."""
    return 10 + int(3 * seconds(about, shape) / 60)


def memory_mb(shape: Shape) -> int:
    """Returns the megabytes to request for a job, with room for a CUDA context."""
    return 2500 + shape[0] * shape[1] * 50 // 10**6
