"""Smooth, equally weighted draws from weighted particles."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import ndtr, ndtri

from songabc.arrays import Floats
from songabc.inference.weights import log_sum_exp, systematic_resample, weighted_moments

BANDWIDTHS = np.geomspace(0.003, 1, 30)
MAX_JUDGED = 2000


def smoothed_draws(quantiles: Floats, weights: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Quantiles (count, d) from a kernel estimate that keeps the mean and covariance (West 1993).

    It works on the probit of the quantiles, where no bound can be crossed.
    """
    points = ndtri(quantiles)
    mean, covariance = weighted_moments(points, weights)
    cholesky = np.linalg.cholesky(covariance)
    whitened = np.linalg.solve(cholesky, (points - mean).T).T
    bandwidth = _best_bandwidth(whitened[:MAX_JUDGED], weights[:MAX_JUDGED])
    centres = np.sqrt(1 - bandwidth**2) * whitened[systematic_resample(weights, count, rng)]
    draws = ndtr(mean + (centres + bandwidth * rng.standard_normal(centres.shape)) @ cholesky.T)
    return np.clip(draws, np.finfo(float).tiny, np.nextafter(1, 0))


def _best_bandwidth(points: Floats, weights: Floats) -> float:
    """By leave-one-out likelihood."""
    points, weights = points[weights > 0], weights[weights > 0]
    if len(points) < 3:
        return float(BANDWIDTHS[0])

    def log_likelihood(bandwidth: float) -> float:
        squared = cdist(points, np.sqrt(1 - bandwidth**2) * points, "sqeuclidean")
        np.fill_diagonal(squared, np.inf)
        log_densities = log_sum_exp(np.log(weights) - squared / (2 * bandwidth**2))
        return float(weights @ (log_densities - points.shape[1] * np.log(bandwidth)))

    return float(max(BANDWIDTHS, key=log_likelihood))
