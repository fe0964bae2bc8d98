"""What differs between engines. SQLGlot quotes the user's names and values, and names the types."""

import re
from dataclasses import dataclass

from sqlglot import exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

from cwcf.errors import InputError, suggest

_FROM_TEXT = " + ".join(
    f"{size} * CAST(SPLIT_PART(CAST({{0}} AS STRING), ':', {part}) AS DOUBLE)"
    for part, size in enumerate([3600, 60, 1], 1)
)
# A part of a table's name: in any engine's quotes, or else up to the next dot.
_PART = re.compile(r'"((?:[^"]|"")+)"|`([^`]+)`|([^.]+)')


@dataclass(frozen=True)
class Dialect:
    key: str
    date_seconds: str  # since 1970, of the date or timestamp {0}
    time_seconds: str  # of the time of day {0}
    # Ends each subquery, to stop the engine from inlining a column's definition at every use.
    fence: str = ""
    # Wraps the result's columns, to stop the engine from inlining them into a caller's WHERE.
    last_fence: str = "{}"
    # Replaces every match of a pattern: its operands are the text, the pattern and the replacement.
    replace_all: str = "REGEXP_REPLACE({}, {}, {})"
    ignores_case: bool = True  # in the names of columns, even within quotes

    def name(self, name: str) -> str:
        """The name of a column, quoted."""
        if self.key == "spark" and "${" in name:
            raise InputError(f"Spark would replace the ${{ in the name {name!r}. Rename it.")
        return exp.to_identifier(name, quoted=True).sql(self.key)

    def text(self, value: str) -> str:
        literal = exp.Literal.string(value).sql(self.key)
        # Spark replaces ${name} with a setting's value, even within quotes.
        return literal.replace("${", "$\\u007B") if self.key == "spark" else literal

    def cast(self, operand: str, kind: str) -> str:
        """Casts `operand` to this engine's type for `kind`: "double", "float" or "text"."""
        return f"CAST({operand} AS {exp.DataType.build(kind).sql(self.key)})"

    def replaced(self, operand: str, pattern: str, by: str) -> str:
        return self.replace_all.format(operand, self.text(pattern), self.text(by))

    def table(self, typed: str) -> str:
        """Quotes a table name such as sales.cases. A bare word gets the engine's default case."""
        parts = []
        for quoted, ticked, bare in _PART.findall(typed):
            name = quoted.replace('""', '"') or ticked or bare
            if bare.isidentifier():
                name = normalize_identifiers(exp.Identifier(this=bare), dialect=self.key).name
            parts.append(self.name(name))
        if not parts:
            raise InputError(f"The table's name is {typed!r}. Give one such as cases.")
        return ".".join(parts)


DIALECTS = [
    Dialect(
        "duckdb",
        "EPOCH(CAST({0} AS TIMESTAMP))",
        "EPOCH(CAST(CAST({0} AS TEXT) AS INTERVAL))",
        fence=" OFFSET 0",
        replace_all="REGEXP_REPLACE({}, {}, {}, 'g')",
    ),
    Dialect(
        "postgres",
        "EXTRACT(EPOCH FROM CAST({0} AS TIMESTAMP))",
        "EXTRACT(EPOCH FROM CAST(CAST({0} AS TEXT) AS INTERVAL))",
        fence=" OFFSET 0",
        replace_all="REGEXP_REPLACE({}, {}, {}, 'g')",
        ignores_case=False,
    ),
    Dialect(
        "spark",
        "TIMESTAMPDIFF(MICROSECOND, TIMESTAMP_NTZ '1970-01-01', CAST({0} AS TIMESTAMP_NTZ)) / 1e6",
        _FROM_TEXT,
        last_fence="INLINE(ARRAY(STRUCT({})))",
    ),
    Dialect(
        "bigquery",
        "UNIX_MICROS(CAST({0} AS TIMESTAMP)) / 1e6",
        "TIME_DIFF(CAST({0} AS TIME), TIME '00:00:00', MICROSECOND) / 1e6",
    ),
    Dialect(
        "snowflake",
        "DATE_PART(EPOCH_MICROSECOND, CAST({0} AS TIMESTAMP_NTZ)) / 1e6",
        _FROM_TEXT,
        ignores_case=False,
    ),
]


def dialect_named(key: str) -> Dialect:
    by_key = {dialect.key: dialect for dialect in DIALECTS}
    if (found := by_key.get(str(key).lower().replace("postgresql", "postgres"))) is None:
        raise InputError(f"There is no SQL dialect {key!r}. {suggest(key, list(by_key))}")
    return found
