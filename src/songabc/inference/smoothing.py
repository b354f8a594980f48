"""Smooth, equally weighted draws from weighted particles.

A Gaussian mixture redraws a parameter only if its draws pass for the particles in every view that we take of them.
The other parameters are *held*: they take a short step towards a neighbouring particle, and go nowhere else.
"""

import warnings
from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from songabc.arrays import Flags, Floats, Integers
from songabc.inference import tuning
from songabc.inference.mixture import Mixture, best_size, fit_components
from songabc.inference.probit import from_probit, to_probit
from songabc.inference.weights import effective_sample_size, systematic_resample, weighted_moments


def smoothed_draws(quantiles: Floats, weights: Floats, discrete: Flags, count: int, rng: np.random.Generator) -> Floats:
    """Quantiles (count, d), each a resampled particle that has been moved. `discrete` parameters keep its value."""
    quantiles, weights = quantiles[weights > 0], weights[weights > 0]
    chosen = systematic_resample(weights, count, rng)
    varying = np.ptp(quantiles, axis=0) > 0
    draws = quantiles[chosen]
    if (varying & ~discrete).any() and count:
        draws[:, varying] = _moved(quantiles[:, varying], weights, discrete[varying], chosen, rng)
    return draws


def breaks_an_order(moved: Floats, quantiles: Floats) -> Flags:
    """Which rows of `moved` reverse two parameters that are in the same order in every particle."""
    broken = np.zeros(len(moved), bool)
    for lower, higher in _orders(quantiles):
        broken |= moved[:, lower] >= moved[:, higher]
    return broken


def _orders(quantiles: Floats) -> Integers:
    """(pairs, 2): the columns of which the first is below the second in every row."""
    return np.argwhere([(column[:, None] < quantiles).all(axis=0) for column in quantiles.T])


def _moved(quantiles: Floats, weights: Floats, discrete: Flags, chosen: Integers, rng: np.random.Generator) -> Floats:
    redraw, held = _checked_redraw(quantiles, weights, discrete, rng)
    stepped = quantiles[chosen]
    if (held & ~discrete).any():
        # The neighbour may lie in another mode of the parameters that are not held.
        stepped = np.where(held & ~discrete, _stepped(quantiles, weights, held, chosen, rng), stepped)
    if redraw is None:
        return stepped
    draws = redraw(stepped)
    # An order that cuts off only a tail passes the check.
    broken = breaks_an_order(draws, quantiles)
    draws[broken] = quantiles[chosen[broken]]
    return draws


def _checked_redraw(
    quantiles: Floats, weights: Floats, discrete: Flags, rng: np.random.Generator
) -> tuple[Callable[[Floats], Floats] | None, Flags]:
    """A way to redraw particles that passes the check, if there is one, and the parameters that it holds."""
    fewest = max(tuning.MIN_SMOOTHED_PARTICLES, tuning.MIN_PARTICLES_PER_PARAMETER * len(discrete))
    if min(len(weights), 2 * effective_sample_size(weights)) < fewest:
        return None, np.ones_like(discrete)
    if len(weights) > tuning.MAX_SMOOTHED_PARTICLES:
        rows, copies = np.unique(systematic_resample(weights, tuning.MAX_SMOOTHED_PARTICLES, rng), return_counts=True)
        quantiles, weights = quantiles[rows], copies / tuning.MAX_SMOOTHED_PARTICLES
    points = to_probit(quantiles)
    size = best_size(points, weights, rng)
    mixtures = [fit_components(points, weights, size, rng) for _ in range(tuning.SMOOTHING_MIXTURES)]
    origins, held = systematic_resample(weights, tuning.TRIAL_DRAWS, rng), discrete.copy()
    while not held.all():
        trial = _redrawn(quantiles[origins], mixtures, held, rng)
        corrected = _margin_correction(trial, quantiles[origins])
        misfits = _misfits(quantiles, weights, corrected(trial), origins, ~held)
        if not misfits.any():
            break
        held |= misfits
    return None if held.all() else lambda rows: corrected(_redrawn(rows, mixtures, held, rng)), held


