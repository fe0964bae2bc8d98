"""Reads an exported JSON file back, whichever release wrote it."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.brier import Brier
from cwcf.core.conditions import ANY, bands_of
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.core.loss import Loss, Stake
from cwcf.core.terms import Terms
from cwcf.errors import InputError
from cwcf.export.description import vocabulary_of
from cwcf.export.document import FORMAT, with_plan
from cwcf.plans.data import Data, Vocabulary, from_data
from cwcf.plans.plan import Plan
from cwcf.plans.steps import Add, Answer, Branch, ScoredAnswer, Step, order_of

POLICY_KEYS = ("cwcf_export", "plan", "steps", "nodes", "panel", "scorecard")


class Exported(NamedTuple):
    """The content of an exported file.

    `evaluator.replay(plan, terms, x)` gives the same answers and bills as the model that it came
    from.
    """

    description: Data
    plan: Plan
    terms: Terms

    @property
    def document(self) -> Data:
        """The file's content as JSON data in the current export format."""
        return with_plan(self.description, self.plan, self.terms)


def read_export(path: str | Path) -> Exported:
    try:
        return from_document(json.loads(Path(path).read_text("utf-8-sig")))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    except InputError as error:
        raise InputError(f"{path} {error}") from None
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        raise InputError(
            f"{path} is damaged, or is not JSON that `cwcf export` wrote. Export the model again."
        ) from None


def from_document(document: Data) -> Exported:
    if (version := document["cwcf_export"]) > FORMAT:
        raise InputError(f"is of format {version}, from a later release. Upgrade cwcf.")
    words = vocabulary_of(document)
    plan = _of_format_1(document, words) if version == 1 else from_data(document["plan"], words)
    description = {key: part for key, part in document.items() if key not in POLICY_KEYS}
    return Exported(description, plan, _terms(document, words))


def _terms(document: Data, words: Vocabulary) -> Terms:
    features, stated = document["features"], document["terms"]
    groups = stated["groups"]

    def marked(key: str) -> tuple[int, ...]:
        return tuple(place for place, own in enumerate(features) if own.get(key))

    requires = []
    for place, feature in enumerate(features):
        for need in feature["requires"]:
            needed = words.place[need["feature"]]
            one = {} if need["value"] is None else {"among": [need["value"]]}
            values = words.read_values(needed, need | one)
            requires.append((place, needed, None if values == ANY else values))
    terms = Terms(
        np.array([own["price"] for own in features], float),
        words.score
        or _loss(
            np.array(stated.get("acting_costs", stated["error_costs"]), float),
            len(document["classes"]),
        ),
        np.array([[own["group"] == group["name"] for group in groups] for own in features], float),
        np.array([group["fee"] for group in groups], float),
        np.inf if stated["budget"] is None else stated["budget"],
        delayed=marked("delayed"),
        wait_cost=stated["wait_cost"],
        max_waits=np.inf if stated["max_waits"] is None else stated["max_waits"],
        requires=tuple(requires),
        mandatory=marked("mandatory"),
        billed_if_unavailable=marked("billed_if_unavailable"),
    )
    if stake := stated.get("stake"):
        follows = np.array(stake["follows"], float)
        return terms.with_stake(Stake(words.place[stake["feature"]], stake["usual"], follows))
    return terms


def _loss(amounts: Array, classes: int) -> Loss:
    return ErrorMatrix(amounts) if len(amounts) > 1 else Brier(amounts, count=classes)


def _of_format_1(document: Data, words: Vocabulary) -> Plan:
    """Reads the plan of format 1: a tree's `nodes` or a `scorecard`, perhaps after a `panel`."""
    if "scorecard" in document:
        start = _scorecard(document["scorecard"], words)
    else:
        start = _tree(document["nodes"], words, ordering="panel" not in document)
    if "panel" in document:
        start = order_of(map(words.place.__getitem__, document["panel"]), start, delayed_last=True)
    return Plan(start)


def _tree(nodes: list[Data], words: Vocabulary, ordering: bool) -> Step:
    made: dict[int, Any] = {}
    for place, node in reversed(list(enumerate(nodes))):
        step: Step = Answer(
            words.answers.index(node["answer"]), tuple(node["proba"]), node["share"]
        )
        if isinstance(step, Answer) and "feature" in node:
            feature = words.place[node["feature"]]
            low = words.read_values(feature, node)
            cases = [(low, made[node["low"]]), *[(ANY, made[node["high"]])] * (low != ANY)]
            step = Branch(feature, tuple(cases), made[node["unavailable"]], step)
            step = order_of(map(words.place.__getitem__, node["order"]), step) if ordering else step
        made[place] = step
    return made[0]


def _scorecard(card: Data, words: Vocabulary) -> Step:
    step: Step = ScoredAnswer(np.array(card["prior"]), card["scale"], np.array(card["costs"]).T)
    for item in reversed(card["items"]):
        cuts = np.array(item["cuts"], float) if "cuts" in item else None
        bands = zip(bands_of(cuts, len(item["points"])), map(tuple, item["points"]), strict=True)
        step = Add(words.place[item["feature"]], tuple(bands), step)
    return step
