"""The parameters as the networks see them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from songabc.arrays import Floats, Integers
from songabc.inference import tuning
from songabc.inference.learned.blocks import move_in_blocks
from songabc.inference.learned.pooling import Pooling
from songabc.inference.learned.sampling import Move, move_at_once
from songabc.inference.priors import Prior
from songabc.inference.probit import from_probit, to_probit
from songabc.inference.proposals import Proposal


@dataclass(frozen=True)
class Space:
    """The free ones: as the model takes them, or their logarithms."""

    priors: Sequence[Prior]
    rounded: Sequence[bool]
    pooling: Pooling | None = None  # for a model that gives histories

    @property
    def homes(self) -> Integers:
        """The pooled population that each belongs to, or -1."""
        homes = np.full(len(self.priors), -1)
        if self.pooling:
            shared = self.pooling.shared
            for home, columns in enumerate(self.pooling.columns):
                homes[np.setdiff1d(columns[columns >= 0], shared)] = home
        return homes

    def mover(self, jumps: Proposal, rng: np.random.Generator, jump_every: int = 4) -> Move:
        homes = self.homes
        if homes.min() < 0 <= homes.max():  # some are shared, and some a population's own
            return partial(move_in_blocks, homes=homes, rng=rng)
        return partial(move_at_once, jumps=jumps, rng=rng, jump_every=jump_every)

    def values(self, quantiles: Floats) -> Floats:
        # With a finest step, since a statistic that fixes a parameter exactly would be pursued without end.
        quantiles = from_probit(np.round(to_probit(quantiles), tuning.DECIMALS))
        values = np.empty_like(quantiles)
        for at, (prior, rounded) in enumerate(zip(self.priors, self.rounded, strict=True)):
            column = prior.value_at(quantiles[:, at])
            column = np.floor(column + 0.5) if rounded else column
            values[:, at] = np.log(np.maximum(column, prior.support[0] / 2)) if prior.kind == "log_uniform" else column
        return values
