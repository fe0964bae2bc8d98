"""The value network's training targets: a purchase's fall in risk, plus the gain of going on.

Risk is the expected regret of answering now.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from cwcf.learners.lookahead.experience import Visits
from cwcf.learners.lookahead.networks import Appraisal, Networks
from cwcf.learners.lookahead.price_sampler import TermsBatch

SHORTLIST = 8  # purchases that are tried out in each state
# The loss's weight on errors in the differences between features, against the error in the best
# one's worth.
RANKING = 8


def shortlist(plan: Appraisal, legal: Tensor) -> Tensor:
    """Returns (B, K) the purchases whose outcomes are simulated, to make training targets.

    They are feature indices, K for each of B states. Half are those with the highest saving less
    price according to `plan`, the value network's predictions, best first. The others are drawn at
    random from the features that the mask `legal` (B, F) allows.
    """
    count = min(SHORTLIST, legal.shape[1])
    gains = (plan.worth - plan.quotes).masked_fill(~legal, -1e9)
    favourites = gains.topk((count + 1) // 2).indices
    luck = (torch.rand_like(gains) + legal).scatter_(1, favourites, -1)
    return torch.cat([favourites, luck.topk(count // 2).indices], 1)


def favourite_error(
    plan: Appraisal, favourite: Tensor, target: Tensor, visits: Visits, legal: Tensor
) -> Tensor:
    """Returns the predicted saving of each state's best purchase less its target, as (B, 1).

    `plan` holds the value network's predictions for a batch of B states, and `favourite` (B, 1) the
    feature that it rates best in each. The target is the lambda-return of the played episode, if
    `visits` has one for that state, and otherwise the one-step `target` (B, 1). The error is 0
    where the mask `legal` (B, F) does not allow the purchase.
    """
    target = target.where(visits.saved.isnan(), visits.saved)
    return (plan.worth.gather(1, favourite) - target) * legal.gather(1, favourite)


@dataclass(frozen=True)
class Targets:
    online: Networks
    average: Networks  # whose steadier predictor gives the risks
    trust: float
    onward: bool
    unlocks: bool  # a purchase can make other features free, as in a panel

    def errors(self, visits: Visits, terms: TermsBatch) -> tuple[Tensor, Tensor]:
        """Returns the value network's squared error in each state, and the risk; (B, 1) each."""
        predictor, value_network, known = (
            self.average.predictor,
            self.online.value_network,
            visits.known,
        )
        with torch.no_grad():
            expanded = self.online.expand(visits.z)
            seen = predictor.first(expanded, known)
            logits = predictor.rest(seen)
        hidden = value_network.first(expanded, known)
        plan = self.online.plan(hidden, logits, known, visits.bought, terms)
        with torch.no_grad():
            legal = terms.for_sale(visits.present, known, visits.bought)
            tried, terms = shortlist(plan, legal), terms[:, None]
            known, bought, open_ = self.successors(tried, visits, terms)
            if self.unlocks:
                seen, after = (
                    net.first(expanded[:, None], known) for net in (predictor, value_network)
                )
            else:
                seen = seen[:, None] + predictor.terms_of(expanded, tried)
                after = hidden[:, None] + value_network.terms_of(expanded, tried)
            later = predictor.rest(seen)
            following = self.online.plan(after, later, known, bought, terms)
            targets, counts = self.worth(plan, following, open_), legal.gather(1, tried)
            worth = plan.worth.gather(1, tried[:, :1])
            targets -= self.luck(worth, plan.risk, logits[:, None], later, terms)
        errors = (plan.ranks.gather(1, tried) * plan.risk - targets) * counts
        errors = errors - errors.sum(1, keepdim=True) / counts.sum(1, keepdim=True).clamp(min=1)
        worth_error = favourite_error(plan, tried[:, :1], targets[:, :1], visits, legal)
        ranking = RANKING * (errors * counts).square().mean(1, keepdim=True)
        return ranking + worth_error.square(), plan.risk

    def successors(
        self, tried: Tensor, visits: Visits, terms: TermsBatch
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Returns what is known, bought and for sale after each purchase (B, K); (B, K, F) each."""
        present = visits.present[:, None]
        new = tried[..., None] == torch.arange(present.shape[-1], device=tried.device)
        known, bought = visits.known[:, None] | new, visits.bought[:, None] | new
        if self.unlocks:
            free = present & ~known & (terms.quote(bought) == 0)
            known, bought = known | free, bought | free
        return known, bought, terms.for_sale(present, known, bought)

    def worth(self, plan: Appraisal, following: Appraisal, open_: Tensor) -> Tensor:
        """Returns (B, K) the one-step targets: each purchase's fall in risk, plus the later gain.

        `plan` holds the networks' predictions for the state before the purchase, and `following`
        those for the state after it. There the mask `open_` marks the features that can still be
        bought.
        """
        gain = following.best(open_)[0][..., 0].clamp(min=0)
        return self.trust * (plan.risk - following.risk[..., 0]) + self.onward * gain

    def luck(
        self, worth: Tensor, risk: Tensor, logits: Tensor, later: Tensor, terms: TermsBatch
    ) -> Tensor:
        """Returns (B, K) a control variate, which is subtracted to make the targets less noisy.

        It is the change in the expected cost of the present answer when a value is seen, from the
        class `logits` before to those `later`. That change is 0 on average, so it is pure noise. It
        is scaled down, as the gain from later purchases already cancels the share `worth / risk` of
        it.
        """
        answer = terms.answer_costs(logits.softmax(-1)).argmin(-1, keepdim=True)
        kept = terms.answer_costs(later.softmax(-1)).take_along_dim(answer, -1)[..., 0]
        taken_back = self.onward * (worth / risk.clamp(min=1e-6)).clamp(0, self.trust)
        return (self.trust - taken_back) * (risk - kept)


class WideTargets(Targets):
    """The targets for a wide table, where a mixture model ranks the features.

    The value network then learns only the worth of the top-ranked purchase, so only that is
    simulated.
    """

    def errors(self, visits: Visits, terms: TermsBatch) -> tuple[Tensor, Tensor]:
        expanded = self.online.expand(visits.z)
        legal = terms.for_sale(visits.present, visits.known, visits.bought)
        plan = self.online(
            expanded, visits.known, visits.bought, legal, terms, visits.own_prototypes
        )
        with torch.no_grad():
            _, tried = plan.best(legal)
            known, bought, open_ = self.successors(tried, visits, terms[:, None])
            following = self.online(
                expanded, known[:, 0], bought[:, 0], open_[:, 0], terms, visits.own_prototypes
            )
            targets = self.worth(plan, Appraisal(*(part[:, None] for part in following)), open_)
        return favourite_error(plan, tried, targets, visits, legal).square(), plan.risk
