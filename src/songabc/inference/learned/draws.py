"""Drawing from a lesson's posterior: for the result, and to see whether the time matters."""

from dataclasses import replace

import numpy as np

from songabc.arrays import Floats
from songabc.inference import tuning
from songabc.inference.learned.lessons import Lesson
from songabc.inference.learned.pooling import PooledLikelihood
from songabc.inference.learned.regions import fit_region
from songabc.inference.learned.sampling import anneal
from songabc.inference.learned.space import Space
from songabc.inference.probit import to_probit


def posterior_draws(lesson: Lesson, space: Space, count: int, rng: np.random.Generator) -> Floats:
    """Quantiles, equally weighted but for `Validity.log_pass`."""
    assert lesson.posterior and lesson.walkers is not None
    density, walkers = lesson.posterior.density(space), lesson.walkers
    # Fitted once, since jumps that kept following the walkers would draw in their tails.
    jumps = fit_region(walkers, np.full(len(walkers), 1 / len(walkers)), tuning.WIDENING, rng).core
    move, draws = space.mover(jumps, rng, jump_every=2), list[Floats]()
    while len(draws) * len(walkers) < count:
        draws.append(walkers := move(walkers, density, 3 * tuning.MOVES))
    return np.concatenate(draws[::-1])[:count]


def time_shifts(lesson: Lesson, space: Space, rng: np.random.Generator) -> Floats | None:
    """How far each parameter would move, in posterior sds, if the histories ended halfway."""
    posterior, pooling = lesson.posterior, space.pooling
    if not (posterior and pooling and (time := pooling.times[pooling.halfway]) < 1):
        return None
    assert isinstance(posterior.likelihood, PooledLikelihood) and lesson.walkers is not None
    shorter = replace(posterior, likelihood=replace(posterior.likelihood, time=time))
    move = space.mover(posterior.source(len(space.priors)), rng)
    moved = anneal(lesson.walkers, posterior.density(space), shorter.density(space), move, tuning.MOVES, rng)
    before, after = to_probit(lesson.walkers), to_probit(moved)
    return np.asarray((after.mean(axis=0) - before.mean(axis=0)) / before.std(axis=0))
