"""Rewriting the `model.json` of saved format 3 as that of format 4.

In format 3, the policy of a model wrapped both the policy that acts and the rows for other terms.
Format 4 keeps them apart, as `policy` and `planner`.
"""

from typing import Any

import numpy as np

Node = dict[str, Any]
KEPT = ("allowed", "population", "holdout", "max_leaves", "effort", "left_out", "unseen")


def migrated(about: Node) -> Node:
    old = about["policy"]
    about["planner"] = _planner(old) if about.get("sample") else None
    if old["part"] in ("selection", "by_stake"):
        about |= {"policy": old["chosen"], "chosen": old["name"], "figures": old["figures"]}
    about["acting_loss"] = _acting_loss(about)
    return about


def _acting_loss(about: Node) -> Node:
    """Builds the loss that the policy acts on, from format 3's separate error costs and stake.

    If the model has a promise, the share of each cost that follows the stake is the promise's.
    """
    loss = {"part": "error_matrix", "amounts": about.pop("acting_costs")}
    promised = about.pop("promised_follows", None)
    if not about["goal"].get("stake"):
        return loss
    feature, usual, stated = about["goal"]["stake"]
    follows = promised if promised and about["promises"] else np.array(stated)
    return loss | {
        "stake": {"part": "stake", "feature": feature, "usual": usual, "follows": follows}
    }


def _planner(old: Node) -> Node:
    """The planner within a policy of format 3 that is not frozen."""
    if old["part"] == "cascade":
        return {"part": "cascade_planner", "ladder": old["ladder"]}
    if old["part"] == "by_stake":
        source = _planner(old["source"])
        banded = {"part": "band_planner", "source": source, "rows": old["rows"]}
        return banded if old["rows"] else source  # with no rows, it only met a mean budget
    if old["part"] != "selection":
        return {"part": "same_policy", "policy": old}
    planners = {
        name: {"part": "lookahead_pupil", "networks": own} if name == "lookahead" else _planner(own)
        for name, own in old["trained"].items()
    }
    kept = {key: old[key] for key in KEPT if key in old} | {"is_taught": bool(old.get("seen"))}
    return {"part": "selection", "planners": planners, "favourite": old["name"]} | kept
