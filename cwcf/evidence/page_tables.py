"""The tables of a model's page. `found` is the dict of `Evidence.to_dict()`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cwcf.core.terms import Terms
from cwcf.evidence.pages.tables import Cell, Table
from cwcf.files.pricing.stake_column import written
from cwcf.plans.wording import Wording

Row = list[Cell | str]
MOST_ROUNDS = 8
NO_FIGURE = "\u2013"
GAPS = {  # the title and the format of each difference between the model and a rival
    "difference": ("total cost, model minus rival", "{:+z,.2f}"),
    "spent_difference": ("spent, model minus rival", "{:+z,.2f}"),
    "accuracy_difference": ("accuracy, model minus rival", "{:+z.1%}"),
    "brier_difference": ("brier, model minus rival", "{:+z.4f}"),
}


def share(value: float | None) -> str:
    return NO_FIGURE if value is None else f"{value:.1%}"


def money(value: float) -> str:
    return f"{value:z,.2f}"


def signed(amount: float) -> str:
    return f"{amount:+z,.2f}"


def with_interval(
    value: float | None, interval: list[float] | None, form: Callable[[float], str]
) -> Cell:
    low, high = map(form, interval) if interval else ("", "")
    note = "" if low == high else f"{low} to {high}"
    return Cell(NO_FIGURE if value is None else form(value), note)


def labels(wording: Wording) -> dict[str, str]:
    """Maps each feature's name to its label for people."""
    return {str(name): wording.name(place) for place, name in enumerate(wording.schema.features)}


def comparison_table(found: dict[str, Any], wording: Wording) -> Table:
    totals = ["total_cost"] * bool(found["error_cost_source"])
    forms: dict[str, Callable[[float], str]] = {"accuracy": share, "brier": "{:.4f}".format}
    keys = [*totals, *(key for key in ("spent", "waits", *forms) if key in found)]
    first = 1 if totals else len(keys)  # how many of the means come before the differences
    apart = "spent_difference", "brier_difference" if "brier" in found else "accuracy_difference"
    gaps = {key: GAPS[key] for key in (["difference"] if totals else apart)}
    rows: list[Row] = []
    for name, own in ({"this model": found} | found["rivals"]).items():
        means: Row = [
            with_interval(own[key], own["intervals"][key], forms.get(key, money)) for key in keys
        ]
        if own is not found:
            signed = (
                with_interval(own[key], own[f"{key}_interval"], form.format)
                for key, (_, form) in gaps.items()
            )
            means[first:first] = [*signed, Cell(own["verdict"], style="prose" * (not totals))]
        elif found["rivals"]:
            means[first:first] = [""] * (len(gaps) + 1)
        kept = [
            with_interval(each["recall"], each["recall_interval"], share)
            for each in own["promises"]
        ]
        auc = with_interval(own["auc"], None, "{:.3f}".format)
        label = Cell(name, style="clear" * (own is found))
        rows.append([label, *means, auc, *kept])
    titles = [key.replace("_", " ") for key in keys]
    if found["rivals"]:
        titles[first:first] = [*(title for title, _ in gaps.values()), "verdict"]
    header = ["", *titles, "AUC"]
    header += [
        f"{promise['classes']} {'not missed' if promise['measure'] == 'recall' else 'agreed'}"
        for promise in found["promises"]
    ]
    caption = [
        "Means for one case, with 95% intervals over the cases; differences are paired by case.",
        "A dash is a figure that the records cannot support.",
    ]
    for name, own in found["rivals"].items():
        if name.endswith("panel"):
            bought = ", ".join(map(labels(wording).__getitem__, own["bought"])) or "nothing"
            caption.append(f"{name.capitalize()}: {bought}.")
    title = "Against the alternatives" if found["rivals"] else "The figures"
    return Table("comparison", title, " ".join(caption), header, rows)


def recall_table(found: dict[str, Any]) -> Table:
    everyone = {"this model": found} | found["rivals"]
    rows: list[Row] = []
    for label, figures in found["classes"].items():
        by_rival = (own["classes"][label] for own in everyone.values())
        cells = (with_interval(own["recall"], own["recall_interval"], share) for own in by_rival)
        rows.append([label, f"{figures['rows']:,}", *cells])
    caption = "Recall: the share of each class that is given that answer, with its 95% interval."
    return Table("recall", "Who finds each class", caption, ["class", "cases", *everyone], rows)


