"""Proposals of the default method: a tempered Gaussian mixture, and the region that holds nearly all its draws."""

from dataclasses import dataclass, replace

import numpy as np

from songabc.arrays import Flags, Floats, Integers
from songabc.inference import tuning
from songabc.inference.envelope import MixtureProposal, informed, tempered
from songabc.inference.mixture import Mixture, fit_components
from songabc.inference.probit import to_probit
from songabc.inference.weights import effective_sample_size, weighted_moments


@dataclass(frozen=True)
class Region:
    """Where a proposal puts nearly all its draws. The likelihood is learned there, and counts nowhere else."""

    core: MixtureProposal
    level: float
    rim: float  # a higher level; a posterior with much weight below it is pressing outwards

    def holds(self, quantiles: Floats) -> Flags:
        return self.core.log_density(quantiles) >= self.level

    @property
    def proposal(self) -> MixtureProposal:
        """With a share from the prior, which bounds the weights: a defensive mixture."""
        size = self.core.mixture.means.shape[1]
        prior = Mixture(np.ones(1), np.zeros((1, size)), np.eye(size)[None])
        return replace(self.core, mixture=_blend(self.core.mixture, prior, tuning.PRIOR_SHARE))


def _blend(mixture: Mixture, other: Mixture, share: float) -> Mixture:
    weights = np.append(mixture.weights * (1 - share), other.weights * share)
    return Mixture(weights, np.vstack([mixture.means, other.means]), np.vstack([mixture.choleskys, other.choleskys]))


def fit_region(
    quantiles: Floats, weights: Floats, power: float, rng: np.random.Generator, homes: Integers | None = None
) -> Region:
    """Parameters that are a population's own count only once they are narrow. Many would blunt the mixture."""
    moved = informed(quantiles, weights)
    if homes is not None:
        is_narrow = weighted_moments(to_probit(quantiles), weights)[1].diagonal() < tuning.NARROW**2
        moved = kept if (kept := moved & ((homes < 0) | is_narrow)).any() else moved
    size = int(
        np.clip(
            effective_sample_size(weights) / (2 * (moved.sum() + 1) * (moved.sum() + 2)), 1, tuning.REGION_COMPONENTS
        )
    )
    return region_of(moved, tempered(fit_components(to_probit(quantiles[:, moved]), weights, size, rng), power), rng)


def focused(region: Region, walkers: Floats, rng: np.random.Generator) -> Region:
    """With a share from the posterior itself, which a tempered one seldom reaches in many dimensions."""
    moved, broad = region.core.moved, region.core.mixture
    if moved.sum() < tuning.FOCUS_FROM:
        return region
    sharp = fit_components(
        to_probit(walkers[:, moved]), np.full(len(walkers), 1 / len(walkers)), len(broad.weights), rng
    )
    return region_of(moved, _blend(broad, sharp, tuning.FOCUS), rng)


def region_of(moved: Flags, mixture: Mixture, rng: np.random.Generator) -> Region:
    core = MixtureProposal(moved, mixture)
    level, rim = np.quantile(core.log_density(core.draw(20_000, rng)), [tuning.REGION, tuning.RIM]) - 1e-6
    return Region(core, float(level), float(rim))
