"""The parameters as the networks see them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from songabc.arrays import Flags, Floats
from songabc.inference import tuning
from songabc.inference.learned.pooling import Pooling
from songabc.inference.priors import Prior
from songabc.inference.probit import from_probit, to_probit


@dataclass(frozen=True)
class Space:
    """The free ones: as the model takes them, or their logarithms."""

    priors: Sequence[Prior]
    rounded: Sequence[bool]
    pooling: Pooling | None = None  # for a model that gives histories

    @property
    def own(self) -> Flags | None:
        """Which belong to one of the pooled populations."""
        return self.pooling and ~np.isin(np.arange(len(self.priors)), self.pooling.shared)

    def values(self, quantiles: Floats) -> Floats:
        # With a finest step, since a statistic that fixes a parameter exactly would be pursued without end.
        quantiles = from_probit(np.round(to_probit(quantiles), tuning.DECIMALS))
        values = np.empty_like(quantiles)
        for at, (prior, rounded) in enumerate(zip(self.priors, self.rounded, strict=True)):
            column = prior.value_at(quantiles[:, at])
            column = np.floor(column + 0.5) if rounded else column
            values[:, at] = np.log(np.maximum(column, prior.support[0] / 2)) if prior.kind == "log_uniform" else column
        return values
