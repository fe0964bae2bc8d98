"""Predictor and planner take turns, each learning on the states that the other leads to."""

import copy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from cwcf.agents.lookahead.brain import RANK_SCALE, Brain, Plan, Shape
from cwcf.agents.lookahead.experience import Experience, Visits, for_sale
from cwcf.agents.lookahead.offers import Offers, regrets
from cwcf.agents.lookahead.policy import LookaheadPolicy
from cwcf.data.ranks import RankScaler
from cwcf.learning.descent import Descent, cosine, follow
from cwcf.learning.device import Replayed, draw, tensor
from cwcf.learning.loop import span
from cwcf.learning.made_up_rows import RowMaker
from cwcf.learning.task import Run, Task

# One cycle: play about this many states, then train the predictor and the planner on them.
STATES, PREDICTOR_STEPS, PLANNER_STEPS = 16_000, 100, 60
PREDICTOR_BATCH, PLANNER_BATCH, SURVEY_BATCH = 256, 64, 256
PREDICTOR_RATE, PLANNER_RATE, DECAY = 4e-3, 3e-3, 0.05
SHORTLIST = 8  # purchases that are tried out in each state
OPENING = 0.15  # the share of the training over which masks go from random to visited
RANDOM_MASKS, EPSILON = 0.08, 0.06  # what remains of each kind of exploring after that
SURVEY_WEIGHT = 100  # of the survey against the worth, where a table is wide


@dataclass(frozen=True)
class Recipe:
    shape: Shape
    cycles: int
    rounds: int
    blur: float
    survey: float
    varied: float
    onward: bool
    alternate: bool


