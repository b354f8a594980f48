"""Where a generation looks: distributions over the prior's quantiles, frozen for that generation."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from songabc.arrays import Flags, Floats


class Proposal(Protocol):
    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Quantiles (count, d). Some may lie outside the unit cube; the caller drops those."""

    def log_density(self, quantiles: Floats) -> Floats:
        """Log of proposal over prior, (n,), before anything outside the prior is dropped."""


@dataclass(frozen=True)
class PriorProposal:
    dimensions: int

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.random((count, self.dimensions))

    def log_density(self, quantiles: Floats) -> Floats:
        return np.zeros(len(quantiles))


def inside_prior(quantiles: Floats) -> Flags:
    return np.all((quantiles > 0) & (quantiles < 1), axis=1)
