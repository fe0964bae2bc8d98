"""The query for cases in progress, as `next_steps` gives. NULL means not measured yet."""

from dataclasses import replace

from cwcf.core.terms import Terms
from cwcf.export.sql.answering import answer_columns, bill, double, listing, name_if
from cwcf.export.sql.cells import Cell
from cwcf.export.sql.dialects import Dialect
from cwcf.export.sql.expressions import (
    NULL,
    Condition,
    Number,
    Sql,
    all_of,
    any_of,
    as_sql,
    first_of,
    no,
    only_if,
    sql,
    total,
)
from cwcf.export.sql.full_records import Asked, Rounds, has_stake
from cwcf.export.sql.purchase_rule import Cases, Features, both, either, if_, others, within_budget
from cwcf.export.sql.walking import Arrival, holds, walk
from cwcf.plans.plan import Plan
from cwcf.plans.steps import Branch, Order
from cwcf.runtime.cases.open_cases import PENDING, UNAVAILABLE, unread_features
from cwcf.runtime.model import Model


def columns(model: Model, plan: Plan, dialect: Dialect) -> dict[str, Sql]:
    terms = model.acting_terms
    cells = [Cell(model.schema, at, dialect, is_open=True) for at in range(len(model.features))]
    cases = _cases(cells, unread_features(model).tolist(), terms)
    pending = both([cell.is_marked(PENDING) for cell in cells], cases.has_prerequisites)
    waits, rest, has_waited = _resumed(plan, cases, pending)
    cases, out = replace(cases, waits=waits), either(rest, pending)
    is_out = any_of(*out)
    asked = either(out, if_(no(is_out), cases.next_round(_chosen(plan, cases))))
    due = both(asked, others(pending))

    # A wait does not count against the cap until its round is over.
    standing = replace(cases, waits=total(waits, only_if(all_of(is_out, has_waited), -1)))
    is_final = all_of(no(any_of(*asked)), has_stake(cells, terms))
    label, chances = answer_columns(_answers_so_far(plan, standing), model, dialect, is_final)
    before, after = (bill(either(cases.paid, own), terms) for own in (pending, asked))
    price = first_of([(any_of(*due), sql("({} - {})", after, before))], NULL)
    own = {
        "next": listing([name_if(own, at, model, dialect) for at, own in enumerate(due)]),
        "price": double(price, dialect),
        **label,
        "spent": double(bill(cases.paid, terms), dialect),
    }
    return own | ({"waits": as_sql(waits)} if terms.delayed else {}) | chances


def _cases(cells: list[Cell], unread: list[bool], terms: Terms) -> Cases:
    """Returns the conditions under which each feature of an open case is bought or unavailable.

    `unread` marks the features whose values the model never reads. For those, any filled cell
    counts as bought.
    """
    bought, unavailable = [], []
    for cell, is_unread in zip(cells, unread, strict=True):
        bought.append(cell.is_filled if is_unread else cell.has_value)
        is_category = not is_unread and cell.schema.kind(cell.feature) == "category"
        is_unlisted = is_category and all_of(cell.is_filled, no(cell.has_value))
        unavailable.append(any_of(cell.is_marked(UNAVAILABLE), is_unlisted))
    return Cases(terms, cells, bought, unavailable, 0)


def _resumed(plan: Plan, cases: Cases, pending: Features) -> tuple[Number, Features, Condition]:
    """Infers the rounds of each open case from its results, as `core/resuming.py` does.

    The plan's rounds are replayed as far as the case followed them, and all other results count as
    one more round. Returns SQL for three things: the number of waits so far, the tests still to
    order in a round that was begun, and whether a delayed result of that last round is in.
    """
    terms, told = cases.terms, either(cases.bought, cases.unavailable)
    together = (terms.is_delayed | terms.bundles.any(1)).tolist()
    if not any(together):
        return 0, [False] * len(told), False

    def is_followed(asked: Asked) -> Condition:
        return all_of(*(any_of(no(own), told[feature]) for feature, own in asked.items()))

    rounds = Rounds(plan, terms, cases.cells, cases.bought, is_followed)
    left = both(told, others(rounds.asked))
    is_begun = any_of(*both(rounds.unfinished, together, either(left, pending)))
    has_waited = any_of(*both(left, cases.is_delayed, cases.bought))
    rest = if_(all_of(is_begun, no(has_waited)), both(rounds.unfinished, others(told)))
    fits = within_budget(bill(either(cases.paid, rest, pending), terms), terms)
    return total(rounds.waits, only_if(has_waited, 1)), if_(fits, rest), has_waited


def _wanted(order: Order, cases: Cases) -> Asked:
    return {
        feature: all_of(
            cases.open[feature],
            *(holds(cases.cells[at], cases.known[at], values) for at, values in conditions),
        )
        for feature, conditions in order.items
    }


def _chosen(plan: Plan, cases: Cases) -> Features:
    """Returns, for each feature, the condition under which the plan would order it next.

    As in `Plan.choose`, each case goes as far as the first order that still has a test for it.
    """
    wanting: list[list[Condition]] = [[] for _ in cases.cells]

    def stopping(step: Order | Branch, rows: Condition) -> Condition:
        wanted = _wanted(step, cases) if isinstance(step, Order) else {}
        for feature, own in wanted.items():
            wanting[feature].append(all_of(rows, own))
        return any_of(*wanted.values())

    stopped = walk(plan, cases.cells, lambda _, feature: cases.known[feature], stopping)
    delayed_last = (
        own.rows for own in stopped if isinstance(own.step, Order) and own.step.delayed_last
    )
    orders = (step.items for step in plan.steps if isinstance(step, Order) and len(step.items) > 1)
    in_company = sorted({item.feature for items in orders for item in items})
    taken = cases.affordable([any_of(*own) for own in wanting], in_company)
    return cases.next_of_order(taken, any_of(*delayed_last))


def _answers_so_far(plan: Plan, cases: Cases) -> list[Arrival]:
    """Returns where the open cases get their present answers, as `Plan.classify` finds them.

    A case that still lacks a test stops early if the step has a provisional answer, `so_far`.
    """

    def stopping(step: Order | Branch, rows: Condition) -> Condition:
        if not step.so_far:
            return False
        if isinstance(step, Order):
            return any_of(*_wanted(step, cases).values())
        return cases.open[step.feature]

    stopped = walk(plan, cases.cells, lambda _, feature: cases.known[feature], stopping)
    return [own._replace(step=getattr(own.step, "so_far", own.step)) for own in stopped]
