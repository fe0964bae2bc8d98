"""A model of labelled rows that have holes: a few Gaussians for each class, fitted by EM."""

from dataclasses import replace

import numpy as np
from scipy import stats

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.mixture.completion import drawn
from cwcf.learners.mixture.density import Density
from cwcf.learners.mixture.em import ScaledRows, Smoothing

MOST_ROWS = 8000
MOST_COMPONENTS = 8  # of a class
ROWS_A_FEATURE = 2  # each component needs this many complete rows' worth of values per feature
FEWEST_ROUNDS, ROUNDS_BY_HOLES = 3, 18  # of EM, which slows down as the share of holes grows
POOLING = 0.6  # the pooled covariance is added to each component's, as this many rows per feature
RIDGE = 0.02
FALSE_DISCOVERIES = 0.1  # the share of the features that show the class which may do so by chance


def fit_row_model(rows: Rows, categories: Array) -> Density:
    """Fits the density to `rows`, whose numbers are scaled to a spread of about 1."""
    classes, features = int(rows.y.max()) + 1, len(categories)
    rows = replace(rows, group=rows.persons).at_most(MOST_ROWS, classes)
    holes = np.isnan(rows.x).mean(0)
    usual_share = holes @ holes / (holes.sum() or 1)  # in the column of a hole picked at random
    rounds = FEWEST_ROUNDS + round(ROUNDS_BY_HOLES * usual_share)
    rows_a_class = rows.independent * (1 - holes.mean()) / classes
    components = int(np.clip(rows_a_class / (ROWS_A_FEATURE * features), 1, MOST_COMPONENTS))
    smoothing = Smoothing(pooling=POOLING * features, ridge=RIDGE)
    scaled = ScaledRows(rows, categories, classes)
    found = scaled.statistics(1, rounds, smoothing)
    if components > 1:
        # Rows with holes cannot be clustered, and EM would take long to recover from a poor start.
        # So the clusters come from rows that one Gaussian for each class has filled.
        whole = drawn(found.density(smoothing), rows.x, rows.y, np.random.default_rng(0))
        start = replace(scaled, rows=replace(rows, x=whole)).statistics(components, 0, smoothing)
        found = scaled.continued(start, rounds, smoothing)
    return _without_chance_effects(found.density(smoothing), shows_the_class(rows, categories))


def shows_the_class(rows: Rows, categories: Array) -> Array:
    """Returns (F,) the features whose recorded values differ between classes beyond chance.

    A number's means are compared by the F test, and a category's shares by the chi-squared test.
    Benjamini and Hochberg's rule then allows for the number of features.
    """
    chances = np.ones(len(categories))
    for feature, levels in enumerate(categories):
        there = ~np.isnan(column := rows.x[:, feature])
        values, y = column[there], np.unique(rows.y[there], return_inverse=True)[1]
        sizes, people = np.bincount(y), len(np.unique(rows.groups[there]))
        if len(sizes) < 2 or people <= len(sizes) or not np.ptp(values):
            continue
        if levels > 2:
            codes = np.unique(values, return_inverse=True)[1]
            counts = np.zeros((len(sizes), codes.max() + 1))
            np.add.at(counts, (y, codes), people / len(y))
            chances[feature] = stats.chi2_contingency(counts).pvalue
            continue
        explained = sizes @ (np.bincount(y, values) / sizes - values.mean()) ** 2 / len(y)
        freedom = len(sizes) - 1, people - len(sizes)
        ratio = explained / max(values.var() - explained, 1e-12) * freedom[1] / freedom[0]
        chances[feature] = stats.f.sf(ratio, *freedom)
    return stats.false_discovery_control(chances) <= FALSE_DISCOVERIES


def _without_chance_effects(density: Density, telling: Array) -> Density:
    """Returns `density` without the class differences that are likely to be chance.

    The mask `telling` (F,) marks the features that really differ between classes. In any other, EM
    takes a chance difference among its few values at face value, and imputing would repeat that in
    every hole until it looked certain.

    So the class means of such a feature become what the marked features predict of it. Making them
    equal would be wrong: if it is closely correlated with a marked feature, the difference between
    the two would then reveal the class.
    """
    members = np.eye(density.labels.max() + 1)[density.labels].T * density.shares
    members /= members.sum(1, keepdims=True)  # (C, K)
    class_means = (members @ density.means)[density.labels]  # (K, F)
    gaps, scatter = class_means - density.shares @ density.means, density.means - class_means
    within = np.tensordot(density.shares, density.covariances, 1)
    within += (scatter.T * density.shares) @ scatter
    slopes = np.linalg.solve(within[np.ix_(telling, telling)], within[telling])
    levels = ~telling.repeat(density.levels)
    shift = density.shares @ density.chances / (members @ density.chances)[density.labels]
    chances = density.chances * np.where(levels, shift, 1)
    tables = np.split(chances, density.levels.cumsum()[:-1], axis=1)
    return replace(
        density,
        means=density.means - gaps + gaps[:, telling] @ slopes,
        chances=np.hstack([own / own.sum(1, keepdims=True) for own in tables]),
    )
