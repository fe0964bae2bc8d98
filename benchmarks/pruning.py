"""BudgetPrune's time and memory on Forest, at one and at ten times the rows."""

import tracemalloc
from dataclasses import replace
from functools import partial

from cwcf.learners.training.task import Run
from cwcf.research.agents import budget_prune
from shared import load, seconds

if __name__ == "__main__":
    task, _ = load("forest")
    measured = []
    for rows in (2000, 20_000):
        own = replace(task, train=task.train[:rows], valid=task.valid[: rows // 4])
        settings = budget_prune.Settings(feature_shares=(0,), markups=(1,), held_out_rows=rows // 4)
        fit = partial(budget_prune.fit, own, settings, Run())
        time = seconds(fit)
        tracemalloc.start()
        fit()
        measured.append((time, tracemalloc.get_traced_memory()[1] / 1e6))
        tracemalloc.stop()
        print(f"{rows:,} rows and {rows // 4:,} held out: {time:.1f} s, {measured[-1][1]:.0f} MB")
    (time, memory), (more_time, more_memory) = measured
    print(
        f"Ten times the rows: {more_time / time:.1f} times the time, {more_memory / memory:.1f}"
        " times the memory"
    )
