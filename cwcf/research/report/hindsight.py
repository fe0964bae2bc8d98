"""What we changed after results on the reporting seeds had been seen.

Such a change can flatter a claim, even where it moves towards the paper's own settings.
"""

from cwcf.evidence.pages.tables import Cell, Table

# What changed, and what it did to the verdicts.
CHANGES = [
    (
        "RFE ranks features scaled to [0, 1], as the thesis does (rfe_mlp_unit). It ranked z-scores"
        " before (rfe_mlp).",
        "3a on Beans, and 3f on Pen Digits and Beans, held only with this change. The"
        " confirmatory run has it too, so it does not test the choice. Chapter 3's tables have both"
        " methods.",
    ),
    (
        "RFE has one subset size for all of a dataset's seeds, as in the thesis. Before, each seed"
        " chose its own.",
        "3a and 3f on Beans hold only with this change. The confirmatory run has it too, and with a"
        " size for each seed neither difference would be clear there.",
    ),
    (
        "The transformer agent has no discount (transformer_dqn_undiscounted). It had 0.95 before"
        " (transformer_dqn). On Pen Digits and Beans its training went from 8,000 steps to the"
        " thesis's 50,000.",
        "5a, 5b and 5f on Pen Digits, and 5d, held only with this change. The DQN keeps a discount"
        " of 0.8, so these comparisons mix the network with the discount.",
    ),
    (
        "The poster's agent starts as its authors' does on the large datasets. On the small ones it"
        " keeps level_start, which is our addition.",
        "Pc holds only with level_start.",
    ),
    (
        "The rule for verdicts was changed twice. The one before withheld a verdict from any method"
        " that still seemed to improve, let no run with a departure contradict a claim, had no"
        ' verdict for "the same", corrected across datasets, used BCa at five seeds, and ranked the'
        " poster's methods by area.",
        "All verdicts. Where 5 or more seeds are newer than the rule, a remark gives their verdict"
        " alone. Those seeds are not newer than every change above.",
    ),
    (
        "3d was split into 3d and 3e, which go by the mean over datasets. 3e and 4a have a cell for"
        " each step. Chapter 4 goes by the mean over all numbers of holes. 3f, 3g, 4e and 5c to 5f"
        " were added, and 4e later gained the Batch transformer.",
        "The claims that are named.",
    ),
    (
        "Calling a figure higher or lower than the published one allows for our own interval.",
        "No verdict. Fewer figures of the thesis's tables count as higher or lower.",
    ),
    (
        "Our own methods were developed further after their figures on these seeds had been seen."
        " auto's rule for dropping lookahead was changed after it had dropped it on cube_nm.",
        "No verdict. Our own methods' figures.",
    ),
    (
        "DIME trains three times as long on cube_nm, after its first seed there had been seen.",
        "No verdict. DIME's figure there, which rises by tens of points.",
    ),
    (
        "A blood pressure or cholesterol of 0 in Long Beach is read as missing.",
        "The study transfer in Long Beach, which was run again.",
    ),
]


def table() -> Table:
    rows: list[list[Cell | str]] = [[Cell(text, style="prose") for text in row] for row in CHANGES]
    title = "What we changed after seeing results"
    caption = (
        "The effects are those on the exploratory runs that we published, under the standard"
        " preset. No verdict that is marked confirmed rests on those runs."
    )
    return Table("hindsight", title, caption, ["change", "what it bears on"], rows)
