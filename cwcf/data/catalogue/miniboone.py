"""MiniBooNE: electron neutrinos (signal) against muon neutrinos."""

from pathlib import Path

import numpy as np

from cwcf.data.rows import Dataset
from cwcf.data.source import UCI, File, Source

EVENTS = File(
    "MiniBooNE_PID.txt",
    UCI + "199/miniboone+particle+identification.zip",
    "577ab8bcb612199a0386cef1725058295df9a18b778a003a6a4349bbd51abd48",
    "MiniBooNE_PID.txt",
    "af4573ca81797ca1c5bfc623f0fdf26ed07e626e2717c322224f96e8795f8752",
)
CREDIT = "Roe 2005, UCI, doi:10.24432/C5QC87, CC BY 4.0."
SOURCES = {
    "miniboone": Source(
        "MiniBooNE",
        CREDIT,
        (129_592, 50, 2),
        "miniboone",
        (EVENTS,),
        (45_000, 19_000, 65_000),
        revision=1,
    )
}


def read(name: str, files: list[Path]) -> Dataset:
    with files[0].open() as file:
        signal, background = map(int, file.readline().split())
        x = np.loadtxt(file, dtype=np.float32)
    y = np.repeat([1, 0], [signal, background])
    # 468 events are -999 throughout. Four more reach 1.6e7 in feature 20, whose other values lie
    # within 8 of zero, and would flatten it under any linear scaling.
    sound = (x != -999).any(1) & (np.abs(x[:, 19]) < 8)
    features = [f"f{number}" for number in range(1, x.shape[1] + 1)]
    return Dataset(x[sound], y[sound], features, ["background", "signal"])
