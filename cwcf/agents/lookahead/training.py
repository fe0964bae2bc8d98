"""Predictor and planner take turns, each learning on the states that the other leads to."""

import copy
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from cwcf.agents.lookahead.brain import Shape
from cwcf.agents.lookahead.experience import Experience
from cwcf.agents.lookahead.hindsight import look_back
from cwcf.agents.lookahead.offers import Offers, regrets
from cwcf.agents.lookahead.policy import LookaheadPolicy
from cwcf.agents.lookahead.practice import Practice
from cwcf.agents.lookahead.targets import Targets, WideTargets
from cwcf.agents.lookahead.wide_brain import WideBrain, brain_for
from cwcf.data.ranks import RankScaler
from cwcf.learning.bell_shapes import is_bell_shaped
from cwcf.learning.descent import Descent, cosine, follow
from cwcf.learning.device import Replayed, draw, tensor
from cwcf.learning.loop import span
from cwcf.learning.made_up_rows import PooledRowMaker, RowMaker
from cwcf.learning.task import Run, Task

# One cycle: play about this many states, then train on them. The planner goes first, while
# the predictor is still the one that its episodes were played with.
STATES, PLANNER_STEPS, PREDICTOR_STEPS = 16_000, 60, 140
PLANNER_BATCH = 64
PREDICTOR_RATE, PLANNER_RATE, DECAY = 4e-3, 3e-3, 0.05
CORRECTING_RATE = 4e-4  # of a predictor that only corrects prototypes
OPENING = 0.15  # the share of the training over which masks go from random to visited
RANDOM_MASKS, EPSILON = 0.15, 0.06  # what remains of each kind of exploring after that
FEW = 500  # rows: a class with far fewer gains nothing from being drawn more often


@dataclass(frozen=True)
class Recipe:
    shape: Shape
    cycles: int
    rounds: int
    centred: bool
    blur: float
    trust: float  # the share of a fall in risk on the training rows that new rows will see too
    varied: float
    onward: bool
    alternate: bool


