"""The heuristics of the protocol and of the panel."""

from benchmarks.heuristics import Heuristic, tables

CASES = [
    *tables("attrition chess contraceptive hmda hpc hypercube phoneme ring telco wdbc", 300),
    *tables("chess clusters hpc penbased phoneme products ring switch telco", 2000),
]
OF_THE_PROTOCOL = {
    "rollouts": {"protocol.search.ALLOWANCE": 0},
    "pairs of tests": {"protocol.rollouts.PAIRS_FROM": 1e99},
    "the runner-up is improved too": {"protocol.rollouts.RUNNER_UP": 1},
    "prices are padded in the greedy ranking": {"protocol.greedy.PADDING": 1e-6},
}
OF_THE_PANEL = {
    "selection goes on past a miss": {"panel.search.PATIENCE": 1},
    "a shortlist is refitted": {"panel.search.SHORTLIST": 1},
}

HEURISTICS = [
    Heuristic(f"{method}: {name}", method, CASES, off)
    for method, own in [("protocol", OF_THE_PROTOCOL), ("panel", OF_THE_PANEL)]
    for name, off in own.items()
]
