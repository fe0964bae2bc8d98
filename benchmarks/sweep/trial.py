"""A situation's data and rivals, and the fit of each method in it."""

import zlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

import cwcf
from benchmarks.sweep.optimum import least_total_cost
from benchmarks.sweep.performance import Judge, Performance, places_of
from benchmarks.sweep.records import Records, new_cases, past_records
from benchmarks.sweep.rivals import UsersModel, plain_rivals
from benchmarks.sweep.situation import Situation

EFFORT = 0.3
JUDGED_ROWS = 1500  # of the records on which cwcf works out its own figures, at least


@dataclass(frozen=True, eq=False)
class Trial:
    situation: Situation
    effort: float = EFFORT
    _fits: dict[str, cwcf.Model] = field(default_factory=dict)

    def random(self, purpose: str) -> np.random.Generator:
        name = f"{self.situation.name} {purpose}"
        return np.random.default_rng([self.situation.seed, zlib.crc32(name.encode())])

    @cached_property
    def past(self) -> Records:
        return past_records(self.situation, self.situation.rows, self.random("past"), to_learn=True)

    @cached_property
    def users_model(self) -> UsersModel | None:
        return UsersModel(self.situation.world) if self.situation.final_model else None

    @cached_property
    def judge(self) -> Judge:
        cases = new_cases(self.situation, self.random("truth"))
        final = UsersModel(self.situation.world).predict(cases.X)
        return Judge(self.situation, cases, places_of(final, self.situation))

    @cached_property
    def optimum(self) -> float:
        return least_total_cost(self.situation, self.judge.cases)

    @cached_property
    def rivals(self) -> list[tuple[str, Performance]]:
        """Our own panel is among them, fitted for these terms with no other aim."""
        situation = self.situation
        if situation.final_model or situation.written or situation.new_terms or situation.arguments:
            panel = self._fitted("panel", situation.terms()).model_
        else:
            panel = self.model("panel")
        own = self.judge.of_batch(panel.acquire(self.judge.cases.X))
        return [*plain_rivals(self.judge, self.past), ("our panel", own)]

    def model(self, method: str) -> cwcf.Model:
        if method not in self._fits:
            situation = self.situation
            aims = situation.arguments | {
                "final_model": self.users_model,
                "protocol": situation.protocol,
            }
            if situation.new_terms:
                earlier = self._fitted(method, situation.earlier_terms() | aims)
                self._fits[method] = earlier.model_.with_terms(**situation.terms())
            else:
                self._fits[method] = self._fitted(method, situation.terms() | aims).model_
        return self._fits[method]

    def _fitted(self, method: str, arguments: dict[str, Any]) -> cwcf.CostAwareClassifier:
        estimator = cwcf.CostAwareClassifier(method=method, effort=self.effort, **arguments)
        return estimator.fit(self.past.X, self.past.y, **self.past.keywords)
