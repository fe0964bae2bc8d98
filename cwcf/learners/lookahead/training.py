"""Trains lookahead's class predictor and value network in turns.

The value network decides which states are visited, and the predictor learns on those states. The
predictor's risks in turn make the value network's targets.
"""

import copy
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from cwcf.core.arrays import Array
from cwcf.core.rules import ruled_out
from cwcf.core.terms import Terms
from cwcf.core.unrelated import with_unrelated_evened
from cwcf.learners.lookahead.checkpoints import Tolerance
from cwcf.learners.lookahead.experience import Experience
from cwcf.learners.lookahead.lambda_returns import lambda_returns
from cwcf.learners.lookahead.networks import Shape
from cwcf.learners.lookahead.policy import LEAST_MISS, LookaheadPolicy
from cwcf.learners.lookahead.predictor_batches import PredictorBatches
from cwcf.learners.lookahead.price_sampler import TermsBatch
from cwcf.learners.lookahead.synthetic_rows import RowSampler, TaughtRowSampler
from cwcf.learners.lookahead.targets import Targets, WideTargets
from cwcf.learners.lookahead.wide_networks import WideNetworks, networks_for
from cwcf.learners.networks.rank_scaler import RankScaler
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.training.device import GraphedStep, draw, tensor
from cwcf.learners.training.loop import span
from cwcf.learners.training.optimiser import Optimiser, cosine, follow
from cwcf.learners.training.task import Run, Task

# One cycle: play about this many states, then train on them. The value network goes first, while
# the predictor is still the one that its episodes were played with.
STATES, VALUE_STEPS, PREDICTOR_STEPS = 16_000, 60, 140
VALUE_BATCH = 64  # states; few, since several purchases are simulated in each
# AdamW's peak learning rates, and its weight decay.
PREDICTOR_RATE, VALUE_RATE, DECAY = 4e-3, 3e-3, 0.05
CORRECTING_RATE = 4e-4  # the learning rate of a predictor that only corrects prototypes
OPENING = 0.15  # the share of the training over which masks go from random to visited
# After that opening: the share of the predictor's masks that stay random, and the chance of a
# random purchase.
RANDOM_MASKS, EPSILON = 0.15, 0.06
KEEPS_BARRED_TESTS = 10  # one row in this many keeps the delayed tests that a cap forbids
FEW = 500  # rows: a class with far fewer gains nothing from being drawn more often
EARLY_EPSILON = 0.25  # added to `EPSILON` at the start of the opening, when the values mean little
WARM_UP = 1e-3  # the share of the training over which the learning rates rise
# Every so many steps, the running average moves some way to the online weights. That share falls
# from the first to the least by a power of the cycle, as the weights move far only at first.
FOLLOW_EVERY, FIRST_MEMORY, LEAST_MEMORY, MEMORY_POWER = 10, 0.6, 0.04, 0.7
RISK_PADDING = 0.03  # errors count relative to the risk plus this, or easy states would dominate
CENTRING_ROWS, BLUR_ROWS = 4096, 1024  # samples on which the inputs' means and the blur are set
FEWEST_EPISODES = 128  # in a cycle, however long they are
LONGEST_GUESS = 40  # features: the first episodes are guessed to buy half of all, or of this many
# To judge the blur, rows show about this many further features, but at most this share of them.
SHOWN, MOST_SHOWN = 16, 0.9
# Synthetic rows are too hard if the doubt about them is this many times that about real rows, plus
# this over the root of the real rows' number. The blur is then cut fast, and else it rises slowly.
HARDER, HARDER_BY_CHANCE, BLUR_CUT, BLUR_RISE = 1.2, 0.3, 0.6, 1.05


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
    start: LookaheadPolicy | None = None  # trained networks to go on from
    pace: float = 1  # a factor on the learning rates
    unrelated: list[int] | None = None  # classes that the features do not predict


def not_on_offer(x: Array, terms: Terms) -> Array:
    """Returns the (n, F) mask of the values to hide from episodes, as the terms forbid them.

    Those are the tests whose prerequisite fails and, if no wait is allowed, the delayed ones. A few
    rows keep their delayed tests all the same, since a user may have such a value in hand, or lift
    the cap.
    """
    waits = np.where(np.arange(len(x)) % KEEPS_BARRED_TESTS, 0, -1)
    return ruled_out(x, terms, waits)


