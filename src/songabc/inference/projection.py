"""Linear projections of statistics, and the distance that they define (Lachlan et al. 2018)."""

from dataclasses import dataclass, field

import numpy as np

from songabc.arrays import Floats


@dataclass(frozen=True)
class Projection:
    """A component is the sum over statistics of (value - mean) / sd x loading."""

    mean: Floats  # (statistics,)
    sd: Floats  # (statistics,)
    loadings: Floats  # (statistics, components)
    validation_error: Floats = field(default_factory=lambda: np.empty(0))  # for 1, 2, ... components

    def offsets(self, statistics: Floats, observed: Floats) -> Floats:
        """Projected differences, summed over populations: (..., populations, statistics) to (..., components)."""
        return ((statistics - observed).sum(axis=-2) / self.sd) @ self.loadings

    def distances(self, statistics: Floats, observed: Floats) -> Floats:
        """Infinite where a statistic is not finite, so that such a simulation is never accepted."""
        with np.errstate(invalid="ignore", over="ignore"):
            norms = np.sqrt(np.square(self.offsets(statistics, observed)).sum(axis=-1))
        return np.where(np.isnan(norms), np.inf, norms)


def identity_projection(statistics: int) -> Projection:
    return Projection(np.zeros(statistics), np.ones(statistics), np.eye(statistics))
