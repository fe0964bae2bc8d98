"""What was not run, why, and the command that runs it."""

from collections import Counter

from cwcf.evidence.pages.tables import Cell, Table
from cwcf.research.report.claims import CLAIMS
from cwcf.research.report.comparisons import MEAN
from cwcf.research.report.results import Results


def command(preset: str, **lists: list[str]) -> str:
    keys = "".join(f" {key}=[{','.join(names)}]" for key, names in lists.items())
    return f"snakemake --cores 8 --config preset={preset}{keys}"


def larger_preset(results: Results) -> str:
    """Returns the preset to suggest for running what this run left out."""
    return "full" if results.summary["preset"] == "full" else "standard"


def methods_of_claims() -> dict[tuple[str, str], dict[str, None]]:
    """Maps each (dataset, study) to the methods that the claims need there, as an ordered set."""
    needed: dict[tuple[str, str], dict[str, None]] = {}
    for claim in CLAIMS:
        for comparison in claim.comparisons:
            if comparison.dataset != MEAN:
                place = comparison.dataset, claim.study
                needed.setdefault(place, {}).update(dict.fromkeys(comparison.methods))
    return needed


def gaps_of(results: Results, dataset: str) -> list[tuple[str, str, str]]:
    """Returns (what is missing, why, the command that runs it) for each gap in a dataset's runs."""
    entry, preset, found = results.datasets[dataset], results.summary["preset"], []
    if entry["absent"]:
        return [("everything", entry["absent"], command(preset, datasets=[dataset]))]
    needed = methods_of_claims()
    studies = [*entry["studies"], *(study for name, study in needed if name == dataset)]
    for study in dict.fromkeys(studies):
        scope = {"studies": [study], "datasets": [dataset]}
        jobs = [
            job
            for job in results.summary["not_run"]
            if (job["study"], job["dataset"]) == (study, dataset)
        ]
        planned = Counter(job["method"] for job in jobs)
        if planned:
            what = ", ".join(f"{method} ({count})" for method, count in planned.items())
            found.append((f"{study}: {what}", "Not trained yet.", command(preset, **scope)))
        left_out = [
            method
            for method in dict.fromkeys(
                [*needed.get((dataset, study), []), *results.methods_of(study)]
            )
            if method not in planned and not results.of(study, dataset, method)
            if not results.does_not_apply(study, dataset, method)
        ]
        if left_out:
            how = command(larger_preset(results), **scope, methods=["NAME"])
            found.append(
                (f"{study}: {', '.join(left_out)}", "Left out of this preset or config.", how)
            )
    return found


def table(results: Results) -> Table:
    gaps = [
        (results.title(name), *gap) for name in results.datasets for gap in gaps_of(results, name)
    ]
    if others := [
        *dict.fromkeys(name for name, _ in methods_of_claims() if name not in results.datasets)
    ]:
        titles, how = (
            ", ".join(map(results.title, others)),
            command(larger_preset(results), datasets=["NAME"]),
        )
        gaps.append(
            (
                titles,
                f"everything, on {', '.join(others)}",
                "Left out of this preset or config.",
                how,
            )
        )
    rows: list[list[Cell | str]] = [
        [title, *(Cell(text, style="prose") for text in texts)] for title, *texts in gaps
    ]
    caption = (
        "In parentheses are the jobs that are left. Give a command your own --configfile too, if"
        " you have one, and a listed name for NAME."
    )
    return Table(
        "not_run", "What was not run", caption, ["dataset", "what", "why", "how to run it"], rows
    )
