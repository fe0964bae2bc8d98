"""Small, smooth tables with many classes: `python many_classes.py METHOD SEED [TABLE ...]`.

The terms are the thesis's. A line gives the total cost on unseen rows, which is 100 less the
return. It uses only the public interface, so PYTHONPATH may name an earlier release.
"""

import sys
import time
import warnings

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

import cwcf
from everyday_tables import read

PRICE, ERROR_COST, ROWS = 3, 200, 1000
TABLES = {
    "digits": lambda: load_digits(return_X_y=True, as_frame=True),
    "optdigits": lambda: read(("optdigits",)),
    "texture": lambda: read(("texture",)),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    method, seed, *names = sys.argv[1:]
    for name in names or TABLES:
        X, y = TABLES[name]()
        X, new, y, new_y = train_test_split(
            X, y, train_size=ROWS, random_state=int(seed), stratify=y
        )
        start = time.process_time()
        model = cwcf.CostAwareClassifier(PRICE, ERROR_COST, method=method, random_state=int(seed))
        out = model.fit(X, y).acquire(new)
        spent, errors = out.spent.mean(), ERROR_COST * (out.label != new_y).mean()
        seconds = time.process_time() - start
        print(
            f"{name}: {spent + errors:.2f}, of which {spent:.2f} is spent; {seconds:.0f} s",
            flush=True,
        )
