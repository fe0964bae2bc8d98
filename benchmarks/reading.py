"""How reading a table grows with its rows, and how soon one past a limit is refused.

Each figure is from a process of its own: CPU seconds, and the peak of its memory (Linux only).
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

ROWS = {"csv": 20_000, "parquet": 100_000, "xlsx": 2_000}  # and ten times as many


def peak_megabytes() -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def read(warm_up: str, path: str) -> dict[str, float]:
    """What a table adds to a process that has read a tiny one, and so has all its imports."""
    from cwcf.data.user_dataset import read_dataset

    warnings.simplefilter("ignore")
    read_dataset(warm_up, "outcome")
    before, start = peak_megabytes(), time.process_time()
    read_dataset(path, "outcome")
    return {"seconds": time.process_time() - start, "megabytes": peak_megabytes() - before}


def refuse(path: str) -> dict[str, float]:
    """All of `cwcf fit`, from the interpreter's start to the error."""
    from cwcf.cli import main

    assert main(["fit", path, "--target", "outcome", "-o", f"{path}.cwcf"]) == 2
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return {"seconds": usage.ru_utime + usage.ru_stime, "megabytes": peak_megabytes()}


def measure(*arguments: object) -> dict[str, float]:
    command = [sys.executable, __file__, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert arguments[0] == "read" or "the limit is" in done.stderr, done.stderr
    return json.loads(done.stdout)


def write_cases(path: Path, rows: int, **replaced: np.ndarray) -> Path:
    """Eighteen measurements with holes, a category and the class."""
    import pandas as pd

    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(50, 10, (rows, 18)).round(2)).add_prefix("test ")
    table = table.mask(random.random(table.shape) < 0.05).assign(
        pain=random.choice(["low", "mid", "high"], rows), outcome=random.choice(["a", "b"], rows)
    )
    writer = {".csv": "to_csv", ".parquet": "to_parquet", ".xlsx": "to_excel"}[path.suffix]
    getattr(table.assign(**replaced), writer)(path, index=False)
    return path


def write_zeros(path: Path, rows: int, columns: int) -> Path:
    with path.open("w") as file:
        file.write("".join(f"x{place}," for place in range(columns - 1)) + "outcome\n")
        file.writelines("0," * (columns - 1) + "a\n" for _ in range(rows))
    return path


def growth(folder: Path) -> None:
    print("| format | rows | seconds | MB | ten times the rows: time | memory |")
    print("|---" * 6 + "|")
    for kind, rows in ROWS.items():
        tiny = write_cases(folder / f"tiny.{kind}", 50)
        small, large = (
            measure("read", tiny, write_cases(folder / f"cases.{kind}", count))
            for count in (rows, 10 * rows)
        )
        ratios = " | ".join(f"{large[key] / small[key]:.1f}" for key in large)
        print(f"| {kind} | {10 * rows:,} | {large['seconds']:.2f} |", end=" ")
        print(f"{large['megabytes']:.0f} | {ratios} |")


def limits(folder: Path) -> None:
    names = np.char.add("case ", np.arange(200_000).astype(str))
    tables = {
        "20,000 columns, CSV": lambda: write_zeros(folder / "t.csv", 2_000, 20_000),
        "210 million cells, CSV": lambda: write_zeros(folder / "t.csv", 210_000, 1_000),
        "200,000 classes, CSV": lambda: write_cases(folder / "t.csv", 200_000, outcome=names),
        "200,000 categories, CSV": lambda: write_cases(folder / "t.csv", 200_000, pain=names),
        "200,000 categories, Parquet": lambda: write_cases(
            folder / "t.parquet", 200_000, pain=names
        ),
        "10,000 categories, xlsx": lambda: write_cases(
            folder / "t.xlsx", 10_000, pain=names[:10_000]
        ),
    }
    print("\n| past a limit | seconds to refuse | MB |\n|---|---|---|")
    for name, write in tables.items():
        used = measure("refuse", write())
        print(f"| {name} | {used['seconds']:.2f} | {used['megabytes']:.0f} |")


if __name__ == "__main__":
    if sys.argv[1:2] == ["read"]:
        print(json.dumps(read(*sys.argv[2:])))
    elif sys.argv[1:2] == ["refuse"]:
        print(json.dumps(refuse(sys.argv[2])))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            growth(Path(scratch))
            limits(Path(scratch))
