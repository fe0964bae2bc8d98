"""Rewriting the `model.json` of saved format 2 as that of format 3."""

from typing import Any


def migrated(about: dict[str, Any]) -> dict[str, Any]:
    about["monitor"] = about.pop("guard")
    if (policy := about["policy"])["part"] == "selection":
        network, grown, reason = (policy.pop(key) for key in ("network", "grown", "note"))
        untrained = "lookahead" in policy["allowed"] and not network
        policy |= {
            "holdout": policy.pop("trial"),
            "trained": {"lookahead": network} if network else {},
            "left_out": {"lookahead": reason} if untrained else {},
            "chosen": grown or network,
        }
    return about
