"""The guided sampler's proposal: a mixture that follows the posterior, with a wide part for safety.

If p is the chance of acceptance, prior x sqrt(p) is the proposal that gives the most effective samples per
simulation (Fearnhead and Prangle 2012). Each Gaussian of the fit to prior x p is widened to that power.
"""

from dataclasses import dataclass

import numpy as np

from songabc.arrays import Flags, Floats
from songabc.inference import tuning
from songabc.inference.mixture import Mixture, best_size, fit_components
from songabc.inference.probit import from_probit, to_probit
from songabc.inference.weights import effective_sample_size, normalise, weighted_moments


@dataclass(frozen=True)
class MixtureProposal:
    moved: Flags  # (d,); the other parameters are drawn from the prior
    mixture: Mixture  # over the probits of the moved parameters

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        quantiles = rng.random((count, len(self.moved)))
        quantiles[:, self.moved] = from_probit(self.mixture.draw(count, rng))
        return quantiles

    def log_density(self, quantiles: Floats) -> Floats:
        points = to_probit(quantiles[:, self.moved])
        return self.mixture.log_density(points) + (np.square(points) + np.log(2 * np.pi)).sum(axis=1) / 2


def fit_envelope(quantiles: Floats, weights: Floats, wide_share: float, rng: np.random.Generator) -> MixtureProposal:
    """From a weighted sample (n, d) of the posterior so far."""
    moved = informed(quantiles, weights)
    points = to_probit(quantiles[:, moved])
    close = tempered(fit_components(points, weights, best_size(points, weights, rng), rng), 1 / 2)
    wide = tempered(fit_components(points, weights, 1, rng), tuning.WIDE_POWER)
    prior_share = tuning.GUIDED_PRIOR_SHARE
    parts = (close, 1 - wide_share - prior_share), (wide, wide_share), (tempered(wide, 0), prior_share)
    mixture = Mixture(
        np.concatenate([part.weights * share for part, share in parts]),
        np.concatenate([part.means for part, _ in parts]),
        np.concatenate([part.choleskys for part, _ in parts]),
    )
    return MixtureProposal(moved, mixture)


def informed(quantiles: Floats, weights: Floats) -> Flags:
    """Parameters that visibly differ from their prior, alone or through a correlation; at least one."""
    order = np.argsort(quantiles, axis=0)
    gaps = np.abs(np.cumsum(weights[order], axis=0) - np.take_along_axis(quantiles, order, axis=0)).max(axis=0)
    _, covariance = weighted_moments(quantiles, weights)
    sd = np.sqrt(np.diag(covariance))
    correlations = np.abs(covariance / np.outer(sd, sd) - np.eye(len(sd))).max(axis=0)
    departures = np.maximum(gaps / tuning.CLEAR_DEPARTURE, correlations / tuning.CLEAR_CORRELATION)
    evidence = np.sqrt(effective_sample_size(weights)) * departures
    return np.asarray(evidence >= min(1, evidence.max()))


def tempered(mixture: Mixture, power: float) -> Mixture:
    """Each component as prior x (component / prior) ** power."""
    axes, sds, _ = np.linalg.svd(mixture.choleskys)
    shrinkage = 1 / (power + (1 - power) * np.square(sds))
    means = np.einsum("kij,kj,klj,kl->ki", axes, power * shrinkage, axes, mixture.means)
    covariances = np.einsum("kij,kj,klj->kil", axes, np.square(sds) * shrinkage, axes)
    # The power also favours broad, light components over narrow, heavy ones.
    weights = normalise(power * np.log(mixture.weights) + (1 - power) * np.log(sds).sum(axis=1))
    weights = (weights + mixture.weights) / 2
    floor = 1e-12 * np.diagonal(covariances, axis1=1, axis2=2)[:, None] * np.eye(means.shape[1])
    return Mixture(weights, means, np.linalg.cholesky(covariances + floor))
