"""Everything that a rank needs to make the attempts of one generation."""

from dataclasses import dataclass

import numpy as np

from songabc.arrays import Floats
from songabc.inference.kernel import KernelProposal
from songabc.inference.projection import Projection
from songabc.inference.proposals import PriorProposal, inside_prior


@dataclass(frozen=True)
class Target:
    """What distances are measured from, and how."""

    observed: Floats  # (populations, statistics)
    projection: Projection

    def distances(self, statistics: Floats) -> Floats:
        return self.projection.distances(statistics, self.observed)


@dataclass(frozen=True)
class Plan:
    """Frozen for a generation, through all its rounds."""

    proposal: PriorProposal | KernelProposal
    target: Target | None  # None in the pilot, which comes before the projection

    def distance(self, statistics: Floats) -> float:
        """Infinite if a statistic is not finite; otherwise NaN in the pilot."""
        if self.target:
            return float(self.target.distances(statistics))
        return np.nan if np.isfinite(statistics).all() else np.inf

    def propose(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Quantiles (count, d) inside the prior, and the log of proposal over prior at each."""
        kept: list[Floats] = []
        size = count
        while sum(map(len, kept)) < count:
            size = min(2 * size, 4096)
            candidates = self.proposal.draw(size, rng)
            kept.append(candidates[inside_prior(candidates)])
        quantiles = np.concatenate(kept)[:count]
        return quantiles, self.proposal.log_density(quantiles)
