"""What a purchase turned out to be worth: the fall in risk, plus the gain of going on."""

from dataclasses import dataclass

import torch
from torch import Tensor

from cwcf.agents.lookahead.brain import Brain, Plan
from cwcf.agents.lookahead.experience import Visits
from cwcf.agents.lookahead.offers import Offers

SHORTLIST = 8  # purchases that are tried out in each state
RANKING = 8  # the weight of the ranks' errors against the worth's


def shortlist(plan: Plan, legal: Tensor) -> Tensor:
    """(B, K): the planner's favourites, the best first, and as many others at random."""
    count = min(SHORTLIST, legal.shape[1])
    gains = (plan.worth - plan.quotes).masked_fill(~legal, -1e9)
    favourites = gains.topk((count + 1) // 2).indices
    luck = (torch.rand_like(gains) + legal).scatter_(1, favourites, -1)
    return torch.cat([favourites, luck.topk(count // 2).indices], 1)


@dataclass(frozen=True)
class Targets:
    online: Brain
    average: Brain  # whose steadier predictor gives the risks
    trust: float
    onward: bool
    unlocks: bool  # a purchase can make other features free, as in a panel

    def errors(self, visits: Visits, offers: Offers) -> tuple[Tensor, Tensor]:
        """(B, 1) each: the planner's squared error in a state, and the risk there."""
        predictor, planner, known = self.average.predictor, self.online.planner, visits.known
        with torch.no_grad():
            expanded = self.online.expand(visits.z)
            seen = predictor.first(expanded, known)
            logits = predictor.rest(seen)
        hidden = planner.first(expanded, known)
        plan = self.online.plan(hidden, logits, known, visits.bought, offers)
        with torch.no_grad():
            legal = offers.for_sale(visits.present, known, visits.bought)
            tried, offers = shortlist(plan, legal), offers[:, None]
            known, bought, open_ = self.successors(tried, visits, offers)
            if self.unlocks:
                seen, after = (net.first(expanded[:, None], known) for net in (predictor, planner))
            else:
                seen = seen[:, None] + predictor.terms_of(expanded, tried)
                after = hidden[:, None] + planner.terms_of(expanded, tried)
            following = self.online.plan(after, predictor.rest(seen), known, bought, offers)
            targets, counts = self.worth(plan, following, open_), legal.gather(1, tried)
        errors = (plan.ranks.gather(1, tried) * plan.risk - targets) * counts
        errors = errors - errors.sum(1, keepdim=True) / counts.sum(1, keepdim=True).clamp(min=1)
        worth_error = (plan.worth.gather(1, tried[:, :1]) - targets[:, :1]) * counts[:, :1]
        ranking = RANKING * (errors * counts).square().mean(1, keepdim=True)
        return ranking + worth_error.square(), plan.risk

    def successors(
        self, tried: Tensor, visits: Visits, offers: Offers
    ) -> tuple[Tensor, Tensor, Tensor]:
        """(B, K, F) each: what is known, bought and for sale after each purchase (B, K)."""
        present = visits.present[:, None]
        new = tried[..., None] == torch.arange(present.shape[-1], device=tried.device)
        known, bought = visits.known[:, None] | new, visits.bought[:, None] | new
        if self.unlocks:
            free = present & ~known & (offers.quote(bought) == 0)
            known, bought = known | free, bought | free
        return known, bought, offers.for_sale(present, known, bought)

    def worth(self, plan: Plan, following: Plan, open_: Tensor) -> Tensor:
        """(B, K), from the plans (B, K, ...) made once each feature's true value is seen."""
        gain = following.best(open_)[0][..., 0].clamp(min=0)
        return self.trust * (plan.risk - following.risk[..., 0]) + self.onward * gain


class WideTargets(Targets):
    """Prototypes do the ranking, so only the favourite is tried."""

    def errors(self, visits: Visits, offers: Offers) -> tuple[Tensor, Tensor]:
        expanded = self.online.expand(visits.z)
        legal = offers.for_sale(visits.present, visits.known, visits.bought)
        plan = self.online(expanded, visits.known, visits.bought, legal, offers, visits.homes)
        with torch.no_grad():
            _, tried = plan.best(legal)
            known, bought, open_ = self.successors(tried, visits, offers[:, None])
            following = self.online(
                expanded, known[:, 0], bought[:, 0], open_[:, 0], offers, visits.homes
            )
            targets = self.worth(plan, Plan(*(part[:, None] for part in following)), open_)
        errors = (plan.worth.gather(1, tried) - targets) * legal.gather(1, tried)
        return errors.square(), plan.risk
