"""Print the jobs that are left, and how long they should take on this machine."""

import json
from collections import defaultdict
from pathlib import Path

from cwcf.research.records import Training
from planning import machine, workload
from planning.plan import Plan


def _kind_of(about: Training) -> tuple[str, str, str | None]:
    """Trainings of one kind on one dataset take about as long."""
    return about["study"], about["method"], about.get("side_run")


def main(config: str, cores: int) -> None:
    plan, speed = Plan.load(config), machine.slowness()
    absent = plan.out_of_reach()
    left: dict[tuple[str, str], list[float]] = defaultdict(list)
    for dataset in (name for name in plan.datasets() if name not in absent):
        steps = plan.trainings(dataset)
        done = {
            step.output: json.loads(Path(step.output).read_text()) for step in steps if step.is_done
        }
        measured = {_kind_of(run): run["seconds"] for run in done.values()}
        for step in (training for training in steps if training.output not in done):
            about = step.about
            guess = speed * workload.seconds(about, step.shape)
            left[about["study"], dataset].append(measured.get(_kind_of(about), guess))
    print(f"{'study':10}{'dataset':20}{'jobs left':>10}{'core-hours':>12}")
    for (study, dataset), seconds in sorted(left.items()):
        print(f"{study:10}{dataset:20}{len(seconds):10}{sum(seconds) / 3600:12.2f}")
    hours, cores = sum(map(sum, left.values())) / 3600, min(cores, machine.cpus())
    print(f"{'all':30}{sum(map(len, left.values())):10}{hours:12.2f}")
    print(
        f"About {hours / cores:.2f} hours on {cores} of this machine's cores, give or take a factor"
        " of two."
    )
    if machine.listed_gpus():
        print("That is without its GPU, on which the networks train many times faster.")
    if absent:
        print(f"Left out, being out of reach: {', '.join(absent)}.")
