"""Any model on a Spark DataFrame. Each worker runs the model's own code on batches of its rows.

Spark is never imported here: the frame that the user gives brings all that is needed.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from cwcf.errors import InputError
from cwcf.files.tables.names import Names, as_text
from cwcf.runtime import batches
from cwcf.runtime.acquisition import Acquisition
from cwcf.runtime.attribution import checked_count
from cwcf.runtime.fetching import Fetcher
from cwcf.runtime.fitted import Fitted


def on_spark(
    model: Fitted,
    frame: Any,
    fetch: Callable[[Any, list[Any]], Any] | None,
    keep: list[str] | None,
    known: list[Any],
    by_round: bool,
    on_error: str,
    reasons: int,
) -> Any:
    """Returns a Spark DataFrame of the model's answers, computed lazily on each partition.

    `Model.acquire_on_spark` describes the arguments. They are checked here, before any job starts.
    """
    if not hasattr(type(frame), "mapInArrow"):
        raise InputError(f"frame is a {type(frame).__name__}. Give a Spark DataFrame.")
    columns, in_hand = Names(frame.columns), model.mask(known)
    kept = frame.columns if keep is None else columns.listed(keep, "The frame has no column")
    if fetch is None:
        read = [
            frame.columns[columns.place(own, "The frame has no column")] for own in model.features
        ]
    else:
        Fetcher.checked([None], fetch, model.schema, by_round, on_error)
        if in_hand.any():
            raise InputError(
                "known is for full records. With fetch, give such a column the price 0."
            )
        read = frame.columns
    names, sent = list(map(_text, model.features)), list(dict.fromkeys([*kept, *read]))
    types = _result_types(model, checked_count(reasons), fetch is not None)
    if taken := [name for name in kept if name.casefold() in map(str.casefold, types)]:
        raise InputError(
            f"The frame has a column {taken[0]!r}, and so has the result. Rename it, or name the"
            " columns to pass on with keep=[...]."
        )

    def answer(parts: Iterator[Any]) -> Iterator[Any]:
        import pyarrow

        for batch in (part.rename_columns(sent) for part in parts if part.num_rows):
            if fetch is None:
                records = pyarrow.table(batch.select(read).rename_columns(names))
                out = batches.from_records(model, records, in_hand, reasons=reasons)
                rows = []
            else:
                rows = batch.to_pylist()
                fetcher = Fetcher.checked(rows, fetch, model.schema, by_round, on_error)
                out = batches.by_fetching(model, fetcher, reasons)
            results = _result_columns(model, out, rows)
            arrays = [*batch.select(kept).columns, *(results[name] for name in types)]
            yield pyarrow.RecordBatch.from_arrays(arrays, [*kept, *types])

    needed = frame.select(*map(_quoted, sent))
    empty = (f"CAST(NULL AS {kind}) AS {_quoted(name)}" for name, kind in types.items())
    result = needed.selectExpr(*map(_quoted, kept), *empty).schema
    # mapInArrow fails on a name with a dot in it, so the columns travel under numbers.
    return needed.toDF(*map(str, range(len(sent)))).mapInArrow(answer, result)


def _quoted(name: str) -> str:
    """Quotes a column's name, so that a dot in it does not mean a field of a struct."""
    return f"`{name.replace('`', '``')}`"


def _text(value: Any) -> str:
    return value if isinstance(value, str) else as_text(value)


def _label_type(model: Fitted) -> str:
    kinds = set(map(type, model.answers.tolist()))
    if kinds == {bool} or kinds == {int}:
        return "boolean" if bool in kinds else "bigint"
    return "double" if kinds <= {int, float} else "string"


def _result_types(model: Fitted, reasons: int, is_lazy: bool) -> dict[str, str]:
    target = model.target
    types = {name: _label_type(model) if name == "label" else "double" for name in target.FIELDS}
    types |= {"spent": "double", "waits": "bigint", "bought": "array<string>"}
    types |= {f"p_{label}": "double" for label in target.chances(np.zeros(len(model.classes)))}
    lists = ["reasons"] * bool(reasons) + ["failed"] * is_lazy
    return types | dict.fromkeys(lists, "array<string>")


def _result_columns(model: Fitted, out: Acquisition, rows: list[Any]) -> dict[str, Any]:
    import pyarrow

    def lists(cells: Any) -> Any:
        return pyarrow.array(cells, pyarrow.list_(pyarrow.string()))

    answers = {name: own.tolist() for name, own in out.answer_columns.items()}
    if "label" in answers and (
        convert := {"string": _text, "double": float}.get(_label_type(model))
    ):
        answers["label"] = list(map(convert, answers["label"]))
    answers |= {f"p_{label}": np.array(own, float) for label, own in out.chances.items()}
    failed: dict[int, list[str]] = {id(row): [] for row in rows}
    for row, feature, _ in out.failures:
        failed[id(row)].append(_text(feature))
    return {
        "spent": pyarrow.array(out.spent),
        "waits": pyarrow.array(out.waits, pyarrow.int64()),
        "bought": lists([list(map(_text, names)) for names in out.order]),
        "reasons": lists(out.reasons or []),
        "failed": lists(list(failed.values())),
    } | {name: pyarrow.array(own) for name, own in answers.items()}
