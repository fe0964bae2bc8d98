"""Encodes a table's columns in SQL as the numbers that a plan reads, like `Schema.encode`."""

import re
import sys
import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cwcf.core.conditions import NO_HIGH, NO_LOW, Values
from cwcf.errors import CwcfWarning
from cwcf.export.sql.dialects import Dialect
from cwcf.export.sql.expressions import NULL, Condition, Sql, all_of, as_sql, first_of, no, sql
from cwcf.files.tables.names import as_text
from cwcf.files.tables.numbers import FLAGS, MISSING, MISSING_NUMBER, first_number
from cwcf.files.tables.schema import Schema
from cwcf.runtime.cases.open_cases import PENDING, UNAVAILABLE

SECONDS_A_DAY = 86_400.0
SPACES = "[\\s\u00a0]+"  # a pattern that Python and every engine read alike
SHORTEST_NUMBER = re.compile(r"-?\d+(\.\d*[1-9])?")


@dataclass(frozen=True)
class Cell:
    """SQL expressions that read one feature's column of the user's table.

    With `is_open` the rows are cases in progress, whose cells may say "pending" or "unavailable".
    """

    schema: Schema
    feature: int
    dialect: Dialect
    is_open: bool = False

    @cached_property
    def value(self) -> Sql:
        """A number, or a category's code. NULL if there is none."""
        if self.schema.levels[self.feature] is not None:
            return self._code()
        if self.feature in self.schema.flags:  # the column may be of booleans, numbers or text
            words = {word: as_sql(number) for word, number in FLAGS.items()}
            words |= dict.fromkeys([*self._blanks, *self._marks], NULL)
            number = self._looked_up(self._word, words, sql(self._double("{}"), self._word))
        else:
            number = Sql(self._number(), reads_table=True)
        if self._blank_is_no:
            number = as_sql(first_of([(self.says("", "nan"), 0.0)], number))
        codes = self.schema.notation.missing_numbers if self._kind == "number" else []
        is_no_code = (sql("({} <> {})", number, code) for code in codes if np.isfinite(code))
        # Engines disagree on how NaN compares, but none has it below the largest number.
        is_finite = sql("(ABS({}) <= {})", number, sys.float_info.max)
        return as_sql(first_of([(all_of(is_finite, *is_no_code), number)], NULL))

    @cached_property
    def has_value(self) -> Condition:
        return sql("({} IS NOT NULL)", self.value, is_cheap=True)

    def among(self, values: Values) -> Condition:
        """Tests if the value is in the set.

        This is NULL without a value, so test `has_value` too.
        """
        if values.among is not None:
            codes = [int(own) if own % 1 == 0 and abs(own) < 1e9 else own for own in values.among]
            listed = ", ".join(as_sql(code).text for code in codes)
            return bool(codes) and sql(f"({{}} IN ({listed}))", self.value, is_cheap=True)
        low, high = values.low, values.high
        above, below = (">" if low.after else ">="), ("<=" if high.after else "<")
        return bool(values) and all_of(
            low == NO_LOW or sql(f"({{}} {above} {{}})", self.value, low.value, is_cheap=True),
            high == NO_HIGH or sql(f"({{}} {below} {{}})", self.value, high.value, is_cheap=True),
        )

    def says(self, *words: str) -> Condition:
        listed = ", ".join(map(self.dialect.text, words))
        return bool(words) and sql("(COALESCE({}, '') IN ({}))", self._word, Sql(listed))

    def is_marked(self, mark: str) -> Condition:
        return mark in self._marks and self.says(mark)

    @cached_property
    def is_filled(self) -> Condition:
        """Tests if the cell is filled, even with something that cannot be read as a value.

        A blank, "pending" and "unavailable" do not count.
        """
        return no(self.says(*self._blanks, *self._marks))

    @property
    def _kind(self) -> str:
        return self.schema.kind(self.feature)

    @property
    def _column(self) -> str:
        return self.dialect.name(column_name(self.schema.features[self.feature]))

    @property
    def _blank_is_no(self) -> bool:
        name = as_text(self.schema.features[self.feature])
        return not self.is_open and name in self.schema.notation.blank_is_no

    @cached_property
    def _text(self) -> Sql:
        text = self.dialect.cast(self._column, "text")
        if self._kind == "category":  # TRIM alone would leave a tab, or the CR of a line's end
            text = self.dialect.replaced(text, SPACES, " ")
        return Sql(f"TRIM({text})", reads_table=True)

    @cached_property
    def _word(self) -> Sql:
        return Sql(f"LOWER({self._text.text})", reads_table=True)

    @cached_property
    def _marks(self) -> list[str]:
        """The words that mark a cell as unavailable or pending, unless they name a category."""
        levels = {level.lower() for level in self.schema.levels[self.feature] or ()}
        return [mark for mark in (UNAVAILABLE, PENDING) if self.is_open and mark not in levels]

    @cached_property
    def _blanks(self) -> list[str]:
        notation = self.schema.notation
        usual = MISSING if self._kind == "category" else MISSING_NUMBER
        numbers = {spell(code) for code in notation.missing_numbers for spell in (str, as_text)}
        return sorted(usual | numbers | {code.lower() for code in notation.missing})

    def _double(self, operand: str) -> str:
        return self.dialect.cast(operand, "double")

    def _number(self) -> str:
        number = self._double(self._column)
        if self.feature in self.schema.singles:
            number = self._as_typed(number)
        if self._kind != "number":
            way = self.dialect.date_seconds if self._kind == "date" else self.dialect.time_seconds
            number = f"{self._double(way.format(self._column))} / {as_sql(SECONDS_A_DAY).text}"
        if self.feature in self.schema.whole_days:
            number = self._double(f"FLOOR({number})")
        # Comparing text is slow, so it is done only where a word or a date may stand for no value.
        notation = self.schema.notation
        as_numbers = notation.missing_numbers if self._kind == "number" else []
        if not self.is_open and len(notation.missing) == len(as_numbers):
            return number
        words = ", ".join(map(self.dialect.text, [*self._blanks, *self._marks]))
        return f"CASE WHEN {self._word.text} NOT IN ({words}) THEN {number} END"

    def _as_typed(self, number: str) -> str:
        """Reads a 4-byte 0.3 as 0.3 and not as 0.30000001, even if its column now has 8 bytes."""
        single = self.dialect.cast(number, "float")
        typed = self._double(self.dialect.cast(single, "text"))
        # Above this range a 4-byte number has no fraction. Below it, the cast may raise an error.
        return (
            f"CASE WHEN ABS({number}) NOT BETWEEN 1e-30 AND 1e7 THEN {number}"
            f" WHEN {self._double(single)} = {number} THEN {typed} ELSE {number} END"
        )

    def _code(self) -> Sql:
        """Returns SQL for a category's code.

        We list each spelling that an engine may give a level, and let the schema encode it.
        """
        own_levels = self.schema.levels[self.feature] or []
        levels = [re.sub(SPACES, " ", level, flags=re.ASCII) for level in own_levels]
        spellings = {level.lower() for level in levels} | {*FLAGS, "0", "1", *self._blanks}
        spellings |= {*self.schema.codes.get(self.feature, ())}
        spellings |= {as_text(own) for own in map(first_number, spellings) if own is not None}
        with warnings.catch_warnings(action="ignore", category=CwcfWarning):
            found = self.schema.encode_values(self.feature, sorted(spellings), "A spelling")
        other = self.schema.other_level(self.feature)
        codes: dict[str, int | None] = {
            word: None if np.isnan(code) else int(code)
            for word, code in zip(sorted(spellings), found.tolist(), strict=True)
        }
        codes |= dict.fromkeys([*self._marks, *[""] * self.is_open])
        loose = {
            word: NULL if code is None else as_sql(code)
            for word, code in codes.items()
            if code != other
        }
        word = sql("COALESCE({}, '')", self._word)
        # A column of decimals writes the code 2 as 2.0 or 2.00, so such zeros are dropped.
        without_zeros = self.dialect.replaced("{}", r"\.?0*$", "")
        number = sql(f"CASE WHEN {{}} LIKE '%.%' THEN {without_zeros} END", word, word)
        numbers = {own: code for own, code in loose.items() if SHORTEST_NUMBER.fullmatch(own)}
        unlisted = NULL if other is None else as_sql(other)
        by_word = self._looked_up(word, loose, self._looked_up(number, numbers, unlisted))
        # Engines differ in how they lowercase non-ASCII letters, and levels may differ only in
        # case. So such levels are matched exactly first.
        exact = {
            level: as_sql(code)
            for code, level in enumerate(levels)
            if not level.isascii() or codes[level.lower()] != code
        }
        return self._looked_up(self._text, exact, by_word)

    def _looked_up(self, key: Sql, results: dict[str, Sql], otherwise: Sql) -> Sql:
        if not results:
            return sql(self._double("{}"), NULL) if otherwise is NULL else otherwise
        arms = [
            own
            for text, result in results.items()
            for own in (Sql(self.dialect.text(text)), result)
        ]
        return sql(
            f"CASE {{}} {'WHEN {} THEN {} ' * len(results)}ELSE {{}} END", key, *arms, otherwise
        )


def column_name(name: object) -> str:
    return name if isinstance(name, str) else as_text(name)
