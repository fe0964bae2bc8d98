import json
import os
import shlex
import sys
from pathlib import Path

BASE = Path(workflow.basedir).resolve()
sys.path.insert(0, str(BASE / "workflow_scripts"))
# In a checkout, the code that runs is the code beside this file, installed or not.
OWN_CODE = [str(BASE)] if (BASE / "cwcf").is_dir() else []
sys.path[:0] = OWN_CODE
SEARCH_PATH = os.pathsep.join([*OWN_CODE, *filter(None, [os.environ.get("PYTHONPATH")])])

from planning import failures, machine, workload
from planning.config import one_of
from planning.plan import SCRIPTS, Plan, digest

from cwcf import code
from cwcf.data.source import sources
from cwcf.errors import InputError


def or_stop(action, *arguments):
    """Bad input ends the run with one line, where Snakemake would wrap it in a traceback."""
    try:
        return action(*arguments)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        os._exit(2)


PLAN = or_stop(Plan, dict(config))
or_stop(PLAN.datasets)
FOLDER = str(PLAN.folder)
DATASETS = [*(sources() | PLAN.config["tables"])]
USES_CONDA = any(
    method.name == "CONDA" for method in workflow.deployment_settings.deployment_method
)
PYTHON = "python" if USES_CONDA else sys.executable
ENVIRONMENT = "gpu" if USES_CONDA and machine.gpus(check_torch=False) else "cpu"
# Not `script:`, whose jobs start slower and all rerun when the file is merely touched.
RUN = "{params.command} > {log:q} 2>&1"


wildcard_constraints:
    dataset="|".join(DATASETS),
    method=r"\w+",
    name=r"seed[^/]+",
    key="[0-9a-f]+",


def step_at(pattern):
    """A function from wildcards to the planned step with this output."""

    def find(wildcards):
        PLAN.trainings(wildcards.dataset)
        return PLAN.steps[f"{FOLDER}/{pattern.format(**wildcards)}"]

    return find


def inputs_of(pattern):
    # Dates mean nothing here: an input that changed has another name.
    return lambda wildcards: [ancient(path) for path in step_at(pattern)(wildcards).inputs.values()]


def command(script, **arguments):
    # In the command, because under conda Snakemake drops PYTHONPATH from the environment.
    variables = {"PYTHONPATH": SEARCH_PATH, **machine.KEEP_FREED_MEMORY}
    python = ["env", *map("=".join, variables.items()), PYTHON]
    return shlex.join([*python, str(SCRIPTS / f"{script}.py"), json.dumps(arguments)])


def command_of(script, pattern):
    return lambda wildcards: command(script, **step_at(pattern)(wildcards).everything)


def gpu_of(pattern):
    return lambda wildcards: int(step_at(pattern)(wildcards).arguments["gpu"])


def memory(wildcards):
    return workload.memory_mb(PLAN.shape(wildcards.dataset))


def minutes_of(pattern):
    def minutes(wildcards):
        step = step_at(pattern)(wildcards)
        return 10 + int(3 * workload.seconds(step.arguments["about"], step.shape) / 60)

    return minutes


def absent(target):
    """Tries the downloads, so that a dataset out of reach is left out and not a failure."""
    return {} if target else PLAN.out_of_reach(download=not workflow.dryrun)


def selected_runs(target):
    reachable = [name for name in PLAN.datasets(target) if name not in absent(target)]
    return [step.output for name in reachable for step in PLAN.trainings(name)]


def summary_of(target):
    """Its name changes with the selection and with the code and templates of the report."""
    folder = code.ROOT / "cwcf" / "report"
    templates = sorted([*folder.glob("templates/*"), *folder.glob("published/*")])
    key = digest(
        selected_runs(target),
        absent(target),
        PLAN.config,
        code.fingerprint(SCRIPTS / "report.py", SCRIPTS / "planning" / "summary.py"),
        [path.read_text("utf-8") for path in templates],
    )
    return str(PLAN.folder / (target or "") / "summary" / f"{key}.json")


def all_of(target):
    """Snakemake would not look behind a report that exists, so targets name its sources too."""
    page = str(PLAN.folder / (target or "") / "report.html")
    return lambda wildcards: [page, summary_of(target), *selected_runs(target)]


def summary_command(target):
    scope = {"config": PLAN.config, "target": target, "absent": absent(target)}
    return command("summarise", **scope, output=summary_of(target))


def report_command(target):
    return command("report", summary=summary_of(target), folder=str(PLAN.folder / (target or "")))


def unknown_target(wildcards):
    targets = [*DATASETS, "all", "report_only", "estimate"]
    return or_stop(one_of, wildcards.target, targets, "dataset or target")


def share_out_the_machine():
    """One command serves any machine: GPU jobs fill the GPUs, or all cores if there is none."""
    gpus = machine.gpus(check_torch=not USES_CONDA)
    seats = gpus * PLAN.config["jobs_per_gpu"]
    os.environ.update(CWCF_GPU_SEATS=",".join(seats))
    cores = min(workflow.cores, machine.cpus())
    workflow.register_resource("gpu", len(seats) or cores)
    workflow.register_resource("_cores", cores)
    # With its limit on submissions, which is for clusters, Snakemake 9.27 gains a timer thread
    # for every finished job, and after some hundreds they take a whole core.
    workflow.scheduler.job_rate_limiter = None
    where = f"{len(gpus)} GPU(s)" if gpus else "no GPU"
    print(f"Running on {cores} core(s) and {where}.", file=sys.stderr)


onstart:
    PLAN.lock = or_stop(machine.claim, PLAN.folder)
    for message in (PLAN.absent or {}).values():
        print(f"Left out: {message}", file=sys.stderr)
    if workflow.local_exec:
        share_out_the_machine()


onerror:
    print(failures.describe(log[0] if isinstance(log, list) else log), file=sys.stderr)
