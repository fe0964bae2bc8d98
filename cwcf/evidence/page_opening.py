"""The first lines of a model's page, to be read in a minute. `found` is `Evidence.to_dict()`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from cwcf.core.terms import Terms
from cwcf.evidence.page_tables import money, share
from cwcf.evidence.rivals import COMPARED, FINAL, NOTHING
from cwcf.plans.wording import listed
from cwcf.runtime.model import Model

OPENINGS = {
    "the model costs less": "It costs clearly less than {}",
    "the model costs more": "It costs clearly more than {}",
    "no clear difference": "These rows cannot tell its cost from that of {}",
    "the same": "It costs the same as {}",
    "it had too few rows": "Too few rows were given for a fair comparison with {}",
    "the records cannot tell": "The records cannot support a comparison with {}",
}
MOST_CLASSES = 3  # in one sentence


def opening(found: dict[str, Any], model: Model, source: str | None, refitted: bool) -> list[str]:
    """Today's practice is compared first. `source` is the file of the rows."""
    rivals = sorted(found["rivals"], key=lambda name: name not in (FINAL, COMPARED))
    paragraphs = [_headline(found, model, source), *(_against(name, found) for name in rivals[:1])]
    paragraphs.append(" ".join(_against(name, found) for name in rivals[1:]))
    for promise, here in zip(model.promises, found["promises"], strict=True):
        missed = f" Here it missed {here['misses']:,} of {here['rows']:,}." * bool(here["rows"])
        paragraphs.append(promise.describe(model.answers.tolist()) + missed)
    caution = (
        "Figures and paths are those of refits that had not seen the case."
        if refitted
        else "If the model was fitted on these cases, the figures flatter it."
    )
    paragraphs.append(" ".join([*_limits(model.terms), caution, *found["notes"]]))
    return list(filter(None, paragraphs))


def _headline(found: dict[str, Any], model: Model, source: str | None) -> str:
    def with_interval(key: str, form: Callable[[float], str]) -> str:
        ends = found["intervals"][key]
        return form(found[key]) + (f" ({form(ends[0])} to {form(ends[1])})" if ends else "")

    basis = found["basis"].replace(
        " rows", f" rows of {Path(source).name}" if source else " rows", 1
    )
    if not found["supported"]:
        return f"{basis}, the records cannot support a figure for the model."
    waits = f" The mean number of waits is {found['waits']:.2f}." if "waits" in found else ""
    parts = "spending, waiting and mistakes" if model.terms.wait_cost else "spending and mistakes"
    total = ""
    if found["error_cost_source"]:
        whose = " at cwcf's default error cost" * (found["error_cost_source"] == "default")
        amount = with_interval("total_cost", money)
        total = f" Its total cost, of {parts} together, is {amount} a case{whose}."
    sentences = [
        f"{basis}, the model is right {with_interval('accuracy', share)} of the time and spends"
        f" {money(found['spent'])} a case.{waits}{total} Brackets hold 95% intervals."
    ]
    for answer in map(str, model.goal.extra_answers):
        counts = [row[answer] for row in found["confusion"].values()]
        cases = sum(sum(row.values()) for row in found["confusion"].values())
        sentences.append(
            f"It answers \u201c{answer}\u201d for {share(sum(counts) / max(cases, 1))} of cases."
            " That counts as wrong in accuracy and as a miss in recall, and at its own error cost"
            " in the total."
        )
    return " ".join(sentences)


def _against(name: str, found: dict[str, Any]) -> str:
    """How the costs compare, and which classes the model finds less often."""
    rival = found["rivals"][name]
    cost = "" if rival["total_cost"] is None else f" ({money(rival['total_cost'])})"
    named = f"{'the ' * name.startswith('best')}{name}{cost}"
    if rival["verdict"] in OPENINGS:
        sentence = OPENINGS[rival["verdict"]].format(named)
    else:  # with no error cost, it is one on spending and one on mistakes
        spending, mistakes = rival["verdict"].split("; ")
        sentence = (
            f"Against {named}, it {spending} ({money(found['spent'])} against"
            f" {money(rival['spent'])}), with {mistakes} ({share(1 - found['accuracy'])} against"
            f" {share(1 - rival['accuracy'])})"
        )
    pairs = {label: (own, rival["classes"][label]) for label, own in found["classes"].items()}
    gaps = {
        label: theirs["recall"] - own["recall"]
        for label, (own, theirs) in pairs.items()
        if None not in (own["recall"], theirs["recall"]) and own["recall"] < theirs["recall"] - 1e-9
    }
    if gaps and name != NOTHING:  # which finds all of one class, and none of the rest
        worst = sorted(gaps, key=gaps.__getitem__, reverse=True)
        parts = [f"{label} ({_recalls(*pairs[label])})" for label in worst[:MOST_CLASSES]]
        parts += [f"{len(worst) - MOST_CLASSES} other classes"] * (len(worst) > MOST_CLASSES)
        link = "but" if rival["verdict"] == "the model costs less" else "and"
        sentence += f", {link} it misses more cases of {listed(parts)}"
    if name == COMPARED:
        sentence += (
            ". Your panel's results are read here by a trained ensemble of models, and not by the"
            " people who read them today, who may do better or worse"
        )
    return f"{sentence}."


def _recalls(own: dict[str, Any], theirs: dict[str, Any]) -> str:
    """A class's two recalls as counts, unless its rows are weighted."""
    recalls, rows = np.array([own["recall"], theirs["recall"]]), own["rows"]
    texts = [f"{recall * rows:,.0f} of {rows:,}" for recall in recalls]
    if not np.allclose(recalls * rows, (recalls * rows).round(), rtol=0):
        texts = list(map(share, recalls))
    return f"it finds {texts[0]}, against {texts[1]}"


def _limits(terms: Terms) -> list[str]:
    sentences = [f"No case may spend over {money(terms.budget)}."] * bool(terms.budget < np.inf)
    if terms.delayed and terms.wait_cost:
        sentences.append(f"A wait is counted at {money(terms.wait_cost)}.")
    if terms.delayed and terms.max_waits < np.inf:
        sentences.append(f"The waits of a case are capped at {terms.max_waits:g}.")
    return sentences
