# What a job asks of the machine or the cluster, and what happens as a run starts and ends.
import math
import shutil
from functools import cache

from planning import failures, machine, workload

from cwcf.learners.methods import methods

GPU_LIMIT = internals.gpu_limit(workflow)  # None for all of them
MOST_MINUTES = math.ceil(60 * PLAN.config["max_job_hours"])
listed_gpus = cache(machine.listed_gpus)


def memory(wildcards):
    return workload.memory_mb(PLAN.shape(wildcards.dataset))


def minutes_needed(step):
    return workload.minutes_to_request(step.about, step.shape)


def minutes_of(pattern):
    return lambda wildcards: min(MOST_MINUTES, minutes_needed(step_at(pattern, wildcards)))


def gpus_asked_for(wildcards):
    return int(methods()[wildcards.method].uses_gpu and GPU_LIMIT != 0)


def training_environment(wildcards):
    """A cluster's job has the GPU that it asks for, whatever the submitting machine has."""
    gpu = gpus_asked_for(wildcards) and (internals.on_cluster(workflow) or listed_gpus())
    return f"../envs/{'gpu' if gpu else 'cpu'}.yaml"


def usable_gpus():
    gpus = listed_gpus() if GPU_LIMIT != 0 else []
    # Under conda only the jobs have the torch that matters, and each falls back by itself.
    probed = [] if internals.uses_conda(workflow) else gpus
    faults = machine.gpu_faults(probed, command("probe_gpu"))
    for gpu, fault in faults.items():
        print(f"Note: GPU {gpu} is not used, as {fault}.", file=sys.stderr)
    return [gpu for gpu in gpus if gpu not in faults][:GPU_LIMIT]


def share_out_the_machine():
    """One command serves any machine: GPU jobs fill the GPUs, or all cores if there is none."""
    gpus, cores = usable_gpus(), min(workflow.cores, machine.cpus())
    slots = gpus * PLAN.config["jobs_per_gpu"]
    os.environ.update(CWCF_GPU_SLOTS=",".join(slots))
    if not gpus:  # so that no job tries one again
        os.environ.update(CUDA_VISIBLE_DEVICES="")
    internals.limit_local_jobs(workflow, cores, gpu_jobs=len(slots) or cores)
    where = f"{len(gpus)} GPU(s)" if gpus else "no GPU"
    print(f"Running on {cores} core(s) and {where}.", file=sys.stderr)


def allow_long_trainings():
    """A training that outlasts its time limit fails, and its retry goes on from the checkpoint."""
    left = [step for step in PLAN.steps.values() if "about" in step.arguments and not step.is_done]
    for name in {step.script for step in left}:
        longest = max(minutes_needed(step) for step in left if step.script == name)
        internals.add_retries(workflow, name, math.ceil(longest / MOST_MINUTES) - 1)


def clear_scratch():
    """A finished training leaves a copy of its record, in case it is retried."""
    for step in PLAN.steps.values():
        if "scratch" in step.arguments and step.is_done:
            shutil.rmtree(step.arguments["scratch"], ignore_errors=True)


onstart:
    PLAN.lock = or_stop(machine.claim, PLAN.folder)
    os.environ.update(machine.KEEP_FREED_MEMORY)
    if internals.on_cluster(workflow):
        allow_long_trainings()
    else:
        share_out_the_machine()


onsuccess:
    clear_scratch()
    say_what_is_left_out()


onerror:
    say_what_is_left_out()
    print(failures.describe(log[0] if isinstance(log, list) else log), file=sys.stderr)
