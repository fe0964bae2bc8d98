"""Sizes that follow from a table's shape: the need for synthetic rows, and a network's training.

They are kept apart from the `lookahead` network so that planning a run needs no torch.
"""

WIDE = 100  # with more features than this, the network gets a shorter training
# Synthetic rows are made for a table of up to this many rows and values, and for any that is short.
TAUGHT_ROWS, TAUGHT_CELLS = 20_000, 2_000_000


def is_taught(rows: int, features: int) -> bool:
    """Whether a table is small enough to be enlarged with synthetic rows, labelled by an ensemble.

    A larger one has enough rows of its own: the ensemble would take long, and learn less than they
    hold.
    """
    return rows <= TAUGHT_ROWS and (rows * features <= TAUGHT_CELLS or rows <= 2000)


def usual_cycles(rows: int, features: int) -> float:
    """Returns the number of training cycles that lookahead gets at an effort of 1."""
    length = min(150, max(8, rows**0.5 - 7))
    if features > WIDE:  # prototypes rank the features, which leaves less to learn
        return min(30, length / 2)
    return length * min(4, max(0.2, features / 16)) ** 0.5


def share_as_candidate(rows: int, features: int) -> float:
    """Returns the share of its usual training that the `lookahead` network gets under `auto`.

    On a few thousand rows the rest would take minutes, and mostly copy the errors in the labels of
    its synthetic rows.
    """
    return min(1, max(20, rows / 85) / usual_cycles(rows, features))
