"""Testing a fit's own likelihood and sampler on simulated data sets, with its last proposal in place of the prior."""

from dataclasses import replace

import numpy as np

from songabc.arrays import Floats
from songabc.inference import tuning
from songabc.inference.learned.lessons import LearnedPosterior
from songabc.inference.learned.sampling import anneal, multiplied
from songabc.inference.learned.space import Space
from songabc.inference.validation import Validation


def trial_quantiles(posterior: LearnedPosterior, size: int, count: int, rng: np.random.Generator) -> Floats:
    """Of `size` parameters. A larger count starts with the same ones."""
    blocks: list[Floats] = []
    while sum(map(len, blocks)) < count:
        drawn = posterior.source(size).draw(100, rng)
        blocks.append(drawn[posterior.region.holds(drawn)] if posterior.region else drawn)
    return np.concatenate(blocks)[:count]


def run_trials(
    posterior: LearnedPosterior, space: Space, quantiles: Floats, statistics: Floats, rng: np.random.Generator
) -> Validation:
    """The simulations are valid ones, at `trial_quantiles`."""
    source, validity = posterior.source(len(space.priors)), posterior.validity
    walkers = min(100 * (2 + len(space.priors) // 3), tuning.WALKERS) - 1

    def prior(at: Floats) -> Floats:
        return source.log_density(at) + (validity.log_chance(space.values(at)) if validity else 0)

    def sample(data: Floats) -> Floats:
        density = multiplied((replace(posterior, observed=data, validity=None).density(space), 1), (prior, 1))
        move = space.mover(source, rng)
        return anneal(source.draw(walkers, rng), source.log_density, density, move, 4 * tuning.MOVES, rng)

    samples = np.array([sample(data) for data in statistics])
    return Validation(quantiles, np.median(samples, axis=1), (samples < quantiles[:, None]).sum(axis=1), walkers)