def _margin_correction(trial: Floats, resampled: Floats) -> Callable[[Floats], Floats]:
    """A map that gives the particles' quantiles to each parameter whose spread is off, as it is beside a bound."""
    levels = np.r_[0, np.linspace(*tuning.MARGIN_KNOTS), 1]
    knots = {
        column: [np.r_[0, np.quantile(each[:, column], levels), 1] for each in (trial, resampled)]
        for column in np.flatnonzero(_resizing(trial, resampled) > tuning.SPREAD_TOLERANCE / 2)
    }

    def corrected(draws: Floats) -> Floats:
        for column, (drawn, wanted) in knots.items():
            draws[:, column] = np.interp(draws[:, column], drawn, wanted)
        return draws

    return corrected


def _resizing(draws: Floats, resampled: Floats) -> Floats:
    return np.abs(draws.std(axis=0) - resampled.std(axis=0)) / (resampled.std(axis=0) + 1e-300)


def _stepped(quantiles: Floats, weights: Floats, held: Flags, chosen: Integers, rng: np.random.Generator) -> Floats:
    """Each chosen particle, at most half way to one of its neighbours in the `held` parameters.

    A point between two particles obeys every linear constraint that both obey.
    """
    from scipy.spatial import KDTree

    scaled = quantiles[:, held] / np.sqrt(np.diag(weighted_moments(quantiles[:, held], weights)[1]))
    neighbours = np.empty((len(scaled), min(tuning.STEP_NEIGHBOURS, len(scaled) - 1)), int)
    distances = np.empty(neighbours.shape)
    # An exact search among many particles in many dimensions would take minutes.
    for rows in np.array_split(rng.permutation(len(scaled)), -(-len(scaled) // tuning.MAX_SMOOTHED_PARTICLES)):
        distances[rows], found = KDTree(scaled[rows]).query(scaled[rows], k=range(2, neighbours.shape[1] + 2))
        neighbours[rows] = rows[found]
    # A neighbour in another mode is far off, by the spacing of the particles at one end or the other.
    spacing = distances[:, :2].mean(axis=1)
    reach = np.minimum(0.5, np.minimum(spacing[:, None], spacing[neighbours]) / np.maximum(distances, 1e-100))
    # Wide spacing in some parameters would hide a gap in another, so each axis limits the step too.
    for values in scaled.T:
        lengths = np.maximum(np.abs(values[neighbours] - values[:, None]), 1e-100)
        reach = np.minimum(reach, _room(values)[:, None] / lengths)
    # In many dimensions even neighbours are far apart, and full steps would pull the sample inwards.
    whitened = _whitened(quantiles[:, held], weights)
    strides = (whitened[neighbours[:, -1]] - whitened) * np.sqrt(weights * reach[:, -1])[:, None]
    reach *= tuning.SPREAD_TOLERANCE / max(tuning.SPREAD_TOLERANCE, np.linalg.eigvalsh(strides.T @ strides)[-1] / 2)
    which = rng.integers(neighbours.shape[1], size=len(chosen))
    shares = (reach[chosen, which] * rng.random(len(chosen)))[:, None]
    return (1 - shares) * quantiles[chosen] + shares * quantiles[neighbours[chosen, which]]


def _room(values: Floats) -> Floats:
    """How far each value is from the one sqrt(n) / 2 places away, on its more crowded side."""
    order, places = np.argsort(values), int(np.ceil(np.sqrt(len(values)) / 2))
    widths, beyond = values[order[places:]] - values[order[:-places]], np.full(places, np.ptp(values))
    return np.minimum(np.append(widths, beyond), np.append(beyond, widths))[np.argsort(order)]


def _redrawn(quantiles: Floats, mixtures: list[Mixture], held: Flags, rng: np.random.Generator) -> Floats:
    """Each row, drawn afresh within its component of one of the mixtures, given its `held` parameters."""
    order = np.argsort(~held, kind="stable")  # first, so that the others are drawn given them
    draws = quantiles.copy()
    for part, fitted in zip(np.array_split(draws, len(mixtures)), mixtures, strict=True):
        roots = fitted.choleskys[:, order]
        mixture = Mixture(fitted.weights, fitted.means[:, order], np.linalg.cholesky(roots @ roots.mT))
        for rows in np.array_split(part, len(part) // tuning.TRIAL_DRAWS + 1):  # to bound the memory
            points = to_probit(rows[:, order])
            log_joint = mixture.log_joint(points)
            components = np.argmax(log_joint + rng.gumbel(size=log_joint.shape), axis=1)
            standard = mixture.to_standard(points)[np.arange(len(rows)), components]
            standard = np.where(held[order], standard, rng.standard_normal(standard.shape))
            rows[:, ~held] = from_probit(mixture.from_standard(components, standard)[:, held.sum() :])
    return draws


def _misfits(particles: Floats, weights: Floats, draws: Floats, origins: Integers, free: Flags) -> Flags:
    """The `free` parameters in the simplest views in which the draws stray from the particles."""
    both, columns = np.concatenate([particles, draws]), np.arange(len(free))
    most_broken = tuning.SPREAD_TOLERANCE / 2
    ordered = [pair for pair in _orders(particles) if np.mean(draws[:, pair[0]] >= draws[:, pair[1]]) > most_broken]
    resized = _resizing(draws, particles[origins]) > tuning.SPREAD_TOLERANCE
    if (plain := free & (resized | np.isin(columns, ordered))).any():
        return plain
    for size in (1, 2, len(free)):
        groups = [list(group) for group in combinations(columns, size) if free[list(group)].any()]
        chances = [[_chance(view, weights) for view in _views(both[:, group], weights, origins)] for group in groups]
        limit = tuning.FALSE_ALARMS / max(1, np.size(chances))
        if blamed := [group for group, found in zip(groups, chances, strict=True) if min(found) < limit]:
            return free & np.isin(columns, blamed)
    return np.zeros_like(free)


def _views(both: Floats, weights: Floats, origins: Integers) -> Iterator[Floats]:
    """Ways to place the particles, followed by the draws, on a line."""
    from scipy.spatial import KDTree

    count, dimensions = len(weights), both.shape[1]
    yield both.sum(axis=1)
    if dimensions == 1:
        return
    mean, covariance = weighted_moments(both[:count], weights)
    scaled = (both - mean) / np.sqrt(np.diag(covariance))
    for points in (both, scaled):
        yield from np.linalg.eigh(weighted_moments(points[:count], weights)[1])[1].T @ points.T
    # The distance to the nearest other particle shows holes and thin curves.
    distances, nearest = KDTree(scaled[:count]).query(scaled[: count + tuning.MAX_SMOOTHED_PARTICLES], k=2)
    own = nearest[:, 0] == np.append(np.arange(count), origins)[: len(nearest)]
    yield np.where(own, distances[:, 1], distances[:, 0])
    if dimensions > 2:
        from sklearn.decomposition import FastICA

        with warnings.catch_warnings(action="ignore"):  # Gaussian axes never converge, and any axis is a fair view
            sources = FastICA(random_state=0).fit(scaled[:count]).transform(scaled)
        yield from sources.T
        yield np.linalg.norm(sources, axis=1)


def _chance(values: Floats, weights: Floats) -> float:
    """Roughly, the chance that some stretch of a line would hold so few particles for its share of the draws."""
    from scipy.special import rel_entr

    particles, draws = values[: len(weights)], np.sort(values[len(weights) :])
    order = np.argsort(particles)
    draws_below = np.concatenate([[0], np.searchsorted(draws, particles[order]) / len(draws), [1]])
    weight_below = np.concatenate([[0, 0], np.cumsum(weights[order])])
    surprise = 0.0
    for span in 4 ** np.arange(np.log2(len(weights)) // 2 + 1, dtype=int):
        drawn = draws_below[span:] - draws_below[:-span]
        weighed = np.minimum(weight_below[span:] - weight_below[1 : len(weight_below) - span + 1], drawn)
        surprise = max(surprise, (rel_entr(weighed, drawn) + rel_entr(1 - weighed, 1 - drawn)).max())
    effective = effective_sample_size(weights)
    return float(effective * np.exp(-surprise / (1 / effective + 1 / len(draws))))


def _whitened(points: Floats, weights: Floats) -> Floats:
    mean, covariance = weighted_moments(points, weights)
    return (points - mean) @ np.linalg.inv(np.linalg.cholesky(covariance)).T
