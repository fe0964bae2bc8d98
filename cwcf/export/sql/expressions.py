"""SQL expressions as a graph, in the part of the language that all engines share.

An expression may be used many times: `layers.py` then computes it once. Conditions are never NULL,
and Python's True and False stand for those that are settled beforehand. The functions here fold
them away, so a model with simple terms gets a simple query.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count

_ORDER = count()
MOST_OPERANDS = 50  # PostgreSQL's functions take at most 100, and parsers limit a chain's length


@dataclass(frozen=True, eq=False)
class Sql:
    """An expression whose `text` has a {} for each of `parts`. With no parts, it is literal."""

    text: str
    parts: tuple["Sql", ...] = ()
    is_cheap: bool = False  # repeating it is better than giving it a column
    reads_table: bool = False  # it names a column of the user's table
    order: int = field(default_factory=_ORDER.__next__)  # of creation, so after all its parts


Condition = Sql | bool
Number = Sql | float
NULL = Sql("NULL")


def as_sql(value: Sql | float | bool) -> Sql:
    """Returns a value as SQL. A float gets an exponent, or engines would round it as a decimal."""
    if isinstance(value, Sql):
        return value
    if isinstance(value, bool):
        return Sql(str(value).upper())
    text = repr(value) if isinstance(value, int) else repr(float(value))
    text += "e0" * (not isinstance(value, int) and "e" not in text)
    return Sql(f"({text})" if text.startswith("-") else text)


def sql(text: str, *parts: Sql | float | bool, is_cheap: bool = False) -> Sql:
    return Sql(text, tuple(map(as_sql, parts)), is_cheap)


def joined(parts: Sequence[Sql | float], separator: str, function: str = "") -> Sql:
    """Joins operands by an associative operator or function, nesting them if there are many."""
    if len(parts) == 1:
        return as_sql(parts[0])
    if len(parts) > MOST_OPERANDS:
        groups = (parts[at : at + MOST_OPERANDS] for at in range(0, len(parts), MOST_OPERANDS))
        return joined([joined(own, separator, function) for own in groups], separator, function)
    return sql(f"{function}({separator.join(['{}'] * len(parts))})", *parts)


def _connected(conditions: Iterable[Condition], word: str, settling: bool) -> Condition:
    """Joins conditions by `word`. A constant equal to `settling` decides the result at once."""
    open_: dict[Sql, None] = {}
    for condition in conditions:
        if isinstance(condition, Sql):
            open_[condition] = None
        elif bool(condition) == settling:
            return settling
    return joined(list(open_), word) if open_ else not settling


def all_of(*conditions: Condition) -> Condition:
    return _connected(conditions, " AND ", settling=False)


def any_of(*conditions: Condition) -> Condition:
    return _connected(conditions, " OR ", settling=True)


def no(condition: Condition) -> Condition:
    if not isinstance(condition, Sql):
        return not condition
    is_negation = condition.text == "(NOT {})"
    return condition.parts[0] if is_negation else sql("(NOT {})", condition, is_cheap=True)


def at_most(left: Number, right: Number) -> Condition:
    if isinstance(left, Sql) or isinstance(right, Sql):
        return sql("({} <= {})", left, right, is_cheap=True)
    return bool(left <= right)


def first_of(cases: Iterable[tuple[Condition, Sql | float]], otherwise: Sql | float) -> Sql | float:
    """Returns a CASE expression for the value of the first case whose condition holds."""
    arms: list[Sql | float] = []
    for condition, value in cases:
        if isinstance(condition, Sql):
            arms += [condition, value]
        elif condition:
            otherwise = value
            break
    if all(value == otherwise for value in arms[1::2]):
        return otherwise
    return sql(f"CASE {'WHEN {} THEN {} ' * (len(arms) // 2)}ELSE {{}} END", *arms, otherwise)


def one_of(cases: Sequence[tuple[Condition, Sql | float]]) -> Sql | float:
    """Like `first_of`, for cases of which exactly one holds, so that it needs no default."""
    by_value: dict[Sql | float, list[Condition]] = {}
    for condition, value in cases:
        by_value.setdefault(value, []).append(condition)
    *first, last = by_value
    return first_of([(any_of(*by_value[value]), value) for value in first], last)


def total(*amounts: Number) -> Number:
    fixed = sum(amount for amount in amounts if not isinstance(amount, Sql))
    varying = [amount for amount in amounts if isinstance(amount, Sql)]
    return joined([*varying, *[fixed] * bool(fixed)], " + ") if varying else fixed


def only_if(condition: Condition, amount: Number) -> Number:
    return first_of([(condition, amount)], 0)