class Learner:
    def __init__(self, task: Task, recipe: Recipe, run: Run) -> None:
        self.task, self.recipe = task, recipe
        device, train = run.device, task.train
        scaler = RankScaler.fit(train.x, task.categories)
        prior = (train.prior(task.classes) + 1e-9) / (1 + 1e-9 * task.classes)
        # Classes that are dear to miss are drawn more often; the losses undo that exactly.
        boost = np.sqrt(regrets(task.terms).mean(1) / task.terms.mistake + 1e-3)
        boost /= boost @ prior
        self.prior, self.boost = tensor(prior, device), tensor(boost, device)
        weights = train.weights * boost[train.y]
        self.make_rows = RowMaker(scaler(train.x), train.y, weights, task.categories, device)

        self.online = Brain(recipe.shape).to(device)
        self.usual = Offers.of(task.terms, prior, self.prior)
        self.online.learnable.copy_(tensor(task.learnable, device))
        self.online.usual_price.copy_(self.usual.mean_price()[0, 0])
        self.network = copy.deepcopy(self.online)  # a running average of the online weights
        self.policy = LookaheadPolicy(self.network, scaler, prior)
        online = self.online
        self.predictor_descent = Descent(online.predictor, DECAY)
        planner = nn.ModuleList([online.planner, online.sees_prices, online.sees_stakes])
        self.planner_descent = Descent(planner, DECAY)

        self.experience = Experience(STATES // 2, self.usual)
        self.mean_length = torch.tensor(min(task.features, 40) / 2 + 1)
        self.blur = torch.tensor(float(recipe.blur))
        self.valid_z, self.valid_y = (
            tensor(part, device) for part in (scaler(task.judge.x), task.judge.y)
        )
        self.valid_weights = tensor(
            (task.judge.weights * boost[task.judge.y]).cumsum(), device, torch.float64
        )
        self.random_share = torch.ones((), device=device)
        # Whether a purchase can make other features free, as in a panel.
        self.unlocks = bool((task.terms.members[task.terms.prices == 0] * task.terms.fees).any())
        self.steps = Replayed(self.teach_predictor, device), Replayed(self.teach_planner, device)

    def tensors(self) -> list[Tensor]:
        descents = self.predictor_descent.tensors() + self.planner_descent.tensors()
        return [*descents, *self.network.parameters(), self.mean_length, self.blur]

    def validate(self) -> float:
        return self.task.validation_cost(self.policy)

    def advance(self, round_: int) -> int:
        recipe = self.recipe
        cycles = span(recipe.cycles, recipe.rounds, round_)
        for cycle in cycles:
            done = (cycle + 0.5) / recipe.cycles
            early = max(0, 1 - cycle / recipe.cycles / OPENING)
            self.random_share.fill_(max(RANDOM_MASKS, early) if recipe.alternate else 1)
            self.predictor_descent.rate.fill_(PREDICTOR_RATE * cosine(done, 1e-3))
            self.planner_descent.rate.fill_(PLANNER_RATE * cosine(done, 1e-3))
            self.gather(EPSILON + 0.25 * early)
            # The average forgets quickly at first, when the weights still move far.
            memory = max(0.04, 0.6 / (1 + cycle) ** 0.7)
            for step, count in zip(self.steps, (PREDICTOR_STEPS, PLANNER_STEPS), strict=True):
                for done_steps in range(1, count + 1):
                    step()
                    if done_steps % 10 == 0:
                        follow(self.network, self.online, memory)
            self.adjust_blur()
        return len(cycles) * (PREDICTOR_STEPS + PLANNER_STEPS)

    @torch.no_grad()
    def adjust_blur(self) -> None:
        """Blur less while made-up rows are clearly harder than real ones, as at a sharp edge."""
        z, present, y = self.make_rows(1024, self.blur.item())
        shown = torch.rand_like(z) < min(0.9, 32 / z.shape[1])
        rows = draw(self.valid_weights, len(y))
        real = self.valid_z[rows]

        def doubt(z: Tensor, present: Tensor, y: Tensor) -> float:
            logits = self.network.predictor(self.network.expand(z), present & shown)
            return 1 - (logits + self.boost.log()).softmax(-1).gather(1, y[:, None]).mean().item()

        usual = doubt(real.nan_to_num(), ~real.isnan(), self.valid_y[rows])
        harder = doubt(z, present, y) > 1.2 * usual + 0.3 / len(self.valid_y) ** 0.5
        self.blur.mul_(0.6 if harder else 1.05).clamp_(max=self.recipe.blur)

    def gather(self, epsilon: float) -> None:
        count = int(np.clip(STATES / self.mean_length.item(), 128, len(self.experience.y)))
        rows = self.make_rows(count, self.blur.item())
        offers = self.usual.varied(count, self.recipe.varied, self.prior)
        self.experience.refill(self.network, rows, offers, epsilon)
        self.mean_length.copy_(self.experience.cumulative[-1] / count)

    def teach_predictor(self) -> None:
        visits = self.experience.draw(PREDICTOR_BATCH)
        features = visits.z.shape[1]
        luck = torch.rand_like(visits.z)
        size, kind = torch.rand(2, PREDICTOR_BATCH, 1, device=luck.device)
        # Random masks are mostly small; visited ones now and then gain a feature.
        anywhere = luck < (1.2 * features) ** size / features
        visited = visits.known | (luck < 0.1 / features)
        known = torch.where(kind < self.random_share, anywhere, visited) & visits.present
        logits = self.online.predictor(self.online.expand(visits.z), known)
        self.predictor_descent.step(
            nn.functional.cross_entropy(logits + self.boost.log(), visits.y)
        )

    def teach_planner(self) -> None:
        visits, online = self.experience.draw(PLANNER_BATCH), self.online
        offers, known, bought = self.experience.offers[visits.episodes], visits.known, visits.bought
        with torch.no_grad():
            expanded = online.expand(visits.z)
            seen = self.network.predictor.first(expanded, known)
            logits = self.network.predictor.rest(seen)
        hidden = online.planner.first(expanded, known)
        plan = online.plan(hidden, logits, known, bought, offers)
        with torch.no_grad():
            legal = for_sale(visits.present, known, bought, offers)
            tried = self.shortlist(plan, legal)
            counts = legal.gather(1, tried)
            targets = plan.risk - self.cost_after(tried, visits, expanded, seen, hidden, offers)
        errors = (plan.ranks.gather(1, tried) * plan.risk - targets) * counts
        errors = errors - errors.sum(1, keepdim=True) / counts.sum(1, keepdim=True).clamp(min=1)
        worth_error = (plan.worth.gather(1, tried[:, :1]) - targets[:, :1]) * counts[:, :1]
        # The wider the table, the more the survey takes over the ranks from the shortlist.
        ranking = 10 / (1 + 30 * self.recipe.survey**2)
        loss = ranking * (errors * counts).square().mean(1, keepdim=True) + worth_error.square()
        loss = (loss / (plan.risk + 0.03) / self.boost[visits.y, None]).mean()
        if self.recipe.survey:
            loss = loss + self.recipe.survey * SURVEY_WEIGHT * self.survey_loss()
        self.planner_descent.step(loss)

    def survey_loss(self) -> Tensor:
        """A rough target for every feature at once, where the shortlist meets too few of them.

        It is the fall in log loss to first order: the first layer's gradient times its term.
        """
        visits, online, predictor = (
            self.experience.draw(SURVEY_BATCH),
            self.online,
            self.network.predictor,
        )
        known, expanded = visits.known, online.expand(visits.z)
        with torch.no_grad():
            seen = predictor.first(expanded, known)
        logits = predictor.rest(seen.requires_grad_())
        (slope,) = torch.autograd.grad(
            nn.functional.cross_entropy(logits, visits.y, reduction="sum"), seen
        )
        with torch.no_grad():
            falls = -((slope @ predictor.table.T).view_as(expanded) * expanded).sum(-1) / 2
            entropy = torch.special.entr(logits.softmax(-1)).sum(-1, keepdim=True)
        hidden, offers = (
            online.planner.first(expanded, known),
            self.experience.offers[visits.episodes],
        )
        ranks = (
            online.outputs(hidden, logits.detach(), visits.bought, offers)[0][..., :-1] * RANK_SCALE
        )
        errors = (ranks * entropy - falls) * (visits.present & ~known)
        return (errors.square() / (entropy + 0.1) / self.boost[visits.y, None]).mean()

    def shortlist(self, plan: Plan, legal: Tensor) -> Tensor:
        """(B, K): the planner's favourites, the best first, and as many others at random."""
        count = min(SHORTLIST, legal.shape[1])
        gains = (plan.worth - plan.quotes).masked_fill(~legal, -1e9)
        favourites = gains.topk((count + 1) // 2).indices
        luck = (torch.rand_like(gains) + legal).scatter_(1, favourites, -1)
        return torch.cat([favourites, luck.topk(count // 2).indices], 1)

    def cost_after(
        self,
        tried: Tensor,
        visits: Visits,
        expanded: Tensor,
        seen: Tensor,
        hidden: Tensor,
        offers: Offers,
    ) -> Tensor:
        """(B, K): the risk once a feature's true value is seen, less the gain of going on."""
        predictor, planner = self.network.predictor, self.online.planner
        offers, present = offers[:, None], visits.present[:, None]
        new = tried[..., None] == torch.arange(present.shape[-1], device=tried.device)  # (B, K, F)
        known, bought = visits.known[:, None] | new, visits.bought[:, None] | new
        if self.unlocks:
            free = present & ~known & (offers.quote(bought) == 0)
            known, bought = known | free, bought | free
            seen, hidden = (net.first(expanded[:, None], known) for net in (predictor, planner))
        else:
            seen = seen[:, None] + predictor.terms_of(expanded, tried)
            hidden = hidden[:, None] + planner.terms_of(expanded, tried)
        logits = predictor.rest(seen)
        if not self.recipe.onward:
            return offers.risk(logits.softmax(-1))[..., 0]
        plan = self.online.plan(hidden, logits, known, bought, offers)
        gain, _ = plan.best(for_sale(present, known, bought, offers))
        return (plan.risk - gain.clamp(min=0))[..., 0]
