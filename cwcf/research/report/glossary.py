"""The words and abbreviations that the report uses without explaining them in place."""

from cwcf.data.catalogue import heart, thyroid
from cwcf.evidence.pages.tables import Cell, Table

WORDS = {
    "return": "The thesis's score: 200 x accuracy - 100 - 3 x features. Higher is better.",
    "total cost": "The mean of what a row's features cost plus what its mistake costs. Lower is"
    f" better. The error costs are ours: {heart.ERROR_COST:,} on Heart, and on Thyroid up to"
    f" {thyroid.ERROR_COSTS.max():,.0f}, for an overt case called normal.",
    "BCa": "The bias-corrected and accelerated bootstrap, which gives the intervals.",
    "Holm": "A correction of p-values for making several comparisons at once.",
    "DQN": "Deep Q-network: an agent that learns the worth of each purchase and each answer.",
    "RFE + MLP": "Recursive feature elimination picks one set of features for all rows, and a"
    " multi-layer perceptron (a plain neural network) classifies.",
    "HPC": "The poster's high-performance classifier, which its agent may call at the price of"
    " all the features that are left.",
    "MICE": "Multiple imputation by chained equations: holes are filled from the other features.",
    "MCAR, MAR, MNAR": "Missing completely at random; at random, given what is seen; and not at"
    " random, where a value's own size decides.",
    "Forest, 2 classes": "The forest cover types 1 to 3 against 4 to 7.",
}


def glossary_table() -> Table:
    rows: list[list[Cell | str]] = [
        [word, Cell(meaning, style="prose")] for word, meaning in WORDS.items()
    ]
    return Table("glossary", "Words and abbreviations", "", ["word", "meaning"], rows, "folded")
