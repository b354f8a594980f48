"""The paper's proposal: a parent chosen by weight, plus Gaussian noise (Beaumont et al. 2009).

A draw outside the prior is dropped whole, parent included. That scales the density by one constant, which
cancels in the weights. Keeping the parent, as the authors' program does, would bias particles near a bound.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from songabc.arrays import Flags, Floats
from songabc.inference import tuning
from songabc.inference.proposals import inside_prior
from songabc.inference.weights import log_sum_exp, systematic_resample, weighted_moments

PRIOR_VARIANCE = 1 / 12


@dataclass(frozen=True)
class KernelProposal:
    moved: Flags  # (d,); the other parameters are drawn from the prior
    parents: Floats  # (n, moved)
    weights: Floats  # (n,)
    cholesky: Floats  # (moved, moved), of the noise

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        quantiles = rng.random((count, len(self.moved)))
        parents = self.parents[np.searchsorted(self._cumulative_weights, rng.random(count))]
        quantiles[:, self.moved] = parents + rng.standard_normal(parents.shape) @ self.cholesky.T
        return quantiles

    def log_density(self, quantiles: Floats) -> Floats:
        points = self._whiten(quantiles[:, self.moved])
        parents, log_factors = self._whitened_parents
        return log_sum_exp(points @ parents.T + log_factors) - np.square(points).sum(axis=1) / 2

    @cached_property
    def _cumulative_weights(self) -> Floats:
        return np.cumsum(self.weights)[:-1]

    @cached_property
    def _whitening(self) -> Floats:
        return np.linalg.inv(self.cholesky).T

    def _whiten(self, points: Floats) -> Floats:
        return (points - self.parents[0]) @ self._whitening

    @cached_property
    def _whitened_parents(self) -> tuple[Floats, Floats]:
        parents = self._whiten(self.parents)
        log_normaliser = np.log(np.diag(self.cholesky) * np.sqrt(2 * np.pi)).sum()
        return parents, np.log(self.weights) - np.square(parents).sum(axis=1) / 2 - log_normaliser


def fit_kernel(quantiles: Floats, weights: Floats, rng: np.random.Generator) -> KernelProposal:
    """Noise with twice the weighted covariance of the previous particles, (n, d)."""
    _, covariance = weighted_moments(quantiles, weights)
    if len(weights) > tuning.MAX_KERNEL_PARENTS:
        quantiles = quantiles[systematic_resample(weights, tuning.MAX_KERNEL_PARENTS, rng)]
        weights = np.full(tuning.MAX_KERNEL_PARENTS, 1 / tuning.MAX_KERNEL_PARENTS)
    quantiles, weights = quantiles[weights > 0], weights[weights > 0]

    # With many populations hardly any draw stays inside the prior. Then the parameters that the data have
    # narrowed least are drawn from the prior instead.
    for variance_limit in (np.inf, *(PRIOR_VARIANCE / factor for factor in tuning.NARROWINGS), 0):
        moved = np.diag(covariance) < variance_limit
        cholesky = np.linalg.cholesky(2 * covariance[np.ix_(moved, moved)])
        proposal = KernelProposal(moved, quantiles[:, moved], weights, cholesky)
        if inside_prior(proposal.draw(4000, rng)).mean() >= tuning.MIN_SHARE_INSIDE:
            break
    return proposal
