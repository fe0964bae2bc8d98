"""Training boosted trees with LightGBM, and reading them into plain arrays."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import lightgbm
import numpy as np

from cwcf.arrays import Array
from cwcf.candidates.cascade.boosted_trees import LEAF, NUMBER, BoostedTrees
from cwcf.networks.fitted import softmax
from cwcf.problem.rows import Rows
from cwcf.teacher.binning import Binning
from cwcf.training.task import Run

MOST_ROUNDS, PATIENCE = 500, 12
MOST_BINS = 1023


@dataclass(frozen=True)
class Booster:
    """LightGBM is shown bin numbers, so every threshold is a round edge and no row's value."""

    binning: Binning
    categories: Array  # (F,)
    tilt: Array  # (C,): each class's weight in training, which the probabilities undo
    seed: int
    run: Run  # whose threads may grow while it trains
    randomised: bool = False  # thresholds are drawn at random, which makes smoother borders

    def binned(self, rows: Rows) -> Rows:
        """For rows with no holes."""
        return replace(rows, x=self.binning.bins(rows.x, self.categories))

    def train(
        self, panel: Array, learn: Rows, stop: Rows | None, rounds: int = MOST_ROUNDS
    ) -> lightgbm.Booster:
        """On the features `panel` (F,) of binned rows, for as long as the rows `stop` gain."""
        classes, rows = len(self.tilt), len(learn)
        settings = {
            "objective": "binary" if classes == 2 else "multiclass",
            "num_class": 1 if classes == 2 else classes,
            "boost_from_average": False,
            "learning_rate": 0.1 if rows < 10_000 and classes <= 4 else 0.18,
            "num_leaves": int(np.clip(rows / 250 / max(1, classes / 2) ** 0.5, 12, 127)),
            "min_data_in_leaf": int(np.clip(rows / classes / 20, 2, 20)),
            "min_data_per_group": 10,
            "cat_smooth": 5,
            "max_cat_threshold": 256,
            "feature_fraction_bynode": 0.5 if panel.sum() > 4 else 1,
            "extra_trees": self.randomised,
            "lambda_l2": 1,
            "max_bin": MOST_BINS,
            "min_data_in_bin": 1,
            "use_missing": False,
            "seed": self.seed,
            # With these two, the trees do not depend on the number of threads.
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": self.run.threads,
            "verbose": -1,
        }

        def dataset(rows: Rows, reference: lightgbm.Dataset | None = None) -> lightgbm.Dataset:
            weights, coded = rows.weights * self.tilt[rows.y], self.categories[panel] > 2
            return lightgbm.Dataset(
                rows.x[:, panel].astype(np.float32),
                rows.y,
                reference,
                weights / weights.mean(),
                categorical_feature=np.flatnonzero(coded).tolist(),
                params=settings,
            )

        learned = dataset(learn)
        if stop is None:
            return lightgbm.train(settings, learned, rounds)
        stopping: list[Callable[..., object]] = [
            lightgbm.early_stopping(PATIENCE, verbose=False, min_delta=2e-5)
        ]
        return lightgbm.train(
            settings, learned, rounds, [dataset(stop, learned)], callbacks=stopping
        )

    def proba(self, model: lightgbm.Booster, bins: Array, rounds: int | None = None) -> Array:
        """(n, C), from the binned values of the model's own panel."""
        scores = np.asarray(
            model.predict(
                bins.astype(np.float32),
                num_iteration=rounds,
                raw_score=True,
                num_threads=self.run.threads,
            )
        )
        return softmax(
            (np.column_stack([0 * scores, scores]) if scores.ndim == 1 else scores)
            - np.log(self.tilt)
        )

    def as_arrays(self, models: list[lightgbm.Booster], panel: Array) -> BoostedTrees:
        """The mean of `models`, in the user's units. It reads LightGBM's text form of a model."""
        features, classes = np.flatnonzero(panel), len(self.tilt)
        roots, scored, parts, level_sets, count = [], [], [], list[Array](), 0
        for model in models:
            for number, text in enumerate(
                model.model_to_string().split("end of trees")[0].split("\nTree=")[1:]
            ):
                fields = dict(line.split("=") for line in text.splitlines() if "=" in line)
                tree = self._nodes(
                    {key: np.array(line.split(), float) for key, line in fields.items()},
                    features,
                    level_sets,
                )
                tree["child"] += count
                tree["number"][tree["feature"] == LEAF] /= len(models)
                roots.append(count)
                scored.append(1 if classes == 2 else number % classes)
                parts.append(tree)
                count += len(tree["child"])
        nodes = {key: np.concatenate([tree[key] for tree in parts]) for key in parts[0]}
        low_levels = np.array(level_sets, bool).reshape(-1, self.binning.level_bins.shape[1])
        return BoostedTrees(
            np.array(roots),
            np.array(scored),
            **nodes,
            low_levels=low_levels,
            start=-np.log(self.tilt),
        )

    def _nodes(
        self, tree: dict[str, Array], features: Array, level_sets: list[Array]
    ) -> dict[str, Array]:
        """One tree, with the children of its kth split at 2k + 1 and 2k + 2."""
        splits = len(tree["leaf_value"]) - 1
        # LightGBM numbers the splits from 0 and the leaves from -1 down.
        below = np.column_stack([tree["left_child"], tree["right_child"]]).ravel()
        which = np.r_[0 if splits else -1, below].astype(int)
        at = np.flatnonzero(which >= 0)
        own, counts = (
            which[at],
            np.r_[tree["internal_count"], tree["leaf_count"][::-1], [0] * (not splits)],
        )
        nodes = {
            "feature": np.full(len(which), LEAF, np.int32),
            "child": np.zeros(len(which), np.int32),
            "number": tree["leaf_value"][(~which).clip(0)],
            "low_share": np.zeros(len(which), np.float32),
            "level_set": np.full(len(which), NUMBER, np.int32),
        }
        nodes["feature"][at] = used = features[tree["split_feature"][own].astype(int)]
        nodes["child"][at] = 2 * own + 1
        nodes["low_share"][at] = counts[which[2 * own + 1]] / counts[own]
        cuts = tree["threshold"][own].astype(int)
        nodes["number"][at] = self.binning.edges[
            used, cuts.clip(max=self.binning.edges.shape[1] - 1)
        ]
        for place in np.flatnonzero(self.categories[used]):
            bins, cut = self.binning.level_bins[used[place]], cuts[place]
            low = bins <= cut
            if int(tree["decision_type"][own[place]]) & 1:  # a set of bins, as bits in words of 32
                first, last = tree["cat_boundaries"][cut : cut + 2].astype(int)
                words = tree["cat_threshold"][first:last].astype("<u4")
                low = np.isin(
                    bins, np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little"))
                )
            nodes["level_set"][at[place]] = len(level_sets)
            level_sets.append(low)
        return nodes
