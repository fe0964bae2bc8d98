"""An insurer that can screen a claim cheaply or investigate it. A mistake costs by the amount."""

import numpy as np
import pandas as pd

PAST, NEW = 2000, 2000  # claims

PRICES = """\
feature,price
screen,2
investigation,40
"""

ERROR_COSTS = """\
truth,fraud,honest
fraud,0,amount
honest,0.6*amount,0
"""

COMMANDS = [
    "cwcf fit past.csv --target outcome --prices prices.csv --error-cost errors.csv"
    " --method protocol --max-leaves 4 -o claims.cwcf",
    "cwcf evaluate claims.cwcf new.csv --training past.csv --compare investigation",
    "cwcf export claims.cwcf -o claims.svg",
]


def files() -> dict[str, str]:
    claims = _claims(PAST + NEW)
    return {
        "past.csv": claims[:PAST].to_csv(index=False, lineterminator="\n"),
        "new.csv": claims[PAST:].to_csv(index=False, lineterminator="\n"),
        "prices.csv": PRICES,
        "errors.csv": ERROR_COSTS,
    }


def _claims(count: int) -> pd.DataFrame:
    """Draws claims. The screen is noisy, the investigation 99% right, the amount uninformative."""
    random = np.random.default_rng(0)
    fraud = random.random(count) < 0.25
    return pd.DataFrame(
        {
            "amount": np.exp(random.normal(4.5, 1.5, count)).round(),
            "screen": (1.5 * fraud + random.normal(size=count)).round(2),
            "investigation": np.where(fraud ^ (random.random(count) < 0.01), "suspect", "clear"),
            "outcome": np.where(fraud, "fraud", "honest"),
        }
    )
