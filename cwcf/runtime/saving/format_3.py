"""Rewriting the `model.json` of saved format 3 as that of format 4.

In format 3, the policy of a model wrapped both the policy that acts and the rows for other terms.
Format 4 keeps them apart, as `policy` and `planner`.
"""

from typing import Any

Node = dict[str, Any]
KEPT = ("allowed", "population", "holdout", "max_leaves", "effort", "left_out", "seen", "unseen")


def migrated(about: Node) -> Node:
    old = about["policy"]
    about["planner"] = _planner(old) if about.get("sample") else None
    if old["part"] in ("selection", "by_stake"):
        about |= {"policy": old["chosen"], "chosen": old["name"], "figures": old["figures"]}
    return about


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
    kept = {key: old[key] for key in KEPT if key in old}
    return {"part": "selection", "planners": planners, "favourite": old["name"]} | kept
