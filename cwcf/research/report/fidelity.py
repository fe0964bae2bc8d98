"""Finds where our runs' settings differ from those that the papers state."""

from fnmatch import fnmatch

from cwcf.research.records import RunRecord, Settings

Runs = list[RunRecord]

TABLE_4_1 = {"layers": 6, "heads": 4, "width": 128, "batch": 128, "dropout": 0.1, "rate": 6e-4}
THESIS_MLP = {"hidden": [400, 300]}
POSTER_AGENT = {"batch": 50_000, "fresh": 1000}  # from its authors' program
# The settings that the works state, by method. Chapter 5 lists no sizes, so chapter 4's stand in.
STATED: dict[str, Settings] = {
    "dqn*": THESIS_MLP | {"rate": 5e-3, "final_rate": 5e-7},
    "rfe_mlp*": THESIS_MLP,
    "all_features": THESIS_MLP,
    "mice_mlp_*": THESIS_MLP,
    "transformer_dqn*": {"q_weight": 1},
    "*transformer_*": TABLE_4_1,
    "retrace*": POSTER_AGENT,
    "linear_q": POSTER_AGENT,
    "plain_dqn": POSTER_AGENT,
    "adapt_gbrt": {"rounds": 100, "leaves": 8},
}
# The setting for an agent's length of training, the thesis's value, and its value on MiniBooNE.
LENGTHS = {"dqn*": ("episodes", 30_000, 200_000), "transformer_dqn*": ("steps", 50_000, 300_000)}

# Where the stated settings come from, for the report's text. The first pattern that matches a
# method is used.
SOURCES = {
    "transformer_dqn*": "the paper (with chapter 4's sizes, as chapter 5 lists none)",
    **dict.fromkeys(["retrace*", "linear_q", "plain_dqn"], "the authors' program"),
    "*": "the paper",
}
IN_WORDS = {"fresh": "transitions played for each update"}


def is_shorter(runs: Runs) -> bool:
    """Whether any run of the thesis's agents trained for less long than the thesis says."""
    return any(
        run["settings"][key] < (on_miniboone if run["dataset"] == "miniboone" else elsewhere)
        for run in runs
        for pattern, (key, elsewhere, on_miniboone) in LENGTHS.items()
        if fnmatch(run["method"], pattern)
    )


def departing(runs: Runs) -> str:
    """Returns a sentence that lists the settings in which `runs` differ from the paper's, or "".

    The runs are those of one method on one dataset.
    """
    method, found = runs[0]["method"], []
    for pattern, stated in STATED.items():
        for key, value in stated.items() if fnmatch(method, pattern) else []:
            if any(run["settings"][key] != value for run in runs):
                found.append(IN_WORDS.get(key, key))
    found += ["length of training"] * is_shorter(runs)
    # The poster's own splits leave up to 1% of the rows out.
    if any(sum(run["data"]["sizes"]) < 0.98 * run["data"]["rows"] for run in runs):
        found.append("number of rows")
    source = next(words for pattern, words in SOURCES.items() if fnmatch(method, pattern))
    return f"{method} departs from {source} in {', '.join(found)}." * bool(found)
