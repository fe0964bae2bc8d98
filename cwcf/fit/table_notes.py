"""Notes on a training table that can be read, but would give a useless model."""

import re

import numpy as np
from scipy.stats import rankdata

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.errors import note
from cwcf.files.tables.names import fold
from cwcf.files.tables.schema import Schema

FEWEST_ROWS = 10  # outside the largest class; with fewer, a perfect match may be luck
ROWS_A_LEVEL = 5  # with fewer on average, levels keep to one class by chance
SLIPS = 0.005  # share of the rows outside the largest class that may contradict a leak
FIRST_LOOK = 500  # rows that rule out most columns cheaply
MOST_ROWS = 10_000  # the first ones, on which the slower checks are made
FEWEST_LEVELS = 3  # a flag may well divide a number's high values from its low ones, and be no leak
SLIPPING_ROWS = 20  # slips are counted on at most so many rows a level, as bands have few steps
TEST_NAME = re.compile(
    r"(lab ?)?(test|variable|analyte|assay|parameter|measure(ment)?|(bio)?marker|feature|attribute"
    r"|question|metric|indicator|param|lab)( ?(name|code|cd|id|type))?|itemid|loinc|lbtest(cd)?"
)
RESULT_NAME = re.compile(
    r"((test|lab) ?)?(result|value|reading|answer|response)( ?(num|value))?|aval|lb(or|st)res[nc]?"
)
MOST_COLUMNS = 30  # of a table that may have a row for each test
# The signs of such a table, each of which allows for untidy records: the mean rows for each id, the
# share of rows that are a case's first of that test, and the results' variance that tests explain.
ROWS_AN_ID, UNREPEATED_SHARE, EXPLAINED_BY_TEST = 1.5, 0.8, 2 / 3


def note_leaks(rows: Rows, schema: Schema) -> None:
    """Warns of target leakage: columns from which the outcome can simply be read off."""
    allowed = SLIPS * _outside_the_largest_class(rows.y)
    leaks, unordered = [], schema.categories
    for feature, column in enumerate(rows.x.T):
        # Value labels often name the bands of a measurement, so they are judged as their codes are.
        is_category = bool(unordered[feature]) and feature not in schema.codes
        if rows.value is not None and _follows_from(rows.value, column, is_category):
            leaks.append(schema.features[feature])
            continue
        # Blanks either say nothing, or stand for one class, as with a date of death.
        for there in (~np.isnan(column), np.ones(len(column), bool)):
            values, y = column[there], rows.y[there]
            if (
                2 * len(y) >= len(column)
                and _exceptions(values[:FIRST_LOOK], y[:FIRST_LOOK], is_category) <= allowed
                and _outside_the_largest_class(y) >= FEWEST_ROWS
                and not (is_category and len(np.unique(values)) > len(y) / ROWS_A_LEVEL)
                and _exceptions(values, y, is_category) <= allowed
                and not _only_names_groups(values, rows.groups[there])
            ):
                leaks.append(schema.features[feature])
                break
    if leaks:
        note(
            f"The outcome can be read off {' and off '.join(map(repr, leaks[:10]))}, so a model"
            " that reads it needs nothing else. If such a column is filled in only once the outcome"
            " is known, leave it out with --ignore (in Python, drop it from X)."
        )


def _follows_from(scores: Array, column: Array, is_category: bool) -> bool:
    """Tells whether a column is the numeric target in other units, or cut into three or more bands.

    With the rows sorted by their targets, `scores`, such a column is monotonic, or has each
    category in one run. A few exceptions are allowed.
    """
    there = np.flatnonzero(~np.isnan(column))[:MOST_ROWS]
    scores, values = scores[there], column[there]
    levels = len(np.unique(values))
    if len(there) < FEWEST_LEVELS * FEWEST_ROWS:
        return False
    if not FEWEST_LEVELS <= levels <= len(np.unique(scores)):
        return False
    steps = np.diff(values[np.argsort(scores, stable=True)])
    if is_category:
        turns = int(np.count_nonzero(steps)) - (levels - 1)
        return levels <= len(there) / ROWS_A_LEVEL and turns <= SLIPS * len(there)
    return min((steps > 0).sum(), (steps < 0).sum()) <= SLIPS * min(
        len(there), SLIPPING_ROWS * levels
    )


def _outside_the_largest_class(y: Array) -> int:
    return len(y) - int(np.bincount(y, minlength=1).max())


