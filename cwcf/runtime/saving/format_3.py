"""Rewriting the `model.json` of saved format 3 as that of format 4.

In format 3, the policy of a model wrapped both the policy that acts and the rows for other terms.
Format 4 keeps them apart, as `policy` and `planner`.
"""

from typing import Any

import numpy as np

Node = dict[str, Any]
KEPT = ("allowed", "left_out", "unseen")
OF_THE_LESSON = ("population", "holdout", "max_leaves", "effort")


def migrated(about: Node) -> Node:
    old = about["policy"]
    if old["part"] == "everything":
        old["features"] = old.pop("learnable")
    about["planner"] = _planner(old) if about.get("sample") else None
    if old["part"] in ("selection", "by_stake"):
        about |= {"policy": old["chosen"], "chosen": old["name"], "figures": old["figures"]}
    about["acting_loss"] = _acting_loss(about)
    for promise in about.get("promises", []):
        if promise.pop("agreement", False):
            promise["part"], about["acting_loss"]["part"] = "agreement", "disagreement"
    return about


def _acting_loss(about: Node) -> Node:
    """Builds the JSON for the policy's loss, from format 3's separate error costs and stake.

    A stake is a column that error costs are proportional to. If the model has a promise such as
    `min_recall`, the share of each cost that is proportional to it is the one saved with the
    promise.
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
    """Returns format 4's JSON for the planner, from a format 3 policy that kept training rows."""
    if old["part"] == "cascade":
        return {"part": "cascade_planner", "ladder": old["ladder"]}
    if old["part"] == "by_stake":
        source = _planner(old["source"])
        banded = {"part": "band_planner", "source": source, "rows": old["rows"]}
        return banded if old["rows"] else source  # with no rows, it only met a mean budget
    if old["part"] != "selection":
        return {"part": "same_policy", "policy": old}
    lesson = {"part": "lesson"} | {key: old[key] for key in OF_THE_LESSON if key in old}
    planners = {name: {"part": f"{name}_pupil", "lesson": lesson} for name in ("panel", "protocol")}
    for name, own in old["trained"].items():
        pupil = {"part": "lookahead_pupil", "lesson": lesson, "networks": own}
        planners[name] = pupil if name == "lookahead" else _planner(own)
    kept = {key: old[key] for key in KEPT if key in old} | {"is_taught": bool(old.get("seen"))}
    return kept | {
        "part": "selection",
        "lesson": lesson,
        "planners": planners,
        "favourite": old["name"],
    }