class Learner:
    def __init__(self, task: Task, recipe: Recipe, run: Run) -> None:
        self.task, self.recipe = task, recipe
        device, train = run.device, task.train
        scaler = RankScaler.fit(train.x, task.categories)
        prior = (train.prior(task.classes) + 1e-9) / (1 + 1e-9 * task.classes)
        # Classes that are rare or dear to miss are drawn more often; the losses undo that exactly.
        boost = np.sqrt(regrets(task.terms).mean(1) / task.terms.mistake + 1e-3)
        boost /= np.sqrt(prior + FEW / len(train))
        boost /= boost @ prior
        self.prior, self.boost = tensor(prior, device), tensor(boost, device)

        self.online, rows = brain_for(recipe.shape).to(device), replace(train, x=scaler(train.x))
        bearing = torch.ones(task.features, device=device)
        if isinstance(self.online, WideBrain):
            bearing = self.online.fit_prototypes(rows)
        maker = PooledRowMaker if is_bell_shaped(rows.x, rows.y) else RowMaker
        boosted = replace(rows, weight=rows.weights * boost[rows.y])
        self.make_rows = maker(boosted, task.categories, bearing)
        if recipe.centred:
            z, present, _ = self.make_rows(4096, recipe.blur)
            self.online.expand.centre_on(z, present)
        self.usual = Offers.of(task.terms, prior, self.prior)
        self.online.learnable.copy_(tensor(task.learnable, device))
        self.online.usual_price.copy_(self.usual.mean_price()[0, 0])
        self.network = copy.deepcopy(self.online)  # a running average of the online weights
        self.policy = LookaheadPolicy(self.network, scaler, prior)
        self.predictor_descent, self.planner_descent = (
            Descent(part, DECAY) for part in self.online.parts()
        )

        self.experience = Experience(STATES // 2, self.usual)
        self.practice = Practice(self.experience)
        self.mean_length = torch.tensor(min(task.features, 40) / 2 + 1)
        self.blur = torch.tensor(float(recipe.blur))
        self.valid_z, self.valid_y = (
            tensor(part, device) for part in (scaler(task.judge.x), task.judge.y)
        )
        self.valid_weights = tensor(
            (task.judge.weights * boost[task.judge.y]).cumsum(), device, torch.float64
        )
        # Whether a purchase can make other features free, as in a panel.
        unlocks = bool((task.terms.members[task.terms.prices == 0] * task.terms.fees).any())
        kind = WideTargets if recipe.shape.prototypes else Targets
        self.targets = kind(self.online, self.network, recipe.trust, recipe.onward, unlocks)
        self.steps = Replayed(self.teach_planner, device), Replayed(self.teach_predictor, device)

    def tensors(self) -> list[Tensor]:
        descents = self.predictor_descent.tensors() + self.planner_descent.tensors()
        return [*descents, *self.network.parameters(), self.mean_length, self.blur]

    def validate(self) -> float:
        return self.task.validation_cost(self.policy)

    def advance(self, round_: int) -> int:
        recipe = self.recipe
        cycles = span(recipe.cycles, recipe.rounds, round_)
        rate = CORRECTING_RATE if recipe.shape.prototypes else PREDICTOR_RATE
        for cycle in cycles:
            done = (cycle + 0.5) / recipe.cycles
            early = max(0, 1 - cycle / recipe.cycles / OPENING)
            self.practice.random_share.fill_(max(RANDOM_MASKS, early) if recipe.alternate else 1)
            self.predictor_descent.rate.fill_(rate * cosine(done, 1e-3))
            self.planner_descent.rate.fill_(PLANNER_RATE * cosine(done, 1e-3))
            self.gather(EPSILON + 0.25 * early)
            # The average forgets quickly at first, when the weights still move far.
            memory = max(0.04, 0.6 / (1 + cycle) ** 0.7)
            for step, count in zip(self.steps, (PLANNER_STEPS, PREDICTOR_STEPS), strict=True):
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
        shown = self.experience.last_masks(len(y))
        shown |= torch.rand_like(z) < min(0.9, 16 / z.shape[1])
        rows = draw(self.valid_weights, len(y))
        real = self.valid_z[rows]

        def doubt(z: Tensor, present: Tensor, y: Tensor, made_up: bool) -> float:
            expanded = self.network.expand(z)
            homes = self.network.homes(expanded, present, y) if made_up else None
            logits = self.network.predict(expanded, present & shown, homes)
            return 1 - (logits + self.boost.log()).softmax(-1).gather(1, y[:, None]).mean().item()

        usual = doubt(real.nan_to_num(), ~real.isnan(), self.valid_y[rows], made_up=False)
        harder = doubt(z, present, y, made_up=True) > 1.2 * usual + 0.3 / len(self.valid_y) ** 0.5
        self.blur.mul_(0.6 if harder else 1.05).clamp_(max=self.recipe.blur)

    def gather(self, epsilon: float) -> None:
        count = int(np.clip(STATES / self.mean_length.item(), 128, len(self.experience.y)))
        rows = self.make_rows(count, self.blur.item())
        offers = self.usual.varied(count, self.recipe.varied, self.prior)
        moves = self.experience.refill(self.network, rows, offers, epsilon)
        look_back(moves, self.experience.saved, self.recipe.trust, self.recipe.onward)
        self.mean_length.copy_(self.experience.cumulative[-1] / count)
        if not self.recipe.shape.prototypes:  # only played rows have `homes`
            self.practice.refill(self.make_rows(STATES, self.blur.item()), count, PREDICTOR_STEPS)

    def teach_predictor(self) -> None:
        visits = self.practice.draw()
        logits = self.online.predict(self.online.expand(visits.z), visits.known, visits.homes)
        self.predictor_descent.step(
            nn.functional.cross_entropy(logits + self.boost.log(), visits.y)
        )

    def teach_planner(self) -> None:
        visits = self.experience.draw(PLANNER_BATCH)
        errors, risk = self.targets.errors(visits, self.experience.offers[visits.episodes])
        self.planner_descent.step((errors / (risk + 0.03) / self.boost[visits.y, None]).mean())
