# The plan, and how a rule finds its job's inputs and command in it.
import json
import os
import sys
from pathlib import Path

import yaml

BASE = Path(workflow.basedir).resolve()
# In a checkout, the code that runs is the code beside this file, installed or not.
OWN_CODE = [str(BASE)] if (BASE / "cwcf").is_dir() else []
sys.path[:0] = [*OWN_CODE, str(BASE / "workflow_scripts")]

from planning import format_1, snakemake_internals as internals
from planning.config import in_order_of
from planning.plan import Plan

from cwcf.data.source import sources
from cwcf.errors import InputError


def or_stop(action, *arguments):
    """Bad input ends the run with one line, where Snakemake would wrap it in a traceback."""
    try:
        return action(*arguments)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        os._exit(2)


DEFAULTS = yaml.safe_load((BASE / "config.yaml").read_text())
PLAN = or_stop(Plan, in_order_of(DEFAULTS, dict(config)))
or_stop(PLAN.datasets)
if migrated := or_stop(format_1.migrate, PLAN):
    print(f"Note: {migrated} results of cwcf 0.1.0 are now in today's format.", file=sys.stderr)
FOLDER = str(PLAN.folder)
DATASETS = [*(sources() | PLAN.config["tables"])]
PYTHON = "python" if internals.uses_conda(workflow) else sys.executable
# Not `script:`, whose jobs start slower and all rerun when the file is merely touched.
RUN = "{params.command:q} > {log:q} 2>&1"


wildcard_constraints:
    dataset="|".join(DATASETS),
    method=r"\w+",
    name=r"seed[^/]+",
    key="[0-9a-f]+",


def step_at(pattern, wildcards):
    """The planned step with this output."""
    or_stop(PLAN.trainings, wildcards.dataset)
    return PLAN.steps[str(PLAN.folder / pattern.format(**wildcards))]


def as_inputs(paths, step):
    """Dates mean nothing to a finished step: an input that changed has another name."""
    # An unfinished one must not have ancient inputs. If one is being written as Snakemake plans
    # again after a checkpoint, it drops all the jobs that follow, and reports success.
    return [ancient(path) for path in paths] if step.is_done else paths


def fetched_files(wildcards):
    return as_inputs([f"{FOLDER}/{FILES.format(**wildcards)}"], step_at(DATASET, wildcards))


def inputs_of(pattern):
    def inputs(wildcards):
        step = step_at(pattern, wildcards)
        # Snakemake repeats a finished job in any run that makes one of its inputs anew.
        lost = not all(made.is_done for made in step.inputs.values())
        if step.is_done and lost and not internals.is_forced(workflow):
            return []
        return as_inputs([made.output for made in step.inputs.values()], step)

    return inputs


def command(script, **arguments):
    return [PYTHON, str(BASE / "workflow_scripts" / "job.py"), script, json.dumps(arguments)]


def command_of(pattern):
    def words(wildcards):
        step = step_at(pattern, wildcards)
        return command(step.script, **step.script_arguments)

    return words


def training_command_of(pattern):
    def words(wildcards, resources):
        step, gpu = step_at(pattern, wildcards), bool(gpus_asked_for(wildcards))
        return command(step.script, **step.script_arguments, gpu=gpu, attempt=resources.attempt)

    return words
