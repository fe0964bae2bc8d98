# What a target asks for: its runs, its summary and its report, less the datasets out of reach.
import uuid
from functools import cache

from planning.config import one_of
from planning.identity import digest
from planning.published import Pairing
from planning.summary import summary_key

from cwcf.files.atomic import write_json

# A checkpoint whose output exists never runs again, so each run's attempt has a name of its own.
ATTEMPT = f"data/{{dataset}}/attempt.{uuid.uuid4().hex}.json"


def to_try(target, among=DATASETS):
    """The datasets whose download this run tries, and does without if it fails."""
    if target or not internals.runs_jobs(workflow):
        return []
    return [name for name, why in PLAN.optional_datasets.items() if why is None and name in among]


def attempts(target, among=DATASETS):
    return [f"{FOLDER}/{ATTEMPT.format(dataset=name)}" for name in to_try(target, among)]


def failed_attempts():
    """Why the latest attempt to fetch a dataset failed, by its name."""
    reasons = {
        name: json.loads(path.read_text())
        for name, reason in PLAN.optional_datasets.items()
        for path in (PLAN.folder / "data" / name).glob("attempt.*.json")
        if reason is None
    }
    return {name: reason for name, reason in reasons.items() if reason}


def absent(target, among=DATASETS):
    """Why each dataset is left out. Waits for the downloads; a dry run expects them to succeed."""
    if target:
        return {}
    for name in to_try(target, among):
        checkpoints.try_fetch.get(dataset=name)
    return PLAN.out_of_reach() | ({} if internals.is_dry_run(workflow) else failed_attempts())


@cache
def pairing():
    return or_stop(Pairing.of, PLAN)


def absent_from_comparison():
    return absent(None, among=pairing().datasets())


def runs_of(target, left_out):
    kept = [name for name in PLAN.datasets(target) if name not in left_out]
    return [step.output for name in kept for step in or_stop(PLAN.trainings, name)]


def selected_runs(target):
    return runs_of(target, absent(target))


def summary_of(target):
    key = summary_key(PLAN, selected_runs(target), absent(target))
    return str(PLAN.folder / (target or "") / "summary" / f"{key}.json")


def all_of(target):
    """Snakemake would not look behind a report that exists, so targets name its sources too."""
    page = str(PLAN.folder / (target or "") / "report.html")

    def at_once(wildcards):
        return [*attempts(target), *runs_of(target, {} if target else PLAN.optional_datasets)]

    return [lambda wildcards: [page, summary_of(target), *selected_runs(target)], at_once]


def config_file():
    """The checked config, for the jobs that plan: it is too long for a command line on Windows."""
    path = PLAN.folder / "logs" / f"config.{digest(PLAN.config)}.json"
    if internals.runs_jobs(workflow):
        write_json(path, PLAN.config)
    return str(path)


def summary_command(target):
    scope = {"config": config_file(), "target": target, "absent": absent(target)}
    return command("summarise", **scope, output=summary_of(target))


def report_command(target):
    return command("report", summary=summary_of(target), folder=str(PLAN.folder / (target or "")))


def unknown_target(wildcards):
    targets = [*DATASETS, "all", "report_only", "estimate", "compare"]
    return or_stop(one_of, wildcards.target, targets, "dataset or target")


def say_what_is_left_out():
    if "optional_datasets" in vars(PLAN):  # only a run of every dataset has looked
        for message in (PLAN.out_of_reach() | failed_attempts()).values():
            print(f"Left out: {message}", file=sys.stderr)