class Learner:
    def __init__(self, task: Task, recipe: Recipe, pool: SoftRows | None, run: Run) -> None:
        """Sets up training on the synthetic rows `pool`, or without one, on the task's own rows."""
        self.task, self.recipe, self.is_taught = task, recipe, pool is not None
        device, train, start = run.device, task.train, recipe.start
        scaler = start.scaler if start else RankScaler.for_saving(train, task.categories)
        train = train.hiding(not_on_offer(train.x, task.terms))
        prior = (train.prior(task.classes) + 1e-9) / (1 + 1e-9 * task.classes)
        # Classes that are rare or costly to miss are drawn more often; the losses undo that
        # exactly.
        boost = np.sqrt(task.terms.regrets.mean(1) / task.terms.mistake + LEAST_MISS)
        boost /= np.sqrt(prior + FEW / len(train))
        boost[recipe.unrelated or []] = boost.min()  # more of their members would teach nothing
        boost /= boost @ prior
        self.prior, self.boost = tensor(prior, device), tensor(boost, device)

        self.online, rows = networks_for(recipe.shape).to(device), replace(train, x=scaler(train.x))
        bearing = torch.ones(task.features, device=device)
        if isinstance(self.online, WideNetworks):
            bearing = self.online.fit_prototypes(rows, recipe.unrelated or [])
        self.draw_rows: RowSampler | TaughtRowSampler
        if pool is None:
            labels = np.eye(task.classes)[rows.y]
            labels = with_unrelated_evened(labels, prior, recipe.unrelated) * boost
            boosted = replace(rows, weight=rows.weights * labels.sum(1))
            labels /= labels.sum(1, keepdims=True)
            self.draw_rows = RowSampler(boosted, task.categories, labels, bearing)
        else:
            hidden = not_on_offer(pool.x, task.terms) | ~task.learnable
            z = np.where(hidden, np.nan, scaler(pool.x))
            self.draw_rows = TaughtRowSampler(z, pool.mass * boost, device)
        if start:
            self.online.expand.codebook.copy_(tensor(start.expand.codebook, device))
        if recipe.centred:
            self.online.expand.centre_on(*self.draw_rows(CENTRING_ROWS, recipe.blur)[:2])
        self.usual = TermsBatch.of(task.terms, prior, self.prior)
        self.online.learnable.copy_(tensor(task.learnable, device))
        self.online.usual_price.copy_(self.usual.mean_price()[0, 0])
        if start:
            self.online.take_weights(start)
        self.network = copy.deepcopy(self.online)  # a running average of the online weights
        self.scaler, self.class_shares = scaler, prior
        self.predictor_optimiser, self.value_optimiser = (
            Optimiser(part, DECAY) for part in self.online.parts()
        )

        self.experience = Experience(STATES // 2, self.usual)
        self.predictor_batches = PredictorBatches(self.experience)
        self.mean_length = torch.tensor(min(task.features, LONGEST_GUESS) / 2 + 1)
        self.blur = torch.tensor(float(recipe.blur))
        self.valid_z, self.valid_y = (
            tensor(part, device)
            for part in (scaler(task.validation_sample.x), task.validation_sample.y)
        )
        self.valid_weights = tensor(
            (task.validation_sample.weights * boost[task.validation_sample.y]).cumsum(),
            device,
            torch.float64,
        )
        self.tolerance = Tolerance(task.terms.at_stake(prior), len(task.validation_sample))
        # Whether a purchase can make other features free, as in a panel.
        unlocks = bool((task.terms.members[task.terms.prices == 0] * task.terms.fees).any())
        kind = WideTargets if recipe.shape.prototypes else Targets
        self.targets = kind(self.online, self.network, recipe.trust, recipe.onward, unlocks)
        self.steps = (
            GraphedStep(self.update_value_network, device),
            GraphedStep(self.update_predictor, device),
        )

    def tensors(self) -> list[Tensor]:
        optimisers = self.predictor_optimiser.tensors() + self.value_optimiser.tensors()
        progress = [self.mean_length, self.blur, self.tolerance.best]
        return [*optimisers, *self.network.parameters(), *progress]

    def policy(self) -> LookaheadPolicy:
        """Returns the policy so far, in NumPy, with the moving average of the trained weights."""
        network = copy.deepcopy(self.network)
        network.expand.fold_into(network.predictor, network.value_network)
        weights = {name: weight.cpu().numpy() for name, weight in network.state_dict().items()}
        policy = LookaheadPolicy.from_weights(weights, self.scaler, self.class_shares)
        return replace(policy, unrelated=self.recipe.unrelated)

    def validate(self) -> float:
        (rows, outcome), terms = self.task.validated(self.policy()), self.task.terms
        cost = outcome.metrics(rows.truth, terms, rows.weight)["total_cost"]
        self.tolerance.note(cost, outcome.total_costs(rows.truth, terms), rows.weights)
        return cost

    def advance(self, round_: int) -> int:
        recipe = self.recipe
        cycles = span(recipe.cycles, recipe.rounds, round_)
        rate = recipe.pace * (CORRECTING_RATE if recipe.shape.prototypes else PREDICTOR_RATE)
        for cycle in cycles:
            done = (cycle + 0.5) / recipe.cycles
            early = max(0, 1 - cycle / recipe.cycles / OPENING)
            self.predictor_batches.random_share.fill_(
                max(RANDOM_MASKS, early) if recipe.alternate else 1
            )
            self.predictor_optimiser.rate.fill_(rate * cosine(done, WARM_UP))
            self.value_optimiser.rate.fill_(recipe.pace * VALUE_RATE * cosine(done, WARM_UP))
            self.gather(EPSILON + EARLY_EPSILON * early)
            memory = max(LEAST_MEMORY, FIRST_MEMORY / (1 + cycle) ** MEMORY_POWER)
            for step, count in zip(self.steps, (VALUE_STEPS, PREDICTOR_STEPS), strict=True):
                for done_steps in range(1, count + 1):
                    step()
                    if done_steps % FOLLOW_EVERY == 0:
                        follow(self.network, self.online, memory)
            if not self.is_taught:
                self.adjust_blur()
        return len(cycles) * (PREDICTOR_STEPS + VALUE_STEPS)

    @torch.no_grad()
    def adjust_blur(self) -> None:
        """Adjusts how far synthetic rows are moved from the real rows that they are drawn around.

        That blur is lowered while they are clearly harder to classify than real ones, which happens
        where the classes have a sharp border. Otherwise it slowly rises again.
        """
        z, present, proba = self.draw_rows(BLUR_ROWS, self.blur.item())
        y = proba.argmax(1)
        shown = self.experience.last_masks(len(y))
        shown |= torch.rand_like(z) < min(MOST_SHOWN, SHOWN / z.shape[1])
        rows = draw(self.valid_weights, len(y))
        real = self.valid_z[rows]

        def doubt(z: Tensor, present: Tensor, y: Tensor, synthetic: bool) -> float:
            expanded = self.network.expand(z)
            own_prototypes = (
                self.network.own_prototypes(expanded, present, y) if synthetic else None
            )
            logits = self.network.predict(expanded, present & shown, own_prototypes)
            return 1 - (logits + self.boost.log()).softmax(-1).gather(1, y[:, None]).mean().item()

        usual = doubt(real.nan_to_num(), ~real.isnan(), self.valid_y[rows], synthetic=False)
        allowed = HARDER * usual + HARDER_BY_CHANCE / len(self.valid_y) ** 0.5
        harder = doubt(z, present, y, synthetic=True) > allowed
        self.blur.mul_(BLUR_CUT if harder else BLUR_RISE).clamp_(max=self.recipe.blur)

    def gather(self, epsilon: float) -> None:
        count = int(
            np.clip(STATES / self.mean_length.item(), FEWEST_EPISODES, len(self.experience.y))
        )
        rows = self.draw_rows(count, self.blur.item())
        terms = self.usual.varied(count, self.recipe.varied, self.prior)
        moves = self.experience.refill(self.network, rows, terms, epsilon)
        lambda_returns(moves, self.experience.saved, self.recipe.trust, self.recipe.onward)
        self.mean_length.copy_(self.experience.cumulative[-1] / count)
        if not self.recipe.shape.prototypes:  # only played rows have `own_prototypes`
            self.predictor_batches.refill(
                self.draw_rows(STATES, self.blur.item()), count, PREDICTOR_STEPS
            )

    def update_predictor(self) -> None:
        visits = self.predictor_batches.draw()
        logits = self.online.predict(
            self.online.expand(visits.z), visits.known, visits.own_prototypes
        )
        self.predictor_optimiser.step(
            nn.functional.cross_entropy(logits + self.boost.log(), visits.y)
        )

    def update_value_network(self) -> None:
        visits = self.experience.draw(VALUE_BATCH)
        errors, risk = self.targets.errors(visits, self.experience.terms[visits.episodes])
        weights = (visits.y / self.boost).sum(1, keepdim=True)
        self.value_optimiser.step((errors / (risk + RISK_PADDING) * weights).mean())
