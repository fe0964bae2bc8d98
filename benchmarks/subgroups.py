"""The search for a neglected subgroup: its false alarms, its power, and what it finds on Heart.

python benchmarks/subgroups.py simulation|heart [METHOD]
"""

import sys

import numpy as np

import cwcf
from cwcf.core.arrays import Array
from cwcf.evidence.subgroups.columns import Subgroups
from cwcf.evidence.subgroups.search import neglected_subgroups

TABLES, MISSED = 200, 0.15
LEVELS = [2] * 6 + [3, 4, 5, 10]  # of each column
RECORDS = {  # people, rows for each, and the spread of the log weights
    "300 rows": (300, 1, 0),
    "3,000 rows": (3000, 1, 0),
    "1,000 rows with uneven weights": (1000, 1, 1),
    "500 people with 4 visits": (500, 4, 0),
}


def search(
    random: np.random.Generator, people: int, visits: int, spread: float, ratio: float
) -> list[str]:
    """The columns that are named, if one half of column 0 is missed `ratio` times as often."""
    person = np.arange(people).repeat(visits)
    codes = [random.integers(levels, size=people)[person] for levels in LEVELS]
    columns = {
        str(place): Subgroups(own, *[list(map(str, range(LEVELS[place])))] * 2)
        for place, own in enumerate(codes)
    }
    # A person's visits are mostly missed together.
    luck: Array = np.where(
        random.random(len(person)) < 0.8, random.random(people)[person], random.random(len(person))
    )
    missed = luck < MISSED * np.where(codes[0], ratio, 1)
    y, weights = random.integers(2, size=people)[person], random.lognormal(0, spread, len(person))
    return [
        own["column"]
        for own in neglected_subgroups(columns, y, missed, weights, person, ["a", "b"])
    ]


def simulation() -> None:
    random = np.random.default_rng(0)
    for name, records in RECORDS.items():
        alarms = sum(bool(search(random, *records, ratio=1)) for _ in range(TABLES))
        found = sum("0" in search(random, *records, ratio=3) for _ in range(TABLES // 4))
        print(
            f"{name}: {alarms} false alarms in {TABLES};"
            f" a threefold gap is found in {found} of {TABLES // 4}"
        )


def on_heart(method: str = "auto") -> None:
    from cwcf.files.pricing.price_list import PriceList
    from heart import DATASET, TERMS, X, Y

    prices = PriceList(TERMS.prices, TERMS.members, TERMS.fees).as_table(DATASET.features)
    reading = {"categorical": list(DATASET.levels), "blanks": "unavailable"}
    labels = np.array(DATASET.classes)[Y]
    model = cwcf.CostAwareClassifier(prices, 1000, method=method, **reading).fit(X, labels).model_
    found = cwcf.cross_validate(model, X, labels, rivals=False, by="sex").to_dict()
    recalls = {sex: own["classes"]["disease"]["recall"] for sex, own in found["by"]["sex"].items()}
    print(f"{model.method}: sensitivity {recalls['0']:.0%} in women, {recalls['1']:.0%} in men")
    for own in found["neglected"]:
        print(
            f"{own['description']}, {own['class']}: recall {own['recall']:.0%} of {own['rows']},"
            f" against {own['recall_elsewhere']:.0%} elsewhere (p = {own['p_value']:.2g})"
        )


if __name__ == "__main__":
    {"simulation": simulation, "heart": on_heart}[sys.argv[1]](*sys.argv[2:])
