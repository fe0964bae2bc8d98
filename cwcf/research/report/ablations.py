"""The DQN's ablations: on each dataset, and on the thesis's own measure, a mean over datasets."""

from cwcf import stats
from cwcf.pages.tables import Cell, Table
from cwcf.research.report import fidelity, parts
from cwcf.research.report.cells import ABSENT, ours, theirs
from cwcf.research.report.claims import ABLATIONS, THESIS, falling
from cwcf.research.report.results import Results, thesis_figures
from cwcf.research.statistics import holm, paired_p_value

ROWS = ["dqn", "dqn_ra", "dqn_aa", "dqn_su_aa", "dqn_su_ra_aa"]  # in Table 3.3's order
VARIATIONS = ["dqn_supervised", "dqn_softmax"]
PAIRS = {"3d": [("dqn", each) for each in ABLATIONS], "3e": falling(*ABLATIONS)}


def returns_table(results: Results, datasets: list[str], pooled: list[str]) -> Table:
    """Table 3.3, with a column for each of `datasets` and one for the mean over `pooled`."""
    rows: list[list[Cell | str]] = []
    has_star = False
    for method in ROWS + [each for each in VARIATIONS if results.of("costly", None, each)]:
        own = []
        for name in datasets:
            runs = results.of("costly", name, method)
            found = results.estimate("costly", name, method, results.headline(name))
            own.append(parts.starred(ours(found, "return"), runs))
            has_star |= bool(runs and fidelity.unfinished(runs))
        if pooled:
            own.append(ours(parts.mean_over(results, "costly", pooled, method, "return"), "return"))
        published = theirs(thesis_figures().get(("all", method, "return")), "return")
        rows.append([method, *(own or [ABSENT]), published])
    is_whole = len(pooled) == len(THESIS)
    header = [f"{results.title(name)}, ours" for name in datasets] or ["ours"]
    header += [f"mean of {'all six' if is_whole else len(pooled)}, ours"] * bool(pooled)
    caption = (
        f"{parts.INTERVALS}; {parts.count_of_runs(results, 'costly', ROWS)}. RA allows"
        " repeated purchases, AA answers while exploring, and SU updates only the action taken."
        " Supervised updates the action taken and all answers; softmax explores by the Q-values."
    )
    if has_star:
        caption += (
            " * marks fewer episodes than the thesis's, which widens the gap to a slow learner."
        )
    if not is_whole:
        caption += (
            " The published figure is a mean over six datasets and ours are not: compare only the"
            " order of the rows."
        )
    title = "Table 3.3: test return of the ablations"
    return Table(
        "table_3_3", title, caption, ["method", *header, "mean of all six, published"], rows
    )


def pooled_table(results: Results, pooled: list[str]) -> Table:
    """The paired differences of claims 3d and 3e, in the mean return over `pooled`."""
    means = {each: parts.means_by_seed(results, "costly", pooled, each, "return") for each in ROWS}
    rows: list[list[Cell | str]] = []
    for claim, pairs in PAIRS.items():
        leads = {
            f"{first} - {second}": [means[first][seed] - means[second][seed] for seed in seeds]
            for first, second in pairs
            if (seeds := sorted(means[first].keys() & means[second].keys()))
        }
        p_values = holm([paired_p_value(each) for each in leads.values()])
        for (pair, each), p_value in zip(leads.items(), p_values, strict=True):
            difference = ours(stats.bca(each), "return", signed=True)
            rows.append([claim, pair, difference, f"{p_value:.3f}" * (len(each) > 1)])
    caption = (
        "The thesis makes these claims of the mean return over its datasets; the grid asks more, as"
        f" it takes each alone. Here is the mean over {', '.join(map(results.title, pooled))}. By"
        " the thesis every difference is above 0. This table was added after the runs, and does"
        " not enter the grid."
    )
    title = "Claims 3d and 3e on the thesis's own measure"
    header = ["claim", "comparison", "difference", "p, after Holm"]
    return Table("ablations_pooled", title, caption, header, rows)


def tables(results: Results) -> list[Table]:
    datasets = results.datasets_with("costly", list(ABLATIONS))
    pooled = parts.poolable(results, datasets, THESIS)
    found = [returns_table(results, datasets, pooled)]
    return [*found, pooled_table(results, pooled)] if pooled else found