def _exceptions(values: Array, y: Array, is_category: bool) -> int:
    """Counts the rows that speak against a column being a leak of the outcome `y`.

    In a leak, all the rows with one value have one class. But that is true of any precise
    measurement, whose values rarely recur. So in a column of numbers, all classes but one must also
    have a single value each, as the healthy all have 0 days in hospital.
    """
    codes, classes = np.unique(values, return_inverse=True)[1], y.max() + 1
    pairs, counts = np.unique(codes * classes + y, return_counts=True)
    most_by_value, most_by_class = np.zeros(codes.max() + 1, int), np.zeros(classes, int)
    np.maximum.at(most_by_value, pairs // classes, counts)
    np.maximum.at(most_by_class, pairs % classes, counts)
    scattered = np.sort(np.bincount(y) - most_by_class)[:-1].sum()
    return int(len(y) - most_by_value.sum() + (0 if is_category else scattered))


def _only_names_groups(values: Array, groups: Array) -> bool:
    """Whether a column has so many values that each belongs to only a few people.

    `groups` (n,) says whose each row is. Such a column predicts the outcome without being a leak,
    since one person's rows share their outcome anyway.
    """
    people = len(np.unique(groups))
    return people < len(groups) and people < ROWS_A_LEVEL * len(np.unique(values[values == values]))


def note_long_layout(rows: Rows, schema: Schema) -> None:
    """Notes a table with a row for each case and test, in which one column holds all results.

    It takes two of three signs: the two columns' names, results whose scale depends on the test,
    and cases that have one row for each test and differ in nothing else from row to row.
    """
    if len(schema.features) > MOST_COLUMNS:
        return
    names = [re.sub(r"[\W_]+", " ", fold(name)) for name in schema.features]
    columns = list(rows.x[:MOST_ROWS].T)
    ids = [own for own in [rows.groups[: len(columns[0])], *columns] if _could_be_ids(own, rows.y)]
    for test, tests in enumerate(columns):
        is_named = bool(TEST_NAME.fullmatch(names[test]))
        if not (is_named or schema.levels[test]) or not _recur(tests, ROWS_A_LEVEL):
            continue
        alone = {_only_result(own, tests, columns, schema) for own in ids}
        for result, results in enumerate(columns):
            named = is_named and bool(RESULT_NAME.fullmatch(names[result]))
            if result == test or not (named or result in alone):
                continue
            if (named and result in alone) or _scale_follows(tests, results):
                key, value = schema.features[test], schema.features[result]
                note(
                    f"The table seems to have a row for each case and test: {key!r} names the test,"
                    f" and {value!r} holds all results as one feature with one price. Pivot it to a"
                    " row for each case and a column for each test (in pandas, with"
                    f" .pivot(index=[ID, OUTCOME], columns={key!r}, values={value!r}))."
                )
                return


def _recur(values: Array, times: float) -> bool:
    return 2 <= len(np.unique(values)) <= len(values) / times


def _varies_within(groups: Array, values: Array) -> float:
    """The share of rows whose value differs from that of their group's first row."""
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    codes = np.unique(values, return_inverse=True)[1]
    return float(np.mean(codes != codes[first][group]))


def _could_be_ids(values: Array, y: Array) -> bool:
    """Tells whether a column could be a case's id, in a table with several rows for each case.

    It must have many distinct `values`, which recur, and all the rows with one value must have the
    same outcome `y`.
    """
    are_many = len(np.unique(values)) >= FEWEST_ROWS
    return are_many and _recur(values, ROWS_AN_ID) and not _varies_within(values, y[: len(values)])


def _only_result(ids: Array, tests: Array, columns: list[Array], schema: Schema) -> int | None:
    """Returns the index of the column that holds the results, in a table with a row per test.

    `ids` and `tests` (n,) are the columns that seem to name the case and the test. The result is
    the only column that varies both within a case and within a test. It is None if there is not
    exactly one, or if cases often repeat a test.
    """
    if len(np.unique(np.column_stack([ids, tests]), axis=0)) < UNREPEATED_SHARE * len(ids):
        return None
    varying = [
        feature
        for feature, column in enumerate(columns)
        if feature not in (*schema.dates, *schema.times)
        if _varies_within(ids, column) and _varies_within(tests, column)  # a unit follows its test
    ]
    return varying[0] if len(varying) == 1 else None


def _scale_follows(tests: Array, results: Array) -> bool:
    """Whether the test explains most of the variance of the results' ranks."""
    there = ~np.isnan(results)
    if len(np.unique(results[there])) < FEWEST_ROWS:
        return False
    test, ranks = np.unique(tests[there], return_inverse=True)[1], rankdata(results[there])
    means = np.bincount(test, ranks) / np.bincount(test)
    return bool(means[test].var() > EXPLAINED_BY_TEST * ranks.var())
