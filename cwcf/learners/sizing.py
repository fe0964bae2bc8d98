"""How long lookahead trains on a table. It is separate so that planning a run needs no torch."""

WIDE = 100  # features
TAUGHT_ROWS, TAUGHT_CELLS = 20_000, 2_000_000


def is_taught(rows: int, features: int) -> bool:
    """Tells whether a table is small enough to get a teacher.

    A larger one has enough rows of its own: a teacher would take long, and learn less than they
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
    """Returns the share of its usual training that lookahead gets under `auto`.

    On a few thousand rows the rest would take minutes, and mostly copy the teacher's errors.
    """
    return min(1, max(20, rows / 85) / usual_cycles(rows, features))
