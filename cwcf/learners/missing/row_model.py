"""A Gaussian mixture for each class, fitted by EM to rows with missing values, to impute them."""

from dataclasses import replace

import numpy as np
from scipy import stats

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.mixture.completion import completion, drawn
from cwcf.learners.mixture.density import Density
from cwcf.learners.mixture.em import ScaledRows, Smoothing

MOST_ROWS = 8000  # a larger table is subsampled, for speed
MOST_COMPONENTS = 8  # of a class
ROWS_A_FEATURE = 2  # each component needs this many complete rows' worth of values per feature
FEWEST_ROUNDS, ROUNDS_BY_HOLES = 3, 18  # of EM, which slows down as the share of holes grows
POOLING = 0.6  # the pooled covariance is added to each component's, as this many rows per feature
RIDGE = 0.003  # of each variance; more would blur features that nearly determine each other
FALSE_DISCOVERIES = 0.1  # the false discovery rate, in testing which features differ by class


def fit_row_model(rows: Rows, categories: Array, telling: Array) -> Density:
    """Fits a Gaussian mixture for each class to `rows`, whose numbers have a spread of about 1.

    `categories` (F,) is each feature's number of categories, or 0. The mask `telling` (F,) marks
    the features that differ significantly between classes. In the others, class differences are
    taken for chance and removed, unless they are significant given the row's other values.
    """
    classes, features = int(rows.y.max()) + 1, len(categories)
    rows = replace(rows, group=rows.persons).at_most(MOST_ROWS, classes)
    holes = np.isnan(rows.x).mean(0)
    usual_share = holes @ holes / (holes.sum() or 1)  # in the column of a hole picked at random
    rounds = FEWEST_ROUNDS + round(ROUNDS_BY_HOLES * usual_share)
    # Each class gets components by its own size. Too many would each fit a few recorded values, and
    # the draws would repeat those until their chance patterns looked real.
    sizes = np.bincount(rows.y, minlength=classes) * rows.independent / len(rows)
    whole_rows = sizes * (1 - holes.mean())
    components = (whole_rows / (ROWS_A_FEATURE * features)).clip(1, MOST_COMPONENTS).astype(int)
    smoothing = Smoothing(pooling=POOLING * features, ridge=RIDGE)
    scaled = ScaledRows(rows, categories, classes)
    found = scaled.statistics(1, rounds, smoothing)
    if components.max() > 1:
        # Rows with holes cannot be clustered, and EM would take long to recover from a poor start.
        # So the clusters come from rows that one Gaussian for each class has filled.
        whole = drawn(found.density(smoothing), rows.x, rows.y, np.random.default_rng(0))
        start = replace(scaled, rows=replace(rows, x=whole)).statistics(components, 0, smoothing)
        found = scaled.continued(start, rounds, smoothing)
    density = found.density(smoothing)
    telling = telling | _tells_beside_the_others(density, telling, rows)
    return _without_chance_effects(density, telling)


def shows_the_class(rows: Rows, categories: Array, inflation: float = 1) -> Array:
    """Returns a mask of the features whose recorded values differ between classes beyond chance.

    A number's means are compared by the F test, and a category's shares by the chi-squared test.
    Benjamini and Hochberg's rule then allows for the number of features. The F statistic is divided
    by `inflation`, for values that vary by chance more than their spread shows.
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
        chances[feature] = stats.f.sf(ratio / inflation, *freedom)
    return stats.false_discovery_control(chances) <= FALSE_DISCOVERIES


def _tells_beside_the_others(density: Density, telling: Array, rows: Rows) -> Array:
    """Returns a mask of the numeric features that differ by class, given a row's other values.

    For example, a baseline reading may be the same in all classes, and yet give a later reading its
    meaning. `telling` marks the features that differ by class on their own. This is a score test:
    if no other feature mattered, each recorded value's residual, given the row's other values,
    would have the same mean in every class.
    """
    if (telling | (density.levels > 0)).all() or len(density.prior) < 2:
        return telling
    means, within = _class_means_and_covariance(_without_chance_effects(density, telling))
    count, precision = len(means), np.linalg.inv(within)
    shared = np.broadcast_to(within, (count, *within.shape))
    chances = np.ones((count, density.levels.sum()))
    plain = Density(np.arange(count), density.prior, means, shared, density.levels, chances)
    residuals = np.full(rows.x.shape, np.nan)
    for label in np.unique(rows.y).tolist():
        expected = completion(plain, label, rows.x[rows.y == label].astype(float)).expected[0]
        residuals[rows.y == label] = (expected - means[label]) @ precision
    residuals[np.isnan(rows.x) | (density.levels > 0) | telling] = np.nan
    # As in an analysis of covariance, the slopes' errors count the more, the further apart the
    # classes lie.
    gaps = means - density.prior @ means
    apart = np.linalg.eigvals((gaps.T * density.prior) @ gaps @ precision).real.max()
    return shows_the_class(replace(rows, x=residuals.round(9)), 0 * density.levels, 1 + apart)


def _class_means_and_covariance(density: Density) -> tuple[Array, Array]:
    """Returns the classes' means (C, F), and the pooled covariance (F, F) about them."""
    means = (density.classes.T * density.shares) @ density.means / density.prior[:, None]
    scatter = density.means - means[density.labels]
    within = np.tensordot(density.shares, density.covariances, 1)
    return means, within + (scatter.T * density.shares) @ scatter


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
    class_means, within = _class_means_and_covariance(density)
    gaps = class_means[density.labels] - density.shares @ density.means  # (K, F)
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
