"""The learned chance of simulating a proposal at all.

An attempt that goes on with chance s is weighted by 1 / s (Prangle 2016, lazy ABC). The sample is therefore
correct however poor the learning is, and a floor under s bounds the weights.

The best s follows the root mean square of the share of an attempt's endings that is accepted. So "acceptance" here
is that share's mean square, which for a single ending is the chance of acceptance itself.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from songabc.arrays import Floats
from songabc.inference import tuning
from songabc.inference.envelope import MixtureProposal
from songabc.inference.experience import Experience
from songabc.inference.networks import Logistic, Network, fit_logistic, fit_network
from songabc.inference.steps import Steps
from songabc.inference.weights import normalise, weighted_quantile

CANDIDATES = 8000  # draws that stand for the proposal


class Hints(NamedTuple):
    """What the study says of its model."""

    cost: Callable[[Floats], Floats]  # relative, of simulating at each row of quantiles
    steps: Steps | None


class Effort(NamedTuple):
    """What to spend on the networks."""

    rows: int  # the newest
    units: int
    iterations: int


@dataclass(frozen=True)
class Screen:
    """Thins the proposal towards prior x sqrt(chance of acceptance / cost)."""

    networks: tuple[Network, ...]  # from quantiles to offsets and distance
    noise: Network  # from the same to the log of their squared error
    cost_slopes: Floats  # of the log of a simulation's cost, against the quantiles
    acceptance: Logistic
    log_doubt: float  # hardly any near simulation had a lower forecast than this
    log_scale: float = 0.0
    floor: float = 1.0
    steps: Steps | None = None

    def log_acceptance(self, quantiles: Floats, log_proposal: Floats) -> Floats:
        inputs = self.steps.middles(quantiles) if self.steps else quantiles
        predicted = np.asarray(sum(network(inputs) for network in self.networks) / len(self.networks))
        return self.acceptance.log_chance(_screen_features(predicted, self.noise(inputs)[:, 0], log_proposal))

    def log_wanted(self, quantiles: Floats, log_acceptance: Floats, log_proposal: Floats) -> Floats:
        """A fit cannot tell rare from never, and the square root would spend much on never; hence the taper."""
        taper = tuning.TAPER * np.minimum(log_acceptance - self.log_doubt, 0)
        return (log_acceptance - quantiles @ self.cost_slopes) / 2 + taper - log_proposal

    def chance(self, quantiles: Floats, log_acceptance: Floats, log_proposal: Floats) -> Floats:
        scaled = self.log_wanted(quantiles, log_acceptance, log_proposal) - self.log_scale
        return np.maximum(np.exp(np.minimum(scaled, 0)), self.floor)


def fit_screen(
    seen: Experience,
    proposal: MixtureProposal,
    hints: Hints,
    epsilon: float,
    rng: np.random.Generator,
    effort: Effort,
) -> tuple[Screen, Floats]:
    """The screen, and for each row of `seen` its log chance of acceptance as judged without that row."""
    candidates = proposal.draw(CANDIDATES, rng)
    inputs = hints.steps.middles(seen.quantiles) if hints.steps else seen.quantiles
    outcomes = squash(seen.offsets, epsilon)
    targets = outcomes.mean(axis=1)
    centre = np.median(candidates, axis=0)
    spread = np.subtract(*np.quantile(candidates, [0.8, 0.2], axis=0)) / 1.5 + 1e-15
    scale = np.where(proposal.moved, 1, tuning.DAMPING) * spread
    fold = np.arange(len(inputs)) % tuning.FOLDS
    fitted = np.arange(len(inputs)) < effort.rows
    fit = partial(fit_network, centre=centre, scale=scale, rng=rng, solver="lbfgs")
    fit_offsets = partial(fit, units=effort.units, alpha=tuning.SCREEN_PENALTY, max_iter=effort.iterations)
    networks, predicted = [], np.empty_like(targets)
    for held_out in (fold == number for number in range(tuning.FOLDS)):
        rows = fitted & ~held_out
        networks.append(fit_offsets(inputs[rows], targets[rows]))
        predicted[held_out] = networks[-1](inputs[held_out])

    log_errors = np.log(np.square(outcomes - predicted[:, None])[..., :-1].sum(axis=2).mean(axis=1) + 1e-3)
    iterations = min(effort.iterations // 2, tuning.MAX_NOISE_ITERATIONS)
    fit_noise = partial(fit, units=tuning.NOISE_UNITS, alpha=tuning.NOISE_PENALTY, max_iter=iterations)
    noise = fit_noise(inputs[fitted], log_errors[fitted])

    features = _screen_features(predicted, noise(inputs)[:, 0], proposal.log_density(seen.quantiles))
    accepted = seen.distances < epsilon
    acceptance = fit_logistic(features, seen.shares_below(epsilon), seen.square_power)
    forecasts = acceptance.log_chance(features)
    near = np.argsort(seen.distances)[: max(tuning.NEAR_ROWS, np.count_nonzero(accepted))]
    log_doubt = float(np.quantile(forecasts[near], tuning.DOUBT_QUANTILE))
    if (full_hits := accepted & seen.is_full).any():  # previews must not talk us out of what has really happened
        log_doubt = min(log_doubt, float(np.quantile(forecasts[full_hits], tuning.DOUBT_QUANTILE)))
    log_doubt -= tuning.ENDINGS_LEEWAY * seen.has_endings
    cost_slopes = _cost_slopes(candidates[:500], hints.cost)
    screen = Screen(tuple(networks), noise, cost_slopes, acceptance, log_doubt, steps=hints.steps)
    return _scaled(screen, candidates, proposal.log_density(candidates)), forecasts


def _cost_slopes(quantiles: Floats, cost: Callable[[Floats], Floats]) -> Floats:
    log_costs = np.log(cost(quantiles))
    slopes = np.linalg.lstsq(quantiles - quantiles.mean(axis=0), log_costs - log_costs.mean(), rcond=1e-6)[0]
    return slopes * tuning.MAX_COST_SPREAD / max(float(log_costs.std()), tuning.MAX_COST_SPREAD)


def _scaled(screen: Screen, candidates: Floats, log_proposal: Floats) -> Screen:
    """Let the most wanted few candidates through for certain, and keep the chances from getting too small."""
    wanted = screen.log_wanted(candidates, screen.log_acceptance(candidates, log_proposal), log_proposal)
    log_scale = float(weighted_quantile(wanted, normalise(wanted), tuning.CERTAIN_QUANTILE))
    log_scale = min(log_scale, float(np.quantile(wanted, 1 - tuning.MIN_MEAN_CHANCE)))
    mean_chance = float(np.exp(np.minimum(wanted - log_scale, 0)).mean())
    return replace(screen, log_scale=log_scale, floor=tuning.UNSCREENED_SHARE * mean_chance)


def log_usual_weight(screen: Screen, proposal: MixtureProposal, rng: np.random.Generator) -> float:
    """Of a simulated attempt, counting the share of its endings that is forecast to be accepted."""
    candidates = proposal.draw(CANDIDATES, rng)
    log_proposal = proposal.log_density(candidates)
    log_acceptance = screen.log_acceptance(candidates, log_proposal)
    chance = screen.chance(candidates, log_acceptance, log_proposal)
    return float(weighted_quantile(log_acceptance / 2 - log_proposal - np.log(chance), chance / chance.sum(), 0.5))


def squash(offsets: Floats, epsilon: float) -> Floats:
    """Offsets with their length appended, in thresholds and shortened when long, so that far misses count little."""
    lengths = np.linalg.norm(offsets, axis=-1, keepdims=True) / epsilon
    with np.errstate(invalid="ignore"):
        short = np.minimum(np.nan_to_num(np.arcsinh(lengths), nan=tuning.FAILURE_MISS), 10)
        return np.concatenate([np.nan_to_num(offsets / epsilon * short / lengths), short], axis=-1)


def miss_features(predicted: Floats, log_proposal: Floats) -> Floats:
    miss = np.linalg.norm(predicted[:, :-1], axis=1)
    return np.column_stack([log_proposal, miss, np.sinh(np.minimum(miss, tuning.MAX_STRETCHED_MISS)), predicted[:, -1]])


def _screen_features(predicted: Floats, log_noise: Floats, log_proposal: Floats) -> Floats:
    """A miss counts for less where simulations scatter more."""
    relative_miss = np.linalg.norm(predicted[:, :-1], axis=1) * np.exp(-np.clip(log_noise, -7, 7) / 2)
    squared = np.minimum(relative_miss, tuning.MAX_RELATIVE_MISS) ** 2
    return np.column_stack([miss_features(predicted, log_proposal), log_noise, relative_miss, squared])
