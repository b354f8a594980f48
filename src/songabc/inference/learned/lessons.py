"""What is learned after each generation: the likelihood, its posterior, and where to look next."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from songabc.arrays import Flags, Floats
from songabc.inference import tuning
from songabc.inference.envelope import tempered
from songabc.inference.learned.accepted import Generation, learned_target, nearest, pooled_log_weights
from songabc.inference.learned.calibration import Calibration, calibrate
from songabc.inference.learned.correction import best_power, posterior_steps
from songabc.inference.learned.layers import fit_scaling
from songabc.inference.learned.likelihood import Likelihood, Validity, fit_likelihood, fit_validity
from songabc.inference.learned.pooling import PooledLikelihood, fit_pooled
from songabc.inference.learned.rations import stage_of
from songabc.inference.learned.regions import Region, fit_region, focused, region_of
from songabc.inference.learned.sampling import Density, Product, anneal, multiplied
from songabc.inference.learned.space import Space
from songabc.inference.learned.summaries import Summaries
from songabc.inference.mixture import fit_components
from songabc.inference.probit import from_probit, to_probit
from songabc.inference.projection import Target
from songabc.inference.proposals import PriorProposal, Proposal
from songabc.inference.weights import normalise, truncated


@dataclass(frozen=True)
class LearnedPosterior:
    likelihood: Likelihood
    validity: Validity | None  # None if no simulation failed
    region: Region | None  # None for the whole prior
    observed: Floats

    def source(self, size: int) -> Proposal:
        """Of the simulations that it was last learned from, for `size` parameters."""
        return self.region.core if self.region else PriorProposal(size)

    def density(self, space: Space, power: float = 1.0) -> Density:
        """Before the simulations that fail are dropped from it."""
        likelihood, summaries = self.likelihood, self.likelihood.summaries(self.observed[None])

        def fit(method: Callable[[Floats, Floats, bool], Floats], quantiles: Floats) -> Floats:
            found = power * method(summaries, space.values(quantiles), power < 1).astype(float)
            return np.where(np.isfinite(found), found, -np.inf)

        def allowed(quantiles: Floats) -> Floats:
            found = self.validity.log_pass(space.values(quantiles)) if self.validity else np.zeros(len(quantiles))
            return np.where(self.region.holds(quantiles), found, -np.inf) if self.region else found

        if isinstance(likelihood, PooledLikelihood):
            return Product(allowed, partial(fit, likelihood.log_factors))
        return multiplied((partial(fit, likelihood.log_density), 1), (allowed, 1))


@dataclass(frozen=True)
class Lesson:
    next_region: Region
    target: Target  # for the next generation's distances
    posterior: LearnedPosterior | None = None  # None while too few simulations are valid
    walkers: Floats | None = None  # its quantiles
    simulations: int = 0  # that it was learned from
    misfit: float = 0.0  # of the data's summaries, over the most that the model's own simulations show
    earlier_check: Calibration | None = None  # of the likelihood before, on the latest generation
    change: float = np.inf  # since that likelihood, in posterior standard deviations

    @property
    def is_outside(self) -> bool:
        return self.misfit > 1

    @property
    def unsettledness(self) -> float:
        """Above 1, the budget limits the posterior. It falls with the root of the simulations."""
        if not (self.posterior and isinstance(likelihood := self.posterior.likelihood, PooledLikelihood)):
            return self.change / tuning.UNSETTLED
        return max(self.change / tuning.UNSETTLED_HISTORIES, ((1 / likelihood.power - 1) / tuning.TAIL_MARGIN) ** 0.5)


def learn(
    history: Sequence[Generation], earlier: Lesson | None, space: Space, observed: Floats, rng: np.random.Generator
) -> Lesson:
    """`history` is newest first, and `earlier` is the lesson that its first generation came from."""
    region = earlier.next_region if earlier else None
    quantiles, statistics, is_valid = _within(history, region)
    values, valid_runs = space.values(quantiles), np.asarray(is_valid.any(axis=1))
    if valid_runs.sum() < (tuning.FEWEST_CHECKS if space.pooling else tuning.MIN_ROWS):
        return _without_likelihood(history, observed, rng)
    is_valid &= is_valid.cumsum(axis=1) <= max(tuning.MAX_ROWS // valid_runs.sum(), 1)  # runs teach more than endings
    rows = np.nonzero(is_valid)[0][: tuning.MAX_ROWS]
    statistics, run = statistics[is_valid][: len(rows)], np.unique(rows, return_inverse=True)[1]
    fresh = _fresh(history[0], earlier)
    can_test = len(fresh.quantiles) >= tuning.FEWEST_CHECKS // (2 if space.pooling else 1)
    likelihood: Likelihood
    power, count = tuning.TEMPERING, tuning.WALKERS
    if space.pooling:
        stage, crowding = stage_of(len(history) - 1), max(len(observed) / tuning.FEW_POPULATIONS, 1)
        likelihood = fit_pooled(_histories(history, region), values, space.pooling, stage.members, rng)
        power, count = stage.tempering / crowding**0.5, round(tuning.POOLED_WALKERS / crowding**0.25)
        if earlier and fresh.is_full and can_test:
            correction, earlier = _corrected(earlier, fresh, space, rng)
            likelihood = replace(likelihood, power=correction)
    else:
        likelihood = fit_likelihood(statistics, values[rows], run, rng)
    validity = None if valid_runs.all() else fit_validity(values, valid_runs, rng)
    posterior = LearnedPosterior(likelihood, validity, region, observed)

    start = posterior.source(len(space.priors))
    broad, sharp = posterior.density(space, power), posterior.density(space)
    move = space.mover(start, rng)
    scouts = anneal(start.draw(count, rng), start.log_density, broad, move, tuning.MOVES, rng)
    walkers = anneal(scouts, broad, sharp, move, tuning.MOVES, rng)
    some = slice(tuning.USUAL_ROWS)
    misfit = likelihood.misfit(observed, space.values(walkers), statistics[some], values[rows[some]])
    is_pressing = bool(region and (region.core.log_density(walkers) < region.rim).mean() > tuning.PRESSING)
    target = learned_target(likelihood.summaries, likelihood.metric, observed)
    if misfit > 1:  # the likelihood would only extrapolate, so the accepted particles lead the way
        accepted, _, log_weights = nearest(history, target, region, tuning.ACCEPTED)
        particles = np.concatenate([generation.quantiles for generation in history])[accepted]
        next_region = fit_region(particles, truncated(normalise(log_weights)), tuning.TEMPERING, rng, space.homes)
    else:
        if is_pressing:
            spread = to_probit(start.draw(len(scouts), rng))
            further = to_probit(walkers) + tuning.REACH * (spread - spread.mean(axis=0))
            scouts = np.vstack([scouts, from_probit(further)])
        next_region = fit_region(scouts, np.full(len(scouts), 1 / len(scouts)), tuning.WIDENING, rng, space.homes)
        next_region = focused(next_region, walkers, rng)

    lesson = Lesson(next_region, target, posterior, walkers, int(valid_runs.sum()), misfit)
    if not (earlier and earlier.posterior and can_test):
        return lesson
    lesson = replace(lesson, change=np.inf if is_pressing else _change(posterior, earlier.posterior, walkers, space))
    if not fresh.is_full:
        return lesson
    tests = fresh.statistics[:, 0], space.values(fresh.quantiles)
    return replace(lesson, earlier_check=calibrate(earlier.posterior.likelihood, observed, *tests, rng))


def _fresh(latest: Generation, earlier: Lesson | None) -> Generation:
    """Its valid simulations that can test the earlier likelihood, which has not seen them."""
    quantiles, statistics, is_valid = _within([latest], *_regions(earlier))
    kept = is_valid[:, 0] & bool(earlier and earlier.posterior)
    return latest._replace(quantiles=quantiles[kept], statistics=statistics[kept], histories=None)


def _regions(lesson: Lesson | None) -> list[Region]:
    regions = (lesson.next_region, lesson.posterior.region) if lesson and lesson.posterior else ()
    return [region for region in regions if region]


def _within(history: Sequence[Generation], *regions: Region | None) -> tuple[Floats, Floats, Flags]:
    """Quantiles, statistics, and which endings are finite."""
    most = max(generation.statistics.shape[1] for generation in history)
    quantiles, statistics = [], []
    for generation in history:
        inside = np.ones(len(generation.quantiles), bool)
        for each in filter(None, regions):
            inside &= each.holds(generation.quantiles)
        quantiles.append(generation.quantiles[inside])
        statistics.append(generation.statistics[inside][:, np.arange(most) % generation.statistics.shape[1]])
    joined = np.concatenate(statistics)
    return np.concatenate(quantiles), joined, np.isfinite(joined).all(axis=(2, 3))


def _corrected(earlier: Lesson, fresh: Generation, space: Space, rng: np.random.Generator) -> tuple[float, Lesson]:
    """The power for its likelihood, which is hardly worse than the next; and the lesson with that power."""
    posterior = earlier.posterior
    assert posterior and isinstance(posterior.likelihood, PooledLikelihood) and earlier.walkers is not None
    likelihood, validity = replace(posterior.likelihood, power=1), posterior.validity

    def source(at: Floats) -> Floats:
        density = fresh.proposal.log_density(at) + (validity.log_chance(space.values(at)) if validity else 0)
        return np.where(np.all([region.holds(at) for region in _regions(earlier)], axis=0), density, -np.inf)

    steps = posterior_steps(earlier.walkers, space.homes < 0, rng)
    power = best_power(likelihood, fresh.statistics[:, 0], fresh.quantiles, source, space.values, steps, rng)
    errors = max(1 / power - 1, len(posterior.observed) * tuning.LEAST_ERROR**2)
    power = 1 / (1 + tuning.TAIL_MARGIN * errors)
    return power, replace(earlier, posterior=replace(posterior, likelihood=replace(likelihood, power=power)))


def _histories(history: Sequence[Generation], region: Region | None) -> Floats:
    """Of the simulations that `_within` gives."""
    kept = []
    for generation in history:
        assert generation.histories is not None
        kept.append(generation.histories[region.holds(generation.quantiles)] if region else generation.histories)
    return np.concatenate(kept)


def _without_likelihood(history: Sequence[Generation], observed: Floats, rng: np.random.Generator) -> Lesson:
    """The next generation only looks for more simulations that are valid."""
    quantiles, statistics, is_valid = _within(history)
    valid, summaries = np.asarray(is_valid.any(axis=1)), Summaries(fit_scaling(statistics[is_valid]))
    target = learned_target(summaries, np.eye(summaries(observed[None]).size), observed)
    power = tuning.WIDENING if quantiles.shape[1] + 2 < valid.sum() < len(valid) / 2 else 0
    mixture = fit_components(to_probit(quantiles[valid]), normalise(pooled_log_weights(history)[valid]), 1, rng)
    return Lesson(region_of(np.ones(quantiles.shape[1], bool), tempered(mixture, power / 2), rng), target)


def _change(latest: LearnedPosterior, earlier: LearnedPosterior, walkers: Floats, space: Space) -> float:
    """How far the earlier likelihood would move any parameter's mean or spread, or the posterior as a whole."""
    new, old = (replace(each, region=None, validity=None).density(space)(walkers) for each in (latest, earlier))
    gaps = np.clip(old - new - np.median(old - new), -5, 5)
    points = to_probit(walkers)
    points = (points - points.mean(axis=0)) / points.std(axis=0)
    weights = normalise(gaps)
    shifts = np.concatenate([weights @ points, (weights @ np.square(points) - 1) / 2])
    return float(max(np.abs(shifts).max(), gaps.std() / np.sqrt(walkers.shape[1]) / 3))
