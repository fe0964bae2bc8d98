"""Where a model and an alternative buy or answer differently, and what each difference costs."""

from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.evidence.intervals import Design, Mean
from cwcf.evidence.page_tables import Row, share, signed, with_interval
from cwcf.evidence.pages.tables import Cell, Table
from cwcf.runtime.model import Model
from cwcf.runtime.totals import has_total_cost

MOST_KINDS = 8  # the rest are summed into one more line
MOST_NAMED = 6  # tests in one cell


def differences(
    model: Model, own: Outcome, other: Outcome, y: Array, weights: Array, design: Design
) -> list[dict[str, Any]]:
    """Groups the rows by how the model's outcome `own` differs from a rival's, `other`.

    Two rows are in one group if the same tests are bought by only one of the two, and their answers
    differ in the same way. Free, immediate tests are ignored.

    Returns a dict for each group, the most important first, with its contribution to the
    differences in spending, accuracy and total cost. Those are the model's less the rival's, as
    means over all rows, so the groups add up to the whole difference.
    """
    terms = model.terms
    priced = (terms.quote(np.zeros(len(terms.prices), bool)) > 0) | terms.is_delayed
    only = (own.bought.astype(np.int16) - other.bought) * priced  # (n, F): 1 model, -1 other
    answers = np.where(own.label == other.label, -1, [own.label, other.label]).T
    gaps = {
        "spent_difference": own.spent - other.spent,
        "accuracy_difference": 1.0 * (own.label == y) - (other.label == y),
        "difference": own.total_costs(y, terms) - other.total_costs(y, terms),
    }
    differs = only.any(1) | (answers[:, 0] >= 0) | (own.waits != other.waits)
    rows = np.flatnonzero((differs | ~np.isclose(own.spent, other.spent)) & (weights > 0))
    if not len(rows):
        return []
    keys = np.column_stack([only[:, only.any(0)], answers])[rows]
    kinds = np.full(len(y), -1)
    kinds[rows] = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    importance = abs(gaps["difference"]) if has_total_cost(model) else np.ones(len(y))
    ranked = np.argsort(-np.bincount(kinds[rows], (weights * importance)[rows]), stable=True)

    def amounts(members: Array) -> dict[str, Any]:
        means = {key: Mean.of(gap * members, weights) for key, gap in gaps.items()}
        found: dict[str, Any] = {key: mean.value for key, mean in means.items()}
        found["difference_interval"] = design.cost(means["difference"], (0, 0))
        if not has_total_cost(model):
            found |= {"difference": None, "difference_interval": None}
        return {"rows": int(members.sum()), "share": Mean.of(members, weights).value} | found

    def names(features: Array) -> list[str]:
        return [str(model.features[feature]) for feature in np.flatnonzero(features)]

    found = []
    for kind in ranked[:MOST_KINDS]:
        members = kinds == kind
        first = members.argmax()
        said = [str(model.answers[answer]) if answer >= 0 else None for answer in answers[first]]
        what = {
            "both_buy": names((own.bought & other.bought)[members].all(0) & priced),
            "only_model_buys": names(only[first] > 0),
            "only_rival_buys": names(only[first] < 0),
            "model_answers": said[0],
            "rival_answers": said[1],
        }
        found.append(what | amounts(members) | {"kinds": 1})
    if len(rest := ranked[MOST_KINDS:]):
        found.append(dict.fromkeys(what) | amounts(np.isin(kinds, rest)) | {"kinds": len(rest)})
    return found


def difference_tables(found: dict[str, Any], labels: dict[str, str]) -> list[Table]:
    """Returns a table for each compared practice. `labels` maps feature names to user's labels."""
    rivals = [(name, own.get("differences")) for name, own in found["rivals"].items()]
    return [
        _table(f"differences-{number}", name, kinds, labels)
        for number, (name, kinds) in enumerate(rivals, 1)
        if kinds
    ]


def _table(name: str, rival: str, kinds: list[dict[str, Any]], labels: dict[str, str]) -> Table:
    def tests(features: list[str]) -> str:
        more = f" and {len(features) - MOST_NAMED} more" * (len(features) > MOST_NAMED)
        return ", ".join(map(labels.__getitem__, features[:MOST_NAMED])) + more

    def deeds(bought: list[str], answer: str | None) -> list[str]:
        return [f"buys {tests(bought)}"] * bool(bought) + [f"answers {answer}"] * (
            answer is not None
        )

    def described(kind: dict[str, Any]) -> list[str]:
        if kind["both_buy"] is None:
            return [f"{kind['kinds']:,} rarer kinds", "", ""]
        ours = deeds(kind["only_model_buys"], kind["model_answers"])
        theirs = deeds(kind["only_rival_buys"], kind["rival_answers"])
        ours = ours if ours or theirs else ["differs in waits or in other tests"]
        both = f"both buy {tests(kind['both_buy'])}" if kind["both_buy"] else "from the start"
        return [both, *("; ".join(each) or "buys no more" for each in (ours, theirs))]

    has_total = kinds[0]["difference"] is not None
    rows: list[Row] = []
    for kind in kinds:
        amounts: Row = [share(kind["share"]), signed(kind["spent_difference"])]
        amounts.append(f"{100 * kind['accuracy_difference']:+z.1f}")
        if has_total:
            amounts.append(with_interval(kind["difference"], kind["difference_interval"], signed))
        rows.append([*(Cell(text, style="words") for text in described(kind)), *amounts])
    header = ["", "then this model", f"and {rival}", "cases", "spending"]
    header += ["accuracy, points", *["total cost"] * has_total]
    caption = (
        f"They differ in {share(sum(kind['share'] for kind in kinds))} of the cases. Where no"
        " answer is named, both give the same. Each amount is what that kind of case adds to this"
        f" model's mean over all cases, against {rival}: a negative cost is a saving."
    )
    caption += " Intervals are 95% ones." * has_total
    return Table(name, f"Where it parts ways with {rival}", caption, header, rows)
