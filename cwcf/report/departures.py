"""Where we depart from the two works, or fill a gap in them."""

from cwcf.report.tables import Cell, Table

DEPARTURES = [
    ("Thesis", "Splits are not stated: ours are stratified 60/20/20, drawn anew for each seed."),
    (
        "Thesis",
        "The scaling into [0, 1] is fitted on training rows alone, and other rows are clipped.",
    ),
    (
        "Thesis",
        (
            "Synthetic's parameters are not published: ours fit its description, with a best return"
            " of 94.68."
        ),
    ),
    ("Both", "MiniBooNE loses 468 events that are -999 throughout, and 4 with a wild feature 20."),
    ("Both", "The checkpoint that is tested is the best on validation rows."),
    ("Both", "Only the full preset has their network sizes, training lengths and seeds."),
    (
        "Chapter 3",
        (
            "Discount, batch and replay size are not stated: ours are 0.9, 32 and the last 3,000"
            " episodes."
        ),
    ),
    (
        "Chapter 3",
        "Episodes are played in batches of up to 250, ahead of their three updates each.",
    ),
    (
        "Chapter 3",
        (
            "The network's outputs are a tenth of the thesis's rewards. Short runs end at a higher"
            " rate."
        ),
    ),
    (
        "Chapter 3",
        "With repeats allowed, an episode must answer after F purchases. Each repeat is paid for.",
    ),
    (
        "Chapter 3",
        (
            "Softmax exploration has no stated temperature: ours falls from 100 to 10, as epsilon"
            " would."
        ),
    ),
    (
        "Chapter 3",
        (
            "RFE + MLP skips subsets whose price alone exceeds the best total cost, which cannot"
            " win. Its inputs are z-scored."
        ),
    ),
    (
        "Chapter 4",
        (
            "A row is summed up in a start token. Values are centred and stretched before their"
            " embedding."
        ),
    ),
    (
        "Chapter 4",
        (
            "Dropout acts on embeddings and residuals, not on attention weights. Batch hides 0 to"
            " F-1 features."
        ),
    ),
    (
        "Chapter 4",
        (
            "Batches are drawn with replacement, so Epoch gives a row new holes each time that it"
            " is drawn."
        ),
    ),
    (
        "Chapter 4",
        (
            "MICE uses ridge regressions with predictive mean matching; one network learns from all"
            " 5 imputations."
        ),
    ),
    (
        "Chapter 5",
        (
            "Its settings are not listed: full uses Table 4.1's, with no discount and 40 target"
            " refreshes."
        ),
    ),
    (
        "Chapter 5",
        (
            "Outside full, the measurement loss weighs 10 times the cross-entropy, where the thesis"
            " has 1."
        ),
    ),
    (
        "Poster",
        "The HPC is trained out of fold, and is boosted trees where an SVM would take hours.",
    ),
    (
        "Poster",
        (
            "Values are clipped to the training range, and z-scores to 8. Episodes are played"
            " whole, in batches."
        ),
    ),
    (
        "Poster",
        (
            "The output layer starts at 0, and pre-training also sets each purchase to the best"
            " answer's value less its price, or a wide table's agent would start by buying all."
        ),
    ),
    (
        "Poster",
        (
            "Outside full, a batch holds 500 to 2,000 transitions, not 50,000, and at most 16"
            " purchases of one episode. That is too small for MNIST and Forest, where the agent"
            " drifts towards buying everything: those curves understate the poster's method."
        ),
    ),
    (
        "Poster",
        (
            "Adapt-Gbrt's forest is judged out of bag, its trees see a sample of the rows, and"
            " p_full and its charge are chosen on validation rows."
        ),
    ),
    (
        "Poster",
        (
            "BudgetPrune is solved by a minimum cut, and also tries higher prices and wider splits,"
            " chosen on validation rows."
        ),
    ),
]


def departures_table() -> Table:
    rows: list[list[Cell | str]] = [[work, Cell(text, style="prose")] for work, text in DEPARTURES]
    return Table(
        "departures",
        "Departures from the two works",
        "And the gaps in them that we filled.",
        ["work", "what we do"],
        rows,
    )
