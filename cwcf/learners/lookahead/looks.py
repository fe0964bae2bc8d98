"""Early checks during lookahead's training in `auto`, which end it if it cannot catch up."""

from dataclasses import dataclass

from cwcf.learners.auto.race import Dropped

SHARES = (0.04, 0.12, 0.35)  # the shares of its training after which it is compared with the others
FEWEST_CYCLES = 4  # a look before the last one is skipped if it comes after fewer cycles
# The share of the cost of answering blind that training after the last look is trusted to save.
STILL_TO_GAIN = 0.025
EARLY_POWER = 0.7  # an earlier look allows more, by this power of how much earlier it is


@dataclass
class Looks:
    """The points in training at which lookahead is compared with the others, and may give up."""

    blind_cost: float
    pending: list[float]  # shares of the training

    @staticmethod
    def during(cycles: int, blind_cost: float) -> "Looks":
        early = [share for share in SHARES[:-1] if share * cycles >= FEWEST_CYCLES]
        return Looks(blind_cost, [*early, SHARES[-1]])

    def is_due(self, done: float) -> bool:
        return bool(self.pending) and self.pending[0] <= done < 1

    def judge(self, done: float, behind: float, costs: list[float]) -> None:
        """Raises `Dropped` if lookahead is too far `behind` the best other candidate to catch up.

        `done` is the share of training so far, and `costs` are each round's, on validation rows. If
        one more round like the last would close the gap, it is spared and checked again. A policy
        that must buy one feature to make sense of the others starts badly, and then gains fast.
        """
        before, now = [self.blind_cost, *costs][-2:]
        if behind <= STILL_TO_GAIN * max(1, SHARES[-1] / done) ** EARLY_POWER * self.blind_cost:
            self.pending = [share for share in self.pending if share > done]
        elif behind > before - now:
            raise Dropped(f"dropped early, {behind:+.3g} against the best other")
