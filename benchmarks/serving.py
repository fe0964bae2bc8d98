"""Using a saved model, beside an earlier checkout: `python serving.py PATH_OF_THAT_CHECKOUT`.

The earlier code fits the model, and both versions then load that one file.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

TABLE = """
import sys, time, numpy as np, cwcf
from sklearn.datasets import make_classification
x, y = make_classification(1_000_000, 16, n_informative=6, n_classes=4, class_sep=2, random_state=0)
"""
FIT = 'cwcf.CostAwareClassifier(effort=0.15).fit(x[:5000], y[:5000]).save("m.cwcf")'
ASK = """
model, times = cwcf.load("m.cwcf"), []
for row in x[:300]:
    case = model.new_case()
    while True:
        start, name = time.process_time(), case.ask()
        times.append(time.process_time() - start)
        if name is None:
            break
        case.tell(name, row[name])
print(1000 * np.mean(times))
"""
ACQUIRE = """
model, start = cwcf.load("m.cwcf"), time.process_time()
model.acquire(x)
print(time.process_time() - start)
"""
ONE_CASE = """
import sys
sys.modules.update(dict.fromkeys(["torch", "sklearn", "pandas", "scipy"]))
import cwcf
case = cwcf.Model.load("m.cwcf").new_case()
while (name := case.ask()) is not None:
    case.tell(name, 0.5)
case.label
"""
USED = "\nimport time; print(time.process_time())"
PEAK = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"


def run(checkout: Path, program: str, folder: str) -> float:
    environment = os.environ | {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled already
    said = subprocess.check_output([sys.executable, "-c", program], cwd=folder, env=environment)
    return float(said or 0)


if __name__ == "__main__":
    then, now = Path(sys.argv[1]).resolve(), Path(__file__).resolve().parent.parent
    with tempfile.TemporaryDirectory() as folder:
        run(then, TABLE + FIT, folder)
        bare, case = (
            min(run(now, each + USED, folder) for _ in range(7))
            for each in ("import numpy", ONE_CASE)
        )
        peak = run(now, ONE_CASE + PEAK, folder) / 1024
        print(f"A case from a cold start: {case / bare:.2f} times `import numpy`; {peak:.0f} MB")
        for title, program in [("One question, ms", ASK), ("A million rows, s", ACQUIRE)]:
            old, new = (run(each, TABLE + program, folder) for each in (then, now))
            print(f"{title}: {new:.3g} against {old:.3g}, a ratio of {new / old:.2f}", flush=True)
        run(now, TABLE + FIT.replace("effort=0.15", "method='protocol'"), folder)
        print(f"A million rows through a protocol, s: {run(now, TABLE + ACQUIRE, folder):.3g}")
