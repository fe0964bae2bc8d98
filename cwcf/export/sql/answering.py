"""The columns that both queries share: the answer, probabilities, bill and lists of names."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from cwcf.core.loss import TIE
from cwcf.core.squared_error import SquaredError
from cwcf.core.terms import Terms
from cwcf.export.sql.cells import column_name
from cwcf.export.sql.dialects import Dialect
from cwcf.export.sql.expressions import (
    NULL,
    Condition,
    Number,
    Sql,
    any_of,
    as_sql,
    at_most,
    first_of,
    joined,
    one_of,
    only_if,
    sql,
    total,
)
from cwcf.export.sql.walking import Arrival
from cwcf.files.tables.names import as_text
from cwcf.files.targets import Score
from cwcf.plans.steps import DOUBT, TOTAL, Answer, ScoredAnswer
from cwcf.runtime.model import Model

EMPTY = Sql("''")
LEAST_LOG_ODDS = -300.0  # PostgreSQL raises an error where a result is too small for a double


def answer_columns(
    ends: list[Arrival], model: Model, dialect: Dialect, is_final: Condition
) -> tuple[dict[str, Sql], dict[str, Sql]]:
    """Returns two dicts of named SQL columns: those of the answer, and the class probabilities.

    `ends` are the places in the plan where rows stop. The answer is NULL for a row unless the
    condition `is_final` holds.
    """
    if isinstance(model.target, Score):
        fields = zip(Score.FIELDS, _estimated(ends, model.target.loss, dialect), strict=True)
        return {name: as_sql(first_of([(is_final, own)], NULL)) for name, own in fields}, {}
    classes = range(len(model.classes))
    fixed = [(own.rows, own.step) for own in ends if isinstance(own.step, Answer)]
    labels: list[tuple[Condition, Number]] = [(rows, int(end.label)) for rows, end in fixed]
    probas: list[tuple[Condition, Sequence[Number]]] = [(rows, end.proba) for rows, end in fixed]
    if scored := [own for own in ends if isinstance(own.step, ScoredAnswer)]:
        label, proba = _scored(scored, dialect)
        labels.append((any_of(*(own.rows for own in scored)), label))
        probas.append((labels[-1][0], proba))
    names = _literals(model.answers.tolist(), dialect)
    arms = [own for place, name in enumerate(names) for own in (place, name)]
    named = sql(f"CASE {{}} {'WHEN {} THEN {} ' * len(names)}END", one_of(labels), *arms)
    chances = [one_of([(rows, proba[place]) for rows, proba in probas]) for place in classes]
    return {"label": as_sql(first_of([(is_final, named)], NULL))}, {
        f"p_{name}": double(own, dialect) for name, own in zip(model.classes, chances, strict=True)
    }


def _scored(ends: list[Arrival], dialect: Dialect) -> tuple[Number, list[Number]]:
    """Returns SQL for a scorecard's answer, as an index, and for its class probabilities.

    They are a softmax of the points, and the answer is the one of least expected cost unless it is
    fixed. `ends` are the plan's `ScoredAnswer` steps, each with the condition for reaching it.
    """
    steps: list[Any] = [own.step for own in ends]

    def by_end(values: Sequence[Number]) -> Number:
        return one_of([(own.rows, value) for own, value in zip(ends, values, strict=True)])

    classes, answers = map(range, steps[0].costs.shape)
    scale = by_end([float(end.scale) for end in steps])
    logits = [
        sql(
            "({} + {} / {})",
            by_end([float(np.log(max(end.prior[place], 1e-300))) for end in steps]),
            double(by_end([own.totals[place] for own in ends]), dialect),
            scale,
        )
        for place in classes
    ]
    top = joined(logits, ", ", "GREATEST")
    odds = [sql("EXP(GREATEST({} - {}, {}))", own, top, LEAST_LOG_ODDS) for own in logits]
    proba: list[Number] = [sql("({} / {})", own, total(*odds)) for own in odds]
    expected = []
    for answer in answers:
        costs = [by_end([float(end.costs[place, answer]) for end in steps]) for place in classes]
        pairs = zip(proba, costs, strict=True)
        expected.append(total(*(sql("{} * {}", own, cost) for own, cost in pairs if cost != 0)))
    least = joined(expected, ", ", "LEAST")
    limit = sql("({} + {} * ABS({}))", least, TIE, least)
    best = first_of(
        [(at_most(own, limit), at) for at, own in enumerate(expected[:-1])], answers[-1]
    )
    return by_end([best if end.label is None else int(end.label) for end in steps]), proba


def _estimated(ends: list[Arrival], loss: SquaredError, dialect: Dialect) -> list[Sql]:
    """Returns SQL for a numeric estimate, and for the low and high ends of its interval.

    `ends` are the plan's `Estimate` steps, each with the condition for reaching it.
    """
    steps: list[Any] = [own.step for own in ends]

    def line(starts: list[float], slopes: list[float], place: int) -> Sql:
        """Returns SQL for start + slope * totals[place], a linear function of one running total.

        `starts` and `slopes` have an entry for each final step of the plan. The SQL picks those of
        the step at which the row ends.
        """
        rises = [
            sql("{} * {}", by, own.totals[place]) if by else 0
            for own, by in zip(ends, slopes, strict=True)
        ]
        by_end = zip(ends, map(total, starts, rises), strict=True)
        return double(one_of([(own.rows, value) for own, value in by_end]), dialect)

    slopes = [float(end.slope) for end in steps]
    value = line([float(end.intercept) for end in steps], slopes, TOTAL)
    variance = line([float(end.variance) for end in steps], [own**2 for own in slopes], DOUBT)
    spread, intervals = sql("SQRT(GREATEST({}, 0))", variance), loss.intervals
    bands = [at_most(spread, edge) for edge in intervals.edges.tolist()]
    low, high = (
        sql("({} + {} * {})", value, first_of(zip(bands, reach, strict=False), reach[-1]), spread)
        for reach in intervals.reach.T.tolist()
    )
    floor, ceiling = float(loss.low), float(loss.high)
    return [
        value,
        as_sql(first_of([(at_most(floor, value), sql("GREATEST({}, {})", low, floor))], low)),
        as_sql(first_of([(at_most(value, ceiling), sql("LEAST({}, {})", high, ceiling))], high)),
    ]


def _literals(labels: list[Any], dialect: Dialect) -> list[Sql]:
    """Returns the labels as SQL literals. They are text unless all are booleans or all numbers."""
    kinds = set(map(type, labels))
    if kinds == {bool} or (kinds <= {int, float} and np.isfinite(np.array(labels, float)).all()):
        return list(map(as_sql, labels))
    return [Sql(dialect.text(own if isinstance(own, str) else as_text(own))) for own in labels]


def double(amount: Number, dialect: Dialect) -> Sql:
    return sql(dialect.cast("{}", "double"), amount)


def bill(paid: Sequence[Condition], terms: Terms) -> Number:
    """Returns SQL for a row's bill: the prices of what it has paid for, and their groups' fees.

    `paid` holds a condition for each feature.
    """
    prices = map(only_if, paid, terms.prices.tolist())
    groups = (any_of(*compress(paid, group)) for group in terms.members.T)
    return total(*prices, *map(only_if, groups, terms.fees.tolist()))


def name_if(condition: Condition, feature: int, model: Model, dialect: Dialect) -> Sql:
    """Returns SQL for ";" and the feature's name where the condition holds, and "" elsewhere.

    `listing` concatenates these into one list of names.
    """
    name = Sql(dialect.text(f";{column_name(model.features[feature])}"))
    return as_sql(first_of([(condition, name)], EMPTY))


def concatenated(parts: Sequence[Sql]) -> Sql:
    parts = [own for own in parts if own is not EMPTY]
    return joined(parts, ", ", "CONCAT") if parts else EMPTY


def listing(parts: Sequence[Sql]) -> Sql:
    return sql("SUBSTR({}, 2)", concatenated(parts))
