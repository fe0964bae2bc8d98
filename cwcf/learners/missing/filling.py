"""Imputes the missing values of training rows, by draws from a Gaussian mixture of each class.

The mixture is fitted by EM to the incomplete rows. A draw depends on the row's class and on its
other values. Imputed values are only trained on: they are not used to evaluate a model.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.missing.row_model import fit_row_model, shows_the_class
from cwcf.learners.mixture.completion import completion, drawn
from cwcf.learners.mixture.density import Density

BLOCK = 64  # features that are modelled together; the work grows with the cube of this
# For speed: the most features, and about the most rows, used at once to group correlated features.
CLUSTERED_FEATURES, CLUSTERED_ROWS = 1024, 1000
DRAWN_ROWS = 5000  # rows drawn at a time, to bound memory
FEWEST_DONORS = 5  # a class with this many values keeps its drawn ones within their range
SPIKE = 0.2  # the share of a column at one value, beyond which normal draws would miss that share


def filled(
    z: Array, rows: Rows, categories: Array, random: np.random.Generator, copies: int = 1
) -> Array:
    """Returns `z`, the scaled values of `rows`, with a value drawn for each NaN.

    Each drawn value is one that occurs in its column, and a feature with no value at all becomes 0.
    `categories` (F,) is each feature's number of categories, or 0. Several `copies` are stacked
    below each other, each with its own draws.
    """
    # A numeric target says far more about a missing value than its stratum does, so it is modelled
    # as one more feature.
    scores, features = ndtri(rankdata(rows.numbers, axis=0) / (len(z) + 1)), z.shape[1]
    z = np.hstack([z, scores.astype(z.dtype)])
    categories = np.pad(categories, (0, scores.shape[1]))
    z = np.where(np.isnan(z).all(0), 0, z)
    repeated = np.tile(np.arange(len(z)), copies)
    whole = z[repeated]
    for block in _blocks_with_holes(z):
        recorded = z[:, block]
        telling = shows_the_class(replace(rows, x=recorded), categories[block])
        own = replace(rows, x=_normal_scores(recorded, categories[block]))
        density, own = fit_row_model(own, categories[block], telling), own[repeated]
        draws, gappy = own.x.copy(), np.isnan(own.x).any(1)
        for some in np.array_split(np.flatnonzero(gappy), 1 + gappy.sum() // DRAWN_ROWS):
            draws[some] = drawn(density, own.x[some], own.y[some], random)
        for place in np.flatnonzero(np.isnan(own.x).any(0) & (density.levels == 0)).tolist():
            holes = np.isnan(own.x[:, place])
            donors = _donors(draws[:, place], own, place, density, telling[place])
            draws[holes, place] = whole[donors[holes], block[place]]
        whole[:, block] = np.where(np.isnan(own.x), draws, whole[:, block])
    return whole[:, :features]


def expected(z: Array, examples: Array) -> Array:
    """Replaces each NaN in the scaled, unlabelled rows `z` (n, F) by its conditional mean.

    `examples` (m, F) are other rows, to learn that from.
    """
    whole = z.copy()
    for block in _blocks_with_holes(np.vstack([examples, z])):
        unlabelled = Rows(examples[:, block], np.zeros(len(examples), int))
        density = fit_row_model(unlabelled, 0 * block, telling=np.zeros(len(block), bool))
        gappy = np.isnan(z[:, block]).any(1)
        for some in np.array_split(np.flatnonzero(gappy), 1 + gappy.sum() // DRAWN_ROWS):
            found = completion(density, 0, z[np.ix_(some, block)].astype(float))
            whole[np.ix_(some, block)] = np.einsum("nk,knf->nf", found.membership, found.expected)
    return whole


def _blocks_with_holes(z: Array) -> Iterator[Array]:
    """Yields index arrays of the features to impute together, for the sets that have a NaN.

    A narrow table is one set. A wide one is cut into sets of at most `BLOCK` features, with
    correlated features in the same set.
    """
    gappy = np.isnan(z).sum(0) > 0
    for part in np.array_split(np.arange(len(gappy)), -(-len(gappy) // CLUSTERED_FEATURES)):
        if len(part) > BLOCK and gappy[part].any():
            some = z[:: 1 + len(z) // CLUSTERED_ROWS, part]
            there = ~np.isnan(some)
            some = np.where(there, some - some.sum(0, where=there) / there.sum(0).clip(1), 0)
            some /= np.linalg.norm(some, axis=0) + 1e-12
            distances = (1 - abs(some.T @ some))[np.triu_indices(len(part), 1)].clip(0)
            part = part[leaves_list(linkage(distances, "average"))]
        blocks = np.array_split(part, -(-len(part) // BLOCK))
        yield from (block for block in blocks if gappy[block].any())


def _normal_scores(z: Array, categories: Array) -> Array:
    """Returns `z` with each number replaced by the normal score of its rank, at a spread of 1.

    Otherwise the Gaussians would be spent on each column's own shape, such as a long tail. Equal
    values share their mean rank. Ranking them at random would blur how a column of mostly zeros
    goes with the class and with the other columns.
    """
    scores = z.copy()
    for feature in np.flatnonzero(categories == 0):
        there = ~np.isnan(z[:, feature])
        own = ndtri((rankdata(z[there, feature]) - 0.5) / there.sum())
        scores[there, feature] = (own - own.mean()) / (own.std() or 1)
    return scores


def _donors(draws: Array, rows: Rows, feature: int, density: Density, by_class: bool) -> Array:
    """Returns, for each row that lacks the numeric `feature`, the index of a row to copy it from.

    That is the recorded value nearest to its entry in `draws` (n,). But normal draws cannot
    reproduce the share of a common value, as in a flag or a column of mostly zeros, nor a threshold
    that a class never passes. So in such a column, and for a draw beyond the recorded range, it is
    the value with the same rank as the draw. With `by_class`, the range and the ranks are those of
    the row's own class if it has enough values.
    """
    column = rows.x[:, feature]
    there, wanted = ~np.isnan(column), draws.copy()
    rising = column.argsort()[: there.sum()]  # the rows that have a value
    counts = np.unique(recorded := column[rising], return_counts=True)[1]
    has_spike = counts.max() > max(1, SPIKE * len(recorded))
    enough = np.bincount(rows.y, there) >= FEWEST_DONORS
    kinds = np.where(by_class & enough[rows.y], rows.y, -1)
    for kind in np.unique(kinds[~there]).tolist():
        values = recorded[(rows.y[rising] == kind) | (kind < 0)]
        own = ~there & (kinds == kind) & (has_spike | (draws < values[0]) | (draws > values[-1]))
        shares = density.shares * ((density.labels == kind) | (kind < 0))
        means, variances = density.means[:, feature], density.covariances[:, feature, feature]
        wanted[own] = _at_same_ranks(draws[own], values, shares / shares.sum(), means, variances)
    return rising[(recorded[:-1] / 2 + recorded[1:] / 2).searchsorted(wanted)]


def _at_same_ranks(
    draws: Array, values: Array, shares: Array, means: Array, variances: Array
) -> Array:
    """Returns the quantiles of the sorted `values` that `draws` have in a mixture of Gaussians.

    That mixture is first moved to the mean and spread of `values`. So where the untested rows are
    unlike the tested ones, they stay so.

    A quantile may lie between two values. Otherwise a rare class's few values would be repeated in
    its holes, and a tree would take those very numbers for signs of the class, in every fold.
    """
    spread = np.sqrt(shares @ (variances + (means - shares @ means) ** 2))
    moved = shares @ means + (draws - values.mean()) * spread / (values.std() or 1)
    ranks = ndtr((moved[:, None] - means) / np.sqrt(variances)) @ shares
    return np.interp(ranks * len(values) - 0.5, np.arange(len(values)), values)
