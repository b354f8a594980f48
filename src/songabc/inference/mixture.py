"""Gaussian mixtures fitted to weighted points. scikit-learn's own takes no weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from songabc.arrays import Floats, Integers
from songabc.inference import tuning
from songabc.inference.weights import effective_sample_size, log_sum_exp, weighted_moments, weighted_quantile


@dataclass(frozen=True)
class Mixture:
    weights: Floats  # (k,)
    means: Floats  # (k, d)
    choleskys: Floats  # (k, d, d)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        components = np.searchsorted(np.cumsum(self.weights)[:-1], rng.random(count))
        return self.from_standard(components, rng.standard_normal((count, self.means.shape[1])))

    def from_standard(self, components: Integers, standard: Floats) -> Floats:
        return self.means[components] + np.einsum("nij,nj->ni", self.choleskys[components], standard)

    def to_standard(self, points: Floats) -> Floats:
        """(n, k, d): each point in the units of each component."""
        whitening, shift, _ = self._whitened
        return (points @ whitening - shift).reshape(len(points), *self.means.shape)

    def log_joint(self, points: Floats) -> Floats:
        """(n, k): the log density of being this point and from this component."""
        standard = self.to_standard(points)
        return self._whitened[2] - np.einsum("nkd,nkd->nk", standard, standard) / 2

    def log_density(self, points: Floats) -> Floats:
        return log_sum_exp(self.log_joint(points))

    @cached_property
    def _whitened(self) -> tuple[Floats, Floats, Floats]:
        inverses = np.linalg.inv(self.choleskys)
        log_scales = np.log(np.diagonal(self.choleskys, axis1=1, axis2=2) * np.sqrt(2 * np.pi)).sum(axis=1)
        shift = np.einsum("kij,kj->ki", inverses, self.means).ravel()
        return np.concatenate(inverses).T, shift, np.log(self.weights) - log_scales


def best_size(points: Floats, weights: Floats, rng: np.random.Generator) -> int:
    """The number of components with the best held-out likelihood, for points (n, d) whose weights sum to 1."""
    numbers_per_component = (points.shape[1] + 1) * (points.shape[1] + 2) / 2
    sizes = [size for size in tuning.MIXTURE_SIZES if size * numbers_per_component <= len(points)]
    if len(sizes) < 2:
        return 1
    fold = np.argsort(np.argsort(weights)) % tuning.FOLDS  # so that heavy points are spread over the folds
    scores: list[float] = []
    for size in sizes:
        scores.append(0.0)
        for test in (fold == number for number in range(tuning.FOLDS)):
            mixture = fit_components(points[~test], weights[~test] / weights[~test].sum(), size, rng)
            scores[-1] += float(weights[test] @ mixture.log_density(points[test]))
        if np.argmax(scores) < len(scores) - tuning.MIXTURE_PATIENCE:
            break
    return sizes[np.argmax(scores)]


def fit_components(points: Floats, weights: Floats, size: int, rng: np.random.Generator) -> Mixture:
    """The better of two starts: components side by side, and some inside others, as for a sharp peak with tails."""
    mean, overall = weighted_moments(points, weights)
    scaled = (points - mean) / np.sqrt(np.diag(overall))
    starts = [_side_by_side(scaled, weights, size, rng)]
    if 1 < size <= tuning.MAX_NESTED_SIZE:
        starts.append(_nested(scaled, weights, size))
    fits = [_expectation_maximisation(points, weights, np.eye(size)[labels], overall) for labels in starts]
    return max(fits, key=lambda mixture: weights @ mixture.log_density(points))


def _expectation_maximisation(points: Floats, weights: Floats, shares: Floats, overall: Floats) -> Mixture:
    ess, (dimensions, size) = effective_sample_size(weights), (points.shape[1], shares.shape[1])
    previous = -np.inf
    for _ in range(tuning.MIXTURE_ITERATIONS):
        masses = shares.T * weights
        masses = masses[masses.sum(axis=1) >= min(1 / ess, 1 / size) / 2]
        totals = masses.sum(axis=1)
        means = masses @ points / totals[:, None]
        centred = points - means[:, None]
        covariances = (centred * (masses / totals[:, None])[..., None]).transpose(0, 2, 1) @ centred
        # A few imagined points with the components' usual spread keep any one from collapsing.
        usual = np.diag(totals @ np.diagonal(covariances, axis1=1, axis2=2))
        trust = (totals * ess / (totals * ess + tuning.IMAGINED_POINTS * dimensions))[:, None, None]
        if len(totals) > 1 or ess < tuning.AMPLE_POINTS * dimensions:
            covariances = trust * covariances + (1 - trust) * usual
        mixture = Mixture(
            totals / totals.sum(), means, np.linalg.cholesky(covariances + 1e-9 * np.diag(np.diag(overall)))
        )
        log_joint = mixture.log_joint(points)
        log_density = log_sum_exp(log_joint)
        if weights @ log_density - previous < tuning.MIXTURE_PROGRESS:
            break
        previous, shares = float(weights @ log_density), np.exp(log_joint - log_density[:, None])
    return mixture


def _nested(points: Floats, weights: Floats, size: int) -> Integers:
    radii = np.square(points - weighted_quantile(points, weights, 0.5)).sum(axis=1)
    return np.searchsorted(weighted_quantile(radii, weights, np.arange(1, size) / size), radii)


def _side_by_side(points: Floats, weights: Floats, size: int, rng: np.random.Generator) -> Integers:
    """The nearest of centres spread as in k-means++."""
    distances: list[Floats] = []
    chances = weights
    while len(distances) < size and chances.sum() > 0:
        centre = points[rng.choice(len(points), p=chances / chances.sum())]
        distances.append(np.square(points - centre).sum(axis=1))
        chances = weights * np.min(distances, axis=0)
    return np.asarray(np.argmin(distances, axis=0))
