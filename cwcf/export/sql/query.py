"""Builds the SQL query that `Model.to_sql` returns."""

from cwcf.errors import InputError
from cwcf.export.document import plan_of
from cwcf.export.sql import full_records, open_cases
from cwcf.export.sql.cells import column_name
from cwcf.export.sql.dialects import Dialect, dialect_named
from cwcf.export.sql.expressions import Sql
from cwcf.export.sql.layers import select
from cwcf.runtime.model import Model


def query(
    model: Model, dialect: str, table: str, next: bool = False, id_column: str | None = None
) -> str:
    """Returns one SELECT that answers the rows of `table` as the model does.

    With `next`, it says what to order next for cases in progress. `id_column` is copied into the
    result; by default it is the model's own, or else the features that the model reads are copied.
    """
    own = dialect_named(dialect)
    plan_of(model)  # check before freezing: the error may need the planner to estimate costs
    model = model.frozen_copy()  # the query must hold no more of the training rows than a file does
    plan = plan_of(model)
    _check_names(model, own)
    results = (open_cases if next else full_records).columns(model, plan, own)
    taken = {name.casefold() for name in results}
    if (id_column := id_column or model.id_column) is None:
        names = (column_name(model.features[feature]) for feature in plan.features)
        copied = [name for name in names if name.casefold() not in taken]
    elif (copied := [column_name(id_column)])[0].casefold() in taken:
        raise InputError(
            f"The query has a column {id_column!r} of its own. Give another as the id."
        )
    outputs = {name: Sql(own.name(name), reads_table=True) for name in copied} | results
    meaning = "not measured yet" if next else "unavailable"
    return (
        f"-- cwcf model {model.fingerprint}, for {own.key}. NULL is a value that is {meaning}.\n"
        f"{select(outputs, own.table(table), own)}\n"
    )


def _check_names(model: Model, dialect: Dialect) -> None:
    """Refuses features that the engine cannot tell apart: it would read one column for both."""
    first: dict[str, str] = {}
    for name in map(column_name, model.features if dialect.ignores_case else []):
        if (twin := first.setdefault(name.lower(), name)) != name:
            raise InputError(
                f"The features {twin!r} and {name!r} differ only in case, which {dialect.key}"
                " ignores in the names of columns. Rename one, and fit again."
            )
