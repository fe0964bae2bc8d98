"""Which candidate `auto` takes: the simplest that does not clearly cost more than another.

Some candidates ("pupils") learn from synthetic rows that an ensemble on all features (the
"teacher") has labelled. They are compared with each other on more such rows, which have little
noise. Those rows would favour them over a candidate that learned from real rows. So such a
candidate is compared with the best pupil on real rows that neither has learned, and on the
synthetic ones only as far as the real ones are too few to decide.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.policy import Policy
from cwcf.learners.auto.pairing import Judged, difference, shared_rows
from cwcf.learners.auto.pilot_folds import PilotFolds
from cwcf.learners.auto.search import Lesson, Search
from cwcf.learners.auto.unordered import cost_of_holes
from cwcf.learners.methods import methods
from cwcf.learners.protocol.pupil import ProtocolPupil
from cwcf.learners.teacher.soft_rows import Estimate, SoftRows
from cwcf.plans.describing import is_written_out

# The typical error of the synthetic rows in comparing a candidate that learned from them with one
# that learned from real rows. It is a share of the cost of answering with nothing bought. Each kind
# of row counts by the inverse of its squared error.
SYNTHETIC_ERROR = 0.04
REFUTED = 2.5  # standard errors, past which real rows show the synthetic ones to be unusually bad
SYNTHETIC_ROWS = 400  # enough for that comparison: their own noise is then well below this error
# The allowance for error in a quick estimate of a candidate's cost, as a share of the cost of
# answering with nothing bought.
DRAFT_ERROR = 0.01
SMALL = 15  # leaves or tests: a larger policy is no simpler than another readable one
# This many real validation rows count as much as the synthetic holdout, when the two are pooled.
EVEN_ROWS = 1000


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
    _piloted: dict[str, tuple[Estimate, float]] = field(default_factory=dict)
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
        """Whether the candidate `name` is worth a full search, given the `best` one so far.

        `name` is a restricted form of other candidates, as a fixed panel is of a decision tree, so
        it can win only by being simpler and about as cheap. It is searched if a quick, optimistic
        estimate of its total cost is within noise of `best`'s. It never is if `best` learned from
        real rows.
        """
        search = self.search
        if not search.is_pupil(best):
            return False
        cost = self.on_holdout(search.best(best)).total_cost
        allowed = search.noise + DRAFT_ERROR * search.blind_cost
        return bool(search.planners[name].draft_cost(search.terms) <= cost + allowed)

    def _among(self, names: list[str]) -> Choice:
        """Estimates the total cost of each of `names`, and chooses the first that is good enough.

        That is the cheapest, or an earlier one that a person can read and whose cost is within
        noise of the cheapest. To be preferred to a cheaper readable one, it must also be small.
        """
        search = self.search
        pupils = {name: search.best(name) for name in names if search.is_pupil(name)}
        others = [name for name in names if name not in pupils]
        estimates = self.estimates(pupils, others)
        least = min(own.total_cost for own in estimates.values())
        readable = {name: estimates[name].total_cost for name in names if methods()[name].readable}

        def is_good_enough(name: str) -> bool:
            if name not in readable:
                return estimates[name].total_cost <= least
            is_small = getattr(search.best(name), "size", 0) <= SMALL
            is_in_front = is_small or readable[name] <= min(readable.values())
            return is_in_front and readable[name] <= least + search.noise

        chosen = next(filter(is_good_enough, names))
        beaten = least < estimates[chosen].total_cost
        notes = {chosen: "simpler, and within noise of the best"} if beaten else {}
        return Choice(chosen, estimates, notes)

    def estimates(self, pupils: dict[str, Policy], others: list[str]) -> dict[str, Estimate]:
        """Returns every candidate's estimated cost by name, on one scale so that they compare.

        `pupils` maps names to policies that were learned from the shared search rows, which are
        synthetic unless the table is large. `others` name the candidates that learned from real
        rows. If there are any of those, the pupils' costs are all shifted by as much as the best
        pupil's cost differs on real rows, and each other is placed by its paired difference from
        that pupil.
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
            policy = pupils[best]
            reference = self._judged(best, policy, judged[others[0]].rows)
            rise = reference.estimate.total_cost - estimates[best].total_cost
            estimates = {name: _at(own, own.total_cost + rise) for name, own in estimates.items()}
        else:
            reference, policy = judged[others[0]], self.search.best(others[0])
        for name, own in judged.items():
            if pupils:
                mine = self._judged(best, policy, own.rows)
                gap = self._blended(own, mine, self.search.best(name), policy)
            else:
                gap = difference(own, reference)[0]
            estimates[name] = _at(own.estimate, reference.estimate.total_cost + gap)
        return estimates

    def on_holdout(self, policy: Policy) -> Estimate:
        return self._on(self.search.holdout, policy)

    def by_itself(self, name: str) -> Judged:
        """Returns the held-out cost that a candidate measured for itself, with the rows behind it.

        `name` must be a candidate that learned from real rows, and not from synthetic ones.
        """
        if name not in self._own:
            planner = self.search.planners[name]
            estimate = planner.unseen_estimate(self.search.terms)
            self._own[name] = self._in_use(planner.judged_rows, estimate, self.search.best(name))
        return self._own[name]

    def _blended(self, judged: Judged, of_pupil: Judged, policy: Policy, pupil: Policy) -> float:
        """Returns by how much `policy` costs more than `pupil`, from both real and synthetic rows.

        `policy` learned from real rows and `pupil` from synthetic ones. `judged` and `of_pupil` are
        their costs on real rows. The larger the standard error of that difference, the more it is
        shrunk towards the one on synthetic rows. But now and then those are far off, as when they
        blur a fine pattern that `policy` reads. So if the two differences disagree by more than
        their errors allow, the excess is put down to the synthetic rows.
        """
        gap, error = difference(judged, of_pupil)
        if not self.is_taught:
            return gap
        own, theirs = (self._on(self._synthetic, each).total_cost for each in (policy, pupil))
        apart, usual = own - theirs - gap, (SYNTHETIC_ERROR * self.search.blind_cost) ** 2
        # A few real rows may by chance lack the mistakes that the synthetic difference implies.
        unseen = abs(own - theirs) * self.search.terms.mistake / len(judged.rows.x)
        # A network's cost on real rows is inferred from that of decision trees (see `_judged`),
        # and the synthetic rows may flatter those by another amount.
        inferred = 0 if is_written_out(pupil) else usual
        excess = max(0, apart**2 - REFUTED**2 * (error**2 + unseen + usual + inferred))
        return gap + apart * error**2 / (error**2 + usual + excess)

    def _judged(self, name: str, pupil: Policy, wanted: SoftRows) -> Judged:
        """Estimates the cost on real rows of `pupil`, a policy that was fitted to synthetic ones.

        `name` is its candidate. It is to be compared with one that was judged on the rows `wanted`,
        so we use the validation rows or the cross-validation folds, whichever share more rows with
        those.

        On the folds, a quick policy such as a greedy decision tree is refitted in place of the
        pupil. The pupil's cost on synthetic rows is assumed to be as optimistic as that policy's.
        But the estimate is never below the pupil's own cost on the folds' rows: its labels came
        from a model that has learned those, and new rows cannot be expected to cost less.
        """
        options = [rows for rows in (self.unseen, self._fold_rows) if rows]
        rows = max(options, key=lambda rows: len(shared_rows(rows, wanted)[0]))
        measured = self._in_use(rows, self._on(rows, pupil), pupil)
        if rows is self.unseen:
            return measured
        real, synthetic = self._of_pilots(name)
        rise = self.on_holdout(pupil).total_cost - synthetic
        by_row = real.by_row + rise * rows.mass.sum(1)
        inferred = Judged(rows, Estimate(real.total_cost + rise, real.spent, by_row))
        return max(inferred, measured, key=lambda own: own.estimate.total_cost)

    @cached_property
    def _fold_rows(self) -> SoftRows | None:
        """The held-out real rows of all cross-validation folds, or None if there are no folds."""
        return SoftRows.joined(self.pilot_folds.judged) if self.pilot_folds else None

    def _of_pilots(self, name: str) -> tuple[Estimate, float]:
        """Cross-validates quick stand-ins for a candidate that learns from synthetic rows.

        Refitting the candidate `name` in every fold would be slow. So each fold fits a quick policy
        instead (a "pilot"), by default a greedy decision tree, to that fold's synthetic rows. The
        default is also used while the candidate is still in training.

        Returns the pilots' estimated cost on the folds' held-out real rows, and their total cost on
        fresh synthetic rows. The difference shows how optimistic an estimate on synthetic rows is.
        """
        if name not in self._piloted:
            search, folds, rows = self.search, self.pilot_folds, self._fold_rows
            assert folds and rows
            protocol = ProtocolPupil(Lesson(search.population, search.holdout, search.max_leaves))
            setting = search.planners.get(name, protocol), search.terms
            real = self._in_use(rows, folds.real_estimate(*setting), folds.pilots(*setting)[0])
            self._piloted[name] = real.estimate, folds.synthetic_cost(*setting)
        return self._piloted[name]

    def _in_use(self, rows: SoftRows, estimate: Estimate, policy: Policy) -> Judged:
        """Returns the real `rows` with `policy`'s `estimate`, less the cost of unordered tests.

        Past records lack the tests that nobody ordered, but in use those can be bought. The
        correction is spread over the rows by their weights.
        """
        moved = self._as_in_use(estimate, policy)
        by_row = estimate.by_row + (moved.total_cost - estimate.total_cost) * rows.mass.sum(1)
        return Judged(rows, moved._replace(by_row=by_row))

    def _as_in_use(self, estimate: Estimate, policy: Policy, real_share: float = 1) -> Estimate:
        """Returns `estimate` as it would be in use, where every test can be ordered.

        It was made on real rows that lack the tests which nobody ordered. We subtract what such
        blanks cost `policy` when they are put into the synthetic rows. `real_share` is the weight
        that real rows had in the estimate.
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
        """The weight of the real validation rows when they are pooled with the synthetic ones."""
        count = len(self.unseen.x) if self.unseen and self.is_taught else 0
        return count / (count + EVEN_ROWS)

    @cached_property
    def _for_pupils(self) -> SoftRows:
        """The rows for comparing the candidates that learn from synthetic rows.

        They are the held-out synthetic rows and any real validation rows. The two are pooled
        because the synthetic labels are biased, and the real ones are noisy.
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
