"""What a policy must have to be written out for a person."""

from typing import Protocol, runtime_checkable

from cwcf.core.terms import Terms
from cwcf.plans.wording import Wording


@runtime_checkable
class Describes(Protocol):
    def describe(self, wording: Wording, terms: Terms) -> str:
        """The whole policy as indented text, with names and units from a `Wording`."""
