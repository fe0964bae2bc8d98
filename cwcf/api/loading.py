"""A model's file, back into an estimator."""

import os
import zipfile
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from cwcf.agents.lookahead.networks import Shape
from cwcf.agents.lookahead.policy import LookaheadPolicy
from cwcf.agents.lookahead.wide_networks import networks_for
from cwcf.api import model_file
from cwcf.api.cost_aware import CostAwareClassifier
from cwcf.api.goals import Goal
from cwcf.api.missing_value import MissingValueClassifier
from cwcf.arrays import Array
from cwcf.classifiers import masked_mlp
from cwcf.data.pricing import PriceList
from cwcf.data.ranks import KNOTS, RankScaler
from cwcf.data.schema import Schema
from cwcf.errors import InputError
from cwcf.training.device import isolated
from cwcf.training.supervised import NetworkClassifier
from cwcf.training.task import Run

DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    RuntimeError,
    AttributeError,
)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote. The file holds only data, so loading it runs no code.

    Returns
    -------
    CostAwareClassifier or MissingValueClassifier

    Raises
    ------
    InputError
        If the file is absent, damaged, or of a later format.
    """
    try:
        about, arrays = model_file.read(path)
        return _restore(about, arrays)
    except InputError:
        raise
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror or error}. Check the path."
        ) from None
    except DAMAGE as error:
        cause = str(error).splitlines()[0] if str(error) else type(error).__name__
        raise InputError(
            f"{path} is damaged, or is no cwcf model ({cause}). Copy or save it again."
        ) from None


def _network(
    build: Callable[[], torch.nn.Module], shape: dict[str, Any], arrays: dict[str, Array]
) -> Any:
    weights = {
        name.removeprefix("network/"): torch.from_numpy(each)
        for name, each in arrays.items()
        if "/" in name
    }
    if not all(each.isfinite().all() for each in weights.values()):
        raise ValueError("a weight is not finite")
    # The stated sizes must fit the weights at hand, or a small file could ask for any memory.
    width, inputs = (
        shape["width"],
        len(shape["categories"]) * max(1, shape["bins"]) + shape["classes"],
    )
    if (
        width * (inputs + width * (shape["depth"] - 1))
        + abs(shape.get("prototypes", 0)) * shape["classes"] * len(shape["categories"])
        > sum(each.numel() for each in weights.values())
        or width < 1
    ):
        raise ValueError("its sizes do not fit its weights")
    with isolated(Run()):
        network = build()
    network.load_state_dict(weights)
    return network.double()


def _restore(about: dict[str, Any], arrays: dict[str, Array]) -> Any:
    schema, shape = Schema(about["features"], about["levels"]), about["shape"]
    classes = np.array(
        about["classes"], str if about["class_type"][1] == "U" else about["class_type"]
    )
    if schema.categories.tolist() != shape["categories"] or len(classes) != shape["classes"]:
        raise ValueError("its parts do not fit together")
    if not arrays["knots"].shape == arrays["scores"].shape == (len(schema.features), KNOTS):
        raise ValueError("its scaling does not fit its features")
    scaler = RankScaler(arrays["knots"], arrays["scores"], schema.categories)
    common = {key: about[key] for key in ("method", "effort", "random_state")}
    common["categorical"] = [
        name for name, levels in zip(schema.features, schema.levels, strict=True) if levels
    ] or None
    model: Any = {each.__name__: each for each in (CostAwareClassifier, MissingValueClassifier)}[
        about["estimator"]
    ](**common)
    model._describe(schema, about["named"], classes)
    model._id_column, model._target_column = about["id_column"], about["target_column"]
    if isinstance(model, MissingValueClassifier):
        network = _network(lambda: masked_mlp.Network(**shape), shape, arrays)
        model._fitted, model._prior = NetworkClassifier(network, scaler), arrays["prior"]
        model._learnable = network.learnable.numpy()
    else:
        networks = _network(lambda: networks_for(Shape(**shape)), shape, arrays)
        prices = PriceList(arrays["prices"], arrays["members"], arrays["fees"])
        model._fitted = LookaheadPolicy(networks, scaler, arrays["prior"], about["temperature"])
        model._sample = arrays["sample"]
        model._adopt(
            Goal(prices, arrays.get("error_costs"), about["budget"], about["mean_budget"]),
            arrays["acting_costs"],
        )
        model.set_params(
            prices=prices.as_table(schema.features),
            budget=about["budget"],
            mean_budget=about["mean_budget"],
        )
        model.error_cost = model.error_cost_ if about["error_cost_given"] else None
    model.predict(
        np.full((1, len(schema.features)), np.nan)
    )  # parts that do not fit fail here, not later
    return model
