"""How long lookahead trains on a table. Apart from it, so that planning a run needs no torch."""

WIDE = 100  # features


def usual_cycles(rows: int, features: int) -> float:
    length = min(150, max(8, rows**0.5))
    if features > WIDE:  # prototypes rank the features, which leaves less to learn
        return min(30, length / 2)
    return length * min(4, max(0.2, features / 16)) ** 0.5
