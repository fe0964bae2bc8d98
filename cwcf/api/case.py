"""One live case, by ask and tell."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.data.schema import Schema
from cwcf.errors import InputError
from cwcf.problem.ledger import IllegalPurchase, Ledger
from cwcf.problem.terms import Terms

ONLY_ROW = np.zeros(1, int)


@dataclass(frozen=True)
class Reason:
    """Why a case goes on or stops. Print it, or read its two lists.

    Attributes
    ----------
    likeliest : list of (label, probability)
    purchases : list of (feature, worth, price)
        Best first. Worth is the error cost that the purchase is expected to save, net of those that
        follow it. Empty for methods other than lookahead.
    """

    likeliest: list[tuple[Any, float]]
    purchases: list[tuple[Any, float, float]]

    def __str__(self) -> str:
        lines = [
            "Likeliest: " + ", ".join(f"{label} {chance:.0%}" for label, chance in self.likeliest)
        ]
        lines += [
            f"{name}: worth {worth:.4g} at a price of {price:.4g}"
            for name, worth, price in self.purchases
        ]
        return "\n".join(lines)


class Case:
    """A case in progress; `CostAwareClassifier.new_case` makes one.

    Attributes
    ----------
    label, proba, spent
        The answer if it stopped now, the class probabilities, and the spending so far.
    known, bought, unavailable
        What was told, as `new_case` takes it: keep these to take the case up later.
    """

    def __init__(
        self,
        policy: Any,
        terms: Terms,
        schema: Schema,
        classes: Array,
        known: Mapping[Any, Any],
        bought: Mapping[Any, Any],
        unavailable: Iterable[Any],
    ) -> None:
        self._policy, self._terms, self._schema, self._classes = policy, terms, schema, classes
        self._told: dict[int, Any] = {}
        self._pending: list[int] = []  # a policy may ask for several features at once
        values, paid = np.full((2, 1, len(schema.features)), np.nan)
        asked = np.zeros(values.shape, bool)
        for into, pairs in [
            (values, known.items()),
            (paid, bought.items()),
            (paid, [(each, None) for each in unavailable]),
        ]:
            for name, value in pairs:
                feature = self._place(name)
                if feature in self._told:
                    raise InputError(
                        f"{name!r} is given twice. Keep it in one of known, bought and unavailable."
                    )
                into[0, feature] = self._schema.encode_value(feature, value)
                asked[0, feature] = into is paid
                if into is paid or not np.isnan(
                    into[0, feature]
                ):  # a free value that is missing is just not known
                    self._told[feature] = value
        self._ledger = Ledger(terms, values)
        if asked.any():
            self._ledger.record(
                ONLY_ROW, asked, paid
            )  # history: it stands even if it broke the budget

    def _place(self, name: Any) -> int:
        return self._schema.names.place(name, "The model has no feature")

    def ask(self) -> Any:
        """The name of the feature to measure next, or None when it is time to answer."""
        if not self._pending:
            state = self._ledger.state
            choice = self._terms.with_panels(state.bought) & state.for_sale(self._terms)
            if not choice.any():
                choice = self._ledger.approve(state, self._policy.choose(state, self._terms))
            self._pending = np.flatnonzero(choice[0]).tolist()
        return self._schema.features[self._pending[0]] if self._pending else None

    def tell(self, name: Any, value: Any) -> None:
        """Give a feature's value in its raw units, or None if it cannot be had.

        Any open feature within the budget may be told, asked for or not, and is paid for. A wrong
        name or value raises `InputError` and leaves the case as it was.
        """
        feature = self._place(name)
        if feature in self._told:
            raise InputError(f"{name!r} has been told already. To correct it, start a new case.")
        values = np.full(self._ledger.step.shape, self._schema.encode_value(feature, value), float)
        asked = np.arange(values.size)[None] == feature
        if not np.isnan(values).all():
            try:
                self._ledger.approve(self._ledger.state, asked)
            except IllegalPurchase:
                left = self._terms.budget - self.spent
                raise InputError(
                    f"{name!r} costs more than the {left:g} left of the budget."
                ) from None
        self._ledger.record(ONLY_ROW, asked, values)
        self._told[feature] = value
        self._pending = (
            [each for each in self._pending if each != feature] if feature in self._pending else []
        )

    def reason(self, top: int = 3) -> Reason:
        """The `top` likeliest classes so far, and the best next purchases with worth and price."""
        proba, state, purchases = self.proba, self._ledger.state, []
        likeliest = [
            (self._classes.tolist()[each], float(proba[each])) for each in np.argsort(-proba)[:top]
        ]
        if hasattr(self._policy, "worth"):
            worth, prices = (
                self._policy.worth(state, self._terms)[0],
                self._terms.quote(state.bought)[0],
            )
            open_ = np.flatnonzero(self._policy.for_sale(state, self._terms)[0])
            for each in sorted(
                open_, key=lambda each: (prices[each] > 0, prices[each] - worth[each])
            )[:top]:
                purchases.append(
                    (self._schema.features[each], max(0.0, float(worth[each])), float(prices[each]))
                )
        return Reason(likeliest, purchases)

    @property
    def label(self) -> Any:
        return self._classes.tolist()[
            self._policy.classify(self._ledger.state, self._terms).label[0]
        ]

    @property
    def proba(self) -> Array:
        return self._policy.classify(self._ledger.state, self._terms).proba[0]

    @property
    def spent(self) -> float:
        return float(self._ledger.state.spent[0])

    def _told_where(self, mask: Array) -> dict[Any, Any]:
        return {
            self._schema.features[each]: value
            for each, value in self._told.items()
            if mask[0, each]
        }

    @property
    def known(self) -> dict[Any, Any]:
        return self._told_where(self._ledger.state.known & ~self._ledger.state.bought)

    @property
    def bought(self) -> dict[Any, Any]:
        return self._told_where(self._ledger.state.bought)

    @property
    def unavailable(self) -> list[Any]:
        return list(self._told_where(self._ledger.state.unavailable))

    def __repr__(self) -> str:
        return f"Case(known={self.known}, bought={self.bought}, unavailable={self.unavailable})"
