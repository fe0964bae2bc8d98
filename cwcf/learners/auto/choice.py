"""Which candidate `auto` takes: the simplest that is not clearly dearer than another.

The teacher's pupils are compared with each other on its synthetic rows, which have little noise.
Those rows would favour them over a candidate that learned from real rows. So such a candidate is
compared with the best pupil on real rows that neither has learned, and on the synthetic ones only
in so far as the real ones are too few to tell.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.policy import Policy
from cwcf.learners.auto.pairing import Judged, difference, shared_rows
from cwcf.learners.auto.pilot_folds import PilotFolds
from cwcf.learners.auto.search import Search
from cwcf.learners.auto.unordered import cost_of_holes
from cwcf.learners.methods import methods
from cwcf.learners.teacher.soft_rows import Estimate, SoftRows

# How far the synthetic rows typically misjudge a pupil against a candidate of real rows, as a share
# of the cost of answering blind. Each kind of row counts by the inverse of its squared error.
SYNTHETIC_ERROR = 0.05
SYNTHETIC_ROWS = 400  # enough for that comparison: their own noise is then well below this error
DRAFT_ERROR = 0.01  # of the cost of answering blind; a draft is not judged on the holdout
EVEN_ROWS = 1000  # in comparing pupils, this many validation rows count as much as the holdout


@dataclass(frozen=True)
class Choice:
    name: str
    estimates: dict[str, Estimate]  # their total costs are on one scale
    notes: dict[str, str]


@dataclass(frozen=True)
class Comparison:
    """Compares the candidates of one `search` on real and synthetic rows, and chooses one."""

    search: Search
    unseen: SoftRows | None  # real rows that no candidate has learned
    pilot_folds: PilotFolds | None
    is_taught: bool  # the holdout is synthetic; or else it is some of the unseen rows
    _own: dict[str, Judged] = field(default_factory=dict)
    _known: dict[tuple[int, int], tuple[Policy, Estimate]] = field(default_factory=dict)
    _by_holes: dict[int, tuple[Policy, Array]] = field(default_factory=dict)

    def choice(self, names: list[str]) -> Choice:
        """Chooses among the candidates `names`, which are listed simplest first.

        A candidate that is a restricted form of another, as a panel is of a protocol, is searched
        for last, and only if it may be as good as the best so far.
        """
        search = self.search
        late = [name for name in names if getattr(search.planners[name], "IS_SPECIAL_CASE", False)]
        if not any(search.is_pupil(name) for name in names if name not in late):
            return self._among(names)
        first = self._among([name for name in names if name not in late])
        hopeless = [name for name in late if not self._may_match(name, first.name)]
        choice = self._among([name for name in names if name not in hopeless])
        notes = dict.fromkeys(hopeless, "not searched: it would be clearly dearer")
        return replace(choice, notes=choice.notes | notes)

    def _may_match(self, name: str, best: str) -> bool:
        """Tells whether the candidate `name` is worth a full search, given the `best` one so far.

        `name` is a restricted form of other candidates, as a panel is of a protocol, so it can win
        only by being simpler and about as cheap. It is searched if a quick, optimistic estimate of
        its total cost is within noise of `best`'s. It never is if `best` learned from real rows.
        """
        search = self.search
        if not search.is_pupil(best):
            return False
        cost = self.on_holdout(search.best(best)).total_cost
        allowed = search.noise + DRAFT_ERROR * search.blind_cost
        return bool(search.planners[name].draft_cost(search) <= cost + allowed)

    def _among(self, names: list[str]) -> Choice:
        """Estimates the total cost of each of `names`, and chooses the first that is good enough.

        That is the cheapest, or an earlier one that a person can read and whose cost is within
        noise of the cheapest.
        """
        search = self.search
        pupils = {name: search.best(name) for name in names if search.is_pupil(name)}
        others = [name for name in names if name not in pupils]
        estimates = self.estimates(pupils, others)
        least = min(own.total_cost for own in estimates.values())
        chosen = next(
            name
            for name in names
            if estimates[name].total_cost <= least + search.noise * methods()[name].readable
        )
        beaten = least < estimates[chosen].total_cost
        notes = {chosen: "simpler, and within noise of the best"} if beaten else {}
        return Choice(chosen, estimates, notes)

    def estimates(self, pupils: dict[str, Policy], others: list[str]) -> dict[str, Estimate]:
        """Returns every candidate's estimated cost by name, on one scale so that they compare.

        `pupils` maps names to policies that were learned from the population. `others` name the
        candidates that learned from real rows. If there are any of those, the pupils' costs are all
        shifted by as much as the best pupil's cost differs on real rows, and each other is placed
        by its paired difference from that pupil.
        """
        estimates = {
            name: self._as_in_use(self._on(self._for_pupils, policy), policy, self._real_share)
            for name, policy in pupils.items()
        }
        if not others:
            return estimates
        judged = {name: self.by_itself(name) for name in others}
        if pupils:
            best = min(estimates, key=lambda name: estimates[name].total_cost)
            reference, policy = self._judged(pupils[best], judged[others[0]].rows), pupils[best]
            rise = reference.estimate.total_cost - estimates[best].total_cost
            estimates = {name: _at(own, own.total_cost + rise) for name, own in estimates.items()}
        else:
            reference, policy = judged[others[0]], self.search.best(others[0])
        for name, own in judged.items():
            if pupils:
                mine = self._judged(policy, own.rows)
                gap = self._blended(*difference(own, mine), self.search.best(name), policy)
            else:
                gap = difference(own, reference)[0]
            estimates[name] = _at(own.estimate, reference.estimate.total_cost + gap)
        return estimates

    def on_holdout(self, policy: Policy) -> Estimate:
        return self._on(self.search.holdout, policy)

    def by_itself(self, name: str) -> Judged:
        """Returns a candidate of real rows' own estimate, with the held-out rows behind it."""
        if name not in self._own:
            planner = self.search.planners[name]
            estimate = planner.unseen_estimate(self.search.terms)
            self._own[name] = self._in_use(planner.judged_rows, estimate, self.search.best(name))
        return self._own[name]

    def _blended(self, gap: float, error: float, policy: Policy, pupil: Policy) -> float:
        """Returns by how much `policy` costs more than `pupil`, from both real and synthetic rows.

        `gap` is that difference on real rows. The larger its standard `error`, the more it is
        shrunk towards the difference on synthetic rows.
        """
        if not self.is_taught:
            return gap
        share = error**2 / (error**2 + (SYNTHETIC_ERROR * self.search.blind_cost) ** 2)
        own, theirs = (self._on(self._synthetic, each).total_cost for each in (policy, pupil))
        return gap + share * (own - theirs - gap)

    def _judged(self, pupil: Policy, wanted: SoftRows) -> Judged:
        """Estimates a pupil's cost on real rows, to compare it with a candidate judged on `wanted`.

        It uses the validation rows or the pilots' folds, whichever share more rows with `wanted`.

        On the folds, synthetic rows are assumed to flatter the pupil by as much as they flatter the
        pilots. But the estimate is never below the pupil's own cost on the folds' rows: its teacher
        has learned those, and new rows cannot be expected to cost less.
        """
        options = [rows for rows in (self.unseen, self._fold_rows) if rows]
        rows = max(options, key=lambda rows: len(shared_rows(rows, wanted)[0]))
        measured = self._in_use(rows, self._on(rows, pupil), pupil)
        if rows is self.unseen:
            return measured
        real, synthetic = self._of_pilots
        rise = self.on_holdout(pupil).total_cost - synthetic
        by_row = real.by_row + rise * rows.mass.sum(1)
        inferred = Judged(rows, Estimate(real.total_cost + rise, real.spent, by_row))
        return max(inferred, measured, key=lambda own: own.estimate.total_cost)

    @cached_property
    def _fold_rows(self) -> SoftRows | None:
        """The real rows of all the pilots' folds."""
        return SoftRows.joined(self.pilot_folds.judged) if self.pilot_folds else None

    @cached_property
    def _of_pilots(self) -> tuple[Estimate, float]:
        """The pilots' cross-validated estimate on real rows, and their cost on synthetic ones.

        The difference shows how much the synthetic rows flatter a pupil.
        """
        search, folds, rows = self.search, self.pilot_folds, self._fold_rows
        assert folds and rows
        setting = search.population, search.terms, search.max_leaves
        pilot = folds.pilots(*setting)[0]
        real = self._in_use(rows, folds.real_estimate(*setting), pilot).estimate
        return real, folds.synthetic_cost(*setting)

    def _in_use(self, rows: SoftRows, estimate: Estimate, policy: Policy) -> Judged:
        """Returns the real `rows` with the `estimate` on them, corrected by `_as_in_use`."""
        moved = self._as_in_use(estimate, policy)
        by_row = estimate.by_row + (moved.total_cost - estimate.total_cost) * rows.mass.sum(1)
        return Judged(rows, moved._replace(by_row=by_row))

    def _as_in_use(self, estimate: Estimate, policy: Policy, real_share: float = 1) -> Estimate:
        """Returns `estimate` as it would be in use, where every test can be ordered.

        It was made on real rows that lack the tests which nobody ordered. We subtract what those
        blanks cost `policy`; see `unordered.py`. `real_share` is the weight that real rows had in
        the estimate.
        """
        holes, search = self.pilot_folds.unordered if self.pilot_folds else None, self.search
        if holes is None or not real_share:
            return estimate
        if id(policy) not in self._by_holes:
            found = cost_of_holes(policy, search.terms, search.holdout, holes)
            self._by_holes[id(policy)] = policy, found
        total, spent = np.subtract(estimate[:2], real_share * self._by_holes[id(policy)][1])
        return estimate._replace(total_cost=float(total), spent=max(0.0, float(spent)))

    @property
    def _real_share(self) -> float:
        """The weight of the real validation rows in `_for_pupils`."""
        count = len(self.unseen.x) if self.unseen and self.is_taught else 0
        return count / (count + EVEN_ROWS)

    @cached_property
    def _for_pupils(self) -> SoftRows:
        """The rows on which pupils are compared: the synthetic holdout and any validation rows.

        They are pooled because the holdout's labels are biased, and the real ones are noisy.
        """
        holdout, unseen, share = self.search.holdout, self.unseen, self._real_share
        if unseen is None or not share:
            return holdout
        mass = np.vstack([(1 - share) * holdout.mass, share * unseen.mass])
        return SoftRows(np.vstack([holdout.x, unseen.x]), mass)

    @cached_property
    def _synthetic(self) -> SoftRows:
        return self.search.holdout.first(SYNTHETIC_ROWS)

    def _on(self, rows: SoftRows, policy: Policy) -> Estimate:
        """Returns the policy's estimate on `rows`, computing it only once."""
        if (key := (id(rows), id(policy))) not in self._known:
            self._known[key] = policy, rows.estimate(policy, self.search.terms)
        return self._known[key][1]


def _at(estimate: Estimate, total_cost: float) -> Estimate:
    return estimate._replace(total_cost=max(total_cost, estimate.spent))
