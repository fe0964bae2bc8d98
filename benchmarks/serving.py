"""Using a saved model: a question, a batch, and one case from a cold start."""

import os
import subprocess
import sys
import tempfile

TABLE = """
import sys, time, numpy as np, cwcf
from sklearn.datasets import make_classification
x, y = make_classification(100_000, 16, n_informative=6, n_classes=4, class_sep=2, random_state=0)
"""
FIT = 'cwcf.CostAwareClassifier(effort=0.15, method="{}").fit(x[:5000], y[:5000]).save("m.cwcf")'
USE = """
model, times = cwcf.load("m.cwcf"), []
for row in x[:300]:
    case = model.new_case()
    while True:
        start, name = time.process_time(), case.ask()
        times.append(time.process_time() - start)
        if name is None:
            break
        case.tell(name, row[name])
start = time.process_time()
model.acquire(x)
print(1000 * np.mean(times), time.process_time() - start)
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


def run(program: str, folder: str) -> list[float]:
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled already
    said = subprocess.check_output([sys.executable, "-c", program], cwd=folder, env=environment)
    return [float(figure) for figure in said.split()]


if __name__ == "__main__":
    for method in ("protocol", "mixture", "cascade", "lookahead"):
        with tempfile.TemporaryDirectory() as folder:
            run(TABLE + FIT.format(method), folder)
            question, batch = run(TABLE + USE, folder)
            bare, case = (
                min(run(program + USED, folder)[0] for _ in range(5))
                for program in ("import numpy", ONE_CASE)
            )
            print(
                f"{method}: a question {question:.2f} ms; 100,000 rows {batch:.1f} s; a case from a"
                f" cold start {case / bare:.1f} times `import numpy`,"
                f" in {run(ONE_CASE + PEAK, folder)[0] / 1024:.0f} MB",
                flush=True,
            )
