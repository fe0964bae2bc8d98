"""The thesis's Algorithm 1, a baseline that buys the same features for every row.

It ranks the features by recursive feature elimination (RFE), and trains a network on the best one,
the best two, and so on.
"""

from dataclasses import replace

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression

from cwcf.core.arrays import Array
from cwcf.learners.training.scaling import unit_scaler, z_scaler
from cwcf.learners.training.sklearn_classifiers import quietly
from cwcf.learners.training.subsets import Subset, SubsetPolicy, price_of
from cwcf.learners.training.task import Run, Task
from cwcf.research.methods.thesis import RfeMlpSettings as Settings
from cwcf.research.networks.subset_mlp import mlp_on


def rankings(task: Task, settings: Settings) -> list[Array]:
    """Returns two orders of the features, best first: by RFE with logistic regression and with LDA.

    With fewer than two usable features, there is only one order.
    """
    train = task.train.at_most(settings.ranking_rows, task.classes)
    usable = np.flatnonzero(task.learnable)
    if len(usable) < 2:
        return [usable]
    # RFE compares coefficients, so the scale of the features decides the ranking.
    scaler = (unit_scaler if settings.unit_scale else z_scaler)(train.x)
    x = np.nan_to_num(scaler(train.x)[:, usable])
    step = 1 + len(usable) // 100
    models = [LogisticRegression(max_iter=200), LinearDiscriminantAnalysis("lsqr", shrinkage=1e-6)]
    with quietly():
        ranks = [RFE(model, n_features_to_select=1, step=step).fit(x, train.y) for model in models]
    return [usable[np.argsort(fitted.ranking_, stable=True)] for fitted in ranks]


def fit(task: Task, settings: Settings, run: Run) -> SubsetPolicy:
    """Trains an MLP on each prefix of both rankings, and keeps the better one of each size."""
    terms, by_size, tried = task.terms, {0: Subset.nothing(task)}, set()
    orders = rankings(task, settings)
    for count in range(1, len(orders[0]) + 1):
        for order in orders:
            features = np.sort(order[:count])
            # A subset that costs more than the best one's total cannot win, even with no mistake.
            least = min(subset.total_cost(terms) for subset in by_size.values())
            limit = np.inf if settings.every_size else least
            if tuple(features) in tried or price_of(features, terms) >= limit:
                continue
            tried.add(tuple(features))
            own = Run(run.seed, run.device, checkpoint_seconds=run.checkpoint_seconds)
            if run.checkpoint:
                own = replace(own, checkpoint=run.checkpoint.with_stem(f"subset{len(tried)}"))
            subset = mlp_on(features, task, settings.hidden, settings.steps, own)
            by_size[count] = SubsetPolicy([by_size.get(count, subset), subset]).best(terms)
        run.on_progress(count / len(orders[0]))
    return SubsetPolicy(list(by_size.values()))
