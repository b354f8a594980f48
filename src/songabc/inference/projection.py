"""Projections of statistics, and the distance that they define (Lachlan et al. 2018)."""

from dataclasses import dataclass, field

import numpy as np

from songabc.arrays import Flags, Floats
from songabc.errors import SongabcError
from songabc.inference.networks import Network


@dataclass(frozen=True)
class Projection:
    """A component is the sum over statistics of (value - mean) / sd x loading, or else an output of `network`.

    One that has a column for each statistic of each population keeps the populations apart. Others sum over them.
    """

    mean: Floats  # (statistics,)
    sd: Floats  # (statistics,)
    loadings: Floats  # (statistics, components)
    validation_error: Floats = field(default_factory=lambda: np.empty(0))  # for 1, 2, ... components
    network: Network | None = None

    def project(self, statistics: Floats) -> Floats:
        return self.network(statistics) if self.network else ((statistics - self.mean) / self.sd) @ self.loadings

    def sums(self, observed: Floats) -> bool:
        return self.mean.shape == observed.shape[-1:]

    def offsets(self, statistics: Floats, observed: Floats) -> Floats:
        """Projected differences: (..., populations, statistics) to (..., components)."""
        if not self.sums(observed):
            statistics, observed = statistics.reshape(*statistics.shape[:-2], 1, -1), observed.reshape(1, -1)
        if self.network:
            return (self.network(statistics) - self.network(observed)).sum(axis=-2)
        return (np.add.reduce(statistics - observed, -2) / self.sd) @ self.loadings

    def distances(self, statistics: Floats, observed: Floats) -> Floats:
        """Infinite where a statistic is not finite, so that such a simulation is never accepted."""
        finite = np.asarray(np.isfinite(statistics).all(axis=(-2, -1)))
        offsets = self.offsets(np.where(finite[..., None, None], statistics, observed), observed)
        return np.where(finite, np.linalg.norm(offsets, axis=-1), np.inf)


@dataclass(frozen=True)
class Target:
    """What distances are measured from, and how."""

    observed: Floats  # (populations, statistics)
    projection: Projection

    def offsets(self, statistics: Floats) -> Floats:
        return self.projection.offsets(statistics, self.observed)

    def distances(self, statistics: Floats) -> Floats:
        return self.projection.distances(statistics, self.observed)


def identity_projection(statistics: int) -> Projection:
    return Projection(np.zeros(statistics), np.ones(statistics), np.eye(statistics))


def varying(statistics: Floats) -> Flags:
    """Which columns of a pilot (rows, statistics) vary by more than rounding."""
    varies = np.ptp(statistics, axis=0) > 1e-12 * np.abs(statistics).max(axis=0)
    if not varies.any():
        raise SongabcError("No statistic varied in the pilot, so the data cannot inform any parameter.")
    return np.asarray(varies)
