"""Builds a folder with the report, its tables and its figures, from a summary of runs."""

from dataclasses import replace
from pathlib import Path

from cwcf.evidence.pages.style import Figure, styled
from cwcf.evidence.pages.tables import Table
from cwcf.evidence.pages.templating import render
from cwcf.files.atomic import atomic, write_text
from cwcf.research.records import Summary
from cwcf.research.report import (
    against_published,
    chapter_3,
    chapter_4,
    chapter_5,
    hindsight,
    not_run,
    open_work,
    opening,
    own,
    poster,
    provenance,
    revisions,
    shared,
    sweeps,
    verdicts,
)
from cwcf.research.report.claims import CLAIMS
from cwcf.research.report.glossary import glossary_table
from cwcf.research.report.parts import Section
from cwcf.research.report.results import Results


def sections(results: Results) -> list[Section]:
    """The page's sections, for the studies that were selected."""
    studies = {study for about in results.datasets.values() for study in about["studies"]}
    chapters = [
        (chapter_3.section, "costly"),
        (chapter_4.section, "missing"),
        (chapter_5.section, "costly"),
        (poster.section, "tradeoff"),
        (sweeps.budget_section, "budget"),
        (sweeps.holes_section, "holes"),
        (shared.section, "shared"),
    ]

    def labelled(section: Section, study: str | None) -> Section:
        items = [revisions.labelled(item, results, study) for item in section.items]
        return replace(section, items=items)

    found = [labelled(section(results), study) for section, study in chapters if study in studies]
    if studies & {"costly", "transfer"}:
        found.append(labelled(open_work.section(results), None))
    if studies & {"costly", "tradeoff"}:
        found.append(labelled(own.section(results), None))
    return [*found, provenance.section(results)]


def write_items(items: list[Table | Figure], folder: Path) -> None:
    """Writes each table and figure in all its formats, and deletes those of earlier runs."""
    files: dict[str, bytes] = {}
    for item in items:
        if isinstance(item, Figure) and item.canvas:
            files |= {
                f"figures/{item.name}.svg": item.svg,
                f"figures/{item.name}.pdf": item.render("pdf"),
            }
        elif isinstance(item, Table) and item.rows:
            texts = {"csv": item.csv(), "md": item.markdown(), "tex": item.latex()}
            files |= {f"tables/{item.name}.{form}": text.encode() for form, text in texts.items()}
    for name, content in files.items():
        with atomic(folder / name) as file:
            file.write(content)
    for kind in ("tables", "figures"):
        (folder / kind).mkdir(parents=True, exist_ok=True)
        for path in (folder / kind).iterdir():  # left by a wider selection
            if f"{kind}/{path.name}" not in files and path.suffix in (
                ".csv",
                ".md",
                ".tex",
                ".svg",
                ".pdf",
            ):
                path.unlink()


def build(summary: Summary, folder: Path) -> opening.Opening:
    """Writes report.html, runs.csv, timings.csv, tables/ and figures/ into `folder`.

    Returns the sentences that open the report, which sum up its findings.
    """
    results = Results(summary)
    judged = [verdicts.verdict(results, claim) for claim in CLAIMS]
    findings = opening.Opening(opening.overview(results, judged), opening.details(results, judged))
    absent = not_run.table(results)
    with styled():
        parts = sections(results)
        picture, grids = against_published.figure(results), verdicts.grids(results, judged)
        claims = [hindsight.table(), verdicts.verdicts_table(judged)]
        if any(row.before for row in judged):
            claims.insert(0, verdicts.confirmed_table(results, judged))
        claims += [revisions.labelled(row.evidence, results, row.claim.study) for row in judged]
        write_items(
            [picture, *grids, *claims, absent, *(item for part in parts for item in part.items)],
            folder,
        )
    write_text(folder / "runs.csv", results.runs_table().to_csv(index=False, lineterminator="\n"))
    write_text(
        folder / "timings.csv", results.timings_table().to_csv(index=False, lineterminator="\n")
    )
    page = render(
        "cwcf.research.report",
        "report.html",
        summary=summary,
        subject=results.title(summary["target"]) if summary["target"] else None,
        findings=findings,
        picture=picture,
        grids=grids,
        absent=absent,
        command=not_run.command(not_run.larger_preset(results)),
        glossary=glossary_table(),
        claims=claims,
        gaps=provenance.gaps(results),
        has_older=bool(revisions.notes(results)),
        sections=parts,
    )
    write_text(folder / "report.html", page)
    return findings
