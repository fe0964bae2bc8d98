"""The summary that opens an evaluation, as text and on the page. `found` is `Evidence.to_dict()`.

It is for whoever decides whether to use the model: what is spent today, what would be spent, and
which cases are missed.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cwcf.evidence.comparisons import COMPARED
from cwcf.evidence.notes import AS_RECORDED
from cwcf.evidence.page_tables import money, share
from cwcf.evidence.rivals import EVERYTHING, NOTHING, PANEL
from cwcf.plans.wording import listed
from cwcf.runtime.model import Model

TOTAL_COST_IS = {  # by verdict; a rival's name follows
    "the model costs less": "clearly lower than that of",
    "the model costs more": "clearly higher than that of",
    "no clear difference": "not clearly different from that of",
    "the same": "the same as that of",
}
NO_VERDICT = {
    "it had too few rows": "Too few rows were given for a fair comparison with {}.",
    "the records cannot tell": "The records cannot support a comparison with {}.",
}
MOST_CLASSES, MOST_ANSWERS, MOST_SUBGROUPS = 3, 3, 4  # in one paragraph; the tables have the rest
MOST_COLUMNS = 10
UNPAID = "A test that a row lacks is not read, by the model or by any rival."


class Paragraph(NamedTuple):
    sentences: list[str]
    points: Sequence[str] = ()  # a list below them

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


def opening(found: dict[str, Any], model: Model, source: str | None = None) -> dict[str, Paragraph]:
    """Returns the opening paragraphs by their headings. `source` is the file of the rows."""
    paragraphs = {"Spending": Paragraph(["The records cannot support a figure for the model."])}
    if found["supported"]:
        others = [name for name in found["rivals"] if name != found["today"]]
        paragraphs = {
            "Spending": Paragraph(spending(found)),
            "Mistakes": Paragraph(_mistakes(found, model), _fates(found, model)),
            "In all": Paragraph(_in_all(found, model)),
            "For whom it fails": _neglected(found["neglected"]),
            "The alternatives": Paragraph([], [_against(name, found) for name in others]),
        }
    if found["tests_lack"]:
        label = Paragraph([f"Every figure below is what to expect {AS_RECORDED}.", UNPAID])
        paragraphs = {"Missing tests": label} | paragraphs
    promises = [
        promise.describe(model.answers.tolist())
        + f" Here it missed {here['misses']:,} of {here['rows']:,} cases." * bool(here["rows"])
        for promise, here in zip(model.promises, found["promises"], strict=True)
    ]
    paragraphs["The promise"] = Paragraph(promises)
    paragraphs["The basis"] = Paragraph([*_basis(found, source), *_limits(model)])
    return {title: paragraph for title, paragraph in paragraphs.items() if any(paragraph)}


def _today(found: dict[str, Any]) -> dict[str, Any] | None:
    """Returns the figures of the rival that is the user's current practice, or None.

    It is None if there is no such rival, or if the records lack too many of its tests.
    """
    rival = found["rivals"].get(found["today"])
    return rival if rival and rival["supported"] else None


def _named(rival: str) -> str:
    return f"the {rival}" if rival == PANEL else rival


def _interval(ends: list[float] | None, form: Callable[[float], str] = money) -> str:
    if not ends or form(ends[0]) == form(ends[1]):
        return ""
    return f" (95% interval: {form(ends[0])} to {form(ends[1])})"


def _saving(difference: float, ends: list[float] | None) -> str:
    """Words the model's mean less a rival's as "saves 3.00 a case" or "costs 3.00 more a case"."""
    if money(difference) == money(0):
        return "saves nothing"
    if difference > 0:
        return f"costs {money(difference)} more a case{_interval(ends)}"
    return f"saves {money(-difference)} a case{_interval(ends and [-ends[1], -ends[0]])}"


def spending(found: dict[str, Any]) -> list[str]:
    """Returns sentences on what is spent today, what the model would spend, and the saving."""
    name, today, spent = found["today"], _today(found), money(found["spent"])
    waits = f"It waits for results {found.get('waits', 0):.2f} times a case on average"
    if today is None:
        own = f"This model spends {spent} a case on tests{_interval(found['intervals']['spent'])}."
        unknown = [NO_VERDICT["the records cannot tell"].format(name)] * bool(name)
        return [own, *[f"{waits}."] * ("waits" in found), *unknown]
    now = "Buying every test costs" if name == EVERYTHING else f"Today, {name} spends"
    saving = _saving(today["spent_difference"], today["spent_difference_interval"])
    if today["spent"] > 0 and saving.startswith("saves") and saving != "saves nothing":
        saving += f", or {-today['spent_difference'] / today['spent']:.0%} of that spending"
    sentences = [
        f"{now} {money(today['spent'])} a case{' on tests' * (name != EVERYTHING)}.",
        f"This model would spend {spent}, which {saving}.",
    ]
    if "waits" in found:
        sentences.append(f"{waits}, against {today['waits']:.2f} times for {name}.")
    return sentences


def _mistakes(found: dict[str, Any], model: Model) -> list[str]:
    name, today = found["today"], _today(found)
    right = f"{share(found['accuracy'])} of cases{_interval(found['intervals']['accuracy'], share)}"
    against = f", and {name} in {share(today['accuracy'])}" if today else ""
    sentences = [f"This model is right in {right}{against}."]
    if found.get("brier") is not None:
        interval = _interval(found["intervals"]["brier"], "{:.4f}".format)
        sentences.append(f"Its Brier score is {found['brier']:.4f}{interval}.")
    for answer in map(str, model.goal.extra_answers):
        given = sum(row[answer] for row in found["confusion"].values())
        cases = sum(sum(row.values()) for row in found["confusion"].values())
        if given:
            sentences.append(
                f"It answers “{answer}” for {share(given / cases)} of cases,"
                " which counts as wrong here, and at its own error cost in the total."
            )
    return sentences


def _fates(found: dict[str, Any], model: Model) -> list[str]:
    """Returns a sentence for each of the `MOST_CLASSES` classes that cost most to miss.

    It says how many of the class's cases the model finds, and what it answers for the others.
    Among classes that cost the same to miss, the one with the lower recall comes first.
    """
    urgency = {
        label: (-cost, own["recall"])
        for (label, own), cost in zip(
            found["classes"].items(), model.terms.loss.misses, strict=True
        )
        if own["recall"] is not None
    }
    return [
        _fate(label, found) for label in sorted(urgency, key=urgency.__getitem__)[:MOST_CLASSES]
    ]


def _fate(label: str, found: dict[str, Any]) -> str:
    """Says how many cases of one class the model finds, and what it answers for the others."""
    own, today = found["classes"][label], _today(found)
    rows, answers = own["rows"], own["answered"]
    theirs = today["classes"][label]["recall"] if today else None
    counts = rows * np.array([*answers.values(), theirs or 0])
    are_whole = np.allclose(counts, counts.round(), rtol=0)  # they are not if rows are weighted

    def some(part: float) -> str:
        return f"{part * rows:,.0f}" if are_whole else share(part)

    sentence = f"Of {rows:,} case{'s' * (rows != 1)} of {label}, it finds {some(own['recall'])}"
    if theirs is not None:
        sentence += f" ({found['today']} finds {some(theirs)})"
    wrong = sorted((key for key in answers if key != label), key=lambda key: -answers[key])
    parts = [f"{answer} for {some(answers[answer])}" for answer in wrong[:MOST_ANSWERS]]
    if rest := sum(answers[answer] for answer in wrong[MOST_ANSWERS:]):
        parts.append(f"something else for {some(rest)}")
    return f"{sentence}. It answers {listed(parts)}." if parts else f"{sentence}."


def _neglected(findings: list[dict[str, Any]]) -> Paragraph:
    """Returns a paragraph on the subgroups in which some class is missed significantly more often.

    Only the first of the `findings` for each column is named, so that no column crowds out the
    others.
    """
    strongest: dict[str, dict[str, Any]] = {}
    for finding in findings:
        strongest.setdefault(finding["column"], finding)
    points = [
        f"Where {own['description']}, it finds {share(own['recall'])} of the {own['rows']:,} cases"
        f" of {own['class']}, against {share(own['recall_elsewhere'])} of the other"
        f" {own['rows_elsewhere']:,}."
        for own in list(strongest.values())[:MOST_SUBGROUPS]
    ]
    if more := len(findings) - len(points):
        rest = list(strongest)[MOST_SUBGROUPS:]
        rest = rest[:MOST_COLUMNS] + ["other columns"] * (len(rest) > MOST_COLUMNS)
        by = f", also by {listed(rest)}" if rest else ""
        points.append(f"A table below has {more} more{by}.")
    return Paragraph(
        ["In some groups it clearly misses a class more often."] * bool(points), points
    )


def _in_all(found: dict[str, Any], model: Model) -> list[str]:
    name, today, sentences = found["today"], _today(found), []
    if found["error_cost_source"]:
        parts = "tests, waits and mistakes" if model.terms.wait_cost else "tests and mistakes"
        whose = " at cwcf's default error cost" * (found["error_cost_source"] == "default")
        sentences.append(
            f"Its total cost, of {parts} together{whose}, is {money(found['total_cost'])} a"
            f" case{_interval(found['intervals']['total_cost'])}."
        )
    if today is None:
        return sentences
    sentences.append(_against(name, found))
    if today["verdict"] in TOTAL_COST_IS and today["verdict"] != "the same":
        saving = _saving(today["difference"], today["difference_interval"])
        sentences.append(f"On these cases it {saving} in all.")
    if name == COMPARED:
        sentences.append(
            "Your panel's results are read here by a trained ensemble of models, and not by the"
            " people who read them today, who may do better or worse."
        )
    return sentences


def _against(name: str, found: dict[str, Any]) -> str:
    """Says how the model's cost compares with a rival's, and which classes it misses more."""
    rival, named = found["rivals"][name], _named(name)
    if (verdict := rival["verdict"]) in NO_VERDICT:
        return NO_VERDICT[verdict].format(named)
    if verdict in TOTAL_COST_IS:
        sentence = (
            f"Its total cost is {TOTAL_COST_IS[verdict]} {named} ({money(rival['total_cost'])} a"
            " case)"
        )
    else:  # with no error cost, there is one verdict on spending and one on mistakes
        on_spending, mistakes = verdict.split("; ")
        does = f"is wrong in {share(1 - rival['accuracy'])} of cases"
        if "brier" in rival:
            does = f"has a Brier score of {rival['brier']:.4f}"
        sentence = (
            f"Against {named}, which spends {money(rival['spent'])} a case and {does}, it"
            f" {on_spending}, with {mistakes}"
        )
    gaps = {
        label: theirs["recall"] - own
        for label, theirs in rival["classes"].items()
        if None not in (own := found["classes"][label]["recall"], theirs["recall"])
    }
    worse = sorted((label for label in gaps if gaps[label] > 1e-9), key=lambda label: -gaps[label])
    if worse and name != NOTHING:  # which finds all of one class, and none of the rest
        more = [f"{len(worse) - MOST_CLASSES} other classes"] * (len(worse) > MOST_CLASSES)
        link = "but" if verdict == "the model costs less" else "and"
        sentence += f", {link} here it misses more cases of {listed(worse[:MOST_CLASSES] + more)}"
    return f"{sentence}."


def _basis(found: dict[str, Any], source: str | None) -> list[str]:
    basis = found["basis"].replace(
        " rows", f" rows of {Path(source).name}" if source else " rows", 1
    )
    caution = "If the model was fitted on these cases, the figures flatter it."
    if found["refitted"]:
        caution = "Each case was judged by a refit that had not seen it."
    hint = "To set it against what you do today, give --compare (in Python, compare=)."
    return [f"{basis}.", caution, *[hint] * (found["today"] == EVERYTHING)]


def _limits(model: Model) -> list[str]:
    terms = model.terms
    sentences = [f"No case may spend over {money(terms.budget)}."] * bool(terms.budget < np.inf)
    if model.goal.mean_budget is not None:
        sentences.append(f"The model aims at a mean spending of {money(model.goal.mean_budget)}.")
    for feature, sign in terms.directions:
        towards = model.classes.tolist()[sign > 0]
        name = model.wording.name(feature)
        sentences.append(f"A higher {name} can move the answer only towards {towards}.")
    if terms.delayed and terms.wait_cost:
        sentences.append(f"A wait is counted at {money(terms.wait_cost)}.")
    if terms.delayed and terms.max_waits < np.inf:
        sentences.append(f"The waits of a case are capped at {terms.max_waits:g}.")
    return sentences
