"""The query for full records, in which NULL is unavailable. It gives what `acquire` does."""

from collections.abc import Callable, Sequence

from cwcf.core.terms import Terms
from cwcf.export.sql.answering import (
    EMPTY,
    answer_columns,
    bill,
    concatenated,
    double,
    listing,
    name_if,
)
from cwcf.export.sql.cells import Cell
from cwcf.export.sql.dialects import Dialect
from cwcf.export.sql.expressions import (
    Condition,
    Number,
    Sql,
    all_of,
    any_of,
    as_sql,
    at_most,
    first_of,
    no,
    only_if,
    total,
)
from cwcf.export.sql.walking import holds, walk
from cwcf.plans.plan import Plan
from cwcf.plans.steps import Branch, Order, Step, following
from cwcf.plans.working_in import worked_in
from cwcf.runtime.model import Model

Asked = dict[int, Condition]  # by feature: whether a row asks for it, given that it is at the order


class Rounds:
    """Builds the SQL conditions under which each row asks for each test, round by round.

    It first writes the limits, prerequisites and mandatory tests into the plan as explicit steps.
    `has_value` holds a condition for each feature. `goes_on` maps a round's tests to a condition,
    and a row stops before the first round for which that is false.
    """

    def __init__(
        self,
        plan: Plan,
        terms: Terms,
        cells: Sequence[Cell],
        has_value: Sequence[Condition],
        goes_on: Callable[[Asked], Condition] = lambda _: True,
    ) -> None:
        self._terms, self._cells, self._has_value, self._goes_on = terms, cells, has_value, goes_on
        plan = worked_in(plan, terms)
        self._surely_asked, self._depth = _before_each_step(plan, terms)
        # The orders, grouped by how many orders precede them. A row reaches at most one of a group.
        self.by_depth: dict[int, list[tuple[Condition, Asked]]] = {}
        self._asking: list[list[Condition]] = [[] for _ in cells]
        self._stuck: list[list[Condition]] = [[] for _ in cells]
        self.ends = walk(plan, cells, self._in_hand, self._visit)
        self.asked = [any_of(*own) for own in self._asking]  # in the rounds that a row finished
        self.unfinished = [any_of(*own) for own in self._stuck]  # in the round that it stopped at

    def _in_hand(self, step: Step, feature: int) -> Condition:
        is_asked = feature in self._surely_asked[step] or any_of(*self._asking[feature])
        return all_of(is_asked, self._has_value[feature])

    def _visit(self, step: Order | Branch, rows: Condition) -> Condition:
        if isinstance(step, Branch):
            return False
        asked = {
            feature: all_of(
                *(holds(self._cells[at], self._in_hand(step, at), own) for at, own in conditions)
            )
            for feature, conditions in sorted(step.items, key=lambda item: item.feature)
        }
        goes_on = self._goes_on(asked)
        going, stuck = all_of(rows, goes_on), all_of(rows, no(goes_on))
        for feature, condition in asked.items():
            self._asking[feature].append(all_of(going, condition))
            self._stuck[feature].append(all_of(stuck, condition))
        self.by_depth.setdefault(self._depth[step], []).append((going, asked))
        return no(goes_on)

    def arrived(self, asked: Asked) -> Asked:
        return {at: all_of(own, self._has_value[at]) for at, own in asked.items()}

    @property
    def waits(self) -> Number:
        """The number of rounds in which a delayed result came."""

        def waited(rows: Condition, asked: Asked) -> Condition:
            came = (own for at, own in self.arrived(asked).items() if at in self._terms.delayed)
            return all_of(rows, any_of(*came))

        by_depth = (any_of(*(waited(*own) for own in orders)) for orders in self.by_depth.values())
        return total(*(only_if(own, 1) for own in by_depth))


def _before_each_step(plan: Plan, terms: Terms) -> tuple[dict[Step, set[int]], dict[Step, int]]:
    """Returns two dicts that are keyed by the steps of the plan.

    The first holds the features that are sure to have been asked for on every path to the step. The
    second holds the greatest number of orders on a path to it.
    """
    surely = {plan.start: set(terms.is_given.nonzero()[0].tolist())}
    depth = {plan.start: 0}
    for step in plan.steps:
        items = step.items if isinstance(step, Order) else ()
        after = surely[step] | {item.feature for item in items if not item.only_if}
        for then in following(step):
            surely[then] = surely.get(then, after) & after
            depth[then] = max(depth.get(then, 0), depth[step] + bool(items))
    return surely, depth


def columns(model: Model, plan: Plan, dialect: Dialect) -> dict[str, Sql]:
    terms = model.acting_terms
    cells = [Cell(model.schema, at, dialect) for at in range(len(model.features))]
    rounds = Rounds(plan, terms, cells, [cell.has_value for cell in cells])
    paid = [
        all_of(asked, at in terms.billed_if_unavailable or cells[at].has_value)
        for at, asked in enumerate(rounds.asked)
    ]

    def names(asked: Asked) -> Sql:
        arrived = rounds.arrived(asked).items()
        return concatenated([name_if(own, at, model, dialect) for at, own in arrived])

    by_round = [
        as_sql(first_of([(rows, names(asked)) for rows, asked in orders], EMPTY))
        for _, orders in sorted(rounds.by_depth.items())
    ]
    label, chances = answer_columns(rounds.ends, model, dialect, has_stake(cells, terms))
    own = {"spent": double(bill(paid, terms), dialect), "bought": listing(by_round)}
    return label | own | ({"waits": as_sql(rounds.waits)} if terms.delayed else {}) | chances


def has_stake(cells: Sequence[Cell], terms: Terms) -> Condition:
    """Returns the SQL condition that the column which scales the error costs is 0 or more.

    It is True if there is no such column. `acquire` raises for a blank or negative value there; a
    query cannot, so it gives such a row no label.
    """
    given = (cells[feature] for feature in terms.is_given.nonzero()[0].tolist())
    return all_of(*(all_of(cell.has_value, at_most(0, cell.value)) for cell in given))
