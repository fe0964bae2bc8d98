"""All that the workflow takes from Snakemake beyond its documentation.

None of it has a documented substitute. tests/pipeline/test_snakemake_internals.py checks each
function, so that an upgrade which breaks one says which.
"""

from snakemake.workflow import Workflow


def uses_conda(workflow: Workflow) -> bool:
    return any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)


def is_forced(workflow: Workflow) -> bool:
    """Whether --forceall or --forcerun asks for finished jobs again."""
    settings = workflow.dag_settings
    return bool(settings and (settings.forceall or settings.forcerun))


def runs_jobs(workflow: Workflow) -> bool:
    """False in a dry run, and under --report, --dag and their like. Not known while parsing."""
    return workflow.executor_plugin is not None and not workflow.dryrun


def is_dry_run(workflow: Workflow) -> bool:
    return workflow.dryrun


def on_cluster(workflow: Workflow) -> bool:
    """Whether this process submits jobs, or is itself a submitted one. Not known while parsing."""
    return not workflow.local_exec or workflow.remote_exec


def gpu_limit(workflow: Workflow) -> int | None:
    """The N of `--resources gpu=N`, if given."""
    given = workflow.global_resources.get("gpu")
    return None if given is None else given.value


def limit_local_jobs(workflow: Workflow, cores: int, gpu_jobs: int) -> None:
    """Replaces the limits of the command line. Call it in `onstart`."""
    workflow.register_resource("gpu", gpu_jobs)
    # The scheduler subtracts a starting job's share only from the resources listed here, though it
    # gives back every share. Without `--resources gpu=N`, the limit would grow with each job.
    workflow.scheduler.global_resources["gpu"] = gpu_jobs
    workflow.register_resource("_cores", cores)
    # With its limit on submissions, which is for clusters, Snakemake 9.27 gains a timer thread
    # for every finished job, and after some hundreds they take a whole core.
    workflow.scheduler.job_rate_limiter = None


def add_retries(workflow: Workflow, rule: str, count: int) -> None:
    """Raises a rule's `retries`, which cannot be a function, above what the profile gives."""
    workflow.get_rule(rule).restart_times += count