def confusion_table(found: dict[str, Any]) -> Table:
    rows: list[Row] = []
    for label, own in found["classes"].items():
        counts = found["confusion"][label]
        cells = [
            Cell(f"{count:,}", style="clear" * (each == label)) for each, count in counts.items()
        ]
        rows.append([label, *cells, with_interval(own["recall"], own["recall_interval"], share)])
    precisions = [
        share(found["classes"][answer]["precision"]) if answer in found["classes"] else ""
        for answer in counts
    ]
    rows.append(["precision", *precisions, ""])
    header = ["true class", *(f"answered {each}" for each in counts), "recall"]
    caption = (
        "Recall is the share of a class that is given that answer, with its 95% interval;"
        " precision, the share of an answer that is right."
    )
    return Table("confusion", "Where it goes wrong", caption, header, rows)


def error_cost_table(terms: Terms, wording: Wording, is_default: bool) -> Table:
    answers, cells = wording.answers, written(terms.error_costs, terms.stake, wording.schema)
    if len(cells) == 1:  # the loss has one amount
        [[cost]], what = cells, f"its loss ({type(terms.loss).__name__})"
        caption = f"A case costs this amount times {what}." + " It is cwcf's default." * is_default
        shown: Row = [cost if isinstance(cost, str) else f"{cost:,.6g}"]
        return Table("error_costs", "Error costs", caption, ["amount"], [shown])
    rows: list[Row] = [
        [str(label), *(cost if isinstance(cost, str) else f"{cost:,.6g}" for cost in costs)]
        for label, costs in zip(answers, cells, strict=False)
    ]
    caption = (
        "In the same money as the prices. Every total cost on this page is counted with these."
    )
    caption += " They are cwcf's default, since none were given." * is_default
    header = ["true class", *(f"answered {each}" for each in answers)]
    return Table("error-costs", "What each answer costs", caption, header, rows)


def price_table(terms: Terms, wording: Wording) -> Table:
    rows: list[Row] = []
    for place, price in enumerate(terms.prices):
        rules = [f"shares a fee of {fee:,.6g}" for fee in terms.fees[terms.members[place] > 0]]
        rules += ["delayed"] * (place in terms.delayed) + ["mandatory"] * (place in terms.mandatory)
        rules += ["billed even with no result"] * (place in terms.billed_if_unavailable)
        needs = (need[1:] for need in terms.requires if need[0] == place)
        rules += [f"only if {wording.requirement(*need)}" for need in needs]
        unit = wording.words(place).unit
        name = wording.name(place) + (unit and f" ({unit})")
        rows.append([name, money(price), Cell("; ".join(rules), style="prose")])
    return Table("prices", "The prices", "", ["feature", "price", "rules"], rows, kind="folded")


def sensitivity_table(scenarios: list[dict[str, Any]]) -> Table:
    header = ["the true error costs", *scenarios[0]["total_costs"]]
    caption = (
        "Total cost for one case if the error costs are really a third, or three times, of those"
        " stated, while the model and its rivals stay as they are. The least is in bold."
    )
    if scenarios[0]["remade"]:
        header += ["remade for them", "which would spend", "and change the answer of"]
        caption += " The last columns show the model remade for the true costs."
    rows: list[Row] = []
    for each in scenarios:
        totals = list(each["total_costs"].values())
        cells = [
            Cell(money(own), style="clear" * bool(np.isclose(own, min(totals)))) for own in totals
        ]
        rows.append([each["scenario"], *cells])
        if new := each["remade"]:
            rows[-1] += [money(new["total_cost"]), money(new["spent"]), share(new["changed"])]
    return Table("sensitivity", "If the error costs are off", caption, header, rows)


def paths_table(
    paths: list[dict[str, Any]], cases: int, classes: list[str], names: dict[str, str]
) -> Table:
    rows: list[Row] = []
    for path in paths:
        rounds = [" + ".join(map(names.__getitem__, own)) for own in path["rounds"][:MOST_ROUNDS]]
        rounds += ["…"] * (len(path["rounds"]) > MOST_ROUNDS)
        right = share(path["accuracy"]) if path["answer"] in classes else ""
        bought = Cell(" → ".join(rounds) or "nothing", style="prose")
        rows.append(
            [bought, path["answer"], share(path["rows"] / cases), money(path["spent"]), right]
        )
    covered = share(sum(path["rows"] for path in paths) / cases)
    caption = f"These cover {covered} of the cases. What is joined by + is ordered together."
    header = ["bought, in order", "answer", "cases", "spent", "right"]
    return Table("paths", "The commonest paths", caption, header, rows)
