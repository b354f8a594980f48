"""Sampling a density that can be evaluated: annealed importance sampling, with resampling and Metropolis moves.

Walkers move on the probit scale, and densities are logarithms of their ratio to the prior.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle

import numpy as np

from songabc.arrays import Floats
from songabc.inference import tuning
from songabc.inference.probit import from_probit, to_probit
from songabc.inference.proposals import Proposal
from songabc.inference.weights import effective_sample_size, normalise, systematic_resample, weighted_moments

MAX_PROBIT = 8
Density = Callable[[Floats], Floats]  # of quantiles
Step = Callable[[Floats, np.random.Generator], tuple[Floats, Floats]]  # proposals, and the log of their ratio
Move = Callable[[Floats, Density, int], Floats]  # so many times, from walkers of the density to others


@dataclass(frozen=True)
class Product:
    """A density with a factor for each population, which no other population's own parameters affect."""

    whole: Density
    each: Callable[[Floats], Floats]  # (walkers, populations)

    def __call__(self, quantiles: Floats) -> Floats:
        return np.asarray(self.whole(quantiles) + self.each(quantiles).sum(axis=1))


def multiplied(*factors: tuple[Density, float]) -> Density:
    """Each density to its power."""
    wholes = [(each.whole if isinstance(each, Product) else each, power) for each, power in factors]
    parts = [(each.each, power) for each, power in factors if isinstance(each, Product)]

    def total(terms: list[tuple[Density, float]]) -> Density:
        return lambda at: np.asarray(sum(power * term(at) for term, power in terms))

    return Product(total(wholes), total(parts)) if parts else total(wholes)


def anneal(walkers: Floats, start: Density, end: Density, move: Move, moves: int, rng: np.random.Generator) -> Floats:
    """From equally weighted quantiles of `start` to ones of `end`, which then get `moves` more moves."""
    from scipy.optimize import brentq

    progress = 0.0
    while progress < 1:
        gains = end(walkers) - start(walkers)
        possible = np.isfinite(gains)
        walkers_left, gains = walkers[possible], gains[possible]

        def surplus(step: float, gains: Floats = gains) -> float:
            return effective_sample_size(normalise(step * gains)) - len(gains) / 2

        step = 1 - progress if surplus(1 - progress) >= 0 else brentq(surplus, 0, 1 - progress, xtol=1e-30, rtol=0.01)
        walkers = walkers_left[systematic_resample(normalise(step * gains), len(walkers), rng)]
        progress = 1.0 if step == 1 - progress else progress + step
        if progress < 1:
            walkers = move(walkers, multiplied((end, progress), (start, 1 - progress)), tuning.MOVES_PER_TEMPERATURE)
    return move(walkers, end, moves)


def move_at_once(
    walkers: Floats, density: Density, moves: int, jumps: Proposal, rng: np.random.Generator, jump_every: int = 4
) -> Floats:
    """Three kinds take turns: for many dimensions, for thin ridges, and jumps for distant modes."""
    points, log_density, count = to_probit(walkers), density(walkers), len(walkers)
    steps: Iterator[Step] = cycle([_autoregressive, partial(differential, others=points)])
    proposed: Floats
    correction: Floats
    for number in range(1, moves + 1):
        if number % jump_every == 0:
            proposed = to_probit(np.clip(jumps.draw(count, rng), 1e-300, 1 - 1e-16))
            correction = jumps.log_density(from_probit(points)) - jumps.log_density(from_probit(proposed))
        else:
            proposed, correction = next(steps)(points, rng)
            correction += (np.square(points) - np.square(proposed)).sum(axis=1) / 2
        proposed_density = density(from_probit(proposed))
        accepted = (np.log(rng.random(count)) < proposed_density - log_density + correction) & (
            np.abs(proposed).max(axis=1) < MAX_PROBIT
        )
        points[accepted], log_density[accepted] = proposed[accepted], proposed_density[accepted]
    return from_probit(points)


def _autoregressive(points: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """A step of any length that would be exact if the walkers were Gaussian."""
    mean, covariance = weighted_moments(points, np.full(len(points), 1 / len(points)))
    root = np.linalg.cholesky(covariance)
    before, angles = (points - mean) @ np.linalg.inv(root).T, np.pi / 2 * 0.1 ** rng.random((len(points), 1))
    after = np.cos(angles) * before + np.sin(angles) * rng.standard_normal(points.shape)
    return mean + after @ root.T, (np.square(after) - np.square(before)).sum(axis=1) / 2


def differential(points: Floats, rng: np.random.Generator, others: Floats) -> tuple[Floats, Floats]:
    """Along the difference of two other walkers (ter Braak 2006)."""
    first, second = others[rng.integers(len(others), size=(2, len(points)))]
    return points + 0.01 ** rng.random((len(points), 1)) * (first - second), np.zeros(len(points))
