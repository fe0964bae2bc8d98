"""Forest cover types; `forest2` sets types 1 to 3 against 4 to 7."""

from pathlib import Path

import numpy as np

from cwcf.data.rows import Dataset
from cwcf.data.source import UCI, File, Source

DATA = File(
    "covtype.data.gz",
    UCI + "31/covertype.zip",
    "0a9371cef7c964b5475d6053cc3e0894a5aa6f65ad1ed3ecb01c45aa96217945",
    "covtype.data.gz",
)
CREDIT = (
    "Blackard 1998, UCI, doi:10.24432/C50K5N, CC BY 4.0. "
    "Copyright Jock A. Blackard and Colorado State University."
)
SOURCES = {
    name: Source(
        title,
        CREDIT,
        (581_012, 54, classes),
        "forest",
        (DATA,),
        (200_000, 81_000, 300_000),
        revision=1,
    )
    for name, title, classes in [("forest", "Forest", 7), ("forest2", "Forest, 2 classes", 2)]
}
FEATURES = [
    *["elevation", "aspect", "slope", "distance to water", "height above water"],
    *["distance to road", "shade at 9", "shade at 12", "shade at 15", "distance to fire"],
    *(f"wilderness {number}" for number in range(1, 5)),
    *(f"soil {number}" for number in range(1, 41)),
]


def read(name: str, files: list[Path]) -> Dataset:
    table = np.loadtxt(files[0], delimiter=",", dtype=np.int16)
    x, y = table[:, :-1], table[:, -1].astype(int) - 1
    if name == "forest2":
        return Dataset(x, (y >= 3).astype(int), FEATURES, ["types 1-3", "types 4-7"])
    return Dataset(x, y, FEATURES, [f"type {number}" for number in range(1, 8)])
