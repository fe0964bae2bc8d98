"""What the user may say about how a file is to be read."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from cwcf.errors import InputError
from cwcf.files.tables.names import as_text
from cwcf.files.tables.notation import Notation

NO_HEADER = 0


@dataclass(frozen=True)
class Reading:
    encoding: str | None = None
    sheet: str | None = None
    header: int | None = None  # the row's number in an editor, or NO_HEADER
    notation: Notation = field(default_factory=Notation)
    legacy_encoding: str | None = None  # for text that is not Unicode, if not Windows-1252

    @staticmethod
    def typed(
        encoding: str | None = None,
        sheet: Any = None,
        header: Any = None,
        missing: Any = None,
        decimal: str | None = None,
        date_order: str | None = None,
        blank_is_no: Sequence[str] = (),
    ) -> "Reading":
        """Builds the options from the command line's flags, or from the pipeline's config."""
        if encoding is not None:
            try:
                "a".encode(encoding := codecs.lookup(str(encoding)).name)
            except (LookupError, UnicodeError):
                cure = "Give one such as utf-8, cp1251 or gbk."
                raise InputError(f"There is no encoding {encoding!r}. {cure}") from None
        notation = Notation(decimal, _codes(missing), date_order, tuple(blank_is_no))
        return Reading(encoding, None if sheet is None else str(sheet), _row(header), notation)

    def for_terms(self) -> "Reading":
        """Returns the options for the price and error-cost files that go with this table.

        Those files have their own layout, so only the decimal mark and the encoding carry over.
        """
        return Reading(notation=Notation(self.notation.decimal), legacy_encoding=self.encoding)


def _codes(missing: Any) -> tuple[str, ...]:
    given = [] if missing is None else missing if isinstance(missing, list | tuple) else [missing]
    codes = (code.strip() for typed in given for code in as_text(typed).split(","))
    return tuple(dict.fromkeys(filter(None, codes)))


def _row(header: Any) -> int | None:
    if header is False or (text := str(header).strip().casefold()) == "none":
        return None if header is None else NO_HEADER
    if not text.isdecimal() or int(text) < 1:
        raise InputError(f"The header is {header!r}. Give its row's number, from 1, or none.")
    return int(text)
