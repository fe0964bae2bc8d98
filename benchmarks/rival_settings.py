"""Tries settings of DIME, GDFS or AACO: `python rival_settings.py METHOD DATASET [CHANGE ...]`.

Each CHANGE, such as `neighbours=50` or `sets=200,largest_set=8`, is made to the general settings
of the preset `standard`, without those that it has for one dataset. `none` changes nothing. A line
gives the return on the validation rows of a development seed. Test rows are not used.
"""

import sys
import time

import yaml

from cwcf.core.evaluator import replay
from cwcf.learners.methods import methods
from cwcf.learners.training.task import Run
from shared import PRESETS, SEED, load

if __name__ == "__main__":
    method, dataset, *changes = sys.argv[1:]
    task, _ = load(dataset)
    for change in changes or ["none"]:
        pairs = (pair.split("=") for pair in change.split(",") if pair != "none")
        changed = {name: yaml.safe_load(value) for name, value in pairs}
        settings, start = PRESETS["standard"]["settings"][method] | changed, time.process_time()
        policy = methods()[method].learn(task, settings, Run(seed=SEED)).plan(task.terms)
        found = replay(policy, task.terms, task.valid.x).metrics(task.valid.y, task.terms)
        print(
            f"{method} on {dataset}, {change}: return {100 - found['total_cost']:.1f}, spending"
            f" {found['spent']:.1f}, in {time.process_time() - start:.0f} s",
            flush=True,
        )
